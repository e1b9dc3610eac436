package integration

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/request/access"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

func writeDataFile(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(text), 0o666))
}

// parquetColumn returns a file whose one column, x, has values that are given as JSON.
func parquetColumn(t *testing.T, kind arrow.DataType, values ...string) string {
	t.Helper()
	schema := arrow.NewSchema([]arrow.Field{{Name: "x", Type: kind, Nullable: true}}, nil)
	table, err := array.TableFromJSON(memory.DefaultAllocator, schema, []string{`[{"x": ` + strings.Join(values, `}, {"x": `) + `}]`})
	must(t, err)
	var data bytes.Buffer
	must(t, pqarrow.WriteTable(table, &data, 100, nil, pqarrow.DefaultWriterProps()))
	return data.String()
}

func TestForeignTables(t *testing.T) {
	folder := t.TempDir()
	secret := filepath.Join(t.TempDir(), "secret.csv")
	writeDataFile(t, secret, "a\n1\n")
	writeDataFile(t, folder+"/sales/year=2023/north/a.csv", "Id;Sold on;Price\n1;31.12.2023;1,5\n")
	writeDataFile(t, folder+"/sales/year=2024/south/b.csv", "Id;Sold on;Price\n2;01.02.2024;2,25\n3;02.02.2024;\n")
	writeDataFile(t, folder+"/events.jsonl", `{"id": 1, "who": {"name": "Al"}, "tags": ["x"]}`+"\n"+`{"id": 2}`)
	db := connect(t, startGateway(t, readingFiles(folder)).url)
	db.exec(t, `CREATE FOREIGN TABLE sales () SERVER files OPTIONS (path 'sales');
		CREATE FOREIGN TABLE named (n int, sold date, price numeric(5,2), year int) SERVER files OPTIONS
			(path 'sales', date_format 'DMY', header 'false', skip '1');
		CREATE FOREIGN TABLE events () SERVER files OPTIONS (path 'events.jsonl')`)
	db.expect(t, "SELECT * FROM sales ORDER BY id",
		"1|2023-12-31|1.50|2023|north;2|2024-02-01|2.25|2024|south;3|2024-02-02|NULL|2024|south")
	db.expect(t, "SELECT n, price FROM named WHERE sold < '2024-01-01'", "1|1.50")
	db.expect(t, "SELECT (who).name, tags FROM events ORDER BY id", "Al|{x};NULL|NULL")
	db.expect(t, "SELECT relkind FROM pg_class WHERE relname = 'sales'", "f")
	scan := db.profiled(t, "SELECT * FROM sales WHERE year = 2024").ofType("Foreign Scan")[0]
	if scan.Rows != 2 || scan.total("DATA_FILES_READ") != 1 {
		t.Errorf("a filter on a folder gave %+v", scan)
	}
	writeDataFile(t, folder+"/sales/year=2025/east/c.csv", "Id;Sold on;Price\nfour;01.01.2025;1\n")
	db.expect(t, "SELECT count(id) FROM sales WHERE dir1 <> 'east'", "3")
	if failure := db.fails(t, "22P02", "TABLE sales"); !strings.Contains(failure.Message, `c.csv, line 2, column "id"`) {
		t.Errorf("a bad row gave %v", failure)
	}
	must(t, os.Symlink(secret, folder+"/sales/link.csv"))
	db.fails(t, "42501", "TABLE sales")
	relative, err := filepath.Rel(folder, secret)
	must(t, err)
	for _, path := range []string{secret, relative, "sales/link.csv", filepath.Dir(secret) + "/*"} {
		db.fails(t, "42501", fmt.Sprintf("CREATE FOREIGN TABLE leak () SERVER files OPTIONS (path '%s')", path))
	}
	db.fails(t, "42809", "INSERT INTO events (id) VALUES (3)")
	db.fails(t, "42809", "DROP TABLE sales")
	db.exec(t, "DROP FOREIGN TABLE sales")
}

func TestForeignTablesGuessNothing(t *testing.T) {
	folder := t.TempDir()
	g := startGateway(t, readingFiles(folder))
	db := connect(t, g.url)
	writeDataFile(t, folder+"/sales/1.csv", "id,price,zip\n1,100,10001\n")
	writeDataFile(t, folder+"/bare.csv", "alice,london\nbob,paris\n")
	writeDataFile(t, folder+"/cities.csv", "city\n\xa3\xf3d\x9f\n\n")
	db.exec(t, `CREATE FOREIGN TABLE sales () SERVER files OPTIONS (path 'sales');
		CREATE FOREIGN TABLE declared (zip int) SERVER files OPTIONS (path 'sales');
		CREATE FOREIGN TABLE bare (name text, city text) SERVER files OPTIONS (path 'bare.csv');
		CREATE FOREIGN TABLE rows (name text, city text) SERVER files OPTIONS (path 'bare.csv', header 'false');
		CREATE FOREIGN TABLE unnamed (city text) SERVER files OPTIONS (path 'cities.csv');
		CREATE FOREIGN TABLE cities () SERVER files OPTIONS (path 'cities.csv', encoding 'WIN1250')`)
	db.fails(t, "42703", "TABLE bare")
	db.expect(t, "TABLE rows", "alice|london;bob|paris")
	db.fails(t, "22021", "TABLE unnamed")
	db.expect(t, "TABLE cities", "Łódź;NULL")
	if said := psql(t, g.url, "TABLE cities"); strings.Count(said, "blank rows are read as rows of NULLs") != 1 {
		t.Errorf("the client was told %s", said)
	}
	writeDataFile(t, folder+"/sales/2.csv", "id,price,zip\n2,5,00501\n")
	db.fails(t, "22000", "TABLE sales")
	db.expect(t, "TABLE declared", "10001;501")
	writeDataFile(t, folder+"/sales/2.csv", "id,quantity,unit_price\n2,3,500\n")
	db.fails(t, "42703", "TABLE sales")
	db.fails(t, "22P04", "CREATE FOREIGN TABLE mixed () SERVER files OPTIONS (path 'sales')")
	must(t, os.Rename(folder+"/sales/2.csv", folder+"/sales/2.dat"))
	db.fails(t, "42809", "TABLE sales")
}

func TestAReplacedForeignFileIsReadAgain(t *testing.T) {
	folder := t.TempDir()
	db := connect(t, startGateway(t, readingFiles(folder)).url)
	path := folder + "/a.parquet"
	writeDataFile(t, path, parquetColumn(t, arrow.PrimitiveTypes.Int64, "1"))
	db.exec(t, "CREATE FOREIGN TABLE f () SERVER files OPTIONS (path 'a.parquet')")
	db.expect(t, "TABLE f", "1")
	before, err := os.Stat(path)
	must(t, err)
	writeDataFile(t, path+".new", parquetColumn(t, arrow.PrimitiveTypes.Int64, "2"))
	must(t, os.Chtimes(path+".new", before.ModTime(), before.ModTime()))
	must(t, os.Rename(path+".new", path))
	db.expect(t, "TABLE f", "2")
}

func TestAForeignTableKeepsNestedJSON(t *testing.T) {
	folder := t.TempDir()
	numbers := arrow.PrimitiveTypes.Int64
	kind := arrow.StructOf(
		arrow.Field{Name: "tags", Type: arrow.MapOf(arrow.BinaryTypes.String, numbers), Nullable: true},
		arrow.Field{Name: "grid", Type: arrow.ListOf(arrow.ListOf(numbers)), Nullable: true})
	const value = `{"tags": [{"key": "k", "value": 1}], "grid": [[1, 2], [3]]}`
	writeDataFile(t, folder+"/one.parquet", parquetColumn(t, kind, value))
	writeDataFile(t, folder+"/list.parquet", parquetColumn(t, arrow.ListOf(kind), "["+value+"]"))
	db := connect(t, startGateway(t, readingFiles(folder)).url)
	db.exec(t, `CREATE FOREIGN TABLE one () SERVER files OPTIONS (path 'one.parquet');
		CREATE FOREIGN TABLE list () SERVER files OPTIONS (path 'list.parquet'); COMMENT ON COLUMN one.x IS 'described'`)
	db.expect(t, "SELECT (x).tags ->> 'k', (x).grid -> 1 FROM one", "1|[3]")
	db.expect(t, "SELECT (x[1]).tags ->> 'k', (x[1]).grid -> 1 FROM list", "1|[3]")
}

func TestAForeignTableDecidesOnNanoseconds(t *testing.T) {
	folder := t.TempDir()
	nanos := &arrow.TimestampType{Unit: arrow.Nanosecond}
	writeDataFile(t, folder+"/times/a.parquet", parquetColumn(t, &arrow.TimestampType{Unit: arrow.Microsecond}, "0"))
	writeDataFile(t, folder+"/times/b.parquet", parquetColumn(t, nanos, "200", "900", "100"))
	writeDataFile(t, folder+"/lists.parquet", parquetColumn(t, arrow.ListOf(nanos), "[100]", "[200]"))
	db := connect(t, startGateway(t, readingFiles(folder)).url)
	db.exec(t, `CREATE FOREIGN TABLE times (x timestamp) SERVER files OPTIONS (path 'times');
		CREATE FOREIGN TABLE lists () SERVER files OPTIONS (path 'lists.parquet');
		CREATE TABLE copied AS TABLE times; CREATE TABLE coarse (x timestamp)`)
	db.expect(t, "SELECT count(*) FROM times WHERE x <= 'epoch'", "1")
	db.expect(t, "SELECT count(DISTINCT x), (SELECT count(*) FROM times JOIN copied USING (x)) FROM times", "4|4")
	db.expect(t, "SELECT * FROM times ORDER BY x DESC LIMIT 1", "1970-01-01 00:00:00")
	db.fails(t, "0A000", "INSERT INTO coarse TABLE times")
	db.fails(t, "0A000", "SELECT DISTINCT x FROM lists")
}

func TestFilesNeedARight(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"open/a.csv", "hr/pay.csv", "server/settings.txt"} {
		writeDataFile(t, folder+"/"+name, "shown,other\n1,2\n")
	}
	must(t, os.Link(folder+"/server/settings.txt", folder+"/hard.txt"))
	must(t, os.Symlink(folder+"/server", folder+"/soft"))
	g := startGateway(t, withUsers, readingFiles(folder), func(_ *iceberg.Options, c *engine.Config, _ *wire.Config) {
		c.Users["loader"] = access.User{Verifier: c.Users["admin"].Verifier, Files: []string{"open"}}
		c.Private = []string{folder + "/server", folder + "/server/settings.txt"}
	})
	admin := connect(t, g.urlFor("admin", password, ""))
	analyst := connect(t, g.urlFor("analyst", password, ""))
	loader := connect(t, g.urlFor("loader", password, ""))
	over := func(path string) string {
		return fmt.Sprintf("CREATE FOREIGN TABLE pg_temp.f () SERVER files OPTIONS (path '%s')", path)
	}
	for _, path := range []string{"server/settings.txt", "hard.txt", "soft/settings.txt", "s*/*.txt", "."} {
		admin.fails(t, "42501", over(path))
	}
	analyst.fails(t, "42501", over("open"))
	loader.fails(t, "42501", over("hr"))
	loader.fails(t, "42501", over("open/../hr/pay.csv"))
	loader.exec(t, over("open"))
	loader.expect(t, "TABLE f", "1|2")
	must(t, os.Symlink(folder+"/hr/pay.csv", folder+"/open/link.csv"))
	loader.fails(t, "42501", "TABLE f")

	admin.exec(t, "CREATE SCHEMA scratch; CREATE FOREIGN TABLE scratch.part (shown int) SERVER files OPTIONS (path 'hr')")
	const definition = `("pggateway.foreign-table" = '{"format": 1, "options": {"path": "hr"}}')`
	analyst.fails(t, "22023", "CREATE VIEW scratch.v WITH "+definition+" AS SELECT 0 AS other")
	analyst.exec(t, "CREATE VIEW scratch.v AS SELECT 0 AS other")
	analyst.fails(t, "22023", "ALTER VIEW scratch.v SET "+definition)
	analyst.fails(t, "42501", "CREATE FOREIGN TABLE scratch.g (LIKE scratch.part) SERVER files OPTIONS (path 'hr')")
	analyst.fails(t, "42809", "CREATE OR REPLACE VIEW scratch.part AS SELECT 0 AS shown, 0 AS other")
	analyst.fails(t, "42809", "ALTER FOREIGN TABLE scratch.part ADD other int")
	analyst.fails(t, "42809", "ALTER FOREIGN TABLE scratch.part RENAME shown TO other")
	analyst.fails(t, "0A000", "ALTER FOREIGN TABLE scratch.part OPTIONS (SET path 'open')")
	analyst.expect(t, "TABLE scratch.part", "1")
}
