package integration

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/integration/internal/restcatalog"
	"github.com/pggateway/pggateway/internal/base/testenv"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

func onCatalog(uri, warehouse string, properties map[string]string) option {
	return func(tables *iceberg.Options, _ *engine.Config, _ *wire.Config) {
		tables.Catalog = uri
		tables.Warehouse = warehouse
		tables.Properties = properties
		tables.MinRetention = time.Millisecond
	}
}

// confineAWS gives the SDK credentials, and fails the test if a client that lacks an endpoint sends a request.
func confineAWS(t *testing.T, key, secret string) {
	stray := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("a client without an endpoint sent %s %s", r.Method, r.URL)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(stray.Close)
	for name, value := range map[string]string{"AWS_EC2_METADATA_DISABLED": "true", "AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret,
		"AWS_REGION": "us-east-1", "AWS_ENDPOINT_URL": stray.URL, "AWS_S3_ENDPOINT": stray.URL} {
		t.Setenv(name, value)
	}
}

func TestCatalogsAndObjectStores(t *testing.T) {
	s3 := testenv.StartS3(t)
	confineAWS(t, s3.Key, s3.Secret)
	storage := s3.Properties(s3.Endpoint)
	postgres := testenv.Postgres(t)
	t.Run("SQL in PostgreSQL", func(t *testing.T) {
		a, b := exerciseCatalog(t, onCatalog(postgres, "s3://lake/sql", storage), true)
		exerciseViews(t, a, b)
		exerciseReflections(t, a, b)
		a.exec(t, "BEGIN; CREATE TABLE one AS SELECT 1 AS a; CREATE TABLE two AS SELECT 2 AS b; COMMIT")
		b.expect(t, "SELECT * FROM one, two", "1|2")
	})
	t.Run("REST in SeaweedFS", func(t *testing.T) {
		properties := map[string]string{
			"prefix":              s3.TableBucket,
			"rest.sigv4-enabled":  "true",
			"rest.signing-region": "us-east-1",
			"rest.signing-name":   "s3",
		}
		maps.Copy(properties, storage)
		// Version 4.18 accepts two commits that race from the same snapshot, and keeps one.
		a, b := exerciseCatalog(t, onCatalog(s3.Catalog, "", properties), false)
		exerciseReplacement(t, a, b)
		a.fails(t, "0A000", "ALTER TABLE t RENAME TO u")
	})
	t.Run("REST with remote signing", func(t *testing.T) { exerciseRemoteSigning(t, s3) })
	t.Run("REST with a bucket in another region", func(t *testing.T) { exerciseAnotherRegion(t, s3) })
	for name, warehouse := range map[string]string{"REST with vended credentials": "", "REST with staged tables": "s3://lake/rest"} {
		t.Run(name, func(t *testing.T) {
			server := &restcatalog.Server{Warehouse: "s3://lake/rest", Storage: storage, Secret: "hush", TokenLife: 2 * time.Second}
			listener := httptest.NewServer(server)
			t.Cleanup(listener.Close)
			properties := map[string]string{"credential": "gateway:hush"}
			if warehouse != "" {
				maps.Copy(properties, storage)
			}
			a, b := exerciseCatalog(t, onCatalog(listener.URL, warehouse, properties), true)
			exerciseViews(t, a, b)
			exerciseReflections(t, a, b)
			a.exec(t, `CREATE SCHEMA outer_; CREATE SCHEMA "outer_.inner"; CREATE TABLE "outer_.inner".t AS SELECT 1 AS a`)
			a.exec(t, `CREATE TABLE "outer_.inner".u (a int)`)
			b.expect(
				t,
				"SELECT table_schema, table_name FROM information_schema.tables WHERE table_schema LIKE 'outer%' ORDER BY 2",
				"outer_.inner|t;outer_.inner|u",
			)
			a.fails(t, "0A000", `INSERT INTO "outer_.inner".t VALUES (2); INSERT INTO "outer_.inner".u VALUES (2)`)
			server.LoseAnswer()
			a.exec(t, `INSERT INTO "outer_.inner".t VALUES (3)`)
			b.expect(t, `SELECT sum(a) FROM "outer_.inner".t`, "4")
			if server.Tokens() <= 2 {
				t.Error("no token was refreshed")
			}
			if _, err := iceberg.Open(
				context.Background(),
				iceberg.Options{Catalog: listener.URL, Properties: map[string]string{"credential": "gateway:wrong"}},
			); err == nil {
				t.Error("a wrong secret was accepted")
			}
			listener.Close()
			b.fails(t, "58030", `TABLE "outer_.inner".t`)
		})
	}
	t.Run("slow and failing storage", func(t *testing.T) { exerciseSlowStorage(t, s3, postgres) })
	t.Run("batches and stalled commits", func(t *testing.T) { exerciseCommitsToAStore(t, s3, postgres) })
}

// exerciseCatalog takes a table through its life, from two gateways.
func exerciseCatalog(t *testing.T, catalog option, race bool) (a, b database) {
	a, b = twoGateways(t, catalog)
	a.exec(
		t,
		`CREATE SCHEMA shop; CREATE TABLE shop.t WITH (partition_by = 'bucket(2, i)', sort_by = 'i') AS SELECT i, i % 3 AS n, ARRAY[i] AS list FROM generate_series(1, 100) i`,
	)
	var writers sync.WaitGroup
	for _, db := range []database{a, b} {
		writers.Go(func() {
			for range 4 {
				if r := db.run("INSERT INTO shop.t VALUES (1000)"); r.err != nil {
					t.Error(r.err)
				}
			}
		})
		if !race {
			writers.Wait()
		}
	}
	writers.Wait()
	for _, sql := range []string{"ALTER TABLE shop.t ADD COLUMN note text", "DELETE FROM shop.t WHERE n = 0", "UPDATE shop.t SET note = 'big' WHERE i > 90",
		`ALTER TABLE shop.t SET (partition_by = 'n', sort_by = 'i DESC', "history.expire.max-snapshot-age-ms" = 1)`, "CLUSTER shop.t", "ANALYZE shop.t", "VACUUM shop.t"} {
		a.exec(t, sql)
		b.exec(t, "TABLE shop.t")
	}
	b.expect(t, "SELECT count(*), sum(i), count(note), sum(list[1]), (SELECT count(*) FROM shop.t$files) FROM shop.t", "75|11367|15|3367|3")
	a.exec(t, "BEGIN; CREATE TABLE shop.never AS SELECT 1 AS a; ROLLBACK")
	b.fails(t, "42P01", "TABLE shop.never")
	b.fails(t, "2BP01", "DROP SCHEMA shop")
	b.exec(t, "DROP SCHEMA shop CASCADE")
	a.fails(t, "42P01", "TABLE shop.t")
	return a, b
}

func exerciseViews(t *testing.T, a, b database) {
	a.exec(t, "CREATE TABLE base AS SELECT 1 AS a")
	a.exec(t, "ALTER TABLE base RENAME TO based")
	a.exec(t, "CREATE VIEW v AS SELECT a FROM based")
	b.exec(t, "CREATE OR REPLACE VIEW v AS SELECT a, interval '1 day' AS span FROM based")
	playOn(t, a, b, `COMMENT ON VIEW v IS 'x'
		B: COMMENT ON COLUMN v.a IS 'y'
		COMMENT ON VIEW v IS NULL
		B: SELECT obj_description('v'::regclass), col_description('v'::regclass, 1) => NULL|y`)
	a.expect(t, "TABLE v", "1|1 day")
	a.fails(t, "2BP01", "DROP TABLE based")
	a.exec(t, "DROP TABLE based CASCADE")
}

// network stands between a gateway and its object store.
type network struct {
	next http.Handler

	mu sync.Mutex
	// depth is the longest chain of finished requests in which each began after the one before had ended.
	depth, requests, inFlight, mostInFlight int
	fault                                   func(http.ResponseWriter, *http.Request) (handled bool)
}

func (n *network) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n.mu.Lock()
	n.requests = n.requests + 1
	n.inFlight = n.inFlight + 1
	n.mostInFlight = max(n.mostInFlight, n.inFlight)
	depth, fault := n.depth+1, n.fault
	n.mu.Unlock()
	time.Sleep(30 * time.Millisecond)
	n.mu.Lock()
	n.depth = max(n.depth, depth)
	n.inFlight = n.inFlight - 1
	n.mu.Unlock()
	if fault == nil || !strings.HasSuffix(r.URL.Path, ".parquet") || !fault(w, r) {
		n.next.ServeHTTP(w, r)
	}
}

// reset starts counting again, and returns the counts until now.
func (n *network) reset(fault func(http.ResponseWriter, *http.Request) bool) (depth, requests, mostInFlight int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	depth = n.depth
	requests = n.requests
	mostInFlight = n.mostInFlight
	n.depth = 0
	n.requests = 0
	n.mostInFlight = 0
	n.fault = fault
	return depth, requests, mostInFlight
}

func exerciseSlowStorage(t *testing.T, s3 testenv.S3, postgres string) {
	writer := connect(t, startGateway(t, onCatalog(postgres, "s3://lake/slow", s3.Properties(s3.Endpoint))).url)
	writer.exec(t, "CREATE TABLE orders (id bigint, at timestamp, status text, note text) WITH (partition_by = 'day(at)')")
	for part := range 4 {
		writer.exec(
			t,
			fmt.Sprintf(`INSERT INTO orders SELECT i, timestamp '2024-01-01' + (i / 12000 * 86400 + i * 7919 %% 86400) * interval '1 s',
			CASE WHEN i %% 3 > 0 THEN 'COMPLETE' END, md5(i::text) || md5((-i)::text) FROM generate_series(%d::int8, %d) i`, part*120000, part*120000+119999),
		)
	}
	target, err := url.Parse(s3.Endpoint)
	must(t, err)
	n := &network{next: httputil.NewSingleHostReverseProxy(target)}
	proxy := httptest.NewServer(n)
	t.Cleanup(proxy.Close)
	db := connect(t, startGateway(t, onCatalog(postgres, "s3://lake/slow", s3.Properties(proxy.URL))).url+"&pggateway.data_cache=off")
	for _, most := range []int{7, 3} {
		db.exec(t, "SELECT * FROM orders WHERE status = 'COMPLETE' ORDER BY at DESC NULLS LAST, id DESC LIMIT 100")
		depth, requests, _ := n.reset(nil)
		t.Logf("Top-K: %d requests, %d in sequence", requests, depth)
		if depth == 0 || depth > most || requests > most+2 {
			t.Errorf("want at most %d in sequence", most)
		}
	}
	const scan, total = "SELECT count(*) FROM orders WHERE id % 2 = 0", "240000"
	db.expect(t, scan, total)
	if _, _, inFlight := n.reset(nil); inFlight < 8 {
		t.Errorf("a full scan had at most %d requests in flight", inFlight)
	}

	var once sync.Map
	n.reset(func(w http.ResponseWriter, r *http.Request) bool {
		if _, again := once.LoadOrStore(r.URL.Path, true); again {
			return false
		}
		w.Header().Set("Content-Length", "1000000")
		w.WriteHeader(http.StatusPartialContent)
		return true
	})
	db.expect(t, scan, total)
	n.reset(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusForbidden)
		return true
	})
	for _, sql := range []string{scan, "INSERT INTO orders VALUES (0)"} {
		if r := db.run(sql); r.err == nil || r.err.Code == "XX000" || !strings.Contains(r.err.Message, ".parquet") {
			t.Errorf("%s on refusing storage gave %s", sql, r.outcome())
		}
	}
	n.reset(func(_ http.ResponseWriter, r *http.Request) bool {
		<-r.Context().Done()
		return true
	})
	db.fails(t, "57014", "SET LOCAL statement_timeout = 300; "+scan)
	n.reset(nil)
	db.expect(t, scan, total)
}
