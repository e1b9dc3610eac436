package operators

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// randomRows returns two integer columns with repeats and NULLs.
func randomRows(r *rand.Rand, ids *plan.IDs) *plan.Values {
	values := &plan.Values{Outputs: []*expr.Column{ids.NewColumn("k", types.Int8), ids.NewColumn("v", types.Int8)}}
	spread := 1 + r.Int64N(40)
	for range r.IntN(14) {
		row := []expr.Expr{expr.Int(r.Int64N(spread)), expr.Int(r.Int64N(4))}
		if r.IntN(6) == 0 {
			row[r.IntN(2)] = expr.Null(types.Int8)
		}
		values.Rows = append(values.Rows, row)
	}
	return values
}

// collect returns a plan's rows as sorted text, and checks that it gives its memory back.
func collect(t *testing.T, root plan.Node, batchSize int, operatorMemory int64) (rows []string, err error) {
	p := &plan.Plan{Root: root}
	account := memory.NewPool(1 << 30).NewAccount(0)
	for _, column := range root.Columns() {
		p.Outputs = append(p.Outputs, plan.Output{Column: column})
	}
	query := Query{Plan: p, Memory: account, Threads: 2, BatchSize: batchSize, OperatorMemory: operatorMemory}
	query.Emit = func(b *vector.Batch) error {
		for i := range b.Len {
			var row []any
			for _, column := range b.Columns {
				row = append(row, column.Value(i))
			}
			rows = append(rows, fmt.Sprint(row))
		}
		return nil
	}
	err = Run(context.Background(), query)
	if account.Used() != 0 {
		t.Errorf("%d bytes are still reserved", account.Used())
	}
	slices.Sort(rows)
	return rows, err
}

// byDefinition computes a join pair by pair. failed says that a Single join has a second match.
func byDefinition(n *plan.Join) (rows []string, failed bool) {
	left := n.Left.(*plan.Values)
	right := n.Right.(*plan.Values)
	emit := func(parts ...[]expr.Expr) {
		var row []any
		for _, e := range slices.Concat(parts...) {
			row = append(row, e.(*expr.Const).Value)
		}
		rows = append(rows, fmt.Sprint(row))
	}
	conditions := slices.Clone(n.Conditions)
	nulls := []expr.Expr{expr.Null(types.Int8), expr.Null(types.Int8)}
	matched := map[int]bool{}
	for _, key := range n.Keys {
		conditions = append(conditions, key.Condition())
	}
	for _, l := range left.Rows {
		var tests []expr.Expr
		for j, r := range right.Rows {
			pair := map[expr.ColumnID]expr.Expr{
				left.Outputs[0].ID:  l[0],
				left.Outputs[1].ID:  l[1],
				right.Outputs[0].ID: r[0],
				right.Outputs[1].ID: r[1],
			}
			if holds, _ := eval.Constant(expr.Substitute(expr.AllOf(conditions...), pair), nil); holds != true {
				continue
			}
			tests = append(tests, expr.Substitute(expr.AllOf(expr.Conjuncts(n.Test)...), pair))
			matched[j] = true
			if n.Kind.OutputsRight() {
				emit(l, r)
			}
		}
		failed = failed || n.Kind == plan.Single && len(tests) > 1
		switch {
		case n.Kind == plan.Mark:
			mark, _ := eval.Constant(expr.AnyOf(tests...), nil)
			emit(l, []expr.Expr{&expr.Const{Value: mark}})
		case n.Kind == plan.Semi && tests != nil, n.Kind == plan.Anti && tests == nil:
			emit(l)
		case n.Kind.OutputsRight() && n.Kind != plan.Inner && tests == nil:
			emit(l, nulls)
		}
	}
	for j, r := range right.Rows {
		if n.Kind == plan.Full && !matched[j] {
			emit(nulls, r)
		}
	}
	slices.Sort(rows)
	return rows, failed
}

// randomAlternatives returns an OR of equalities between two sides, and perhaps of a test of one side.
func randomAlternatives(r *rand.Rand, left, right []*expr.Column) expr.Expr {
	var terms []expr.Expr
	for range 2 + r.IntN(2) {
		terms = append(terms, expr.Equals(left[r.IntN(2)], right[r.IntN(2)]))
	}
	if r.IntN(3) == 0 {
		terms = append(terms, &expr.IsNull{Arg: slices.Concat(left, right)[r.IntN(4)]})
	}
	return expr.AnyOf(terms...)
}

func TestEveryKindOfJoinMeetsItsDefinition(t *testing.T) {
	for seed := range uint64(8000) {
		r := rand.New(rand.NewPCG(seed, 0))
		ids := &plan.IDs{}
		left := randomRows(r, ids)
		right := randomRows(r, ids)
		n := &plan.Join{Kind: plan.JoinKind(r.IntN(int(plan.Single) + 1)), Left: left, Right: right}
		if r.IntN(3) > 0 {
			n.Keys = []plan.JoinKey{{Left: left.Outputs[0], Right: right.Outputs[0], NullsMatch: r.IntN(3) == 0}}
		}
		for _, other := range []expr.Expr{expr.Int(2), right.Outputs[1]} {
			if r.IntN(3) == 0 {
				n.Conditions = append(n.Conditions, &expr.Compare{Op: function.NotEqual, Left: left.Outputs[1], Right: other})
			}
		}
		for range r.IntN(4) {
			op := []function.Comparison{function.Less, function.LessOrEqual, function.Greater, function.GreaterOrEqual}[r.IntN(4)]
			sides := []expr.Expr{left.Outputs[r.IntN(2)], right.Outputs[r.IntN(2)]}
			first := r.IntN(2)
			n.Conditions = append(n.Conditions, &expr.Compare{Op: op, Left: sides[first], Right: sides[1-first]})
		}
		if r.IntN(2) == 0 {
			n.Conditions = append(n.Conditions, randomAlternatives(r, left.Outputs, right.Outputs))
		}
		if n.Kind == plan.Mark {
			same := expr.Equals(left.Outputs[1], right.Outputs[1])
			n.Mark, n.Test = ids.NewColumn(
				"mark",
				types.Bool,
			), []expr.Expr{nil, same, &expr.Not{Arg: same}, expr.AllOf(same, expr.Equals(left.Outputs[0], right.Outputs[0]))}[r.IntN(4)]
		}
		n.BuildLeft = n.Kind != plan.Single && n.Test == nil && r.IntN(2) == 0
		want, fails := byDefinition(n)
		// Two joins in three spill: one after its first batch, and one after a few rows.
		got, err := collect(t, n, 1+r.IntN(8), []int64{0, 1, 500}[seed%3])
		if fails != pgerr.Is(err, pgerr.CardinalityViolation) || !fails && (err != nil || !slices.Equal(got, want)) {
			t.Fatalf("seed %d: a %s join gave %v and %v, want %v", seed, n.Kind, got, err, want)
		}
	}
}
