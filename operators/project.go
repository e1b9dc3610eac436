package operators

import (
	"math"
	"slices"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// projecting returns a sink that computes exprs from batches of layout, and passes them to out.
func (e *execution) projecting(exprs []expr.Expr, layout []*expr.Column, out sink) sink {
	if slices.EqualFunc(exprs, layout, func(value expr.Expr, column *expr.Column) bool { return expr.Equal(value, column) }) {
		return out
	}
	projections := perWorker(e, func() *eval.Projection { return eval.CompileAll(exprs, layout, e.Env) })
	return out.through(func(worker int, b *vector.Batch) error {
		return projections.of(worker).Stream(b, func(_, result *vector.Batch) error { return out.push(worker, result) })
	})
}

func (e *execution) runBranch(branch plan.Branch, out sink) error {
	return e.run(branch.Input, e.projecting(plan.Exprs(branch.Outputs), branch.Input.Columns(), out))
}

func (e *execution) union(n *plan.Union, out sink) error {
	later := plan.Inputs(n)
	for _, branch := range n.Branches {
		later = later[1:]
		if !out.serial {
			defer e.startEarly(later[:min(len(later), mostEarlyRuns)])()
		}
		if err := e.runBranch(branch, out); err != nil {
			return err
		}
	}
	return nil
}

// extension is a node's rows followed by the expressions that a blocking operator stores with them.
type extension struct {
	input  plan.Node
	exprs  []expr.Expr
	layout []*expr.Column
	// own counts the input's columns.
	own int
}

func extend(input plan.Node) *extension {
	columns := slices.Clip(input.Columns())
	return &extension{input: input, exprs: plan.Exprs(columns), layout: columns, own: len(columns)}
}

// add returns the position of an expression, which it appends if need be.
func (x *extension) add(value expr.Expr) int {
	i := expr.Index(x.exprs, value)
	if i < 0 || expr.IsVolatile(value) {
		i = len(x.exprs)
		x.exprs = append(x.exprs, value)
		x.layout = append(x.layout, &expr.Column{ID: expr.ColumnID(math.MaxInt32 - i), T: value.Type()})
	}
	return i
}

func (x *extension) addAll(values []expr.Expr) []int {
	positions := make([]int, len(values))
	for i, value := range values {
		positions[i] = x.add(value)
	}
	return positions
}

func (e *execution) extended(x *extension) source {
	return func(out sink) error { return e.run(x.input, e.projecting(x.exprs, x.layout[:x.own], out)) }
}

// pick returns the columns at the given positions.
func pick(b *vector.Batch, positions []int) []*vector.Vector {
	columns := make([]*vector.Vector, len(positions))
	for i, position := range positions {
		columns[i] = b.Columns[position]
	}
	return columns
}

// leading returns a view of the first n columns.
func leading(b *vector.Batch, n int) *vector.Batch {
	return &vector.Batch{Len: b.Len, Columns: b.Columns[:n:n]}
}
