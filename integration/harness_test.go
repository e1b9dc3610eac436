package integration

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/testenv"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

var compareMessages = flag.Bool("messages", false, "compare the wording of errors too, not only their SQLSTATEs")

// gateway is a server in this process, on an empty warehouse of its own.
type gateway struct {
	url, address string
	engine       *engine.Engine
	server       *wire.Server
}

// startGateway serves until the test ends. Each option may change the configuration.
func startGateway(t testing.TB, options ...func(*iceberg.Options, *engine.Config, *wire.Config)) *gateway {
	t.Helper()
	pool := memory.NewPool(1 << 30)
	tables := iceberg.Options{Warehouse: t.TempDir(), Caches: storage.NewCaches(pool)}
	sessions := engine.Config{Memory: pool, TempDir: t.TempDir()}
	protocol := wire.Config{}
	if standInCatalog != nil {
		standInCatalog()(&tables, &sessions, &protocol)
	}
	for _, option := range options {
		option(&tables, &sessions, &protocol)
	}
	var err error
	if sessions.Catalog == nil {
		sessions.Catalog, err = iceberg.Open(context.Background(), tables)
		must(t, err)
	}
	protocol.Engine, err = engine.New(sessions)
	must(t, err)
	g := &gateway{engine: protocol.Engine, server: wire.NewServer(protocol)}
	listener, err := g.server.Listen("127.0.0.1:0")
	must(t, err)
	served := make(chan error)
	go func() { served <- g.server.Serve(listener) }()
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
		defer cancel()
		_ = g.server.Shutdown(ctx) // It cancels what a test left running.
		must(t, errors.Join(<-served, sessions.Catalog.Close()))
	})
	g.address = listener.Addr().String()
	g.url = "postgres://postgres@" + g.address + "/lakehouse?sslmode=disable"
	return g
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// database is a connection to either server.
type database struct{ *pgconn.PgConn }

func connect(t testing.TB, url string) database { return database{testenv.Await(t, url)} }

// both starts a gateway and a PostgreSQL, and connects to each.
func both(t testing.TB) (gateway, postgres database) {
	return connect(t, startGateway(t).url), connect(t, testenv.Postgres(t))
}

// null stands for NULL among the text of values.
const null = "\x00NULL"

// result is what the last statement of a text gave.
type result struct {
	// columns has each column's name, type and modifier.
	columns []string
	fields  []pgconn.FieldDescription
	rows    [][]string
	tag     string
	err     *pgconn.PgError
}

func (db database) run(sql string) result {
	r := db.runTogether(sql)
	if isRefusedTogether(r) {
		return db.runApart(sql)
	}
	return r
}

// runTogether sends a text as one query.
func (db database) runTogether(sql string) (r result) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	results := db.Exec(ctx, sql)
	for results.NextResult() {
		r = readResult(results.ResultReader())
	}
	if err := results.Close(); err != nil {
		return result{err: asPgError(err)}
	}
	return r
}

func readResult(reader *pgconn.ResultReader) (r result) {
	r.fields = slices.Clone(reader.FieldDescriptions())
	for _, f := range r.fields {
		r.columns = append(r.columns, fmt.Sprintf("%s %d(%d)", f.Name, f.DataTypeOID, f.TypeModifier))
	}
	for reader.NextRow() {
		row := slices.Repeat([]string{null}, len(reader.Values()))
		for i, value := range reader.Values() {
			if value != nil {
				row[i] = string(value)
			}
		}
		r.rows = append(r.rows, row)
	}
	tag, err := reader.Close()
	r.tag = tag.String()
	if err != nil {
		return result{err: asPgError(err)}
	}
	return r
}

func asPgError(err error) *pgconn.PgError {
	failure := &pgconn.PgError{Code: "client", Message: err.Error()}
	errors.As(err, &failure)
	return failure
}

// exec runs statements that must succeed.
func (db database) exec(t testing.TB, sql string) result {
	t.Helper()
	r := db.run(sql)
	if r.err != nil {
		t.Fatalf("%s: %v", sql, r.err)
	}
	return r
}

// value runs a query that must give one value.
func (db database) value(t testing.TB, sql string) string {
	t.Helper()
	r := db.exec(t, sql)
	if len(r.rows) != 1 || len(r.rows[0]) != 1 {
		t.Fatalf("%s gave %q, want one value", sql, r.rows)
	}
	return r.rows[0][0]
}

// fails runs statements that must fail with a SQLSTATE.
func (db database) fails(t testing.TB, code, sql string) pgconn.PgError {
	t.Helper()
	r := db.run(sql)
	if r.err == nil || r.err.Code != code {
		t.Fatalf("%s gave %q and %v, want SQLSTATE %s", sql, r.rows, r.err, code)
	}
	return *r.err
}

// difference says how got differs from want, or is empty.
func difference(got, want result, ordered bool) string {
	switch {
	case got.err == nil && want.err == nil:
	case got.err == nil || want.err == nil || got.err.Code != want.err.Code ||
		*compareMessages && (got.err.Message != want.err.Message || got.err.Position != want.err.Position):
		return fmt.Sprintf("got %s, want %s", got.outcome(), want.outcome())
	default:
		return ""
	}
	var found []string
	note := func(format string, args ...any) { found = append(found, fmt.Sprintf(format, args...)) }
	if got.tag != want.tag || len(got.columns) != len(want.columns) {
		note("got %s of %d columns, want %s of %d", got.tag, len(got.columns), want.tag, len(want.columns))
	}
	gotRows, wantRows := got.rows, want.rows
	if !ordered {
		gotRows = slices.SortedFunc(slices.Values(gotRows), slices.Compare)
		wantRows = slices.SortedFunc(slices.Values(wantRows), slices.Compare)
	}
	for j := range min(len(got.columns), len(want.columns)) {
		if got.columns[j] != want.columns[j] {
			note("column %d is %s, want %s", j+1, got.columns[j], want.columns[j])
		}
		for i := range min(len(gotRows), len(wantRows)) {
			if gotRows[i][j] != wantRows[i][j] {
				note("row %d, column %d (%s): got %.200q, want %.200q", i+1, j+1, want.columns[j], gotRows[i][j], wantRows[i][j])
				break
			}
		}
	}
	return strings.Join(found, "\n")
}

func (r result) outcome() string {
	if r.err != nil {
		return fmt.Sprintf("%s %q at %d", r.err.Code, r.err.Message, r.err.Position)
	}
	return fmt.Sprintf("%s %.60q", r.tag, r.rows[:min(len(r.rows), 2)])
}

// variants are the settings under which every result must stay the same.
var variants = map[string]string{
	"default":        "",
	"batch_size":     "&pggateway.batch_size=3",
	"spilling":       "&pggateway.batch_size=2&pggateway.operator_memory=1",
	"topk_pruning":   "&pggateway.topk_pruning=off",
	"static_pruning": "&pggateway.static_pruning=off",
	"join_filters":   "&pggateway.join_filters=off",
	"join_reorder":   "&pggateway.join_reorder=off",
	"reflections":    "&pggateway.reflections=off&pggateway.data_cache=off&pggateway.threads=1",
}
