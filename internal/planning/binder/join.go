package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

func (b *Binder) join(n *pg.JoinExpr, before *scope) source {
	left := b.fromItem(n.Larg, before)
	laterals := b.laterals
	right := b.fromItem(n.Rarg, before.seeing(slices.Concat(before.relations, left.relations)))
	checkNames(left.relations, right.relations)
	dependent := b.laterals > laterals && plan.OuterColumns(right.node).Intersects(expr.SetOf(left.node.Columns()))
	keepsLeft := n.Jointype == pg.JoinType_JOIN_LEFT || n.Jointype == pg.JoinType_JOIN_FULL
	keepsRight := n.Jointype == pg.JoinType_JOIN_RIGHT || n.Jointype == pg.JoinType_JOIN_FULL
	if dependent && keepsRight {
		panic(failure{pgerr.New(pgerr.InvalidColumnReference, "invalid reference to an earlier FROM-clause entry").
			WithDetail("The combining JOIN type must be INNER or LEFT for a LATERAL reference.")})
	}
	if keepsLeft {
		b.trackPresence(&right)
	}
	if keepsRight {
		b.trackPresence(&left)
	}
	inputs := slices.Concat(left.relations, right.relations)
	shown, merged, condition := b.using(n, left.shown(), right.shown())
	var subqueries []*plan.Join
	if n.Quals != nil {
		condition = b.conjunction(n.Quals, "JOIN/ON", &site{scope: before.seeing(inputs), clause: "JOIN conditions", subqueries: &subqueries})
	}

	join := &plan.Join{Kind: plan.Inner, Left: left.node, Right: right.node, Dependent: dependent}
	var node plan.Node = join
	switch {
	case keepsLeft && keepsRight:
		join.Kind = plan.Full
	case keepsLeft:
		join.Kind = plan.Left
	case keepsRight:
		join.Kind = plan.Left
		join.Left = right.node
		join.Right = left.node
	default:
		node = filter(join, condition, subqueries)
	}
	if join.Kind != plan.Inner {
		setOuterCondition(join, condition, subqueries)
	}

	if n.Alias != nil {
		return aliased(node, shown, n.Alias)
	}
	for _, r := range inputs {
		r.qualifiedOnly = true
	}
	if alias := n.JoinUsingAlias; alias != nil {
		inputs = append(inputs, &relation{name: alias.Aliasname, columns: shown.columns[:merged], qualifiedOnly: true})
	}
	return source{node: node, relations: append(inputs, shown)}
}

// trackPresence adds a constant column to one side of an outer join. The column is NULL where that side had no match,
// so a whole-row reference can tell a missing row from a row of NULLs.
func (b *Binder) trackPresence(side *source) {
	present := b.ids.Assign("present", expr.True)
	side.node = plan.Extend(side.node, present)
	for _, r := range side.relations {
		if r.present == nil {
			r.present = present.Column
		}
	}
}

// setOuterCondition joins each subquery of an ON clause to the side that it reads. If one reads
// both, the whole condition is evaluated for the right side's rows, once for each left row.
func setOuterCondition(join *plan.Join, condition expr.Expr, subqueries []*plan.Join) {
	for i, subquery := range subqueries {
		reads := plan.OuterColumns(attach(plan.OneRow(), subqueries[i:i+1]))
		if join.Kind == plan.Full && reads.Intersects(expr.SetOf(join.Left.Columns())) && reads.Intersects(expr.SetOf(join.Right.Columns())) {
			// The guard may be all that reads the second side, so try without it.
			subquery.Conditions = nil
			reads = plan.OuterColumns(attach(plan.OneRow(), subqueries[i:i+1]))
		}
		switch {
		case !reads.Intersects(expr.SetOf(join.Left.Columns())):
			join.Right = attach(join.Right, subqueries[i:i+1])
		case !reads.Intersects(expr.SetOf(join.Right.Columns())):
			join.Left = attach(join.Left, subqueries[i:i+1])
		case join.Kind == plan.Full:
			panic(unsupported(nowhere, "a subquery that reads both sides of a FULL JOIN in its condition"))
		default:
			join.Dependent, join.Right = true, filter(join.Right, condition, subqueries[i:])
			return
		}
	}
	join.Conditions = expr.Conjuncts(condition)
}

// using returns the columns that a join shows, how many of them USING or NATURAL merged, and the
// condition that merged them.
func (b *Binder) using(n *pg.JoinExpr, left, right *relation) (shown *relation, merged int, condition expr.Expr) {
	common := names(n.UsingClause)
	if n.IsNatural {
		for _, column := range left.visible() {
			if slices.ContainsFunc(right.visible(), func(other namedColumn) bool { return other.name == column.name }) {
				common = append(common, column.name)
			}
		}
	}
	shown = &relation{}
	var terms []expr.Expr
	for i, name := range common {
		sides := []expr.Expr{b.usingColumn(left, name, "left"), b.usingColumn(right, name, "right")}
		if slices.Contains(common[:i], name) {
			panic(errorAt(nowhere, pgerr.DuplicateColumn, `column name "%s" appears more than once in USING clause`, name))
		}
		t := commonType("JOIN/USING", []types.Type{sides[0].Type(), sides[1].Type()}, nowhere)
		terms = append(terms, b.operator("=", nowhere, sides[0], sides[1]))
		var value expr.Expr
		switch {
		case n.Jointype == pg.JoinType_JOIN_FULL:
			value = &expr.Coalesce{T: b.unify("JOIN/USING", sides, nowhere), Args: sides}
		case n.Jointype == pg.JoinType_JOIN_RIGHT, n.Jointype == pg.JoinType_JOIN_INNER && !sides[0].Type().Equal(t) && sides[1].Type().Equal(t):
			value = b.exactly(sides[1], t, function.Implicit, nowhere)
		default:
			value = b.exactly(sides[0], t, function.Implicit, nowhere)
		}
		shown.columns = append(shown.columns, namedColumn{name: name, value: value})
	}
	for _, column := range slices.Concat(left.visible(), right.visible()) {
		column.key = false
		if !slices.Contains(common, column.name) {
			shown.columns = append(shown.columns, column)
		}
	}
	return shown, len(common), expr.AllOf(terms...)
}

func (b *Binder) usingColumn(r *relation, name, side string) expr.Expr {
	column := r.find(name, nowhere)
	if column == nil {
		panic(errorAt(nowhere, pgerr.UndefinedColumn, `column "%s" specified in USING clause does not exist in %s table`, name, side))
	}
	return b.noteReference(*column, r, nowhere)
}
