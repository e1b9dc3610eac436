package randomsql

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// kind is a SQL type, spelled as in a cast.
type kind string

const (
	integer     kind = "int"
	bigint      kind = "bigint"
	numeric     kind = "numeric(9,2)"
	double      kind = "float8"
	single      kind = "real"
	text        kind = "text"
	boolean     kind = "boolean"
	date        kind = "date"
	timestamp   kind = "timestamp"
	timestamptz kind = "timestamptz"
	clock       kind = "time"
	uuid        kind = "uuid"
	bytea       kind = "bytea"
)

// kinds repeats the types that have most operations.
var kinds = []kind{integer, integer, integer, integer, bigint, numeric, numeric, double, single, text, text, text, boolean, date, timestamp, timestamptz, clock, uuid, bytea}

type column struct {
	name string
	kind kind
}

type table struct {
	name    string
	columns []column
}

// Generator makes statements over one set of tables.
type Generator struct {
	rand *rand.Rand
	// small tables serve any query. The large one has many files, for Top-K shapes.
	small []table
	large table
	// aliases numbers the names in a query, and budget is how many more tables it may read.
	aliases, budget int
}

// Step is a statement of the set-up. Layout, if any, is a clause for the gateway's CREATE TABLE.
type Step struct{ SQL, Layout string }

// New returns a generator, and the steps that create its tables in the current schema.
func New(seed uint64) (*Generator, []Step) {
	g := &Generator{rand: rand.New(rand.NewPCG(seed, 1))}
	var steps []Step
	for i := range 4 {
		t, made := g.newTable(fmt.Sprintf("t%d", i), pick(g, 0, 1, 6, 12, 12, 18, 18, 25, 25, 25), 6)
		g.small, steps = append(g.small, t), append(steps, made...)
	}
	large, made := g.newTable("large", 600, 40)
	g.large = large
	return g, append(steps, made...)
}

func pick[T any](g *Generator, choices ...T) T { return choices[g.rand.IntN(len(choices))] }

func (g *Generator) chance(percent int) bool { return g.rand.IntN(100) < percent }

func (g *Generator) newTable(name string, rows, spread int) (table, []Step) {
	t := table{name: name, columns: []column{{"id", integer}, {"k", integer}, {"s", text}}}
	for i := range 5 {
		t.columns = append(t.columns, column{fmt.Sprintf("c%d", i), pick(g, kinds...)})
	}
	var definitions []string
	nulls := make([]int, len(t.columns))
	for i, c := range t.columns {
		definitions, nulls[i] = append(definitions, c.name+" "+string(c.kind)), pick(g, 0, 0, 10, 30)
	}
	steps := []Step{{SQL: fmt.Sprintf("CREATE TABLE %s (%s)", name, strings.Join(definitions, ", ")), Layout: g.layout(t)}}
	var lines []string
	for id := range rows {
		values := []string{fmt.Sprint(id)}
		for i, c := range t.columns[1:] {
			if g.chance(nulls[i+1]) {
				values = append(values, "NULL")
			} else {
				values = append(values, g.literal(c.kind, spread))
			}
		}
		lines = append(lines, "("+strings.Join(values, ", ")+")")
	}
	for part := range slices.Chunk(lines, 1+rows/pick(g, 1, 2, 3)) {
		steps = append(steps, Step{SQL: fmt.Sprintf("INSERT INTO %s VALUES %s", name, strings.Join(part, ", "))})
	}
	return t, steps
}

func (g *Generator) layout(t table) string {
	options := []string{fmt.Sprintf(`"write.parquet.page-row-limit" = %d`, pick(g, 4, 16, 1000))}
	c := pick(g, t.columns[1:]...)
	transforms := map[kind][]string{
		integer: {"truncate(5, %s)", "bucket(3, %s)"}, bigint: {"truncate(4, %s)"}, text: {"truncate(1, %s)"}, boolean: {"%s"},
		date: {"month(%s)", "year(%s)"}, timestamp: {"day(%s)", "month(%s)"}, timestamptz: {"day(%s)"}, uuid: {"bucket(4, %s)"},
	}[c.kind]
	if transforms != nil && g.chance(70) {
		options = append(options, "partition_by = '"+fmt.Sprintf(pick(g, transforms...), c.name)+"'")
	}
	if g.chance(70) {
		options = append(options, "sort_by = '"+pick(g, t.columns...).name+pick(g, "", " DESC")+"'")
	}
	return " WITH (" + strings.Join(options, ", ") + ")"
}

var words = []string{"", "a", "b", "ab", "Ab", "b c", "é", "abc", "a_c", "zz", "a string longer than sixteen bytes", "a string longer than that"}

// literal returns one of about spread values of a type.
func (g *Generator) literal(k kind, spread int) string {
	n := g.rand.IntN(spread) - spread/4
	switch k {
	case integer:
		return fmt.Sprintf("(%d)", n)
	case bigint:
		return fmt.Sprintf("(%d)::bigint", n*pick(g, 1, 1, 1, 1<<32))
	case numeric:
		return fmt.Sprintf("(%.2f)", float64(n)/pick(g, 1.0, 1, 4, 100))
	case double, single:
		if g.chance(6) {
			return fmt.Sprintf("'%s'::%s", pick(g, "NaN", "Infinity", "-Infinity", "-0"), k)
		}
		return fmt.Sprintf("(%g)::%s", float64(n)/pick(g, 1.0, 4), k)
	case text:
		return "'" + pick(g, words[:min(spread, len(words))]...) + "'::text"
	case boolean:
		return pick(g, "true", "false")
	case date:
		return fmt.Sprintf("(date '1970-01-01' + %d)", n*11)
	case timestamp, timestamptz:
		return fmt.Sprintf("(%s '1970-01-01' + interval '%d minutes')", k, n*410)
	case clock:
		return fmt.Sprintf("(time '12:00' + interval '%d minutes')", n*7)
	case uuid:
		return fmt.Sprintf("'%08x-0000-4000-8000-000000000000'::uuid", uint32(n)*0x1f000001)
	}
	return fmt.Sprintf(`'\x%02x'::bytea`, uint8(n*37))
}
