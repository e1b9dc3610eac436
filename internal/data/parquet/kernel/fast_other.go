//go:build !amd64

package kernel

func keepRangeFast[T Code]([]uint64, []T, T, T) int { return 0 }

func keepMembersFast[T Code]([]uint64, []T, *Members) int { return 0 }

func keepInBitmapFast[T Code]([]uint64, []T, int64, []uint64) int { return 0 }

func positionsFast([]uint32, []uint64) (int, bool) { return 0, false }

func widenFast[T Code, W Wide]([]W, []T, W) int { return 0 }

func compressFast[T Code, W Wide]([]W, []T, []uint64, W) (words, n int) { return 0, 0 }

func unpackFast([]int32, []byte, int) (done int, largest uint32) { return 0, 0 }

func spreadFast[T int32 | int64](out, dense []T, _ []uint64) (rowsLeft, valuesLeft int) {
	return len(out), len(dense)
}
