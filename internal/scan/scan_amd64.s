//go:build !purego

#include "textflag.h"

// ONE stores the position of the lowest bit of AX, and clears that bit.
#define ONE(offset) \
	TZCNTQ AX, BX;         \
	ADDL   R8, BX;         \
	MOVL   BX, offset(DI); \
	BLSRQ  AX, AX

// EIGHT stores the positions of the low eight bits of AX, and shifts them out.
// Y3 holds the position of the lowest bit in each lane, and Y4 holds eights.
#define EIGHT \
	MOVBLZX   AX, BX;          \
	SHRQ      $8, AX;          \
	VPMOVZXBD (R11)(BX*8), Y5; \
	POPCNTL   BX, BX;          \
	VPADDD    Y3, Y5, Y5;      \
	VPADDD    Y4, Y3, Y3;      \
	VMOVDQU   Y5, (DI);        \
	LEAQ      (DI)(BX*4), DI

// func markAVX2(text []byte, base uint32, set *[16]byte, edges, carry uint64, positions *[256][8]byte, out *uint32) int
TEXT ·markAVX2(SB), NOSPLIT, $0-80
	MOVQ           text_base+0(FP), SI
	MOVQ           text_len+8(FP), CX
	MOVL           base+24(FP), R8
	MOVQ           set+32(FP), AX
	MOVQ           edges+40(FP), R9
	MOVQ           carry+48(FP), R10
	MOVQ           positions+56(FP), R11
	MOVQ           out+64(FP), DI
	VBROADCASTI128 (AX), Y0
	MOVL           $8, AX
	VMOVD          AX, X4
	VPBROADCASTD   X4, Y4
	ADDQ           SI, CX
	JMP            more

stride:
	// AX gets one bit for each of 64 bytes that is in the set.
	VPSHUFB   (SI), Y0, Y1
	VPSHUFB   32(SI), Y0, Y2
	VPCMPEQB  (SI), Y1, Y1
	VPCMPEQB  32(SI), Y2, Y2
	VPMOVMSKB Y1, AX
	VPMOVMSKB Y2, BX
	SHLQ      $32, BX
	ORQ       BX, AX

	// AX ^= (AX<<1 | carry) & edges
	LEAQ (R10)(AX*2), BX
	MOVQ AX, R10
	SHRQ $63, R10
	ANDQ R9, BX
	XORQ BX, AX

	// Lines have few marks and words have many. Neither way branches on a mark.
	POPCNTQ AX, DX
	CMPQ    DX, $4
	JA      dense
	ONE(0)
	ONE(4)
	ONE(8)
	ONE(12)
	LEAQ    (DI)(DX*4), DI
	JMP     next

dense:
	VMOVD        R8, X3
	VPBROADCASTD X3, Y3
	EIGHT
	EIGHT
	EIGHT
	EIGHT
	EIGHT
	EIGHT
	EIGHT
	EIGHT

next:
	ADDQ $64, SI
	ADDL $64, R8

more:
	CMPQ SI, CX
	JB   stride
	SUBQ out+64(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+72(FP)
	VZEROUPPER
	RET

// Adding the first moves '0' to -128, after which '0' to ':' lie below the second.
DATA numberRange<>+0(SB)/4, $0x50505050
DATA numberRange<>+4(SB)/4, $0x8b8b8b8b
GLOBL numberRange<>(SB), RODATA|NOPTR, $8

// func indexNumberAVX2(text []byte) int
TEXT ·indexNumberAVX2(SB), NOSPLIT, $0-32
	MOVQ         text_base+0(FP), SI
	MOVQ         text_len+8(FP), CX
	VPBROADCASTD numberRange<>+0(SB), Y0
	VPBROADCASTD numberRange<>+4(SB), Y1
	SUBQ         $4, CX                  // the last place where a run can start
	XORQ         DX, DX

vector:
	VPADDB    (SI)(DX*1), Y0, Y2
	VPCMPGTB  Y2, Y1, Y2
	VPMOVMSKB Y2, AX
	MOVL      AX, BX
	SHRL      $1, BX
	ANDL      BX, AX
	MOVL      AX, BX
	SHRL      $2, BX
	ANDL      BX, AX
	JNZ       found

	// Vectors overlap by three bytes, so that each run lies whole in one.
	ADDQ $29, DX
	CMPQ DX, CX
	JLE  vector

none:
	MOVQ $-1, ret+24(FP)
	VZEROUPPER
	RET

found:
	TZCNTL AX, AX
	ADDQ   DX, AX
	CMPQ   AX, CX
	JG     none
	MOVQ   AX, ret+24(FP)
	VZEROUPPER
	RET
