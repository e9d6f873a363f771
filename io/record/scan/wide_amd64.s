//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// numbers counts from 0 to 63.
DATA numbers<>+0(SB)/8, $0x0706050403020100
DATA numbers<>+8(SB)/8, $0x0f0e0d0c0b0a0908
DATA numbers<>+16(SB)/8, $0x1716151413121110
DATA numbers<>+24(SB)/8, $0x1f1e1d1c1b1a1918
DATA numbers<>+32(SB)/8, $0x2726252423222120
DATA numbers<>+40(SB)/8, $0x2f2e2d2c2b2a2928
DATA numbers<>+48(SB)/8, $0x3736353433323130
DATA numbers<>+56(SB)/8, $0x3f3e3d3c3b3a3938
GLOBL numbers<>(SB), RODATA|NOPTR, $64

// BEGIN puts the numbers in Z2, the base from AX in each lane of Z3, and 64 in each of Z4.
#define BEGIN \
	VMOVDQU64    numbers<>(SB), Z2; \
	VPBROADCASTD AX, Z3;            \
	MOVL         $64, AX;           \
	VPBROADCASTD AX, Z4

// SIXTEEN stores the positions that a quarter of Z1 holds.
#define SIXTEEN(quarter) \
	VEXTRACTI32X4 $quarter, Z1, X5; \
	VPMOVZXBD     X5, Z5;           \
	VPADDD        Z3, Z5, Z5;       \
	VMOVDQU32     Z5, (quarter*64)(DI)

// POSITIONS stores the base plus the number of each bit of AX at DI, and moves both on. Words have
// about twenty marks, so a branch at sixteen would be mispredicted.
#define POSITIONS \
	KMOVQ         AX, K1;         \
	VPCOMPRESSB.Z Z2, K1, Z1;     \
	POPCNTQ       AX, DX;         \
	SIXTEEN(0);                   \
	SIXTEEN(1);                   \
	CMPQ          DX, $32;        \
	JBE           stored;         \
	SIXTEEN(2);                   \
	SIXTEEN(3);                   \
stored:                           \
	LEAQ          (DI)(DX*4), DI; \
	VPADDD        Z4, Z3, Z3

// func markAVX512(text []byte, base uint32, set *[16]byte, edges, carry uint64, out *uint32) int
TEXT ·markAVX512(SB), NOSPLIT, $0-72
	MOVQ            text_base+0(FP), SI
	MOVQ            text_len+8(FP), CX
	MOVQ            set+32(FP), AX
	MOVQ            edges+40(FP), R9
	MOVQ            carry+48(FP), R10
	MOVQ            out+56(FP), DI
	VBROADCASTI32X4 (AX), Z0
	MOVL            base+24(FP), AX
	BEGIN
	ADDQ            SI, CX
	JMP             more

stride:
	VMOVDQU64 (SI), Z6
	VPSHUFB   Z6, Z0, Z1
	VPCMPEQB  Z6, Z1, K1
	KMOVQ     K1, AX

	// AX ^= (AX<<1 | carry) & edges
	LEAQ (R10)(AX*2), BX
	MOVQ AX, R10
	SHRQ $63, R10
	ANDQ R9, BX
	XORQ BX, AX
	POSITIONS
	ADDQ $64, SI

more:
	CMPQ SI, CX
	JB   stride
	SUBQ out+56(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+64(FP)
	VZEROUPPER
	RET

// func positionsAVX512(masks []uint64, base uint32, out *uint32) int
TEXT ·positionsAVX512(SB), NOSPLIT, $0-48
	MOVQ masks_base+0(FP), SI
	MOVQ masks_len+8(FP), CX
	MOVQ out+32(FP), DI
	MOVL base+24(FP), AX
	BEGIN
	LEAQ (SI)(CX*8), CX
	JMP  more

stride:
	MOVQ (SI), AX
	POSITIONS
	ADDQ $8, SI

more:
	CMPQ SI, CX
	JB   stride
	SUBQ out+32(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+40(FP)
	VZEROUPPER
	RET

// func classifyAVX512(text []byte, classes *Classes, dst *Masks)
TEXT ·classifyAVX512(SB), NOSPLIT, $0-40
	MOVQ            text_base+0(FP), SI
	MOVQ            text_len+8(FP), CX
	MOVQ            classes+24(FP), AX
	MOVQ            dst+32(FP), DI
	VBROADCASTI32X4 Classes_low(AX), Z0
	VBROADCASTI32X4 Classes_high(AX), Z6
	VPBROADCASTD    Classes_bits(AX), Z9
	VPBROADCASTD    (Classes_bits+4)(AX), Z10
	VPBROADCASTD    (Classes_bits+8)(AX), Z11
	VPBROADCASTD    (Classes_bits+12)(AX), Z12
	MOVL            $0x0f, AX
	VPBROADCASTB    AX, Z7
	ADDQ            SI, CX
	JMP             more

stride:
	VMOVDQU64 (SI), Z1
	VPSRLW    $4, Z1, Z2
	VPANDQ    Z7, Z1, Z1
	VPANDQ    Z7, Z2, Z2
	VPSHUFB   Z1, Z0, Z1
	VPSHUFB   Z2, Z6, Z2
	VPANDQ    Z1, Z2, Z1
	VPTESTMB  Z9, Z1, K1
	VPTESTMB  Z10, Z1, K2
	VPTESTMB  Z11, Z1, K3
	VPTESTMB  Z12, Z1, K4
	KMOVQ     K1, (DI)
	KMOVQ     K2, 8(DI)
	KMOVQ     K3, 16(DI)
	KMOVQ     K4, 24(DI)
	ADDQ      $64, SI
	ADDQ      $32, DI

more:
	CMPQ SI, CX
	JB   stride
	VZEROUPPER
	RET

// func decodeAVX512(out, text *byte, stops []uint64, skip uint, escapes *Escapes) (read, written int)
// Each backslash becomes what its letter stands for, and the letter is left out. R9 has a bit for each
// byte of a stride that is still to be read.
TEXT ·decodeAVX512(SB), NOSPLIT, $0-72
	MOVQ         out+0(FP), DI
	MOVQ         text+8(FP), SI
	MOVQ         stops_base+16(FP), R8
	MOVQ         stops_len+24(FP), CX
	MOVQ         skip+40(FP), R10
	MOVQ         escapes+48(FP), AX
	VMOVDQU64    Escapes_meaning(AX), Z0
	VMOVDQU64    (Escapes_meaning+64)(AX), Z1
	MOVL         $0x22, AX
	VPBROADCASTB AX, Z2
	MOVQ         $-1, R11

stride:
	SHLXQ     R10, R11, R9
	MOVQ      (R8), AX
	ANDQ      R9, AX
	KMOVQ     AX, K1
	VMOVDQU64 (SI), Z3
	VMOVDQU64 1(SI), Z4
	VPMOVB2M  Z4, K2            // letters beyond ASCII
	VPERMI2B  Z1, Z0, Z4
	VPTESTNMB Z4, Z4, K3        // those that stand for nothing
	VPCMPEQB  Z2, Z3, K4        // quotes
	KORQ      K2, K3, K3
	KORQ      K3, K4, K4
	VMOVDQU8  Z4, K1, Z3

	// DX gets the first stop that ends the decoding, or 64.
	KMOVQ  K4, DX
	ANDQ   AX, DX
	TZCNTQ DX, DX
	LEAQ   (AX)(AX*1), BX
	ANDNQ  R9, BX, R9
	BZHIQ  DX, R9, R9

	KMOVQ         R9, K1
	VPCOMPRESSB.Z Z3, K1, Z3
	VMOVDQU64     Z3, (DI)
	POPCNTQ       R9, R9
	ADDQ          R9, DI
	CMPQ          DX, $64
	JB            done
	SHRQ          $63, AX
	MOVQ          AX, R10
	ADDQ          $64, SI
	ADDQ          $8, R8
	DECQ          CX
	JNZ           stride
	MOVQ          R10, DX

done:
	SUBQ text+8(FP), SI
	ADDQ DX, SI
	SUBQ out+0(FP), DI
	MOVQ SI, read+56(FP)
	MOVQ DI, written+64(FP)
	VZEROUPPER
	RET
