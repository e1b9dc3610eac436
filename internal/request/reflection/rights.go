package reflection

import (
	"context"
	"maps"
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/access"
)

// sourceWalk gathers the schemas whose rows some relations hold: each relation's own and, for a
// Reflection, those of its sources at any depth.
type sourceWalk struct {
	// tx is the catalog without the user's rights.
	tx      catalog.Transaction
	visited map[catalog.Name]bool
	found   []string
}

func (w *sourceWalk) schemas() []string { return slices.Compact(slices.Sorted(slices.Values(w.found))) }

func (w *sourceWalk) visit(ctx context.Context, name catalog.Name) error {
	w.found = append(w.found, name.Schema)
	if w.visited[name] || catalog.IsSystemSchema(name.Schema) {
		return nil
	}
	if w.visited == nil {
		w.visited = map[catalog.Name]bool{}
	}
	w.visited[name] = true
	relation, err := w.tx.Lookup(ctx, name)
	if err != nil {
		return err
	}
	return w.visitUnder(ctx, relation)
}

// visitUnder adds the sources of a relation that is a Reflection, or one of its metadata tables.
func (w *sourceWalk) visitUnder(ctx context.Context, relation catalog.Relation) error {
	if relation == nil {
		return nil
	}
	r, err := reflectionBehind(ctx, w.tx, relation)
	if r == nil {
		return err
	}
	w.found = slices.Concat(w.found, r.Schemas, r.state.Schemas)
	for _, source := range r.state.Sources {
		if err := w.visit(ctx, catalog.Name{Schema: source.Schema, Relation: source.Name}); err != nil {
			return err
		}
	}
	return nil
}

// scheduledRights returns the rights of a refresh that nobody asked for: those of the owner's that the
// Reflection has needed so far. Whoever can replace a view under it gains no others.
func scheduledRights(ctx context.Context, tx catalog.Transaction, owner access.User, r *Reflection) (access.User, error) {
	name := r.Table.Name()
	walk := sourceWalk{tx: tx}
	if err := walk.visitUnder(ctx, r.Table); err != nil {
		return access.User{}, err
	}
	rights := access.User{Read: slices.DeleteFunc(walk.schemas(), func(schema string) bool { return !owner.MayRead(schema) })}
	rights.Groups = owner.Groups
	rights.Within = append(walk.schemas(), name.Schema)
	if owner.MayWrite(name.Schema) {
		rights.Write = []string{name.Schema}
	}
	return rights, nil
}

// unsafeUnattended names what a query would see or do in its owner's name, or is empty.
func unsafeUnattended(root plan.Node) (what string) {
	for _, table := range plan.Tables(root) {
		if catalog.IsSystemSchema(table.Name().Schema) {
			what = "reads " + table.Name().String()
		}
	}
	plan.EachCall(root, func(call *expr.Call) {
		if call.Function.Volatility == function.Volatile && !call.Function.IsHarmless {
			what = "calls " + call.Function.Name + "()"
		}
	})
	return what
}

// checkSchedulable refuses a definition that must not be refreshed on a schedule.
func (d *definition) checkSchedulable() error {
	if d.unattended == "" {
		return nil
	}
	return pgerr.Unsupported("a scheduled refresh of a materialized view that %s", d.unattended).
		WithHint("Leave out %s, and run REFRESH MATERIALIZED VIEW.", refreshEveryOption)
}

// checkScheduleChange lets only a Reflection's owner, or an admin, set or reset refresh_every.
func (s *Store) checkScheduleChange(ctx context.Context, r *Reflection, change catalog.Alteration) error {
	_, sets := change.Set[refreshEveryOption]
	if !sets && !slices.Contains(change.Reset, refreshEveryOption) {
		return nil
	}
	if !s.Rights.IsAdmin() && s.User != r.owner() {
		return pgerr.New(pgerr.InsufficientPrivilege, "must be owner of materialized view %s", r.Table.Name().Relation).
			WithDetail("A scheduled refresh runs in its owner's name.")
	}
	if !sets {
		return nil
	}
	d, err := s.define(ctx, r.recipe)
	if err != nil {
		return err
	}
	return d.checkSchedulable()
}

// owner returns the role in whose name a Reflection is refreshed on a schedule.
func (r *Reflection) owner() string {
	record, _ := acl.RecordIn(r.Table.Info().Properties) // The refresh reports one that is damaged.
	if record.Owner == "" || record.Owner == acl.Server {
		return r.Owner
	}
	return record.Owner
}

// checkRefresh fails unless the statement may compute a Reflection's rows. Those of a view's owner are not lent to a Reflection,
// whose rows outlast the loan.
func (s *Store) checkRefresh(ctx context.Context, r *Reflection, d *definition) error {
	o := acl.OfRelation(r.Table)
	own := s.Rights.Own()
	if err := s.Rights.CheckWritable(o.Schema); err != nil {
		return err
	}
	if !own.Owns(o) && !own.HasAny(o, acl.Maintain) {
		return s.Rights.Denied(o)
	}
	record := s.Rights.RecordOf(o)
	// Whoever can replace a view under it must not choose what its grantees get to see.
	if len(record.Lists) > 0 && r.state.Digest != "" && r.state.Digest != d.digest && (s.IsScheduled || !own.Owns(o)) {
		return pgerr.New(pgerr.InsufficientPrivilege, "must be owner of materialized view %s", r.Table.Name().Relation).
			WithDetail("It has been granted to others, and a relation that it reads has been altered since its refresh.")
	}
	// Its owner can give anyone its rows, and so must be able to read them.
	readers := []*access.Holder{own}
	if owner := s.Rights.Of(record.OwnerName()); record.Owner != "" && owner.Owns(o) {
		readers = append(readers, owner)
		if granted, _ := own.Granted(o); granted.Has(acl.Maintain) {
			readers = readers[1:]
		}
	}
	for _, reader := range readers {
		if err := checkReadsAll(ctx, s.Context, reader, slices.Collect(maps.Keys(d.signatures))); err != nil {
			return err
		}
	}
	s.Rights.Admit(r.Table.Name())
	return nil
}
