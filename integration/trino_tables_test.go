package integration

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
)

// TestTrinoReadsWhatIsWritten has Trino copy random tables, with and without filters, and compares its copies.
func TestTrinoReadsWhatIsWritten(t *testing.T) {
	if *trinoQueries == 0 {
		t.Skip("it needs -trino")
	}
	warehouse := t.TempDir()
	copies := t.TempDir()
	trino, err := sql.Open("trino", startTrino(t, copies))
	must(t, err)
	run := func(format string, args ...any) {
		t.Helper()
		if _, err := trino.Exec(fmt.Sprintf(format, args...)); err != nil {
			t.Errorf(format+": %v", append(args, err)...)
		}
	}
	run("CREATE SCHEMA iceberg.copies")
	db := connect(t, startGateway(t, inWarehouse(warehouse), attaching(copies)).url)
	db.exec(t, refsToRead)
	run("CALL iceberg.system.register_table('copies', 'refs', 'file://%s')", filepath.Join(warehouse, "public", "t"))
	for _, ref := range []string{"main", "b", "v1"} {
		run("CREATE TABLE iceberg.copies.ref_%s AS SELECT * FROM iceberg.copies.refs FOR VERSION AS OF '%[1]s'", ref)
		db.expectSameRows(t, "copies.ref_"+ref, `"t@`+ref+`"`)
	}
	for seed := *tableSeed; seed < *tableSeed+*tableCount; seed++ {
		r := &randomTable{Rand: rand.New(rand.NewPCG(seed, 0)), name: fmt.Sprint("t", seed)}
		create, options := r.create()
		// Trino 434 is older than format version 3.
		db.exec(t, create+strings.Replace(options, `"format-version" = 3`, `"format-version" = 2`, 1))
		for range 12 {
			change, _ := r.change()
			db.exec(t, change)
		}
		db.exec(t, "ANALYZE "+r.name)
		run("CALL iceberg.system.register_table('copies', 'source_%[1]s', 'file://%[2]s')", r.name, filepath.Join(warehouse, "public", r.name))
		run("SHOW STATS FOR iceberg.copies.source_%s", r.name)
		for i, filter := range []string{"true", "i >= 1", "s > 'a' AND n < 0.01", "t < timestamp '1970-01-01 00:00:00' AND l <> 7"} {
			run("CREATE TABLE iceberg.copies.%[1]s_%[2]d AS SELECT * FROM iceberg.copies.source_%[1]s WHERE %[3]s", r.name, i, filter)
			db.expectSameRows(t, fmt.Sprintf("copies.%s_%d", r.name, i), r.name+" WHERE "+filter)
		}
	}
}
