package binder

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// scope holds the names that one part of a query can see. A name that is not found here is looked up in parent.
type scope struct {
	parent    *scope
	relations []*relation
	ctes      []*cte
	// level is the SELECT that the relations belong to.
	level *level
	// hasArguments marks the scope of a stored function, whose one relation belongs to no query.
	hasArguments bool
}

func newLevel(parent *scope) *scope { return &scope{parent: parent, level: &level{}} }

// seeing returns a scope of the same SELECT with other relations.
func (s *scope) seeing(relations []*relation) *scope {
	return &scope{parent: s.parent, relations: relations, level: s.level}
}

// relation is a FROM item.
type relation struct {
	// name is empty for a join or subquery without an alias, and schema is empty under any alias.
	name, schema string
	// table is the table's own name, if an alias hides it.
	table   string
	columns []namedColumn
	// qualifiedOnly is set once a join shows the relation's columns as its own. A bare name then finds the join's
	// column, and only a qualified name finds this relation's.
	qualifiedOnly bool
	// present, if set, is NULL in the rows where an outer join found no row of the relation.
	present *expr.Column
	// scalar marks a function whose whole-row value is its one column.
	scalar bool
}

type namedColumn struct {
	name string
	// declared is the table's own name for the column, if an alias has hidden that.
	declared string
	value    expr.Expr
	hidden   bool
	// key marks a column of the table's primary key.
	key bool
	// need is set for a column of a table or a view. A reference adds the column's position there to it.
	need     *plan.Need
	position int
}

func (r *relation) visible() []namedColumn {
	return slices.DeleteFunc(slices.Clone(r.columns), func(c namedColumn) bool { return c.hidden })
}

// maxNameBytes is the length to which the parser truncates an identifier.
const maxNameBytes = 63

// answersTo reports whether the identifier written refers to name, allowing for the parser's truncation.
func answersTo(name, written string) bool {
	if len(name) > maxNameBytes {
		cut := maxNameBytes
		for !utf8.RuneStart(name[cut]) {
			cut--
		}
		name = name[:cut]
	}
	return name == written
}

// find returns nil if there is no such column.
func (r *relation) find(name string, location int32) (found *namedColumn) {
	for i, column := range r.columns {
		if answersTo(column.name, name) {
			if found != nil {
				panic(ambiguous(name, location))
			}
			found = &r.columns[i]
		}
	}
	return found
}

func ambiguous(name string, location int32) failure {
	return errorAt(location, pgerr.AmbiguousColumn, `column reference "%s" is ambiguous`, name)
}

// findHere looks a bare name up without going to outer queries.
func (s *scope) findHere(name string, location int32) (found *namedColumn, owner *relation) {
	for _, r := range s.relations {
		if r.qualifiedOnly {
			continue
		}
		if column := r.find(name, location); column != nil {
			if found != nil {
				panic(ambiguous(name, location))
			}
			found, owner = column, r
		}
	}
	return found, owner
}

// findRelation looks up a qualifier: a name, perhaps after a schema and a database.
func (s *scope) findRelation(qualifier []string, location int32) *relation {
	name := qualifier[len(qualifier)-1]
	for ; s != nil; s = s.parent {
		var found *relation
		for _, r := range s.relations {
			if answersTo(r.name, name) && (len(qualifier) == 1 || r.schema == qualifier[len(qualifier)-2]) {
				if found != nil {
					panic(errorAt(location, pgerr.AmbiguousAlias, `table reference "%s" is ambiguous`, name))
				}
				found = r
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

func (s *scope) relationNamed(qualifier []string, location int32) *relation {
	if r := s.findRelation(qualifier, location); r != nil {
		return r
	}
	name := qualifier[len(qualifier)-1]
	for ; s != nil; s = s.parent {
		for _, r := range s.relations {
			if r.table == name && r.name != name {
				panic(errorAt(location, pgerr.UndefinedTable, `invalid reference to FROM-clause entry for table "%s"`, name).
					hint(`Perhaps you meant to reference the table alias "%s".`, r.name))
			}
		}
	}
	panic(errorAt(location, pgerr.UndefinedTable, `missing FROM-clause entry for table "%s"`, name))
}

func (b *Binder) columnRef(ref *pg.ColumnRef, s *scope) expr.Expr {
	parts := names(ref.Fields)
	qualifier := parts[:len(parts)-1]
	name := parts[len(parts)-1]
	if len(parts) > 4 {
		panic(errorAt(ref.Location, pgerr.SyntaxError, "improper qualified name (too many dotted names): %s", strings.Join(parts, ".")))
	}
	if len(qualifier) > 0 {
		r := s.relationNamed(qualifier, ref.Location)
		if endsInStar(ref.Fields) {
			return b.wholeRow(r, ref.Location)
		}
		if column := r.find(name, ref.Location); column != nil {
			return b.noteReference(*column, r, ref.Location)
		}
		refuseSystemColumn([]*relation{r}, name, ref.Location)
		panic(suggest(errorAt(ref.Location, pgerr.UndefinedColumn, "column %s.%s does not exist", r.name, name), s, r.name, name))
	}
	for outer := s; outer != nil; outer = outer.parent {
		if column, owner := outer.findHere(name, ref.Location); column != nil {
			return b.noteReference(*column, owner, ref.Location)
		}
	}
	if r := s.findRelation(parts, ref.Location); r != nil && name != "" {
		return b.wholeRow(r, ref.Location)
	}
	refuseSystemColumn(s.relations, name, ref.Location)
	panic(suggest(errorAt(ref.Location, pgerr.UndefinedColumn, `column "%s" does not exist`, name), s, "", name))
}

var systemColumns = []string{"ctid", "xmin", "xmax", "cmin", "cmax", "tableoid"}

// refuseSystemColumn fails if a name that was not found is that of a column which every table has in PostgreSQL.
func refuseSystemColumn(relations []*relation, name string, location int32) {
	isNamed := func(r *relation) bool { return r.schema != "" || r.table != "" }
	if slices.Contains(systemColumns, name) && slices.ContainsFunc(relations, isNamed) {
		panic(unsupported(location, "the system column %s", name))
	}
}

func endsInStar(nodes []*pg.Node) bool {
	return len(nodes) > 0 && nodes[len(nodes)-1].GetAStar() != nil
}

// noteReference copies a column for one reference to it, and records under the copy's address where the reference was
// written. Errors use that to point at the right place.
func (b *Binder) noteReference(named namedColumn, owner *relation, location int32) expr.Expr {
	named.noteRead()
	column, ok := named.value.(*expr.Column)
	if !ok {
		return named.value
	}
	own := *column
	name := named.name
	if owner.name != "" {
		name = owner.name + "." + name
	}
	b.references[&own] = reference{name: name, location: location}
	return &own
}

func (b *Binder) wholeRow(r *relation, location int32) expr.Expr {
	if r.scalar {
		return r.columns[0].value
	}
	var (
		fields, aliases []types.Field
		values          []expr.Expr
	)
	for _, column := range r.visible() {
		fields = append(fields, types.Field{Name: cmp.Or(column.declared, column.name), Type: column.value.Type()})
		aliases = append(aliases, types.Field{Name: column.name, Type: column.value.Type()})
		values = append(values, b.noteReference(column, r, location))
	}
	row := r.rowOf(fields, values)
	setEntry(&b.aliasedRows, row, r.rowOf(aliases, values))
	return row
}

func (r *relation) rowOf(fields []types.Field, values []expr.Expr) expr.Expr {
	row := &expr.Call{Function: function.MakeRow, Args: values, T: types.RecordOf(fields)}
	if r.present != nil {
		return expr.If(r.present, row, expr.Null(row.T))
	}
	return row
}

// owns reports whether any of the columns comes from one of the scope's relations.
func (s *scope) owns(columns expr.ColumnSet) bool {
	for _, r := range s.relations {
		for _, column := range r.columns {
			if expr.Columns(column.value).Intersects(columns) {
				return true
			}
		}
	}
	return false
}
