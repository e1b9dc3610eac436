package tuning

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/advice"
	"github.com/pggateway/pggateway/internal/request/history"
	"github.com/pggateway/pggateway/internal/request/reflection"
)

// round is one call of Round.
type round struct {
	*Tuner
	Request
	journal *journal
	// existing has the bytes of each automatic Reflection that there is now.
	existing map[string]int64
	// wanted are the Reflections that would pay, the best first.
	wanted   []*offer
	warnings []error
}

// offer is a choice with its price.
type offer struct {
	*choice
	// value is the time that it saves, less that of its refreshes.
	value, bytes float64
	idle         int
}

// leastRuns is how many queries a new Reflection must serve: one that has run once may never run again. A run in the last
// period counts for half.
const leastRuns = 1.5

func (r *round) run(ctx context.Context) error {
	examples := r.Workload.Examples(r.Catalog.Name())
	var usage map[string]reflection.Usage
	err := r.Transact(ctx, func(ctx context.Context, store *reflection.Store) (err error) {
		usage, err = r.decide(r.newWorkbench(ctx, store), examples)
		return err
	})
	if err == nil {
		err = r.writeJournal(ctx)
	}
	if err != nil {
		return err
	}
	r.countedUsage = usage
	r.countedRuns = map[int64]int64{}
	for _, example := range examples {
		r.countedRuns[example.ID] = example.Runs
	}
	r.shapes = r.journal.Shapes
	if r.OnlyRecords {
		return nil
	}
	recorded := catalog.JSON(r.journal)
	err = r.carryOut(ctx)
	if err == nil && catalog.JSON(r.journal) != recorded {
		err = r.writeJournal(ctx)
	}
	return cmp.Or(err, r.vacuumJournal(ctx))
}

// vacuumJournal now and then removes the files of metadata that the journal's changes have left behind.
func (r *round) vacuumJournal(ctx context.Context) error {
	if time.Since(r.vacuumed) < time.Hour {
		return nil
	}
	r.vacuumed = time.Now()
	return r.Transact(ctx, func(ctx context.Context, store *reflection.Store) error {
		_, err := store.System.Vacuum(ctx, journalTable, store.Resources())
		return err
	})
}

func (r *round) writeJournal(ctx context.Context) error {
	return r.Transact(ctx, func(ctx context.Context, store *reflection.Store) error { return r.journal.write(ctx, store.System) })
}

// decide brings the journal up to date, and sets existing and wanted. It returns the usage that it has counted.
func (r *round) decide(w *workbench, examples []history.Example) (map[string]reflection.Usage, error) {
	automatics, err := w.store.Automatics(w.ctx)
	if err != nil {
		return nil, err
	}
	if r.journal, err = readJournal(w.ctx, w.store.System); err != nil {
		return nil, err
	}
	j := r.journal
	r.countExamples(w, examples)
	usage := r.countUsage(w.store.Registry(), automatics)
	if r.OnlyRecords {
		j.trim()
		return usage, w.failure
	}
	endsPeriod := j.HasRuns && (r.IsCalled || time.Since(time.UnixMilli(j.PeriodStart)) > periodLength)
	if endsPeriod {
		j.endPeriod()
	}
	j.trim()
	// Unasked, the server does not rebuild a Reflection for the sake of a query that has run once.
	leastRunsAlone := leastRuns
	if r.IsCalled {
		leastRunsAlone = 0
	}
	r.rank(w, w.choose(j.Shapes, usable(automatics), leastRunsAlone, float64(r.Budget)))
	maps.DeleteFunc(j.Accounts, func(_ string, a *account) bool { return a.Idle >= idlePeriods })
	if endsPeriod {
		j.fade()
	}
	return usage, w.failure
}

// countExamples adds the runs since the last round to the journal.
func (r *round) countExamples(w *workbench, examples []history.Example) {
	for name, remembered := range r.shapes {
		if stored := r.journal.Shapes[name]; stored != nil {
			stored.example = remembered.example
		} else if remembered.Design.HasNumbers {
			r.journal.Shapes[name] = new(*remembered)
			r.journal.Shapes[name].texts = nil
		}
	}
	var recent []history.Example
	for _, example := range examples {
		example.Runs -= r.countedRuns[example.ID]
		if example.Runs > 0 {
			recent = append(recent, example)
			r.journal.HasRuns = true
		}
	}
	for _, s := range w.studies(recent) {
		// A query that an automatic Reflection serves has a shape all the same, since that one may have to make room.
		s.others = slices.DeleteFunc(s.others, isAutomatic)
		s.addShapes(r.journal.Shapes)
	}
}

// countUsage adds to the Reflections' accounts what this gateway has seen of them since the last round.
func (r *round) countUsage(registry *reflection.Registry, automatics []reflection.Automatic) map[string]reflection.Usage {
	counted := map[string]reflection.Usage{}
	maps.Copy(counted, r.countedUsage)
	r.existing = map[string]int64{}
	for _, automatic := range automatics {
		r.existing[automatic.Name] = automatic.Bytes
		now := registry.UsageOf(reflection.AutomaticName(automatic.Name))
		before := counted[automatic.Name]
		counted[automatic.Name] = now
		a := r.journal.account(automatic.Name)
		a.Bytes = automatic.Bytes
		a.SavedMillis += millis(now.Saved - before.Saved)
		a.RefreshMillis += millis(now.Refreshing - before.Refreshing)
		if now.Hits > before.Hits {
			a.recency = recency{IsUsed: true}
		}
	}
	return counted
}

// usable returns a choice, with no shapes yet, for each Reflection that can still serve.
func usable(automatics []reflection.Automatic) (choices []*choice) {
	for _, automatic := range automatics {
		c := &choice{name: automatic.Name, rows: float64(automatic.Rows), mostRows: math.Inf(1)}
		if automatic.IsBroken || json.Unmarshal([]byte(automatic.Design), &c.design) != nil || c.design.Settings == nil {
			continue
		}
		if c.design.IsCopy() {
			c.rows = advice.CopyPageRows
		}
		choices = append(choices, c)
	}
	return choices
}

// rank lists the choices that pay: first those in use, and among those the ones that save most for each byte.
func (r *round) rank(w *workbench, choices []*choice) {
	// Refreshes that take less than this in a period are not worth counting.
	const freeMillis = 2000
	r.wanted = nil
	for _, c := range choices {
		_, exists := r.existing[c.name]
		o := &offer{choice: c, value: w.savedMillis(c), idle: idlePeriods}
		for _, s := range c.shapes {
			o.idle = min(o.idle, s.Idle)
		}
		a := cmp.Or(r.journal.Accounts[c.name], &account{})
		if exists {
			// It may also serve queries that have no shape here, such as another gateway's.
			o.value = max(o.value, a.SavedMillis)
			o.idle = min(o.idle, a.Idle)
		}
		o.value -= max(a.RefreshMillis-freeMillis, 0)
		if o.value < 0 || o.idle >= idlePeriods || !exists && (a.IsUseless || c.runs() < leastRuns) {
			continue
		}
		o.bytes = float64(a.Bytes)
		if a.Bytes == 0 {
			o.bytes = w.sizes.bytes(c.design)
		}
		r.wanted = append(r.wanted, o)
	}
	slices.SortStableFunc(r.wanted, func(a, b *offer) int {
		return cmp.Or(a.idle-b.idle, cmp.Compare(b.value/(b.bytes+1), a.value/(a.bytes+1)))
	})
}
