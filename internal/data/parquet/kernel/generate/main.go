// Command generate writes the AVX2 kernels. It is a module of its own so that avo is no
// dependency of the product.
package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"   //nolint:revive,staticcheck // reads as assembly
	. "github.com/mmcloughlin/avo/operand" //nolint:revive,staticcheck // reads as assembly
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	for _, width := range []int{8, 16, 32, 64} {
		keepRange(width)
		if width > 8 {
			keepInBitmap(width)
		}
		for _, wide := range []int{32, 64} {
			if width <= wide {
				widen(width, wide)
				compress(width, wide)
			}
		}
	}
	keepMembers()
	positions()
	unpack()
	spread(32)
	spread(64)
	Generate()
}

func function(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

func argument(name string) reg.Register { return Load(Param(name), GP64()) }

func at(base reg.Register, offset int) Mem { return Mem{Base: base, Disp: offset} }

// splat fills every lane of the given width with the low bits of a register.
func splat(value reg.Register, width int) reg.VecVirtual {
	v := YMM()
	VMOVQ(value, v.AsX())
	map[int]func(...Op){8: VPBROADCASTB, 16: VPBROADCASTW, 32: VPBROADCASTD, 64: VPBROADCASTQ}[width](v.AsX(), v)
	return v
}

func constant(value uint64) reg.VecVirtual {
	r := GP64()
	MOVQ(U64(value), r)
	return splat(r, 64)
}

// repeat emits body as a loop that runs count times, at least once.
func repeat(count reg.Register, body func()) {
	Label("loop")
	body()
	DECQ(count)
	JNZ(LabelRef("loop"))
}

func finish() {
	VZEROUPPER()
	RET()
}

// keepRange uses one unsigned comparison, code-low > span. AVX2 compares signed lanes, so both
// sides have their top bit flipped.
func keepRange(width int) {
	function(fmt.Sprintf("keepRange%d", width), "func(mask, codes *byte, words int, low, span uint64)")
	mask := argument("mask")
	codes := argument("codes")
	words := argument("words")
	lowBits := argument("low")
	spanBits := argument("span")
	BTCQ(U8(width-1), lowBits)
	BTCQ(U8(width-1), spanBits)
	low := splat(lowBits, width)
	span := splat(spanBits, width)
	outside := func(i int) reg.VecVirtual {
		v := YMM()
		VMOVDQU(at(codes, 32*i), v)
		map[int]func(...Op){8: VPSUBB, 16: VPSUBW, 32: VPSUBD, 64: VPSUBQ}[width](low, v, v)
		map[int]func(...Op){8: VPCMPGTB, 16: VPCMPGTW, 32: VPCMPGTD, 64: VPCMPGTQ}[width](span, v, v)
		return v
	}
	repeat(words, func() {
		CMPQ(at(mask, 0), U8(0))
		JE(LabelRef("next"))
		word := GP64()
		XORQ(word, word)
		lanes := map[int]int{8: 32, 16: 32, 32: 8, 64: 4}[width]
		for i := range 64 / lanes {
			found := GP64()
			switch width {
			case 8:
				VPMOVMSKB(outside(i), found.As32())
			case 16:
				v := outside(2 * i)
				VPACKSSWB(outside(2*i+1), v, v)
				VPERMQ(U8(0b11011000), v, v)
				VPMOVMSKB(v, found.As32())
			case 32:
				VMOVMSKPS(outside(i), found.As32())
			default:
				VMOVMSKPD(outside(i), found.As32())
			}
			SHLQ(U8(i*lanes), found)
			ORQ(found, word)
		}
		NOTQ(word)
		ANDQ(word, at(mask, 0))
		Label("next")
		ADDQ(U32(8*width), codes)
		ADDQ(U8(8), mask)
	})
	finish()
}

// keepMembers looks a byte up by the code's low nibble and a bit in it by the high nibble. A
// shuffle gives zero where the index has its top bit set, which chooses between the two tables.
func keepMembers() {
	function("keepMembers8", "func(mask, codes *byte, words int, nibbles *byte)")
	mask := argument("mask")
	codes := argument("codes")
	words := argument("words")
	nibbles := argument("nibbles")
	lower, upper := YMM(), YMM()
	VBROADCASTI128(at(nibbles, 0), lower)
	VBROADCASTI128(at(nibbles, 16), upper)
	powers := constant(0x8040201008040201)
	top := constant(0x8080808080808080)
	nibble := constant(0x0f0f0f0f0f0f0f0f)
	ADDQ(words, words)
	repeat(words, func() {
		code := YMM()
		row := YMM()
		other := YMM()
		found := GP32()
		VMOVDQU(at(codes, 0), code)
		VPSHUFB(code, lower, row)
		VPXOR(top, code, other)
		VPSHUFB(other, upper, other)
		VPOR(other, row, row)
		VPSRLW(U8(4), code, code)
		VPAND(nibble, code, code)
		VPSHUFB(code, powers, code)
		VPAND(code, row, row)
		VPCMPEQB(code, row, row)
		VPMOVMSKB(row, found)
		ANDL(found, at(mask, 0))
		ADDQ(U8(32), codes)
		ADDQ(U8(4), mask)
	})
	finish()
}

// keepInBitmap gathers the 32 bits around each of eight positions, and shifts the wanted one to the top.
func keepInBitmap(width int) {
	function(fmt.Sprintf("keepInBitmap%d", width), "func(mask, codes *byte, bytes int, offset, last uint64, bitmap *byte)")
	mask := argument("mask")
	codes := argument("codes")
	bytes := argument("bytes")
	bitmap := argument("bitmap")
	offset := splat(argument("offset"), max(width, 32))
	last := splat(argument("last"), 32)
	lowBits := constant(31<<32 | 31)
	repeat(bytes, func() {
		var v reg.VecVirtual
		if width == 64 {
			v = narrowSums(codes, offset)
		} else {
			v = extend(at(codes, 0), width, 32)
			VPADDD(offset, v, v)
		}
		index := YMM()
		all := YMM()
		found := YMM()
		kept := GP32()
		VPMINUD(last, v, v)
		VPSRLD(U8(5), v, index)
		VPCMPEQD(last, last, all)
		VPXOR(found, found, found)
		VPGATHERDD(all, Mem{Base: bitmap, Index: index, Scale: 4}, found)
		VPANDN(lowBits, v, v)
		VPSLLVD(v, found, found)
		VMOVMSKPS(found, kept)
		ANDB(kept.As8(), at(mask, 0))
		ADDQ(U8(width), codes)
		INCQ(mask)
	})
	finish()
}

// narrowSums adds offset to eight 64-bit codes, and gives the sums in 32-bit lanes: all ones for any
// that does not fit.
func narrowSums(codes reg.Register, offset reg.VecVirtual) reg.VecVirtual {
	a := YMM()
	b := YMM()
	low := YMM()
	high := YMM()
	zero := YMM()
	VPADDQ(at(codes, 0), offset, a)
	VPADDQ(at(codes, 32), offset, b)
	VSHUFPS(U8(0b10001000), b, a, low)
	VSHUFPS(U8(0b11011101), b, a, high)
	VPXOR(zero, zero, zero)
	VPCMPEQD(zero, high, high)
	VPCMPEQD(zero, high, high)
	VPOR(high, low, low)
	VPERMQ(U8(0b11011000), low, low)
	return low
}

// extend loads codes into wider lanes. Codes of 32 bits are signed.
func extend(from Op, width, wide int) reg.VecVirtual {
	v := YMM()
	switch [2]int{width, wide} {
	case [2]int{8, 32}:
		VPMOVZXBD(from, v)
	case [2]int{16, 32}:
		VPMOVZXWD(from, v)
	case [2]int{8, 64}:
		VPMOVZXBQ(from, v)
	case [2]int{16, 64}:
		VPMOVZXWQ(from, v)
	case [2]int{32, 64}:
		VPMOVSXDQ(from, v)
	default:
		VMOVDQU(from, v)
	}
	return v
}

func addAndStore(v, base reg.VecVirtual, wide int, to Mem) {
	map[int]func(...Op){32: VPADDD, 64: VPADDQ}[wide](base, v, v)
	VMOVDQU(v, to)
}

func widen(width, wide int) {
	function(fmt.Sprintf("widen%dto%d", width, wide), "func(dst, codes *byte, n int, base uint64)")
	dst := argument("dst")
	codes := argument("codes")
	n := argument("n")
	base := splat(argument("base"), wide)
	SHRQ(U8(4), n)
	repeat(n, func() {
		for i := 0; i < 16; i += 256 / wide {
			addAndStore(extend(at(codes, i*width/8), width, wide), base, wide, at(dst, i*wide/8))
		}
		ADDQ(U32(2*width), codes)
		ADDQ(U32(2*wide), dst)
	})
	finish()
}

// compress moves the lanes chosen by each byte of the mask to the front, stores all lanes, and
// advances by those that count.
func compress(width, wide int) {
	function(fmt.Sprintf("compress%dto%d", width, wide), "func(dst, codes, mask *byte, bytes int, base uint64, table *byte) int")
	dst := argument("dst")
	codes := argument("codes")
	mask := argument("mask")
	bytes := argument("bytes")
	table := argument("table")
	base := splat(argument("base"), wide)
	n := GP64()
	XORQ(n, n)
	out := Mem{Base: dst, Index: n, Scale: uint8(wide / 8)}
	permute := func(v reg.VecVirtual, chosen reg.Register) {
		VPERMD(v, extend(Mem{Base: table, Index: chosen, Scale: 8}, 8, 32), v)
	}
	advance := func(chosen reg.Register) {
		POPCNTQ(chosen, chosen)
		ADDQ(chosen, n)
	}
	repeat(bytes, func() {
		chosen := GP64()
		MOVBQZX(at(mask, 0), chosen)
		if width == 64 {
			first := GP64()
			MOVQ(chosen, first)
			ANDQ(U8(15), first)
			SHRQ(U8(4), chosen)
			for i, half := range []reg.Register{first, chosen} {
				v := extend(at(codes, 32*i), 64, 64)
				permute(v, half)
				addAndStore(v, base, 64, out)
				advance(half)
			}
		} else {
			v := extend(at(codes, 0), width, 32)
			permute(v, chosen)
			if wide == 32 {
				addAndStore(v, base, 32, out)
			} else {
				upper := XMM()
				VEXTRACTI128(U8(1), v, upper)
				addAndStore(extend(v.AsX(), 32, 64), base, 64, out)
				addAndStore(extend(upper, 32, 64), base, 64, out.Offset(32))
			}
			advance(chosen)
		}
		ADDQ(U8(width), codes)
		INCQ(mask)
	})
	Store(n, ReturnIndex(0))
	finish()
}

func positions() {
	function("positions", "func(dst, mask *byte, bytes int, table *byte)")
	dst := argument("dst")
	mask := argument("mask")
	bytes := argument("bytes")
	table := argument("table")
	first := constant(0)
	step := constant(8<<32 | 8)
	repeat(bytes, func() {
		chosen := GP64()
		MOVBQZX(at(mask, 0), chosen)
		addAndStore(extend(Mem{Base: table, Index: chosen, Scale: 8}, 8, 32), first, 32, at(dst, 0))
		VPADDD(step, first, first)
		POPCNTQ(chosen, chosen)
		LEAQ(Mem{Base: dst, Index: chosen, Scale: 4}, dst)
		INCQ(mask)
	})
	finish()
}

// unpack shuffles the four bytes that hold each of eight values into a lane, then shifts and masks.
func unpack() {
	function("unpack", "func(dst, packed *byte, groups, width int, unpacking *byte) uint32")
	dst := argument("dst")
	packed := argument("packed")
	groups := argument("groups")
	width := argument("width")
	unpacking := argument("unpacking")
	shuffle := extend(at(unpacking, 0), 32, 32)
	shift := extend(at(unpacking, 32), 32, 32)
	largest := constant(0)
	high := constant(^uint64(0))
	half := GP64()
	VPSLLVD(splat(width, 32), high, high)
	MOVQ(width, half)
	SHRQ(U8(1), half)
	repeat(groups, func() {
		v := YMM()
		VMOVDQU(at(packed, 0), v.AsX())
		VINSERTI128(U8(1), Mem{Base: packed, Index: half, Scale: 1}, v, v)
		VPSHUFB(shuffle, v, v)
		VPSRLVD(shift, v, v)
		VPANDN(v, high, v)
		VPMAXUD(v, largest, largest)
		VMOVDQU(v, at(dst, 0))
		ADDQ(width, packed)
		ADDQ(U8(32), dst)
	})
	other, result := XMM(), GP32()
	VEXTRACTI128(U8(1), largest, other)
	for _, order := range []uint8{0b01001110, 0b10110001} {
		VPMAXUD(other, largest.AsX(), largest.AsX())
		VPSHUFD(U8(order), largest.AsX(), other)
	}
	VPMAXUD(other, largest.AsX(), largest.AsX())
	VMOVD(largest.AsX(), result)
	Store(result, ReturnIndex(0))
	finish()
}

// spread fills out from its end, a vector at a time: the last values that are left are permuted by what
// the table has for the rows' NULL marks. It stops when too few values are left to fill a vector.
func spread(width int) {
	function(fmt.Sprintf("spread%d", width), "func(out, dense, valid *byte, rows, values int, table *byte) (rowsLeft, valuesLeft int)")
	out := argument("out")
	dense := argument("dense")
	valid := argument("valid")
	rows := argument("rows")
	values := argument("values")
	table := argument("table")
	lanes := U8(256 / width)
	size := uint8(width / 8)
	marks := GP64()
	Label("loop")
	SUBQ(lanes, rows)
	SUBQ(lanes, values)
	MOVQ(rows, marks)
	SHRQ(U8(3), marks)
	MOVBQZX(Mem{Base: valid, Index: marks, Scale: 1}, marks)
	if width == 64 {
		upper := GP64()
		MOVQ(marks, upper)
		SHRQ(U8(4), upper)
		ANDQ(U8(15), marks)
		TESTQ(U32(4), rows)
		CMOVQNE(upper, marks)
	}
	XORQ(U32(1<<lanes-1), marks)
	v := extend(Mem{Base: table, Index: marks, Scale: 8}, 8, 32)
	VPERMD(Mem{Base: dense, Index: values, Scale: size}, v, v)
	VMOVDQU(v, Mem{Base: out, Index: rows, Scale: size})
	POPCNTQ(marks, marks)
	ADDQ(marks, values)
	CMPQ(values, lanes)
	JGE(LabelRef("loop"))
	Store(rows, ReturnIndex(0))
	Store(values, ReturnIndex(1))
	finish()
}
