package integration

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// writeStored makes table t of a warehouse with Iceberg types that SQL cannot declare, and values as files hold them.
func writeStored(t *testing.T, warehouse string, fields []parquet.Field, rows ...[]any) {
	t.Helper()
	ctx := t.Context()
	pool := memory.NewPool(1 << 30)
	tables, err := iceberg.Open(ctx, iceberg.Options{Warehouse: warehouse, Caches: storage.NewCaches(pool)})
	must(t, err)
	defer func() { must(t, tables.Close()) }()
	definition := catalog.TableDefinition{Name: catalog.Name{Schema: "public", Relation: "t"}}
	definition.Properties = map[string]string{"format-version": "3"}
	for i, field := range fields {
		definition.Columns = append(definition.Columns, catalog.Column{Name: field.Name, Type: field.Type, Stored: &fields[i]})
	}
	tx := tables.Begin()
	must(t, tx.CreateTable(ctx, definition))
	table, err := tx.Lookup(ctx, definition.Name)
	must(t, err)
	options := catalog.WriteOptions{Resources: catalog.Resources{Memory: pool.NewAccount(0), Threads: 1}}
	batch := &vector.Batch{Len: len(rows)}
	for i, column := range table.Columns()[:len(fields)] {
		position := max(column.Exact, i)
		values := vector.New(table.Columns()[position].Type)
		for _, row := range rows {
			values.AppendValue(row[i])
		}
		options.Columns, batch.Columns = append(options.Columns, position), append(batch.Columns, values)
	}
	writer, err := tx.Write(ctx, definition.Name, options)
	must(t, err)
	defer writer.Close()
	must(t, writer.Append(ctx, batch))
	must(t, writer.Finish(ctx))
	must(t, tx.Commit(ctx))
}

// withNanoseconds serves a table whose ts is 1970-01-01 plus 900, 100, 200, 0, -1 and 1000 nanoseconds, and
// NULL, for the ids 1 to 7. Its s has the same as a member.
func withNanoseconds(t *testing.T) *gateway {
	t.Helper()
	id := parquet.Field{Name: "id", Type: types.Int4}
	moment := parquet.Field{Name: "ts", Type: types.Timestamp, Nanos: true}
	nested := parquet.Field{Name: "s", Children: []parquet.Field{id, moment}}
	nested.SetStruct()
	var rows [][]any
	for i, nanos := range []any{int64(900), int64(100), int64(200), int64(0), int64(-1), int64(1000), nil} {
		rows = append(rows, []any{int64(i + 1), nanos, types.Row{int64(i + 1), nanos}})
	}
	warehouse := t.TempDir()
	writeStored(t, warehouse, []parquet.Field{id, moment, nested}, rows...)
	return startGateway(t, inWarehouse(warehouse))
}

func TestNoQueryIsDecidedOnAFlooredValue(t *testing.T) {
	g := withNanoseconds(t)
	connect(t, g.url).exec(t, "ANALYZE t")
	for _, settings := range variants {
		db := connect(t, g.url+settings)
		playOn(t, db, db, `SELECT ts, ts::text FROM t WHERE id = 5 => 1969-12-31 23:59:59.999999|1969-12-31 23:59:59.999999
			SELECT s FROM t WHERE (s).id = 5 => (5,"1969-12-31 23:59:59.999999")
			SELECT id FROM t WHERE ts <= 'epoch' ORDER BY id => 4;5
			SELECT id FROM t WHERE ts > 'epoch' ORDER BY id => 1;2;3;6
			SELECT id FROM t WHERE timestamptz 'epoch' >= ts + interval '0 s' ORDER BY id => 4;5
			SELECT id FROM t WHERE ts IN ('epoch', '2000-01-01') => 4
			SELECT id FROM t WHERE ts = date '1970-01-01' => 4
			SELECT count(*) FROM t WHERE ts <> 'epoch' => 5
			SELECT count(*) FROM t WHERE (ts = NULL) IS NULL => 7
			SELECT id FROM t ORDER BY ts => 5;4;2;3;1;6;7
			SELECT id FROM t WHERE id < 4 ORDER BY ts DESC LIMIT 1 => 1
			SELECT id FROM t WHERE id < 4 ORDER BY ts FETCH FIRST 1 ROW WITH TIES => 2
			SELECT count(DISTINCT ts), count(ts), max(ts) FROM t => 6|6|1970-01-01 00:00:00.000001
			SELECT count(*) FROM (SELECT DISTINCT ts FROM t) d => 7
			SELECT count(*) FROM (SELECT DISTINCT ON (ts) id FROM t) d => 7
			SELECT count(*) FROM (SELECT ts FROM t GROUP BY ROLLUP (ts)) g => 8
			SELECT count(*) FROM t a JOIN t b USING (ts) => 6
			SELECT count(*) FROM t a JOIN t b ON a.ts < b.ts => 15
			SELECT count(DISTINCT ts) FROM t a FULL JOIN t b USING (ts) => 6
			SELECT count(*) FROM (SELECT ts FROM t UNION SELECT timestamp 'epoch' UNION SELECT NULL) u => 7
			SELECT count(*) FROM (SELECT ts FROM t EXCEPT SELECT ts FROM t WHERE id = 1) u => 6
			SELECT id FROM t WHERE ts = (SELECT max(ts) FROM t WHERE id < 5) => 1
			SELECT id FROM t WHERE ts IN (SELECT ts FROM t WHERE id = 2) => 2
			SELECT count(*) FROM t WHERE ts NOT IN (SELECT ts FROM t WHERE id = 2) => 5
			SELECT id FROM t a WHERE id < 5 AND NOT EXISTS (SELECT FROM t WHERE id < 5 AND ts > a.ts) => 1
			WITH c AS MATERIALIZED (SELECT ts, id FROM t) SELECT count(*) FROM c a, c b WHERE a.ts = b.ts => 6
			SELECT rank() OVER (ORDER BY ts), count(*) OVER (PARTITION BY ts) FROM t ORDER BY id LIMIT 2 => 5|1;3|1
			SELECT id FROM (SELECT id, ts, lag(ts) OVER (ORDER BY id) AS before FROM t) w WHERE ts > before ORDER BY id => 3;6
			SELECT array_agg(id ORDER BY ts) FROM t WHERE id < 4 => {2,3,1}
			SELECT count(*) FROM t GROUP BY date_trunc('day', ts), ts::date, extract(year FROM ts) ORDER BY 1 => 1;1;5
			SELECT count(*) FROM t WHERE date_trunc('microseconds', ts) = 'epoch' => 4
			SELECT count(*) FROM t WHERE id = 4 AND extract(epoch FROM ts) = 0 => 1
			SELECT count(*) FROM t WHERE extract(epoch FROM ts) = 0 => !0A000
			SELECT count(DISTINCT e) FROM (SELECT ts::text AS e FROM t) e => !0A000
			SELECT count(*) OVER (ORDER BY ts RANGE '1 s' PRECEDING) FROM t => !0A000
			SELECT max_by(id, ts) FROM t => !0A000
			SELECT approx_distinct(ts) FROM t => !0A000
			SELECT id FROM t WHERE (s).ts <= 'epoch' => !0A000
			SELECT DISTINCT s FROM t => !0A000`)
	}
}

func TestNoWriteIsDecidedOnAFlooredValue(t *testing.T) {
	db := connect(t, withNanoseconds(t).url)
	playOn(t, db, db, `CREATE TABLE copied AS SELECT id, ts FROM t
		SELECT id FROM copied ORDER BY ts => 5;4;2;3;1;6;7
		INSERT INTO copied SELECT -id, ts + interval '1 day' FROM t WHERE id < 4
		UPDATE copied SET ts = ts - interval '1 day' WHERE id < 0
		SELECT count(*) FROM copied JOIN t USING (ts) => 9
		CREATE TABLE coarse WITH ("format-version" = 2) AS SELECT ts FROM t => !0A000
		CREATE TEMPORARY TABLE coarse AS SELECT ts FROM t => !0A000
		CREATE TABLE coarse AS SELECT s FROM t => !0A000
		CREATE TABLE coarse AS SELECT date_trunc('microseconds', ts) AS ts FROM t
		INSERT INTO coarse SELECT ts FROM t => !0A000
		INSERT INTO coarse SELECT ts FROM t WHERE id = 4
		CREATE MATERIALIZED VIEW rows AS SELECT ts FROM t => !0A000
		CREATE MATERIALIZED VIEW later AS SELECT ts::date, count(*) FROM t WHERE ts > 'epoch' GROUP BY 1
		TABLE later => 1970-01-01|4
		DELETE FROM t WHERE ts <= 'epoch'
		UPDATE t SET id = id + 10
		SELECT id FROM t ORDER BY ts => 12;13;11;16;17
		REFRESH MATERIALIZED VIEW later
		TABLE later => 1970-01-01|4`)
}

func TestAListOfListsKeepsItsShape(t *testing.T) {
	inner := parquet.Field{Name: "element", Children: []parquet.Field{{Name: "element", Type: types.Int8}}}
	inner.SetList()
	lists := parquet.Field{Name: "c", Children: []parquet.Field{inner}}
	lists.SetList()
	list := func(elements ...any) any { return types.Array{Elements: elements} }
	warehouse := t.TempDir()
	writeStored(t, warehouse, []parquet.Field{{Name: "id", Type: types.Int4}, lists},
		[]any{int64(1), list(list(int64(1), int64(2)), list(int64(3)))}, []any{int64(2), list(nil, list())}, []any{int64(3), nil})
	const all = "[[1, 2], [3]];[null, []];NULL"
	db := connect(t, startGateway(t, inWarehouse(warehouse)).url)
	playOn(t, db, db, `SELECT c FROM t ORDER BY id => `+all+`
		CREATE TABLE copied AS TABLE t; CREATE MATERIALIZED VIEW m AS TABLE t; UPDATE t SET id = id + 1; CLUSTER t
		SELECT t.c FROM t JOIN copied ON t.c IS NOT DISTINCT FROM copied.c JOIN m ON m.id = copied.id ORDER BY t.id => `+all+`
		INSERT INTO t VALUES (9, '[[], [4, null]]'); UPDATE t SET c = c || '[[5]]' WHERE id = 9
		INSERT INTO t VALUES (10, '[1]') => !42804
		ALTER TABLE t ALTER id TYPE smallint
		SELECT _exact_c FROM t => !42703
		CREATE VIEW v AS SELECT c[1][0] AS first FROM t WHERE id = 9
		TABLE v => 4
		SELECT c FROM t WHERE id = 9 => [[], [4, null], [5]]`)

	// A view that was stored when such a column was an array meant another element by the same subscripts.
	paths, err := filepath.Glob(filepath.Join(warehouse, "public", "v", "metadata", "*.json"))
	must(t, err)
	text, err := os.ReadFile(paths[0])
	must(t, err)
	must(t, os.WriteFile(paths[0], []byte(strings.ReplaceAll(string(text), `,\"lists-as-jsonb\":true`, "")), 0o666))
	db = connect(t, startGateway(t, inWarehouse(warehouse)).url)
	playOn(t, db, db, `TABLE v => !0A000
		CREATE OR REPLACE VIEW v AS SELECT c[0] AS first FROM t WHERE id = 9
		TABLE v => []`)
}
