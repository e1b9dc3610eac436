package binder

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/dialect"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// Resolution records what the names and literals in one query's text referred to. It does not cover the text of the
// views that the query reads. Each map is keyed by a location in the text.
type Resolution struct {
	// Relations has the names that meant a table or view, and not a CTE.
	Relations map[int32]catalog.Relation
	// Functions has the calls that meant stored functions.
	Functions map[int32]*catalog.View
	// Literals has the values that each string was read as.
	Literals map[int32][]*expr.Const
	// Sources have their Database, whichever it is.
	Sources []catalog.Source
	// Used has the columns that the query, or a view under it, refers to.
	Used expr.ColumnSet

	// depth is the length of Binder.views while the query's own text is being bound.
	depth int
	named []namedRelation
}

type namedRelation struct {
	relation catalog.Relation
	columns  []namedColumn
}

// Definition returns a view's query in PostgreSQL's SQL.
func (b *Binder) Definition(view *catalog.View) (string, error) {
	if view.Foreign == nil {
		return view.SQL, nil
	}
	return dialect.Translate(view, func(name catalog.Name) (catalog.Relation, error) { return b.options.Lookup(name, view) })
}

// Resolve binds a query that is to be stored, or the stored query of within if that is not nil.
func (b *Binder) Resolve(statement *pg.SelectStmt, within *catalog.View) (*plan.Plan, *Resolution, error) {
	if within != nil {
		b.views = append(b.views, within)
	}
	r := &Resolution{Relations: map[int32]catalog.Relation{}, Literals: map[int32][]*expr.Const{}, depth: len(b.views)}
	b.resolution = r
	bound, err := b.Query(statement)
	if err != nil {
		return nil, nil, err
	}
	for column := range b.references {
		r.Used.Add(column.ID)
	}
	for _, named := range r.named {
		r.addSource(named)
	}
	return bound, r, nil
}

func (r *Resolution) addSource(named namedRelation) {
	name := named.relation.Name()
	known := slices.IndexFunc(r.Sources, func(s catalog.Source) bool { return s.Relation() == name })
	if known < 0 {
		known = len(r.Sources)
		r.Sources = append(r.Sources, catalog.Source{Database: name.Database, Schema: name.Schema, Name: name.Relation})
	}
	source := &r.Sources[known]
	if table, stored := named.relation.(catalog.Stored); stored {
		source.UUID = table.Info().UUID
	}
	source.Width = 0
	for i, column := range named.relation.Columns() {
		c := catalog.SourceColumn{Name: column.Name, FieldID: column.FieldID, HasLists: column.HasLists}
		if !column.Hidden {
			source.Width++
			c.Position = source.Width
		}
		if expr.Columns(named.columns[i].value).Intersects(r.Used) && !slices.Contains(source.Columns, c) {
			source.Columns = append(source.Columns, c)
		}
	}
}

func (b *Binder) resolving() bool { return b.resolution != nil && b.resolution.depth == len(b.views) }

func (b *Binder) noteLiteral(location int32, value any, t types.Type) {
	if b.resolving() {
		b.resolution.Literals[location] = append(b.resolution.Literals[location], &expr.Const{Value: value, T: t})
	}
}

// asFirstSeen returns a relation's columns with the names and positions that they had when the view being bound was
// created. Columns that the view does not use become nameless placeholders, so that a list of column aliases still
// lines up.
func (b *Binder) asFirstSeen(found catalog.Relation, columns []namedColumn, location int32) []namedColumn {
	if b.resolving() {
		b.resolution.Relations[location] = found
		b.resolution.named = append(b.resolution.named, namedRelation{found, columns})
	}
	if len(b.views) == 0 {
		return columns
	}
	view := b.views[len(b.views)-1]
	i := view.FindSource(found.Name())
	if i < 0 {
		return columns
	}
	source := &view.Sources[i]
	seen := make([]namedColumn, source.Width)
	unused := expr.Null(types.Text)
	for i := range seen {
		// SQL cannot spell this name, and it is unique, so no NATURAL join matches it.
		seen[i] = namedColumn{name: "\x00" + strconv.Itoa(b.tables) + "." + strconv.Itoa(i), value: unused}
	}
	for _, wanted := range source.Columns {
		i := source.Locate(found, wanted)
		if i < 0 {
			panic(errorAt(location, pgerr.UndefinedColumn, `column "%s" of relation "%s" no longer exists`, wanted.Name, source.Name))
		}
		checkLists(found.Columns()[i], wanted, location)
		column := columns[i]
		column.name = wanted.Name
		if column.hidden {
			seen = append(seen, column)
		} else {
			seen[wanted.Position-1] = column
		}
	}
	return seen
}
