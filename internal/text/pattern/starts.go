package pattern

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/beamtally/beamtally/io/record/scan"
)

// shortened leaves out what is optional at the start of an expression. A text has a match of .*error or \w+@ just if it has
// one of error or \w@, whose first bytes tell far more.
func shortened(tree *syntax.Regexp) *syntax.Regexp {
	switch {
	case tree.Op == syntax.OpStar || tree.Op == syntax.OpQuest:
		return &syntax.Regexp{Op: syntax.OpEmptyMatch}
	case tree.Op == syntax.OpPlus || tree.Op == syntax.OpCapture:
		return shortened(tree.Sub[0])
	case tree.Op == syntax.OpConcat && len(tree.Sub) > 0:
		return &syntax.Regexp{Op: syntax.OpConcat, Sub: append([]*syntax.Regexp{shortened(tree.Sub[0])}, tree.Sub[1:]...)}
	}
	return tree
}

// A startWalk follows a program through the first bytes of all its matches. It takes each assertion to hold.
type startWalk struct {
	bytes [scan.SequenceSize][256]bool
	// waiting holds the instructions that may be reached at each offset.
	waiting [scan.SequenceSize][]uint32
}

func startsOf(program *syntax.Prog) *scan.Classes {
	var w startWalk
	w.waiting[0] = []uint32{uint32(program.Start)}
	threads := follower{program: program}
	for offset := range scan.SequenceSize {
		const allAssertions = ^syntax.EmptyOp(0)
		takers, matches := threads.follow(w.waiting[offset], allAssertions)
		if matches { // anything may come after that
			for ; offset < scan.SequenceSize; offset++ {
				w.allow(offset, 0, 0xff)
			}
			break
		}
		for _, inst := range takers {
			w.take(offset, inst)
		}
	}
	return scan.NewSequence(&w.bytes)
}

// take notes the runes that an instruction may take at an offset.
func (w *startWalk) take(offset int, inst *syntax.Inst) {
	for r := range slices.Chunk(rangesOf(inst), 2) {
		first, last := r[0], r[1]
		if first < utf8.RuneSelf {
			w.allow(offset, byte(first), byte(min(last, utf8.RuneSelf-1)))
			w.reach(offset+1, inst.Out)
		}
		switch {
		case last < utf8.RuneSelf:
		case first == last && first != utf8.RuneError:
			for i, c := range []byte(string(first)) {
				w.allow(offset+i, c, c)
			}
			w.reach(offset+len(string(first)), inst.Out)
		default: // this covers the higher ranges, and the invalid bytes that stand for utf8.RuneError
			for i := range utf8.UTFMax {
				w.allow(offset+i, utf8.RuneSelf, 0xff)
				w.reach(offset+i+1, inst.Out)
			}
			return
		}
	}
}

func (w *startWalk) allow(offset int, first, last byte) {
	for c := int(first); offset < scan.SequenceSize && c <= int(last); c++ {
		w.bytes[offset][c] = true
	}
}

func (w *startWalk) reach(offset int, inst uint32) {
	if offset < scan.SequenceSize {
		w.waiting[offset] = append(w.waiting[offset], inst)
	}
}
