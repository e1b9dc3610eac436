package operators

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// groupGrowing runs a grouping in which some call's state grows with its rows, such as a DISTINCT, a percentile or an
// array_agg. It is no use to stop taking new groups, since the old ones go on growing. So when memory runs short it drops
// all that it has, before it has output anything, and reads its input again:
//
//   - While that helps, it splits the rows by their keys, and starts over with each partition.
//   - What is left then has one group, or few. Each call sorts their rows on disk.
func (a aggregation) groupGrowing(input source, depth int, canSplit bool, out sink) error {
	a.outgrown = errors.New("the groups have outgrown memory")
	if err := a.group(nil, input, depth, out); !errors.Is(err, a.outgrown) {
		return err
	}
	a.outgrown = nil
	if !canSplit {
		return a.groupOnDisk(input, out)
	}
	spilled := a.newPartitioner(a.layout, depth, a.counters)
	defer spilled.close()
	keys := perWorker(a.execution, func() *eval.Projection { return eval.CompileAll(a.keys, a.layout, a.Env) })
	var isUnordered atomic.Bool
	err := input(sink{push: func(worker int, b *vector.Batch) error {
		if worker > 0 {
			isUnordered.Store(true)
		}
		return keys.of(worker).Stream(b, func(rows, values *vector.Batch) error {
			return spilled.add(rows, values.Columns, vector.AllRows(rows.Len))
		})
	}})
	if err != nil {
		return err
	}
	return spilled.each(func(rows spilledRows, canSplit bool) error {
		// Rows that came from one worker may be those of a sorted subquery, whose order array_agg is expected to keep.
		inOrder := func(out sink) error { return rows.run(sink{push: out.push, serial: !isUnordered.Load()}) }
		return a.groupGrowing(inOrder, depth+1, canSplit, out)
	})
}

// groupOnDisk has one table for all workers, whose DISTINCT and ordered calls keep their rows on disk.
func (a aggregation) groupOnDisk(input source, out sink) error {
	a.held = a.reserve("a grouping", a.counters)
	defer a.held.release()
	a.spilled = &partitioner{depth: maxDepth}
	var sorted []*diskAccumulator
	t := a.newGroupTableOf(func(call plan.AggregateCall) (function.Accumulator, []expr.Expr) {
		if !call.Distinct && call.OrderBy == nil {
			return a.newAccumulator(call)
		}
		accumulator, inputs := a.newDiskAccumulator(call)
		sorted = append(sorted, accumulator)
		return accumulator, inputs
	})
	defer t.release()
	var mu sync.Mutex
	err := input(sink{push: func(_ int, b *vector.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		return t.add(b)
	}})
	if err != nil {
		return err
	}
	for _, accumulator := range sorted {
		if err := accumulator.finish(t.account); err != nil {
			return err
		}
	}
	t.owned = vector.AllRows(t.len())
	return a.emit([]*groupTable{t}, out)
}
