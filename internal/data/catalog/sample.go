package catalog

import (
	"context"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/vector"
)

// Sample is rows drawn from each partition of a table.
type Sample struct {
	// Column returns a field's values, stratum after stratum, which must not be modified. It returns nil if the sample
	// lacks the field, or cannot be read.
	Column func(ctx context.Context, fieldID int) *vector.Vector
	// Strata are sorted by Partition, and none is empty.
	Strata []Stratum
}

// Find returns the stratum of a partition.
func (s *Sample) Find(partition string) (Stratum, bool) {
	i, found := slices.BinarySearchFunc(s.Strata, partition, func(s Stratum, p string) int { return strings.Compare(s.Partition, p) })
	if !found {
		return Stratum{}, false
	}
	return s.Strata[i], true
}

// Stratum is the part of a sample, rows From up to To, that stands for the Rows of one partition.
type Stratum struct {
	Partition string
	Rows      int64
	From, To  int
}

// Spaced chooses n of so many rows at random, in order, and always the same for one seed.
//
// Each stretch of the rows gets its share, so that sorted values are covered evenly. Within a stretch any row is as likely
// as any other, even beside one that was chosen. Otherwise a sample would never show that neighbors have a value in common.
func Spaced(rows, n, seed int) []uint32 {
	const perStretch = 16
	chosen := make([]uint32, 0, n)
	for len(chosen) < n {
		first := len(chosen)
		count := min(perStretch, n-first)
		from := first * rows / n
		to := (first + count) * rows / n
		// This is Floyd's algorithm.
		for last := to - count; last < to; last++ {
			row := uint32(from + int(Scattered(seed+last)*float64(last+1-from)))
			if slices.Contains(chosen[first:], row) {
				row = uint32(last)
			}
			chosen = append(chosen, row)
		}
		slices.Sort(chosen[first:])
	}
	return chosen
}

// Scattered returns a fraction that looks random, and is always the same for one number.
func Scattered(number int) float64 {
	const multiplier = 0x9e3779b97f4a7c15
	hash := uint64(number+1) * multiplier
	hash = (hash ^ hash>>32) * multiplier
	return float64(hash>>32) / (1 << 32)
}
