//go:build !purego

#include "go_asm.h"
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

// POSITIONS stores R8 plus the number of each bit of AX at DI, moves that on, and goes to next.
// Lines have few marks and words have many. Neither way branches on a mark.
#define POSITIONS \
	POPCNTQ      AX, DX;         \
	CMPQ         DX, $4;         \
	JA           dense;          \
	ONE(0);                      \
	ONE(4);                      \
	ONE(8);                      \
	ONE(12);                     \
	LEAQ         (DI)(DX*4), DI; \
	JMP          next;           \
dense:                           \
	VMOVD        R8, X3;         \
	VPBROADCASTD X3, Y3;         \
	EIGHT; EIGHT; EIGHT; EIGHT;  \
	EIGHT; EIGHT; EIGHT; EIGHT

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

	POSITIONS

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

DATA lineEnds<>+0(SB)/2, $0x0d0a
GLOBL lineEnds<>(SB), RODATA|NOPTR, $2

// func markLineFeedsAVX2(text []byte, base uint32, out *uint32) int
TEXT ·markLineFeedsAVX2(SB), NOSPLIT, $0-48
	MOVQ         text_base+0(FP), SI
	MOVQ         text_len+8(FP), CX
	MOVL         base+24(FP), R8
	MOVQ         out+32(FP), DI
	VPBROADCASTB lineEnds<>+0(SB), Y0
	VPBROADCASTB lineEnds<>+1(SB), Y6
	VPXOR        Y7, Y7, Y7           // gathers the CRs
	ADDQ         SI, CX
	JMP          more

stride:
	VMOVDQU   (SI), Y1
	VMOVDQU   32(SI), Y2
	VPCMPEQB  Y6, Y1, Y3
	VPCMPEQB  Y6, Y2, Y4
	VPCMPEQB  Y0, Y1, Y1
	VPCMPEQB  Y0, Y2, Y2
	VPOR      Y3, Y4, Y3
	VPOR      Y3, Y7, Y7
	VPMOVMSKB Y1, AX
	VPMOVMSKB Y2, BX
	SHLQ      $32, BX
	ORQ       BX, AX

	// The first position is stored whether there is one or not. A second is rare.
	POPCNTQ AX, DX
	ONE(0)
	JNZ     others

next:
	LEAQ (DI)(DX*4), DI
	ADDQ $64, SI
	ADDL $64, R8

more:
	CMPQ    SI, CX
	JB      stride
	SUBQ    out+32(FP), DI
	SHRQ    $2, DI
	MOVQ    $-1, AX
	VPTEST  Y7, Y7
	CMOVQNE AX, DI
	MOVQ    DI, ret+40(FP)
	VZEROUPPER
	RET

others:
	ADDQ $4, DI
	DECQ DX
	ONE(0)
	JNZ  others
	JMP  next

// func positionsAVX2(masks []uint64, base uint32, positions *[256][8]byte, out *uint32) int
TEXT ·positionsAVX2(SB), NOSPLIT, $0-56
	MOVQ         masks_base+0(FP), SI
	MOVQ         masks_len+8(FP), CX
	MOVL         base+24(FP), R8
	MOVQ         positions+32(FP), R11
	MOVQ         out+40(FP), DI
	MOVL         $8, AX
	VMOVD        AX, X4
	VPBROADCASTD X4, Y4
	LEAQ         (SI)(CX*8), CX
	JMP          more

stride:
	MOVQ (SI), AX
	POSITIONS

next:
	ADDQ $8, SI
	ADDL $64, R8

more:
	CMPQ SI, CX
	JB   stride
	SUBQ out+40(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+48(FP)
	VZEROUPPER
	RET

// CLASS stores a bit for each byte of Y1 that has any of a class's bits. Y8 holds 0x7f in each byte.
#define CLASS(bits, offset) \
	VPAND     bits, Y1, Y2; \
	VPADDUSB  Y8, Y2, Y2;   \
	VPMOVMSKB Y2, AX;       \
	MOVL      AX, (offset)(DI)

// LOOKUP gives Y1 the class bits of 32 bytes. Y0 and Y6 hold the tables of the low and the high nibbles, and Y7
// holds 0x0f in each byte.
#define LOOKUP(offset) \
	VMOVDQU (offset)(SI), Y1; \
	VPSRLW  $4, Y1, Y2;       \
	VPAND   Y7, Y1, Y1;       \
	VPAND   Y7, Y2, Y2;       \
	VPSHUFB Y1, Y0, Y1;       \
	VPSHUFB Y2, Y6, Y2;       \
	VPAND   Y1, Y2, Y1

// HALF classifies 32 bytes.
#define HALF(half) \
	LOOKUP(half*32);       \
	CLASS(Y9, half*4);     \
	CLASS(Y10, half*4+8);  \
	CLASS(Y11, half*4+16); \
	CLASS(Y12, half*4+24)

// func classifyAVX2(text []byte, classes *Classes, dst *Masks)
TEXT ·classifyAVX2(SB), NOSPLIT, $0-40
	MOVQ           text_base+0(FP), SI
	MOVQ           text_len+8(FP), CX
	MOVQ           classes+24(FP), AX
	MOVQ           dst+32(FP), DI
	VBROADCASTI128 Classes_low(AX), Y0
	VBROADCASTI128 Classes_high(AX), Y6
	VPBROADCASTD   Classes_bits(AX), Y9
	VPBROADCASTD   (Classes_bits+4)(AX), Y10
	VPBROADCASTD   (Classes_bits+8)(AX), Y11
	VPBROADCASTD   (Classes_bits+12)(AX), Y12
	MOVL           $0x7f0f, AX
	VMOVD          AX, X7
	VPSRLW         $8, X7, X8
	VPBROADCASTB   X7, Y7
	VPBROADCASTB   X8, Y8
	ADDQ           SI, CX
	JMP            more

stride:
	HALF(0)
	HALF(1)
	ADDQ $64, SI
	ADDQ $32, DI

more:
	CMPQ SI, CX
	JB   stride
	VZEROUPPER
	RET

// OUTSIDE gives out a bit for each of 32 bytes that is in no class. Y8 is zero.
#define OUTSIDE(offset, out) \
	LOOKUP(offset);       \
	VPCMPEQB  Y8, Y1, Y1; \
	VPMOVMSKB Y1, out

DATA lowNibbles<>+0(SB)/4, $0x0f0f0f0f
GLOBL lowNibbles<>(SB), RODATA|NOPTR, $4

// func firstAVX2(text []byte, classes *Classes) uint64
TEXT ·firstAVX2(SB), NOSPLIT, $0-40
	MOVQ           text_base+0(FP), SI
	MOVQ           text_len+8(FP), CX
	MOVQ           classes+24(FP), AX
	VBROADCASTI128 Classes_low(AX), Y0
	VBROADCASTI128 Classes_high(AX), Y6
	VPBROADCASTD   lowNibbles<>(SB), Y7
	VPXOR          Y8, Y8, Y8
	OUTSIDE(0, AX)
	OUTSIDE(32, BX)
	SHLQ           $32, BX
	ORQ            BX, AX
	NOTQ           AX
	MOVL           $64, DX
	CMPQ           CX, DX
	CMOVQLT        CX, DX
	BZHIQ          DX, AX, AX
	MOVQ           AX, ret+32(FP)
	VZEROUPPER
	RET

// TRANSLATE puts 32 bytes in the frame, with each backslash changed into what its letter stands for. out gets a
// bit where that is known. Y0 and Y6 hold the letters and their meanings, Y7 low nibbles and Y8 backslashes.
#define TRANSLATE(offset, out) \
	VMOVDQU   offset(SI), Y1;     \
	VMOVDQU   (offset+1)(SI), Y2; \
	VPSRLW    $4, Y2, Y3;         \
	VPXOR     Y2, Y3, Y3;         \
	VPAND     Y7, Y3, Y3;         \
	VPSHUFB   Y3, Y0, Y4;         \
	VPSHUFB   Y3, Y6, Y3;         \
	VPCMPEQB  Y2, Y4, Y4;         \
	VPCMPEQB  Y8, Y1, Y5;         \
	VPAND     Y5, Y4, Y4;         \
	VPBLENDVB Y4, Y3, Y1, Y1;     \
	VMOVDQU   Y1, offset(SP);     \
	VPMOVMSKB Y4, out

// KEEP stores those of eight bytes of the frame that the low bits of R9 pick, and shifts the bits out.
#define KEEP(offset) \
	MOVBLZX R9, BX;          \
	SHRQ    $8, R9;          \
	VMOVQ   (R12)(BX*8), X1; \
	VMOVQ   offset(SP), X2;  \
	POPCNTL BX, BX;          \
	VPSHUFB X1, X2, X2;      \
	VMOVQ   X2, (DI);        \
	ADDQ    BX, DI

// func decodeAVX2(out, text *byte, stops []uint64, skip uint, escapes *Escapes, positions *[256][8]byte) (read, written int)
TEXT ·decodeAVX2(SB), NOSPLIT, $64-80
	MOVQ           out+0(FP), DI
	MOVQ           text+8(FP), SI
	MOVQ           stops_base+16(FP), R8
	MOVQ           stops_len+24(FP), CX
	MOVQ           skip+40(FP), R10
	MOVQ           escapes+48(FP), AX
	MOVQ           positions+56(FP), R12
	VBROADCASTI128 Escapes_letters(AX), Y0
	VBROADCASTI128 Escapes_meanings(AX), Y6
	VPBROADCASTD   lowNibbles<>(SB), Y7
	MOVL           $0x5c, AX
	VMOVD          AX, X8
	VPBROADCASTB   X8, Y8
	MOVQ           $-1, R11

stride:
	SHLXQ R10, R11, R9
	MOVQ  (R8), AX
	ANDQ  R9, AX
	TRANSLATE(0, DX)
	TRANSLATE(32, BX)
	SHLQ  $32, BX
	ORQ   BX, DX

	// DX gets the first stop that ends the decoding, or 64, and R9 the bytes before it that are no letters.
	ANDNQ  AX, DX, DX
	TZCNTQ DX, DX
	LEAQ   (AX)(AX*1), BX
	ANDNQ  R9, BX, R9
	BZHIQ  DX, R9, R9

	KEEP(0); KEEP(8); KEEP(16); KEEP(24)
	KEEP(32); KEEP(40); KEEP(48); KEEP(56)
	CMPQ DX, $64
	JB   done
	SHRQ $63, AX
	MOVQ AX, R10
	ADDQ $64, SI
	ADDQ $8, R8
	DECQ CX
	JNZ  stride
	MOVQ R10, DX

done:
	SUBQ text+8(FP), SI
	ADDQ DX, SI
	SUBQ out+0(FP), DI
	MOVQ SI, read+64(FP)
	MOVQ DI, written+72(FP)
	VZEROUPPER
	RET

// Adding the first moves '0' to -128, after which the digits lie below the second,
// and a colon equals it.
DATA digitRange<>+0(SB)/4, $0x50505050
DATA digitRange<>+4(SB)/4, $0x8a8a8a8a
GLOBL digitRange<>(SB), RODATA|NOPTR, $8

// MASK gives out a bit for each of the R8 bytes of Y2 and Y3 that pass a comparison.
#define MASK(compare, out) \
	compare   Y2, Y1, Y4; \
	compare   Y3, Y1, Y5; \
	VPMOVMSKB Y4, out;    \
	VPMOVMSKB Y5, DI;     \
	SHLQ      $32, DI;    \
	ORQ       DI, out;    \
	BZHIQ     R8, out, out

// AHEAD gives DI, for each byte, the bit that mask has so many bytes on.
#define AHEAD(bytes, mask) \
	MOVQ mask, DI; \
	SHRQ $bytes, DI

// A number's size is known up to nine bytes before the end of a stride.
#define STEP 55

// func indexDateNumberAVX2(text []byte) int
TEXT ·indexDateNumberAVX2(SB), NOSPLIT, $0-32
	MOVQ         text_base+0(FP), SI
	MOVQ         text_len+8(FP), CX
	VPBROADCASTD digitRange<>+0(SB), Y0
	VPBROADCASTD digitRange<>+4(SB), Y1
	MOVQ         $((2<<STEP)-1), R9     // where in a stride a number may start
	XORQ         DX, DX

stride:
	MOVL    $64, R8
	CMPQ    CX, R8
	CMOVQLT CX, R8
	VPADDB  (SI)(DX*1), Y0, Y2
	VPADDB  32(SI)(DX*1), Y0, Y3
	MASK(VPCMPGTB, AX)           // digits
	MASK(VPCMPEQB, BX)           // colons

	// R10 and R11 mark where two and four digits in a row start.
	AHEAD(1, AX)
	MOVQ DI, R10
	ANDQ AX, R10
	AHEAD(2, R10)
	MOVQ DI, R11
	ANDQ R10, R11

	// BX: one or two digits, a colon and two digits.
	AHEAD(1, R10)
	ANDQ DI, BX
	AHEAD(2, BX)
	ANDQ R10, DI
	SHRQ $1, BX
	ORQ  DI, BX

	// Or just four digits, or just eight.
	AHEAD(4, AX)
	ANDNQ R11, DI, DI
	ORQ   DI, BX
	AHEAD(4, R11)
	ANDQ  DI, R11
	AHEAD(8, AX)
	ANDNQ R11, DI, DI
	ORQ   DI, BX

	// Only a first digit counts.
	LEAQ  (AX)(AX*1), DI
	ANDNQ AX, DI, AX
	ANDQ  R9, AX
	ANDQ  BX, AX
	JNZ   found

	// The first byte of the next stride is there to show where a number starts.
	ANDQ $~1, R9
	ADDQ $STEP, DX
	SUBQ $STEP, CX
	JG   stride
	MOVQ $-1, ret+24(FP)
	VZEROUPPER
	RET

found:
	TZCNTQ AX, AX
	ADDQ   DX, AX
	MOVQ   AX, ret+24(FP)
	VZEROUPPER
	RET
