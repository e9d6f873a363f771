// Package pattern tells whether a text has a match of a regular expression, just as package regexp does. It builds a
// deterministic automaton as it goes. Package regexp has none, and takes twenty times as long unless each
// match starts with the same bytes.
package pattern

import (
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/beamtally/beamtally/io/record/scan"
)

// A Pattern is a regular expression in Go's syntax. It is safe for concurrent use.
type Pattern struct {
	slow    *regexp.Regexp
	program *syntax.Prog
	// classes holds the least rune of each range whose runes all mean the same to the program.
	classes []rune
	// These hold the column of each byte, and of each rune of up to two bytes.
	byteColumns [256]uint32
	runeColumns [1 << 11]uint32
	// starts holds the first bytes that a match may have. It is nil if one must start where the text does.
	starts   *scan.Classes
	matchers sync.Pool
}

// A state has these columns, and then one for each class.
const (
	// beyondASCII is never filled in, so that the rune is decoded.
	beyondASCII = iota
	endOfText
	firstClass
)

// Compile returns the errors of regexp.Compile.
func Compile(expression string) (*Pattern, error) {
	slow, err := regexp.Compile(expression)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(shortened(tree.Simplify()))
	if err != nil {
		return nil, err
	}
	p := &Pattern{slow: slow, program: program, classes: classesOf(program)}
	for r := range p.runeColumns {
		p.runeColumns[r] = p.searchColumn(rune(r))
	}
	copy(p.byteColumns[:utf8.RuneSelf], p.runeColumns[:])
	if program.StartCond()&syntax.EmptyBeginText == 0 {
		p.starts = startsOf(program)
	}
	p.matchers.New = func() any { return newMatcher(p) }
	return p, nil
}

// Matcher lends a matcher to one goroutine.
func (p *Pattern) Matcher() *Matcher { return p.matchers.Get().(*Matcher) }

func classesOf(program *syntax.Prog) []rune {
	bounds := map[rune]bool{0: true}
	add := func(ranges []rune) {
		for r := range slices.Chunk(ranges, 2) {
			bounds[r[0]], bounds[r[1]+1] = true, true
		}
	}
	add([]rune("\n\n09AZ__az")) // which assertions such as $ and \b tell from others
	for i := range program.Inst {
		add(rangesOf(&program.Inst[i]))
	}
	return slices.Sorted(maps.Keys(bounds))
}

func (p *Pattern) columnOf(r rune) uint32 {
	if int(r) < len(p.runeColumns) {
		return p.runeColumns[r]
	}
	return p.searchColumn(r)
}

func (p *Pattern) searchColumn(r rune) uint32 {
	after, _ := slices.BinarySearch(p.classes, r+1)
	return uint32(firstClass + after - 1)
}

// rangesOf returns the first and the last rune of each range that an instruction takes.
func rangesOf(inst *syntax.Inst) []rune {
	if len(inst.Rune) != 1 {
		return inst.Rune
	}
	only := inst.Rune[0]
	ranges := []rune{only, only}
	for r := unicode.SimpleFold(only); r != only && syntax.Flags(inst.Arg)&syntax.FoldCase != 0; r = unicode.SimpleFold(r) {
		ranges = append(ranges, r, r)
	}
	return ranges
}
