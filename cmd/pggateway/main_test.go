package main

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// asProgram makes the test binary the command itself, for tests that need a process to kill.
const asProgram = "RUN_AS_PGGATEWAY"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	cache, err := os.MkdirTemp("", "pggateway-cache-")
	if err == nil {
		err = os.Setenv("PGGATEWAY_CACHE_DIR", cache)
	}
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(cache) }() // The system clears its temporary folder in the end.
	m.Run()
}

func process(args ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env = append(os.Environ(), asProgram+"=1")
	return cmd
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func invoke(stdin string, args ...string) (stdout, stderr string, status int) {
	var out, log strings.Builder
	status = run(context.Background(), args, strings.NewReader(stdin), &out, &log)
	return out.String(), log.String(), status
}

func succeed(t testing.TB, args ...string) string {
	t.Helper()
	stdout, stderr, status := invoke("", args...)
	if status != 0 {
		t.Fatalf("%q: %s", args, stderr)
	}
	return stdout
}

func fail(t testing.TB, message string, args ...string) {
	t.Helper()
	if _, stderr, status := invoke("", args...); status == 0 || !strings.Contains(stderr, message) {
		t.Errorf("%q gave status %d and %q, want %q", args, status, stderr, message)
	}
}

// rows returns a query's CSV without its header.
func rows(t testing.TB, warehouse, sql string) string {
	t.Helper()
	_, body, _ := strings.Cut(succeed(t, "query", "--warehouse", warehouse, "--format", "csv", sql), "\n")
	return strings.TrimSpace(body)
}

func tempFile(t testing.TB, name, contents string) string {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(contents), 0o666))
	return path
}

func TestQueryFormats(t *testing.T) {
	const sql = `SELECT * FROM (VALUES (1, 'a,"b"', true), (20, '', NULL)) AS v(n, 名, ok)`
	for format, want := range map[string]string{
		"table": " n  |  名   | ok\n----+-------+----\n  1 | a,\"b\" | t\n 20 |       |\n(2 rows)\n",
		"csv":   "n,名,ok\n1,\"a,\"\"b\"\"\",t\n20,\"\",\n",
		"json":  "[\n{\"n\":1,\"名\":\"a,\\\"b\\\"\",\"ok\":true},\n{\"n\":20,\"名\":\"\",\"ok\":null}\n]\n",
	} {
		if got := succeed(
			t,
			"query",
			"--warehouse",
			t.TempDir(),
			"--format",
			format,
			sql,
		); got != want ||
			format == "json" && !json.Valid([]byte(got)) {
			t.Errorf("%s gave\n%s", format, got)
		}
	}
	fail(t, "42P01", "query", "--warehouse", t.TempDir(), "TABLE missing")
	fail(t, "--warehouse", "query", "SELECT 1")
}

func TestConfiguration(t *testing.T) {
	fromFile := t.TempDir()
	fromVariable := t.TempDir()
	fromFlag := t.TempDir()
	file := tempFile(
		t,
		"pggateway.yaml",
		"warehouse: "+fromFile+"\nlisten: 127.0.0.1:1\nsettings: {TimeZone: Asia/Tokyo}\nproperties: {s3.region: eu-west-1}\n",
	)
	create := func(warehouse string, flags ...string) {
		t.Helper()
		succeed(t, append([]string{"query", "--config", file, "CREATE TABLE t AS SELECT current_setting('TimeZone')"}, flags...)...)
		if zone := rows(t, warehouse, "TABLE t"); zone != "Asia/Tokyo" {
			t.Errorf("the time zone was %s", zone)
		}
	}
	create(fromFile)
	t.Setenv("PGGATEWAY_WAREHOUSE", fromVariable)
	create(fromVariable)
	create(fromFlag, "--warehouse", fromFlag)
	for text, message := range map[string]string{
		"warehose: x": `line 1: "warehose"`, "properties: {s3.regoin: x}": "s3.regoin", "users: {al: {verifier: plain}}": "passwd",
		"users: {al: {pasword: x}}": "pasword", "memory-limit: lots": "lots", "settings: {nonsense: 1}": "nonsense",
	} {
		fail(t, message, "query", "--config", tempFile(t, "bad.yaml", text), "SELECT 1")
	}
	t.Setenv("PGGATEWAY_PROPERTY_S3__ACCESS_KEY", "x")
	fail(t, "s3.access-key", "query", "SELECT 1")
}
