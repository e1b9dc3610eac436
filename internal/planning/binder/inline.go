package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// A stored function never runs as such. Its body takes the place of the call, so pruning and Reflections see through it:
//
//	SELECT expression                  ⇒  the expression
//	any other body                     ⇒  (body LIMIT 1)
//	RETURNS SETOF, in FROM             ⇒  LATERAL (body)
//	RETURNS SETOF, in a select list    ⇒  unnest(ARRAY(body))

// scope returns what the body sees: the arguments, and nothing of the query around the call.
func (c *storedCall) scope(around *scope) *scope {
	return &scope{relations: []*relation{c.arguments}, level: around.level, hasArguments: true}
}

// inBody binds something in a function's text.
func inBody[T any](b *Binder, c *storedCall, bind func(*pg.SelectStmt) T) T {
	if slices.ContainsFunc(b.views, func(open *catalog.View) bool { return open.ViewName == c.text.ViewName }) {
		panic(unsupported(c.location, "the recursive SQL function %s", c.Signature()))
	}
	b.tables++
	if b.tables > maxTables {
		panic(errorAt(c.location, pgerr.StatementTooComplex, "the statement has more than %d tables and calls of SQL functions", maxTables))
	}
	setEntry(&b.parameters, c.text, c.arguments)
	if c.Volatility == "v" {
		b.volatileCalls++
		defer func() { b.volatileCalls-- }()
	}
	return within(b, c.text, "SQL function "+c.Signature(), c.location, bind)
}

// ErrFreshRead refuses what would depend on a VOLATILE function seeing a change. Its body reads the statement's snapshot.
func ErrFreshRead(relation catalog.Relation) *pgerr.Error {
	return pgerr.Unsupported(`changing "%s" while a VOLATILE function reads it`, relation.Name().Relation).
		WithHint("Declare the function STABLE, so that it sees the rows as they were when the statement began.")
}

// checkFreshReads comes after a statement that changes a table has been bound.
func (b *Binder) checkFreshReads(statement *pg.Node, changed catalog.Table) {
	insert := statement.GetInsertStmt()
	isComputed := func(item *pg.Node) bool { return item.GetResTarget().GetVal().GetColumnRef() == nil }
	// Every call then comes before the one row is written.
	if len(insert.GetSelectStmt().GetSelectStmt().GetValuesLists()) == 1 && !slices.ContainsFunc(insert.ReturningList, isComputed) {
		return
	}
	for _, read := range b.reads {
		if read.IsFresh && read.Relation.Name() == changed.Name() {
			check(ErrFreshRead(changed), nowhere)
		}
	}
}

// mayRun returns the condition under which the body runs, or nil if it always does.
func (c *storedCall) mayRun() expr.Expr {
	var tests []expr.Expr
	for _, argument := range c.arguments.columns {
		if constant, isConstant := argument.value.(*expr.Const); c.IsStrict && (!isConstant || constant.Value == nil) {
			tests = append(tests, expr.NotNull(argument.value))
		}
	}
	if tests == nil {
		return nil
	}
	return &expr.And{Args: tests}
}

// value binds the call as part of an expression.
func (c *storedCall) value(b *Binder, at *site) expr.Expr {
	if c.ReturnsSet {
		return b.setCall(c.elements(b, at), c.location, at)
	}
	mayRun := c.mayRun()
	if mayRun != nil {
		at = at.branch("a strict function", func() expr.Expr { return mayRun })
	}
	value := inBody(b, c, func(body *pg.SelectStmt) expr.Expr {
		inner := &site{scope: c.scope(at.scope), clause: at.clause, subqueries: at.subqueries, guard: at.guard}
		if node := loneExpression(body); node != nil {
			return c.converted(b, b.expr(node, inner), c.result)
		}
		link := c.link(body)
		rows, row := c.rowsAsValues(b, b.subselect(link, inner))
		result := b.ids.Assign(c.Name, row)
		single(&plan.Project{Input: firstRow(rows), Outputs: plan.Assignments{result}}, link, inner)
		return result.Column
	})
	if mayRun == nil {
		return value
	}
	return expr.If(mayRun, value, expr.Null(value.Type()))
}

// link stands for one call's use of the body.
func (c *storedCall) link(body *pg.SelectStmt) *pg.SubLink {
	query := &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: body}}
	return &pg.SubLink{SubLinkType: pg.SubLinkType_EXPR_SUBLINK, Subselect: query, Location: nowhere}
}

// loneExpression returns nil unless a query has one expression and nothing else, and that is one value of no rows.
func loneExpression(body *pg.SelectStmt) *pg.Node {
	bare := &pg.SelectStmt{Op: body.Op, LimitOption: body.LimitOption, TargetList: body.TargetList}
	if len(body.TargetList) != 1 || !proto.Equal(body, bare) {
		return nil
	}
	node := body.TargetList[0].GetResTarget().GetVal()
	if kind, _ := function.KindOf(builtinName(node.GetFuncCall().GetFuncname())); kind != function.Scalar {
		return nil
	}
	return node
}

// elements binds a set-returning call as one of unnest.
func (c *storedCall) elements(b *Binder, at *site) *expr.Call {
	if c.result.Kind == types.KindArray {
		panic(unsupported(c.location, "a function that returns a set of arrays anywhere but alone in FROM"))
	}
	array := inBody(b, c, func(body *pg.SelectStmt) expr.Expr {
		inner := &site{scope: c.scope(at.scope), clause: at.clause, subqueries: at.subqueries, guard: at.guard}
		link := c.link(body)
		rows, row := c.rowsAsValues(b, b.subselect(link, inner))
		if mayRun := c.mayRun(); mayRun != nil {
			rows = plan.Where(rows, mayRun)
		}
		collect := b.builtin("array_agg", row)
		call := plan.AggregateCall{Column: b.ids.NewColumn(c.Name, collect.T), Function: collect.Function, Args: collect.Args}
		single(&plan.Aggregate{Input: rows, Calls: []plan.AggregateCall{call}}, link, inner)
		return call.Column
	})
	return b.builtin("unnest", array)
}

// rowsAsValues returns the body's rows, and each as one value of the result's type.
func (c *storedCall) rowsAsValues(b *Binder, q *query) (plan.Node, expr.Expr) {
	values := c.conform(b, q)
	if len(c.Columns) < 2 {
		return q.node, values[0]
	}
	return q.node, &expr.Call{Function: function.MakeRow, Args: values, T: c.result}
}

// conform returns the body's outputs as the columns that the function is declared to return.
func (c *storedCall) conform(b *Binder, q *query) (values []expr.Expr) {
	wanted := []types.Field{{Type: c.result}}
	if len(c.Columns) > 1 {
		wanted = c.result.Fields()
	}
	for _, output := range q.outputs {
		values = append(values, output.value())
	}
	if len(values) == 1 && len(wanted) > 1 && len(values[0].Type().Fields()) == len(wanted) {
		row := values[0]
		values = nil
		for i := range wanted {
			values = append(values, field(row, i))
		}
	}
	if len(values) != len(wanted) {
		check(c.errMismatch().WithDetail("Final statement returns %d columns instead of %d.", len(values), len(wanted)), nowhere)
	}
	for i, value := range values {
		values[i] = c.converted(b, value, wanted[i].Type)
	}
	return values
}

func (c *storedCall) errMismatch() *pgerr.Error {
	return pgerr.New(pgerr.InvalidFunctionDefinition, "return type mismatch in function declared to return %s", c.result)
}

func (c *storedCall) converted(b *Binder, value expr.Expr, t types.Type) expr.Expr {
	result := b.tryCast(value, t, function.Assignment, nowhere)
	if result == nil {
		check(c.errMismatch().WithDetail("Actual return type is %s.", value.Type().WithoutMod()), nowhere)
	}
	return b.exactly(result, t, function.Assignment, nowhere)
}

// storedTable binds a FROM item that is one call of a stored function which returns a set, and reports whether it is.
func (b *Binder) storedTable(n *pg.RangeFunction, at *site) (_ source, isStored bool) {
	if len(n.Functions) != 1 || n.Ordinality || n.Coldeflist != nil {
		return source{}, false
	}
	c := b.storedCall(n.Functions[0].GetList().Items[0].GetFuncCall(), at)
	if c == nil || !c.ReturnsSet {
		*at.subqueries = nil
		return source{}, false
	}
	r := &relation{name: c.Name, scalar: len(c.Columns) < 2}
	rows := inBody(b, c, func(body *pg.SelectStmt) plan.Node {
		q := b.query(body, c.scope(newLevel(nil)), queryOptions{openTypes: true})
		var outputs plan.Assignments
		for i, value := range c.conform(b, q) {
			name := c.Name
			if c.Columns != nil {
				name = c.Columns[i].Name
			} else if n.Alias != nil {
				name = n.Alias.Aliasname
			}
			outputs = append(outputs, b.ids.Assign(name, value))
			r.columns = append(r.columns, namedColumn{name: name, value: outputs[i].Column})
		}
		return &plan.Project{Input: q.node, Outputs: outputs}
	})
	if mayRun := c.mayRun(); mayRun != nil {
		rows = plan.Where(rows, mayRun)
	}
	if *at.subqueries != nil {
		rows = &plan.Join{Kind: plan.Inner, Left: attach(plan.OneRow(), *at.subqueries), Right: rows, Dependent: true}
	}
	return aliased(rows, r, n.Alias), true
}

func firstRow(input plan.Node) plan.Node {
	return &plan.Limit{Input: input, Count: expr.Int(1), Offset: expr.Int(0)}
}
