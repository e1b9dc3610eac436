package randomsql

import (
	"fmt"
	"slices"
	"strings"
)

// Query is a statement, and whether the order of its rows is defined.
type Query struct {
	SQL     string
	Ordered bool
}

// Query returns the next query.
func (g *Generator) Query() Query {
	g.aliases, g.budget = 0, 2+g.rand.IntN(4)
	if g.chance(15) {
		return Query{SQL: g.topK(), Ordered: true}
	}
	if g.chance(15) {
		return g.rewritable()
	}
	if g.chance(12) {
		return g.hashable()
	}
	if g.reflections != nil && g.chance(20) {
		return g.served()
	}
	outputs := g.outputKinds()
	sql := g.query(scope{}, outputs)
	if g.chance(70) {
		return Query{SQL: sql}
	}
	return Query{SQL: g.ordered(sql, len(outputs)) + g.limit(), Ordered: true}
}

func (g *Generator) outputKinds() []kind {
	outputs := []kind{integer}
	for range g.rand.IntN(3) {
		outputs = append(outputs, pick(g, kinds...))
	}
	return outputs
}

func (g *Generator) limit() string {
	return pick(g, " LIMIT 1", " LIMIT 3", " LIMIT 10", " LIMIT 4 OFFSET 2", " FETCH FIRST 2 ROWS WITH TIES", " OFFSET 3")
}

func (g *Generator) alias() string {
	g.aliases++
	return fmt.Sprintf("r%d", g.aliases)
}

// ordered sorts a query by all its columns.
func (g *Generator) ordered(query string, columns int) string {
	var keys []string
	for _, i := range g.rand.Perm(columns) {
		keys = append(keys, fmt.Sprint(i+1)+g.direction())
	}
	// PostgreSQL 17 skips a sort key that WHERE equates with a constant, though a grouping set makes it NULL.
	if strings.HasPrefix(query, "WITH") || strings.Contains(query, "ROLLUP") || strings.Contains(query, "CUBE") {
		query = "SELECT * FROM (" + query + ") " + g.alias()
	}
	return query + " ORDER BY " + strings.Join(keys, ", ")
}

// query returns a statement with no ORDER BY, whose columns o0, o1... have the given types.
func (g *Generator) query(s scope, outputs []kind) string {
	switch choice := g.rand.IntN(100); {
	case choice < 10 && g.budget > 1:
		operation := pick(g, "UNION", "UNION ALL", "UNION ALL", "INTERSECT", "EXCEPT") + " "
		if !strings.Contains(operation, "UNION") && g.chance(40) {
			operation += "ALL "
		}
		return "(" + g.query(s, outputs) + ") " + operation + "(" + g.query(s, outputs) + ")"
	case choice < 15 && g.budget > 1:
		name := g.alias()
		columns := g.outputKinds()
		definition := fmt.Sprintf("WITH %s AS %s(%s) ", name, pick(g, "", "", "MATERIALIZED "), g.query(s, columns))
		tables := g.small
		defer func() { g.small = tables }()
		g.small = append(slices.Repeat([]table{{name: name, columns: outputColumns(columns)}}, 4), tables[0])
		g.budget++
		return definition + g.block(s, outputs)
	}
	return g.block(s, outputs)
}

func outputColumns(outputs []kind) (columns []column) {
	for i, k := range outputs {
		columns = append(columns, column{fmt.Sprintf("o%d", i), k})
	}
	return columns
}

func selectList(outputs []kind, item func(kind) string) string {
	var items []string
	for i, k := range outputs {
		items = append(items, fmt.Sprintf("%s AS o%d", item(k), i))
	}
	return strings.Join(items, ", ")
}

func (g *Generator) block(s scope, outputs []kind) string {
	from, s := g.fromWhere(s)
	switch choice := g.rand.IntN(100); {
	case choice < 30:
		return g.grouped(s, from, outputs)
	case choice < 45:
		return "SELECT " + selectList(outputs, func(k kind) string {
			if g.chance(60) {
				return g.window(s, k)
			}
			return g.value(s, k, 1)
		}) + from
	}
	return "SELECT " + pick(g, "", "", "", "", "DISTINCT ") + selectList(outputs, func(k kind) string { return g.value(s, k, 2) }) + from
}

func (g *Generator) grouped(s scope, from string, outputs []kind) string {
	groups := scope{outer: s.outer}
	var keys []string
	for range g.rand.IntN(3) {
		key := pick(g, s.own...)
		groups.own = append(groups.own, key)
		keys = append(keys, key.name)
	}
	sql := "SELECT " + selectList(outputs, func(k kind) string {
		if len(ofKind(groups.own, k)) > 0 && g.chance(60) {
			return g.value(groups, k, 1)
		}
		return g.aggregate(s, k)
	}) + from
	if keys != nil {
		sql += " GROUP BY " + fmt.Sprintf(pick(g, "%s", "%s", "%s", "%s", "ROLLUP (%s)", "CUBE (%s)"), strings.Join(keys, ", "))
	}
	if g.chance(25) {
		sql += " HAVING " + pick(g, g.aggregate(s, integer)+" "+g.operator()+" "+g.value(groups, integer, 1), g.value(groups, boolean, 1))
	}
	return sql
}

// fromWhere returns the FROM and WHERE clauses of a query, and its scope.
func (g *Generator) fromWhere(s scope) (string, scope) {
	from, columns := g.joined(s)
	s.own = columns
	var conditions []string
	if len(s.outer) > 0 && g.chance(70) {
		conditions = append(conditions, g.link(s.own, s.outer, pick(g, "=", "=", "=", g.operator())))
	}
	if g.chance(55) {
		conditions = append(conditions, g.value(s, boolean, 2))
	}
	if conditions != nil {
		from += " WHERE " + strings.Join(conditions, " AND ")
	}
	return " FROM " + from, s
}

func (g *Generator) joined(s scope) (string, []column) {
	from, columns := g.item(s, nil)
	for g.budget > 0 && g.chance(45) {
		kind := pick(g, "JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
		var lateral []column
		if (kind == "JOIN" || kind == "LEFT JOIN") && g.chance(25) {
			lateral = columns
		}
		right, added := g.item(s, lateral)
		if lateral == nil && g.budget > 0 && g.chance(15) {
			more, also := g.item(s, nil)
			right = "(" + right + pick(g, " JOIN ", " LEFT JOIN ") + more + " ON " + g.link(added, also, "=") + ")"
			added = slices.Concat(added, also)
		}
		on := g.link(columns, added, "=")
		if kind != "FULL JOIN" && g.chance(15) {
			on = g.link(columns, added, pick(g, g.operator(), "IS NOT DISTINCT FROM"))
		}
		columns = slices.Concat(columns, added)
		if g.chance(35) {
			on += " AND " + g.value(scope{own: columns, outer: s.outer, plain: kind == "FULL JOIN"}, boolean, 2)
		}
		from += " " + kind + " " + right + " ON " + on
	}
	return from, columns
}

// item returns one FROM item. With lateral columns, it is one that may read them.
func (g *Generator) item(s scope, lateral []column) (string, []column) {
	t := pick(g, g.small...)
	alias := g.alias()
	inner := scope{outer: slices.Concat(lateral, s.outer)}
	switch choice := g.rand.IntN(100); {
	case choice < 4:
		bound := g.leaf(scope{own: inner.outer}, integer)
		t = table{name: fmt.Sprintf("generate_series(1, %s %% 4)", bound), columns: outputColumns([]kind{integer})}
		alias += "(o0)"
	case choice < 8:
		values := scope{own: inner.outer}
		rows := fmt.Sprintf("(VALUES (%s), (%s))", g.leaf(values, integer), g.leaf(values, integer))
		t = table{name: rows, columns: outputColumns([]kind{integer})}
		alias += "(o0)"
	case lateral != nil || choice < 30 && g.budget > 1:
		outputs := g.outputKinds()
		query := g.query(inner, outputs)
		if g.chance(25) {
			query = g.ordered(query, len(outputs)) + g.limit()
		}
		t = table{name: "(" + query + ")", columns: outputColumns(outputs)}
	default:
		g.budget--
	}
	if lateral != nil {
		t.name = "LATERAL " + t.name
	}
	return t.name + " " + alias, t.as(strings.TrimSuffix(alias, "(o0)"))
}

// as returns the values that a query reads from a table under an alias.
func (t table) as(alias string) []column {
	columns := slices.Clone(t.columns)
	for i := range columns {
		columns[i].name = alias + "." + columns[i].name
		if t.stored != nil {
			columns[i].name = fmt.Sprintf(t.stored[i].read, columns[i].name)
		}
	}
	return columns
}

// topK returns one of the shapes that a boundary serves, over the table with many files.
func (g *Generator) topK() string {
	s := scope{own: g.large.as("l"), plain: true}
	other := pick(g, g.small...)
	first := pick(g, s.own...)
	second := pick(g, s.own...)
	theirs := other.as("o")
	key := first.name
	if forms[first.kind] != nil && first.kind != boolean && g.chance(30) {
		key = g.fill(pick(g, forms[first.kind]...), scope{own: []column{first}, plain: true}, 0)
	}
	where := " WHERE " + pick(g, "true", g.value(s, boolean, 2))
	both := fmt.Sprintf("SELECT %s AS o0, %s AS o1", key, second.name)
	order := " ORDER BY 1" + g.direction() + ", 2" + g.direction()
	switch g.rand.IntN(11) {
	case 0:
		return fmt.Sprintf("%s, o.id FROM large l %s %s o ON %s%s%s, 3%s", both, pick(g, "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"),
			other.name, g.link(s.own, theirs, "="), where, order, g.limit())
	case 1:
		return fmt.Sprintf("%s FROM large l%s AND %sEXISTS (SELECT FROM %s o WHERE %s)%s%s",
			both, where, pick(g, "", "NOT "), other.name, g.link(s.own, theirs, "="), order, g.limit())
	case 2:
		return fmt.Sprintf("%s FROM large l%s UNION ALL %[1]s FROM large l WHERE %[3]s%s%s",
			both, where, g.value(s, boolean, 1), order, g.limit())
	case 3:
		return strings.Replace(both, "SELECT", "SELECT DISTINCT", 1) + " FROM large l" + where + order + g.limit()
	case 4:
		return fmt.Sprintf(
			"SELECT %s, %s FROM large l%s GROUP BY 1%s%s%s",
			key,
			g.aggregate(s, integer),
			where,
			pick(g, "", "", " HAVING count(*) > 9"),
			order,
			g.limit(),
		)
	case 5:
		return fmt.Sprintf(
			"SELECT o0, place FROM (SELECT %s AS o0, %s OVER (ORDER BY %[1]s%[3]s) AS place FROM large l%s) ranked WHERE place <= 4%s",
			first.name,
			pick(g, "row_number()", "rank()", "dense_rank()"),
			g.direction(),
			where,
			order,
		)
	case 6:
		return fmt.Sprintf("SELECT %s, %s FROM large l%s", g.call(s, first.kind, false, ""), g.call(s, second.kind, false, ""), where)
	case 8:
		return fmt.Sprintf(
			"SELECT o0, place, part FROM (SELECT %s AS o0, %s AS part, %s OVER (PARTITION BY %[2]s ORDER BY %[1]s%[4]s) AS place FROM large l%s) ranked WHERE place < 3%s, 3",
			first.name,
			second.name,
			pick(g, "row_number()", "rank()"),
			g.direction(),
			where,
			order,
		)
	case 7:
		return "SELECT l.* FROM large l" + where + " ORDER BY " + first.name + g.direction() + ", l.id" + g.limit()
	}
	return both + " FROM large l" + where + order + g.limit()
}
