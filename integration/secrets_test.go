package integration

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

func TestNoSecretIsRecorded(t *testing.T) {
	var log sharedLog
	g := startGateway(t, func(_ *iceberg.Options, c *engine.Config, _ *wire.Config) { c.Log = new(zerolog.New(&log)) })
	db := connect(t, g.url)
	watcher := connect(t, g.url)
	db.exec(t, `CREATE TABLE logins (name text, password text); INSERT INTO logins (name, password) VALUES ('a', 'hunter2')`)
	for _, sql := range []string{
		"SET app.key TO 'hunter2'", "SET app.key TO hunter2", "SELECT set_config('app.key', 'hunter2', false)",
		"CREATE ROLE a PASSWORD $$hunter2$$", "SELECT 'postgres://a:hunter2@host/db'::int", "SELECT 'host=a password=hunter2'",
		`ALTER TABLE logins SET ("gcs.jsonkey" = 'hunter2')`, "SELECT name FROM logins WHERE password = 'hunter2'",
		"SELEC 'hunter2'", "SELECT 'hunter2", "my password is hunter2", "SELECT 1 -- the token is hunter2",
		"PREPARE p AS SELECT name FROM logins WHERE password = 'hunter2'", "EXECUTE p",
	} {
		_, _ = db.Exec(context.Background(), sql).ReadAll() // Some fail, and their messages must not be kept either.
		shown := watcher.exec(t, "SELECT query, error FROM pggateway.queries UNION ALL SELECT query, '' FROM pg_stat_activity").rows
		if strings.Contains(fmt.Sprint(shown), "hunter2") {
			t.Fatalf("after %s: %s", sql, shown)
		}
	}
	for column, value := range map[string]string{"password": "hunter2", "name": "postgres://a:hunter2@host"} {
		sql := "SELECT 1 FROM logins WHERE " + column + " = $1"
		must(t, db.ExecParams(context.Background(), sql, [][]byte{[]byte(value)}, nil, nil, nil).Read().Err)
	}
	db.exec(t, "SELECT name FROM logins WHERE name = 'private'")
	db.fails(t, "22P02", "SELECT 'private'::int")
	db.fails(t, "42601", "private")
	db.fails(t, "42P01", "TABLE missing")
	watcher.expect(t, "SELECT query FROM pggateway.queries WHERE query LIKE 'SELECT name%' ORDER BY id",
		"SELECT name FROM logins WHERE password = '<hidden>';SELECT name FROM logins WHERE name = 'private'")
	for _, record := range g.engine.Queries(engine.Viewer{}) {
		if record.Report != nil && strings.Contains(fmt.Sprint(record.Report().Text()), "hunter2") {
			t.Errorf("the plan of %s has the secret", record.Text)
		}
	}
	log.Lock()
	defer log.Unlock()
	text := log.String()
	if strings.Contains(text, "hunter2") || strings.Contains(text, "private") || !strings.Contains(text, `\"missing\" does not exist`) {
		t.Errorf("the log has a value, or lacks an error:\n%s", text)
	}
}

func TestPropertiesHideSecrets(t *testing.T) {
	db := connect(t, startGateway(t).url)
	db.exec(t, `CREATE TABLE t (i int) WITH ("etl.token" = 'hunter2', "etl.source" = 'postgres://a:hunter2@host', "etl.job" = 'daily')`)
	db.expect(t, "SELECT value FROM t$properties WHERE key LIKE 'etl.%' ORDER BY key", "daily;postgres://a:<hidden>@host;<hidden>")
}

func TestTablePrivilegeCoversSources(t *testing.T) {
	g := startGateway(t, withUsers)
	admin := connect(t, g.urlFor("admin", password, ""))
	analyst := connect(t, g.urlFor("analyst", password, ""))
	admin.exec(t, `CREATE SCHEMA sales; CREATE SCHEMA hr; CREATE TABLE hr.pay (n int); CREATE TABLE sales.orders (n int);
		CREATE VIEW sales.direct AS TABLE hr.pay; CREATE VIEW sales.nested AS TABLE sales.direct;
		CREATE VIEW sales.fine AS TABLE sales.orders; CREATE MATERIALIZED VIEW sales.stored AS TABLE hr.pay`)
	for name, want := range map[string]string{"direct": "f", "nested": "f", "stored": "f", "fine": "t", "orders": "t"} {
		analyst.expect(t, fmt.Sprintf("SELECT has_table_privilege('sales.%s', 'SELECT')", name), want)
		admin.expect(t, fmt.Sprintf("SELECT has_table_privilege('analyst', 'sales.%s', 'SELECT')", name), want)
	}
}
