package integration

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pggateway/pggateway/integration/internal/restcatalog"
)

// restRig is a gateway on a REST catalog whose tables are local, and whose requests can be watched and answered.
type restRig struct {
	database
	url    string
	server *restcatalog.Server

	mu       sync.Mutex
	requests []string
	// status, if it returns other than 0, answers a request in the server's place.
	status func(r *http.Request) int
}

func startREST(t *testing.T) *restRig {
	rig := &restRig{server: &restcatalog.Server{Warehouse: t.TempDir(), Secret: "hush", TokenLife: time.Hour}}
	listener := httptest.NewServer(rig)
	t.Cleanup(listener.Close)
	rig.url = startGateway(
		t,
		onCatalog(listener.URL, "", map[string]string{"credential": "gateway:hush", "snapshot-loading-mode": "refs"}),
	).url
	rig.database = connect(t, rig.url)
	return rig
}

// otherGateway connects to a new gateway on the same catalog, whose requests the rig does not see.
func (rig *restRig) otherGateway(t *testing.T, options ...option) database {
	listener := httptest.NewServer(rig.server)
	t.Cleanup(listener.Close)
	options = append(options, onCatalog(listener.URL, "", map[string]string{"credential": "gateway:hush"}))
	return connect(t, startGateway(t, options...).url)
}

func (rig *restRig) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	rig.mu.Lock()
	rig.requests = append(rig.requests, r.Method+" "+r.RequestURI)
	answer := rig.status
	rig.mu.Unlock()
	if answer != nil {
		if status := answer(r); status != 0 {
			w.WriteHeader(status)
			return
		}
	}
	rig.server.ServeHTTP(w, r)
}

func (rig *restRig) answer(status func(r *http.Request) int) {
	rig.mu.Lock()
	defer rig.mu.Unlock()
	rig.status = status
}

// sent returns the requests since the last call that contain some text.
func (rig *restRig) sent(text string) []string {
	rig.mu.Lock()
	defer rig.mu.Unlock()
	found := slices.DeleteFunc(rig.requests, func(request string) bool { return !strings.Contains(request, text) })
	rig.requests = nil
	return found
}

func TestRESTGivesANewTableItsFieldIDs(t *testing.T) {
	rig := startREST(t)
	rig.exec(
		t,
		`BEGIN; CREATE TABLE t (tags text[], id int PRIMARY KEY, code varchar(2) DEFAULT 'x', at timestamp(0), price int CHECK (price > 0))
		WITH (partition_by = 'bucket(2, id)', sort_by = 'zorder(id, price)');
		INSERT INTO t (tags, id, at, price) VALUES ('{a}', 1, '2020-01-01 00:00:00.7', 10); COMMIT`,
	)
	rig.expect(t, "TABLE t", "{a}|1|x|2020-01-01 00:00:01|10")
	for sql, code := range map[string]string{"(id) VALUES (1)": "23505", "(id, code) VALUES (2, 'abc')": "22001", "(id, price) VALUES (2, 0)": "23514"} {
		rig.fails(t, code, "INSERT INTO t "+sql)
	}
	rig.exec(t, "CLUSTER t")
}

func TestRESTNamesStayNames(t *testing.T) {
	rig := startREST(t)
	rig.exec(t, "CREATE TABLE ab AS SELECT 1 AS a")
	for _, name := range []string{`"a%62"`, `"top 10%"`, `"a+b?c#d"`, `"a/b"`} {
		rig.fails(t, "42P01", "DROP TABLE "+name)
		rig.exec(t, "CREATE TABLE "+name+" AS SELECT 2 AS a")
		rig.expect(t, "TABLE "+name, "2")
		rig.exec(t, "DROP TABLE "+name)
	}
	for _, name := range []string{`"../../other/tables/t"`, `".."`, "\"public\x1fother\".t"} {
		rig.fails(t, "42602", "TABLE "+name)
	}
	rig.expect(t, "TABLE ab", "1")
}

func TestARESTFailureIsNotAnAbsence(t *testing.T) {
	rig := startREST(t)
	rig.exec(t, "CREATE SCHEMA raw; CREATE TABLE raw.orders AS SELECT 1 AS id")
	rig.exec(t, "CREATE VIEW orders AS SELECT * FROM raw.orders WHERE id > 1; SET search_path = public, raw")
	for _, part := range []string{"/views", "parent="} {
		rig.answer(func(r *http.Request) int {
			return map[bool]int{true: http.StatusInternalServerError}[strings.Contains(r.RequestURI, part)]
		})
		rig.fails(t, "58030", "DROP TABLE raw.orders")
		if part == "/views" {
			rig.fails(t, "58030", "TABLE orders")
			rig.fails(t, "58030", "DROP VIEW IF EXISTS orders")
		}
	}
}

func TestRESTRequestsAreTriedAgain(t *testing.T) {
	rig := startREST(t)
	rig.exec(t, "CREATE TABLE t (a int)")
	for _, status := range []int{http.StatusTooManyRequests, http.StatusUnauthorized} {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			once := status
			rig.answer(func(r *http.Request) (answer int) {
				if r.Method == method && strings.Contains(r.URL.Path, "/tables/") {
					answer, once = once, 0
				}
				return answer
			})
			rig.exec(t, "INSERT INTO t VALUES (1)")
		}
	}
	rig.expect(t, "SELECT count(*) FROM t", "4")
}

func TestADropOnRESTLeavesTheFilesToTheServer(t *testing.T) {
	rig := startREST(t)
	for table, purge := range map[string]string{"ours": "true", `kept WITH ("gc.enabled" = false)`: "false"} {
		rig.exec(t, "CREATE TABLE "+table+" AS SELECT 1 AS a")
		before := filesUnder(t, rig.server.Warehouse)
		rig.exec(t, "DROP TABLE "+strings.Fields(table)[0])
		rig.vacuum(t, "")
		expectFiles(t, rig.server.Warehouse, before...)
		if drops := rig.sent("DELETE"); len(drops) != 1 || !strings.HasSuffix(drops[0], "purgeRequested="+purge) {
			t.Errorf("dropping %s sent %q", table, drops)
		}
	}
	rig.answer(func(r *http.Request) int {
		return map[bool]int{true: http.StatusBadRequest}[r.FormValue("purgeRequested") == "true"]
	})
	rig.exec(t, "CREATE TABLE t (a int)")
	rig.exec(t, "DROP TABLE t")
	rig.fails(t, "42P01", "TABLE t")
	if partial := rig.sent("snapshots=refs"); len(partial) > 0 {
		t.Errorf("VACUUM would not know all the snapshots after %q", partial)
	}
}

func TestRacesOnREST(t *testing.T) {
	rig := startREST(t)
	playOn(t, rig.database, connect(t, rig.url), `CREATE TABLE t (a int PRIMARY KEY)
		CREATE TABLE u (a int)
		BEGIN; DROP TABLE t
		B: INSERT INTO t VALUES (1)
		COMMIT => !40001
		BEGIN; ALTER TABLE t RENAME TO old
		B: INSERT INTO t VALUES (2)
		COMMIT => !40001
		BEGIN; INSERT INTO t VALUES (3)
		B: INSERT INTO t VALUES (3)
		COMMIT => !40001
		BEGIN; INSERT INTO u VALUES (1), (1)
		B: ALTER TABLE u ADD UNIQUE (a)
		COMMIT => !40001
		BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE u; SELECT pg_sleep(0.002)
		B: INSERT INTO t VALUES (4)
		TABLE t => !40001
		ROLLBACK
		BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO t SELECT max(a) + 1 FROM t; COMMIT
		BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO u TABLE t; COMMIT => !0A000
		CREATE TABLE child (a int REFERENCES t) => !0A000
		SELECT sum(a) FROM t => 15`)
}

func TestACommitWaitsForAnotherOnlyAsLongAsItMay(t *testing.T) {
	rig := startREST(t)
	rig.exec(t, "CREATE TABLE t (a int)")
	stalled := make(chan struct{})
	resume := make(chan struct{})
	done := make(chan result)
	rig.answer(func(r *http.Request) int {
		if r.Method == http.MethodPost {
			close(stalled)
			<-resume
		}
		return 0
	})
	go func() { done <- rig.run("INSERT INTO t VALUES (1)") }()
	<-stalled
	connect(t, rig.url+"&lock_timeout=20").fails(t, "55P03", "INSERT INTO t VALUES (2)")
	connect(t, rig.url+"&statement_timeout=200").fails(t, "57014", "INSERT INTO t VALUES (2)")
	close(resume)
	if r := <-done; r.err != nil {
		t.Error(r.err)
	}
	rig.expect(t, "TABLE t", "1")
}

func TestAWriteIsSentAgainOnlyIfTheServerAllowsIt(t *testing.T) {
	server := &restcatalog.Server{Warehouse: t.TempDir(), Secret: "hush", TokenLife: time.Hour}
	refusals := make(chan http.Header, 1)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || len(refusals) == 0 {
			server.ServeHTTP(w, r)
			return
		}
		maps.Copy(w.Header(), <-refusals)
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(listener.Close)
	db := connect(t, startGateway(t, onCatalog(listener.URL, "", map[string]string{"credential": "gateway:hush"})).url)
	db.exec(t, "CREATE TABLE t (a int)")
	refusals <- http.Header{}
	db.fails(t, "40003", "INSERT INTO t VALUES (1)")
	refusals <- http.Header{"Retry-After": {"0"}}
	db.exec(t, "INSERT INTO t VALUES (2)")
	db.expect(t, "TABLE t", "2")
}

func TestACommitKeepsItsIdempotencyKeyWhenItIsSentAgain(t *testing.T) {
	server := &restcatalog.Server{Warehouse: t.TempDir(), Secret: "hush", TokenLife: time.Hour}
	keys := make(chan string, 4)
	listener := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isCommit := r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/tables/t")
		if isCommit {
			keys <- r.Header.Get("Idempotency-Key")
		}
		switch {
		case strings.HasSuffix(r.URL.Path, "/config"):
			_, _ = io.WriteString(w, `{"idempotency-key-lifetime": "PT30M"}`) // The client notices a failure.
		case isCommit && len(keys) == 2:
			w.WriteHeader(http.StatusBadGateway)
		default:
			server.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(listener.Close)
	db := connect(t, startGateway(t, onCatalog(listener.URL, "", map[string]string{"credential": "gateway:hush"})).url)
	db.exec(t, "CREATE TABLE t (a int)")
	db.exec(t, "INSERT INTO t VALUES (1)")
	db.expect(t, "TABLE t", "1")
	if sent := []string{<-keys, <-keys, <-keys}; sent[0] == sent[1] || sent[1] != sent[2] {
		t.Errorf("two commits, of which the second was sent twice, had the keys %q", sent)
	}
}

func TestAReflectionNeedsNoRightsOutsideItsSchema(t *testing.T) {
	const query = "SELECT g, count(*) FROM raw.t GROUP BY 1"
	rig := startREST(t)
	other := rig.otherGateway(t)
	other.exec(t, "CREATE SCHEMA own; CREATE SCHEMA raw; CREATE TABLE raw.t AS SELECT i % 3 AS g FROM generate_series(1, 500) i")
	rig.answer(func(r *http.Request) int {
		isOutside := r.Method != http.MethodGet && strings.Contains(r.URL.Path, "/namespaces") && !strings.Contains(r.URL.Path, "/own/")
		return map[bool]int{true: http.StatusForbidden}[isOutside || strings.Contains(r.URL.Path, "/namespaces/public")]
	})
	rig.exec(t, "SET search_path = own")
	rig.exec(t, "CREATE MATERIALIZED VIEW m AS "+query)
	rig.expectReflections(t, query, "m")
	rig.exec(t, "ALTER MATERIALIZED VIEW m RENAME TO n")
	other.expect(t, "SELECT count(*) FROM pggateway.reflections", "1")
	other.expectReflections(t, query, "n")
	rig.exec(t, "DROP MATERIALIZED VIEW n")
	other.expectReflections(t, query)
}

func TestNoStatementLoadsTablesThatItDoesNotName(t *testing.T) {
	rig := startREST(t)
	for _, table := range []string{"bystander", "t"} {
		rig.exec(t, "CREATE TABLE "+table+" AS SELECT 1 AS a")
	}
	rig.sent("")
	for _, sql := range []string{"VACUUM t", rebuild("TABLE t"), "ALTER TABLE t RENAME TO u", "DROP TABLE u, backup CASCADE"} {
		rig.exec(t, sql)
		if loads := rig.sent("bystander"); len(loads) > 0 {
			t.Errorf("%s sent %q", sql, loads)
		}
	}
}
