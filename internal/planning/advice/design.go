package advice

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Design describes a Reflection: groups of some tables' rows, or a sorted copy of one table. Its JSON is a stored format.
// Its expressions are SQL, in which the tables are t1, t2 and so on.
type Design struct {
	// Schema and Table name t1, which is the largest.
	Schema string `json:"schema"`
	Table  string `json:"table"`
	// From is the FROM clause, and Where are the conditions of its inner joins.
	From  string   `json:"from"`
	Where []string `json:"where,omitempty"`
	// Settings are those of the connections that it is to serve.
	Settings map[string]string `json:"settings"`
	// Keys are what it groups by, or the columns of a copy.
	Keys     []Key    `json:"keys,omitempty"`
	Measures []string `json:"measures,omitempty"`
	// IsExact says that some measure rolls up only as a set or a sketch, or not at all, so that a further key would cost too much.
	IsExact bool `json:"exact,omitempty"`
	// SortBy is set for a copy, and is one of its Keys.
	SortBy string `json:"sort-by,omitempty"`
	// HasNumbers says that an expression holds a number from a query, such as the 50 of floor(amount / 50).
	HasNumbers bool `json:"numbers,omitempty"`
}

// Key is a value, or a time that is cut to a Unit.
type Key struct {
	Value string `json:"value"`
	Unit  string `json:"unit,omitempty"`
}

// units are those of Keys, from the finest.
var units = []string{"", "minute", quarterHour, "hour", "day", "month"}

// quarterHour gives the days of every time zone, such as India's.
const quarterHour = "15 minutes"

// SQL returns the key as an expression.
func (k Key) SQL() string {
	switch k.Unit {
	case "":
		return k.Value
	case quarterHour:
		return "date_bin('" + k.Unit + "', " + k.Value + ", '2000-01-01')"
	}
	return "date_trunc('" + k.Unit + "', " + k.Value + ")"
}

// Source returns the name of its largest table.
func (d Design) Source() catalog.Name { return catalog.Name{Schema: d.Schema, Relation: d.Table} }

// IsCopy reports whether it keeps every row.
func (d Design) IsCopy() bool { return d.SortBy != "" }

// TimesOnly returns the design with no keys but its times.
func (d Design) TimesOnly() Design {
	d.Keys = slices.DeleteFunc(slices.Clone(d.Keys), func(key Key) bool { return key.Unit == "" })
	return d
}

// Query returns the defining query.
func (d Design) Query() string {
	var items, positions []string
	for i, key := range d.Keys {
		items = append(items, key.SQL()+" AS "+keyName(i))
		positions = append(positions, fmt.Sprint(i+1))
	}
	for i, measure := range d.Measures {
		items = append(items, fmt.Sprintf("%s AS measure_%d", measure, i+1))
	}
	if !d.IsCopy() {
		items = append(items, "count(*) AS row_count")
	}
	query := d.Select(items)
	if positions != nil && !d.IsCopy() {
		query += " GROUP BY " + strings.Join(positions, ", ")
	}
	return query
}

// Select returns a query of the rows that the design groups or copies, under further conditions.
func (d Design) Select(items []string, conditions ...string) string {
	query := "SELECT " + strings.Join(items, ", ") + " FROM " + d.From
	if all := slices.Concat(d.Where, conditions); len(all) > 0 {
		query += " WHERE " + strings.Join(all, " AND ")
	}
	return query
}

func keyName(position int) string { return fmt.Sprintf("key_%d", position+1) }

// Layout returns the table's options. A copy has small pages and files, so that a lookup reads little.
func (d Design) Layout() map[string]string {
	if d.IsCopy() {
		return map[string]string{
			catalog.SortBy:                 keyName(slices.Index(d.Keys, Key{Value: d.SortBy})),
			"write.parquet.page-row-limit": fmt.Sprint(CopyPageRows),
			"write.target-file-size-bytes": fmt.Sprint(16 << 20),
		}
	}
	if time := slices.IndexFunc(d.Keys, func(key Key) bool { return key.Unit != "" }); time >= 0 {
		return map[string]string{catalog.SortBy: keyName(time)}
	}
	return map[string]string{}
}

// CopyPageRows is how many rows a page of a copy holds.
const CopyPageRows = 2000

// Name returns a name that only equal designs share.
func (d Design) Name() string {
	kind := "summary"
	if d.IsCopy() {
		kind = "sorted"
	}
	return fmt.Sprintf("%.10s_%s_%.6x", d.Table, kind, sha256.Sum256([]byte(catalog.JSON(d))))
}

// Statement returns the statement that makes the Reflection in a schema.
func (d Design) Statement(schema string) string {
	layout := d.Layout()
	var options []string
	for _, key := range slices.Sorted(maps.Keys(layout)) {
		options = append(options, fmt.Sprintf("%s = '%s'", types.QuoteIdentifier(key), layout[key]))
	}
	statement := "CREATE MATERIALIZED VIEW " + QuoteName(catalog.Name{Schema: schema, Relation: d.Name()})
	if options != nil {
		statement += " WITH (" + strings.Join(options, ", ") + ")"
	}
	return statement + " AS " + d.Query()
}

// QuoteName writes a relation's name as SQL.
func QuoteName(name catalog.Name) string {
	return types.QuoteIdentifier(name.Schema) + "." + types.QuoteIdentifier(name.Relation)
}

// Merge returns a design that holds all that both do, if there is one.
func (d Design) Merge(other Design) (_ Design, possible bool) {
	if d.From != other.From || !slices.Equal(d.Where, other.Where) || !maps.Equal(d.Settings, other.Settings) ||
		d.SortBy != other.SortBy || d.IsExact != other.IsExact || d.IsExact && !slices.Equal(d.Keys, other.Keys) {
		return d, false
	}
	d.Keys = slices.Concat(d.Keys, other.Keys)
	d.Measures = slices.Concat(d.Measures, other.Measures)
	d.HasNumbers = d.HasNumbers || other.HasNumbers
	d.tidy()
	return d, true
}

// Covers reports whether it holds all that another design does.
func (d Design) Covers(other Design) bool {
	merged, possible := d.Merge(other)
	return possible && slices.Equal(merged.Keys, d.Keys) && slices.Equal(merged.Measures, d.Measures)
}

// tidy orders the lists, and keeps only the finest key of each value.
func (d *Design) tidy() {
	slices.SortFunc(d.Keys, func(a, b Key) int {
		return cmp.Or(strings.Compare(a.Value, b.Value), slices.Index(units, a.Unit)-slices.Index(units, b.Unit))
	})
	d.Keys = slices.CompactFunc(d.Keys, func(a, b Key) bool { return a.Value == b.Value })
	slices.Sort(d.Measures)
	d.Measures = slices.Compact(d.Measures)
	slices.Sort(d.Where)
	d.Where = slices.Compact(d.Where)
}
