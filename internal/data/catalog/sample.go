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

// Spaced chooses n of the rows from one up to another: one in each of n equal steps. Its place in the step varies, so
// that a pattern in the rows does not decide which are chosen. n is at most the number of rows.
func Spaced(from, to, n int) []uint32 {
	rows := make([]uint32, n)
	start := from
	for i := range rows {
		end := from + (i+1)*(to-from)/n
		rows[i] = uint32(start + int(Scattered(start)*float64(end-start)))
		start = end
	}
	return rows
}

// Scattered returns a fraction that looks random, and is always the same for one number.
func Scattered(number int) float64 {
	const multiplier = 0x9e3779b97f4a7c15
	hash := uint64(number+1) * multiplier
	hash = (hash ^ hash>>32) * multiplier
	return float64(hash>>32) / (1 << 32)
}
