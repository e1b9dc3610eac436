#include "textflag.h"

// func skipAVX2(buffer *byte, places, gap int, first, second, fold byte) int
TEXT ·skipAVX2(SB), NOSPLIT, $0-40
	MOVQ         buffer+0(FP), SI
	MOVQ         places+8(FP), CX
	MOVQ         gap+16(FP), DI
	ADDQ         SI, DI
	MOVBQZX      first+24(FP), AX
	VMOVQ        AX, X0
	VPBROADCASTB X0, Y0
	MOVBQZX      second+25(FP), AX
	VMOVQ        AX, X1
	VPBROADCASTB X1, Y1
	MOVBQZX      fold+26(FP), AX
	VMOVQ        AX, X2
	VPBROADCASTB X2, Y2
	XORQ         AX, AX

loop:
	VPOR      (SI)(AX*1), Y2, Y3
	VPOR      (DI)(AX*1), Y2, Y4
	VPCMPEQB  Y0, Y3, Y3
	VPCMPEQB  Y1, Y4, Y4
	VPAND     Y3, Y4, Y3
	VPMOVMSKB Y3, DX
	TESTL     DX, DX
	JNZ       found
	ADDQ      $32, AX
	CMPQ      AX, CX
	JLT       loop
	JMP       done

found:
	BSFL DX, DX
	ADDQ DX, AX

done:
	VZEROUPPER
	MOVQ AX, ret+32(FP)
	RET
