package operators

import (
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// selector finds the rows that pass a condition, for one worker.
type selector struct {
	program *eval.Program
	rows    []uint32
}

// newSelector returns nil, which passes every row, when there are no conditions.
func (e *execution) newSelector(layout []*expr.Column, conditions ...expr.Expr) *selector {
	if len(conditions) == 0 {
		return nil
	}
	return &selector{program: eval.Compile(expr.AllOf(conditions...), layout, e.Env)}
}

// passing returns those of rows, or of all when rows is nil, that pass. The result is never nil.
func (s *selector) passing(b *vector.Batch, rows []uint32) (_ []uint32, err error) {
	if s == nil {
		if rows == nil {
			rows = vector.AllRows(b.Len)
		}
		return rows, nil
	}
	s.rows, err = s.program.Select(b, rows, s.rows)
	return s.rows, err
}

// pushRows pushes some rows of b, copying them to scratch unless they are all.
func pushRows(out sink, worker int, b *vector.Batch, rows []uint32, scratch *vector.Batch) error {
	switch len(rows) {
	case 0:
		return nil
	case b.Len:
		return out.push(worker, b)
	}
	scratch.Gather(b, rows)
	return out.push(worker, scratch)
}

func (e *execution) filter(n *plan.Filter, out sink) error {
	return e.run(n.Input, e.filtering(n.Conditions, n.Input.Columns(), out))
}

// filtering returns a sink that passes on to out the rows of layout that pass the conditions.
func (e *execution) filtering(conditions []expr.Expr, layout []*expr.Column, out sink) sink {
	selectors := perWorker(e, func() *selector { return e.newSelector(layout, conditions...) })
	scratch := perWorker(e, func() *vector.Batch { return newBatch(layout) })
	return out.through(func(worker int, b *vector.Batch) error {
		rows, err := selectors.of(worker).passing(b, nil)
		if err != nil {
			return err
		}
		return pushRows(out, worker, b, rows, scratch.of(worker))
	})
}
