package prune

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
)

// Rank is the best sort key that a row of a zone could have, with one value for each key. It ends at the first key
// whose bound is unknown. A shorter rank sorts before any longer one that it is a prefix of.
type Rank []any

// Best appends a zone's rank to dst.
func (j *Judge) Best(dst Rank, zone Zone, keys []expr.SortKey) Rank {
	for _, key := range keys {
		value, known := first(key, j.Bounds(key.Expr, zone))
		if !known {
			break
		}
		dst = append(dst, value)
	}
	return dst
}

// Worst returns a sort key that every row of the zone sorts at or before, for as many leading keys as are known. It
// stops at a string key, because a string's bound may be truncated, and is then not the key of any row.
func (j *Judge) Worst(zone Zone, keys []expr.SortKey) (worst []any) {
	for _, key := range expr.Reversed(keys) {
		value, known := first(key, j.Bounds(key.Expr, zone))
		if !known || key.Expr.Type().Layout() == types.LayoutString {
			break
		}
		worst = append(worst, value)
	}
	return worst
}

// Shared returns the value, perhaps NULL, that all the rows of a zone have, if the bounds prove that there is one.
func (j *Judge) Shared(e expr.Expr, zone Zone) (value any, isShared bool) {
	b := j.Bounds(e, zone)
	if b.AllNulls {
		return nil, true
	}
	return b.Min, b.NoNulls && b.single(e.Type())
}

// first returns a value that sorts at or before all those within the bounds.
func first(key expr.SortKey, b Bounds) (value any, known bool) {
	switch {
	case b.AllNulls, key.NullsFirst && !b.NoNulls:
		return nil, true
	case key.Descending:
		value = b.highest(key.Expr.Type())
	default:
		value = b.Min
	}
	return value, value != nil
}

// Compare orders two ranks, the more promising first.
func (r Rank) Compare(other Rank, keys []expr.SortKey) int {
	if order := comparePrefix(r, other, keys); order != 0 {
		return order
	}
	return len(r) - len(other)
}

// Loses reports whether every row of the zone sorts after the cutoff, which may be nil. A tie
// does not lose.
func (r Rank) Loses(cutoff *Cutoff, keys []expr.SortKey) bool {
	return cutoff != nil && comparePrefix(r, cutoff.Values, keys) > 0
}

func comparePrefix(a, b []any, keys []expr.SortKey) int {
	for i := range min(len(a), len(b)) {
		if order := keys[i].Compare(a[i], b[i]); order != 0 {
			return order
		}
	}
	return 0
}

// Guarantee says that Rows rows are known to pass the filter, and that all of them sort at or before Worst.
type Guarantee struct {
	Rows  int64
	Worst []any
}

// Seed tightens a boundary before any row is read, to the best key at or before which the guarantees promise keep rows.
// No row may be counted in two guarantees.
func (b *Boundary) Seed(guarantees []Guarantee, keep int64) {
	guarantees = slices.DeleteFunc(guarantees, func(g Guarantee) bool { return len(g.Worst) == 0 })
	if len(guarantees) == 0 {
		return
	}
	known := len(slices.MinFunc(guarantees, func(a, b Guarantee) int { return len(a.Worst) - len(b.Worst) }).Worst)
	slices.SortFunc(guarantees, func(x, y Guarantee) int { return comparePrefix(x.Worst[:known], y.Worst, b.keys) })
	for _, g := range guarantees {
		keep -= g.Rows
		if keep <= 0 {
			b.Tighten(g.Worst[:known])
			return
		}
	}
}
