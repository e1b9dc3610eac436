package matview

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/planning/explain"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// matchExactly is for a definition that cannot be written as a block. The site must then be the same tree, or
// what that becomes when conditions on its columns are pushed into it.
//
//	Filter rank = 1                          Filter shop = 5
//	  Window (shop) rank            ⇒          r               where r is the same without shop = 5
//	    Scan shop = 5
func (m *matching) matchExactly() replacer {
	d := m.definition
	node := m.node
	columns := m.newColumns(d)
	found := m.compareTrees(d.core, d.values, columns, node)
	if found.mismatch.reason != "" {
		return m.reject(found.mismatch.reason, found.mismatch.culprit)
	}
	var values []expr.Expr
	for i, column := range node.Columns() {
		if position := found.positions[i]; position >= 0 {
			values = append(values, columns[position])
		} else if m.needed.Has(column.ID) {
			return m.reject(lacksColumns, func() string { return column.Name })
		} else {
			values = append(values, expr.Null(column.T)) // Nothing reads it, as with the row number behind DISTINCT ON.
		}
	}
	return func(stored *Stored) plan.Node {
		rows := m.storedRows(d, stored.Table)
		rows = &plan.Project{Input: rows, Outputs: plan.Rename(columns, rows.Columns())}
		return &plan.Project{Input: plan.Where(rows, found.conditions...), Outputs: rewrite.Assign(node.Columns(), values)}
	}
}

// likeness says how a tree of the query follows from some values of a tree of the definition.
type likeness struct {
	// conditions pick the query's rows.
	conditions []expr.Expr
	// positions gives the value that each of the query's columns is, or -1.
	positions []int
	// mismatch has a reason if it does not follow.
	mismatch mismatch
}

// compareTrees writes the conditions over columns, one for each value. Those have new ids, as the definition's may be the
// query's too.
func (p *planner) compareTrees(definition plan.Node, values []expr.Expr, columns []*expr.Column, query plan.Node) (found likeness) {
	c := newComparison(p.supplements)
	if !c.trees(definition, query) {
		return likeness{mismatch: mismatch{reason: otherShape}}
	}
	if c.extra != nil {
		// Lifting only guesses. The proof is that pushing the conditions down again gives the query's tree.
		first := c.extra[0]
		found.conditions = c.lifted(values, columns)
		copied, renamed := plan.Clone(definition, &p.IDs)
		values = expr.Map(values, rewrite.Substituting(renamed))
		filtered := p.pushDown(plan.Where(copied, p.SubstituteConditions(found.conditions, rewrite.Assign(columns, values).Definitions())...))
		c = newComparison(p.supplements)
		if !c.trees(filtered, query) || c.extra != nil {
			return likeness{mismatch: mismatch{lacksColumns, func() string { return explain.Expression(query, first) }}}
		}
	}
	contents := expr.Map(values, c.fromDefinition)
	for _, column := range query.Columns() {
		found.positions = append(found.positions, expr.Index(contents, c.fromQuery(column)))
	}
	return found
}

// lifted returns those of the query's extra conditions that can be written over the stored columns.
func (c *comparison) lifted(values []expr.Expr, columns []*expr.Column) (conditions []expr.Expr) {
	extra := slices.Clone(c.extra)
	for i, value := range values {
		// A value has one form above each grouping or union that it passes through, and another below.
		var above expr.Expr
		top := c.fromDefinition(value)
		if column, ok := value.(*expr.Column); ok && top == unread && c.dropped[column.ID] != nil {
			top = c.dropped[column.ID]
		}
		for form := top; !expr.Equal(form, above) && !rewrite.IsConstant(form); form = expr.Substitute(form, c.below) {
			extra = expr.Map(extra, func(e expr.Expr) expr.Expr { return replacing(e, form, columns[i]) })
			above = form
		}
	}
	for _, condition := range extra {
		if expr.Columns(condition).SubsetOf(expr.SetOf(columns)) && !tellsEqualsApart(condition) {
			conditions = rewrite.AddTerms(conditions, condition)
		}
	}
	return conditions
}
