package integration

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/testenv"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

// startCramped connects to a gateway that has 2 MB for temporary tables. onDisk gives the size of its temporary files.
func startCramped(t *testing.T) (db database, onDisk func() int64) {
	if runtime.GOOS != "linux" {
		t.Skip("the files have no names, and are found through /proc")
	}
	folder := t.TempDir()
	inFolder := func(_ *iceberg.Options, sessions *engine.Config, _ *wire.Config) { sessions.TempDir = folder }
	return connect(t, startGateway(t, withPool(memory.NewPool(8<<20)), inFolder).url), func() (bytes int64) {
		descriptors, err := filepath.Glob("/proc/self/fd/*")
		must(t, err)
		for _, descriptor := range descriptors {
			target, _ := os.Readlink(descriptor) // One that has been closed since has no target.
			if info, err := os.Stat(descriptor); err == nil && strings.HasPrefix(target, folder) {
				bytes += info.Size()
			}
		}
		return bytes
	}
}

func TestSpilledTemporaryTablesAgreeWithPostgreSQL(t *testing.T) {
	const digest = "SELECT count(*), sum(id), sum(n), max(s), sum(a[2]) FROM t"
	db, onDisk := startCramped(t)
	postgres := connect(t, testenv.Postgres(t))
	r := rand.New(rand.NewPCG(*randomSeed, 9))
	insert := func(rows int) string {
		return fmt.Sprintf("INSERT INTO t SELECT i, nullif(i %% 7, 0), md5(i::text), ARRAY[i, -i] FROM generate_series(1, %d) i", rows)
	}
	statements := []string{"CREATE TEMPORARY TABLE t (id int, n numeric, s text, a int[])", insert(50000)}
	for range 6 {
		statements = append(statements, "BEGIN", "SAVEPOINT s")
		for range 5 {
			choices := []string{
				insert(1 + r.IntN(20000)),
				fmt.Sprintf("DELETE FROM t WHERE id %% %d = 1", 2+r.IntN(5)),
				fmt.Sprintf("UPDATE t SET n = n + 0.5, s = s || 'x' WHERE id < %d", r.IntN(30000)),
				"SAVEPOINT s",
				"ROLLBACK TO s",
				"TRUNCATE t; " + insert(30000),
			}
			statements = append(statements, choices[r.IntN(len(choices))])
		}
		statements = append(statements, []string{"COMMIT", "ROLLBACK"}[r.IntN(2)])
	}
	var most int64
	for _, sql := range statements {
		if problem := difference(db.run(sql+";"+digest), postgres.run(sql+";"+digest), true); problem != "" {
			t.Fatalf("%s\n%s", sql, problem)
		}
		most = max(most, onDisk())
	}
	if most == 0 {
		t.Error("nothing spilled")
	}
}

func TestTemporaryTablesGiveTheirDiskSpaceBack(t *testing.T) {
	const create = "CREATE TEMPORARY TABLE t AS SELECT i, md5(i::text) FROM generate_series(1, 600000) i"
	db, onDisk := startCramped(t)
	want := func(sql string, least, most int64) {
		t.Helper()
		db.exec(t, sql)
		if bytes := onDisk(); bytes < least<<20 || bytes > most<<20 {
			t.Errorf("%s\nleft %d bytes on disk, want %d to %d MB", sql, bytes, least, most)
		}
	}
	want("BEGIN;"+create, 20, 25)
	want("ROLLBACK", 0, 0)
	want(create, 20, 25)
	want("DELETE FROM t WHERE i % 100000 > 20000", 3, 10)
	want("DECLARE held CURSOR WITH HOLD FOR SELECT sum(i) FROM t", 3, 10)
	want("DROP TABLE t", 3, 10)
	if sum := db.value(t, "FETCH held"); sum != "31202160000" {
		t.Errorf("the cursor gave %s", sum)
	}
	want("CLOSE held", 0, 0)
}
