package pggateway_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/pggateway/pggateway/"

// layers lists the packages from the top down, without the internal/ in front. Each may import only from rows
// below its own, and from its own subpackages.
var layers = []string{
	"integration",
	"cmd",
	"wire server/web",
	"server/engine",
	"request/command server/signon",
	"request/constraint request/tuning",
	"request/query",
	"request/reflection",
	"request/views request/foreign",
	"request/statement",
	"request/history request/access request/temporary request/databases request/syntax request/settings request/rowformat",
	"planning/advice",
	"optimizer planning/nanoseconds",
	"stats operators planning/binder planning/trino planning/explain",
	"planning/dialect",
	"sqlparse planning/plan",
	"iceberg data/pgcatalog data/files data/export",
	"data/arrowformat data/analysis",
	"data/acl data/parquet data/csv data/copyformat data/kept",
	"data/catalog",
	"compute/hashtable compute/sorting",
	"compute/eval compute/prune compute/spill",
	"compute/expr",
	"compute/function",
	"compute/regex compute/template compute/sketch",
	"base/vector base/storage base/scram base/meter",
	"base/types base/bytesearch base/memory base/scheduler base/profile base/testenv base/secrets",
	"base/pgerr base/invariants",
}

// place returns a package's row, and the entry that it is or lies under.
func place(path string) (row int, entry string) {
	path = strings.TrimPrefix(path, "internal/")
	row = slices.IndexFunc(layers, func(layer string) bool {
		return slices.ContainsFunc(strings.Fields(layer), func(candidate string) bool {
			entry = candidate
			return path == entry || strings.HasPrefix(path, entry+"/")
		})
	})
	return row, entry
}

func TestPackagesImportOnlyFromLowerLayers(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{if .GoFiles}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, "./...").Output()
	if err != nil || len(listing) == 0 {
		t.Fatalf("go list gave %q, %v", listing, err)
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		importer := strings.TrimPrefix(paths[0], module)
		row, entry := place(importer)
		if row < 0 {
			t.Errorf("%s is in no layer", importer)
		}
		for _, path := range paths[1:] {
			if imported, ours := strings.CutPrefix(path, module); ours {
				if below, other := place(imported); below <= row && other != entry {
					t.Errorf("%s imports %s, which is not in a lower layer", importer, imported)
				}
			}
		}
	}
}
