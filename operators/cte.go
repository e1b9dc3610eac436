package operators

import (
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/hashtable"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// cte is rows that are computed once and read many times.
type cte struct {
	// pending is the source of the rows, until the first reader has drained it.
	pending source
	stored  buffer
	spilled spillFile
}

func (e *execution) newCTE(n plan.Node, layout []*expr.Column, rows source) *cte {
	c := &cte{pending: rows, spilled: spillFile{execution: e, layout: layout, metrics: e.metrics(n)}}
	c.stored = buffer{execution: e, layout: layout, held: e.reserve("a WITH query"), spill: func(rows *vector.Batch) error {
		return c.spilled.write(0, rows, vector.AllRows(rows.Len))
	}}
	return c
}

func (c *cte) compute() error {
	rows := c.pending
	if rows == nil {
		return nil
	}
	c.pending = nil
	err := c.stored.fill(rows)
	if err != nil {
		c.pending = func(sink) error { return err }
	}
	return err
}

func (c *cte) close() {
	c.stored.held.release()
	c.spilled.close()
}

func (e *execution) with(n *plan.With, out sink) error {
	c := e.newCTE(n, n.Definition.Outputs, func(out sink) error { return e.runBranch(n.Definition, out) })
	defer c.close()
	e.ctes[n.ID] = c
	return e.run(n.Body, out)
}

func (e *execution) scanCTE(n *plan.CTEScan, out sink) error {
	c := e.ctes[n.ID]
	if err := c.compute(); err != nil {
		return err
	}
	picking := out.through(func(worker int, b *vector.Batch) error {
		return out.push(worker, &vector.Batch{Len: b.Len, Columns: pick(b, n.Sources)})
	})
	if c.stored.overflowed.Load() {
		return c.spilled.list(0)(picking)
	}
	return e.replay(c.stored.batches, c.stored.layout, picking)
}

// recursive passes rows on as they are found, so that a LIMIT can end a recursion that has no end.
func (e *execution) recursive(n *plan.Recursive, out sink) error {
	var (
		held    = e.reserve("a recursive query")
		seen    = hashtable.New(expr.Types(n.Outputs))
		numbers []uint32
		scratch = newBatch(n.Outputs)
	)
	defer held.release()
	round := func(term plan.Branch) *cte {
		return e.newCTE(n, n.Outputs, func(store sink) error {
			both := sink{push: func(worker int, b *vector.Batch) error {
				if err := store.push(worker, b); err != nil {
					return err
				}
				return out.push(worker, b)
			}}
			return e.runBranch(term, sink{serial: out.serial || n.Distinct, push: func(worker int, b *vector.Batch) error {
				if !n.Distinct {
					return both.push(worker, b)
				}
				numbers = sized(numbers, b.Len)
				seen.Insert(b.Columns, numbers)
				if err := held.need(max(0, seen.Size()-held.held.Load())); err != nil {
					return err
				}
				return pushRows(both, worker, b, seen.Fresh(), scratch)
			}})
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
