// Package glob parses Hadoop's file name patterns. They become regular
// expressions, so that no pattern takes more than linear time to match.
package glob

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

const (
	maxPatternBytes = 64 << 10
	maxExpansions   = 10000
)

// Component matches the names between two slashes.
type Component struct {
	// Pattern is nil if only the name Literal matches.
	Pattern *regexp.Regexp
	Literal string
}

// HasSyntax reports whether pattern can mean anything but itself.
func HasSyntax(pattern string) bool { return strings.ContainsAny(pattern, `*?[{\`) }

// ExpandPaths multiplies out the braces that hold a slash. Others stay, because a
// name that two of their alternatives match still counts once.
func ExpandPaths(pattern string) ([]string, error) {
	if len(pattern) > maxPatternBytes {
		return nil, fmt.Errorf("it is longer than the limit of %d KiB", maxPatternBytes>>10)
	}
	var done []string
	for pending := []string{pattern}; len(pending) > 0; {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		cuts := bracesWithSlash(next)
		if cuts == nil {
			done = append(done, next)
		}
		for i := len(cuts) - 1; i > 0; i-- {
			pending = append(pending, next[:cuts[0]]+next[cuts[i-1]+1:cuts[i]]+next[cuts[len(cuts)-1]+1:])
			if len(done)+len(pending) > maxExpansions {
				return nil, fmt.Errorf("its braces expand to more than the limit of %d paths", maxExpansions)
			}
		}
	}
	return done, nil
}

// bracesWithSlash returns the positions of the brace, commas and closing brace of
// the first outermost group that holds a slash.
func bracesWithSlash(pattern string) (cuts []int) {
	depth := 0
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			if depth++; depth == 1 {
				cuts = append(cuts[:0], i)
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 0:
			if depth--; depth == 0 && strings.Contains(pattern[cuts[0]:i], "/") {
				return append(cuts, i)
			}
		}
	}
	return nil
}

// Compile parses each component of a pattern that [ExpandPaths] returned.
func Compile(pattern string) ([]Component, error) {
	var components []Component
	for text := range strings.SplitSeq(pattern, "/") {
		component := Component{Literal: text}
		if HasSyntax(text) {
			expression, err := translate(text)
			if err != nil {
				return nil, err
			}
			if component.Pattern, err = regexp.Compile(`(?s)^` + expression + `$`); err != nil {
				return nil, errors.New("it has an empty [], a reversed range or braces nested too deeply")
			}
		}
		components = append(components, component)
	}
	return components, nil
}

func translate(text string) (string, error) {
	var out strings.Builder
	braces, inSet := 0, false
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		switch {
		case r == '\\':
			if text == "" {
				return "", errors.New("it ends in a backslash")
			}
			r, size = utf8.DecodeRuneInString(text)
			text = text[size:]
			fmt.Fprintf(&out, `\x{%x}`, r)
		case inSet && (r == ']' || r == '-'):
			inSet = r == '-'
			out.WriteRune(r)
		case inSet:
			fmt.Fprintf(&out, `\x{%x}`, r)
		case r == '[':
			inSet = true
			out.WriteByte('[')
			if strings.HasPrefix(text, "!") || strings.HasPrefix(text, "^") {
				out.WriteByte('^')
				text = text[1:]
			}
		case r == '*':
			out.WriteString(".*")
		case r == '?':
			out.WriteByte('.')
		case r == '{':
			braces++
			out.WriteString("(?:")
		case r == ',' && braces > 0:
			out.WriteByte('|')
		case r == '}' && braces > 0:
			braces--
			out.WriteByte(')')
		default:
			fmt.Fprintf(&out, `\x{%x}`, r)
		}
	}
	if inSet || braces > 0 {
		return "", errors.New("it has an unclosed [ or {; put a backslash before one that is part of a name")
	}
	return out.String(), nil
}
