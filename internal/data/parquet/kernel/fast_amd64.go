package kernel

import (
	"math/bits"
	"unsafe"

	"golang.org/x/sys/cpu"
)

// Each function here does as much of its job as fills whole vectors, and says how much that was.

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasPOPCNT

// maxFastWidth is the widest packed value that four bytes hold at any bit offset.
const maxFastWidth = 25

// unpacking places eight packed values in eight lanes.
type unpacking struct {
	shuffle [32]uint8
	shift   [8]uint32
}

var (
	// setBits lists, for each byte, the positions of its bits.
	setBits [256][8]uint8
	// setPairs does so for each nibble, naming both halves of a 64-bit lane.
	setPairs [16][8]uint8
	// spreadLanes gives, for each byte of NULL marks, which of the last eight values each row takes.
	// spreadPairs does so for four values of 64 bits.
	spreadLanes [256][8]uint8
	spreadPairs [16][8]uint8
	unpackings  [maxFastWidth + 1]unpacking
)

func init() {
	for b := range setBits {
		n := 0
		for bit := range uint8(8) {
			if b>>bit&1 != 0 {
				setBits[b][n] = bit
				if b < len(setPairs) {
					setPairs[b][2*n], setPairs[b][2*n+1] = 2*bit, 2*bit+1
				}
				n++
			}
		}
	}
	for marks := range spreadLanes {
		for row := range 8 {
			spreadLanes[marks][row] = uint8(row + bits.OnesCount(uint(marks>>(row+1))))
		}
	}
	for marks := range spreadPairs {
		for half := range uint8(8) {
			spreadPairs[marks][half] = 2*spreadLanes[marks][half/2] + half%2
		}
	}
	for width := range unpackings {
		for lane := range 8 {
			// The upper four lanes are loaded from width/2 bytes further on.
			first := lane*width/8 - lane/4*(width/2)
			for b := range 4 {
				unpackings[width].shuffle[lane*4+b] = uint8(first + b)
			}
			unpackings[width].shift[lane] = uint32(lane * width % 8)
		}
	}
}

func start[T any](s []T) *byte { return (*byte)(unsafe.Pointer(unsafe.SliceData(s))) }

func keepRangeFast[T Code](mask []uint64, codes []T, low, high T) int {
	words := len(codes) / 64
	if !hasAVX2 || words == 0 {
		return 0
	}
	m := start(mask[:words])
	c := start(codes)
	span := uint64(high - low)
	switch unsafe.Sizeof(low) {
	case 1:
		keepRange8(m, c, words, uint64(low), span)
	case 2:
		keepRange16(m, c, words, uint64(low), span)
	case 4:
		keepRange32(m, c, words, uint64(low), span)
	default:
		keepRange64(m, c, words, uint64(low), span)
	}
	return words
}

func keepMembersFast[T Code](mask []uint64, codes []T, members *Members) int {
	words := len(codes) / 64
	if !hasAVX2 || words == 0 || unsafe.Sizeof(codes[0]) != 1 {
		return 0
	}
	keepMembers8(start(mask[:words]), start(codes), words, &members.nibbles[0])
	return words
}

func keepInBitmapFast[T Code](mask []uint64, codes []T, offset int64, bitmap []uint64) int {
	// Within these limits, no sum wraps round in a 32-bit lane to land inside the bitmap.
	const limit = 1 << 30
	words := len(codes) / 64
	last := uint64(64*len(bitmap) - 1)
	if !hasAVX2 || words == 0 || last >= limit || 4*Count(mask) < len(codes) {
		return 0
	}
	m := start(mask[:words])
	c := start(codes)
	size := unsafe.Sizeof(codes[0])
	switch {
	case size == 8:
		keepInBitmap64(m, c, words*8, uint64(offset), last, start(bitmap))
	case offset <= -limit || offset >= limit:
		return 0
	case size == 4:
		keepInBitmap32(m, c, words*8, uint64(offset), last, start(bitmap))
	case size == 2:
		keepInBitmap16(m, c, words*8, uint64(offset), last, start(bitmap))
	default:
		return 0
	}
	return words
}

func positionsFast(dst []uint32, mask []uint64) (int, bool) {
	count := Count(mask)
	if !hasAVX2 || count < 4*len(mask) || count == 0 {
		return 0, false
	}
	positions(start(dst[:count+Slack]), start(mask), len(mask)*8, &setBits[0][0])
	return count, true
}

func widenFast[T Code, W Wide](dst []W, codes []T, base W) int {
	n := len(codes) &^ 15
	if !hasAVX2 || n == 0 {
		return 0
	}
	d := start(dst)
	c := start(codes)
	b := uint64(base)
	switch unsafe.Sizeof(codes[0])<<4 | unsafe.Sizeof(base) {
	case 0x14:
		widen8to32(d, c, n, b)
	case 0x24:
		widen16to32(d, c, n, b)
	case 0x44:
		widen32to32(d, c, n, b)
	case 0x18:
		widen8to64(d, c, n, b)
	case 0x28:
		widen16to64(d, c, n, b)
	case 0x48:
		widen32to64(d, c, n, b)
	case 0x88:
		widen64to64(d, c, n, b)
	default:
		return 0
	}
	return n
}

func compressFast[T Code, W Wide](dst []W, codes []T, mask []uint64, base W) (words, n int) {
	words = len(codes) / 64
	if !hasAVX2 || words == 0 {
		return 0, 0
	}
	d := start(dst)
	c := start(codes)
	m := start(mask[:words])
	b := uint64(base)
	table := &setBits[0][0]
	switch unsafe.Sizeof(codes[0])<<4 | unsafe.Sizeof(base) {
	case 0x14:
		n = compress8to32(d, c, m, words*8, b, table)
	case 0x24:
		n = compress16to32(d, c, m, words*8, b, table)
	case 0x44:
		n = compress32to32(d, c, m, words*8, b, table)
	case 0x18:
		n = compress8to64(d, c, m, words*8, b, table)
	case 0x28:
		n = compress16to64(d, c, m, words*8, b, table)
	case 0x48:
		n = compress32to64(d, c, m, words*8, b, table)
	case 0x88:
		n = compress64to64(d, c, m, words*8, b, &setPairs[0][0])
	default:
		return 0, 0
	}
	return words, n
}

func unpackFast(dst []int32, packed []byte, width int) (done int, largest uint32) {
	// A group's second load reads 16 bytes from the middle of the group.
	room := cap(packed) - width/2 - 16
	if !hasAVX2 || width == 0 || width > maxFastWidth || room < 0 || len(dst) < 8 {
		return 0, 0
	}
	groups := min(len(dst)/8, room/width+1)
	return groups * 8, unpack(start(dst), start(packed), groups, width, &unpackings[width].shuffle[0])
}

func spreadFast[T int32 | int64](out, dense []T, valid []uint64) (rowsLeft, valuesLeft int) {
	switch {
	case !hasAVX2 || len(dense) < 8:
		return len(out), len(dense)
	case unsafe.Sizeof(dense[0]) == 4:
		return spread32(start(out), start(dense), start(valid), len(out), len(dense), &spreadLanes[0][0])
	}
	return spread64(start(out), start(dense), start(valid), len(out), len(dense), &spreadPairs[0][0])
}
