package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAddedCatalogs(t *testing.T) {
	folder := t.TempDir()
	inFolder := func(name string) string { return filepath.Join(folder, name) }
	write := func(name, text string) string {
		must(t, os.WriteFile(inFolder(name), []byte(text), 0o600))
		return inFolder(name)
	}
	// A warehouse can be added whether it was made under the default name or under its new one.
	succeed(t, "query", "--warehouse", inFolder("plain"), "CREATE TABLE t AS SELECT 1 AS a")
	succeed(t, "query", "--warehouse", inFolder("named"), "--catalog-name", "named", "CREATE TABLE t AS SELECT 20 AS a")
	config := write("config.yaml", fmt.Sprintf(`
warehouse: %[1]s/own
catalogs:
  plain: {warehouse: %[1]s/plain}
  named: {warehouse: %[1]s/named}
  again: {warehouse: %[1]s/named, catalog-name: named}
  fresh: {warehouse: %[1]s/fresh}
`, folder))
	succeed(t, "import", "--config", config, "--table", "fresh.public.t", write("t.csv", "a\n300\n"))
	const sum = "SELECT p.a + n.a + f.a FROM plain.public.t p, named.public.t n JOIN again.public.t USING (a), fresh.public.t f"
	if got := succeed(t, "query", "--config", config, "--format", "csv", sum); !strings.HasSuffix(got, "\n321\n") {
		t.Errorf("the join gave %q", got)
	}
	if got := rows(t, inFolder("fresh"), "TABLE t"); got != "300" {
		t.Errorf("an added warehouse, served by itself, has %q", got)
	}
	fail(t, `database "stale" does not exist`, "import", "--config", config, "--table", "stale.public.t", inFolder("t.csv"))
	fail(t, "belongs to the server", "query", "--config", config, "--files", folder,
		"CREATE FOREIGN TABLE f () SERVER files OPTIONS (path 'plain/catalog.db')")

	for catalogs, message := range map[string]string{
		"{lakehouse: {warehouse: w}}": "the name of the default database",
		"{a.b: {warehouse: w}}":       "no . or *",
		"{a: {}}":                     "give its uri",
		"{a: {url: x}}":               "field url not found",
		"{a: {warehouse: w, properties: {s3.regoin: x}}}": `"s3.regoin"`,
		"{a: {uri: 'ftp://x'}}":                           `catalog "a": the catalog's URI is of an unknown kind`,
	} {
		fail(t, message, "query", "--warehouse", inFolder("own"), "--config", write("bad.yaml", "catalogs: "+catalogs), "SELECT 1")
	}
}
