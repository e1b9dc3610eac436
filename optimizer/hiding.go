package optimizer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// pushPastHiding takes into a view that hides rows the conditions that can tell nothing of one.
// If the view only masks columns, any condition may go.
//
//	Filter day = 1, 1 / pay > 0        Filter 1 / pay > 0
//	  Barrier                     ⇒      Barrier
//	    Scan team = 'a'                    Scan team = 'a', day = 1
func (o *optimizer) pushPastHiding(n *plan.Limit, conditions []expr.Expr) plan.Node {
	whole := wholeScan(n.Input)
	below, above := rewrite.Split(conditions, func(e expr.Expr) bool { return o.isDiscreet(e) || whole != nil && !expr.IsVolatile(e) })
	c := *n
	c.IsProbed = n.IsProbed || !rewrite.All(below, func(e expr.Expr) bool {
		return whole != nil && expr.Columns(e).SubsetOf(rewrite.ColumnSet(whole)) || choosesWholeDays(e, n.Input)
	})
	c.Input = o.pushDown(n.Input, below, nil)
	return plan.Where(&c, above...)
}

// isDiscreet reports whether an expression has no effect, and fails for no row.
func (o *optimizer) isDiscreet(e expr.Expr) bool {
	call, isCall := e.(*expr.Call)
	switch {
	case rewrite.IsHarmless(e):
		return true
	case isCall && !o.neverFails(call):
		return false
	}
	return !expr.IsVolatile(e) && rewrite.All(expr.Children(e), o.isDiscreet)
}

// neverFails also holds for a call that only its constants could make fail, if they do not: the field of a time, or a LIKE pattern.
func (o *optimizer) neverFails(call *expr.Call) bool {
	switch f := call.Function; {
	case f.Infallible:
		return true
	case f.Pattern.Syntax == function.LikeSyntax:
		pattern, isConstant := call.Args[1].(*expr.Const)
		return isConstant && !strings.HasSuffix(fmt.Sprint(pattern.Value), `\`)
	case f.Failure != function.FailsByFirstArgument || len(call.Args) != 2 || !rewrite.IsConstant(call.Args[0]):
		return false
	}
	moment := &expr.Const{Value: int64(0), T: call.Args[1].Type()}
	if !moment.T.IsTimestamp() && moment.T.Kind != types.KindDate {
		return false
	}
	_, err := eval.Constant(&expr.Call{Function: call.Function, Args: []expr.Expr{call.Args[0], moment}, T: call.T}, o.Env)
	return err == nil
}

// wholeScan returns the scan of a tree that gives a row for each of its table's, or nil.
func wholeScan(node plan.Node) *plan.Scan {
	switch n := node.(type) {
	case *plan.Project:
		return wholeScan(n.Input)
	case *plan.Scan:
		if n.Filter == nil {
			return n
		}
	}
	return nil
}

// choosesWholeDays reports whether a condition only parts the days of a timestamp by which a table in the tree is partitioned.
// The files that it leaves tell how large those days are, and no row's value.
func choosesWholeDays(condition expr.Expr, tree plan.Node) bool {
	compare, isCompare := condition.(*expr.Compare)
	if !isCompare || compare.Op != function.GreaterOrEqual && compare.Op != function.Less {
		return false
	}
	column, isColumn := compare.Left.(*expr.Column)
	bound, isConstant := compare.Right.(*expr.Const)
	if !isColumn || !isConstant || !column.T.IsTimestamp() {
		return false
	}
	micros, isMoment := bound.Value.(int64)
	return isMoment && micros%types.MicrosPerDay == 0 && plan.Contains(tree, func(node plan.Node) bool {
		scan, isScan := node.(*plan.Scan)
		return isScan && slices.ContainsFunc(scan.Reads, func(read catalog.ScanColumn) bool {
			table, isStored := scan.Table.(catalog.Stored)
			return read.ID == column.ID && isStored && table.Info().IsPartitionedBy(table.Columns()[read.Index])
		})
	})
}

// probed returns a barrier with an input that a join filter has reached.
func probed(n *plan.Limit, input plan.Node) plan.Node {
	if input == n.Input {
		return n
	}
	c := *n
	c.Input = input
	c.IsProbed = true
	return &c
}
