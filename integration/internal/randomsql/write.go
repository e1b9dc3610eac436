package randomsql

import (
	"fmt"
	"slices"
	"strings"
)

// Write returns a statement that changes rows, and the table that it changes. Ids stay unique.
func (g *Generator) Write() (sql, tableName string) {
	t := pick(g, g.large, pick(g, g.small...))
	s := scope{own: t.as("w"), plain: true}
	where := fmt.Sprintf(" WHERE %s AND w.id %% %d = 0", g.value(s, boolean, 2), pick(g, 1, 3, 7))
	returning := ""
	if g.chance(50) {
		returning = " RETURNING w.id, " + g.value(s, g.someKind(s), 1)
	}
	switch g.rand.IntN(10) {
	case 0:
		sql = fmt.Sprintf("DELETE FROM %s w%s AND w.id %% 4 = 0", t.name, where)
	case 1, 2:
		sql = fmt.Sprintf("UPDATE %s w SET %s%s", t.name, g.assignments(t, s), where)
	case 3, 4, 5:
		sql = g.merge(t)
	case 6, 7:
		sql = g.insert(t, true) + " ON CONFLICT " + g.conflictAction(t)
	case 8:
		sql = g.move(t, where)
	default:
		sql = g.insert(t, false)
	}
	return sql + returning, t.name
}

func (g *Generator) assignments(t table, s scope) string {
	var assignments []string
	for _, i := range g.someColumns(t, 2) {
		value := g.stored(t, i, s)
		assignments = append(assignments, t.columns[i].name+" = "+pick(g, value, value, value, "DEFAULT"))
	}
	return strings.Join(assignments, ", ")
}

// stored returns a value for a table's column.
func (g *Generator) stored(t table, i int, s scope) string {
	return fmt.Sprintf(t.stored[i].write, "("+g.value(s, t.columns[i].kind, 2)+")")
}

// merge joins on the ids, so no row is matched twice.
func (g *Generator) merge(t table) string {
	source := pick(g, g.small...)
	inTarget := scope{own: t.as("w"), plain: true}
	inSource := scope{own: source.as("o"), plain: true}
	inBoth := scope{own: slices.Concat(inTarget.own, inSource.own), plain: true}
	sql := fmt.Sprintf("MERGE INTO %s w USING %s o ON w.id = o.id + %d", t.name, source.name, pick(g, 0, 3, 590))
	if g.chance(30) {
		sql += " AND " + g.value(inBoth, boolean, 1)
	}
	for range 1 + g.rand.IntN(4) {
		switch g.rand.IntN(5) {
		case 0, 1:
			update := "UPDATE SET " + g.assignments(t, inBoth)
			sql += fmt.Sprintf(" WHEN MATCHED AND %s THEN %s", g.value(inBoth, boolean, 1), pick(g, update, update, "DELETE", "DO NOTHING"))
		case 2:
			action := pick(g, "DELETE", "UPDATE SET "+g.assignments(t, inTarget))
			sql += fmt.Sprintf(" WHEN NOT MATCHED BY SOURCE AND w.id %% 9 = 1 AND %s THEN %s", g.value(inTarget, boolean, 1), action)
		default:
			i := g.someColumns(t, 1)[0]
			sql += fmt.Sprintf(" WHEN NOT MATCHED AND o.id < %d AND %s THEN INSERT (id, %s) VALUES (o.id + %d, %s)",
				mostMerged, g.value(inSource, boolean, 1), t.columns[i].name, g.lastID+1, g.stored(t, i, inSource))
			g.lastID += mostMerged
		}
	}
	return sql
}

// mostMerged is how many new ids one clause of a MERGE may use.
const mostMerged = 12

func (g *Generator) conflictAction(t table) string {
	if g.chance(30) {
		return pick(g, "DO NOTHING", "(id) DO NOTHING")
	}
	s := scope{own: slices.Concat(t.as("w"), t.as("excluded")), plain: true}
	return "(id) DO UPDATE SET " + g.assignments(t, s) + pick(g, "", " WHERE "+g.value(s, boolean, 1))
}

// move deletes rows in WITH, and inserts some of their columns again.
func (g *Generator) move(t table, where string) string {
	names := "id"
	for _, i := range g.someColumns(t, 5) {
		names += ", " + t.columns[i].name
	}
	return fmt.Sprintf(
		"WITH moved AS (DELETE FROM %s w%s AND w.id %% 4 = 1 RETURNING *) INSERT INTO %[1]s AS w (%[3]s) SELECT %[3]s FROM moved",
		t.name,
		where,
		names,
	)
}

// someColumns returns the positions of columns other than the id.
func (g *Generator) someColumns(t table, count int) []int {
	positions := g.rand.Perm(len(t.columns) - 1)[:count]
	for i := range positions {
		positions[i]++
	}
	return positions
}

// insert leaves some columns to their defaults. With mayConflict, a row may have an id that is taken.
func (g *Generator) insert(t table, mayConflict bool) string {
	positions := g.someColumns(t, 1+g.rand.IntN(len(t.columns)-1))
	names := "id"
	for _, i := range positions {
		names += ", " + t.columns[i].name
	}
	var rows []string
	for range 1 + g.rand.IntN(3) {
		g.lastID++
		row := fmt.Sprint(g.lastID)
		if mayConflict && g.chance(70) {
			row = fmt.Sprint(g.rand.IntN(12))
		}
		for _, i := range positions {
			row += ", " + g.cell(t, i, 25, 8)
		}
		rows = append(rows, "("+row+")")
	}
	return fmt.Sprintf("INSERT INTO %s AS w (%s) VALUES %s", t.name, names, strings.Join(rows, ", "))
}
