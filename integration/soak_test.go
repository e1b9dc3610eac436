package integration

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/testenv"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

var (
	soakTime        = flag.Duration("soak", 5*time.Second, "for how long the soak test runs")
	soakConnections = flag.Int("soak-connections", 200, "how many connections it uses")
)

// soak is many connections on one ledger. Each entry is written, and deleted, as rows that add up to
// zero, so a query that sees part of a commit, or misses a file, gives another sum.
type soak struct {
	*testing.T
	deadline            time.Time
	lastEntry           atomic.Int64
	answered, disrupted atomic.Int64
	// live has true for an entry whose rows must be there, and false for one whose rows must not.
	live sync.Map
}

const entryRows = 500

func entry(id int64) string {
	return fmt.Sprintf(
		"INSERT INTO ledger SELECT %d, i, %[1]d %% 5, (i - %d) * 2 - 1, md5(i::text) FROM generate_series(1, %d) i",
		id,
		entryRows/2,
		entryRows,
	)
}

// soakChecks are queries that give true on any committed state of the ledger.
var soakChecks = []string{
	fmt.Sprintf(
		"SELECT bool_and(total = 0 AND rows %% %d = 0) FROM (SELECT sum(amount) AS total, count(*) AS rows FROM ledger GROUP BY book) b",
		entryRows,
	),
	"SELECT sum(amount) = 0 FROM ledger WHERE book = 0",
	"SELECT sum(a.amount) = 0 AND bool_and(a.note = b.note) FROM ledger a JOIN ledger b USING (entry, line) WHERE a.book = 0",
	fmt.Sprintf(
		"SELECT sum(amount) = 0 AND min(entry) = max(entry) FROM (SELECT * FROM ledger ORDER BY entry DESC, line LIMIT %d) l",
		entryRows,
	),
	"SELECT bool_and(total = 0) FROM (SELECT sum(amount) OVER (PARTITION BY entry) AS total FROM ledger WHERE book = 0) w",
	fmt.Sprintf(
		"SET LOCAL pggateway.memory_limit = '2MB'; SELECT count(DISTINCT note) = %d FROM (SELECT entry, note FROM ledger WHERE book < 2 ORDER BY 2, 1) s",
		entryRows,
	),
	"SET LOCAL pggateway.data_cache = off; SELECT sum(amount) = 0 FROM ledger WHERE line > 0",
	"SELECT count(*) >= 1 FROM pg_class WHERE relname = 'ledger'",
}

// run reports whether a statement succeeded. It may be canceled, lose a race, or meet a hidden file.
func (s *soak) run(db database, sql string) (result, bool) {
	r := db.run(sql)
	if r.err == nil {
		s.answered.Add(1)
	} else {
		s.disrupted.Add(1)
		if !slices.Contains([]string{"57014", "40001", "58P01"}, r.err.Code) {
			s.Errorf("%s: %v %s", sql, r.err, r.err.Detail)
		}
	}
	return r, r.err == nil
}

func (s *soak) read(db database, r *rand.Rand) {
	sql := soakChecks[r.IntN(len(soakChecks))]
	if r.IntN(10) == 0 {
		sql = fmt.Sprintf("SET statement_timeout = %d; %s; RESET statement_timeout", 1+r.IntN(5), sql)
		s.run(db, sql)
	} else if got, ok := s.run(db, sql); ok && got.rows[0][0] != "t" {
		s.Errorf("%s gave %q", sql, got.rows)
	}
}

func (s *soak) write(db database, r *rand.Rand) {
	switch choice, id := r.IntN(10), s.lastEntry.Load(); {
	case choice < 4:
		id = s.lastEntry.Add(1)
		_, ok := s.run(db, entry(id))
		s.live.Store(id, ok)
	case choice < 7 && id > 20:
		var old []int64
		s.live.Range(func(key, live any) bool {
			if live == true && key.(int64) < id-20 {
				old = append(old, key.(int64))
			}
			return true
		})
		for _, victim := range old[:min(len(old), 2)] {
			if _, ok := s.run(db, fmt.Sprintf("DELETE FROM ledger WHERE entry = %d", victim)); ok {
				s.live.Store(victim, false)
			}
		}
	default:
		s.run(db, []string{"REFRESH MATERIALIZED VIEW books", "REFRESH MATERIALIZED VIEW books", "CLUSTER ledger", "ANALYZE ledger"}[r.IntN(4)])
	}
}

// hideFile takes a data file away for a moment.
func (s *soak) hideFile(warehouse string, r *rand.Rand) {
	var files []string
	_ = filepath.WalkDir(warehouse, func(path string, _ os.DirEntry, _ error) error { // Files come and go under it.
		if filepath.Ext(path) == ".parquet" {
			files = append(files, path)
		}
		return nil
	})
	if file := files[r.IntN(len(files))]; os.Rename(file, file+".hidden") == nil {
		time.Sleep(20 * time.Millisecond)
		if err := os.Rename(file+".hidden", file); err != nil {
			s.Error(err)
		}
	}
	time.Sleep(100 * time.Millisecond)
}

func TestSoak(t *testing.T) {
	warehouse := t.TempDir()
	queries := memory.NewPool(1 << 30)
	g := startGateway(t, func(tables *iceberg.Options, sessions *engine.Config, _ *wire.Config) {
		tables.Warehouse = warehouse
		tables.Caches = storage.NewCaches(memory.NewPool(32 << 20))
		sessions.Memory = queries
	})
	db := connect(t, g.url)
	db.exec(t, "CREATE TABLE ledger (entry bigint, line int, book int, amount int, note text) WITH (partition_by = 'book', sort_by = 'entry')")
	db.exec(t, entry(0))
	db.exec(t, "CREATE MATERIALIZED VIEW books AS SELECT book, sum(amount) FROM ledger GROUP BY 1")
	s, goroutines := &soak{T: t, deadline: time.Now().Add(*soakTime)}, runtime.NumGoroutine()
	var running sync.WaitGroup
	for i := range *soakConnections {
		own := connect(t, g.url)
		r := rand.New(rand.NewPCG(*randomSeed, uint64(i)))
		running.Go(func() {
			for time.Now().Before(s.deadline) && !t.Failed() {
				switch {
				case i == 0:
					s.hideFile(warehouse, r)
				case i <= 8:
					s.write(own, r)
				default:
					s.read(own, r)
					time.Sleep(time.Duration(r.IntN(*soakConnections)) * time.Millisecond)
				}
			}
			if err := own.Close(context.Background()); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	want := 1
	s.live.Range(func(_, live any) bool {
		if live == true {
			want++
		}
		return true
	})
	if got := db.value(t, "SELECT concat(count(DISTINCT entry), ' ', count(*)) FROM ledger"); got != fmt.Sprint(want, want*entryRows) {
		t.Errorf("the ledger has %s entries and rows, want %d entries", got, want)
	}
	testenv.Eventually(t, "all is released", func() bool { return runtime.NumGoroutine() <= goroutines && queries.Used() == 0 })
	t.Logf("%d statements answered, %d disrupted, %d entries", s.answered.Load(), s.disrupted.Load(), s.lastEntry.Load())
	if s.disrupted.Load() > s.answered.Load() {
		t.Error("most statements were disrupted")
	}
}
