package decorrelate

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// Join turns a join whose right side reads the left's columns into one that does not.
//
//	Semi (dependent)                  Semi l.k = r.k
//	  l                         ⇒       l
//	  Filter r.k = l.k                  r
//	    r
//
// What cannot be rewritten, such as a volatile or recursive right side, stays dependent and runs
// once for each left row.
func Join(r *rewrite.Rewriter, node plan.Node) plan.Node {
	n, ok := node.(*plan.Join)
	if !ok || !n.Dependent {
		return node
	}
	c := *n
	if !n.Kind.OutputsRight() {
		c.Right = trimForExistence(n.Right, expr.Columns(plan.OwnExprs(n)...))
	}
	outer := rewrite.ColumnsIn(n.Left.Columns(), plan.OuterColumns(c.Right))
	if len(outer) == 0 {
		c.Dependent = false
		return &c
	}
	if n.Kind == plan.Inner {
		if grafted := replaceSingleRow(n.Left, n.Right); grafted != nil {
			return plan.Where(grafted, n.Conditions...)
		}
	}
	if plan.IsVolatile(c.Right) {
		return &c
	}
	u := &unnesting{Rewriter: r, left: n.Left, outer: outer, correlated: rewrite.Reads(expr.SetOf(outer))}
	u.isSemi = n.Kind == plan.Semi || n.Kind == plan.Anti
	u.guards, _ = rewrite.Split(n.Conditions, rewrite.Movable(rewrite.ColumnSet(c.Right)))
	result := u.join(&c)
	switch {
	case u.failed:
		return &c
	case u.shared == nil:
		return result
	}
	// The left side is read twice and might not give the same rows again, so both read one copy.
	copied := plan.NewCTEScan(&r.IDs, u.shared.ID, u.shared.Name, n.Left.Columns())
	copied.Outputs = n.Left.Columns()
	u.shared.Body = plan.Transform(result, func(node plan.Node) plan.Node {
		if node == n.Left {
			return copied
		}
		return node
	})
	return u.shared
}

// trimForExistence is for the right side of EXISTS or IN. It drops the sorts, limits and groupings at the top of the
// tree that cannot change whether it has a row, or which values of the needed columns occur.
func trimForExistence(node plan.Node, needed expr.ColumnSet) plan.Node {
	unread := !needed.Intersects(rewrite.ColumnSet(node))
	switch n := node.(type) {
	case *plan.Sort:
		return trimForExistence(n.Input, needed)
	case *plan.Limit:
		if count, offset, ok := rewrite.LimitOf(n); ok && count > 0 && offset == 0 && unread {
			return trimForExistence(n.Input, needed)
		}
	case *plan.Aggregate:
		if len(n.Keys) > 0 && unread {
			return trimForExistence(n.Input, nil)
		}
		// A test of a DISTINCT value would be pushed below the grouping, to rows that no outer row needs.
		isDistinct := len(n.Keys) > 0 && len(n.Calls) == 0 && n.Sets == nil
		if isDistinct && rewrite.ProjectionMayFail(n.Input) {
			return &plan.Project{Input: n.Input, Outputs: n.Keys}
		}
	}
	return node
}

// replaceSingleRow handles a right side that starts from one row and then only projects, filters or expands it, as
// LATERAL unnest(l.items) does. It puts left in place of that row, so that no join is needed. It returns nil
// for any other right side.
func replaceSingleRow(left, right plan.Node) plan.Node {
	if rewrite.IsOneRow(right) {
		return plan.Extend(left, rewrite.Assign(right.Columns(), right.(*plan.Values).Rows[0])...)
	}
	switch n := right.(type) {
	case *plan.Project:
		if input := replaceSingleRow(left, n.Input); input != nil {
			return plan.Extend(input, n.Outputs...)
		}
	case *plan.Filter, *plan.Expand:
		if input := replaceSingleRow(left, plan.Inputs(n)[0]); input != nil {
			return plan.WithInputs(n, input)
		}
	}
	return nil
}

// unnesting is the rewriting of one dependent join.
type unnesting struct {
	*rewrite.Rewriter
	left plan.Node
	// outer lists the left columns that the right side reads, and correlated tests for them.
	outer      []*expr.Column
	correlated func(expr.Expr) bool
	// isSemi is set for a semi or an anti join.
	isSemi bool
	// guards are the join's conditions on the left side alone.
	guards []expr.Expr
	// shared, once set, stores the left side.
	shared *plan.With
	// domains counts the uses of domain that may multiply with one another.
	domains int
	failed  bool
}

// maxDomains stops the rewriting of deeply nested subqueries, where each level copies the domains of
// those inside it. Running the outer level once for each value is then cheaper.
const maxDomains = 3

// pulled is a correlated tree with its correlation taken out. The tree's rows are those of node that pass
// conditions, and values computes the tree's columns that node lacks. Only conditions, values and order
// may read outer columns; node does not.
type pulled struct {
	node       plan.Node
	conditions []expr.Expr
	values     map[expr.ColumnID]expr.Expr
	// order sorts the rows that belong to one outer value. node itself is not sorted.
	order []expr.SortKey
	// onlyNeededRows says that each row of node matches some outer row.
	onlyNeededRows bool
}

func (p pulled) value(e expr.Expr) expr.Expr { return expr.Substitute(e, p.values) }

// needsDomainFor reports whether computing values for all of p's rows might fail on one that no
// outer row needs.
func needsDomainFor(p pulled, values []expr.Expr) bool {
	return !p.onlyNeededRows && len(p.conditions) > 0 && slices.ContainsFunc(values, rewrite.MayFailOrOverflow)
}

// followedBy returns p followed by a projection or a filter.
func (p pulled) followedBy(n plan.Node) pulled {
	n = plan.MapExprs(n, p.value)
	if project, ok := n.(*plan.Project); ok {
		p.values = project.Outputs.Definitions()
	} else {
		p.conditions = slices.Concat(p.conditions, n.(*plan.Filter).Conditions)
	}
	return p
}

func (u *unnesting) join(n *plan.Join) plan.Node {
	if row, ok := u.attachSingleRow(n.Left, n.Right, u.guards); ok {
		return u.joinOneRow(n, row)
	}
	right := u.pull(n.Right)
	// A value that is compared with an outer one may become a key of the join, and so be computed for every row.
	compared := n.Test != nil || !n.Kind.OutputsRight() && slices.ContainsFunc(n.Conditions, func(e expr.Expr) bool {
		return rewrite.Reads(rewrite.ColumnSet(n.Left))(e) && rewrite.Reads(rewrite.ColumnSet(n.Right))(e)
	})
	if compared && needsDomainFor(right, expr.Map(plan.Exprs(n.Right.Columns()), right.value)) {
		right, _ = u.joinDomain(right)
	}
	c := plan.MapExprs(n, right.value).(*plan.Join)
	join := &plan.Join{
		Kind:       n.Kind,
		Left:       n.Left,
		Right:      right.node,
		Conditions: rewrite.AddTerms(u.guards, slices.Concat(right.conditions, c.Conditions)...),
		Mark:       n.Mark,
		Test:       c.Test,
	}
	if !n.Kind.OutputsRight() {
		return join
	}
	present := u.IDs.Assign("present", expr.True)
	join.Right = plan.Extend(right.node, present)
	own := right.node.Columns()
	var outputs plan.Assignments
	for _, column := range n.Right.Columns() {
		value := right.value(column)
		if n.Kind != plan.Inner && !rewrite.IsNull(u.Simplify(expr.Substitute(value, rewrite.NullsFor(own)))) {
			value = expr.If(present.Column, value, expr.Null(column.T))
		}
		outputs = append(outputs, plan.Assignment{Column: column, Expr: value})
	}
	return &plan.Project{Input: join, Outputs: append(plan.Keep(n.Left.Columns()), outputs...)}
}

// joinOneRow finishes a join after attachSingleRow: each left row already has the columns of the only right row
// that it could match, so the join's conditions become a filter or a projection.
func (u *unnesting) joinOneRow(n *plan.Join, row pulled) plan.Node {
	conditions := rewrite.AddTerms(u.guards, slices.Concat(row.conditions, expr.Map(n.Conditions, row.value))...)
	matches := expr.AllOf(conditions...)
	if rest := expr.AllOf(conditions[len(u.guards):]...); expr.CanFail(rest) {
		matches = expr.Guarded(u.guards, rest, expr.False)
	}
	node := row.node
	outputs := plan.Keep(n.Left.Columns())
	switch n.Kind {
	case plan.Inner, plan.Semi:
		node = plan.Where(node, conditions...)
		matches = expr.True
	case plan.Anti:
		node = plan.Where(node, &expr.Not{Arg: expr.IsTrue(matches)})
	case plan.Mark:
		var test expr.Expr = expr.True
		if n.Test != nil {
			test = row.value(n.Test)
		}
		outputs = append(outputs, plan.Assignment{Column: n.Mark, Expr: expr.If(matches, test, expr.False)})
	}
	if n.Kind.OutputsRight() {
		for _, column := range n.Right.Columns() {
			outputs = append(outputs, plan.Assignment{Column: column, Expr: u.Simplify(expr.If(matches, row.value(column), expr.Null(column.T)))})
		}
	}
	return &plan.Project{Input: node, Outputs: outputs}
}

// attachSingleRow handles a right side that gives at most one row, such as an aggregate with no GROUP BY, by adding
// that row's columns to each left row. It reports false for any other right side. An aggregate has a value
// even for no rows, so it is outer-joined, and a left row with no match gets that value, such as 0 for count.
func (u *unnesting) attachSingleRow(left, right plan.Node, guards []expr.Expr) (row pulled, ok bool) {
	switch n := right.(type) {
	case *plan.Project, *plan.Filter:
		row, ok = u.attachSingleRow(left, plan.Inputs(n)[0], guards)
		if ok {
			return row.followedBy(n), true
		}
	case *plan.Values:
		if len(n.Rows) == 1 {
			return pulled{node: left, values: rewrite.Assign(n.Outputs, n.Rows[0]).Definitions()}, true
		}
	case *plan.Aggregate:
		if len(n.Keys) > 0 {
			break
		}
		grouping := *n
		grouping.Calls = slices.Clone(n.Calls)
		row.values = map[expr.ColumnID]expr.Expr{}
		for i, call := range n.Calls {
			grouping.Calls[i].Column = u.IDs.NewColumn(call.Column.Name, call.Column.T)
			row.values[call.Column.ID] = u.OrEmptyResult(call, grouping.Calls[i].Column)
		}
		groups := u.pullGrouping(&grouping)
		row.node = &plan.Join{Kind: plan.Left, Left: left, Right: groups.node, Conditions: rewrite.AddTerms(guards, groups.conditions...)}
		return row, true
	}
	return row, false
}
