package metastore

import (
	"context"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/internal/data/catalog"
)

// pointerService is a service whose names only point to metadata files. It can hand a name from one table to another
// in one conditional request, so that no reader finds the name missing.
type pointerService interface {
	// register gives a table one more name.
	register(ctx context.Context, name catalog.Name, entry *Entry) error
	// repoint gives a name to another table, if the one that has it meets the requirements.
	repoint(ctx context.Context, name catalog.Name, requirements []table.Requirement, successor *Entry) error
}

// canRepoint reports whether a table's name can go straight to its successor, which is ready at its incoming name.
func (s *sequence) canRepoint(m *member) bool {
	_, hasPointers := s.remote.service.(pointerService)
	return hasPointers && m.Old != nil && m.successor != nil && !m.isUpdated() && !m.successor.isUpdated()
}

func (s *sequence) repoint(ctx context.Context, m *member) error {
	r := s.remote
	pointers := r.service.(pointerService)
	successor := m.successor
	if err := r.requireCurrent(ctx, m.RelationChange); err != nil {
		return err
	}
	if m.New != nil {
		err := r.send(ctx, m.To,
			func(ctx context.Context) error { return pointers.register(ctx, m.To, m.Old) },
			func(now *Entry) outcome { return landedIf(isSameRelation(now, m.Old)) })
		if err != nil {
			return err
		}
		s.undo = append(s.undo, func(ctx context.Context) error { return r.drop(ctx, RelationChange{From: m.To, Old: m.Old}) })
	}
	err := r.send(ctx, m.From,
		func(ctx context.Context) error {
			return pointers.repoint(ctx, m.From, allRequirementsOf(m.Old.Table), successor.now)
		},
		func(now *Entry) outcome { return landedIf(isSameRelation(now, successor.now)) })
	if err == nil || isInDoubt(err) {
		s.passPointOfNoReturn() // Undoing the registration could leave the old table with no name.
	}
	if err != nil {
		return err
	}
	if m.New == nil {
		r.recordDrop(ctx, m.RelationChange)
		m.now = nil
	}
	m.at = m.To
	incoming := successor.at
	successor.at = successor.To
	return r.drop(ctx, RelationChange{From: incoming, Old: successor.now})
}
