package reflection

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/access"
	"github.com/pggateway/pggateway/optimizer/matview"
)

// A Reflection is stored in three places, each a JSON value with a format number: its recipe in a
// property of its table, its state in the summary of the snapshot that a refresh wrote, and an
// entry in the registry. docs/reflections.md describes them.
const (
	format      = 1
	propertyKey = catalog.OwnPrefix + "reflection"
)

// recipe is what CREATE MATERIALIZED VIEW said. Only the renaming of a source changes it.
type recipe struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	SQL    string `json:"sql"`
	Owner  string `json:"owner"`
	// DefaultSchema and Sources are as a view's.
	DefaultSchema string           `json:"default-schema"`
	Sources       []catalog.Source `json:"sources"`
	// Settings are those under which the query is read and run.
	Settings map[string]string `json:"settings"`
	// Schemas are those of every table and view that the query named then.
	Schemas []string `json:"schemas"`
	// Types are those of the query's columns.
	Types []catalog.TypeID `json:"types"`
	// Layout says which hidden columns follow those.
	Layout matview.Layout `json:"layout,omitempty"`
}

// Query returns the defining query as a view's.
func (r recipe) Query() *catalog.View {
	return &catalog.View{SQL: r.SQL, DefaultSchema: r.DefaultSchema, Sources: r.Sources}
}

// refreshState is what the rows of one snapshot were computed from.
type refreshState struct {
	Format int `json:"format"`
	// Digest is the definition's. It is empty if the Reflection was left with no data.
	Digest  string        `json:"digest"`
	Sources []sourceState `json:"sources"`
	// Schemas are those of every table and view that the query read.
	Schemas     []string `json:"schemas"`
	RefreshedAt int64    `json:"refreshed-at-ms"`
	// Transient says that the refresh read some text, such as 'today', as a time relative to its own.
	Transient bool `json:"transient,omitempty"`
}

const transientRows = "it casts text such as 'now' or 'today' to a time, which depends on when it is read"

type sourceState struct {
	Schema string `json:"schema"`
	Name   string `json:"name"`
	// An Iceberg table has a Snapshot, and any other a Version.
	Snapshot int64  `json:"snapshot,omitempty"`
	Version  string `json:"version,omitempty"`
}

func stateOfSource(table catalog.Table) sourceState {
	state := sourceState{Schema: table.Name().Schema, Name: table.Name().Relation}
	if stored, ok := table.(catalog.Stored); ok {
		state.Snapshot = stored.Info().SnapshotID
	} else {
		state.Version = digestOf(table.Version())
	}
	return state
}

func digestOf(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

// Reflection is a table that stores one.
type Reflection struct {
	Table catalog.Stored
	recipe
	// state has Format 0 if the current snapshot is not one that a refresh wrote.
	state refreshState
}

// Is reports whether a relation is a Reflection's table.
func Is(relation catalog.Relation) bool {
	table, ok := relation.(catalog.Stored)
	return ok && table.Info().Properties[propertyKey] != ""
}

func errUnknownRecipe(name catalog.Name) error {
	return pgerr.New(pgerr.FeatureNotSupported, `the definition of materialized view "%s" is damaged, or was written by a later version`, name)
}

// asReflection returns nil if the relation is none.
func asReflection(relation catalog.Relation) (*Reflection, error) {
	if !Is(relation) {
		return nil, nil
	}
	r := &Reflection{Table: relation.(catalog.Stored)}
	if err := json.Unmarshal([]byte(r.Table.Info().Properties[propertyKey]), &r.recipe); err != nil || r.Format != format ||
		r.Layout > matview.LatestLayout {
		return nil, errUnknownRecipe(relation.Name())
	}
	if json.Unmarshal([]byte(r.Table.Info().Summary[propertyKey]), &r.state) != nil || r.state.Format != format {
		r.state = refreshState{}
	}
	return r, nil
}

// AsResult returns a Reflection's table as its query's result: without the columns that only serve
// merging, and with the values that are stored as text cast back. It leaves anything else as it is.
func AsResult(relation catalog.Relation) (catalog.Relation, error) {
	r, err := asReflection(relation)
	if r == nil {
		return relation, err
	}
	view := &catalog.View{ViewName: relation.Name(), Over: r.Table, Version: r.ID}
	for i, column := range relation.Columns()[:min(len(r.Types), len(relation.Columns()))] {
		t, known := r.Types[i].Type()
		if !known {
			return nil, errUnknownRecipe(relation.Name())
		}
		column.Type = t.WithCollation(column.Type.Collation())
		view.ViewColumns = append(view.ViewColumns, column)
	}
	return view, nil
}

// AsDescribed returns a Reflection's table as pg_catalog describes it: a table, with its query's columns.
func AsDescribed(relation catalog.Relation) (catalog.Relation, error) {
	result, err := AsResult(relation)
	if err != nil || result == relation {
		return result, err
	}
	return describedTable{relation.(catalog.Stored), result.Columns()}, nil
}

type describedTable struct {
	catalog.Stored
	columns []catalog.Column
}

func (t describedTable) Columns() []catalog.Column { return t.columns }

// CheckPopulated refuses to read a Reflection that was left with no data.
func CheckPopulated(relation catalog.Relation) error {
	if r, _ := asReflection(relation); r != nil && r.state.Format != 0 && r.state.Digest == "" {
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `materialized view "%s" has not been populated`, relation.Name().Relation).
			WithHint("Use the REFRESH MATERIALIZED VIEW command.")
	}
	return nil
}

// freshness compares a Reflection with its sources. It returns nil, and why, unless each source is
// as it was at the refresh or still has the snapshot that the refresh read.
func (s *Store) freshness(ctx context.Context, r *Reflection, d *definition) (stored *matview.Stored, stale string, err error) {
	switch {
	case r.state.Format == 0:
		return nil, "its table has been written by something other than a refresh", nil
	case r.state.Digest == "":
		return nil, "it has not been populated", nil
	case r.state.Transient:
		return nil, transientRows, nil
	case r.state.Digest != d.digest || len(r.state.Sources) != len(d.tables) || !r.stores(d):
		return nil, "a table or view that it reads has been altered or replaced since its refresh", nil
	}
	current := map[catalog.Name]catalog.Relation{}
	for name, signature := range d.signatures {
		if current[name], err = s.Lookup(access.InView(ctx), name, nil); err != nil || signatureOf(current[name]) != signature {
			return nil, name.String() + " has been altered or replaced since its refresh", err
		}
	}
	stored = &matview.Stored{Table: r.Table, Sources: map[catalog.Name]matview.Source{}}
	for i, name := range d.tables {
		source := matview.Source{Current: current[name].(catalog.Table)}
		then := r.state.Sources[i]
		if stateOfSource(source.Current) != then {
			source.Before, source.Appended, err = s.splitAt(ctx, source.Current, then)
			if source.Before == nil {
				return nil, name.String() + " has changed since its refresh", err
			}
			if now, ok := source.Current.(catalog.Versioned); ok && source.Appended == nil && then.Snapshot != 0 {
				source.Difference = now.DifferenceFrom(source.Before.(catalog.Versioned))
			}
		}
		stored.Sources[name] = source
	}
	return stored, "", nil
}

// stores reports whether the table has the columns that a definition needs.
func (r *Reflection) stores(d *definition) bool {
	return slices.EqualFunc(catalog.VisibleColumns(r.Table), d.Columns, func(a, b catalog.Column) bool { return a.Type.Equal(b.Type) }) &&
		slices.Equal(r.Types, d.resultTypes())
}

// splitAt returns a table as it was, if that can still be read, and the rows appended since, if
// nothing else has happened to it.
func (s *Store) splitAt(ctx context.Context, table catalog.Table, then sourceState) (before, appended catalog.Table, err error) {
	stored, ok := table.(catalog.Versioned)
	if !ok {
		return nil, nil, nil
	}
	if appended, err = stored.AppendedSince(ctx, then.Snapshot); err != nil {
		return nil, nil, err
	}
	if then.Snapshot == 0 {
		before, err = stored.AppendedSince(ctx, stored.Info().SnapshotID)
		return before, appended, err
	}
	// The snapshot may have expired, or have been made again under a new id as its transaction committed.
	if before := stored.RowsAt(then.Snapshot); before != nil {
		return before, appended, nil
	}
	return nil, nil, nil
}
