package binder

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/sqlparse"
)

// These tests need no server and no rows. What a bound query answers is compared with PostgreSQL in integration.

// table has only a name and columns.
type table struct {
	catalog.Table
	name    string
	columns []catalog.Column
}

func (t *table) Name() catalog.Name        { return catalog.Name{Schema: "public", Relation: t.name} }
func (t *table) Columns() []catalog.Column { return t.columns }

func view(name, sql string, columns ...catalog.Column) *catalog.View {
	return &catalog.View{ViewName: catalog.Name{Schema: "public", Relation: name}, SQL: sql, ViewColumns: columns}
}

var relations = []catalog.Relation{
	&table{name: "orders", columns: []catalog.Column{
		{Name: "id", Type: types.Int8},
		{Name: "customer", Type: types.Int4},
		{Name: "total", Type: types.NumericOf(10, 2)},
		{Name: "day", Type: types.Date},
		{Name: "_file", Type: types.Text, Hidden: true},
	}},
	&table{name: "customers", columns: []catalog.Column{{Name: "id", Type: types.Int4}, {Name: "name", Type: types.Text}}},
	view("names", "SELECT name FROM customers", catalog.Column{Name: "who", Type: types.Text}),
	view("circle", "SELECT * FROM circle"),
}

func lookup(name catalog.Name, _ *catalog.View) (catalog.Relation, error) {
	for _, relation := range relations {
		if relation.Name().Relation == name.Relation {
			return relation, nil
		}
	}
	return nil, nil
}

// bind also checks that a plan reads only columns that it supplies.
func bind(t *testing.T, sql string) (*Binder, *plan.Plan, error) {
	t.Helper()
	statements, err := sqlparse.Parse(sql)
	if err != nil {
		t.Fatal(err)
	}
	b := New(Options{Lookup: lookup, Describe: true})
	p, err := b.Query(statements[0].Node.GetSelectStmt())
	if err != nil {
		return nil, nil, err
	}
	if err := plan.Check(p.Root, expr.SetOf(p.OutputColumns())); err != nil {
		t.Errorf("%s: %v", sql, err)
	}
	return b, p, nil
}

func TestNamesAndTypesOfOutputs(t *testing.T) {
	for _, c := range []struct{ sql, want string }{
		{"SELECT * FROM orders", "id bigint, customer integer, total numeric(10,2), day date"},
		{"SELECT _file FROM orders", "_file text"},
		{"SELECT * FROM names", "who text"},
		{"SELECT * FROM customers c(a)", "a integer, name text"},
		{"SELECT id, name FROM orders FULL JOIN customers USING (id)", "id bigint, name text"},
		{"SELECT 1, 'a', 1.5, NULL", "?column? integer, ?column? text, ?column? numeric, ?column? text"},
		{"SELECT day - day AS days, total * 2 AS twice FROM orders", "days integer, twice numeric"},
		{"SELECT count(*), sum(customer), sum(id), avg(id) FROM orders", "count bigint, sum bigint, sum numeric, avg numeric"},
		{"SELECT coalesce(id, 0.5), CASE WHEN true THEN id END, id::text FROM customers", "coalesce numeric, case integer, id text"},
		{"SELECT id FROM customers UNION SELECT total FROM orders", "id numeric"},
		{"SELECT (SELECT max(day) FROM orders WHERE customer = c.id), EXISTS (SELECT) FROM customers c", "max date, exists boolean"},
		{"SELECT n FROM customers c, LATERAL generate_series(1, c.id) n", "n integer"},
		{"SELECT rank() OVER (ORDER BY sum(total)) FROM orders GROUP BY ROLLUP (day)", "rank bigint"},
		{"WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) TABLE r", "n integer"},
	} {
		_, p, err := bind(t, c.sql)
		if err != nil {
			t.Errorf("%s: %v", c.sql, err)
			continue
		}
		var outputs []string
		for _, output := range p.Outputs {
			outputs = append(outputs, output.Name+" "+output.Column.T.String())
		}
		if got := strings.Join(outputs, ", "); got != c.want {
			t.Errorf("%s\ngot  %s\nwant %s", c.sql, got, c.want)
		}
	}
}

func TestParametersTakeTheTypeOfTheirPlace(t *testing.T) {
	for _, c := range []struct{ sql, want string }{
		{"SELECT $1", "[text]"},
		{"SELECT $1::date + 1", "[date]"},
		{"SELECT FROM orders WHERE day > $2 AND id = $1", "[bigint date]"},
		{"SELECT FROM orders WHERE customer = ANY ($1)", "[integer[]]"},
		{"SELECT FROM orders WHERE $1 LIMIT $2", "[boolean bigint]"},
	} {
		b, _, err := bind(t, c.sql)
		if err != nil {
			t.Errorf("%s: %v", c.sql, err)
			continue
		}
		if got, err := b.ParamTypes(); err != nil || fmt.Sprint(got) != c.want {
			t.Errorf("%s has the parameters %v, %v; want %s", c.sql, got, err, c.want)
		}
	}
}

func TestAnErrorHasItsCodeAndPlace(t *testing.T) {
	// The ^ stands before the place that the error must point to.
	for _, c := range []struct {
		code   pgerr.Code
		marked string
	}{
		{"42P01", "SELECT * FROM ^nothing"},
		{"42P01", "SELECT ^orders.id FROM orders o"},
		{"42P01", "SELECT FROM customers c, (SELECT ^c.id) s"},
		{"42703", "SELECT ^title FROM customers"},
		{"42702", "SELECT ^id FROM orders, customers"},
		{"42803", "SELECT ^day, count(*) FROM orders"},
		{"42803", "SELECT FROM orders WHERE ^sum(total) > 0"},
		{"42803", "SELECT sum(^count(*)) FROM orders"},
		{"42P20", "SELECT FROM orders WHERE ^rank() OVER () = 1"},
		{"42P10", "SELECT id FROM orders ORDER BY ^2"},
		{"42804", "SELECT FROM orders WHERE ^id"},
		{"42883", "SELECT day ^* 2 FROM orders"},
		{"42883", "SELECT ^upper(id) FROM orders"},
		{"22P02", "SELECT FROM orders WHERE id = ^'one'"},
	} {
		sql := strings.Replace(c.marked, "^", "", 1)
		_, _, err := bind(t, sql)
		if err == nil {
			t.Errorf("%s was bound", sql)
			continue
		}
		if got := pgerr.From(err); got.Code != c.code || got.Position != strings.Index(c.marked, "^")+1 {
			t.Errorf("%s: got %s %q at %d, want %s", c.marked, got.Code, got.Message, got.Position, c.code)
		}
	}
}

func TestAViewThatReadsItselfIsRefused(t *testing.T) {
	if _, _, err := bind(t, "TABLE circle"); !pgerr.Is(err, "42P17") {
		t.Errorf("got %v", err)
	}
}

func TestAnOutputNamesItsSourceOnlyIfItIsUnchanged(t *testing.T) {
	_, p, err := bind(t, "SELECT day, id + 1 FROM (TABLE orders) s")
	if err != nil {
		t.Fatal(err)
	}
	if day := p.Outputs[0]; day.Relation != relations[0] || day.Index != 3 {
		t.Errorf("day comes from column %d of %v", day.Index, day.Relation)
	}
	if sum := p.Outputs[1]; sum.Relation != nil {
		t.Errorf("a sum comes from %v", sum.Relation)
	}
}
