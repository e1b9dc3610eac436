package operators

import (
	"slices"
	"sort"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/compute/sorting"
)

// A join with no equality has one bucket. If it has inequalities between its sides, the bucket is sorted
// by the first, and each of them cuts a probe row's candidates short at one end:
//
//	low    1  2  5  8  9        low <= 6 holds for none after the third
//	high   3  4  9  8  9
//	reach  3  4  9  9  9        high >= 6 holds for none before the third
//
// The candidates that are left still take the join's whole condition.

// inequality is a condition "build op probe".
type inequality struct {
	op           function.Comparison
	build, probe expr.Expr
	// reach has, for each place in the bucket, the greatest build value up to there if op asks for great
	// ones, and else the least from there on.
	reach *vector.Vector
}

func (q inequality) wantsGreat() bool {
	return q.op == function.Greater || q.op == function.GreaterOrEqual
}

// leastRangedRows is the fewest build rows for which two binary searches cost less than testing all.
const leastRangedRows = 32

func (j *hashJoin) inequalities() (list []inequality) {
	probe := expr.SetOf(j.probeLayout)
	build := expr.SetOf(j.build.layout)
	within := func(e expr.Expr, side expr.ColumnSet) bool {
		return expr.Columns(e).Len() > 0 && expr.Columns(e).SubsetOf(side)
	}
	for _, condition := range j.residual {
		c, ok := condition.(*expr.Compare)
		switch {
		case !ok || c.Op == function.Equal || c.Op == function.NotEqual || expr.IsVolatile(c):
		case within(c.Left, build) && within(c.Right, probe):
			list = append(list, inequality{op: c.Op, build: c.Left, probe: c.Right})
		case within(c.Right, build) && within(c.Left, probe):
			list = append(list, inequality{op: expr.Mirror(c.Op), build: c.Right, probe: c.Left})
		}
	}
	return list
}

// sortBucket orders the one bucket of an index with no keys, and gives it its inequalities.
func (j *hashJoin) sortBucket(x *joinIndex, rows *vector.Batch) (err error) {
	if x.keys > 0 || len(x.members) <= min(leastRangedRows, j.BatchSize) {
		return nil
	}
	var values []*vector.Vector
	for _, q := range j.inequalities() {
		// The join's condition decides whether a value that fails here is ever asked for.
		if v, err := eval.Compile(q.build, j.build.layout, j.Env).Eval(rows, nil); err == nil {
			x.ranges, values = append(x.ranges, q), append(values, v.AtOneScale(new(vector.Vector)))
		}
	}
	if values == nil {
		return nil
	}
	if x.members, err = sorting.Order(j.ctx, []expr.SortKey{{}}, values[:1], rows.Len, j.Threads); err != nil {
		return err
	}
	x.members = slices.DeleteFunc(x.members, func(row uint32) bool { return anyNull(values, int(row)) })
	x.starts[1] = uint32(len(x.members))
	for i, v := range values {
		best := slices.Clone(x.members)
		places := slices.All(x.members)
		sign := 1
		if !x.ranges[i].wantsGreat() {
			places = slices.Backward(x.members)
			sign = -1
		}
		leader := -1
		for place, row := range places {
			if leader < 0 || sign*vector.CompareRows(v, int(row), v, leader) > 0 {
				leader = int(row)
			}
			best[place] = uint32(leader)
		}
		x.ranges[i].reach = new(vector.Vector)
		x.ranges[i].reach.Gather(v, best)
	}
	return nil
}

// rangeFinder narrows, for one worker, the candidates of each probe row to one range of the sorted bucket.
type rangeFinder struct {
	index    *joinIndex
	programs []*eval.Program
	from, to []int
}

// newRangeFinder returns nil for an index that has no inequalities.
func (j *hashJoin) newRangeFinder(index *joinIndex) *rangeFinder {
	if index.ranges == nil {
		return nil
	}
	f := &rangeFinder{index: index}
	for _, q := range index.ranges {
		f.programs = append(f.programs, eval.Compile(q.probe, j.probeLayout, j.Env))
	}
	return f
}

func (f *rangeFinder) find(b *vector.Batch, live []uint32) {
	f.from, f.to = sized(f.from, b.Len), sized(f.to, b.Len)
	for _, row := range live {
		f.from[row] = 0
		f.to[row] = len(f.index.members)
	}
	for k, q := range f.index.ranges {
		values, err := f.programs[k].Eval(b, live)
		if err != nil {
			continue
		}
		great := q.wantsGreat()
		for i, row := range live {
			from := f.from[row]
			if values.IsNull(i) {
				f.to[row] = from
				continue
			}
			cut := from + sort.Search(
				f.to[row]-from,
				func(at int) bool { return q.op.Holds(vector.CompareRows(q.reach, from+at, values, i)) == great },
			)
			if great {
				f.from[row] = cut
			} else {
				f.to[row] = cut
			}
		}
	}
}
