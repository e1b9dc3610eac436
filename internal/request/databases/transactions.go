package databases

import (
	"context"
	"sync"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Transactions has one transaction for each catalog. All may be read, but only one may be changed before the next
// commit, since no two catalogs can commit together.
type Transactions struct {
	members []member

	mu sync.Mutex
	// guarded has the databases whose rows a SERIALIZABLE transaction depends on.
	guarded map[string]bool
}

type member struct {
	database string
	catalog.Transaction
}

// Begin starts a transaction on each catalog.
func Begin(catalogs []catalog.Catalog) *Transactions {
	t := &Transactions{guarded: map[string]bool{}}
	for _, c := range catalogs {
		t.members = append(t.members, member{c.Name(), c.Begin()})
	}
	return t
}

// In returns the transaction whose names mean the relations of a database, which must be one of the catalogs.
// Its snapshots, savepoints, commits and rollbacks are those of all the databases.
func (t *Transactions) In(database string) catalog.Transaction {
	for _, m := range t.members {
		if m.database == database {
			return &joined{member: m, all: t}
		}
	}
	panic("no catalog is named " + database)
}

// Changed returns the database that has changes to commit, or an empty string.
func (t *Transactions) Changed() string {
	for _, m := range t.members {
		if m.Changed() {
			return m.database
		}
	}
	return ""
}

// each stops at the first failure.
func (t *Transactions) each(do func(catalog.Transaction) error) error {
	for _, m := range t.members {
		if err := do(m.Transaction); err != nil {
			return err
		}
	}
	return nil
}

// joined is one database's transaction, with the steps that concern them all passed on to the others.
type joined struct {
	member
	all *Transactions
}

func (j *joined) Refresh() {
	for _, m := range j.all.members {
		m.Refresh()
	}
}

func (j *joined) Freeze(ctx context.Context) error {
	return j.all.each(func(tx catalog.Transaction) error { return tx.Freeze(ctx) })
}

func (j *joined) Confirm(ctx context.Context) error {
	return j.all.each(func(tx catalog.Transaction) error { return tx.Confirm(ctx) })
}

func (j *joined) CatchUp(ctx context.Context) error {
	return j.all.each(func(tx catalog.Transaction) error { return tx.CatchUp(ctx) })
}

func (j *joined) AwaitTurn(ctx context.Context) error {
	return j.all.each(func(tx catalog.Transaction) error { return tx.AwaitTurn(ctx) })
}

func (j *joined) Changed() bool { return j.all.Changed() != "" }

func (j *joined) Savepoint() func(context.Context) {
	rollbacks := make([]func(context.Context), len(j.all.members))
	for i, m := range j.all.members {
		rollbacks[i] = m.Savepoint()
	}
	return func(ctx context.Context) {
		for _, rollback := range rollbacks {
			rollback(ctx)
		}
	}
}

// Guard cannot keep a relation of another database as it is, as the commit will not see that catalog.
func (j *joined) Guard(ctx context.Context, name catalog.Name, guard catalog.Guard) error {
	if guard.Read {
		j.all.mu.Lock()
		j.all.guarded[name.In(j.database).Database] = true
		j.all.mu.Unlock()
	}
	if name.In(j.database).Database != j.database {
		return nil
	}
	return j.member.Guard(ctx, name, guard)
}

func (j *joined) Commit(ctx context.Context) error {
	changed := j.all.Changed()
	if changed == "" {
		j.Rollback(ctx)
		return nil
	}
	var committing catalog.Transaction
	for _, m := range j.all.members {
		switch {
		case m.database == changed:
			committing = m.Transaction
		case m.Changed():
			return catalog.ErrTwoDatabases(changed, m.database)
		case j.all.guarded[m.database]:
			return pgerr.Unsupported(`a SERIALIZABLE transaction that reads database "%s" and changes database "%s"`, m.database, changed).
				WithHint("Use REPEATABLE READ.")
		}
	}
	if err := committing.Commit(ctx); err != nil {
		return err
	}
	for _, m := range j.all.members {
		if m.database != changed {
			m.Rollback(ctx)
		}
	}
	clear(j.all.guarded)
	return nil
}

func (j *joined) Rollback(ctx context.Context) {
	for _, m := range j.all.members {
		m.Rollback(ctx)
	}
	clear(j.all.guarded)
}
