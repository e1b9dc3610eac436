package constraint

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/kept"
	"github.com/pggateway/pggateway/internal/request/statement"
)

// checks is what a transaction's writes mean for constraints.
//
// A write keeps its suspects: the values that it has added, or the referenced keys that it has removed.
// They are checked when the statement ends, or at the commit for a deferred constraint. They are checked
// again whenever another commit turns out to have changed the rows of a table involved. So two inserts
// into one table both commit unless they have the same key, and then the later fails with 40001.
type checks struct {
	store *kept.Store
	all   []*check
	// deferred is what SET CONSTRAINTS has said, by name, with "" for ALL.
	deferred map[string]bool
}

// check is the suspects of one constraint.
type check struct {
	table      catalog.TableID
	constraint catalog.Constraint
	// removed says that the suspects are keys which the referenced table has lost.
	removed bool
	// suspects is nil if all the table's rows are. whole counts the writes that have made them so.
	suspects *kept.Rows
	whole    int
	// passed is how many of those writes, or of the suspects' batches, have been checked. settled is how
	// many are from statements that have succeeded.
	passed, settled int
}

func (c *check) size() int {
	if c.suspects == nil {
		return c.whole
	}
	return c.suspects.Batches()
}

// Pending is the checks of one connection's open transaction.
type Pending struct {
	// Aside runs work as a short statement of its own within the transaction. Suspects are checked again
	// through it, since the statement that wrote them may have ended long before.
	Aside func(ctx context.Context, work func(*Enforcer) error) error

	// checks is nil until a write concerns a constraint.
	checks *checks
}

// IsEmpty reports whether nothing in the transaction has concerned a constraint.
func (p *Pending) IsEmpty() bool { return p.checks == nil }

// HasDeferred reports whether RunDeferred has anything to check.
func (p *Pending) HasDeferred() bool {
	return p.checks != nil && slices.ContainsFunc(p.checks.all, func(c *check) bool { return c.passed < c.size() })
}

// Discard comes when the transaction ends.
func (p *Pending) Discard() {
	if p.checks != nil {
		p.checks.store.Close()
		p.checks = nil
	}
}

func (p *Pending) recheck(ctx context.Context) error {
	return p.Aside(ctx, func(s *Enforcer) error { return s.recheck(ctx) })
}

// Enforcer defines and checks constraints for one statement.
type Enforcer struct {
	*statement.Context
	pending *Pending
}

// For returns a statement's Enforcer.
func (p *Pending) For(s *statement.Context) *Enforcer { return &Enforcer{Context: s, pending: p} }

func (s *Enforcer) checks() *checks {
	if s.pending.checks == nil {
		store := kept.NewStore(s.Server.Memory, s.Server.TempDir)
		s.pending.checks = &checks{store: store, deferred: map[string]bool{}}
	}
	return s.pending.checks
}

// SetDeferred is SET CONSTRAINTS, with no names for ALL. It needs to run no check itself: those that are no
// longer deferred run as the statement ends.
func (s *Enforcer) SetDeferred(names []string, deferred bool) {
	c := s.checks()
	if names == nil {
		c.deferred = map[string]bool{"": deferred}
	}
	for _, name := range names {
		c.deferred[name] = deferred
	}
}

func (c *checks) newRows(columns []types.Type) *kept.Rows {
	var named []catalog.Column
	for i, t := range columns {
		named = append(named, catalog.Column{Name: "column" + strconv.Itoa(i+1), Type: t})
	}
	return c.store.NewRows("written rows", named)
}

// of returns the check that takes suspects of some types, or for nil the one of the whole table.
func (c *checks) of(table catalog.Table, constraint catalog.Constraint, removed bool, columns []types.Type) *check {
	id := idOf(table)
	for _, known := range c.all {
		sameRows := known.suspects == nil && columns == nil || known.suspects != nil && columns != nil &&
			slices.EqualFunc(known.suspects.Columns(), columns, func(a catalog.Column, b types.Type) bool { return a.Type.Equal(b) })
		if known.table == id && isSameConstraint(&known.constraint, &constraint) && known.removed == removed && sameRows {
			return known
		}
	}
	fresh := &check{table: id, constraint: constraint, removed: removed}
	if columns != nil {
		fresh.suspects = c.newRows(columns)
	}
	c.all = append(c.all, fresh)
	// PostgreSQL reports a CHECK before a duplicate, and that before a foreign key.
	order := []catalog.ConstraintKind{catalog.Check, catalog.PrimaryKey, catalog.Unique, catalog.ForeignKey}
	slices.SortStableFunc(c.all, func(a, b *check) int {
		byKind := slices.Index(order, a.constraint.Kind) - slices.Index(order, b.constraint.Kind)
		if byKind == 0 && a.constraint.Kind == catalog.Check {
			return cmp.Compare(a.constraint.Name, b.constraint.Name)
		}
		return byKind
	})
	return fresh
}

func isSameConstraint(a, b *catalog.Constraint) bool {
	return a.Name == b.Name && a.Kind == b.Kind && slices.Equal(a.Columns, b.Columns)
}

func (c *checks) isDeferred(check *check) bool {
	constraint := &check.constraint
	if !constraint.Deferrable {
		return false
	}
	if deferred, isSet := c.deferred[constraint.Name]; isSet {
		return deferred
	}
	if deferred, isSet := c.deferred[""]; isSet {
		return deferred
	}
	return constraint.Deferred
}

// EndStatement checks what a statement has written, unless it has failed, and returns its outcome.
func (s *Enforcer) EndStatement(ctx context.Context, failure error) error {
	c := s.pending.checks
	if c == nil {
		return failure
	}
	if failure == nil {
		failure = s.runChecks(ctx, func(check *check) bool { return !c.isDeferred(check) })
	}
	for _, check := range c.all {
		switch {
		case failure == nil:
			check.settled = check.size()
		case check.suspects == nil:
			check.whole = check.settled
		default:
			check.suspects.Truncate(check.settled)
		}
		check.passed = min(check.passed, check.size())
	}
	return failure
}

// RunDeferred comes just before a commit, on a new snapshot.
func (s *Enforcer) RunDeferred(ctx context.Context) error {
	return s.runChecks(ctx, func(*check) bool { return true })
}

// checkNow runs the waiting checks of a table that is about to be altered, renamed or dropped, while they
// can still find it.
func (s *Enforcer) checkNow(ctx context.Context, name catalog.Name) error {
	return s.runChecks(ctx, func(c *check) bool { return c.table.Schema == name.Schema && c.table.Name == name.Relation })
}

// runChecks checks the suspects that have not been, of the checks that are due.
func (s *Enforcer) runChecks(ctx context.Context, isDue func(*check) bool) error {
	if s.pending.checks == nil {
		return nil
	}
	for _, c := range s.pending.checks.all {
		if c.passed == c.size() || !isDue(c) {
			continue
		}
		table, constraint, err := s.findChecked(ctx, c)
		// One that is gone was made in a savepoint that has been rolled back.
		if constraint != nil {
			err = s.verify(ctx, table, constraint, c.part(c.passed, c.size()))
		}
		if constraint != nil && err == nil {
			err = s.guardChecked(ctx, table, constraint)
		}
		if err != nil {
			return err
		}
		c.passed = c.size()
	}
	return nil
}

// suspicion is which rows to check, and for what reason.
type suspicion struct {
	// rows is nil for all of the table.
	rows *kept.Rows
	// removed is as in check, and existing says that the constraint is new and the rows are not.
	removed, existing bool
}

func (c *check) part(from, to int) suspicion {
	if c.suspects == nil {
		return suspicion{removed: c.removed}
	}
	return suspicion{rows: c.suspects.Part(from, to), removed: c.removed}
}

// findChecked returns a check's table and constraint as they are now. The constraint is nil if either is gone.
func (s *Enforcer) findChecked(ctx context.Context, c *check) (catalog.Constrained, *catalog.Constraint, error) {
	table, constraints, err := s.findTable(ctx, c.table)
	for i := range constraints.Own {
		if isSameConstraint(&constraints.Own[i], &c.constraint) {
			return table, &constraints.Own[i], nil
		}
	}
	return table, nil, err
}

// guardChecked has the suspects checked again if another commit changes what they were checked against.
func (s *Enforcer) guardChecked(ctx context.Context, table catalog.Table, constraint *catalog.Constraint) error {
	if constraint.Kind == catalog.Check {
		return nil
	}
	guard := catalog.Guard{Recheck: s.pending.recheck}
	if reference := constraint.References; reference != nil && reference.Table != nil {
		if err := s.Tx.Guard(ctx, reference.Table.Relation(), guard); err != nil {
			return err
		}
	}
	return s.Tx.Guard(ctx, table.Name(), guard)
}

// recheck checks again all that has passed. The statements have been answered, so a failure is a conflict.
func (s *Enforcer) recheck(ctx context.Context) error {
	for _, c := range s.pending.checks.all {
		if c.passed == 0 || c.constraint.Kind == catalog.Check {
			continue
		}
		table, constraint, err := s.findChecked(ctx, c)
		switch {
		case constraint != nil:
			err = s.verify(ctx, table, constraint, c.part(0, c.passed))
		case err == nil && c.constraint.Kind == catalog.ForeignKey:
			err = pgerr.New(pgerr.ForeignKeyViolation, `foreign key constraint "%s" can no longer be checked`, c.constraint.Name)
		}
		if pgerr.Is(err, pgerr.UniqueViolation) || pgerr.Is(err, pgerr.ForeignKeyViolation) {
			return pgerr.New(pgerr.SerializationFailure, "could not serialize access due to a concurrent change: %v", err).
				WithDetail("%s", pgerr.From(err).Detail).WithHint("Run the transaction again.")
		}
		if err != nil {
			return err
		}
	}
	return nil
}
