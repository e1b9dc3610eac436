package metastore

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// A transaction that puts a new table under an old name takes a Remote several requests. This is dbt's:
//
//	CREATE TABLE tmp AS ...;              create tmp, and rename it to pggateway_incoming_t
//	ALTER TABLE t RENAME TO backup;   ⇒   rename t to backup, and check that backup is what t was
//	ALTER TABLE tmp RENAME TO t;          rename pggateway_incoming_t to t
//
// No server makes a rename or a drop conditional. But once a table has left its name, no commit can reach it, so the
// check after a rename is final. A table that is to be dropped is therefore first renamed and checked too. If a check
// or a request fails, the earlier requests are undone.
//
// A reader that misses a name which it has seen before looks for the incoming name, and waits while that exists.

// incomingName is where a relation waits for a name to become free.
func incomingName(name catalog.Name) catalog.Name {
	return catalog.Name{Schema: name.Schema, Relation: "pggateway_incoming_" + name.Relation}
}

// SpareName returns a name that no relation has, and that shows which one it stands in for.
func SpareName(name catalog.Name) catalog.Name {
	return catalog.Name{Schema: name.Schema, Relation: "pggateway_" + strings.ToLower(rand.Text()[:8]) + "_" + name.Relation}
}

const (
	// arrivalPatience is how long a reader waits for an incoming relation, which it looks for after each arrivalPause.
	arrivalPatience = 5 * time.Second
	arrivalPause    = 10 * time.Millisecond
	// undoPatience bounds the undoing of a sequence, which goes on after a cancel.
	undoPatience = 10 * time.Second
)

// awaitArrival looks again at a name that has just been found missing, in case a sequence is giving it to another relation.
func (r *Remote) awaitArrival(ctx context.Context, name catalog.Name, known *Entry) (*Entry, error) {
	deadline := time.Now().Add(arrivalPatience)
	for {
		incoming, _ := r.load(ctx, incomingName(name), nil) // A catalog may keep that name from us.
		entry, err := r.load(ctx, name, known)
		if entry != nil || err != nil || incoming == nil || time.Now().After(deadline) {
			return entry, err
		}
		time.Sleep(arrivalPause)
	}
}

// fitsSequence reports whether a sequence may make some changes: any renames and drops, with one new relation, and one that
// is replaced in place or gets a new definition. A renamed relation that is also changed counts as new. Views and Reflections
// may follow the renames.
func fitsSequence(changes []RelationChange) bool {
	renames := slices.ContainsFunc(changes, RelationChange.renames)
	created := 0
	redefined := 0
	for _, c := range changes {
		onlySetsProperties := !slices.ContainsFunc(c.Updates, func(u table.Update) bool { return u.Action() != table.UpdateSetProperties })
		switch {
		case c.New == nil, c.Old == c.New:
		case c.Old == nil, c.Provisional, c.renames():
			created++
		case renames && onlySetsProperties:
		case c.Replaces, !slices.ContainsFunc(c.Updates, addsSnapshot):
			redefined++
		default:
			return false
		}
	}
	return created <= 1 && redefined <= 1
}

// sequence is a commit of several requests.
type sequence struct {
	remote  *Remote
	members []*member
	// undo takes back, last first, the requests that have been sent.
	undo []func(context.Context) error
	// lasting is set once a request has been made that cannot be taken back.
	lasting bool
}

// member is one relation of a sequence.
type member struct {
	RelationChange
	// at is the name that it has in the catalog, and now is its entry there. now is nil until a new one is created.
	at  catalog.Name
	now *Entry
	// successor takes the name that this one starts with, and predecessor starts with the name that this one takes.
	successor, predecessor *member
}

func (m *member) isUpdated() bool { return m.Old != nil && m.New != nil && m.Old != m.New }

func (r *Remote) commitInSequence(ctx context.Context, changes []RelationChange) error {
	s := &sequence{remote: r}
	for _, c := range changes {
		s.members = append(s.members, &member{RelationChange: c, at: cmp.Or(c.From, c.StagedAs), now: c.Old})
	}
	for _, m := range s.members {
		for _, other := range s.members {
			if other != m && m.New != nil && other.at == m.To {
				m.predecessor = other
				other.successor = m
			}
		}
	}
	stages := []func(context.Context, *member) error{s.prepare, s.vacate, s.updateMoved, s.arrive, s.updateUnmoved, s.discard}
	for _, stage := range stages {
		for _, m := range s.members {
			if err := stage(ctx, m); err != nil {
				return s.abandon(ctx, err)
			}
		}
	}
	return nil
}

// prepare brings a relation whose name is taken to its incoming name.
func (s *sequence) prepare(ctx context.Context, m *member) error {
	if m.predecessor == nil {
		return nil
	}
	incoming := incomingName(m.To)
	other, err := s.remote.load(ctx, incoming, nil)
	if other != nil {
		return pgerr.New(pgerr.ObjectInUse, "relation %q is being replaced by another commit", m.To).
			WithHint("If that commit was cut off, rename or drop %q.", incoming)
	}
	if err != nil {
		return err
	}
	return s.bring(ctx, m, incoming)
}

// vacate takes a relation from the name that it must give up, unless prepare has done so.
func (s *sequence) vacate(ctx context.Context, m *member) error {
	switch {
	case m.predecessor != nil, m.Old == nil && m.successor == nil:
		return nil
	case s.canRepoint(m):
		return s.repoint(ctx, m)
	case m.New != nil:
		return s.bring(ctx, m, m.To)
	case m.Provisional && m.successor == nil:
		return nil // No one else has any business writing to it.
	}
	return s.bring(ctx, m, SpareName(m.From))
}

func (s *sequence) updateMoved(ctx context.Context, m *member) error {
	if !m.isUpdated() || !m.renames() && !m.Provisional {
		return nil
	}
	return s.update(ctx, m)
}

func (s *sequence) arrive(ctx context.Context, m *member) error {
	if m.New == nil {
		return nil
	}
	return s.bring(ctx, m, m.To)
}

func (s *sequence) updateUnmoved(ctx context.Context, m *member) error {
	if !m.isUpdated() || m.renames() || m.Provisional {
		return nil
	}
	return s.update(ctx, m)
}

func (s *sequence) discard(ctx context.Context, m *member) error {
	if m.New != nil || m.now == nil {
		return nil
	}
	s.passPointOfNoReturn()
	return s.remote.drop(ctx, RelationChange{From: m.at, Old: m.now, Purge: m.Purge})
}

func (s *sequence) passPointOfNoReturn() {
	s.undo = nil
	s.lasting = true
}

// bring gives a relation a name in the catalog, and creates it first if it is new.
func (s *sequence) bring(ctx context.Context, m *member, name catalog.Name) error {
	if m.now == nil {
		if err := s.create(ctx, m, cmp.Or(m.StagedAs, name)); err != nil {
			return err
		}
	}
	from := m.at
	if from == name {
		return nil
	}
	moved := m.now
	s.undo = append(s.undo, func(ctx context.Context) error { return s.moveBack(ctx, moved, name, from) })
	if err := s.remote.changeRelation(ctx, RelationChange{From: from, To: name, Old: moved, New: moved}); err != nil {
		return err
	}
	m.at = name
	if m.Old == nil || name == m.To && m.predecessor != nil {
		return nil // It is new, or was checked at its incoming name. Others may write to it from now on.
	}
	return s.remote.requireCurrent(ctx, RelationChange{From: name, Old: moved})
}

// moveBack undoes a rename, if that took effect.
func (s *sequence) moveBack(ctx context.Context, moved *Entry, at, origin catalog.Name) error {
	now, err := s.remote.load(ctx, at, nil)
	if err != nil || !isSameRelation(now, moved) {
		return err
	}
	return s.remote.rename(ctx, RelationChange{From: at, To: origin, Old: now, New: now})
}

func (s *sequence) create(ctx context.Context, m *member, name catalog.Name) error {
	creation := m.RelationChange
	creation.To = name
	if err := s.remote.changeRelation(ctx, creation); err != nil {
		return err
	}
	m.at = name
	return s.adopt(ctx, m)
}

// adopt loads a relation that the sequence has just made, and arranges to drop it if the sequence is undone.
func (s *sequence) adopt(ctx context.Context, m *member) error {
	made, err := s.remote.load(ctx, m.at, nil)
	if err != nil || made == nil || m.New.Table != nil && !isSameRelation(made, m.New) {
		s.lasting = true
		return cmp.Or(err, ErrConflict)
	}
	m.now = made
	// The drop is refused if someone has written to it. It purges nothing, as the commit may be tried again.
	removal := RelationChange{From: m.at, Old: made}
	s.undo = append(s.undo, func(ctx context.Context) error { return s.remote.drop(ctx, removal) })
	return nil
}

func (s *sequence) update(ctx context.Context, m *member) error {
	change := m.RelationChange
	change.From = m.at
	change.To = m.at
	err := s.remote.changeRelation(ctx, change)
	if m.at == m.To && !m.Provisional && (err == nil || isInDoubt(err)) {
		s.passPointOfNoReturn()
		return err
	}
	if err != nil {
		return err
	}
	if m.Provisional {
		return s.adopt(ctx, m)
	}
	s.lasting = true
	updated, err := s.remote.load(ctx, m.at, nil)
	if !isSameRelation(updated, m.now) {
		return cmp.Or(err, ErrConflict)
	}
	m.now = updated
	return nil
}

// abandon undoes what it can after a failure, and returns the commit's error.
func (s *sequence) abandon(ctx context.Context, failed error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoPatience)
	defer cancel()
	for _, undo := range slices.Backward(s.undo) {
		if undo(ctx) != nil {
			s.lasting = true
			break
		}
	}
	if !s.lasting {
		return failed
	}
	return pgerr.New(pgerr.CompletionUnknown, "the commit stopped after it had made some of its changes: %v", failed).
		WithDetail("This catalog changes one relation at a time.").
		WithHint("Look at the relations, and for any whose name starts with pggateway_.")
}
