package matview

import (
	"context"
	"maps"
	"slices"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/optimizer/internal/rewrite"
)

// Stored is a Reflection's table, and how its sources stand since it was written.
type Stored struct {
	Table catalog.Table
	// Sources has an entry for each table that the definition reads.
	Sources map[catalog.Name]Source
}

// Source is one table under a Reflection.
type Source struct {
	Current catalog.Table
	// Before is the table at the refresh, if it has changed since. Appended is then the new rows, if
	// nothing but appends has happened.
	Before, Appended catalog.Table
	// Difference may be set after any other change. It is a table of changes, as catalog.Versioned describes them.
	Difference catalog.Table
}

// Behind reports whether some source has changed since the refresh.
func (s *Stored) Behind() bool {
	for _, source := range s.Sources {
		if source.Before != nil {
			return true
		}
	}
	return false
}

// OnlyAppended reports whether no source has changed in any other way.
func (s *Stored) OnlyAppended() bool {
	for _, source := range s.Sources {
		if source.Before != nil && source.Appended == nil {
			return false
		}
	}
	return true
}

// Refresh returns the plan of the rows to write, and whether they replace the table's. With no
// stored table, or one that cannot be built on, that is all of them.
func (d *Definition) Refresh(ctx context.Context, env function.Env, stored *Stored) (rows *plan.Plan, replace bool, err error) {
	p := &planner{Rewriter: &rewrite.Rewriter{IDs: d.ids, Env: env}, ctx: ctx}
	node, values, replace := p.refreshed(d, stored)
	project := &plan.Project{Input: node}
	rows = &plan.Plan{}
	for i, column := range d.Columns {
		value := values[i]
		if column.Type.Kind == types.KindText && value.Type().Kind != types.KindText {
			value = &expr.Call{Function: storedText, Args: []expr.Expr{value}, T: types.Text}
		}
		output := plan.Assignment{Column: p.IDs.NewColumn(column.Name, column.Type), Expr: rewrite.CastTo(value, column.Type)}
		project.Outputs, rows.Outputs = append(
			project.Outputs,
			output,
		), append(
			rows.Outputs,
			plan.Output{Name: column.Name, Column: output.Column},
		)
	}
	rows.Root = project
	rows.IDs = p.IDs
	return rows, replace, p.Failure
}

// refreshed returns the rows to write as a tree, with the value of each column.
func (p *planner) refreshed(d *Definition, stored *Stored) (rows plan.Node, values []expr.Expr, replace bool) {
	if stored == nil || d.block == nil || d.Unusable != "" {
		return d.core, d.values, true
	}
	s := &supply{planner: p, definition: d, stored: stored, columns: p.newColumns(d)}
	s.used = expr.SetOf(s.columns)
	if d.block.grouping == nil && d.takesAppends(stored) {
		rows = s.union(s.changedRows())
		return rows, plan.Exprs(rows.Columns()), false
	}
	if d.block.grouping != nil && d.rollsUp {
		merging := *s
		merging.used = expr.SetOf(rewrite.Pick(s.columns, d.keysAndParts()))
		if rows := merging.merged(); rows != nil {
			grouping, values := p.regrouped(d, rows)
			return grouping, values, true
		}
	}
	if rows := s.patched(); rows != nil {
		return rows, plan.Exprs(rows.Columns()), true
	}
	return d.core, d.values, true
}

// keysAndParts returns the positions of the columns from which regrouped computes all the others.
func (d *Definition) keysAndParts() (positions []int) {
	for _, key := range d.block.grouping.Keys {
		positions = append(positions, expr.Index(d.values, key.Column))
	}
	for _, part := range slices.Concat(d.levels.PartsOf...) {
		positions = append(positions, expr.Index(d.values, part.Column))
	}
	return positions
}

// storedText writes a value so that it reads back as itself under any settings, padding included.
var storedText = &function.Function{Name: "stored_text", Kernel: function.Rowwise(func(call *function.Call, args []any) (any, error) {
	return string(types.AppendText(nil, call.Args[0], args[0], nil)), nil
})}

// storedRows returns the table's rows, with a column for each of the definition's.
func (p *planner) storedRows(d *Definition, table catalog.Table) plan.Node {
	scan := &plan.Scan{Table: table, Output: len(d.Columns), Reflection: table.Name().Relation}
	var values []expr.Expr
	for i, column := range d.Columns {
		read := catalog.ScanColumn{Column: p.IDs.NewColumn(column.Name, column.Type), Index: i}
		scan.Reads, values = append(scan.Reads, read), append(values, rewrite.CastTo(read.Column, d.Types[i]))
	}
	return &plan.Project{Input: scan, Outputs: rewrite.Assign(p.newColumns(d), values)}
}

func (p *planner) newColumns(d *Definition) (columns []*expr.Column) {
	for i, column := range d.Columns {
		columns = append(columns, p.IDs.NewColumn(column.Name, d.Types[i]))
	}
	return columns
}

// regrouped merges the rows of each group, and returns the definition's values over the result.
func (p *planner) regrouped(d *Definition, rows plan.Node) (plan.Node, []expr.Expr) {
	stored := map[expr.ColumnID]expr.Expr{}
	merged := map[expr.ColumnID]expr.Expr{}
	for i, value := range slices.Backward(d.values) {
		if column, ok := value.(*expr.Column); ok {
			stored[column.ID] = rows.Columns()[i]
		}
	}
	grouping := &plan.Aggregate{Input: rows}
	for _, key := range d.block.grouping.Keys {
		grouping.Keys = append(grouping.Keys, p.IDs.Assign("key", stored[key.Column.ID]))
		merged[key.Column.ID] = stored[key.Column.ID]
	}
	for i, call := range d.levels.Calls {
		columns := plan.CallColumns(d.levels.PartsOf[i])
		parts, value := p.mergeParts(call, d.levels.PartsOf[i], expr.Map(plan.Exprs(columns), rewrite.Substituting(stored)), &grouping.Calls)
		maps.Copy(merged, rewrite.Assign(columns, parts).Definitions())
		merged[call.Column.ID] = value
	}
	return grouping, expr.Map(d.values, rewrite.Substituting(merged))
}

// Stale says why the table, with the changes to its sources, can answer no query for them, or is empty.
func (d *Definition) Stale(stored *Stored) string {
	switch {
	case !stored.Behind() || d.Unusable != "" || d.takesAppends(stored) || d.takesDifferences(stored) || d.patchColumns(stored) != nil:
		return d.Unusable
	case stored.OnlyAppended():
		return "rows have been appended since its refresh, and its query cannot be merged with them"
	}
	return "a source has changed since its refresh, and not only by appends"
}
