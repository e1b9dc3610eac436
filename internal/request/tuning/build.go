package tuning

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/request/syntax"
	"github.com/pggateway/pggateway/optimizer/matview"
)

// The reasons for which a build is given up before it commits.
var (
	errTooLarge = errors.New("it does not fit the budget")
	errUnused   = errors.New("the optimizer does not choose it")
)

// carryOut keeps or builds the wanted Reflections in order, for as long as they fit, and drops the rest. An old one goes on
// serving until its room is needed, or the round ends.
func (r *round) carryOut(ctx context.Context) error {
	kept := map[string]bool{}
	room := r.Budget
	for _, o := range r.wanted {
		_, exists := r.existing[o.name]
		var err error
		switch {
		case o.bytes > float64(room):
			continue
		case !exists:
			err = r.build(ctx, o, room, kept)
		case r.IsCalled:
			err = r.refresh(ctx, o.name)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil && !errors.Is(err, errTooLarge) && !errors.Is(err, errUnused) {
			r.warnings = append(r.warnings, fmt.Errorf("could not build a Reflection of %s: %w", o.design.Source(), err))
		}
		if bytes, exists := r.existing[o.name]; exists && bytes <= room {
			kept[o.name] = true
			room -= bytes
			r.notePlain(o)
		}
	}
	return r.dropUntil(ctx, -1, kept)
}

func (r *round) notePlain(o *offer) {
	if runs := o.runs(); runs > 0 {
		r.Registries[r.Catalog.Name()].Note(reflection.AutomaticName(o.name), func(usage *reflection.Usage) {
			usage.Plain = time.Duration(o.plainMillis() / runs * float64(time.Millisecond))
		})
	}
}

// dropUntil drops Reflections that are not kept, the least wanted first, until all take no more than so many bytes.
func (r *round) dropUntil(ctx context.Context, mostBytes int64, kept map[string]bool) error {
	var total int64
	for _, bytes := range r.existing {
		total += bytes
	}
	rank := func(name string) int {
		if at := slices.IndexFunc(r.wanted, func(o *offer) bool { return o.name == name }); at >= 0 {
			return at
		}
		return len(r.wanted)
	}
	for _, name := range slices.SortedFunc(maps.Keys(r.existing), func(a, b string) int { return rank(b) - rank(a) }) {
		if kept[name] || total <= mostBytes {
			continue
		}
		err := r.Transact(ctx, func(ctx context.Context, store *reflection.Store) error {
			return store.Tx.Drop(ctx, reflection.AutomaticName(name))
		})
		if err != nil {
			return err
		}
		total -= r.existing[name]
		delete(r.existing, name)
		r.Log.Info().Str("database", r.Catalog.Name()).Str("reflection", name).Msg("dropped an automatic Reflection")
	}
	return nil
}

// build makes a Reflection, unless it turns out to take more than room or not to be used. Before it commits, others make way.
func (r *round) build(ctx context.Context, o *offer, room int64, kept map[string]bool) error {
	started := time.Now()
	a := r.journal.account(o.name)
	err := r.Transact(ctx, func(ctx context.Context, store *reflection.Store) error {
		w := r.newWorkbench(ctx, store)
		holder, q, err := w.resolve(o.design, o.design.Query())
		if err == nil {
			a.Bytes, err = holder.CreateAutomatic(ctx, o.name, q, o.design.Layout(), catalog.JSON(o.design))
		}
		switch {
		case err != nil:
			return err
		case a.Bytes > room:
			return errTooLarge
		case !w.isChosen(o.choice) && w.failure == nil:
			return errUnused
		}
		return r.dropUntil(ctx, r.Budget-a.Bytes, kept)
	})
	if err != nil {
		a.IsUseless = errors.Is(err, errUnused) || reflection.IsFaultOfQuery(err)
		return err
	}
	a.recency = recency{IsUsed: !r.IsCalled}
	r.existing[o.name] = a.Bytes
	r.Log.Info().Str("database", r.Catalog.Name()).Str("reflection", o.name).Stringer("source", o.design.Source()).
		Int64("bytes", a.Bytes).Dur("ms", time.Since(started)).Msg("made an automatic Reflection")
	return nil
}

// isChosen reports whether the optimizer uses a Reflection that has been built for one of its examples, if it has any.
func (w *workbench) isChosen(c *choice) bool {
	name := reflection.AutomaticName(c.name).In(w.store.Server.Database)
	hasExample := false
	for _, s := range c.shapes {
		if s.example == nil {
			continue
		}
		q := w.bindExample(*s.example)
		if q == nil {
			continue
		}
		hasExample = true
		candidates := q.store.CandidatesFor(w.ctx, q.plan)
		if w.judge(q, slices.DeleteFunc(candidates, func(r matview.Reflection) bool { return r.Name != name })...).chosen != nil {
			return true
		}
	}
	return !hasExample
}

func (r *round) refresh(ctx context.Context, name string) error {
	full := reflection.AutomaticName(name)
	var bytes int64
	err := r.Transact(ctx, func(ctx context.Context, store *reflection.Store) error {
		if err := store.Refresh(ctx, syntax.Relation(full), true); err != nil {
			return err
		}
		relation, err := store.System.Lookup(ctx, full)
		if err == nil {
			bytes = relation.(catalog.Stored).Info().Bytes
		}
		return err
	})
	if err != nil {
		return err
	}
	r.existing[name] = bytes
	r.journal.account(name).Bytes = bytes
	return nil
}
