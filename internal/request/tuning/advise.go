package tuning

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/advice"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/history"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/optimizer/matview"
)

// Proposal is statements to run, and what they would have saved.
type Proposal struct {
	// Kind is "layout", "reflection" or "refresh".
	Kind        string
	Table       catalog.Name
	Reason, SQL string
	Queries     int64
	// Saving is an estimate: the time measured, times the share of the rows that need not be read.
	Saving time.Duration
	// Texts are those of the queries that it is for.
	Texts []string
}

// Advise returns what the statement's user could run to speed some queries up, the most valuable first.
func (t *Tuner) Advise(ctx context.Context, store *reflection.Store, examples []history.Example) ([]Proposal, error) {
	w := t.newWorkbench(ctx, store)
	shapes := map[string]*shape{}
	refreshes := map[catalog.Name]Proposal{}
	for _, s := range w.studies(examples) {
		stale := s.query.store.AsIfRefreshed(ctx, plan.Tables(s.query.plan.Root))
		s.others = append(slices.DeleteFunc(s.others, func(r matview.Reflection) bool { return isAmong(stale, r.Name) }), stale...)
		s.addShapes(shapes)
		for _, name := range s.current.chosen {
			if isAmong(stale, name) && name.Schema != reflection.AutomaticSchema && store.Rights.Own().WritesAllOf(name.Schema) {
				refreshes[name] = s.addedToRefresh(refreshes[name], name)
			}
		}
	}
	proposals := slices.Collect(maps.Values(refreshes))
	choices := w.choose(shapes, nil, 0, math.Inf(1))
	slices.SortStableFunc(choices, func(a, b *choice) int { return cmp.Compare(w.savedMillis(b), w.savedMillis(a)) })
	// A table has one order, so only its most valuable copy can be a layout instead.
	isLaidOut := map[catalog.Name]bool{}
	for _, c := range choices {
		p := w.describe(c)
		if sql := w.layoutFor(c); sql != "" && !isLaidOut[p.Table] {
			isLaidOut[p.Table] = true
			p.Kind = "layout"
			p.SQL = sql
		} else if schema := w.schemaFor(c.design); schema != "" {
			p.SQL = w.inSettings(c.design, c.design.Statement(schema))
		}
		if p.SQL != "" {
			proposals = append(proposals, p)
		}
	}
	slices.SortFunc(proposals, func(a, b Proposal) int { return cmp.Or(cmp.Compare(b.Saving, a.Saving), strings.Compare(a.SQL, b.SQL)) })
	return proposals, w.failure
}

func isAmong(candidates []matview.Reflection, name catalog.Name) bool {
	return slices.ContainsFunc(candidates, func(r matview.Reflection) bool { return r.Name == name })
}

func (s *study) addedToRefresh(p Proposal, name catalog.Name) Proposal {
	p.Kind = "refresh"
	p.Table = name
	p.Reason = "it is stale, and would serve queries if it were fresh"
	p.SQL = "REFRESH MATERIALIZED VIEW " + advice.QuoteName(name)
	p.Queries += s.example.Runs
	p.Saving += time.Duration(float64(s.example.Runs) * float64(s.example.Plain) * max(1-s.current.cost/max(s.plain.cost, 1), 0))
	p.Texts = append(p.Texts, s.example.Text)
	return p
}

func (w *workbench) describe(c *choice) Proposal {
	p := Proposal{
		Kind: "reflection", Table: c.design.Source(), Queries: int64(c.runs()),
		Saving: time.Duration(w.savedMillis(c) * float64(time.Millisecond)),
	}
	for _, s := range c.shapes {
		p.Texts = append(p.Texts, s.texts...)
	}
	copied := c.shapes[0].copied
	column := types.QuoteIdentifier(copied.Column.Name)
	switch {
	case !c.design.IsCopy():
		p.Reason = message.NewPrinter(language.English).
			Sprintf("queries group its %.0f rows, for which about %.0f would do", w.sizes.tableRows(c.design), c.rows)
	case copied.IsTopK:
		p.Reason = "queries sort by " + column + " with a limit, and its values are spread over the files"
	default:
		p.Reason = "queries filter on " + column + ", and its values are spread over the files"
	}
	return p
}

// layoutFor returns the statements that sort a table as a copy of it would be. They are empty if the user may not run them,
// if the table has another order, or if sorting within its partitions would skip little.
func (w *workbench) layoutFor(c *choice) string {
	table, info := w.sizes.tableOf(c.design)
	if !c.design.IsCopy() || table == nil || info.ReadOnly || !w.store.Rights.Own().MayAlter(acl.OfRelation(table)) {
		return ""
	}
	const defaultPageRows = 16 << 10
	pageRows, _ := strconv.ParseInt(info.Properties["write.parquet.page-row-limit"], 10, 64) // It is 0 if it is not set.
	leastRead := cmp.Or(pageRows, defaultPageRows)
	if len(info.PartitionSources) > 0 {
		leastRead *= info.Files
	}
	column := c.shapes[0].copied.Column
	name := advice.QuoteName(c.design.Source())
	switch {
	case leastRead*leastGain > c.shapes[0].read.Rows:
		return ""
	case info.Properties[catalog.SortBy] == "":
		order := strings.ReplaceAll(types.QuoteIdentifier(column.Name), "'", "''")
		return fmt.Sprintf("ALTER TABLE %s SET (sort_by = '%s'); CLUSTER %[1]s", name, order)
	case info.IsSortedBy(column) && info.Summary["operation"] != "replace":
		return "CLUSTER " + name
	}
	return ""
}

// schemaFor returns one in which the user may make a Reflection, or is empty.
func (w *workbench) schemaFor(design advice.Design) string {
	schemas, err := w.store.Tx.Schemas(w.ctx)
	if !w.succeeded(err) {
		return ""
	}
	if _, info := w.sizes.tableOf(design); info.ReadOnly {
		schemas = append([]string{"public"}, schemas...)
	} else {
		schemas = append([]string{design.Schema}, schemas...)
	}
	if at := slices.IndexFunc(schemas, w.store.Rights.Own().MayCreateIn); at >= 0 {
		return schemas[at]
	}
	return ""
}

// inSettings puts a statement between those that set and reset what the design's queries had otherwise than the user has.
func (w *workbench) inSettings(design advice.Design, statement string) string {
	own := DesignSettings(w.store.Settings.Get)
	for _, name := range slices.Sorted(maps.Keys(design.Settings)) {
		if value := design.Settings[name]; value != own[name] {
			statement = fmt.Sprintf("SET %s = '%s'; %s; RESET %[1]s", name, strings.ReplaceAll(value, "'", "''"), statement)
		}
	}
	return statement
}
