package binder

import (
	"slices"

	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/plan"
)

// regrouping rewrites expressions over a SELECT's input as expressions over its groups. The zero
// value, for a SELECT with no grouping, changes nothing.
type regrouping struct {
	binder    *Binder
	level     *level
	keys      plan.Assignments
	ungrouped expr.ColumnSet
}

func (r *regrouping) expr(e expr.Expr) expr.Expr {
	if r.binder == nil {
		return e
	}
	if _, isConst := e.(*expr.Const); isConst {
		return e
	}
	if i := r.level.keyFor(r.keys, e); i >= 0 {
		return r.keys[i].Column
	}
	if column, ok := e.(*expr.Column); ok && r.ungrouped.Has(column.ID) {
		at := r.reference(column)
		panic(errorAt(at.location, pgerr.GroupingError, `column "%s" must appear in the GROUP BY clause or be used in an aggregate function`, at.name))
	}
	return expr.MapChildren(e, r.expr)
}

func (r *regrouping) reference(column *expr.Column) reference {
	if at, ok := r.binder.references[column]; ok {
		return at
	}
	return reference{name: column.Name, location: nowhere}
}

func (r *regrouping) subqueries(joins []*plan.Join) []*plan.Join {
	if r.binder == nil {
		return joins
	}
	for i, join := range joins {
		plan.Walk(join.Right, func(n plan.Node) {
			for _, e := range plan.OwnExprs(n) {
				expr.EachColumn(e, r.checkOuter)
			}
		})
		joins[i] = plan.MapExprs(join, r.expr).(*plan.Join)
	}
	return joins
}

func (r *regrouping) checkOuter(column *expr.Column) {
	if r.ungrouped.Has(column.ID) {
		at := r.reference(column)
		panic(errorAt(at.location, pgerr.GroupingError, `subquery uses ungrouped column "%s" from outer query`, at.name))
	}
}

// groupReads gathers the columns that a SELECT reads above its grouping, other than through a key.
type groupReads struct {
	level   *level
	keys    plan.Assignments
	columns expr.ColumnSet
}

func (r *groupReads) add(list ...expr.Expr) {
	for _, e := range list {
		if column, ok := e.(*expr.Column); r.level.keyFor(r.keys, e) >= 0 {
			continue
		} else if ok {
			r.columns.Add(column.ID)
		}
		r.add(expr.Children(e)...)
	}
}

// subqueries adds what the joins read, and returns them without those whose values nothing reads:
// they repeat a subquery of a key.
func (r *groupReads) subqueries(joins []*plan.Join) (read []*plan.Join) {
	for _, join := range slices.Backward(joins) {
		if produced(join).Intersects(r.columns) {
			read, r.columns = append(read, join), r.columns.Union(plan.OuterColumns(join.Right))
			r.add(plan.OwnExprs(join)...)
		}
	}
	slices.Reverse(read)
	return read
}
