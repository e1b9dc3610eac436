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
	c := newComparison(m.supplements)
	if !c.trees(d.core, m.node) {
		return m.reject(otherShape, nil)
	}
	own := d.values
	var conditions []expr.Expr
	// The definition's ids may be the query's too, so each condition is written over columns of its own.
	columns := m.newColumns(d)
	if c.extra != nil {
		conditions = c.lifted(d.values, columns)
		core, renamed := plan.Clone(d.core, &m.IDs)
		own = expr.Map(d.values, rewrite.Substituting(renamed))
		filtered := m.pushDown(plan.Where(core, m.SubstituteConditions(conditions, rewrite.Assign(columns, own).Definitions())...))
		first := c.extra[0]
		c = newComparison(m.supplements)
		if !c.trees(filtered, m.node) || c.extra != nil {
			node := m.node
			return m.reject(lacksColumns, func() string { return explain.Expression(node, first) })
		}
	}
	content := expr.Map(own, c.fromDefinition)
	node := m.node
	var values []expr.Expr
	for _, column := range node.Columns() {
		if i := expr.Index(content, c.fromQuery(column)); i >= 0 {
			values = append(values, columns[i])
		} else if m.needed.Has(column.ID) {
			return m.reject(lacksColumns, func() string { return column.Name })
		} else {
			values = append(values, expr.Null(column.T)) // Nothing reads it, as with the row number behind DISTINCT ON.
		}
	}
	return func(stored *Stored) plan.Node {
		rows := m.storedRows(d, stored.Table)
		rows = &plan.Project{Input: rows, Outputs: plan.Rename(columns, rows.Columns())}
		return &plan.Project{Input: plan.Where(rows, conditions...), Outputs: rewrite.Assign(node.Columns(), values)}
	}
}

// lifted returns those of the query's extra conditions that can be written over the stored columns.
func (c *comparison) lifted(values []expr.Expr, columns []*expr.Column) (conditions []expr.Expr) {
	extra := slices.Clone(c.extra)
	for i, value := range values {
		// A value has one form above each grouping or union that it passes through, and another below.
		var above expr.Expr
		for form := c.fromDefinition(value); !expr.Equal(form, above) && !rewrite.IsConstant(form); form = expr.Substitute(form, c.below) {
			extra = expr.Map(extra, func(e expr.Expr) expr.Expr { return replacing(e, form, columns[i]) })
			above = form
		}
	}
	for _, condition := range extra {
		if expr.Columns(condition).SubsetOf(expr.SetOf(columns)) {
			conditions = rewrite.AddTerms(conditions, condition)
		}
	}
	return conditions
}
