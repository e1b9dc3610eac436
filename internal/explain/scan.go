package explain

import (
	"fmt"
	"strings"

	"github.com/pggateway/pggateway/internal/catalog"
	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/plan"
	"github.com/pggateway/pggateway/internal/profile"
)

// scanLines says what a scan read, and what each kind of filter let it skip.
func scanLines(n *plan.Scan, m *profile.Metrics) []string {
	if _, zoned := n.Table.(catalog.Zoned); !zoned && m.Get(profile.DataFilesTotal) == 0 {
		return nil
	}
	lines := []string{fmt.Sprintf("Read: %d of %d manifests, %d of %d data files, %d row groups, %d pages, %d rows, %s",
		m.Get(profile.ManifestsRead), m.Get(profile.ManifestsTotal), m.Get(profile.DataFilesRead), m.Get(profile.DataFilesTotal),
		m.Get(profile.RowGroupsRead), m.Get(profile.PagesRead), m.Get(profile.RowsRead), size(m.Get(profile.BytesRead)))}
	for _, filter := range []struct {
		name     string
		counters [4]profile.Counter
	}{
		{"Filter", [...]profile.Counter{profile.StaticManifestsPruned, profile.StaticDataFilesPruned, profile.StaticRowGroupsPruned, profile.StaticPagesPruned}},
		{"Join Filter", [...]profile.Counter{profile.JoinFilterManifestsPruned, profile.JoinFilterDataFilesPruned, profile.JoinFilterRowGroupsPruned, profile.JoinFilterPagesPruned}},
		{"Boundary", [...]profile.Counter{profile.TopNManifestsPruned, profile.TopNDataFilesPruned, profile.TopNRowGroupsPruned, profile.TopNPagesPruned}},
	} {
		var skipped []string
		for i, level := range []string{"manifests", "data files", "row groups", "pages"} {
			if count := m.Get(filter.counters[i]); count > 0 {
				skipped = append(skipped, fmt.Sprintf("%d %s", count, level))
			}
		}
		if skipped != nil {
			lines = append(lines, "Skipped by "+filter.name+": "+strings.Join(skipped, ", "))
		}
	}
	return lines
}

func size(bytes int64) string {
	if bytes < 10<<10 {
		return fmt.Sprintf("%d bytes", bytes)
	} else if bytes < 10<<20 {
		return fmt.Sprintf("%d kB", bytes>>10)
	}
	return fmt.Sprintf("%d MB", bytes>>20)
}

// adviceRows is the fewest rows read for which another layout could matter.
const adviceRows = 10_000

// LayoutAdvice returns the statements that would let a scan's boundary skip more, if it skipped little.
func LayoutAdvice(n *plan.Scan, m *profile.Metrics) string {
	table, stored := n.Table.(catalog.Stored)
	if n.TopK == nil || !stored || m.Get(profile.RowsRead) < max(adviceRows, table.Info().Rows/4) {
		return ""
	}
	var sorted string
	for _, read := range n.Reads {
		if expr.Columns(n.TopK.Keys[0].Expr).Has(read.ID) && read.Path == nil {
			sorted = Identifier(table.Columns()[read.Index].Name)
		}
	}
	name := Identifier(table.Name().Schema) + "." + Identifier(table.Name().Relation)
	switch order := table.Info().Properties[catalog.SortBy]; {
	case sorted == "":
		return ""
	case strings.HasPrefix(strings.ReplaceAll(order, ",", " ")+" ", sorted+" "):
		return fmt.Sprintf("the boundary skipped little; if the files overlap on %s, run: CLUSTER %s", sorted, name)
	}
	return fmt.Sprintf("the boundary skipped little, since the files overlap on %s; sort by it, in a materialized view or with: ALTER TABLE %s SET (sort_by = %s); CLUSTER %s",
		sorted, name, Literal(sorted), name)
}
