package optimizer

import (
	"iter"
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/cost"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// fileBounds yields a value's bounds in each file that a scan's filter leaves. It reads those files' manifests, so all of
// them are for queries that would otherwise read all the files. It yields none unless the table is Stored.
func (o *optimizer) fileBounds(n *plan.Scan, value expr.Expr) iter.Seq[prune.Bounds] {
	return func(yield func(prune.Bounds) bool) {
		table, isStored := n.Table.(catalog.Stored)
		if !isStored {
			return
		}
		needed := expr.Columns(n.Filter...).Union(expr.Columns(value))
		reads, _ := rewrite.Split(n.Reads, func(read catalog.ScanColumn) bool { return needed.Has(read.ID) })
		judge := prune.NewJudge(rewrite.ColumnsIn(n.ReadColumns(), needed), o.Env)
		isWanted := true
		o.Fail(table.Zones(o.ctx, reads, func(zone *catalog.Zone) bool {
			isLeft := isWanted && judge.Test(zone.Bounds, n.Filter...) != prune.None
			if isLeft && zone.Kind == catalog.File {
				isWanted = yield(judge.Bounds(value, zone.Bounds))
			}
			return isLeft
		}))
	}
}

// hasBounds reports whether a scan's zones are likely to bound a value. Where that depends on how narrow they are, the
// first few files decide.
func (o *optimizer) hasBounds(n *plan.Scan, value expr.Expr) bool {
	if o.OrderedBy(value) != nil {
		return true
	}
	if o.BoundedBy(value) == nil {
		return false
	}
	const tried = 8
	var files, bounded int
	for b := range o.fileBounds(n, value) {
		files++
		if b.Min != nil {
			bounded++
		}
		if files == tried {
			break
		}
	}
	return bounded > files/2
}

// followsLayout reports whether a value of a tree's rows follows a column by which its table is sorted or partitioned.
func (o *optimizer) followsLayout(node plan.Node, value expr.Expr) bool {
	if !expr.Columns(value).SubsetOf(rewrite.ColumnSet(node)) {
		return false
	}
	switch n := node.(type) {
	case *plan.Scan:
		column := o.BoundedBy(value)
		return column != nil && cost.IsLaidOutBy(n, column) && o.hasBounds(n, value)
	case *plan.Project:
		return o.followsLayout(n.Input, expr.Substitute(value, n.Outputs.Definitions()))
	case *plan.Aggregate:
		return o.followsLayout(n.Input, expr.Substitute(value, n.Keys.Definitions()))
	case *plan.Limit:
		return n.Hides && o.followsLayout(n.Input, value)
	case *plan.Filter, *plan.Join:
		return slices.ContainsFunc(plan.Inputs(n), func(input plan.Node) bool { return o.followsLayout(input, value) })
	case *plan.Union:
		return slices.ContainsFunc(n.Branches, func(branch plan.Branch) bool {
			return o.followsLayout(branch.Input, expr.Substitute(value, plan.Rename(n.Outputs, branch.Outputs).Definitions()))
		})
	}
	return false
}

// Files overlap widely if more than one in overlapShare may hold a typical value. With fewer than fewestOverlapping, the
// row groups and pages within them decide, of which planning knows nothing.
const (
	overlapShare      = 3
	fewestOverlapping = 16
)

// overlapsWidely reports whether a column's values are spread over a scan's files, so that reading any stretch of them
// means reading most files.
func (o *optimizer) overlapsWidely(n *plan.Scan, column *expr.Column) bool {
	if cost.IsLaidOutBy(n, column) {
		return false
	}
	files := slices.DeleteFunc(slices.Collect(o.fileBounds(n, column)), func(b prune.Bounds) bool { return b.Min == nil || b.Max == nil })
	if len(files) < fewestOverlapping {
		return false
	}
	slices.SortFunc(files, func(a, b prune.Bounds) int { return types.Compare(column.T, a.Min, b.Min) })
	typical := files[len(files)/2].Min
	holding := 0
	for _, b := range files {
		if types.Compare(column.T, b.Min, typical) <= 0 && types.Compare(column.T, typical, b.Max) <= 0 {
			holding++
		}
	}
	return holding > len(files)/overlapShare
}

// impliedByFiles returns conditions on a column that every row of a scan passes: a list if each file has one value, as
// under an identity partition, and otherwise a range. There are none if the column may be NULL.
func (o *optimizer) impliedByFiles(n *plan.Scan, column *expr.Column) []expr.Expr {
	rejectsNulls := slices.ContainsFunc(n.Filter, rewrite.BoundsOn(column))
	all := prune.Only(nil)
	var singles []any
	files := slices.Collect(o.fileBounds(n, column))
	for _, b := range files {
		if b.Min == nil || b.Max == nil || b.MayBeNaN(column.T) || !b.NoNulls && !rejectsNulls {
			return nil
		}
		all = all.Union(column.T, b)
		if types.Compare(column.T, b.Min, b.Max) == 0 {
			singles = append(singles, b.Min)
		}
	}
	switch len(files) {
	case 0:
		return nil
	case len(singles):
		return []expr.Expr{expr.InValues(column, singles)}
	}
	return []expr.Expr{
		&expr.Compare{Op: function.GreaterOrEqual, Left: column, Right: &expr.Const{Value: all.Min, T: column.T}},
		&expr.Compare{Op: function.LessOrEqual, Left: column, Right: &expr.Const{Value: all.Max, T: column.T}},
	}
}
