package reflection

import (
	"context"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/views"
	"github.com/pggateway/pggateway/optimizer/matview"
)

// The candidates of this file are for asking the optimizer what it would do. A plan that uses one must not be run.

// Suppose returns a Reflection of a query as a candidate, as if it had been made and had so many rows from so many sourceRows.
func (s *Store) Suppose(ctx context.Context, name catalog.Name, q views.Query, rows, sourceRows int64) (matview.Reflection, error) {
	view := &catalog.View{DefaultSchema: name.Schema}
	if err := q.Store(s.Context, view); err != nil {
		return matview.Reflection{}, err
	}
	r := recipe{SQL: view.SQL, DefaultSchema: view.DefaultSchema, Sources: view.Sources, Settings: map[string]string{}}
	r.Layout = matview.LatestLayout
	for _, setting := range recipeSettings {
		r.Settings[setting] = s.Settings.Get(setting)
	}
	d, err := s.define(ctx, r)
	if err != nil {
		return matview.Reflection{}, err
	}
	name = name.In(s.Server.Database)
	return s.asFresh(ctx, name, d, &supposedTable{name: name, columns: d.Columns, rows: rows, sourceRows: sourceRows})
}

// AsIfRefreshed returns the stale Reflections that might serve a query of some tables, as candidates that are fresh.
func (s *Store) AsIfRefreshed(ctx context.Context, tables []catalog.Table) (found []matview.Reflection) {
	for _, entry := range s.entriesOn(ctx, tables) {
		// One that cannot be loaded cannot be refreshed either.
		d, _ := s.definitionOf(ctx, entry)
		r, _ := s.load(ctx, entry)
		if d == nil || r == nil || !s.mayBeServedBy(ctx, d) || !r.stores(d) || d.differingSetting(s.Settings) != "" {
			continue
		}
		if state, _ := s.describeFreshness(ctx, r); state != "stale" {
			continue
		}
		if candidate, err := s.asFresh(ctx, entry.name().In(s.Server.Database), d, r.Table); err == nil {
			found = append(found, candidate)
		}
	}
	return found
}

func (s *Store) asFresh(ctx context.Context, name catalog.Name, d *definition, table catalog.Table) (matview.Reflection, error) {
	stored := &matview.Stored{Table: table, Sources: map[catalog.Name]matview.Source{}}
	for _, source := range d.tables {
		relation, err := s.Lookup(ctx, source, nil)
		if err != nil {
			return matview.Reflection{}, err
		}
		current, isTable := relation.(catalog.Table)
		if !isTable {
			return matview.Reflection{}, pgerr.New(pgerr.UndefinedTable, `relation "%s" does not exist`, source)
		}
		stored.Sources[source] = matview.Source{Current: current}
	}
	return matview.Reflection{Name: name, Definition: d.Definition, Open: func() (*matview.Stored, string) { return stored, "" }}, nil
}

// supposedTable tells the estimator its size, and has no rows to read.
type supposedTable struct {
	name             catalog.Name
	columns          []catalog.Column
	rows, sourceRows int64
}

// SupposedValueBytes is what a value is taken to need in a file.
const SupposedValueBytes = 3

func (t *supposedTable) Name() catalog.Name        { return t.name }
func (t *supposedTable) Columns() []catalog.Column { return t.columns }
func (t *supposedTable) Version() string           { return t.name.String() }
func (t *supposedTable) NodeType() string          { return "Supposed Scan" }

func (t *supposedTable) Scan(context.Context, catalog.ScanRequest) (catalog.Scan, error) {
	return nil, pgerr.New(pgerr.InternalError, `"%s" has not been made`, t.name)
}

func (t *supposedTable) Zones(_ context.Context, columns []catalog.ScanColumn, visit func(*catalog.Zone) bool) error {
	sizes := slices.Repeat([]catalog.ColumnSize{{Bytes: t.rows * SupposedValueBytes, Nulls: -1}}, len(columns))
	for i, column := range columns {
		if t.columns[column.Index].Type.Kind == types.KindBytea {
			// A set or a sketch has a header, and at worst a member for each of the source's rows.
			const headerBytes = 32
			sizes[i].Bytes = t.rows*headerBytes + t.sourceRows*SupposedValueBytes
		}
	}
	visit(&catalog.Zone{Kind: catalog.File, Bounds: make(prune.Zone, len(columns)), Rows: t.rows, Files: 1, Sizes: sizes})
	return nil
}
