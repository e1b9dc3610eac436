package integration

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

const viewTables = `CREATE TABLE t (id int, k bigint, s text, n numeric(9,2), f float8, r real,
		d date, ts timestamp, tz timestamptz, b boolean, tags text[], "Mixed" varchar(5), code char(3), body jsonb);
	INSERT INTO t VALUES
	(1, 7, 'ab_cd', 1, 2.5, 0.1, '2024-01-07', '2024-01-07 10:00:30.7505', '2024-01-01 02:00Z', true, '{x,y}', 'M', 'a', '[[1]]'),
	(2, -7, E' a\\b\t', -2.55, -2.5, 1.5, '2024-03-31', '2024-11-03 01:30', '2024-11-03 05:30Z', false, '{z}', 'N', 'b', '[[2]]'),
	(3, 7, 'Straße é', 10, 'NaN', 2, '1999-12-31', '1999-12-31 23:59:59.9995', '2024-03-09 12:00Z', true, '{}', NULL, NULL, NULL),
	(4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
	CREATE TABLE u AS SELECT * FROM (VALUES (1, 'one'), (3, 'three'), (5, 'five')) v (id, name);
	CREATE TABLE p AS SELECT id, v AS place FROM (SELECT id, nullif(name, 'one') AS city FROM u) v`

// viewZone is the session's time zone. Its clocks show one of the table's timestamps twice.
const viewZone = "America/New_York"

// foreignView is a view as another engine stores it, and what reading it must give.
type foreignView struct {
	dialect, catalog, sql string
	// columns has a name and a type for each column.
	columns []string
	// want is the sorted rows, or ! and a part of the message of a refusal.
	want string
}

// readForeignViews reads a file of cases. Each has three lines: the query, the view's columns, and what it gives.
func readForeignViews(t *testing.T, dialect string) (views []foreignView) {
	text, err := os.ReadFile(filepath.Join("testdata", "views", dialect+".txt"))
	must(t, err)
	for block := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
		lines := strings.Split(block, "\n")
		if !strings.HasPrefix(block, "#") {
			views = append(views, foreignView{dialect: dialect, sql: lines[0], columns: strings.Split(lines[1], ", "), want: lines[2]})
		}
	}
	return views
}

// editView changes the current version of a stored view.
func editView(t *testing.T, warehouse, name string, edit func(metadata, version map[string]any)) {
	paths, err := filepath.Glob(filepath.Join(warehouse, "public", name, "metadata", "*.metadata.json"))
	must(t, err)
	text, err := os.ReadFile(slices.Max(paths))
	must(t, err)
	var metadata map[string]any
	must(t, json.Unmarshal(text, &metadata))
	versions := metadata["versions"].([]any)
	edit(metadata, versions[len(versions)-1].(map[string]any))
	text, err = json.Marshal(metadata)
	must(t, err)
	must(t, os.WriteFile(slices.Max(paths), text, 0o666))
}

// storeForeignViews stores views as v0, v1 and so on, and connects to a gateway that has not seen them.
func storeForeignViews(t *testing.T, views []foreignView, properties map[string]string, options ...option) database {
	warehouse := t.TempDir()
	db := connect(t, startGateway(t, inWarehouse(warehouse)).url)
	db.exec(t, viewTables)
	for i, view := range views {
		var items []string
		for _, column := range view.columns {
			name, typeName, _ := strings.Cut(column, " ")
			items = append(items, "NULL::"+typeName+" AS "+name)
		}
		db.exec(t, fmt.Sprintf("CREATE VIEW v%d AS SELECT %s", i, strings.Join(items, ", ")))
		editView(t, warehouse, fmt.Sprint("v", i), func(_, version map[string]any) {
			version["summary"] = map[string]string{}
			version["default-catalog"] = view.catalog
			version["representations"] = []any{map[string]string{"type": "sql", "dialect": view.dialect, "sql": view.sql}}
		})
	}
	withProperties := func(tables *iceberg.Options, _ *engine.Config, _ *wire.Config) { tables.Properties = properties }
	db = connect(t, startGateway(t, append(options, inWarehouse(warehouse), withProperties)...).url)
	db.exec(t, "SET TimeZone = '"+viewZone+"'")
	return db
}

func sortedRows(r result) string {
	if r.err != nil {
		return r.err.Code + " " + r.err.Message
	}
	var rows []string
	for _, row := range r.rows {
		rows = append(rows, strings.NewReplacer(null, "NULL", "\t", `\t`).Replace(strings.Join(row, "|")))
	}
	slices.Sort(rows)
	return "= " + strings.Join(rows, ";")
}

func checkForeignViews(t *testing.T, db database, views []foreignView) {
	for i, view := range views {
		got := sortedRows(db.run(fmt.Sprint("TABLE v", i)))
		construct, isRefused := strings.CutPrefix(view.want, "! ")
		if got != view.want && (!isRefused || !strings.HasPrefix(got, "0A000") || !strings.Contains(got, construct)) {
			t.Errorf("%s's %s\ngave %s\nwant %s", view.dialect, view.sql, got, view.want)
		}
	}
}

func TestAnotherEnginesViewIsRightOrRefused(t *testing.T) {
	views := slices.Concat(readForeignViews(t, "trino"), readForeignViews(t, "spark"), readForeignViews(t, "snowflake"))
	checkForeignViews(t, storeForeignViews(t, views, nil), views)
}

func TestAViewReadsOnlyOurCatalog(t *testing.T) {
	var views []foreignView
	for _, c := range [][3]string{
		{"prod", "u", "= 3"}, {"lakehouse", "public.u", "= 3"}, {"mysql", "prod.public.u", "= 3"}, {"", "v0", "= 1"},
		{"mysql", "u", `! catalog "mysql"`}, {"prod", "hive.public.u", `! catalog "hive"`}, {"iceberg", "u", `! catalog "iceberg"`},
	} {
		views = append(views, foreignView{"trino", c[0], "SELECT count(*) x FROM " + c[1], []string{"x bigint"}, c[2]})
	}
	db := storeForeignViews(t, views, map[string]string{"catalog-aliases": "prod, other"})
	checkForeignViews(t, db, views)
	db.exec(t, "BEGIN; LOCK v0; COMMIT")
}

func TestAViewReadsAnotherDatabase(t *testing.T) {
	view := foreignView{
		"trino",
		"iceberg",
		"SELECT name, a.id FROM u JOIN Archive.public.u a USING (name)",
		[]string{"name text", "id int"},
		"= one|10",
	}
	db := storeForeignViews(t, []foreignView{view}, nil, withArchive(t))
	db.exec(t, "CREATE TABLE archive.public.u AS SELECT 10 AS id, 'one' AS name")
	checkForeignViews(t, db, []foreignView{view})
}

func TestReplacingAViewKeepsItsHistoryAndOtherDialects(t *testing.T) {
	warehouse := t.TempDir()
	db := connect(t, startGateway(t, inWarehouse(warehouse)).url)
	db.exec(t, "CREATE TABLE a AS SELECT 1 AS x; CREATE VIEW v AS SELECT 2 AS x")
	db.exec(t, "CREATE OR REPLACE VIEW v AS TABLE a")
	expect := func(versions, texts int) {
		editView(t, warehouse, "v", func(metadata, version map[string]any) {
			current := int(metadata["current-version-id"].(float64))
			got := []int{current, len(metadata["versions"].([]any)), len(version["representations"].([]any))}
			if want := []int{versions, versions, texts}; !slices.Equal(got, want) {
				t.Errorf("the current version, the versions and the texts are %d, want %d", got, want)
			}
		})
	}
	expect(2, 1)
	editView(t, warehouse, "v", func(_, version map[string]any) {
		spark := map[string]string{"type": "sql", "dialect": "spark", "sql": "SELECT x FROM a"}
		version["representations"] = append(version["representations"].([]any), spark)
	})
	db = connect(t, startGateway(t, inWarehouse(warehouse)).url)
	db.fails(t, "55000", "CREATE OR REPLACE VIEW v AS SELECT 3 AS x")
	db.exec(t, "ALTER TABLE a RENAME TO b")
	db.expect(t, "TABLE v", "1")
	expect(3, 2)
	editView(t, warehouse, "v", func(metadata, _ map[string]any) {
		metadata["properties"].(map[string]any)["replace.drop-dialect.allowed"] = "true"
	})
	db = connect(t, startGateway(t, inWarehouse(warehouse)).url)
	db.exec(t, "CREATE OR REPLACE VIEW v AS SELECT 3 AS x")
	expect(4, 1)
}

// TestTrinoConfirmsItsViews checks the expected rows against Trino, and reads each view in the text that Trino stores for it.
func TestTrinoConfirmsItsViews(t *testing.T) {
	if *trinoQueries == 0 {
		t.Skip("it needs -trino")
	}
	warehouse := t.TempDir()
	db := connect(t, startGateway(t, inWarehouse(warehouse)).url)
	db.exec(t, viewTables+"; SET TimeZone = '"+viewZone+"'")
	url := startTrino(t, filepath.Join(t.TempDir(), "metastore"))
	cluster, err := sql.Open("trino", url+"?catalog=iceberg&schema=public&timezone="+viewZone)
	must(t, err)
	trinoRows(t, cluster, "CREATE SCHEMA public")
	for _, name := range []string{"t", "u", "p"} {
		trinoRows(t, cluster, fmt.Sprintf("CALL system.register_table('public', '%s', 'file://%s/public/%[1]s')", name, warehouse))
	}
	views := slices.DeleteFunc(readForeignViews(t, "trino"), func(view foreignView) bool { return view.want[0] == '!' })
	for i, view := range views {
		trinoRows(t, cluster, "CREATE OR REPLACE VIEW v AS "+view.sql)
		_, views[i].sql, _ = strings.Cut(trinoRows(t, cluster, "SHOW CREATE VIEW v")[0][0].String, " AS\n")
		if got := rowsOfTrinoView(t, cluster, db, view.columns); got != view.want {
			t.Errorf("%s\ngave in Trino %s\nwant %s", view.sql, got, view.want)
		}
	}
	checkForeignViews(t, storeForeignViews(t, views, nil), views)
}

// rowsOfTrinoView reads Trino's view v.
func rowsOfTrinoView(t *testing.T, cluster *sql.DB, db database, columns []string) string {
	var casts []string
	for _, column := range columns {
		casts = append(casts, "CAST("+strings.Fields(column)[0]+" AS varchar)")
	}
	var rows [][]*string
	for _, row := range trinoRows(t, cluster, "SELECT "+strings.Join(casts, ", ")+" FROM v") {
		values := make([]*string, len(row))
		for i, value := range row {
			if value.Valid {
				values[i] = &value.String
			}
		}
		rows = append(rows, values)
	}
	return printedRows(db, columns, rows)
}

// printedRows has the gateway print the values that another engine has written as text.
func printedRows(db database, columns []string, rows [][]*string) string {
	queries := []string{"SELECT WHERE false"}
	for i, row := range rows {
		var items []string
		for k, value := range row {
			literal := "NULL"
			if value != nil {
				literal = "$$" + *value + "$$"
			}
			items = append(items, literal+"::"+strings.Fields(columns[k])[1])
		}
		queries = append(queries[:i], "SELECT "+strings.Join(items, ", "))
	}
	return sortedRows(db.run(strings.Join(queries, " UNION ALL ")))
}

func trinoRows(t *testing.T, cluster *sql.DB, statement string) (all [][]sql.NullString) {
	t.Helper()
	rows, err := cluster.Query(statement)
	if err != nil {
		t.Fatalf("%s: %v", statement, err)
	}
	columns, err := rows.Columns()
	must(t, err)
	for rows.Next() {
		row := make([]sql.NullString, len(columns))
		targets := make([]any, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		must(t, rows.Scan(targets...))
		all = append(all, row)
	}
	must(t, rows.Err())
	return all
}
