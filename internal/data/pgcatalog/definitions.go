package pgcatalog

import (
	"cmp"
	_ "embed" // The definitions are data.
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

var (
	//go:embed relations.tsv
	relationsFile string
	//go:embed rows.tsv
	rowsFile string
)

// definition is the shape of a system relation.
type definition struct {
	name    catalog.Name
	oid     uint32
	kind    string
	columns []catalog.Column
}

func (d *definition) Name() catalog.Name        { return d.name }
func (d *definition) Columns() []catalog.Column { return d.columns }

// definitions is by schema and name.
var definitions = sync.OnceValue(func() map[string]map[string]*definition {
	all := map[string]map[string]*definition{"pg_catalog": {}, "information_schema": {}}
	for line := range strings.Lines(relationsFile) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		oid, _ := strconv.Atoi(fields[2]) // The package's test checks the file.
		d := &definition{
			name:    catalog.Name{Schema: fields[0], Relation: fields[1]},
			oid:     uint32(oid),
			kind:    fields[3],
			columns: parseColumns(fields[4]),
		}
		if d.kind == "r" {
			d.columns = append(d.columns,
				catalog.Column{Name: "tableoid", Type: types.OID, Hidden: true, Default: int64(oid)},
				catalog.Column{Name: "xmin", Type: types.XID, Hidden: true, Default: int64(1)})
		}
		all[fields[0]][fields[1]] = d
	}
	return all
})

// parseColumns reads "name type, name type!", in which ! means NOT NULL. Such a column has its
// type's zero in a row that gives it no value.
func parseColumns(list string) (columns []catalog.Column) {
	for text := range strings.SplitSeq(list, ", ") {
		name, typeName, _ := strings.Cut(text, " ")
		typeName, notNull := strings.CutSuffix(typeName, "!")
		var mods []int
		if base, short := strings.CutSuffix(typeName, "(3)"); short { // information_schema's yes_or_no.
			typeName, mods = base, []int{3}
		}
		t, err := types.ByName(typeName, mods)
		if err != nil {
			panic(err)
		}
		column := catalog.Column{Name: name, Type: t, NotNull: notNull}
		if notNull {
			column.Default = zeros[t.Layout()]
		}
		columns = append(columns, column)
	}
	return columns
}

var zeros = map[types.Layout]any{
	types.LayoutBool: false, types.LayoutInt: int64(0), types.LayoutFloat: 0.0, types.LayoutString: "", types.LayoutList: types.Array{},
}

func sortedDefinitions(schema string) []*definition {
	return slices.SortedFunc(maps.Values(definitions()[schema]), func(a, b *definition) int { return cmp.Compare(a.oid, b.oid) })
}

// fixedColumns names the fields of the lines of rows.tsv, after the first.
var fixedColumns = map[string]string{
	"pg_type": "oid typname typlen typbyval typtype typcategory typispreferred typsubscript typelem typarray typinput typoutput " +
		"typreceive typsend typmodin typmodout typalign typstorage typcollation",
	"pg_proc":         "oid proname provolatile pronargs prorettype proargtypes",
	"pg_get_keywords": "word catcode barelabel",
}

// fixedRows has every value as text.
var fixedRows = sync.OnceValue(func() map[string][]Row {
	all := map[string][]Row{}
	for line := range strings.Lines(rowsFile) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		row := Row{}
		for i, name := range strings.Fields(fixedColumns[fields[0]]) {
			row[name] = fields[i+1]
		}
		all[fields[0]] = append(all[fields[0]], row)
	}
	return all
})

var typeRows = sync.OnceValue(func() map[string]Row {
	byName := map[string]Row{}
	for _, row := range fixedRows()["pg_type"] {
		byName[row["typname"].(string)] = row
	}
	return byName
})
