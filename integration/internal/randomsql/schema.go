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
	smallint    kind = "smallint"
	character   kind = "char(3)"
	varchar     kind = "varchar(5)"
	jsonb       kind = "jsonb"
	interval    kind = "interval"
	integers    kind = "int[]"
	texts       kind = "text[]"
)

// kinds repeats the types that have most operations.
var kinds = []kind{integer, integer, integer, integer, bigint, numeric, numeric, double, single, text, text, text, boolean, date,
	timestamp, timestamp, timestamptz, timestamptz, clock, uuid, bytea, smallint, character, varchar, jsonb, interval, integers, texts}

type column struct {
	name string
	kind kind
}

type table struct {
	name    string
	columns []column
	// stored has the declaration of each column of a real table.
	stored []declaration
}

// declaration is how a column is stored. Queries see one value of the column's kind in it.
type declaration struct {
	typeName string
	// read makes that value from the column, and write makes the column from the value. Both are formats.
	read, write string
	// initial is the default, if there is one.
	initial string
}

// pair is the composite type. The gateway has no CREATE TYPE, and takes a composite from a query.
const (
	pair       = "pair"
	pairFields = "(note text, a int, tags int[])"
	pairQuery  = "(SELECT p FROM (SELECT ''::text AS note, 0 AS a, ARRAY[0] AS tags) p)"
)

// Generator makes statements over one set of tables.
type Generator struct {
	rand *rand.Rand
	// small tables serve any query. The large one has many files, for Top-K shapes.
	small []table
	large table
	// aliases numbers the names in a query, and budget is how many more tables it may read.
	aliases, budget int
	// lastID is the greatest id in any table.
	lastID      int
	reflections []reflection
}

// Step is a statement of the set-up, as each server takes it. Either may be empty.
type Step struct{ Gateway, Postgres string }

func onBoth(format string, args ...any) Step {
	sql := fmt.Sprintf(format, args...)
	return Step{sql, sql}
}

// New returns a generator, and the steps that create its tables in the current schema.
func New(seed uint64) (*Generator, []Step) {
	g := &Generator{rand: rand.New(rand.NewPCG(seed, 1))}
	steps := []Step{{Postgres: "CREATE TYPE " + pair + " AS " + pairFields}}
	for i := range 4 {
		t, made := g.newTable(fmt.Sprintf("t%d", i), pick(g, 0, 1, 6, 12, 12, 18, 18, 25, 25, 25), 6)
		g.small = append(g.small, t)
		steps = append(steps, made...)
	}
	large, made := g.newTable("large", 600, 40)
	g.large = large
	g.lastID = 600
	return g, append(steps, made...)
}

func pick[T any](g *Generator, choices ...T) T { return choices[g.rand.IntN(len(choices))] }

func (g *Generator) chance(percent int) bool { return g.rand.IntN(100) < percent }

// declare chooses among the types that hold a kind.
func (g *Generator) declare(k kind) declaration {
	d := declaration{typeName: string(k), read: "%s", write: "%s"}
	switch {
	case !g.chance(50):
	case k == integer && g.chance(50):
		return declaration{typeName: pair, read: "(%s).a", write: `ROW('x "y"'::text, %s, ARRAY[1, NULL])`}
	case k == jsonb:
		d = declaration{typeName: "json", read: "(%s::jsonb)", write: "%s::json"}
	case k == numeric:
		d.typeName = "numeric"
	case k == timestamp || k == timestamptz || k == clock:
		d.typeName += pick(g, "(0)", "(1)", "(3)")
	}
	if g.chance(40) {
		d.initial = fmt.Sprintf(d.write, g.literal(k, 8))
	}
	if k == timestamptz && d.initial != "" {
		// A sum would depend on the time zone of each write, and a default must be a constant.
		d.initial = "'2021-11-07 01:30:00.55'"
	}
	return d
}

func (g *Generator) newTable(name string, rows, spread int) (table, []Step) {
	t := table{name: name, columns: []column{{"k", integer}, {"s", text}}}
	t.stored = []declaration{{typeName: "int", read: "%s", write: "%s"}, g.declare(text)}
	for i := range 6 {
		c, position := column{fmt.Sprintf("c%d", i), pick(g, kinds...)}, g.rand.IntN(len(t.columns)+1)
		t.columns, t.stored = slices.Insert(t.columns, position, c), slices.Insert(t.stored, position, g.declare(c.kind))
	}
	t.columns = slices.Insert(t.columns, 0, column{"id", integer})
	t.stored = slices.Insert(t.stored, 0, declaration{typeName: "int", read: "%s", write: "%s"})
	steps := append(g.create(t), onBoth("ALTER TABLE %s ADD UNIQUE (id)", name))
	var names, lines []string
	nulls := make([]int, len(t.columns))
	for i, c := range t.columns {
		names = append(names, c.name)
		nulls[i] = pick(g, 0, 0, 10, 30)
	}
	for id := range rows {
		values := []string{fmt.Sprint(id)}
		for i := 1; i < len(t.columns); i++ {
			values = append(values, g.cell(t, i, nulls[i], spread))
		}
		lines = append(lines, "("+strings.Join(values, ", ")+")")
	}
	for part := range slices.Chunk(lines, 1+rows/pick(g, 1, 2, 3)) {
		steps = append(steps, onBoth("INSERT INTO %s (%s) VALUES %s", name, strings.Join(names, ", "), strings.Join(part, ", ")))
	}
	return t, steps
}

// cell returns an item of VALUES for a table's column.
func (g *Generator) cell(t table, i, percentNull, spread int) string {
	if g.chance(percentNull) {
		return pick(g, "NULL", "NULL", "DEFAULT")
	}
	return fmt.Sprintf(t.stored[i].write, g.literal(t.columns[i].kind, spread))
}

// create declares a table's columns in any order, so that a nested one may come first.
func (g *Generator) create(t table) []Step {
	var (
		definitions, items []string
		defaults           []Step
	)
	for _, i := range g.rand.Perm(len(t.columns)) {
		name, d := t.columns[i].name, t.stored[i]
		definition := name + " " + d.typeName
		item := "NULL::" + d.typeName
		if d.typeName == pair {
			item = pairQuery
		}
		if d.initial != "" {
			definition += " DEFAULT (" + d.initial + ")"
			defaults = append(defaults, Step{Gateway: fmt.Sprintf("ALTER TABLE %s ALTER %s SET DEFAULT %s", t.name, name, d.initial)})
		}
		definitions = append(definitions, definition)
		items = append(items, item+" AS "+name)
	}
	step := onBoth("CREATE TABLE %s (%s)", t.name, strings.Join(definitions, ", "))
	if !slices.ContainsFunc(t.stored, func(d declaration) bool { return d.typeName == pair }) {
		step.Gateway += g.layout(t)
		return []Step{step}
	}
	step.Gateway = fmt.Sprintf("CREATE TABLE %s%s AS SELECT %s WITH NO DATA", t.name, g.layout(t), strings.Join(items, ", "))
	return append([]Step{step}, defaults...)
}

var transforms = map[kind][]string{
	integer: {"truncate(5, %s)", "bucket(3, %s)"}, bigint: {"truncate(4, %s)"}, text: {"truncate(1, %s)"}, boolean: {"%s"},
	date: {"month(%s)", "year(%s)"}, timestamp: {"day(%s)", "month(%s)"}, timestamptz: {"day(%s)"}, uuid: {"bucket(4, %s)"},
	smallint: {"truncate(8, %s)", "bucket(3, %s)"}, character: {"%s", "truncate(1, %s)"}, varchar: {"%s", "bucket(3, %s)"},
	jsonb: {"bucket(3, %s)", "truncate(1, %s)"}, interval: {"bucket(3, %s)", "truncate(2, %s)"}, numeric: {"bucket(3, %s)"},
}

func (g *Generator) layout(t table) string {
	options := []string{fmt.Sprintf(`"write.parquet.page-row-limit" = %d`, pick(g, 4, 16, 1000))}
	var flat []column
	for i, c := range t.columns {
		if t.stored[i].typeName != pair && c.kind != integers && c.kind != texts {
			flat = append(flat, c)
		}
	}
	if c := pick(g, flat[1:]...); transforms[c.kind] != nil && g.chance(70) {
		options = append(options, "partition_by = '"+fmt.Sprintf(pick(g, transforms[c.kind]...), c.name)+"'")
	}
	if g.chance(70) {
		options = append(options, "sort_by = '"+pick(g, flat...).name+pick(g, "", " DESC")+"'")
	}
	if g.chance(40) {
		options = append(options, `"write.delete.mode" = 'merge-on-read', "write.update.mode" = 'merge-on-read'`)
	}
	if g.chance(30) {
		options = append(options, `"format-version" = 3`)
	}
	return " WITH (" + strings.Join(options, ", ") + ")"
}
