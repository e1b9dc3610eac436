package operators

import (
	"cmp"
	"slices"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/hashtable"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// recursive passes rows on as they are found, so that a LIMIT can end a recursion that has no end.
func (e *execution) recursive(n *plan.Recursive, out sink) error {
	seen := &seenRows{execution: e, node: n, held: e.reserve("a recursive query", e.metrics(n)), scratch: newBatch(n.Outputs)}
	seen.table = hashtable.New(expr.Types(n.Outputs))
	defer seen.close()
	round := func(term plan.Branch) *cte {
		return e.newCTE(n, n.Outputs, func(store sink) error {
			both := out.through(func(worker int, b *vector.Batch) error {
				if err := store.push(worker, b); err != nil {
					return err
				}
				return out.push(worker, b)
			})
			if n.Distinct {
				return seen.passNew(func(out sink) error { return e.runBranch(term, out) }, both)
			}
			return e.runBranch(term, both)
		})
	}
	latest := round(n.Anchor)
	defer func() { latest.close() }()
	err := latest.compute()
	for err == nil && (latest.stored.len > 0 || latest.stored.overflowed.Load()) {
		e.ctes[n.ID] = latest
		next := round(n.Step)
		err = next.compute()
		latest.close()
		latest = next
	}
	return err
}

// seenRows is the rows that a recursive UNION has output. They are in a table until that outgrows memory, and then in
// partitions on disk. From then on a round's rows are split in the same way, and compared partition by partition.
type seenRows struct {
	*execution
	node    *plan.Recursive
	held    *reservation
	table   *hashtable.Table
	spilled *partitioner

	numbers []uint32
	scratch *vector.Batch
}

func (s *seenRows) close() {
	s.held.release()
	if s.spilled != nil {
		s.spilled.close()
	}
}

// passNew passes on those of a round's rows that have not been seen.
func (s *seenRows) passNew(round source, out sink) error {
	waiting := s.newPartitioner(s.node.Outputs, 0, s.metrics(s.node))
	defer waiting.close()
	err := round(sink{serial: true, push: func(worker int, b *vector.Batch) error {
		if s.spilled != nil {
			return waiting.add(b, b.Columns, vector.AllRows(b.Len))
		}
		if err := pushRows(out, worker, b, s.insert(b), s.scratch); err != nil || s.held.take(s.uncounted()) {
			return err
		}
		return s.spill()
	}})
	if err != nil || s.spilled == nil {
		return err
	}
	for list := range partitionCount {
		if err := s.passNewOf(waiting, list, out); err != nil {
			return err
		}
	}
	return nil
}

// insert adds rows to the table, and returns those that are new.
func (s *seenRows) insert(b *vector.Batch) []uint32 {
	s.numbers = sized(s.numbers, b.Len)
	s.table.Insert(b.Columns, s.numbers)
	return s.table.Fresh()
}

func (s *seenRows) uncounted() int64 { return max(s.table.Size()-s.held.held.Load(), 0) }

func (s *seenRows) emptyTable() {
	s.table = hashtable.New(expr.Types(s.node.Outputs))
	s.held.release()
}

func (s *seenRows) spill() error {
	defer s.emptyTable()
	s.spilled = s.newPartitioner(s.node.Outputs, 0, s.metrics(s.node))
	rows := newBatch(s.node.Outputs)
	for numbers := range slices.Chunk(vector.AllRows(s.table.Len()), s.BatchSize) {
		s.table.Load(numbers, rows.Columns)
		rows.Len = len(numbers)
		if err := s.spilled.add(rows, rows.Columns, vector.AllRows(rows.Len)); err != nil {
			return err
		}
	}
	return nil
}

// passNewOf is passNew for one partition of the rows that wait.
func (s *seenRows) passNewOf(waiting *partitioner, list int, out sink) error {
	if err := cmp.Or(waiting.flush(list, 0), s.spilled.flush(list, 0)); err != nil || waiting.list(list).blocks == nil {
		return err
	}
	defer s.emptyTable()
	err := s.spilled.list(list).run(sink{serial: true, push: func(_ int, b *vector.Batch) error {
		s.insert(b)
		return s.held.need(s.uncounted())
	}})
	if err != nil {
		return err
	}
	return waiting.list(list).run(sink{serial: true, push: func(worker int, b *vector.Batch) error {
		fresh := s.insert(b)
		if len(fresh) == 0 {
			return nil
		}
		if err := cmp.Or(s.held.need(s.uncounted()), s.spilled.addTo(list, b, fresh)); err != nil {
			return err
		}
		return pushRows(out, worker, b, fresh, s.scratch)
	}})
}
