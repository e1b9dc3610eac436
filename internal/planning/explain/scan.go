package explain

import (
	"fmt"
	"strings"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// scanLines says what a scan read, and what each kind of filter let it skip.
func scanLines(n *plan.Scan, m *profile.Metrics) []string {
	if _, zoned := n.Table.(catalog.Zoned); !zoned && m.Get(profile.DataFilesTotal) == 0 {
		return nil
	}
	lines := []string{fmt.Sprintf("Read: %d of %d manifests, %d of %d data files, %d row groups, %d pages, %d rows, %s",
		m.Get(profile.ManifestsRead), m.Get(profile.ManifestsTotal), m.Get(profile.DataFilesRead), m.Get(profile.DataFilesTotal),
		m.Get(profile.RowGroupsRead), m.Get(profile.PagesRead), m.Get(profile.RowsRead), size(m.Get(profile.BytesRead)))}
	for cause, name := range []string{"Filter", "Join Filter", "Boundary"} {
		var skipped []string
		for _, level := range []struct {
			name     string
			counters zoneCounters
		}{{"manifests", manifestCounters}, {"data files", fileCounters}, {"row groups", rowGroupCounters}, {"pages", pageCounters}} {
			if count := m.Get(level.counters[1+cause]); count > 0 {
				skipped = append(skipped, fmt.Sprintf("%d %s", count, level.name))
			}
		}
		if skipped != nil {
			lines = append(lines, "Skipped by "+name+": "+strings.Join(skipped, ", "))
		}
	}
	return lines
}

func size(bytes int64) string {
	if bytes < 10<<10 {
		return fmt.Sprintf("%d bytes", bytes)
	}
	if bytes < 10<<20 {
		return fmt.Sprintf("%d kB", bytes>>10)
	}
	return fmt.Sprintf("%d MB", bytes>>20)
}

// adviceRows is the fewest rows read for which another layout could matter.
const adviceRows = 10_000

// Resort returns the column that a key reads, and the statements that lay a scan's table out in its
// order. They are empty if the scan skipped most of the table as it is.
func Resort(n *plan.Scan, key expr.Expr, m *profile.Metrics) (column, statements string) {
	table, stored := n.Table.(catalog.Stored)
	if !stored || n.Reflection != "" || m.Get(profile.RowsRead) < max(adviceRows, table.Info().Rows/4) {
		return "", ""
	}
	var keyColumn catalog.Column
	for _, read := range n.Reads {
		if expr.Columns(key).Has(read.ID) && read.Path == nil {
			keyColumn = table.Columns()[read.Index]
			column = types.QuoteIdentifier(keyColumn.Name)
		}
	}
	name := types.QuoteIdentifier(table.Name().Schema) + "." + types.QuoteIdentifier(table.Name().Relation)
	switch {
	case column == "":
		return "", ""
	case table.Info().ReadOnly:
		return column, fmt.Sprintf("CREATE MATERIALIZED VIEW %s WITH (sort_by = %s) AS SELECT * FROM %s",
			types.QuoteIdentifier(table.Name().Relation+"_sorted"), literal(column), name)
	case table.Info().IsSortedBy(keyColumn):
		return column, "CLUSTER " + name
	}
	return column, fmt.Sprintf("ALTER TABLE %s SET (sort_by = %s); CLUSTER %[1]s", name, literal(column))
}

// boundaryAdvice suggests a layout for a scan whose boundary skipped little.
func boundaryAdvice(n *plan.Scan, m *profile.Metrics) string {
	if n.TopK == nil || n.TopK.Groups != nil {
		return ""
	}
	column, statements := Resort(n, n.TopK.Keys[0].Expr, m)
	if statements == "" {
		return ""
	}
	return fmt.Sprintf(
		"the boundary skipped little, since the values of %s are spread over the files; this layout would help: %s",
		column,
		statements,
	)
}
