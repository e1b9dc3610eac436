package integration

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/scram"
	"github.com/pggateway/pggateway/internal/request/access"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/internal/server/web"
	"github.com/pggateway/pggateway/wire"
)

const password = "sécret-phrase"

func withUsers(_ *iceberg.Options, c *engine.Config, _ *wire.Config) {
	verifier := scram.NewVerifier(password)
	c.Users = map[string]access.User{
		"admin":   {Verifier: verifier, Admin: true},
		"analyst": {Verifier: verifier, Read: []string{"sales"}, Write: []string{"scratch"}},
	}
}

func (g *gateway) urlFor(user, password, options string) string {
	return "postgres://" + user + ":" + strings.ReplaceAll(password, "é", "%C3%A9") + "@" + g.address + "/lakehouse?" + options
}

func selfSigned(t *testing.T) func() *tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), DNSNames: []string{"localhost"}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	leaf, err := x509.ParseCertificate(der)
	must(t, err)
	return func() *tls.Certificate {
		return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}
	}
}

type sharedLog struct {
	sync.Mutex
	bytes.Buffer
}

func (l *sharedLog) Write(p []byte) (int, error) {
	l.Lock()
	defer l.Unlock()
	return l.Buffer.Write(p)
}

func TestLogin(t *testing.T) {
	var log sharedLog
	g := startGateway(t, withUsers, func(_ *iceberg.Options, e *engine.Config, c *wire.Config) {
		c.Certificate = selfSigned(t)
		c.RequireTLS = true
		e.Log = new(zerolog.New(&log))
	})
	wantCode(t, refusal(t, g.urlFor("admin", password, "sslmode=disable")), "28000")
	wrongPassword := refusal(t, g.urlFor("admin", "guess", "sslmode=require"))
	wrongUser := refusal(t, g.urlFor("nimda", password, "sslmode=require"))
	wrongUser.Message = strings.ReplaceAll(wrongUser.Message, "nimda", "admin")
	if *wrongUser != *wrongPassword || wrongUser.Code != "28P01" {
		t.Errorf("a wrong user gives %+v and a wrong password %+v", wrongUser, wrongPassword)
	}
	connect(
		t,
		g.urlFor("admin", password, "sslmode=require&max_protocol_version=3.2"),
	).fails(t, "42601", "CREATE ROLE x PASSWORD '"+password+"' nonsense")
	for _, options := range []string{"sslmode=require&channel_binding=require", "sslmode=require&sslnegotiation=direct&channel_binding=disable"} {
		if got := psql(t, g.urlFor("analyst", password, options), "SELECT current_user", "-At"); got != "analyst\n" {
			t.Errorf("%s: %s", options, got)
		}
	}
	log.Lock()
	defer log.Unlock()
	if text := log.String(); strings.Contains(text, "phrase") || strings.Contains(text, "SCRAM") ||
		!strings.Contains(text, `"sql":"SELECT current_user"`) {
		t.Errorf("the log has a secret, or lacks the query:\n%s", text)
	}
}

func TestNoUsersMeansLoopbackOnly(t *testing.T) {
	if _, err := startGateway(t).server.Listen("0.0.0.0:0"); err == nil || !strings.Contains(err.Error(), "passwd") {
		t.Errorf("got %v, want a refusal with the remedy", err)
	}
}

func TestRights(t *testing.T) {
	g := startGateway(t, withUsers)
	admin := connect(t, g.urlFor("admin", password, ""))
	analyst := connect(t, g.urlFor("analyst", password, ""))
	admin.exec(t, `CREATE SCHEMA sales; CREATE SCHEMA hr; CREATE SCHEMA scratch; CREATE TABLE sales.orders AS SELECT 1 id;
		CREATE TABLE hr.salaries AS SELECT 1 hidden; CREATE VIEW sales.leak AS SELECT hidden + 1 x FROM hr.salaries`)
	analyst.exec(t, "CREATE TABLE scratch.mine AS SELECT * FROM sales.orders; CREATE TEMP TABLE t AS SELECT * FROM sales.orders$snapshots")
	for _, sql := range []string{
		"SELECT * FROM hr.salaries", "SELECT * FROM hr.none", "SELECT * FROM sales.leak", "SELECT * FROM hr.salaries$files", `SELECT * FROM hr."salaries@main"`,
		"EXPLAIN SELECT * FROM hr.salaries", "COPY hr.salaries TO STDOUT", "SELECT 'hr.salaries'::regclass", "CREATE VIEW scratch.v AS SELECT * FROM hr.salaries",
		"INSERT INTO sales.orders VALUES (2)", "DELETE FROM sales.orders", "TRUNCATE sales.orders", "DROP TABLE sales.orders", "ALTER TABLE sales.orders ADD x int",
		"ALTER TABLE scratch.mine SET SCHEMA sales", "CREATE TABLE sales.t (x int)", "CREATE SCHEMA more", "DROP SCHEMA hr CASCADE", "VACUUM sales.orders",
		"COMMENT ON TABLE sales.orders IS 'x'", "COPY sales.orders FROM STDIN", "CREATE TABLE pg_catalog.t (x int)", "SET ROLE admin",
		"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'admin'",
	} {
		if r := analyst.run(sql); r.err == nil || r.err.Code != "42501" {
			t.Errorf("%s gave %s, want 42501", sql, r.outcome())
		}
	}
	admin.exec(t, "SELECT hidden AS private FROM hr.salaries")
	for sql, want := range map[string]string{
		"SELECT count(*) FROM pg_namespace WHERE nspname = 'hr'":                                            "0",
		"SELECT count(*) FROM pg_attribute WHERE attname = 'hidden'":                                        "0",
		"SELECT count(*) FROM pggateway.queries WHERE username <> 'analyst'":                                "0",
		"SELECT query FROM pg_stat_activity WHERE usename = 'admin'":                                        "<insufficient privilege>",
		"SELECT (has_table_privilege('sales.orders', 'select'), has_schema_privilege('hr', 'usage'))":       "(t,f)",
		"SELECT (has_table_privilege('sales.orders', 'insert'), has_schema_privilege('scratch', 'create'))": "(f,t)",
	} {
		if got := analyst.value(t, sql); got != want {
			t.Errorf("%s gave %s, want %s", sql, got, want)
		}
	}
}

func TestAReflectionNeedsTheRightToItsSources(t *testing.T) {
	g := startGateway(t, withUsers)
	admin := connect(t, g.urlFor("admin", password, ""))
	analyst := connect(t, g.urlFor("analyst", password, ""))
	admin.exec(t, `CREATE SCHEMA sales; CREATE SCHEMA hr; CREATE SCHEMA scratch; CREATE TABLE hr.salaries AS SELECT 1 hidden;
		CREATE TABLE sales.orders AS SELECT generate_series(1, 9999) id`)
	admin.exec(t, `CREATE MATERIALIZED VIEW scratch.pay AS SELECT sum(hidden) FROM hr.salaries;
		CREATE MATERIALIZED VIEW hr.confidential AS SELECT id % 2 AS odd, count(*) FROM sales.orders GROUP BY 1`)
	for _, sql := range []string{
		"TABLE scratch.pay", "TABLE scratch.pay$files", `TABLE scratch."pay@main"`, "COPY scratch.pay TO STDOUT", "EXPLAIN TABLE scratch.pay",
		"REFRESH MATERIALIZED VIEW scratch.pay", "CREATE MATERIALIZED VIEW scratch.mine AS TABLE hr.salaries",
	} {
		if r := analyst.run(sql); r.err == nil || r.err.Code != "42501" {
			t.Errorf("%s gave %s, want 42501", sql, r.outcome())
		}
	}
	for _, sql := range []string{"EXPLAIN SELECT id % 2, count(*) FROM sales.orders GROUP BY 1", "TABLE pg_matviews", "TABLE pggateway.reflections", "TABLE pggateway.advice"} {
		if text := fmt.Sprint(analyst.exec(t, sql).rows); strings.Contains(text, "confidential") || strings.Contains(text, "hidden") {
			t.Errorf("%s shows %s", sql, text)
		}
	}
}

// elsewhere is a listener on loopback that claims another address.
type elsewhere struct{ net.Listener }

func (elsewhere) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero} }

func listenElsewhere(t *testing.T) (_ net.Listener, address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	return elsewhere{listener}, listener.Addr().String()
}

func TestOffLoopbackTLSIsRequiredUnlessSwitchedOff(t *testing.T) {
	if _, err := startGateway(t, withUsers).server.Listen("0.0.0.0:0"); err == nil || !strings.Contains(err.Error(), "--allow-plaintext") {
		t.Errorf("got %v, want a refusal with the remedy", err)
	}
	for _, allowPlaintext := range []bool{false, true} {
		g := startGateway(t, withUsers, func(_ *iceberg.Options, _ *engine.Config, c *wire.Config) {
			c.Certificate = selfSigned(t)
			c.AllowPlaintext = allowPlaintext
		})
		var listener net.Listener
		listener, g.address = listenElsewhere(t)
		go g.server.Serve(listener) //nolint:errcheck // It ends with the gateway.
		connect(t, g.urlFor("admin", password, "sslmode=require"))
		wantStatus := http.StatusForbidden
		if allowPlaintext {
			connect(t, g.urlFor("admin", password, "sslmode=disable"))
			wantStatus = http.StatusUnauthorized
		} else {
			wantCode(t, refusal(t, g.urlFor("admin", password, "sslmode=disable")), "28000")
		}

		pages, address := listenElsewhere(t)
		go web.Serve(t.Context(), pages, g.engine, web.Options{AllowPlaintext: allowPlaintext}) //nolint:errcheck // It ends with the test.
		for path, want := range map[string]int{"/": wantStatus, "/metrics": http.StatusOK} {
			response, err := http.Get("http://" + address + path)
			must(t, err)
			must(t, response.Body.Close())
			if response.StatusCode != want {
				t.Errorf("%s gave %d, want %d", path, response.StatusCode, want)
			}
		}
	}
}

func TestAnAdminGetsInPastSilentSocketsAndAFullServer(t *testing.T) {
	g := startGateway(t, withUsers, func(_ *iceberg.Options, _ *engine.Config, c *wire.Config) { c.MaxConnections = 1 })
	analyst := connect(t, g.urlFor("analyst", password, "sslmode=disable"))
	for range 300 {
		silent, err := net.Dial("tcp", g.address)
		must(t, err)
		t.Cleanup(func() { must(t, silent.Close()) })
	}
	wantCode(t, refusal(t, g.urlFor("analyst", password, "sslmode=disable")), "53300")
	for range 3 {
		connect(t, g.urlFor("admin", password, "sslmode=disable"))
	}
	wantCode(t, refusal(t, g.urlFor("admin", password, "sslmode=disable")), "53300")
	analyst.expect(t, "SELECT 1", "1")
}
