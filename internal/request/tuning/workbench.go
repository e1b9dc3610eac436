package tuning

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/advice"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/history"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/request/statement"
	"github.com/pggateway/pggateway/internal/request/views"
	"github.com/pggateway/pggateway/optimizer"
	"github.com/pggateway/pggateway/optimizer/matview"
	"github.com/pggateway/pggateway/sqlparse"
)

// workbench tries designs on queries, within one statement. The optimizer judges each, as it would if the design were built.
type workbench struct {
	ctx        context.Context
	store      *reflection.Store
	registries reflection.Registries
	sizes      *sizes
	// supposed has the designs that have been prepared for matching, by name.
	supposed map[string]matview.Reflection
	// failure is the first error that is no fault of a query or a design. It makes all findings unreliable.
	failure error
}

func (t *Tuner) newWorkbench(ctx context.Context, store *reflection.Store) *workbench {
	w := &workbench{ctx: ctx, store: store, registries: t.Registries, supposed: map[string]matview.Reflection{}}
	w.sizes = &sizes{workbench: w, known: t.counts(), samples: map[string]*sample{}}
	return w
}

// succeeded reports whether err is nil. A query that no longer binds, as after a drop, is only passed over.
func (w *workbench) succeeded(err error) bool {
	if err != nil && w.failure == nil && !reflection.IsFaultOfQuery(err) {
		w.failure = err
	}
	return err == nil
}

// bound is a query, bound to the catalog as it is now and under the settings that it ran with.
type bound struct {
	store *reflection.Store
	plan  *plan.Plan
	// plain is set by plainVerdict.
	plain *verdict
}

// DesignSettings returns those settings of a connection that decide which Reflections may serve it.
func DesignSettings(setting func(name string) string) map[string]string {
	settings := map[string]string{}
	for _, name := range []string{"timezone", "datestyle", "intervalstyle", "bytea_output", "extra_float_digits"} {
		settings[name] = setting(name)
	}
	if digits := settings["extra_float_digits"]; digits != "0" && !strings.HasPrefix(digits, "-") {
		settings["extra_float_digits"] = "1" // All positive values mean the same, and drivers differ in which they send.
	}
	return settings
}

// bindExample returns nil if the query cannot be bound with the role's own rights.
func (w *workbench) bindExample(example history.Example) *bound {
	settings := DesignSettings(example.Setting)
	settings["search_path"] = strings.ReplaceAll(example.Setting("search_path"), `"$user"`, types.QuoteIdentifier(example.User))
	s, err := w.store.WithSettings(settings)
	if !w.succeeded(err) {
		return nil
	}
	s.Connected = example.Database
	s.Parameters = statement.Parameters{Types: example.ParameterTypes, Values: example.Parameters}
	s.Entry.IsLent = false
	p, err := query.Binder(w.ctx, s).Query(example.Tree)
	// Trying a design counts the values of its tables, which a view's reader must not learn.
	if !w.succeeded(err) || s.Entry.IsLent {
		return nil
	}
	return &bound{store: w.registries.For(s), plan: p}
}

// resolve binds a query that is made of a design's expressions, which are stored as text.
func (w *workbench) resolve(design advice.Design, sql string) (*reflection.Store, views.Query, error) {
	settings := maps.Clone(design.Settings)
	settings["search_path"] = ""
	s, err := w.store.WithSettings(settings)
	if err != nil {
		return nil, views.Query{}, err
	}
	statements, err := sqlparse.Parse(sql)
	if err != nil || len(statements) != 1 || statements[0].Node.GetSelectStmt() == nil {
		return nil, views.Query{}, pgerr.New(pgerr.InvalidObjectDefinition, "the design of a Reflection is not one query")
	}
	q, err := views.Resolve(query.StoredBinder(w.ctx, s), statements[0].Node.GetSelectStmt())
	return w.registries.For(s), q, err
}

// bindDesign returns a design's own query, or nil. A Reflection that serves that query serves all that the design does.
func (w *workbench) bindDesign(design advice.Design) *bound {
	store, q, err := w.resolve(design, design.Query())
	if !w.succeeded(err) {
		return nil
	}
	return &bound{store: store, plan: q.Bound}
}

func (w *workbench) needsOf(q *bound, settings map[string]string) []advice.Need {
	root, err := optimizer.Normalized(w.ctx, optimizer.Query{Plan: q.plan, Env: q.store.Context})
	if !w.succeeded(err) {
		return nil
	}
	return advice.Needs(root, settings, func(table catalog.Stored) bool {
		// One that is read at a version, or is temporary, is not what its name means to a refresh.
		current, _ := w.store.System.Lookup(w.ctx, catalog.Name{Schema: table.Name().Schema, Relation: table.Name().Relation})
		now, isTable := current.(catalog.Table)
		return isTable && now.Version() == table.Version() && table.Name().Database == w.store.Server.Database &&
			!strings.Contains(table.Name().Relation, "@") && !reflection.Is(table)
	})
}

// verdict is what the optimizer makes of a query, given some Reflections.
type verdict struct {
	cost   float64
	chosen []catalog.Name
	// scans counts those of each table.
	scans map[catalog.Name]int
}

func (w *workbench) judge(q *bound, candidates ...matview.Reflection) verdict {
	v := verdict{scans: map[catalog.Name]int{}}
	planned, err := q.store.Optimize(w.ctx, q.plan, candidates)
	if !w.succeeded(err) {
		return v
	}
	v.cost = planned.Estimates()[planned.Root].Cost
	for _, candidate := range planned.Candidates {
		if candidate.Chosen {
			v.chosen = append(v.chosen, candidate.Name)
		}
	}
	plan.Walk(planned.Root, func(n plan.Node) {
		if scan, isScan := n.(*plan.Scan); isScan {
			v.scans[scan.Table.Name()]++
		}
	})
	return v
}

// plainVerdict is the verdict with no Reflection.
func (w *workbench) plainVerdict(q *bound) verdict {
	if q.plain == nil {
		q.plain = new(w.judge(q))
	}
	return *q.plain
}

// try reports whether the optimizer would use a design, beside some other Reflections, if a query had to read so many of its rows.
func (w *workbench) try(q *bound, design advice.Design, rows float64, others ...matview.Reflection) (_ verdict, isUsed bool) {
	name := design.Name()
	candidate, isKnown := w.supposed[name]
	if !isKnown {
		store, defining, err := w.resolve(design, design.Query())
		if err == nil {
			full := catalog.Name{Schema: "pggateway", Relation: name}
			candidate, err = store.Suppose(w.ctx, full, defining, int64(max(rows, 1)), int64(w.sizes.tableRows(design)))
		}
		if !w.succeeded(err) {
			return verdict{}, false
		}
		w.supposed[name] = candidate
	}
	v := w.judge(q, append(slices.Clip(others), candidate)...)
	// How many of its rows the query reads is a guess, so it must win by a margin.
	const mostOfPlain = 0.5
	return v, slices.Contains(v.chosen, candidate.Name) && v.cost < mostOfPlain*w.plainVerdict(q).cost
}
