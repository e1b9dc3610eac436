package integration

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pggateway/pggateway/internal/base/testenv"
)

// exerciseCommitsToAStore counts a batch's requests, and then lets the store fall silent in the middle of a commit.
func exerciseCommitsToAStore(t *testing.T, s3 testenv.S3, postgres string) {
	target, err := url.Parse(s3.Endpoint)
	must(t, err)
	store := httputil.NewSingleHostReverseProxy(target)
	var requests atomic.Int64
	var isArmed, isSilent atomic.Bool
	resume := make(chan struct{})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if isArmed.Load() && strings.HasSuffix(r.URL.Path, ".metadata.json") {
			isSilent.Store(true)
		}
		if isSilent.Load() {
			<-resume
			w.WriteHeader(http.StatusForbidden)
			return
		}
		store.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	defer close(resume)
	g := startGateway(t, onCatalog(postgres, "s3://lake/batches", s3.Properties(proxy.URL)))
	db := connect(t, g.url)
	db.exec(t, `CREATE TABLE batches (id int PRIMARY KEY) WITH ("pggateway.auto-analyze" = false)`)

	requests.Store(0)
	db.exec(t, "BEGIN")
	for i := range 50 {
		db.exec(t, fmt.Sprintf("INSERT INTO batches VALUES (%d)", i))
	}
	db.exec(t, "COMMIT")
	if requests.Load() != 4 {
		t.Errorf("50 inserts made %d requests, want one for a data file, a manifest, a list and the metadata", requests.Load())
	}

	isArmed.Store(true)
	stalled := db.inBackground("INSERT INTO batches VALUES (100)")
	testenv.Eventually(t, "the commit stalls", isSilent.Load)
	connect(t, g.url+"&statement_timeout=200").fails(t, "57014", "INSERT INTO batches VALUES (101)")
	must(t, db.CancelRequest(context.Background()))
	if r := <-stalled; r.err == nil || r.err.Code != "57014" {
		t.Errorf("a canceled commit gave %s", r.outcome())
	}
	isArmed.Store(false)
	isSilent.Store(false)
	db.exec(t, "INSERT INTO batches VALUES (102)")
	db.expect(t, "SELECT count(*), max(id) FROM batches", "51|102")
}

func TestACommitThatACatalogLeavesUnansweredEndsWithTheTruth(t *testing.T) {
	rig := startREST(t)
	rig.exec(t, "CREATE TABLE t (a int)")
	resume := make(chan struct{})
	defer close(resume)
	db := connect(t, rig.url+"&statement_timeout=300")
	stall := func(isCarriedOut bool) {
		rig.answer(func(r *http.Request) int {
			if r.Method != http.MethodPost {
				return 0
			}
			if isCarriedOut {
				rig.server.ServeHTTP(httptest.NewRecorder(), r)
			}
			<-resume
			return http.StatusBadGateway
		})
	}
	stall(true)
	db.exec(t, "INSERT INTO t VALUES (1)")
	stall(false)
	db.fails(t, "40003", "INSERT INTO t VALUES (2)")
	rig.expect(t, "TABLE t", "1")
}

func TestACommitWaitsForAnotherProcessOnlyAsLongAsItMay(t *testing.T) {
	warehouse := t.TempDir()
	db := connect(t, startGateway(t, inWarehouse(warehouse)).url)
	db.exec(t, "CREATE TABLE t (a int)")
	before := filesUnder(t, warehouse)
	other, err := sql.Open("sqlite3", filepath.Join(warehouse, "catalog.db")+"?_txlock=immediate")
	must(t, err)
	lock, err := other.Begin()
	must(t, err)
	db.exec(t, "SET statement_timeout = 200")
	db.fails(t, "57014", "INSERT INTO t VALUES (1)")
	expectFiles(t, warehouse, before...)
	must(t, lock.Rollback())
	must(t, other.Close())
	db.exec(t, "SET statement_timeout = 0")
	db.exec(t, "INSERT INTO t VALUES (2)")
	db.expect(t, "TABLE t", "2")
}
