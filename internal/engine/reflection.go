package engine

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/binder"
	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/plan"
	"github.com/pggateway/pggateway/optimizer"
	"github.com/pggateway/pggateway/sqlparse"
)

// A Reflection is stored in three places, each a JSON value with a format number: its recipe in a
// property of its table, its state in the summary of the snapshot that a refresh wrote, and an
// entry in the registry. docs/reflections.md describes them.
const (
	reflectionFormat = 1
	reflectionKey    = "pggateway.reflection"
)

// recipe is what CREATE MATERIALIZED VIEW said. It never changes.
type recipe struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	SQL    string `json:"sql"`
	Owner  string `json:"owner"`
	// Settings are those under which the query is read and run.
	Settings map[string]string `json:"settings"`
	// Schemas are those of every table and view that the query named then.
	Schemas []string `json:"schemas"`
	// Types are those of the query's columns.
	Types []string `json:"types"`
}

// formatSettings change what a query's constants and functions mean.
var formatSettings = []string{"timezone", "datestyle", "intervalstyle"}

// reflectionState is what the rows of one snapshot were computed from.
type reflectionState struct {
	Format int `json:"format"`
	// Digest is the definition's. It is empty if the Reflection was left with no data.
	Digest  string        `json:"digest"`
	Sources []sourceState `json:"sources"`
	// Schemas are those of every table and view that the query read.
	Schemas     []string `json:"schemas"`
	RefreshedAt int64    `json:"refreshed-at-ms"`
}

type sourceState struct {
	Schema string `json:"schema"`
	Name   string `json:"name"`
	// An Iceberg table has a Snapshot, and any other a Version.
	Snapshot int64  `json:"snapshot,omitempty"`
	Rows     int64  `json:"rows,omitempty"`
	Version  string `json:"version,omitempty"`
}

func stateOfSource(table catalog.Table) sourceState {
	state := sourceState{Schema: table.Name().Schema, Name: table.Name().Relation}
	if stored, ok := table.(catalog.Stored); ok {
		state.Snapshot, state.Rows = stored.Info().SnapshotID, stored.Info().Rows
	} else {
		state.Version = digestOf(table.Version())
	}
	return state
}

func digestOf(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

// toJSON is for the structs here, which always have a JSON form.
func toJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// reflection is a table that stores one.
type reflection struct {
	table catalog.Stored
	recipe
	// state has Format 0 if the current snapshot is not one that a refresh wrote.
	state reflectionState
}

func isReflection(relation catalog.Relation) bool {
	table, ok := relation.(catalog.Stored)
	return ok && table.Info().Properties[reflectionKey] != ""
}

// asReflection returns nil if the relation is none.
func asReflection(relation catalog.Relation) (*reflection, error) {
	if !isReflection(relation) {
		return nil, nil
	}
	r := &reflection{table: relation.(catalog.Stored)}
	if err := json.Unmarshal([]byte(r.table.Info().Properties[reflectionKey]), &r.recipe); err != nil || r.Format != reflectionFormat {
		return nil, pgerr.New(pgerr.FeatureNotSupported, `the definition of materialized view "%s" is damaged, or was written by a later version`, relation.Name())
	}
	if json.Unmarshal([]byte(r.table.Info().Summary[reflectionKey]), &r.state) != nil || r.state.Format != reflectionFormat {
		r.state = reflectionState{}
	}
	return r, nil
}

// presented returns a Reflection's table as its query's result: without the columns that only serve
// merging, and with the values that are stored as text cast back. It leaves anything else as it is.
func presented(relation catalog.Relation, within *catalog.View) (catalog.Relation, error) {
	r, err := asReflection(relation)
	if r == nil || within != nil && within.ViewName == relation.Name() {
		return relation, err
	}
	name := relation.Name()
	view, items := &catalog.View{ViewName: name, DefaultSchema: name.Schema, Version: r.ID}, []string{}
	for i, column := range relation.Columns()[:min(len(r.Types), len(relation.Columns()))] {
		if column.Type, err = parseType(r.Types[i]); err != nil {
			return nil, err
		}
		view.ViewColumns, items = append(view.ViewColumns, column), append(items, sqlparse.Identifier(column.Name)+"::"+r.Types[i])
	}
	view.SQL = "SELECT " + strings.Join(items, ", ") + " FROM " + sqlparse.Identifier(name.Schema) + "." + sqlparse.Identifier(name.Relation)
	return view, nil
}

// describedTable is a Reflection's table as the catalog describes it: with its query's columns.
type describedTable struct {
	catalog.Stored
	columns []catalog.Column
}

func (t describedTable) Columns() []catalog.Column { return t.columns }

// checkPopulated refuses to read a Reflection that was left with no data.
func checkPopulated(relation catalog.Relation) error {
	if r, _ := asReflection(relation); r != nil && r.state.Format != 0 && r.state.Digest == "" {
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `materialized view "%s" has not been populated`, relation.Name().Relation).
			WithHint("Use the REFRESH MATERIALIZED VIEW command.")
	}
	return nil
}

// definition is a recipe bound to the catalog as it once stood. It is immutable.
type definition struct {
	*optimizer.Definition
	recipe recipe
	// signatures describes each table and view that the query names, apart from its rows.
	signatures map[catalog.Name]string
	// tables are the ones that it reads, in order.
	tables []catalog.Name
	// digest changes with the recipe or any signature.
	digest string
}

func signatureOf(relation catalog.Relation) string {
	var text strings.Builder
	switch r := relation.(type) {
	case nil:
		return ""
	case *catalog.View:
		fmt.Fprintf(&text, "%q %q", r.DefaultSchema, r.SQL)
	case catalog.Stored:
		text.WriteString(r.Info().UUID)
	}
	for _, column := range relation.Columns() {
		if !column.Hidden {
			fmt.Fprintf(&text, " %d %q %s", column.FieldID, column.Name, column.Type)
			for _, field := range column.Type.Fields() {
				fmt.Fprintf(&text, " %q %s", field.Name, field.Type)
			}
		}
	}
	return text.String()
}

// under returns the environment with a recipe's settings.
func (e *environment) under(r recipe) (*environment, error) {
	settings, err := e.settings.withAll(r.Settings)
	if err != nil {
		return nil, err
	}
	other := &environment{session: e.session, settings: settings, style: settings.style, started: e.started, ctx: e.Context()}
	other.style.Now, other.style.Names, other.system.Connection = e.style.Now, &other.system, other
	return other, nil
}

// define binds a recipe. Columns that its query has gained since it was written are left out.
func (e *environment) define(ctx context.Context, r recipe) (*definition, error) {
	env, err := e.under(r)
	if err != nil {
		return nil, err
	}
	statements, err := sqlparse.Parse(r.SQL)
	if err != nil || len(statements) != 1 || statements[0].Node.GetSelectStmt() == nil {
		return nil, pgerr.New(pgerr.InvalidObjectDefinition, "a materialized view's definition is not one query")
	}
	d := &definition{recipe: r, signatures: map[catalog.Name]string{}}
	b := binder.New(binder.Options{Env: env, Lookup: func(name catalog.Name, view *catalog.View) (catalog.Relation, error) {
		relation, err := env.lookup(ctx, name, view)
		if relation == nil {
			return nil, err
		} else if relation.Name().Schema == temporarySchema {
			return nil, pgerr.New(pgerr.FeatureNotSupported, "materialized views must not use temporary tables or views")
		}
		d.signatures[relation.Name()] = signatureOf(relation)
		return presented(relation, view)
	}})
	bound, err := b.Query(statements[0].Node.GetSelectStmt())
	if err != nil {
		return nil, withoutPosition(err)
	}
	if r.Types != nil {
		bound.Outputs = bound.Outputs[:min(len(r.Types), len(bound.Outputs))]
	}
	if d.Definition, err = optimizer.Define(ctx, optimizer.Query{Plan: bound, Env: env}); err != nil {
		return nil, err
	}
	if b.Transient() {
		d.Unusable, d.Incremental = "it holds a constant that depends on when it is read, such as 'today'", false
	}
	for _, table := range tablesOf(bound.Root) {
		d.tables = append(d.tables, table.Name())
	}
	parts := []string{r.SQL}
	for name, signature := range d.signatures {
		parts = append(parts, fmt.Sprintf("%q %q %s", name.Schema, name.Relation, signature))
	}
	slices.Sort(parts)
	d.digest = digestOf(strings.Join(parts, "\n"))
	return d, nil
}

// tablesOf lists the tables that a tree reads, each once.
func tablesOf(root plan.Node) (tables []catalog.Table) {
	plan.Walk(root, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok && !slices.ContainsFunc(tables, func(t catalog.Table) bool { return t.Name() == scan.Table.Name() }) {
			tables = append(tables, scan.Table)
		}
	})
	return tables
}

func (d *definition) schemas() (schemas []string) {
	for name := range maps.Keys(d.signatures) {
		schemas = append(schemas, name.Schema)
	}
	slices.Sort(schemas)
	return slices.Compact(schemas)
}

// freshness compares a Reflection with its sources. It returns nil, and why, unless each source is
// as it was at the refresh or still has the snapshot that the refresh read.
func (e *environment) freshness(ctx context.Context, r *reflection, d *definition) (stored *optimizer.Stored, stale string, err error) {
	switch {
	case r.state.Format == 0:
		return nil, "its table has been written by something other than a refresh", nil
	case r.state.Digest == "":
		return nil, "it has not been populated", nil
	case r.state.Digest != d.digest || len(r.state.Sources) != len(d.tables) || !r.stores(d):
		return nil, "a table or view that it reads has been altered or replaced since its refresh", nil
	}
	current := map[catalog.Name]catalog.Relation{}
	for name, signature := range d.signatures {
		if current[name], err = e.lookup(ctx, name, nil); err != nil || signatureOf(current[name]) != signature {
			return nil, name.String() + " has been altered or replaced since its refresh", err
		}
	}
	stored = &optimizer.Stored{Table: r.table, Sources: map[catalog.Name]optimizer.Source{}}
	for i, name := range d.tables {
		source, then := optimizer.Source{Current: current[name].(catalog.Table)}, r.state.Sources[i]
		if stateOfSource(source.Current) != then {
			if source.Before, source.Appended, err = e.splitAt(ctx, source.Current, then); source.Before == nil {
				return nil, name.String() + " has changed since its refresh", err
			}
		}
		stored.Sources[name] = source
	}
	return stored, "", nil
}

// stores reports whether the table has the columns that a definition needs.
func (r *reflection) stores(d *definition) bool {
	columns := slices.DeleteFunc(slices.Clone(r.table.Columns()), func(c catalog.Column) bool { return c.Hidden })
	return slices.EqualFunc(columns, d.Columns, func(a, b catalog.Column) bool { return a.Type.Equal(b.Type) })
}

// splitAt returns a table as it was, if that can still be read, and the rows appended since, if
// nothing else has happened to it.
func (e *environment) splitAt(ctx context.Context, table catalog.Table, then sourceState) (before, appended catalog.Table, err error) {
	stored, ok := table.(catalog.Stored)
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
	// The snapshot may have expired. It keeps its id when its commit is retried over another, so its
	// rows are compared too.
	old, _ := e.lookup(ctx, catalog.Name{Schema: then.Schema, Relation: fmt.Sprintf("%s@%d", then.Name, then.Snapshot)}, nil)
	if before, ok := old.(catalog.Stored); ok && before.Info().Rows == then.Rows && signatureOf(before) == signatureOf(table) {
		return before, appended, nil
	}
	return nil, nil, nil
}
