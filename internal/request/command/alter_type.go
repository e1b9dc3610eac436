package command

import (
	"cmp"
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/binder"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

// changeType is ALTER COLUMN ... TYPE. Unless every value is one of the new type as it stands, the table's
// rows are written again.
func changeType(ctx context.Context, s *Context, table catalog.Relation, old catalog.Column, definition *pg.ColumnDef) error {
	t, err := binder.ColumnType(definition)
	if err != nil {
		return err
	}
	column := old
	column.Type = t
	column.BadType = nil
	if _, scale, declared := old.Type.PrecisionScale(); declared && t.Equal(types.Numeric) {
		column.Scale = &scale
	} else if !t.Equal(old.Type) {
		column.Scale = nil
	}
	var rows *plan.Plan
	_, isStored := table.(catalog.Stored)
	if rewritten, isTable := table.(catalog.Table); isTable && (definition.RawDefault != nil || !isStored || !keepsValues(old.Type, t)) {
		if rows, err = convertedRows(ctx, s, rewritten, column, definition.RawDefault); err != nil {
			return err
		}
	}
	if column.Default, err = convertedDefault(s, old, t); err != nil {
		return err
	}
	if column.Computed, err = convertedComputed(ctx, s, column); err != nil {
		return err
	}
	if err := changeColumn(ctx, s, table, column); err != nil || rows == nil {
		return err
	}
	changed, err := s.Tx.Lookup(ctx, table.Name())
	if err != nil {
		return err
	}
	options := catalog.WriteOptions{Columns: rewrittenColumns(changed, column), Truncate: true, Exclusive: true}
	_, err = writeQuery(ctx, s, table.Name(), rows, options)
	return err
}

// keepsValues reports whether every value of one type is, as it is stored, the same value of another.
func keepsValues(from, to types.Type) bool {
	switch {
	case from.Kind == types.KindArray && to.Kind == types.KindArray:
		return keepsValues(from.Element(), to.Element())
	case from.Equal(to), from.WithoutMod().Equal(to):
		return true
	case from.IsInteger() && to.IsInteger(), from.Layout() == types.LayoutFloat && to.Layout() == types.LayoutFloat:
		return from.Size() <= to.Size()
	case to.Equal(types.Text), to.Equal(types.Varchar):
		return slices.Contains([]types.Kind{types.KindText, types.KindVarchar, types.KindName, types.KindJSON, types.KindJSONB}, from.Kind)
	case from.Kind != to.Kind || from.Mod == types.NoMod:
		return false
	case from.Kind == types.KindNumeric:
		fromPrecision, fromScale, _ := from.PrecisionScale()
		toPrecision, toScale, _ := to.PrecisionScale()
		return fromScale == toScale && fromPrecision <= toPrecision
	}
	return (from.Kind == types.KindVarchar || from.Category() == types.CategoryDateTime) && from.Mod <= to.Mod
}

// rewrittenColumns returns the positions of the columns that a rewrite gives values for: the changed one,
// each other one as it is stored, and the rows' ids.
func rewrittenColumns(table catalog.Relation, changed catalog.Column) (positions []int) {
	for i, column := range table.Columns() {
		switch {
		case column.Exact != 0 && column.Name != changed.Name:
			positions = append(positions, column.Exact)
		case !column.Hidden, column.FieldID == catalog.RowIDField:
			positions = append(positions, i)
		}
	}
	return positions
}

// convertedRows binds a query for the rewrittenColumns of a table, with a column in its new type. using may be nil.
func convertedRows(
	ctx context.Context, s *Context, table catalog.Table, column catalog.Column, using *pg.Node,
) (*plan.Plan, error) {
	source := cmp.Or(using, syntax.BareColumn(types.CutName(column.Name)))
	from := syntax.From(syntax.Relation(table.Name()))
	bound, err := query.Binder(ctx, s.Context).Query(syntax.Select([]*pg.Node{source}, []*pg.Node{from}))
	if err != nil {
		return nil, err
	}
	scan, value := overOneScan(bound.Root, bound.Outputs[0].Column)
	if scan == nil || len(bound.Outputs) > 1 {
		return nil, pgerr.Unsupported("a subquery, an aggregate, a window function or a set-returning function in USING")
	}
	value, castable := assignmentCast(value, column.Type)
	if !castable {
		return nil, pgerr.New(pgerr.DatatypeMismatch,
			`column "%s" cannot be cast automatically to type %s`, column.Name, column.Type.WithoutMod()).
			WithHint(`You might need to specify "USING %s::%s".`, types.QuoteIdentifier(column.Name), column.Type)
	}
	converted := plan.Assignment{Column: bound.IDs.NewColumn(column.Name, column.Type), Expr: value}
	bound.Root = plan.Extend(scan, converted)
	bound.Outputs = nil
	for _, position := range rewrittenColumns(table, column) {
		output := plan.Output{Name: table.Columns()[position].Name, Column: scan.Reads[position].Column}
		if output.Name == column.Name {
			output.Column = converted.Column
		}
		bound.Outputs = append(bound.Outputs, output)
	}
	return bound, nil
}

// overOneScan writes a value of a tree's output over the columns of its scan. The scan is nil unless the tree
// does nothing but compute values from each row.
func overOneScan(node plan.Node, value expr.Expr) (*plan.Scan, expr.Expr) {
	if project, ok := node.(*plan.Project); ok {
		return overOneScan(project.Input, expr.Substitute(value, project.Outputs.Definitions()))
	}
	scan, _ := node.(*plan.Scan)
	return scan, value
}

func assignmentCast(e expr.Expr, t types.Type) (_ expr.Expr, castable bool) {
	cast, castable := function.Cast(e.Type(), t, function.Assignment)
	return &expr.Call{Function: cast, Args: []expr.Expr{e}, T: t}, castable
}

// convertedDefault returns a column's default as a value of another type.
func convertedDefault(s *Context, column catalog.Column, t types.Type) (any, error) {
	if column.Default == nil {
		return nil, nil
	}
	value, castable := assignmentCast(&expr.Const{Value: column.Default, T: column.Type}, t)
	if !castable {
		return nil, pgerr.New(pgerr.DatatypeMismatch,
			`default for column "%s" cannot be cast automatically to type %s`, column.Name, t.WithoutMod())
	}
	return eval.Constant(value, s.Context)
}

// convertedComputed checks a computed default against a column's new type, which an identity's sequence also takes.
func convertedComputed(ctx context.Context, s *Context, column catalog.Column) (*catalog.ComputedDefault, error) {
	if column.Computed == nil {
		return nil, nil
	}
	if column.Identity() == "" {
		_, err := query.StoredBinder(ctx, s.Context).Default(column)
		return column.Computed, err
	}
	name := &pg.Node{Node: &pg.Node_TypeName{TypeName: &pg.TypeName{Names: []*pg.Node{pg.MakeStrNode(column.Type.Name())}, Typemod: -1}}}
	sequence, err := alteredSequence(ctx, s, column.OwnSequence(), []*pg.Node{pg.MakeSimpleDefElemNode("as", name, syntax.Nowhere)})
	return &catalog.ComputedDefault{Sequence: sequence, Identity: column.Identity()}, err
}
