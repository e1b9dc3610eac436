package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// cte is one item of a WITH clause.
type cte struct {
	syntax *pg.CommonTableExpr
	id     int32
	clause *withClause
	// result is set once the definition is bound, and open while it is being bound.
	result *query
	open   bool
	// change is set beside result if the item changes rows. The result is then that of its RETURNING.
	change *Change
	// anchor is the non-recursive term. It is set while the recursive term is being bound, and selfReferences counts
	// how often that term names the CTE.
	anchor         *query
	workID         int32
	selfReferences int
	// pastTerms is set once both terms are bound, which leaves only ORDER BY and LIMIT.
	pastTerms bool
}

type withClause struct {
	scope     *scope
	recursive bool
	// defining is the innermost item that is being bound.
	defining *cte
	// bound lists the items so that each comes after those that it uses.
	bound []*cte
	// steps is nil unless the clause is at the top of a statement, where its items may change rows.
	steps *stepList
}

func (s *scope) findCTE(name string) *cte {
	for ; s != nil; s = s.parent {
		for _, c := range s.ctes {
			if c.syntax.Ctename == name {
				return c
			}
		}
	}
	return nil
}

// with binds a WITH clause. It returns the scope that sees its items, and a function that puts
// their definitions above the finished query.
func (b *Binder) with(n *pg.WithClause, outer *scope) (*scope, func(plan.Node) plan.Node) {
	if n == nil {
		return outer, func(body plan.Node) plan.Node { return body }
	}
	clause := b.withItems(n, outer, nil)
	return clause.scope, func(body plan.Node) plan.Node {
		for _, c := range slices.Backward(clause.bound) {
			body = c.above(body)
		}
		return body
	}
}

func (b *Binder) withItems(n *pg.WithClause, outer *scope, steps *stepList) *withClause {
	clause := &withClause{scope: newLevel(outer), recursive: n.Recursive, steps: steps}
	for _, node := range n.Ctes {
		c := &cte{syntax: node.GetCommonTableExpr(), id: b.ids.Next(), clause: clause}
		if slices.ContainsFunc(clause.scope.ctes, func(other *cte) bool { return other.syntax.Ctename == c.syntax.Ctename }) {
			panic(errorAt(c.syntax.Location, pgerr.DuplicateAlias, `WITH query name "%s" specified more than once`, c.syntax.Ctename))
		}
		if !n.Recursive {
			b.define(c)
		}
		clause.scope.ctes = append(clause.scope.ctes, c)
	}
	for _, c := range clause.scope.ctes {
		b.define(c)
	}
	return clause
}

// above defines the item for a tree that reads it.
func (c *cte) above(body plan.Node) plan.Node {
	return &plan.With{
		ID: c.id, Name: c.syntax.Ctename, Definition: c.result.branch(), Body: body,
		Materialize: c.syntax.Ctematerialized == pg.CTEMaterialize_CTEMaterializeAlways,
		Inline:      c.syntax.Ctematerialized == pg.CTEMaterialize_CTEMaterializeNever,
	}
}

func (b *Binder) define(c *cte) {
	if c.result != nil {
		return
	}
	statement := c.syntax.Ctequery.GetSelectStmt()
	if statement != nil && (c.syntax.SearchClause != nil || c.syntax.CycleClause != nil) {
		statement = b.withTracking(c.syntax, statement)
	}
	var options queryOptions
	if c.clause.recursive {
		options.recursive = c
	}
	user := c.clause.defining
	c.open, c.clause.defining = true, c
	if statement == nil {
		b.defineChange(c)
	} else {
		c.result = b.query(statement, c.clause.scope, options)
	}
	c.open = false
	c.clause.defining = user
	c.clause.bound = append(c.clause.bound, c)
	if len(c.syntax.Aliascolnames) > len(c.result.outputs) {
		panic(errorAt(c.syntax.Location, pgerr.InvalidColumnReference, `WITH query "%s" has %d columns available but %d columns specified`,
			c.syntax.Ctename, len(c.result.outputs), len(c.syntax.Aliascolnames)))
	}
}

func (b *Binder) scanCTE(c *cte, location int32) (plan.Node, *relation) {
	name := c.syntax.Ctename
	id := c.workID
	definition := c.anchor
	switch {
	case !c.open:
		b.define(c)
		id, definition = c.id, c.result
	case c.clause.defining != c:
		panic(errorAt(c.syntax.Location, pgerr.FeatureNotSupported, "mutual recursion between WITH items is not implemented"))
	case c.syntax.Ctequery.GetSelectStmt() == nil:
		panic(errorAt(c.syntax.Location, pgerr.InvalidRecursion, `recursive query "%s" must not contain data-modifying statements`, name))
	case c.pastTerms:
		panic(errSortedRecursion(c))
	case c.anchor == nil:
		panic(
			errorAt(
				location,
				pgerr.InvalidRecursion,
				`recursive query "%s" does not have the form non-recursive-term UNION [ALL] recursive-term`,
				name,
			),
		)
	case c.selfReferences > 0:
		panic(errorAt(location, pgerr.InvalidRecursion, `recursive reference to query "%s" must not appear more than once`, name))
	default:
		c.selfReferences++
	}
	if c.change != nil && definition.outputs == nil {
		panic(errorAt(location, pgerr.FeatureNotSupported, `WITH query "%s" does not have a RETURNING clause`, name))
	}
	scan := plan.NewCTEScan(&b.ids, id, name, definition.columns())
	r := definition.relation()
	for i, column := range scan.Outputs {
		r.columns[i].value = column
		if i < len(c.syntax.Aliascolnames) {
			r.columns[i].name = c.syntax.Aliascolnames[i].GetString_().Sval
		}
		column.Name = r.columns[i].name
	}
	r.name = name
	return scan, r
}

func errSortedRecursion(c *cte) failure {
	return errorAt(c.syntax.Location, pgerr.FeatureNotSupported, "ORDER BY, LIMIT or OFFSET in a recursive query is not implemented")
}

// recursion joins the two terms of a CTE that refers to itself.
func (b *Binder) recursion(c *cte, statement *pg.SelectStmt, step *query) *query {
	if statement.SortClause != nil || statement.LimitCount != nil || statement.LimitOffset != nil {
		panic(errSortedRecursion(c))
	}
	checkRecursiveTerm(c, step.node)
	anchor := c.anchor
	before := expr.Types(anchor.columns())
	q := b.align("UNION", anchor, step, !statement.All)
	for i, output := range q.outputs {
		if !output.column.T.Equal(before[i]) {
			panic(
				errorAt(
					c.syntax.Location,
					pgerr.DatatypeMismatch,
					`recursive query "%s" column %d has type %s in non-recursive term but type %s overall`,
					c.syntax.Ctename,
					i+1,
					before[i],
					output.column.T,
				).hint("Cast the output of the non-recursive term to the correct type."),
			)
		}
	}
	q.node = &plan.Recursive{
		ID:       c.workID,
		Name:     c.syntax.Ctename,
		Outputs:  q.columns(),
		Anchor:   anchor.branch(),
		Step:     step.branch(),
		Distinct: !statement.All,
	}
	return q
}

// checkRecursiveTerm refuses a self-reference in the places where PostgreSQL does.
func checkRecursiveTerm(c *cte, term plan.Node) {
	refers := func(n plan.Node) bool {
		return plan.Contains(n, func(n plan.Node) bool {
			scan, ok := n.(*plan.CTEScan)
			return ok && scan.ID == c.workID
		})
	}
	plan.Walk(term, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Aggregate:
			if len(n.Calls) > 0 && refers(n) {
				panic(errorAt(c.syntax.Location, pgerr.InvalidRecursion, "aggregate functions are not allowed in a recursive query's recursive term"))
			}
		case *plan.Join:
			if n.Kind != plan.Inner && (refers(n.Right) || n.Kind == plan.Full && refers(n.Left)) {
				panic(errorAt(c.syntax.Location, pgerr.InvalidRecursion,
					`recursive reference to query "%s" must not appear within a subquery or an outer join`, c.syntax.Ctename))
			}
		}
	})
}
