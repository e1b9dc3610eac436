package advice

import (
	"slices"

	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// FewRows is the size of the largest table for which nothing is designed.
const FewRows = 10_000

// Need is a part of a query that reads a large table.
type Need struct {
	Table catalog.Stored
	// Summaries might answer it from groups. The earlier ones would serve more of the other queries.
	Summaries []Summary
	// Copies might let it skip most rows.
	Copies []Copy
}

// Summary is one way to group, at each unit of time that is worth trying, from the coarsest.
type Summary []Design

// Copy is a design that sorts a table by one of its columns.
type Copy struct {
	Design
	Column catalog.Column
	// IsTopK says that the query takes the first rows by the column, and IsEquality that it looks values of it up. Otherwise
	// it reads a range.
	IsTopK, IsEquality bool
}

// Needs lists the parts of a normalized plan that a Reflection might serve. mayCopy reports whether one may be made from a table.
func Needs(root plan.Node, settings map[string]string, mayCopy func(catalog.Stored) bool) (needs []Need) {
	var taken []*plan.Scan
	consider := func(input plan.Node, grouping *plan.Aggregate, order expr.Expr) {
		b := &block{values: map[expr.ColumnID]expr.Expr{}, mayCopy: mayCopy}
		b.add(input)
		fact := b.largest(func(i int) bool { return b.relations[i].on == nil })
		if fact < 0 || b.relations[fact].info().Rows <= FewRows || slices.Contains(taken, b.relations[fact].Scan) {
			return
		}
		taken = append(taken, b.relations[fact].Scan)
		sources := b.sources(fact)
		need := Need{Table: b.relations[fact].Table.(catalog.Stored)}
		if grouping != nil {
			need.Summaries = summaries(sources, plan.MapExprs(grouping, b.value).(*plan.Aggregate), settings)
		}
		if order != nil {
			order = b.value(order)
		}
		need.Copies = sources[0].copies(order, settings)
		needs = append(needs, need)
	}
	var visit func(node plan.Node, isLimited bool)
	visit = func(node plan.Node, isLimited bool) {
		switch n := node.(type) {
		case *plan.Aggregate:
			consider(n.Input, n, nil)
		case *plan.Sort:
			if isLimited && len(n.Keys) > 0 {
				consider(n.Input, nil, n.Keys[0].Expr)
			}
		case *plan.Scan:
			consider(n, nil, nil)
		}
		_, isLimit := node.(*plan.Limit)
		_, isProject := node.(*plan.Project)
		for _, input := range plan.Inputs(node) {
			visit(input, isLimit || isLimited && isProject)
		}
	}
	visit(root, false)
	return needs
}

// copies returns one for each column that the fact table is looked up by, ordered by, or cut to a range of, in that order.
func (s *source) copies(order expr.Expr, settings map[string]string) []Copy {
	var lookups, ranges []Copy
	for _, condition := range s.fact.Filter {
		column, isEquality := comparedColumn(condition)
		if isEquality {
			lookups = append(lookups, s.copyBy(column, Copy{IsEquality: true}, settings)...)
		} else {
			ranges = append(ranges, s.copyBy(column, Copy{}, settings)...)
		}
	}
	ordered, _ := order.(*expr.Column)
	return slices.Concat(lookups, s.copyBy(ordered, Copy{IsTopK: true}, settings), ranges)
}

// copyBy completes a copy, or returns none if the column is nil or not one of the fact table's.
func (s *source) copyBy(column *expr.Column, c Copy, settings map[string]string) []Copy {
	// A copy computes nothing, so connections in all time zones can share it.
	c.Design = s.design(map[string]string{"bytea_output": settings["bytea_output"], "extra_float_digits": settings["extra_float_digits"]})
	for _, read := range s.fact.Reads {
		c.Keys = append(c.Keys, Key{Value: s.names[read.ID]})
		if column != nil && read.ID == column.ID && read.Path == nil {
			c.SortBy = s.names[read.ID]
			c.Column = s.fact.Table.Columns()[read.Index]
		}
	}
	if c.SortBy == "" {
		return nil
	}
	c.tidy()
	return []Copy{c}
}

// comparedColumn returns the column that a condition compares with constants, or nil.
func comparedColumn(condition expr.Expr) (column *expr.Column, isEquality bool) {
	switch e := condition.(type) {
	case *expr.Compare:
		if expr.Columns(e.Right).Len() == 0 {
			column, _ = e.Left.(*expr.Column)
		}
		return column, e.IsEquality()
	case *expr.In:
		column, _ = e.Arg.(*expr.Column)
	}
	return column, true
}
