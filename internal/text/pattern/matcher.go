package pattern

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// The first states are always these.
const (
	unknown = iota
	matched
	failed
	// outgrown stands for all states for which there is no room.
	outgrown
	// In the next three no match has begun. They differ in the rune before, as far as assertions can tell.
	afterOther
	afterWord
	afterLineFeed
	atStart
)

var runesBefore = [...]rune{afterOther: ' ', afterWord: 'a', afterLineFeed: '\n', atStart: -1}

func idleAfter(r rune) uint32 {
	switch {
	case syntax.IsWordChar(r):
		return afterWord
	case r == '\n':
		return afterLineFeed
	}
	return afterOther
}

// maxMemory bounds the states of a matcher. A text that needs more is left to package regexp, which takes less time
// for a rune than it takes to make a state.
const maxMemory = 1 << 20

// A Matcher is the part of a pattern's automaton that its texts have needed so far.
type Matcher struct {
	pattern *Pattern
	// rows has width columns for each state. Each holds where the row of the next state starts.
	rows  []uint32
	width uint32
	// A state's key is one of the idle states, and then the instructions that begun matches have reached.
	keys     []string
	rowByKey map[string]uint32
	memory   int

	threads follower
	reached []uint32
	key     []byte
}

func newMatcher(p *Pattern) *Matcher {
	m := &Matcher{pattern: p, width: uint32(firstClass + len(p.classes)), rowByKey: map[string]uint32{}, threads: follower{program: p.program}}
	for state := range byte(atStart + 1) {
		m.rowOf([]byte{state})
	}
	return m
}

// Release gives m back to its pattern.
func (m *Matcher) Release() { m.pattern.matchers.Put(m) }

// Match reports whether text has a match. It may read the spare capacity of text.
func (m *Matcher) Match(text []byte) bool {
	row := m.run(text)
	if row == outgrown*m.width {
		return m.pattern.slow.Match(text)
	}
	return row == matched*m.width
}

// run returns the row of matched, failed or outgrown.
func (m *Matcher) run(text []byte) uint32 {
	// The walk stops at the rows up to this one.
	lastStop := outgrown * m.width
	const worthSkipping = 24
	row, at := atStart*m.width, 0
	if m.pattern.starts != nil && len(text) >= worthSkipping {
		lastStop = afterLineFeed * m.width
		row, at = m.skip(text, row, at)
	}
	for at < len(text) {
		row, at = m.walk(text, row, at, lastStop)
		if row <= outgrown*m.width {
			return row
		}
		if from := at; row <= lastStop {
			if row, at = m.skip(text, row, at); at-from < worthSkipping/4 { // a match could start almost anywhere
				lastStop = outgrown * m.width
			}
		}
	}
	return m.next(row, endOfText)
}

// walk takes at least one rune, and goes on up to a row at which to stop.
func (m *Matcher) walk(text []byte, row uint32, at int, lastStop uint32) (uint32, int) {
	rows, columns := m.rows, &m.pattern.byteColumns
	for ; at < len(text); at++ {
		next := rows[row+columns[text[at]]]
		if next == unknown {
			r, size := utf8.DecodeRune(text[at:])
			next, at = m.next(row, m.pattern.columnOf(r)), at+size-1
			rows = m.rows
		}
		if row = next; row <= lastStop {
			return row, at + 1
		}
	}
	return row, at
}

// skip goes from an idle state to where a match may start. It may end within a rune, but not if the rest of that
// would then match as invalid bytes: whatever takes those takes any rune, so the first byte is a start too.
func (m *Matcher) skip(text []byte, row uint32, from int) (uint32, int) {
	at := from + m.pattern.starts.SkipToSequence(text[from:])
	if at == from {
		return row, at
	}
	return idleAfter(rune(text[at-1])) * m.width, at
}

// next returns the row that a column leads to.
func (m *Matcher) next(row, column uint32) uint32 {
	if next := m.rows[row+column]; next != unknown {
		return next
	}
	return m.learn(row, column)
}

func (m *Matcher) learn(row, column uint32) uint32 {
	if m.memory > maxMemory {
		return outgrown * m.width
	}
	r := rune(-1)
	if column != endOfText {
		r = m.pattern.classes[column-firstClass]
	}
	next := m.step(m.keys[row/m.width], r)
	m.rows[row+column] = next
	return next
}

// step returns the row of the state after a rune, which is negative at the end of the text.
func (m *Matcher) step(key string, r rune) uint32 {
	m.reached = append(m.reached[:0], uint32(m.pattern.program.Start))
	for rest := key[1:]; rest != ""; rest = rest[4:] {
		m.reached = append(m.reached, binary.LittleEndian.Uint32([]byte(rest[:4])))
	}
	takers, matches := m.threads.follow(m.reached, syntax.EmptyOpContext(runesBefore[key[0]], r))
	if matches {
		return matched * m.width
	}
	m.reached = m.reached[:0]
	for _, inst := range takers {
		if inst.MatchRune(r) {
			m.reached = append(m.reached, inst.Out)
		}
	}
	if r < 0 || len(m.reached) == 0 && m.pattern.starts == nil {
		return failed * m.width
	}
	slices.Sort(m.reached)
	m.key = append(m.key[:0], byte(idleAfter(r)))
	for _, inst := range slices.Compact(m.reached) {
		m.key = binary.LittleEndian.AppendUint32(m.key, inst)
	}
	return m.rowOf(m.key)
}

func (m *Matcher) rowOf(key []byte) uint32 {
	row, known := m.rowByKey[string(key)]
	if !known {
		const overhead = 64
		row, m.keys = uint32(len(m.rows)), append(m.keys, string(key))
		m.rowByKey[m.keys[len(m.keys)-1]] = row
		m.rows = append(m.rows, make([]uint32, m.width)...)
		m.memory += 4*int(m.width) + len(key) + overhead
	}
	return row
}
