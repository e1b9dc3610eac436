package matview

import (
	"cmp"
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// supply plans the rows that a Reflection would have now: the stored ones, and others that are computed from its sources.
//
//	Union
//	  the table, outside the regions
//	  the definition over the rows appended since, outside the regions
//	  the definition over the sources, inside the regions and where its unmet conditions fail
type supply struct {
	*planner
	definition *Definition
	stored     *Stored
	// The rows have columns, and then one for each cut. Those that are not used may be NULL.
	columns []*expr.Column
	cuts    []cut
	used    expr.ColumnSet
	// isRegrouped says that the reader merges rows, so that computed ones need only the keys that it uses.
	isRegrouped bool
	// If unmet is set, the rows that pass met and fail unmet are wanted too. Together they are the definition's conditions.
	met, unmet []expr.Expr
	// changed is set if it is computed again.
	changed *region
}

// region is a part of a Reflection that is computed from the sources instead. It is made of whole groups.
type region struct {
	// onSource is a value over the definition's relations, and onStored gives the same from the stored columns.
	onSource expr.Expr
	onStored func(columns []*expr.Column) expr.Expr
	// holds returns the condition that the value is in the region. It is NULL only for a NULL that is outside.
	holds func(value expr.Expr) expr.Expr
	// hasNulls says that NULL is inside.
	hasNulls bool
}

func (s *supply) regions() (regions []*region) {
	for _, c := range s.cuts {
		if c.ragged != nil {
			regions = append(regions, c.ragged)
		}
	}
	if s.changed != nil {
		regions = append(regions, s.changed)
	}
	return regions
}

// excludes returns the condition that a value is outside the region.
func (r *region) excludes(value expr.Expr) expr.Expr {
	outside := &expr.Not{Arg: r.holds(value)}
	if r.hasNulls {
		return outside
	}
	return expr.AnyOf(outside, &expr.IsNull{Arg: value})
}

func (s *supply) outputs() []*expr.Column {
	outputs := slices.Clone(s.columns)
	for _, c := range s.cuts {
		outputs = append(outputs, c.column)
	}
	return outputs
}

// merged returns the rows, with the sources' changes as further rows, or nil if that cannot be done.
func (s *supply) merged() plan.Node {
	switch {
	case !s.stored.Behind():
		return s.union(s.withMissing(s.keptRows()))
	case s.definition.takesAppends(s.stored):
		return s.union(s.withMissing(append(s.changedRows(), s.keptRows())...))
	}
	if rows := s.subtracted(); rows != nil {
		return s.union(s.withMissing(rows))
	}
	return nil
}

// union takes trees whose first columns are like the outputs.
func (s *supply) union(trees []plan.Node) plan.Node {
	return unionOf(s.outputs(), trees)
}

func unionOf(outputs []*expr.Column, trees []plan.Node) plan.Node {
	union := &plan.Union{Outputs: outputs}
	for _, tree := range trees {
		union.Branches = append(union.Branches, plan.Branch{Input: tree, Outputs: tree.Columns()[:len(outputs)]})
	}
	if len(trees) == 1 {
		return &plan.Project{Input: trees[0], Outputs: plan.Rename(outputs, union.Branches[0].Outputs)}
	}
	return union
}

// keptRows returns the table's rows outside the regions.
func (s *supply) keptRows() plan.Node {
	rows := s.storedRows(s.definition, s.stored.Table)
	columns := rows.Columns()
	for _, r := range s.regions() {
		rows = plan.Where(rows, s.Simplify(r.excludes(r.onStored(columns))))
	}
	values := plan.Exprs(columns)
	for _, c := range s.cuts {
		values = append(values, c.onStored(columns))
	}
	return &plan.Project{Input: rows, Outputs: rewrite.Assign(s.IDs.Like(s.outputs()), values)}
}

// withMissing adds to some trees the rows of the regions, and those that the unmet conditions left out.
func (s *supply) withMissing(trees ...plan.Node) []plan.Node {
	var missing []expr.Expr
	for _, r := range s.regions() {
		missing = rewrite.AddTerms(missing, r.holds(r.onSource))
	}
	conditions := s.definition.block.Conditions
	for _, condition := range s.unmet {
		conditions = s.met
		missing = append(missing, &expr.Not{Arg: condition}, &expr.IsNull{Arg: cmp.Or(boundedValue(condition), condition)})
	}
	if missing == nil {
		return trees
	}
	current := func(_ int, source Source) catalog.Table { return source.Current }
	return append(trees, s.computed(current, append(slices.Clip(conditions), expr.AnyOf(missing...))))
}

// boundedValue returns a column that is NULL just where a condition is, which the bounds of a file can tell, or nil.
func boundedValue(condition expr.Expr) expr.Expr {
	if column := rewrite.BoundedColumn(condition); column != nil {
		return column
	}
	return nil
}

// changedRows computes the definition, outside the regions, over what has changed. A join's changes are, for each of its
// tables, that table's changes joined with the old rows of those before it and the present rows of those after.
func (s *supply) changedRows() (trees []plan.Node) {
	conditions := slices.Clone(s.definition.block.Conditions)
	for _, r := range s.regions() {
		conditions = append(conditions, r.excludes(r.onSource))
	}
	for term, r := range s.definition.block.relations {
		if s.stored.changedSources(r) == nil {
			continue
		}
		trees = append(trees, s.computed(func(position int, source Source) catalog.Table {
			switch {
			case position > term:
				return source.Current
			case position < term:
				return cmp.Or(source.Before, source.Current)
			}
			return cmp.Or(source.Appended, source.Difference)
		}, conditions))
	}
	return trees
}

// computed returns the definition's rows over the given version of each source, where nil has no rows, and under other
// conditions. The aggregates of rows that a Difference deletes are negated.
func (s *supply) computed(version func(position int, source Source) catalog.Table, conditions []expr.Expr) plan.Node {
	d := s.definition
	input, renamed, isDeleted := s.joinedSources(version)
	rename := func(e expr.Expr) expr.Expr { return s.Simplify(expr.Substitute(e, renamed)) }
	input = plan.Where(input, expr.Map(conditions, rename)...)
	outputs := s.outputs()
	values := make([]expr.Expr, len(outputs))
	// each gives a value of the source rows its place in the result.
	each := rename
	var grouping *plan.Aggregate
	var grouped map[expr.ColumnID]expr.Expr
	if d.block.grouping != nil {
		grouping, grouped = s.groupedLikeDefinition(input, rename)
		input = grouping
		each = func(e expr.Expr) expr.Expr { return s.addKey(grouping, rename(e)) }
	}
	if isDeleted != nil {
		isDeleted = s.addKey(grouping, isDeleted)
	}
	for i, output := range outputs {
		switch {
		case !s.used.Has(output.ID):
			values[i] = expr.Null(output.T)
		case i >= len(d.values):
			values[i] = each(s.cuts[i-len(d.values)].onSource)
		case grouping == nil:
			values[i] = rename(d.holds[i].value)
		case isDeleted != nil && d.holds[i].call != nil:
			value := expr.Substitute(d.values[i], grouped)
			values[i] = expr.If(isDeleted, rewrite.Operator("-", rewrite.CastTo(expr.Int(0), value.Type()), value), value)
		default:
			values[i] = expr.Substitute(d.values[i], grouped)
		}
	}
	return &plan.Project{Input: input, Outputs: rewrite.Assign(s.IDs.Like(outputs), values)}
}

// joinedSources returns the definition's relations under new ids, with no condition but those of the attachments. If one
// is a Difference, isDeleted tells its deleted rows from its inserted ones.
func (s *supply) joinedSources(
	version func(int, Source) catalog.Table,
) (rows plan.Node, renamed map[expr.ColumnID]expr.Expr, isDeleted expr.Expr) {
	relations := slices.Clone(s.definition.block.relations)
	var difference catalog.Table
	for i, r := range relations {
		relations[i].node = plan.Transform(r.node, func(n plan.Node) plan.Node {
			scan, ok := n.(*plan.Scan)
			if !ok {
				return n
			}
			source := s.stored.Sources[scan.Table.Name()]
			c := *scan
			c.Table = version(i, source)
			if c.Table == nil {
				return &plan.Values{Outputs: scan.Columns()}
			}
			if c.Table == source.Difference {
				difference = c.Table
			}
			return &c
		})
	}
	rows, renamed = plan.Clone(withoutOneRow(joinedTo(plan.OneRow(), relations)), &s.IDs)
	return plan.Transform(rows, func(n plan.Node) plan.Node {
		scan, ok := n.(*plan.Scan)
		if !ok {
			return n
		}
		s.supplements = s.supplements.Union(expr.SetOf(scan.ReadColumns()))
		if scan.Table != difference {
			return n
		}
		change := catalog.ScanColumn{Column: s.IDs.NewColumn(catalog.ChangeColumn, types.Text), Index: len(difference.Columns()) - 2}
		isDeleted = expr.Equals(change.Column, &expr.Const{Value: catalog.Deleted, T: types.Text})
		c := *scan
		c.Reads = append(slices.Clip(scan.Reads), change)
		c.Output = len(c.Reads)
		return &c
	}), renamed, isDeleted
}

// groupedLikeDefinition returns the definition's grouping over an input, and what its columns are called there.
func (s *supply) groupedLikeDefinition(input plan.Node, rename func(expr.Expr) expr.Expr) (*plan.Aggregate, map[expr.ColumnID]expr.Expr) {
	d := s.definition
	var needed expr.ColumnSet
	for i, column := range s.columns {
		if s.used.Has(column.ID) {
			needed = needed.Union(expr.Columns(d.values[i]))
		}
	}
	grouping := &plan.Aggregate{Input: input}
	grouped := map[expr.ColumnID]expr.Expr{}
	for _, key := range d.block.grouping.Keys {
		if needed.Has(key.Column.ID) || !s.isRegrouped {
			grouped[key.Column.ID] = s.addKey(grouping, rename(key.Expr))
		}
	}
	if len(grouping.Keys) == 0 && len(d.block.grouping.Keys) > 0 {
		s.addKey(grouping, expr.True) // With no key at all, no rows would still make a group.
	}
	for _, call := range d.block.grouping.Calls {
		if needed.Has(call.Column.ID) {
			own := call.Map(rename)
			own.Column = s.IDs.NewColumn(call.Column.Name, call.Column.T)
			grouped[call.Column.ID] = rewrite.AddCall(&grouping.Calls, own)
		}
	}
	return grouping, grouped
}

// addKey returns the column of a grouping's key, which it adds if need be.
func (p *planner) addKey(grouping *plan.Aggregate, value expr.Expr) expr.Expr {
	if i := expr.Index(grouping.Keys.Exprs(), value); i >= 0 {
		return grouping.Keys[i].Column
	}
	key := plan.Assignment{Column: p.IDs.NewColumn("key", value.Type()), Expr: value}
	grouping.Keys = append(grouping.Keys, key)
	return key.Column
}
