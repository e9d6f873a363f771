//go:build !purego

#include "textflag.h"

// func prefetch(base *byte, offsets []uint32)
TEXT ·prefetch(SB), NOSPLIT, $0-32
	MOVQ base+0(FP), AX
	MOVQ offsets_base+8(FP), SI
	MOVQ offsets_len+16(FP), CX
	LEAQ (SI)(CX*4), CX
	JMP  more

one:
	MOVL       (SI), DX
	PREFETCHT0 (AX)(DX*1)
	ADDQ       $4, SI

more:
	CMPQ SI, CX
	JB   one
	RET
