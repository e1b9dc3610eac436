package integration

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/internal/base/testenv"
	"github.com/pggateway/pggateway/sqlparse"
)

var update = flag.Bool("update", false, "rewrite the expected results in testdata/sql with PostgreSQL's")

// TestSQLFiles runs each file of testdata/sql on an empty gateway, under each variant of the settings,
// and compares the results with those that the file holds. It needs no PostgreSQL.
func TestSQLFiles(t *testing.T) {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(variants)), func(name string) bool { return name == "default" })
	for _, file := range readSQLFiles(t) {
		t.Run(file.name, func(t *testing.T) {
			for _, variant := range append([]string{"default"}, others...) {
				passed := t.Run(variant, func(t *testing.T) {
					gateway := connect(t, startGateway(t).url+variants[variant])
					for _, s := range file.statements {
						s.check(t, gateway.run(s.sql))
					}
				})
				if !passed {
					break
				}
			}
		})
	}
}

// TestSQLFilesHoldWhatPostgreSQLGives checks the expected results themselves, or with -update writes them.
// It also compares the two servers directly, which covers what a file leaves out, such as the wording of errors.
func TestSQLFilesHoldWhatPostgreSQLGives(t *testing.T) {
	url := testenv.Postgres(t)
	admin := connect(t, strings.Replace(url, "/lakehouse", "/postgres", 1))
	for _, file := range readSQLFiles(t) {
		t.Run(file.name, func(t *testing.T) {
			admin.exec(t, "DROP DATABASE lakehouse WITH (FORCE)")
			admin.exec(t, "CREATE DATABASE lakehouse")
			postgres := connect(t, url)
			gateway := connect(t, startGateway(t).url)
			for _, s := range file.statements {
				want := postgres.run(s.sql)
				if s.mustFail != (want.err != nil) {
					t.Errorf("%s: PostgreSQL gave %s; only the statements that fail start with !", s.place, want.outcome())
				}
				if *update {
					s.expected = resultLines(want, isOrdered(s.sql))
				}
				s.check(t, want)
				if found := difference(gateway.run(s.sql), want, isOrdered(s.sql)); found != "" {
					t.Errorf("%s: %.100s\n%s", s.place, s.sql, found)
				}
			}
			if *update {
				file.write(t)
			}
		})
	}
}

// isOrdered reports whether the order of a text's rows counts.
func isOrdered(sql string) bool {
	statements, err := sqlparse.Parse(sql)
	if err != nil || len(statements) == 0 {
		return false
	}
	last := statements[len(statements)-1].Node
	if last.GetUpdateStmt() != nil || last.GetDeleteStmt() != nil || last.GetMergeStmt() != nil {
		return false
	}
	query := last.GetSelectStmt()
	return query == nil || query.SortClause != nil
}

func TestAMisspeltRelationGetsAHint(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, "CREATE SCHEMA sales; CREATE TABLE sales.orders (id int)")
	for _, name := range []string{"orders", "sales.ordres"} {
		if hint := db.fails(t, "42P01", "TABLE "+name).Hint; hint != "Perhaps you meant the relation sales.orders." {
			t.Errorf("%s has the hint %q", name, hint)
		}
	}
}

func TestANameInCapitalsGetsAHint(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, `CREATE TABLE "ORDER_LINES" ("CUSTOMER_ID" int)`)
	if hint := db.fails(t, "42P01", "TABLE order_lines").Hint; hint != `Perhaps you meant the relation public."ORDER_LINES".` {
		t.Errorf("the table has the hint %q", hint)
	}
	hint := db.fails(t, "42703", `SELECT customer_id FROM "ORDER_LINES" o`).Hint
	if hint != `Perhaps you meant to reference the column "o.CUSTOMER_ID".` {
		t.Errorf("the column has the hint %q", hint)
	}
}
