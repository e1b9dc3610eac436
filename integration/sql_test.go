package integration

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/internal/testenv"
	"github.com/pggateway/pggateway/sqlparse"
)

// TestSQLFiles runs each file of testdata/sql on PostgreSQL and on the gateway, in an empty
// database, and compares names, types, rows, tags and SQLSTATEs. A statement ends with the line
// that ends in a semicolon. The files hold no expected rows: PostgreSQL supplies them.
func TestSQLFiles(t *testing.T) {
	files, err := filepath.Glob("testdata/sql/*.sql")
	if must(t, err); len(files) == 0 {
		t.Fatal("there are no SQL files")
	}
	url := testenv.Postgres(t)
	admin := connect(t, strings.Replace(url, "/lakehouse", "/postgres", 1))
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".sql"), func(t *testing.T) {
			admin.exec(t, "DROP DATABASE lakehouse WITH (FORCE)")
			admin.exec(t, "CREATE DATABASE lakehouse")
			statements, postgres := readStatements(t, file), connect(t, url)
			for i, s := range statements {
				if statements[i].want = postgres.run(s.sql); s.mustFail != (statements[i].want.err != nil) {
					t.Errorf("%s: PostgreSQL gave %s; only the statements that fail start with !", s.place, statements[i].want.outcome())
				}
			}
			for _, name := range append([]string{"default"}, slices.DeleteFunc(slices.Sorted(maps.Keys(variants)), func(n string) bool { return n == "default" })...) {
				passed := t.Run(name, func(t *testing.T) {
					gateway := connect(t, startGateway(t).url+variants[name])
					for _, s := range statements {
						if found := difference(gateway.run(s.sql), s.want, isOrdered(s.sql)); found != "" {
							t.Errorf("%s: %.100s\n%s", s.place, s.sql, found)
						}
					}
				})
				if !passed {
					break
				}
			}
		})
	}
}

type statement struct {
	place, sql string
	mustFail   bool
	want       result
}

func readStatements(t *testing.T, file string) (statements []statement) {
	text, err := os.ReadFile(file)
	must(t, err)
	var next statement
	for i, line := range strings.Split(string(text), "\n") {
		if next.sql == "" {
			if line == "" || strings.HasPrefix(line, "--") {
				continue
			}
			next.place = fmt.Sprintf("%s:%d", filepath.Base(file), i+1)
			line, next.mustFail = strings.CutPrefix(line, "!")
		}
		if next.sql += line + "\n"; strings.HasSuffix(line, ";") {
			next.sql = strings.TrimSpace(next.sql)
			statements, next = append(statements, next), statement{}
		}
	}
	return statements
}

// isOrdered reports whether the order of a text's rows counts.
func isOrdered(sql string) bool {
	statements, err := sqlparse.Parse(sql)
	if err != nil || len(statements) == 0 {
		return false
	}
	query := statements[len(statements)-1].Node.GetSelectStmt()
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
