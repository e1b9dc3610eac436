package randomsql

import (
	"fmt"
	"strings"
)

// hashable returns one of the shapes that are hashed where the plain way would sort, or try every pair of rows.
func (g *Generator) hashable() Query {
	s := scope{own: g.large.as("l"), plain: true}
	from := " FROM large l WHERE " + pick(g, "true", "true", g.value(s, boolean, 1))
	if g.chance(25) {
		from = " FROM (SELECT * FROM large ORDER BY id LIMIT 500) l"
	}
	shape := pick(g, g.joinOnAlternatives, g.severalDistinct, g.firstOfEach, g.wholePartitions, g.modes)
	return Query{SQL: shape(s, from)}
}

func (g *Generator) joinOnAlternatives(s scope, _ string) string {
	other := pick(g, g.small...)
	theirs := scope{own: other.as("o"), plain: true}
	terms := []string{g.link(s.own, theirs.own, "=")}
	for range 1 + g.rand.IntN(3) {
		link := g.link(s.own, theirs.own, pick(g, "=", "=", "IS NOT DISTINCT FROM"))
		oneSided := g.value(pick(g, s, theirs), boolean, 1)
		terms = append(terms, pick(g, link, link, link+" AND "+oneSided, oneSided))
	}
	on := "(" + strings.Join(terms, " OR ") + ")"
	kind := pick(g, "JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "EXISTS", "NOT EXISTS")
	// PostgreSQL runs a full join only if it has a plain equality.
	if kind == "FULL JOIN" || g.chance(25) {
		on += " AND l.id % 2 = o.id % 2"
	}
	if strings.HasSuffix(kind, "EXISTS") {
		return fmt.Sprintf("SELECT l.id FROM large l WHERE %s (SELECT FROM (SELECT * FROM %s LIMIT 100) o WHERE %s)", kind, other.name, on)
	}
	return fmt.Sprintf("SELECT l.id, o.id FROM large l %s %s o ON %s", kind, other.name, on)
}

// keys returns up to two columns.
func (g *Generator) keys(s scope) (keys []string) {
	for range g.rand.IntN(3) {
		keys = append(keys, pick(g, s.own...).name)
	}
	return keys
}

func (g *Generator) optionalFilter(s scope) string {
	return pick(g, "", " FILTER (WHERE "+g.value(s, boolean, 1)+")")
}

// groupedCalls returns a query of some aggregates, by random keys.
func (g *Generator) groupedCalls(s scope, from string, calls []string) string {
	keys := g.keys(s)
	sql := "SELECT " + strings.Join(append(calls, keys...), ", ") + from
	if keys != nil {
		sql += " GROUP BY " + strings.Join(keys, ", ")
	}
	return sql
}

func (g *Generator) severalDistinct(s scope, from string) string {
	number := pick(g, ofKind(s.own, integer)...).name
	calls := []string{pick(g, "count(*)", "avg(l.id)", g.aggregate(s, integer))}
	for range 2 + g.rand.IntN(3) {
		call := pick(g, "count(DISTINCT "+pick(g, s.own...).name+")", "count(DISTINCT "+number+")", "sum(DISTINCT "+number+")")
		calls = append(calls, call+g.optionalFilter(s))
	}
	return g.groupedCalls(s, from, calls)
}

func (g *Generator) modes(s scope, from string) string {
	mode := fmt.Sprintf("mode() WITHIN GROUP (ORDER BY %s%s)", pick(g, s.own...).name, g.direction())
	return g.groupedCalls(s, from, []string{mode + g.optionalFilter(s), "count(*)"})
}

func (g *Generator) firstOfEach(s scope, from string) string {
	keys := strings.Join(append(g.keys(s), pick(g, "l.id % 7", pick(g, s.own...).name)), ", ")
	order := pick(g, s.own...).name + g.direction() + ", l.id" + g.direction()
	if g.chance(50) {
		return fmt.Sprintf("SELECT DISTINCT ON (%s) l.*%s ORDER BY %[1]s, %[3]s", keys, from, order)
	}
	return fmt.Sprintf("SELECT * FROM (SELECT l.*, row_number() OVER (PARTITION BY %s ORDER BY %s) AS place%s) ranked WHERE place %s",
		keys, order, from, pick(g, "= 1", "<= 1", "< 2"))
}

func (g *Generator) wholePartitions(s scope, from string) string {
	calls := []string{"l.id"}
	for range 1 + g.rand.IntN(2) {
		window := pick(g, "", "", " ORDER BY l.id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING")
		if keys := g.keys(s); keys != nil {
			window = "PARTITION BY " + strings.Join(keys, ", ") + window
		}
		call := pick(g, "count(*)", "sum(%s)", "avg(%s)", "min(%s)")
		call = strings.Replace(call, "%s", pick(g, ofKind(s.own, integer)...).name, 1)
		calls = append(calls, call+g.optionalFilter(s)+" OVER ("+window+")")
	}
	return "SELECT " + strings.Join(calls, ", ") + from
}
