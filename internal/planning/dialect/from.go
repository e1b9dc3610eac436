package dialect

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// source is a translated FROM item.
type source struct {
	sql       string
	relations []relation
	columns   []column
}

// from translates a FROM list, and adds its names to s.
func (t *translator) from(items []*pg.Node, s *scope) string {
	var texts []string
	for i, item := range items {
		if i > 0 && t.engine != trino {
			t.checkAfterComma(item.GetJoinExpr())
		}
		next := t.fromItem(item, s)
		s.relations = slices.Concat(s.relations, next.relations)
		s.columns = slices.Concat(s.columns, next.columns)
		texts = append(texts, next.sql)
	}
	return strings.Join(texts, ", ")
}

// checkAfterComma refuses the joins for which it matters whether a comma binds as tightly as JOIN, as it does in Spark.
func (t *translator) checkAfterComma(join *pg.JoinExpr) {
	for ; join != nil; join = join.Larg.GetJoinExpr() {
		if join.Jointype == pg.JoinType_JOIN_RIGHT || join.Jointype == pg.JoinType_JOIN_FULL || join.UsingClause != nil {
			panic(t.refusal("a right join, a full join or USING after a comma"))
		}
	}
}

// fromItem translates one item. before has the items to its left.
func (t *translator) fromItem(item *pg.Node, before *scope) source {
	switch n := item.Node.(type) {
	case *pg.Node_RangeVar:
		return t.named(n.RangeVar, before)
	case *pg.Node_JoinExpr:
		return t.join(n.JoinExpr, before)
	case *pg.Node_RangeFunction:
		return t.unnest(n.RangeFunction, before)
	case *pg.Node_RangeSubselect:
		outer, prefix := before.parent, ""
		if n.RangeSubselect.Lateral {
			outer, prefix = before, "LATERAL "
		}
		sql, columns := t.asFromItem(t.query(n.RangeSubselect.Subquery.GetSelectStmt(), outer))
		return t.aliased(prefix+sql, relation{columns: columns}, n.RangeSubselect.Alias)
	}
	panic(t.refusal("%s", constructName(item)))
}

// asFromItem returns a query as an item of FROM, and its columns as they are then referred to.
func (t *translator) asFromItem(q query) (string, []column) {
	alias := t.newName()
	return "(" + q.sql + ") " + alias, q.under(alias)
}

// joinWords start a clause in some engine, and PostgreSQL's grammar would take them for an alias.
var joinWords = strings.Fields(
	"anti semi asof any all global positional paste array minus qualify pivot unpivot sample straight_join")

func (t *translator) aliased(sql string, r relation, alias *pg.Alias) source {
	if alias != nil {
		if t.engine != trino && slices.Contains(joinWords, alias.Aliasname) {
			panic(t.refusal("%s", strings.ToUpper(alias.Aliasname)))
		}
		r = relation{name: alias.Aliasname, columns: t.renamed(r.columns, alias.Colnames)}
	}
	return source{sql: sql, relations: []relation{r}, columns: r.columns}
}

func (t *translator) renamed(columns []column, aliases []*pg.Node) []column {
	if aliases != nil && len(aliases) != len(columns) {
		panic(t.refusal("a list of %d aliases for %d columns", len(aliases), len(columns)))
	}
	columns = slices.Clone(columns)
	for i, name := range names(aliases) {
		columns[i].name = name
	}
	return columns
}

func (t *translator) named(n *pg.RangeVar, s *scope) source {
	if !n.Inh {
		panic(t.refusal("ONLY"))
	}
	alias := t.newName()
	for level := s; level != nil && n.Schemaname == ""; level = level.parent {
		for _, c := range level.ctes {
			if sameName(c.name, n.Relname) {
				return t.aliased(c.sql+" "+alias, relation{name: c.name, columns: c.under(alias)}, n.Alias)
			}
		}
	}
	name, found := t.table(t.writtenName(n.Location))
	r := relation{schema: name.Schema, name: name.Relation}
	_, isView := found.(*catalog.View)
	for _, c := range found.Columns() {
		if c.Hidden {
			continue
		}
		v := typed(c.Type, "%s.%s", alias, types.QuoteIdentifier(c.Name))
		if !isView {
			v.zone = utcZone
		}
		if c.Type.Kind == types.KindNumeric && c.Type.Mod == types.NoMod && c.Scale != nil {
			v = v.as(decimal(maxDigits, *c.Scale))
		}
		r.columns = append(r.columns, column{c.Name, stored(v)})
	}
	text := types.QuoteIdentifier(name.Schema) + "." + types.QuoteIdentifier(name.Relation)
	if name.Database != "" {
		text = types.QuoteIdentifier(name.Database) + "." + text
	}
	return t.aliased(text+" "+alias, r, n.Alias)
}

func (t *translator) isOurs(catalogName string) bool {
	return slices.ContainsFunc(t.view.Foreign.OwnCatalogs, func(own string) bool { return strings.EqualFold(own, catalogName) })
}

// ownSchemas hold the gateway's relations, and not what another engine has under the same names.
var ownSchemas = strings.Fields("information_schema pg_catalog pg_temp pg_temp_1 pggateway")

// table finds what a name of one to three parts means.
func (t *translator) table(parts []string) (catalog.Name, catalog.Relation) {
	parts = append([]string{t.view.Foreign.DefaultCatalog, t.view.DefaultSchema}[:3-len(parts)], parts...)
	written := catalog.Name{Schema: parts[1], Relation: parts[2]}
	if parts[0] != "" && !t.isOurs(parts[0]) {
		written.Database = strings.ToLower(parts[0])
	}
	lower := catalog.Name{Database: written.Database, Schema: strings.ToLower(parts[1]), Relation: strings.ToLower(parts[2])}
	if slices.Contains(ownSchemas, lower.Schema) || strings.ContainsAny(lower.Relation, "$@") {
		panic(t.refusal("the system table %q", written))
	}
	found := t.mustLookUp(lower)
	if t.engine != trino && written != lower {
		if exact := t.mustLookUp(written); exact != nil && found != nil {
			panic(t.refusal("the name %q, which two tables have apart from its case,", written))
		} else if exact != nil {
			return written, exact
		}
	}
	if found == nil {
		panic(failure{pgerr.New(pgerr.UndefinedTable, `relation "%s" does not exist`, written)})
	}
	return lower, found
}

func (t *translator) mustLookUp(name catalog.Name) catalog.Relation {
	found, err := t.lookup(name)
	if errors.Is(err, catalog.ErrNoDatabase) {
		err = pgerr.Unsupported("%s", t.inView(fmt.Sprintf("a table of the catalog %q", name.Database))).
			WithHint("If that is the engine's name for this catalog, list it in the catalog property %s.", catalog.AliasesProperty)
	}
	if err != nil {
		panic(failure{err})
	}
	return found
}

var joinKinds = map[pg.JoinType]string{
	pg.JoinType_JOIN_INNER: "JOIN", pg.JoinType_JOIN_LEFT: "LEFT JOIN",
	pg.JoinType_JOIN_RIGHT: "RIGHT JOIN", pg.JoinType_JOIN_FULL: "FULL JOIN",
}

func (t *translator) join(n *pg.JoinExpr, before *scope) source {
	t.only(n, "jointype", "larg", "rarg", "quals", "using_clause")
	left := t.fromItem(n.Larg, before)
	right := t.fromItem(n.Rarg, &scope{
		parent:    before.parent,
		relations: slices.Concat(before.relations, left.relations),
		columns:   slices.Concat(before.columns, left.columns),
	})
	both := source{relations: slices.Concat(left.relations, right.relations), columns: slices.Concat(left.columns, right.columns)}
	condition := "true"
	if n.Quals != nil {
		condition = t.condition(n.Quals, &scope{parent: before.parent, relations: both.relations, columns: both.columns}).sql
	} else if n.UsingClause != nil {
		condition = t.using(n, left, right, &both)
	}
	both.sql = fmt.Sprintf("(%s %s %s ON %s)", left.sql, joinKinds[n.Jointype], right.sql, condition)
	return both
}

// using returns the condition of a join with USING, and puts one column for each key before the others.
func (t *translator) using(n *pg.JoinExpr, left, right source, both *source) string {
	keys := names(n.UsingClause)
	isKey := func(c column) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return sameName(key, c.name) })
	}
	var (
		conditions []string
		merged     []column
	)
	for _, key := range keys {
		a, inLeft := t.find(left.columns, key)
		b, inRight := t.find(right.columns, key)
		if !inLeft || !inRight {
			panic(t.refusal("USING with %q, which is no column,", key))
		}
		conditions = append(conditions, t.compare("=", a, b).sql)
		sides := t.unify("USING", a, b)
		v := sides[0]
		switch n.Jointype {
		case pg.JoinType_JOIN_RIGHT:
			v = sides[1]
		case pg.JoinType_JOIN_FULL:
			v = like(sides, "coalesce(%s)", joined(sides))
		}
		merged = append(merged, column{key, v})
	}
	both.columns = append(merged, slices.DeleteFunc(both.columns, isKey)...)
	// Trino has no key under a relation's name, so its t.* leaves the keys out.
	for i := 0; i < len(both.relations) && t.engine == trino; i++ {
		both.relations[i].columns = slices.DeleteFunc(slices.Clone(both.relations[i].columns), isKey)
	}
	return strings.Join(conditions, " AND ")
}

// unnest translates Trino's UNNEST of one array of scalars.
func (t *translator) unnest(n *pg.RangeFunction, before *scope) source {
	t.only(n, "functions", "alias", "ordinality")
	call := n.Functions[0].GetList().GetItems()[0].GetFuncCall()
	name := cmp.Or(functionName(call), "a key word")
	if t.engine != trino || name != "unnest" || len(call.Args) != 1 {
		panic(t.refusal("%s in FROM", name))
	}
	array := t.expression(call.Args[0], before)
	alias := t.newName()
	if !array.is(types.KindArray) || !(value{t: array.t.Element()}).isScalar() {
		panic(t.refusal("unnest of %s", array.t))
	}
	columns := []column{{value: value{sql: alias + ".c1", t: array.t.Element(), zone: array.zone}}}
	if n.Ordinality {
		columns = append(columns, column{value: typed(types.Int8, "%s.c2", alias)})
		return t.aliased(fmt.Sprintf("unnest(%s) WITH ORDINALITY %s (c1, c2)", array, alias), relation{columns: columns}, n.Alias)
	}
	return t.aliased(fmt.Sprintf("unnest(%s) %s (c1)", array, alias), relation{columns: columns}, n.Alias)
}
