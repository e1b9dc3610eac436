package integration

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/testenv"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

const endless = "SELECT count(*) FROM generate_series(1, 1e15::int8)"

// inBackground starts a statement, and returns where its result will come.
func (db database) inBackground(sql string) <-chan result {
	done := make(chan result, 1)
	go func() { done <- db.run(sql) }()
	return done
}

func (g *gateway) awaitStatements(t *testing.T, running, queued int) {
	t.Helper()
	testenv.Eventually(t, "the statements are under way", func() bool {
		totals := g.engine.Totals()
		return totals.Running == running && totals.Queued == queued
	})
}

func wantCode(t *testing.T, err *pgconn.PgError, code string) {
	t.Helper()
	if err == nil || err.Code != code {
		t.Fatalf("got %v, want SQLSTATE %s", err, code)
	}
}

func refusal(t *testing.T, url string) *pgconn.PgError {
	t.Helper()
	conn, err := pgconn.Connect(context.Background(), url)
	if err == nil {
		t.Fatalf("connected to %s (closing: %v)", url, conn.Close(context.Background()))
	}
	return asPgError(err)
}

// farewell returns the error with which the server ends an idle connection.
func (db database) farewell() *pgconn.PgError {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	_, err := db.ReceiveMessage(ctx)
	return asPgError(errors.Join(err, io.EOF))
}

func TestCancelAndTerminate(t *testing.T) {
	g := startGateway(t)
	db := connect(t, g.url)
	other := connect(t, g.url)
	pid := db.value(t, "SELECT pg_backend_pid()")
	for code, stop := range map[string]func(){
		"by request": func() { must(t, db.CancelRequest(context.Background())) },
		"by query": func() {
			other.exec(t, "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE query = '"+endless+"'")
		},
	} {
		done := db.inBackground(endless)
		g.awaitStatements(t, 1, 0)
		stop()
		if (<-done).outcome() != `57014 "canceling statement due to user request" at 0` {
			t.Errorf("a cancel %s did not say so", code)
		}
	}
	if got := other.value(t, "SELECT count(*) FROM pggateway.queries WHERE state = 'canceled' AND pid = "+pid); got != "2" {
		t.Errorf("pggateway.queries has %s canceled statements, want 2", got)
	}
	other.exec(t, "SELECT pg_terminate_backend("+pid+")")
	wantCode(t, db.farewell(), "57P01")
}

func TestACancelBetweenBindAndExecuteIsKept(t *testing.T) {
	g := startGateway(t)
	db := connect(t, g.url)
	other := connect(t, g.url)
	pid := db.value(t, "SELECT pg_backend_pid()")
	await := func(send ...pgproto3.FrontendMessage) (reply pgproto3.BackendMessage, err error) {
		for _, message := range send {
			db.Frontend().Send(message)
		}
		must(t, db.Frontend().Flush())
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		return db.ReceiveMessage(ctx)
	}
	for _, message := range []pgproto3.FrontendMessage{&pgproto3.Parse{Query: endless}, &pgproto3.Bind{}} {
		_, err := await(message, &pgproto3.Flush{})
		must(t, err)
	}
	other.exec(t, "SELECT pg_cancel_backend("+pid+")")
	reply, err := await(&pgproto3.Execute{}, &pgproto3.Sync{})
	if failure, ok := reply.(*pgproto3.ErrorResponse); !ok || failure.Code != "57014" {
		t.Fatalf("the statement gave %v and %v", reply, err)
	}
	_, err = await()
	must(t, err)
	other.exec(t, "SELECT pg_cancel_backend("+pid+")")
	db.exec(t, "SELECT count(*) FROM generate_series(1, 10000)")
}

func TestClientsThatLeaveOrStallLeakNothing(t *testing.T) {
	g := startGateway(t, func(_ *iceberg.Options, _ *engine.Config, c *wire.Config) { c.WriteTimeout = 200 * time.Millisecond })
	connect(t, g.url).exec(t, "SELECT 1")
	before := runtime.NumGoroutine()
	for _, sql := range []string{endless, "SELECT generate_series(1, 1e15::int8)",
		"CREATE TEMP TABLE t AS SELECT generate_series(1, 9999); BEGIN; DECLARE c CURSOR FOR SELECT generate_series(1, 1e15::int8); FETCH c"} {
		db := connect(t, g.url)
		db.Frontend().Send(query(sql))
		must(t, db.Frontend().Flush())
		if !strings.HasPrefix(sql, "SELECT generate") {
			g.awaitStatements(t, 1, 0)
			must(t, db.Conn().Close())
		}
		testenv.Eventually(t, "the session ends", func() bool { return g.engine.Totals().Sessions == 1 })
	}
	testenv.Eventually(t, "all is released", func() bool { return runtime.NumGoroutine() <= before && g.engine.Memory().Used() == 0 })
}

func TestQueriesPastTheLimitQueue(t *testing.T) {
	g := startGateway(t, func(_ *iceberg.Options, c *engine.Config, _ *wire.Config) { c.MaxQueries = 1 })
	first := connect(t, g.url)
	second := connect(t, g.url)
	third := connect(t, g.url)
	first.exec(t, "CREATE TABLE t AS SELECT 1 x")
	blocking := first.inBackground("SELECT pg_sleep(60) FROM t")
	g.awaitStatements(t, 1, 0)
	waiting := second.inBackground("SELECT x FROM t")
	g.awaitStatements(t, 1, 1)
	if got := third.value(t, "SELECT query FROM pggateway.queries WHERE state = 'queued'"); got != "SELECT x FROM t" {
		t.Errorf("queued: %q", got)
	}
	must(t, first.CancelRequest(context.Background()))
	wantCode(t, (<-blocking).err, "57014")
	if (<-waiting).tag != "SELECT 1" {
		t.Error("the queued query did not run")
	}
}

// So little memory gives two places.
func TestShortQueriesPassTheQueue(t *testing.T) {
	g := startGateway(t, func(_ *iceberg.Options, c *engine.Config, _ *wire.Config) { c.Memory = memory.NewPool(64 << 20) })
	db := connect(t, g.url)
	db.exec(t, "CREATE TABLE t AS SELECT 1 x")
	blockers := []database{connect(t, g.url), connect(t, g.url)}
	for _, blocker := range blockers {
		blocker.inBackground("SELECT pg_sleep(60) FROM t")
	}
	g.awaitStatements(t, 2, 0)
	db.expect(t, "SELECT x FROM t", "1")

	// A long query is stopped, queues, and gives each row once when its turn comes.
	long := db.inBackground("SELECT count(md5(i::text)) FROM t, generate_series(x, 10000000) i")
	testenv.Eventually(t, "the long query queues", func() bool {
		before := g.engine.Totals().Queued
		time.Sleep(20 * time.Millisecond)
		return before == 1 && g.engine.Totals().Queued == 1
	})
	for _, blocker := range blockers {
		must(t, blocker.CancelRequest(t.Context()))
	}
	if got := <-long; got.outcome() != `SELECT 1 [["10000000"]]` {
		t.Errorf("the long query gave %s", got.outcome())
	}
}

func TestLimits(t *testing.T) {
	g := startGateway(t, func(_ *iceberg.Options, _ *engine.Config, c *wire.Config) {
		c.MaxConnections = 2
		c.MaxMessageBytes = 1 << 20
		c.LoginTimeout = 500 * time.Millisecond
	})
	wantCode(t, refusal(t, strings.Replace(g.url, "/lakehouse", "/other", 1)), "3D000")
	wantCode(t, refusal(t, g.url+"&options=-c%20nothing%3D1"), "42704")
	a := connect(t, g.url+"&options=-c%20idle_in_transaction_session_timeout%3D50ms")
	b := connect(t, g.url)
	wantCode(t, refusal(t, g.url), "53300")
	a.exec(t, "BEGIN")
	wantCode(t, a.farewell(), "25P03")
	b.fails(t, "54001", "SELECT "+strings.Repeat("(", 100_000)+"1"+strings.Repeat(")", 100_000))
	b.fails(t, "54001", "SELECT 1"+strings.Repeat("+1", 100_000))
	b.exec(t, "SET pggateway.memory_limit = '32MB'")
	b.fails(t, "53200", "SELECT repeat('x', 100000000 + i) FROM generate_series(1, 2) i")
	b.fails(t, "53200", "SELECT replace(repeat('x', 10000 + i), 'x', repeat('y', 10000)) FROM generate_series(1, 2) i")
	b.fails(t, "53200", "SELECT format('%*s', 900000000 + i, 'x') FROM generate_series(1, 2) i")
	b.fails(t, "42501", "COPY (SELECT 1) TO '"+t.TempDir()+"/out'")
	_, err := b.Conn().Write(binary.BigEndian.AppendUint32([]byte{'Q'}, 2<<20))
	must(t, err)
	wantCode(t, b.farewell(), "54000")

	silent, err := net.Dial("tcp", g.address)
	must(t, err)
	must(t, silent.SetDeadline(time.Now().Add(20*time.Second)))
	if _, err := silent.Read(make([]byte, 1)); err != io.EOF {
		t.Errorf("a client that never logs in got %v, want its connection closed", err)
	}
	must(t, silent.Close())
}

func TestMalformedMessagesFailAlone(t *testing.T) {
	g := startGateway(t)
	for _, body := range []string{"B", "B\x00\x00\x00\x00\x00\x01\xff\xff\xff\xfe\x00\x00", "P\x00SELECT 1", "E", "D", "DX\x00", "C"} {
		db := connect(t, g.url)
		_, err := db.Conn().Write(append(binary.BigEndian.AppendUint32([]byte(body[:1]), uint32(len(body)+3)), body[1:]+"S\x00\x00\x00\x04"...))
		must(t, err)
		if reply, err := db.ReceiveMessage(context.Background()); err != nil || reply.(*pgproto3.ErrorResponse).Code != "08P01" {
			t.Errorf("%q gave %v and %v", body, reply, err)
		}
	}
}

func TestShutdownDrains(t *testing.T) {
	g := startGateway(t)
	idle := connect(t, g.url)
	busy := connect(t, g.url)
	stuck := connect(t, g.url)
	busy.exec(t, "BEGIN; CREATE TABLE t (x int)")
	running := stuck.inBackground(endless)
	g.awaitStatements(t, 1, 0)
	ctx, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	drained := make(chan error)
	go func() { drained <- g.server.Shutdown(ctx) }()
	wantCode(t, idle.farewell(), "57P01")
	busy.exec(t, "INSERT INTO t VALUES (1); COMMIT")
	wantCode(t, busy.farewell(), "57P01")
	giveUp()
	wantCode(t, (<-running).err, "57P01")
	if !errors.Is(<-drained, context.Canceled) {
		t.Error("Shutdown did not report that it gave up")
	}
}

func TestRepeatableReadKeepsItsSnapshot(t *testing.T) {
	g := startGateway(t)
	writer := connect(t, g.url)
	repeatable := connect(t, g.url)
	committed := connect(t, g.url)
	writer.exec(t, "CREATE TABLE t AS SELECT 1 x")
	repeatable.exec(t, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT * FROM t")
	committed.exec(t, "BEGIN; SELECT * FROM t")
	writer.exec(t, "INSERT INTO t VALUES (2)")
	const count = "SELECT count(*) FROM t"
	if got := repeatable.value(t, count) + committed.value(t, count) + repeatable.value(t, "COMMIT;"+count); got != "122" {
		t.Errorf("the counts are %s, want 1, 2 and 2", got)
	}
}
