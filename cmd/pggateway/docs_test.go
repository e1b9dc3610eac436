package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pggateway/pggateway/internal/base/testenv"
)

var exampleBlock = regexp.MustCompile("(?s)```(sql|sh|yaml|python)\n(.*?)```")

// exampleStep matches a whole transaction block, or else one statement.
var exampleStep = regexp.MustCompile(`(?s)BEGIN;\n.*?COMMIT;\n|.+?(;\n|\z)`)

func page(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", name))
	must(t, err)
	return string(text)
}

func TestTheExamplesInTheDocsRun(t *testing.T) {
	for _, name := range []string{"iceberg.md", "types.md", "transactions.md", "changes.md", "import.md", "arrow.md", "configuration.md", "sign-on.md", "rights.md"} {
		t.Chdir(t.TempDir())
		blocks := exampleBlock.FindAllStringSubmatch(page(t, name), -1)
		if len(blocks) == 0 {
			t.Errorf("%s has no example", name)
		}
		for _, block := range blocks {
			switch block[1] {
			case "sql":
				for _, statement := range exampleStep.FindAllString(block[2], -1) {
					succeed(t, "query", "--warehouse", "warehouse", "--files", ".", statement)
				}
			case "yaml":
				succeed(t, "query", "--config", tempFile(t, "example.yaml", block[2]), "SELECT 1")
			case "sh":
				shell(t, block[2])
			}
		}
	}
}

// examples returns a page's blocks in one language, of which there must be some.
func examples(t *testing.T, name, language string) (blocks []string) {
	for _, block := range exampleBlock.FindAllStringSubmatch(page(t, name), -1) {
		if block[1] == language {
			blocks = append(blocks, block[2])
		}
	}
	if blocks == nil {
		t.Fatalf("%s has no example in %s", name, language)
	}
	return blocks
}

// shell runs a script in which pggateway is this program.
func shell(t *testing.T, script string) string {
	program, err := os.Executable()
	must(t, err)
	output, err := exec.Command("sh", "-ec", `pggateway() { `+asProgram+`=1 "$0" "$@"; }; `+script, program).CombinedOutput()
	if err != nil {
		t.Errorf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func TestTheDemoServesTheExamplesOnSalesOrders(t *testing.T) {
	address := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	demo := process("demo", "--listen", address, "--http", "127.0.0.1:0", "--warehouse", t.TempDir(), "--auto-reflections", "1GB")
	shown := ""
	output, err := demo.StdoutPipe()
	must(t, err)
	testenv.Start(t, demo, syscall.SIGTERM)
	for lines := bufio.NewScanner(output); lines.Scan() && !strings.Contains(shown, "psql -h"); {
		shown += lines.Text() + "\n"
	}
	if !strings.Contains(shown, "1 of 180 data files") || !strings.Contains(shown, "⚡ The Reflection daily_revenue") ||
		!strings.Contains(shown, "⚡ The Reflection orders_summary") {
		t.Fatalf("the demo showed %s", shown)
	}
	conn := testenv.Await(t, "postgres://test@"+address+"/lakehouse?sslmode=disable")
	for name, want := range map[string]string{
		"top-k.md": "topn_boundary", "reflections.md": "⚡", "sql.md": "2024-01-05", "clients.md": "SELECT", "auto-reflections.md": "customer_id",
	} {
		var got []byte
		for statement := range strings.SplitSeq(strings.Join(examples(t, name, "sql"), ""), ";\n") {
			results, err := conn.Exec(t.Context(), statement).ReadAll()
			must(t, err)
			for _, result := range results {
				got = append(got, bytes.Join(slices.Concat(result.Rows...), nil)...)
			}
		}
		if !bytes.Contains(got, []byte(want)) {
			t.Errorf("the examples of %s gave %s, with no %s", name, got, want)
		}
	}
}

func TestTheReadmeLoadsAndServesAFile(t *testing.T) {
	flights := testenv.Shared(t, "data", "flights-3m.parquet")
	psql := testenv.Tool(t, "psql")
	port := strconv.Itoa(testenv.FreePort(t))
	lines := strings.Split(
		strings.NewReplacer("bin/pggateway", "pggateway", "psql", psql, "5433", port).Replace(examples(t, "../README.md", "sh")[1]),
		"\n",
	)
	t.Chdir(t.TempDir())
	must(t, os.Symlink(flights, "flights.parquet"))
	shell(t, lines[1])
	// The server must be this test's own child, for it to be stopped.
	serve := strings.Fields(strings.TrimSuffix(lines[2], "&"))[1:]
	testenv.Start(t, process(append(serve, "--listen", "127.0.0.1:"+port)...), syscall.SIGTERM)
	testenv.Await(t, "postgres://test@127.0.0.1:"+port+"/lakehouse?sslmode=disable")
	if got := shell(t, lines[3]); !strings.Contains(got, "(10 rows)") {
		t.Errorf("psql gave %s", got)
	}
}

func TestAResultArrivesInADataFrame(t *testing.T) {
	python := testenv.Tool(t, "python")
	if exec.Command(python, "-c", "import polars, psycopg2").Run() != nil {
		testenv.Missing(t, "Python lacks polars or psycopg2; make tools installs them")
	}
	port := strconv.Itoa(testenv.FreePort(t))
	testenv.Start(t, process("serve", "--warehouse", t.TempDir(), "--listen", "127.0.0.1:"+port), syscall.SIGTERM)
	testenv.Await(t, "postgres://test@127.0.0.1:"+port+"/lakehouse?sslmode=disable")
	script := strings.ReplaceAll(examples(t, "arrow.md", "python")[0], "5433", port)
	output, err := exec.Command(python, "-c", script).CombinedOutput()
	// The example's last line shows in a comment what it prints.
	if err != nil || !strings.HasSuffix(script, "  # "+string(output)) {
		t.Errorf("the example gave %v and\n%s", err, output)
	}
}

func TestTheExamplesThatNeedTheReadersOwnValues(t *testing.T) {
	verifier, _, _ := invoke("secret\n", "passwd")
	users := strings.ReplaceAll(examples(t, "clients.md", "yaml")[0], "SCRAM-SHA-256$4096:...", strings.TrimSpace(verifier))
	succeed(t, "query", "--warehouse", t.TempDir(), "--config", tempFile(t, "users.yaml", users), "SELECT 1")
	// Its hosts are not ours to reach, so only the flags are read.
	shell(t, strings.TrimSpace(examples(t, "scaling.md", "sh")[0])+" --help")
}

func TestEveryFlagAndPropertyIsDocumented(t *testing.T) {
	text := page(t, "configuration.md")
	names := slices.Clone(propertyNames)
	serveCommand().Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	for _, name := range names {
		if !strings.Contains(text, "`"+name) {
			t.Errorf("%s is not in configuration.md", name)
		}
	}
}

func TestEveryDocumentedPropertyIsAccepted(t *testing.T) {
	_, table, _ := strings.Cut(page(t, "configuration.md"), "| For | Properties |")
	table, _, _ = strings.Cut(table, "\n\n")
	names := regexp.MustCompile("`([a-z][\\w.-]*)`").FindAllStringSubmatch(table, -1)
	if len(names) < len(propertyNames) {
		t.Errorf("the table has %d names, and there are %d properties", len(names), len(propertyNames))
	}
	for _, name := range names {
		if err := checkPropertyNames(map[string]string{name[1]: ""}); err != nil {
			t.Error(err)
		}
	}
}

func TestTheComposeFilesConfigurationLoads(t *testing.T) {
	c := &config{}
	cmd := &cobra.Command{}
	c.addStorageFlags(cmd.Flags())
	must(t, c.load(cmd, []string{"PGGATEWAY_CONFIG=" + filepath.Join(testenv.Root(), "docker", "pggateway.yaml")}))
	if c.catalog == "" || !c.Users["admin"].Admin {
		t.Errorf("it gives %+v", c)
	}
}
