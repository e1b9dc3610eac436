package advice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/explain"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// block is a tree of filters, projections and joins, taken apart.
type block struct {
	relations []relation
	// conditions hold for each of its rows. matches are those of the joins that are not inner, and bring in no relation.
	conditions, matches []expr.Expr
	values              map[expr.ColumnID]expr.Expr
	// mayCopy reports whether a Reflection may be made from a table.
	mayCopy func(catalog.Stored) bool
}

// relation is a scan of a table that a Reflection may be made from.
type relation struct {
	*plan.Scan
	// on is set for the right side of a left join, and has that join's conditions.
	on []expr.Expr
}

func (r relation) info() *catalog.TableInfo { return r.Table.(catalog.Stored).Info() }

func (r relation) columns() expr.ColumnSet { return expr.SetOf(r.ReadColumns()) }

func (b *block) value(e expr.Expr) expr.Expr { return expr.Substitute(e, b.values) }

// add takes a tree in. What it cannot take apart stays outside any design, and is joined to it by the query.
func (b *block) add(node plan.Node) {
	switch n := node.(type) {
	case *plan.Scan:
		if b.accepts(n) {
			b.relations = append(b.relations, relation{Scan: n})
			b.conditions = append(b.conditions, n.Filter...)
		}
	case *plan.Project, *plan.Filter:
		b.add(plan.Inputs(n)[0])
		b.conditions = append(b.conditions, expr.Map(plan.Flatten(n, b.values), b.value)...)
	case *plan.Join:
		b.addJoin(n)
	}
}

func (b *block) addJoin(n *plan.Join) {
	if n.Kind == plan.Full || n.Dependent {
		return
	}
	b.add(n.Left)
	if n.Kind == plan.Inner {
		b.add(n.Right)
		b.conditions = append(b.conditions, expr.Map(n.AllConditions(), b.value)...)
		return
	}
	on := expr.Map(n.AllConditions(), b.value)
	if scan, isScan := n.Right.(*plan.Scan); isScan && n.Kind == plan.Left && b.accepts(scan) && len(on) > 0 {
		b.relations = append(b.relations, relation{Scan: scan, on: slices.Concat(on, scan.Filter)})
		return
	}
	b.matches = append(b.matches, on...)
	if n.Test != nil {
		b.matches = append(b.matches, b.value(n.Test))
	}
}

func (b *block) accepts(n *plan.Scan) bool {
	table, isStored := n.Table.(catalog.Stored)
	return isStored && b.mayCopy(table) &&
		!slices.ContainsFunc(n.Reads, func(read catalog.ScanColumn) bool { return table.Columns()[read.Index].Hidden })
}

// largest returns the position of the largest relation that passes a test, or -1.
func (b *block) largest(test func(position int) bool) int {
	found := -1
	for i, r := range b.relations {
		if test(i) && (found < 0 || r.info().Rows > b.relations[found].info().Rows) {
			found = i
		}
	}
	return found
}

// source is some of a block's relations, joined, for a design to be made from.
type source struct {
	fact    relation
	from    string
	where   []string
	columns expr.ColumnSet
	names   map[expr.ColumnID]string
	// filters are the block's conditions that the source does not apply itself.
	filters []expr.Expr
}

// sources returns the fact table alone, then with the largest table that is joined to it, then with the next, and so on.
func (b *block) sources(fact int) []*source {
	chosen := []int{fact}
	found := []*source{b.sourceOf(chosen)}
	for {
		held := found[len(found)-1].columns
		next := b.largest(func(i int) bool { return !slices.Contains(chosen, i) && b.joinsTo(b.relations[i], held) })
		if next < 0 {
			return found
		}
		chosen = append(chosen, next)
		found = append(found, b.sourceOf(chosen))
	}
}

// joinsTo reports whether a relation is joined to some columns by conditions that a design may hold.
func (b *block) joinsTo(r relation, held expr.ColumnSet) bool {
	both := held.Union(r.columns())
	if r.on != nil {
		return !slices.ContainsFunc(r.on, func(e expr.Expr) bool { return !isJoinKey(e, both) })
	}
	return slices.ContainsFunc(b.conditions, func(e expr.Expr) bool {
		return isJoinKey(e, both) && expr.Columns(e).Intersects(held) && expr.Columns(e).Intersects(r.columns())
	})
}

func isJoinKey(e expr.Expr, columns expr.ColumnSet) bool {
	compare, ok := e.(*expr.Compare)
	return ok && compare.IsEquality() && expr.Columns(e).SubsetOf(columns) && expr.Columns(compare.Left).Len() > 0 &&
		expr.Columns(compare.Right).Len() > 0 && isStorable(e) && !hasNumbers(e)
}

// sourceOf joins some relations, of which the first is the fact table.
func (b *block) sourceOf(chosen []int) *source {
	s := &source{fact: b.relations[chosen[0]], names: map[expr.ColumnID]string{}}
	var inner, outer, joined []relation
	for i, r := range b.relations {
		switch {
		case !slices.Contains(chosen, i):
			s.filters = append(s.filters, r.on...)
		case r.on != nil:
			outer = append(outer, r)
		case i != chosen[0]:
			inner = append(inner, r)
		}
	}
	slices.SortStableFunc(inner, func(a, b relation) int { return strings.Compare(a.Table.Name().String(), b.Table.Name().String()) })
	joined = slices.Concat([]relation{s.fact}, inner, outer)
	for i, r := range joined {
		s.join(r, fmt.Sprintf("t%d", i+1))
	}
	for _, condition := range b.conditions {
		isWithinOne := slices.ContainsFunc(joined, func(r relation) bool { return expr.Columns(condition).SubsetOf(r.columns()) })
		if isJoinKey(condition, s.columns) && !isWithinOne {
			s.where = append(s.where, s.equality(condition))
		} else {
			s.filters = append(s.filters, condition)
		}
	}
	s.filters = append(s.filters, b.matches...)
	return s
}

func (s *source) join(r relation, alias string) {
	s.columns = s.columns.Union(r.columns())
	for _, read := range r.Reads {
		s.names[read.ID] = columnSQL(alias, r.Table.Columns()[read.Index], read.Path)
	}
	table := QuoteName(r.Table.Name()) + " " + alias
	var on []string
	for _, condition := range r.on {
		on = append(on, s.equality(condition))
	}
	switch {
	case s.from == "":
		s.from = table
	case on == nil:
		s.from += " CROSS JOIN " + table
	default:
		s.from += " LEFT JOIN " + table + " ON " + strings.Join(on, " AND ")
	}
}

func columnSQL(alias string, column catalog.Column, path []int) string {
	text := alias + "." + types.QuoteIdentifier(column.Name)
	t := column.Type
	for _, position := range path {
		field := t.Fields()[position]
		text = "(" + text + ")." + types.QuoteIdentifier(field.Name)
		t = field.Type
	}
	return text
}

func (s *source) sql(e expr.Expr) string { return explain.SQL(e, s.names) }

// equality writes a join's key in the same way, whichever side the query had first.
func (s *source) equality(e expr.Expr) string {
	compare := e.(*expr.Compare)
	left, right := s.sql(compare.Left), s.sql(compare.Right)
	return min(left, right) + " = " + max(left, right)
}

func (s *source) design(settings map[string]string) Design {
	name := s.fact.Table.Name()
	return Design{Schema: name.Schema, Table: name.Relation, From: s.from, Where: slices.Clone(s.where), Settings: settings}
}
