package operators

import (
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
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
	c.stored = buffer{execution: e, layout: layout, held: e.reserve("a WITH query", e.metrics(n)), spill: func(rows *vector.Batch) error {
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
		return c.spilled.list(0).run(picking)
	}
	return e.replay(c.stored.batches, c.stored.layout, picking)
}
