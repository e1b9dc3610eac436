package pgcatalog

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Row has values by column name. Besides the column's own Go type, a value may be any integer, a
// time.Time, a slice of strings or ints, or the text of the value.
type Row map[string]any

// lazy is a value of a Row that is computed only if a query reads its column.
type lazy func() any

func (r Row) with(more Row) Row {
	both := maps.Clone(r)
	maps.Copy(both, more)
	return both
}

// group is some rows of a system relation, usually those about one table. The values that they share are known without
// loading that table, so a query's conditions can rule the group out first.
type group struct {
	known Row
	// rows, if set, loads the other values of each row. If it is nil, the group is one row of the known values.
	rows func() []Row
	// single promises that rows gives exactly one row, so a query that needs only the known columns need not call it.
	single bool
	// mayHave, if set, rules out values of the columns that are not known.
	mayHave func(column string, value any) bool
}

func groupsOf(rows []Row) []group {
	groups := make([]group, len(rows))
	for i, row := range rows {
		groups[i].known = row
	}
	return groups
}

// source lists the groups of a relation.
type source func(c *Catalog) ([]group, error)

func union(parts ...source) source {
	return func(c *Catalog) (groups []group, _ error) {
		for _, part := range parts {
			more, err := part(c)
			if err != nil {
				return nil, err
			}
			groups = append(groups, more...)
		}
		return groups, nil
	}
}

// sources is by the relation's name, which no two system relations share.
var sources = map[string]source{}

type table struct {
	*definition
	groups func() ([]group, error)
}

// Relation returns a table of pg_catalog or information_schema, or nil.
func (c *Catalog) Relation(schema, name string) catalog.Relation {
	if schema == "pg_catalog" && len(name) > 3 && name[:3] != "pg_" {
		return nil // The definitions are not read for the names that nearly every query has.
	}
	d := definitions()[schema][name]
	if d == nil {
		return nil
	}
	return &table{definition: d, groups: func() ([]group, error) {
		if source := sources[name]; source != nil {
			return source(c)
		}
		return nil, nil
	}}
}

// NewTable returns a table whose rows are computed when it is read. columns is as in "id int8, name text".
func NewTable(name catalog.Name, columns string, rows func() ([]Row, error)) catalog.Table {
	return &table{definition: &definition{name: name, columns: parseColumns(columns)}, groups: func() ([]group, error) {
		list, err := rows()
		return groupsOf(list), err
	}}
}

func (t *table) Version() string  { return "" }
func (t *table) NodeType() string { return "Catalog Scan" }

// loaders is how many tables are loaded at once; each mostly waits for storage.
const loaders = 16

func (t *table) Scan(ctx context.Context, request catalog.ScanRequest) (catalog.Scan, error) {
	groups, err := t.groups()
	if err != nil {
		return nil, err
	}
	var chosen []group
	for len(groups) > 0 { // Each run of groups that know the same columns is judged at once.
		known := t.knownColumns(groups[0], request)
		n := 1
		for n < len(groups) && (groups[n].rows == nil) == (groups[0].rows == nil) && len(groups[n].known) == len(groups[0].known) {
			n++
		}
		run := groups[:n]
		groups = groups[n:]
		if run[0].rows != nil {
			run = t.choose(run, known, request)
		}
		for _, g := range run {
			if g.single && len(known) == len(request.Columns) {
				g.rows = nil
			}
			chosen = append(chosen, g)
		}
	}
	groups = chosen
	expanded := make([][]Row, len(groups))
	if err := scheduler.Each(ctx, min(loaders, 1+len(groups)/64), len(groups), func(_ context.Context, _, i int) error {
		if g := groups[i]; g.rows == nil {
			expanded[i] = []Row{g.known}
		} else {
			for _, row := range g.rows() {
				expanded[i] = append(expanded[i], row.with(g.known))
			}
		}
		for _, row := range expanded[i] {
			for _, column := range request.Columns {
				if value, isLazy := row[t.columns[column.Index].Name].(lazy); isLazy {
					row[t.columns[column.Index].Name] = value()
				}
			}
		}
		return nil
	}); err != nil {
		return nil, err
	}
	rows := slices.Concat(expanded...)
	batch := &vector.Batch{Len: len(rows), Columns: make([]*vector.Vector, len(t.columns))}
	for _, column := range request.Columns {
		batch.Columns[column.Index] = vectorOf(t.columns[column.Index], rows)
	}
	return catalog.ScanBatches(request, []*vector.Batch{batch}), nil
}

func (t *table) knownColumns(g group, request catalog.ScanRequest) []catalog.ScanColumn {
	return slices.DeleteFunc(slices.Clone(request.Columns), func(c catalog.ScanColumn) bool {
		_, ok := g.known[t.columns[c.Index].Name]
		return !ok
	})
}

// admits reports whether a group may have a row with one of the values that a condition lists.
func (t *table) admits(g group, condition expr.Expr, request catalog.ScanRequest) bool {
	var (
		operand expr.Expr
		values  []any
	)
	switch e := condition.(type) {
	case *expr.In:
		operand, values = e.Arg, e.Values
	case *expr.Compare:
		if constant, ok := e.Right.(*expr.Const); ok && e.Op == function.Equal && constant.Value != nil {
			operand = e.Left
			values = []any{constant.Value}
		}
	}
	for _, column := range request.Columns {
		if named, ok := operand.(*expr.Column); ok && named.ID == column.ID && g.mayHave != nil {
			return slices.ContainsFunc(values, func(value any) bool { return g.mayHave(t.columns[column.Index].Name, value) })
		}
	}
	return true
}

// choose keeps the groups that pass those of the request's conditions that need only known columns.
func (t *table) choose(groups []group, known []catalog.ScanColumn, request catalog.ScanRequest) []group {
	rows := make([]Row, len(groups))
	batch := &vector.Batch{Len: len(groups)}
	for i, g := range groups {
		rows[i] = g.known
	}
	var layout []*expr.Column
	tested := expr.Columns(expr.AllOf(slices.Concat(request.Filter, request.JoinFilters)...))
	for _, column := range known {
		if tested.Has(column.ID) {
			layout, batch.Columns = append(layout, column.Column), append(batch.Columns, vectorOf(t.columns[column.Index], rows))
		}
	}
	selected := vector.Sequence(nil, 0, len(groups))
	for _, condition := range slices.Concat(request.Filter, request.JoinFilters) {
		if len(selected) > 0 && expr.Columns(condition).SubsetOf(expr.SetOf(layout)) && !expr.IsVolatile(condition) {
			// A condition that fails may be meant only for rows that an earlier one keeps: it is left for later.
			if passed, err := eval.Compile(condition, layout, request.Env).Select(batch, selected, nil); err == nil {
				selected = passed
			}
		}
	}
	var chosen []group
	for _, i := range selected {
		if !slices.ContainsFunc(request.Filter, func(condition expr.Expr) bool { return !t.admits(groups[i], condition, request) }) {
			chosen = append(chosen, groups[i])
		}
	}
	return chosen
}

func vectorOf(column catalog.Column, rows []Row) *vector.Vector {
	v := vector.New(column.Type)
	v.Reset(column.Type, len(rows))
	for i, row := range rows {
		if value, given := row[column.Name]; given {
			v.Set(i, valueOf(column.Type, value))
		} else {
			v.Set(i, column.Default)
		}
	}
	return v
}

func valueOf(t types.Type, value any) any {
	switch v := value.(type) {
	case lazy:
		return valueOf(t, v())
	case int:
		return int64(v)
	case int16:
		return int64(v)
	case int32:
		return int64(v)
	case uint32:
		return int64(v)
	case time.Time:
		if v.IsZero() {
			return nil
		}
		return v.UnixMicro()
	case []string:
		return arrayOf(t, v)
	case []int:
		return arrayOf(t, v)
	case string:
		if t.Layout() != types.LayoutString {
			parsed, err := types.ParseText(t, v, nil)
			if err != nil {
				panic(err)
			}
			return parsed
		}
	}
	return value
}

func arrayOf[T any](t types.Type, elements []T) any {
	var a types.Array
	if t.Equal(types.Int2Vector) || t.Equal(types.OIDVector) {
		a.Shift = -1
	} else if elements == nil {
		return nil
	}
	for _, element := range elements {
		a.Elements = append(a.Elements, valueOf(t.Element(), element))
	}
	return a
}

// orNull turns an empty string into NULL.
func orNull(s string) any {
	if s == "" {
		return nil
	}
	return s
}
