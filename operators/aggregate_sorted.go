package operators

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/compute/sorting"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// sortingAccumulator keeps every row, and gives each group's to a plain accumulator in order.
type sortingAccumulator struct {
	ctx     context.Context
	threads int
	plain   func() function.Accumulator
	// The first key is the group; positions says where in rows the others are.
	keys      []expr.SortKey
	positions []int
	args      int
	distinct  bool

	*function.GroupedRows
}

func (e *execution) newSortingAccumulator(call plan.AggregateCall, plain func() function.Accumulator) (function.Accumulator, []expr.Expr) {
	keys, positions, inputs := sortedInputs(call)
	return &sortingAccumulator{
		ctx: e.ctx, threads: e.Threads, plain: plain, args: len(call.Args), distinct: call.Distinct, keys: keys, positions: positions,
		GroupedRows: function.NewGroupedRows(expr.Types(inputs)),
	}, inputs
}

// sortedInputs returns the keys by which a call's rows are sorted, of which the first stands for the group. inputs are
// what each row must give, starting with the arguments, and positions says where among those the other keys are.
func sortedInputs(call plan.AggregateCall) (keys []expr.SortKey, positions []int, inputs []expr.Expr) {
	x := &extension{exprs: slices.Clone(call.Args)}
	keys = append([]expr.SortKey{{Expr: expr.Int(0)}}, call.OrderBy...)
	positions = x.addAll(plan.KeyExprs(call.OrderBy))
	for i := 0; call.Distinct && i < len(call.Args); i++ {
		keys = append(keys, expr.SortKey{Expr: call.Args[i]})
		positions = append(positions, i)
	}
	return keys, positions, x.exprs
}

func (s *sortingAccumulator) Size() int64 {
	return s.GroupedRows.Size() + int64(sorting.BytesPerRow*s.Rows.Len)
}

func (s *sortingAccumulator) Merge(other function.Accumulator, from, into []uint32) error {
	return s.MergeRows(other.(*sortingAccumulator).GroupedRows, from, into)
}

func (s *sortingAccumulator) Results(groups []uint32, out *vector.Vector) error {
	labels := vector.AllRows(len(groups))
	owners := s.RowsOf(groups)
	rows := vector.NewBatch(s.Types)
	rows.Gather(s.Rows, owners)
	ids := vector.FromInts(make([]int64, 0, rows.Len), nil)
	for label, group := range groups {
		for range s.Count(group) {
			ids.Ints = append(ids.Ints, int64(label))
		}
	}
	ids.Len = rows.Len
	keys := append([]*vector.Vector{ids}, pick(rows, s.positions)...)
	order, err := sorting.Order(s.ctx, s.keys, keys, rows.Len, s.threads)
	if err != nil {
		return err
	}
	if s.distinct {
		order = slices.CompactFunc(order, func(a, b uint32) bool { return sorting.Compare(s.keys, keys, int(a), keys, int(b)) == 0 })
	}
	plain := s.plain()
	part := vector.NewBatch(s.Types[:s.args])
	plain.Resize(len(groups))
	for chunk := range slices.Chunk(order, vector.DefaultBatchSize) {
		part.Gather(rows, chunk)
		for i, row := range chunk {
			owners[i] = uint32(ids.Ints[row])
		}
		if err := plain.Update(owners[:len(chunk)], part.Columns, len(chunk)); err != nil {
			return err
		}
	}
	return plain.Results(labels, out)
}
