package integration

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/testenv"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

// distantStore is an S3 server whose answers take a while, with a catalog.
type distantStore struct {
	network
	s3                 testenv.S3
	postgres, endpoint string

	// asked has each request's path and range. Both fields are guarded by the network's lock.
	asked []string
	// refusals is the share of requests that are answered 503.
	refusals float64
}

func startDistantStore(t *testing.T) *distantStore {
	s := &distantStore{s3: testenv.StartS3(t), postgres: testenv.Postgres(t)}
	confineAWS(t, s.s3.Key, s.s3.Secret)
	target, err := url.Parse(s.s3.Endpoint)
	must(t, err)
	store := httputil.NewSingleHostReverseProxy(target)
	s.next = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.asked = append(s.asked, r.URL.Path+" "+r.Header.Get("Range"))
		isRefused := rand.Float64() < s.refusals
		s.mu.Unlock()
		if isRefused {
			http.Error(w, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
		} else {
			store.ServeHTTP(w, r)
		}
	})
	proxy := httptest.NewServer(s)
	t.Cleanup(proxy.Close)
	s.endpoint = proxy.URL
	return s
}

// open starts a new gateway, with a disk cache unless the folder is empty.
func (s *distantStore) open(t *testing.T, cache string) database {
	withCache := func(tables *iceberg.Options, _ *engine.Config, _ *wire.Config) {
		if cache != "" {
			tables.Caches.Disk = storage.NewDisk(cache, 1<<30)
		}
	}
	return connect(t, startGateway(t, onCatalog(s.postgres, "s3://lake/distant", s.s3.Properties(s.endpoint)), withCache).url)
}

func (s *distantStore) refuse(share float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusals = share
}

// traffic is what one statement asked of the store. A request that was sent twice is listed once.
type traffic struct {
	asked           map[string]bool
	depth, inFlight int
}

func (s *distantStore) watch(work func()) (seen traffic) {
	// The requests that an earlier statement canceled may still be on their way.
	time.Sleep(60 * time.Millisecond)
	s.reset(nil)
	s.mu.Lock()
	s.asked = nil
	s.mu.Unlock()
	work()
	seen.depth, _, seen.inFlight = s.reset(nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	seen.asked = map[string]bool{}
	for _, request := range s.asked {
		seen.asked[request] = true
	}
	return seen
}

func (seen traffic) count(part string) (requests int) {
	for request := range seen.asked {
		if strings.Contains(request, part) {
			requests++
		}
	}
	return requests
}

func (seen traffic) rangeBytes() (total int) {
	for request := range seen.asked {
		var first, last int
		_, bounds, _ := strings.Cut(request, "bytes=")
		if _, err := fmt.Sscanf(bounds, "%d-%d", &first, &last); err == nil {
			total += last + 1 - first
		}
	}
	return total
}

const (
	manyFiles = `WITH (partition_by = 'part') AS
		SELECT i AS id, i % 200 AS part, i * 7919 % 20011 AS amount FROM generate_series(1, 20000) i`
	manyFilesTotal = "SELECT count(*), sum(id) FROM %s WHERE amount >= 0 AND id %% 2 = 0"
)

func TestADistantObjectStore(t *testing.T) {
	s := startDistantStore(t)
	db := s.open(t, "")
	written := s.watch(func() { db.exec(t, "CREATE TABLE many "+manyFiles) })
	if written.inFlight < 8 {
		t.Errorf("a write of 200 files had %d requests in flight", written.inFlight)
	}
	db.exec(t, `CREATE TABLE large WITH (sort_by = 'id') AS
		SELECT i AS id, md5(i::text) AS note, i % 1000 AS part FROM generate_series(1, 600000) i`)
	db.exec(
		t,
		`CREATE TABLE medium AS SELECT i AS id, md5(i::text) || md5((-i)::text) AS note, i % 1000 AS part FROM generate_series(1, 100000) i`,
	)
	for _, name := range []string{"a", "b", "c", "d"} {
		db.exec(t, fmt.Sprintf("CREATE TABLE %s AS SELECT i AS id, i %% 7 AS %s FROM generate_series(1, 1000) i", name, name))
	}
	t.Run("round trips", func(t *testing.T) { exerciseRoundTrips(t, s) })
	t.Run("caches", func(t *testing.T) { exerciseCaches(t, s) })
	t.Run("refusals", func(t *testing.T) { exerciseRefusals(t, s) })
}

func exerciseRoundTrips(t *testing.T, s *distantStore) {
	first := func(sql, want string) traffic {
		db := s.open(t, "")
		seen := s.watch(func() { db.expect(t, sql, want) })
		t.Logf("%d requests, %d in sequence, %d at once: %s", len(seen.asked), seen.depth, seen.inFlight, sql)
		return seen
	}
	if seen := first(fmt.Sprintf(manyFilesTotal, "many"), "10000|100010000"); seen.count(".parquet") != 200 || seen.inFlight < 16 {
		t.Error("want one request for each small file, and many at once")
	}
	if seen := first("SELECT sum(part) FROM large WHERE id % 2 = 0", "149700000"); seen.rangeBytes() > 3<<20 {
		t.Errorf("two narrow columns took %d bytes", seen.rangeBytes())
	}
	// The manifest says where a file of one row group has each column.
	if seen := first("SELECT sum(part) FROM medium WHERE id % 2 = 0", "24950000"); seen.depth > 3 || seen.rangeBytes() > 1<<20 {
		t.Error("want only the needed columns, together with the footer")
	}
	// One after another, these tables would take 20 round trips.
	const joined = "SELECT count(*) FROM large JOIN a USING (id) JOIN b USING (id) JOIN c USING (id) JOIN d ON d.id = large.part"
	if seen := first(joined, "999"); seen.depth > 9 {
		t.Error("want the tables to load at once")
	}
	const filtered = "SELECT count(*) FROM a JOIN b USING (id) JOIN c USING (id) JOIN d USING (id) WHERE a + 1 = 2 AND b < 3 AND c <> 0"
	if seen := first(filtered, "143"); seen.count(".stats") != 4 || seen.depth > 7 {
		t.Error("want each table's sample in one request, together with its manifests")
	}
	// The bounds of a remainder rule out no file.
	if seen := first("SELECT id FROM many WHERE id % 1000 = 1 ORDER BY amount, id LIMIT 21 OFFSET 20", ""); seen.depth > 20 {
		t.Error("want a Top-K scan that does not converge to widen")
	}
	if seen := first("SELECT part FROM many WHERE id % 2 = 1 ORDER BY part DESC LIMIT 1", "199"); seen.count(".parquet") != 1 {
		t.Error("want a Top-K scan that converges to read one file")
	}
	db := s.open(t, "")
	db.exec(t, "CREATE TABLE changed "+manyFiles)
	for _, sql := range []string{"DELETE FROM changed WHERE id <= 200", "DELETE FROM changed WHERE id <= 400", "CLUSTER changed"} {
		seen := s.watch(func() { db.exec(t, sql) })
		t.Logf("%d requests, %d in sequence, %d at once: %s", len(seen.asked), seen.depth, seen.inFlight, sql)
		if seen.depth > len(seen.asked)/4 {
			t.Error("want many requests at once")
		}
	}
	db.expect(t, "SELECT count(*), min(id) FROM changed WHERE id + 0 > 0", "19600|401")
}

func exerciseCaches(t *testing.T, s *distantStore) {
	for sql, want := range map[string]string{
		"SELECT id, length(note) FROM large ORDER BY id DESC LIMIT 1":    "600000|32",
		"SELECT max(note) FILTER (WHERE id = 1) FROM large WHERE id < 5": "c4ca4238a0b923820dcc509a6f75849b",
		"SELECT count(note) FROM large JOIN a USING (id) WHERE a = 0":    "142",
		fmt.Sprintf(manyFilesTotal, "many"):                              "10000|100010000",
	} {
		cache := t.TempDir()
		requests := func(db database) traffic { return s.watch(func() { db.expect(t, sql, want) }) }
		for _, db := range []database{s.open(t, ""), s.open(t, cache)} {
			requests(db)
			if seen := requests(db); len(seen.asked) > 0 {
				t.Errorf("%s, when warm, asked for %v", sql, seen.asked)
			}
		}
		restarted := s.open(t, cache)
		if seen := requests(restarted); seen.count(".metadata.json") != len(seen.asked) {
			t.Errorf("%s, after a restart, asked for %v", sql, seen.asked)
		}
		restarted.exec(t, "SET pggateway.data_cache = off")
		if seen := requests(restarted); seen.count(".parquet") == 0 || seen.count(".parquet") != len(seen.asked) {
			t.Errorf("%s, with no data cache, asked for %v", sql, seen.asked)
		}
	}
}

func exerciseRefusals(t *testing.T, s *distantStore) {
	s.refuse(0.2)
	s.open(t, "").exec(t, "CREATE TABLE refused "+manyFiles)
	db := s.open(t, "")
	db.expect(t, fmt.Sprintf(manyFilesTotal, "refused"), "10000|100010000")
	s.refuse(1)
	db.exec(t, "SET statement_timeout = 300")
	db.fails(t, "57014", fmt.Sprintf(manyFilesTotal, "many"))
	db.fails(t, "57014", "INSERT INTO refused SELECT i, i, i FROM generate_series(1, 100) i")
	s.refuse(0)
	db.exec(t, "RESET statement_timeout")
	db.expect(t, "SELECT count(*) FROM refused", "20000")
}
