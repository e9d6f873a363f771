package datetext

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Pattern is a strptime pattern that can be matched within a line. It never
// starts or ends in the middle of a number.
type Pattern struct {
	// day has the steps that give the day, if those come first. They depend on nothing but their bytes and one on
	// each side, so what they have read can be remembered. rest has the other steps.
	day, rest []step
	first     step
	// anchor, if set, is the byte after the number that a match starts with.
	anchor  byte
	hasTime bool
}

// HasTime reports whether the pattern gives a time of day.
func (p *Pattern) HasTime() bool { return p.hasTime }

// step is a directive, or else one literal byte.
type step struct {
	directive, literal byte
	// packed numbers touch another, so they must have their full width.
	packed bool
}

var shorthands = strings.NewReplacer(
	"%%", "%%", "%-", "%", "%F", "%Y-%m-%d", "%D", "%m/%d/%y", "%T", "%H:%M:%S", "%R", "%H:%M", "%n", " ", "%t", " ")

// synonyms maps each directive to the one that it acts as.
var synonyms = map[byte]byte{
	'Y': 'Y', 'y': 'y', 'm': 'm', 'd': 'd', 'e': 'd', 'j': 'j', 'b': 'b', 'B': 'b', 'h': 'b', 'a': 'a', 'A': 'a',
	'H': 'H', 'k': 'H', 'I': 'I', 'l': 'I', 'M': 'M', 'S': 'S', 'f': 'f', 'p': 'p', 'z': 'z', 'Z': 'z', 's': 's',
}

// width returns the most digits that a directive reads, or 0.
func (s step) width() int {
	switch s.directive {
	case 'Y':
		return 4
	case 'j':
		return 3
	case 'y', 'm', 'd', 'H', 'I', 'M', 'S':
		return 2
	}
	return 0
}

// Compile parses a strptime pattern.
func Compile(pattern string) (*Pattern, error) {
	var steps []step
	var directives string
	for rest := shorthands.Replace(pattern); rest != ""; rest = rest[1:] {
		next := step{literal: rest[0]}
		if rest[0] == '%' {
			rest = rest[1:]
			if rest == "" {
				return nil, errors.New("it ends in %")
			}
			next.directive = synonyms[rest[0]]
			if next.directive == 0 && rest[0] != '%' {
				return nil, fmt.Errorf("%%%.1s is not supported", rest)
			}
			directives += string(next.directive)
		}
		if last := len(steps) - 1; last >= 0 && next.width() > 0 && steps[last].width() > 0 {
			next.packed, steps[last].packed = true, true
		}
		steps = append(steps, next)
	}
	has := func(oneOf string) bool { return strings.ContainsAny(directives, oneOf) }
	namesDay := has("s") || has("j") && has("Yy") || has("d") && has("mb")
	switch {
	case !namesDay:
		return nil, errors.New("it must give a day and a month, as in %d/%m/%Y, or be %s")
	case has("I") && !has("p"):
		return nil, errors.New("%I needs %p")
	}
	return arrange(steps, has("HIs")), nil
}

func arrange(steps []step, hasTime bool) *Pattern {
	p := &Pattern{rest: steps, first: steps[0], hasTime: hasTime}
	if len(steps) > 1 && p.first.width() > 0 && steps[1].directive == 0 && steps[1].literal > ' ' {
		p.anchor = steps[1].literal
	}
	isOneOf := func(directives string) func(step) bool {
		return func(s step) bool { return strings.IndexByte(directives, s.directive) >= 0 }
	}
	end := len(steps)
	for end > 0 && !isOneOf("Yymdjbs")(steps[end-1]) {
		end--
	}
	if !slices.ContainsFunc(steps[:end], isOneOf("HIMSfpzs")) {
		p.day, p.rest = steps[:end], steps[end:]
	}
	return p
}
