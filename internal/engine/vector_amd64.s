//go:build !purego

#include "go_asm.h"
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

// func locate(text []byte, keys []scan.Span, slots []shortSlot, secret seed, images *[256]probe, homes *[256]uint32) bool
TEXT ·locate(SB), NOSPLIT, $0-105
	MOVQ text_base+0(FP), SI
	MOVQ keys_base+24(FP), R8
	MOVQ slots_base+48(FP), R9
	MOVQ images+88(FP), DI
	MOVQ homes+96(FP), R10
	LEAQ ·imageMasks(SB), R11
	MOVQ $const_oddGoldenRatio, R12
	MOVL $const_shortKeySize, R13
	XORQ CX, CX
	JMP  more

key:
	MOVL (R8)(CX*8), AX
	MOVL 4(R8)(CX*8), BX
	CMPQ AX, text_len+8(FP)
	JA   done

	// AX and DX get the image.
	SUBL    AX, BX
	CMPL    BX, R13
	CMOVLHI R13, BX
	SHLL    $5, BX                      // times the size of an imageMask
	MOVQ    8(SI)(AX*1), DX
	MOVQ    (SI)(AX*1), AX
	ANDQ    imageMask_low(R11)(BX*1), AX
	ANDQ    imageMask_high(R11)(BX*1), DX
	ORQ     imageMask_length(R11)(BX*1), DX
	MOVQ    AX, probe_low(DI)
	MOVQ    DX, probe_high(DI)

	// AX gets the offset of the home slot.
	XORQ  secret_low+72(FP), AX
	XORQ  secret_high+80(FP), DX
	MULQ  DX
	XORQ  DX, AX
	IMULQ R12, AX
	SHRQ  $32, AX
	IMULQ slots_len+56(FP), AX
	SHRQ  $32, AX
	IMULL $shortSlot__size, AX
	MOVL  AX, (R10)(CX*4)

	PREFETCHT0 (R9)(AX*1)
	PREFETCHT0 (shortSlot__size-1)(R9)(AX*1)
	ADDQ       $probe__size, DI
	INCQ       CX

more:
	CMPQ CX, keys_len+32(FP)
	JB   key

done:
	CMPQ  CX, keys_len+32(FP)
	SETEQ ret+104(FP)
	RET

// func rankAVX2(entries []entry, ranks *[64]uint8)
// It ranks eight entries at a time, and may write ranks up to the next multiple.
TEXT ·rankAVX2(SB), NOSPLIT, $512-32
	MOVQ entries_base+0(FP), SI
	MOVQ entries_len+8(FP), CX
	MOVQ ranks+24(FP), DI
	MOVQ SP, R8
	XORQ AX, AX
	JMP  gathered

	// The digits go to the frame with their top bits flipped: the comparison is signed.
gather:
	MOVQ (SI), DX
	BTCQ $63, DX
	MOVQ DX, (R8)(AX*8)
	ADDQ $16, SI
	INCQ AX

gathered:
	CMPQ AX, CX
	JB   gather
	XORQ BX, BX
	JMP  more

eight:
	VMOVDQU (R8)(BX*8), Y0
	VMOVDQU 32(R8)(BX*8), Y1
	VPXOR   Y2, Y2, Y2
	VPXOR   Y3, Y3, Y3
	XORQ    AX, AX

compare:
	VPBROADCASTQ (R8)(AX*8), Y4
	VPCMPGTQ     Y4, Y0, Y5
	VPCMPGTQ     Y4, Y1, Y6
	VPSUBQ       Y5, Y2, Y2
	VPSUBQ       Y6, Y3, Y3
	INCQ         AX
	CMPQ         AX, CX
	JB           compare

	// The eight counts are narrowed to bytes, in order.
	VPACKUSDW    Y3, Y2, Y2
	VPERMQ       $0xd8, Y2, Y2
	VEXTRACTI128 $1, Y2, X3
	VPACKUSDW    X3, X2, X2
	VPACKUSWB    X2, X2, X2
	VMOVQ        X2, (DI)(BX*1)
	ADDQ         $8, BX

more:
	CMPQ BX, CX
	JB   eight
	VZEROUPPER
	RET

// func commonPrefix(a, b []byte) int
TEXT ·commonPrefix(SB), NOSPLIT, $0-56
	MOVQ    a_base+0(FP), SI
	MOVQ    b_base+24(FP), DI
	MOVQ    a_len+8(FP), CX
	MOVQ    b_len+32(FP), DX
	CMPQ    DX, CX
	CMOVQLT DX, CX                // the most that can be shared
	MOVQ    a_cap+16(FP), R8
	MOVQ    b_cap+40(FP), DX
	CMPQ    DX, R8
	CMOVQLT DX, R8
	SUBQ    $32, R8               // the last place where 32 bytes can be read
	XORQ    AX, AX

vectors:
	CMPQ     AX, R8
	JG       bytes
	MOVOU    (SI)(AX*1), X0
	MOVOU    (DI)(AX*1), X1
	MOVOU    16(SI)(AX*1), X2
	MOVOU    16(DI)(AX*1), X3
	PCMPEQB  X1, X0
	PCMPEQB  X3, X2
	PMOVMSKB X0, BX
	PMOVMSKB X2, DX
	SHLL     $16, DX
	ORL      DX, BX
	INCL     BX                   // its lowest bit is now the first difference, if any
	JNZ      differ
	ADDQ     $32, AX
	CMPQ     AX, CX
	JB       vectors
	JMP      found

differ:
	BSFL BX, BX
	ADDQ BX, AX

found:
	CMPQ    CX, AX
	CMOVQLT CX, AX
	MOVQ    AX, ret+48(FP)
	RET

bytes:
	CMPQ AX, CX
	JAE  found
	MOVB (SI)(AX*1), BX
	CMPB BX, (DI)(AX*1)
	JNE  found
	INCQ AX
	JMP  bytes
