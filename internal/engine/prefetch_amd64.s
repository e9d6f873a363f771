//go:build !purego

#include "textflag.h"

// func prefetch(base unsafe.Pointer, offsets []uint32, reach int)
TEXT ·prefetch(SB), NOSPLIT, $0-40
	MOVQ base+0(FP), AX
	MOVQ offsets_base+8(FP), SI
	MOVQ offsets_len+16(FP), CX
	MOVQ reach+32(FP), BX
	ADDQ AX, BX
	LEAQ (SI)(CX*4), CX
	JMP  more

one:
	MOVL       (SI), DX
	PREFETCHT0 (AX)(DX*1)
	PREFETCHT0 (BX)(DX*1)
	ADDQ       $4, SI

more:
	CMPQ SI, CX
	JB   one
	RET
