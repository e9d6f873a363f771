package pattern

import (
	"regexp/syntax"
	"slices"
)

// A follower goes through those instructions of a program that take no rune.
type follower struct {
	program *syntax.Prog
	seen    []bool
	stack   []uint32
	takers  []*syntax.Inst
}

// follow returns the instructions that wait for a rune, from some on and where certain assertions hold. Those
// are valid until the next call, and are left out if a match ends there.
func (f *follower) follow(from []uint32, holding syntax.EmptyOp) (takers []*syntax.Inst, matches bool) {
	f.seen = slices.Grow(f.seen[:0], len(f.program.Inst))[:len(f.program.Inst)]
	clear(f.seen)
	f.stack, f.takers = append(f.stack[:0], from...), f.takers[:0]
	for len(f.stack) > 0 {
		at := f.stack[len(f.stack)-1]
		f.stack = f.stack[:len(f.stack)-1]
		if f.seen[at] {
			continue
		}
		f.seen[at] = true
		switch inst := &f.program.Inst[at]; inst.Op {
		case syntax.InstMatch:
			return nil, true
		case syntax.InstAlt, syntax.InstAltMatch:
			f.stack = append(f.stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			f.stack = append(f.stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holding == 0 {
				f.stack = append(f.stack, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			f.takers = append(f.takers, inst)
		case syntax.InstFail:
		}
	}
	return f.takers, false
}
