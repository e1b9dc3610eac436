package main

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pggateway/pggateway/internal/base/scram"
	"github.com/pggateway/pggateway/internal/base/testenv"
)

// guarded is a server with TLS. It has the tables sales.t and hr.t, and an admin root whose password is open.
type guarded struct {
	t             *testing.T
	process       *exec.Cmd
	folder        string
	address, page string
}

// withRoot starts a configuration, and ends within its users.
var withRoot = "users:\n  root: {admin: true, verifier: " + scram.NewVerifier("open") + "}\n"

const analysts = "groups: {analysts: {read: [sales]}}\n"

func startGuarded(t *testing.T, configuration string) *guarded {
	g := &guarded{t: t, folder: t.TempDir()}
	g.address = fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	g.page = fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	warehouse := t.TempDir()
	succeed(
		t,
		"query",
		"--warehouse",
		warehouse,
		"CREATE SCHEMA sales; CREATE SCHEMA hr; CREATE TABLE sales.t (a int); CREATE TABLE hr.t (a int)",
	)
	certificate, key := writeCertificate(t, g.folder)
	must(t, os.WriteFile(g.path("config"), []byte(configuration), 0o600))
	g.process = process("serve", "--warehouse", warehouse, "--config", g.path("config"), "--listen", g.address, "--http", g.page,
		"--tls-cert", certificate, "--tls-key", key)
	log, err := os.Create(g.path("log"))
	must(t, err)
	g.process.Stderr = log
	testenv.Start(t, g.process, syscall.SIGTERM)
	must(t, log.Close())
	testenv.Eventually(t, "the server listens", func() bool { return strings.Contains(g.log(), "listening") })
	return g
}

func (g *guarded) path(name string) string { return filepath.Join(g.folder, name) }

func (g *guarded) log() string {
	text, err := os.ReadFile(g.path("log"))
	must(g.t, err)
	return string(text)
}

// reload returns once the server has taken a configuration, or refused it.
func (g *guarded) reload(configuration string) {
	before := strings.Count(g.log(), "reloaded")
	must(g.t, os.WriteFile(g.path("config"), []byte(configuration), 0o600))
	must(g.t, g.process.Process.Signal(syscall.SIGHUP))
	testenv.Eventually(g.t, "it has reloaded", func() bool { return strings.Count(g.log(), "reloaded") > before })
}

// url trusts only the certificate that is in the folder now.
func (g *guarded) url(user, password string) string {
	return "postgres://" + url.UserPassword(user, password).
		String() +
		"@" + g.address + "/lakehouse?sslmode=verify-full&sslrootcert=" + g.path(
		"cert.pem",
	)
}

func (g *guarded) expectRefusal(code, url string) {
	g.t.Helper()
	if _, err := pgconn.Connect(g.t.Context(), url); err == nil || !strings.Contains(err.Error(), "SQLSTATE "+code) {
		g.t.Errorf("%s gave %v, want %s", url, err, code)
	}
}

func (g *guarded) expectReads(conn *pgconn.PgConn, allowed, denied string) {
	g.t.Helper()
	_, err := conn.Exec(g.t.Context(), "TABLE "+allowed).ReadAll()
	must(g.t, err)
	if _, err := conn.Exec(g.t.Context(), "TABLE "+denied).ReadAll(); err == nil || !strings.Contains(err.Error(), "42501") {
		g.t.Errorf("reading %s gave %v", denied, err)
	}
}

func (g *guarded) pageStatus(user, password string) int {
	certificate, err := os.ReadFile(g.path("cert.pem"))
	must(g.t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	response, err := client.Get("https://" + url.UserPassword(user, password).String() + "@" + g.page)
	must(g.t, err)
	must(g.t, response.Body.Close())
	return response.StatusCode
}

func TestSigningOnWithAToken(t *testing.T) {
	i := startIssuer(t)
	g := startGuarded(t, withRoot+"  bo: {read: [hr]}\n"+analysts+
		fmt.Sprintf("oidc: {issuer: %q, audience: gateway, groups-claim: realm.roles, ca-file: %q}", i.URL, i.caFile))
	good := i.token("ana", i.key, nil)
	g.expectReads(testenv.Await(t, g.url("ana", good)), "sales.t", "hr.t")
	g.expectReads(testenv.Await(t, g.url("bo", i.token("bo", i.key, object{"realm": nil}))), "hr.t", "sales.t")
	output, err := exec.Command(testenv.Tool(t, "psql"), g.url("ana", good), "-XAtc", "SELECT current_user").CombinedOutput()
	if string(output) != "ana\n" {
		t.Errorf("psql gave %s and %v", output, err)
	}
	if accepted, refused := g.pageStatus("ana", good), g.pageStatus("bo", good); accepted != 200 || refused != 401 {
		t.Errorf("the page gave %d for the user's own token and %d for another's", accepted, refused)
	}

	for user, token := range map[string]string{
		"expired":  i.token("expired", i.key, object{"exp": time.Now().Add(-time.Minute).Unix()}),
		"endless":  i.token("endless", i.key, object{"exp": nil}),
		"early":    i.token("early", i.key, object{"nbf": time.Now().Add(time.Hour).Unix()}),
		"audience": i.token("audience", i.key, object{"aud": "another"}),
		"issuer":   i.token("issuer", i.key, object{"iss": i.URL + "/another"}),
		"unsigned": i.token("unsigned", nil, nil),
		"forged":   i.token("forged", newKey(t), nil),
		"unlisted": i.token("unlisted", i.key, object{"realm": object{"roles": "staff"}}),
		"root":     i.token("root", i.key, nil),
		"another":  good,
		"plain":    "open",
	} {
		g.expectRefusal("28P01", g.url(user, token))
		if !strings.Contains(g.log(), `"user":"`+user+`","client"`) {
			t.Errorf("the failure of %s was not logged", user)
		}
	}
	g.expectRefusal("28000", strings.Replace(g.url("ana", good), "verify-full", "disable", 1))
	if strings.Contains(g.log(), "eyJ") {
		t.Errorf("the log has a token:\n%s", g.log())
	}
}

func TestGroupsAndPeopleWhoSignOnAreRoles(t *testing.T) {
	i := startIssuer(t)
	g := startGuarded(t, withRoot+"groups: {analysts: {}}\n"+
		fmt.Sprintf("oidc: {issuer: %q, audience: gateway, groups-claim: realm.roles, ca-file: %q}", i.URL, i.caFile))
	_, err := testenv.Await(t, g.url("root", "open")).Exec(t.Context(), `CREATE USER bo; CREATE ROLE readers; GRANT readers TO analysts;
		GRANT USAGE ON SCHEMA sales, hr TO PUBLIC; GRANT SELECT ON sales.t TO readers; GRANT SELECT ON hr.t TO bo`).ReadAll()
	must(t, err)
	g.expectReads(testenv.Await(t, g.url("ana", i.token("ana", i.key, nil))), "sales.t", "hr.t")
	g.expectReads(testenv.Await(t, g.url("bo", i.token("bo", i.key, object{"realm": nil}))), "hr.t", "sales.t")
	for _, name := range []string{"readers", "analysts"} {
		g.expectRefusal("28P01", g.url(name, i.token(name, i.key, nil)))
	}
}

func TestSigningOnWithLDAP(t *testing.T) {
	startTLS, overTLS, caFile := startDirectory(t)
	configuration := func(url, caFile string) string {
		return withRoot + analysts + fmt.Sprintf(`ldap: {url: %q, ca-file: %q, bind-dn: "cn=gateway,o=test", bind-password: gatewaygateway,
      user-base: o=test, group-base: o=test}`, url, caFile)
	}
	g := startGuarded(t, configuration(startTLS, caFile))
	g.expectReads(testenv.Await(t, g.url("ana", "anaana")), "sales.t", "hr.t")
	for user, password := range map[string]string{
		"ana": "", "ANA": "anaana", "an*": "anaana", "ana)(cn=*": "anaana", "bo": "bobo", "root": "rootroot", "nobody": "x",
	} {
		g.expectRefusal("28P01", g.url(user, password))
	}
	g.expectRefusal("28P01", g.url("ana", "bobo"))

	g.reload(configuration(overTLS, caFile))
	g.expectReads(testenv.Await(t, g.url("ana", "anaana")), "sales.t", "hr.t")
	for _, url := range []string{startTLS, overTLS} {
		g.reload(configuration(url, g.path("cert.pem"))) // That is not the directory's certificate.
		g.expectRefusal("57P03", g.url("ana", "anaana"))
	}
	testenv.Await(t, g.url("root", "open"))
	if strings.Contains(g.log(), "anaana") || strings.Contains(g.log(), "gatewaygateway") {
		t.Errorf("the log has a password:\n%s", g.log())
	}
}

func TestAHangupReloadsUsersAndTheCertificate(t *testing.T) {
	user := func(name, schema string) string {
		return fmt.Sprintf("  %s: {read: [%s], verifier: %s}\n", name, schema, scram.NewVerifier(name))
	}
	g := startGuarded(t, withRoot+user("ana", "sales")+user("bo", "sales"))
	ana := testenv.Await(t, g.url("ana", "ana"))
	bo := testenv.Await(t, g.url("bo", "bo"))
	g.expectReads(ana, "sales.t", "hr.t")

	for _, broken := range []string{"", "users: [", "users: {ana: {read: [hr]}}", withRoot + "usrs: 1"} {
		g.reload(broken)
		g.expectReads(bo, "sales.t", "hr.t")
	}
	g.expectRefusal("28P01", g.url("cy", "cy"))

	writeCertificate(t, g.folder)
	g.reload(withRoot + user("ana", "hr") + user("cy", "sales"))
	g.expectReads(ana, "hr.t", "sales.t")
	g.expectReads(testenv.Await(t, g.url("cy", "cy")+"&channel_binding=require"), "sales.t", "hr.t")
	g.expectRefusal("28P01", g.url("bo", "bo"))
	if _, err := bo.Exec(t.Context(), "SELECT 1").ReadAll(); err == nil {
		t.Error("the removed user's connection is still open")
	}
	if status := g.pageStatus("cy", "cy"); status != 200 {
		t.Errorf("the page gave %d", status)
	}
}

func TestAddingUsersEndsTheConnectionsThatProvedNothing(t *testing.T) {
	g := startGuarded(t, "")
	trusted := testenv.Await(t, g.url("root", ""))
	g.reload(withRoot)
	if _, err := trusted.Exec(t.Context(), "SELECT 1").ReadAll(); err == nil {
		t.Error("the connection is still open")
	}
}

func TestMistakesInSignOnAreRefusedAtTheStart(t *testing.T) {
	const oidc = "oidc: {issuer: 'https://127.0.0.1:1', audience: a}\n"
	for configuration, message := range map[string]string{
		analysts + oidc:                 "only over TLS",
		oidc:                            "nobody could sign on",
		analysts:                        "groups needs oidc or ldap",
		"oidc:":                         "oidc is empty",
		analysts + "ldap: {url: there}": "ldaps://",
		analysts + "oidc: {issuer: 'http://issuer.invalid', audience: a}":                    "https://",
		analysts + "oidc: {issuer: 'https://127.0.0.1:1'}":                                   "audience",
		analysts + "ldap: {url: 'ldap://127.0.0.1:1', user-base: o=a, group-filter: member}": "group-filter",
	} {
		fail(t, message, "serve", "--warehouse", t.TempDir(), "--listen", "127.0.0.1:0", "--config", tempFile(t, "config", configuration))
	}
}
