package operators

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// round is one run of the input of a plan.Rounds, as the KeyLimit and the scans below it see it.
type round struct {
	// count is how many keys the round is to complete, or 0 for all that are left. margin more are read.
	count, margin int64
	// after, if set, is the last key of the earlier rounds, whose rows are not needed again.
	after *prune.Cutoff
	// complete is the last key up to which the output is right. It is nil if no row has been skipped.
	complete atomic.Pointer[prune.Cutoff]
	// abandoned ends a round that meets a NULL while groups are ranked by min or max with NULLs first. That group sorts
	// first if it has no other value, which only all the rows can tell.
	abandoned error
}

// These are the sizes of the rounds, as multiples of the first. Rounds that start from the first key again grow faster,
// since each repeats the work of the last.
var (
	resumingGrowth   = []int64{1, 1, 1, 2, 4, 16, 64, 512}
	restartingGrowth = []int64{1, 4, 32, 256, 4096}
)

// Once the rounds have read one part in roundsBudget of their tables' rows, the next takes all the keys that are left.
// So a layout that does not suit the order, or a filter that rejects nearly everything, costs little more than one scan.
const roundsBudget = 4

func (e *execution) inRounds(n *plan.Rounds, out sink) error {
	defer delete(e.rounds, n.ID)
	growth := restartingGrowth
	if n.Resumes {
		growth = resumingGrowth
	}
	wanted := e.boundaries[n.Boundary]
	if n.Boundary != 0 && wanted == nil {
		growth = nil
	}
	budget := e.rowsRead.Load() + storedRows(n.Input)/roundsBudget
	var done *prune.Cutoff
	for {
		r := &round{margin: n.Margin, abandoned: errors.New("a group may have only NULLs")}
		if len(growth) > 0 && n.Count*growth[0] <= plan.MaxKeyLimit && e.rowsRead.Load() <= budget {
			r.count = n.Count * growth[0]
			growth = growth[1:]
		}
		if n.Resumes {
			r.after = done
		}
		e.rounds[n.ID] = r
		err := e.run(n.Input, e.completedBy(r, n, done, out))
		if errors.Is(err, r.abandoned) {
			growth = nil
			continue
		}
		done = r.complete.Load()
		if err != nil || done == nil || wanted == nil || wanted.EndsBy(done) {
			return err
		}
	}
}

// completedBy returns a sink that passes on the rows that a round has completed, and earlier rounds have not. The input
// blocks, so the round's cutoff is final by the first batch.
func (e *execution) completedBy(r *round, n *plan.Rounds, done *prune.Cutoff, out sink) sink {
	filtered := sync.OnceValue(func() sink {
		var conditions []expr.Expr
		if last := r.complete.Load(); last != nil {
			conditions = append(conditions, last.Admits(n.Keys))
		}
		if done != nil {
			conditions = append(conditions, done.Excludes(n.Keys))
		}
		return e.filtering(conditions, n.Columns(), out)
	})
	return out.through(func(worker int, b *vector.Batch) error { return filtered().push(worker, b) })
}

// storedRows adds up the rows of the tables that a tree scans, where they are known.
func storedRows(tree plan.Node) (rows int64) {
	plan.Walk(tree, func(node plan.Node) {
		if scan, ok := node.(*plan.Scan); ok {
			if table, isStored := scan.Table.(catalog.Stored); isStored {
				rows += table.Info().Rows
			}
		}
	})
	return rows
}
