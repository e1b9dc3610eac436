package stats

import (
	"context"
	"math"
	"strconv"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
)

// Grouped is a sample of the groups of some rows, with a row for each group that their sample has.
type Grouped struct {
	*Sampled
	// Count estimates all the groups.
	Count float64

	input *Sampled
	// numbers has, for each row of the input, the one that stands for its group. seen lists those.
	numbers, seen []uint32
}

// Groups estimates the distinct values of some keys. most is the estimate without the sample. The result is nil if the
// keys cannot be computed.
func (s *Sampled) Groups(ctx context.Context, keys []expr.Expr, most float64) *Grouped {
	g := &Grouped{input: s, numbers: s.numberGroups(ctx, keys)}
	if g.numbers == nil {
		return nil
	}
	counts := make([]int32, len(g.numbers))
	for _, number := range g.numbers {
		counts[number]++
	}
	for row, count := range counts {
		if count > 0 {
			g.seen = append(g.seen, uint32(row))
		}
	}
	g.Sampled = s.pick(g.seen)
	for i := range g.weights {
		g.weights[i] = 1
	}
	g.Count = float64(len(g.seen))
	drawn := float64(len(g.numbers))
	factor := 1.0
	if !s.isWhole && len(keys) > 0 {
		factor = s.missedFactor(g.numbers, countOnes(counts))
	}
	if s.isWhole || len(keys) == 0 || factor == 1 && drawn >= fewestRows && s.Rows() >= drawn {
		g.isWhole = true
		g.partial = nil
		return g
	}
	g.Count = max(min(g.Count*factor, most), g.Count)
	g.Count = min(g.Count, s.Rows())
	g.Sampled = g.Scaled(g.Count)
	return g
}

// missedFactor returns how many groups there are for each that the sample has. The more of those have only one row, or lie in
// only one cluster, the more were missed. groups has each row's.
func (s *Sampled) missedFactor(groups []uint32, once float64) float64 {
	drawn := float64(len(groups))
	share := drawn / s.Rows()
	factor := jackknife(once, drawn, share)
	for _, c := range s.clusterings {
		factor = max(factor, c.missedFactor(groups)*jackknife(once, drawn, share/c.share))
	}
	return factor
}

// numberGroups gives each row the index of one that has the same keys. It returns nil if they cannot be computed.
func (s *Sampled) numberGroups(ctx context.Context, keys []expr.Expr) []uint32 {
	if len(keys) == 0 {
		return make([]uint32, len(s.weights))
	}
	columns := s.allValues(keys)
	if columns == nil {
		return nil
	}
	table, numbers := numberKeys(ctx, columns, len(s.weights))
	if table != nil {
		table.Release()
	}
	return numbers
}

// Call is an aggregate function's use. Arg is nil for count(*).
type Call struct {
	Column   *expr.Column
	Function *function.Function
	Arg      expr.Expr
}

// WithCalls returns the groups with an estimate of each call that is a count, or a sum, an average or an extreme of numbers.
func (g *Grouped) WithCalls(calls []Call) *Sampled {
	extended := *g.Sampled
	extended.columns = nil
	extended.compute = func(id expr.ColumnID) *vector.Vector {
		for _, call := range calls {
			if call.Column.ID == id {
				return g.estimateCall(call)
			}
		}
		return g.column(id)
	}
	return &extended
}

// tally sums up the values that a group has in the sample.
type tally struct{ rows, sum, least, greatest float64 }

func (g *Grouped) estimateCall(call Call) *vector.Vector {
	tallies := g.tally(call)
	if tallies == nil {
		return nil
	}
	// The rows of the groups that were missed are spread over those that were seen, and must be taken off again.
	share := float64(len(g.seen)) / g.Count
	v := vector.New(call.Column.T)
	v.Reset(call.Column.T, len(g.seen))
	for i, row := range g.seen {
		t := tallies[row]
		var value float64
		switch f := call.Function; {
		case f.Merging == function.Counted:
			value = max(t.rows*share, min(t.rows, 1))
		case f.Merging == function.Summed:
			value = t.sum * share
		case f.Merging == function.Averaged:
			value = t.sum / t.rows
		case f.Extreme == function.Minimum:
			value = t.least
		case f.Extreme == function.Maximum:
			value = t.greatest
		default:
			return nil
		}
		if t.rows == 0 && call.Function.Merging != function.Counted {
			v.SetNull(i)
		} else if !setNumber(v, i, value) {
			return nil
		}
	}
	v.Narrow()
	return v
}

// tally returns one for each of g.numbers, or nil if the call's argument cannot be computed.
func (g *Grouped) tally(call Call) []tally {
	var values *vector.Vector
	if call.Arg != nil {
		values = g.input.values(call.Arg)
		if values == nil {
			return nil
		}
	}
	tallies := make([]tally, len(g.numbers))
	for row, group := range g.numbers {
		value := 0.0
		if values != nil {
			if values.IsNull(row) {
				continue
			}
			value = number(values.Value(row))
		}
		t := &tallies[group]
		if t.rows == 0 {
			t.least = value
			t.greatest = value
		}
		t.rows += g.input.weights[row]
		t.sum += g.input.weights[row] * value
		t.least = min(t.least, value)
		t.greatest = max(t.greatest, value)
	}
	return tallies
}

// setNumber stores about a value, and reports whether the vector's type takes that.
func setNumber(v *vector.Vector, i int, value float64) bool {
	const largest, decimals = 1e18, 2
	switch {
	case !(math.Abs(value) < largest):
		return false
	case v.Type.Layout() == types.LayoutInt:
		v.Ints[i] = int64(math.Round(value))
	case v.Type.Layout() == types.LayoutFloat:
		v.Floats[i] = value
	default:
		return v.Type.Kind == types.KindNumeric && v.SetText(i, strconv.FormatFloat(value, 'f', decimals, 64), nil) == nil
	}
	return true
}
