package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pggateway/pggateway/internal/testenv"
)

var exampleBlock = regexp.MustCompile("(?s)```(sql|sh|yaml)\n(.*?)```")

func page(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", name))
	must(t, err)
	return string(text)
}

func TestTheExamplesInTheDocsRun(t *testing.T) {
	program, err := os.Executable()
	must(t, err)
	for _, name := range []string{"iceberg.md", "import.md", "configuration.md"} {
		t.Chdir(t.TempDir())
		blocks := exampleBlock.FindAllStringSubmatch(page(t, name), -1)
		if len(blocks) == 0 {
			t.Errorf("%s has no example", name)
		}
		for _, block := range blocks {
			switch block[1] {
			case "sql":
				for statement := range strings.SplitSeq(block[2], ";\n") {
					succeed(t, "query", "--warehouse", "warehouse", "--files", ".", statement)
				}
			case "yaml":
				succeed(t, "query", "--config", tempFile(t, "example.yaml", block[2]), "SELECT 1")
			default:
				shell := exec.Command("sh", "-ec", `pggateway() { `+asProgram+`=1 "$0" "$@"; }; `+block[2], program)
				if output, err := shell.CombinedOutput(); err != nil {
					t.Errorf("%s: %v\n%s", name, err, output)
				}
			}
		}
	}
}

func TestEveryFlagAndPropertyIsDocumented(t *testing.T) {
	text, names := page(t, "configuration.md"), slices.Clone(propertyNames)
	serveCommand().Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	for _, name := range names {
		if !strings.Contains(text, "`"+name) {
			t.Errorf("%s is not in configuration.md", name)
		}
	}
}

func TestTheComposeFilesConfigurationLoads(t *testing.T) {
	c, cmd := &config{}, &cobra.Command{}
	c.addStorageFlags(cmd.Flags())
	must(t, c.load(cmd, []string{"PGGATEWAY_CONFIG=" + filepath.Join(testenv.Root(), "docker", "pggateway.yaml")}))
	if c.catalog == "" || !c.Users["admin"].Admin {
		t.Errorf("it gives %+v", c)
	}
}
