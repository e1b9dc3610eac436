package metastore

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// No failure is believed as it stands. A proxy may send a request twice and pass on the second answer,
// which is a refusal even though the first succeeded. So after any failure the relation is loaded, to
// see what has become of it.

// outcome is what a relation shows of a change that was answered with a failure.
type outcome uint8

const (
	// cannotTell is also the outcome when the relation cannot be loaded.
	cannotTell outcome = iota
	landed
	notLanded
)

// send makes a request that changes the relation of a name. judge looks at what the name means
// afterwards, which may be nothing.
func (r *Remote) send(ctx context.Context, name catalog.Name, request func(context.Context) error, judge func(now *Entry) outcome) error {
	refused := false
	failed := call(ctx, func(ctx context.Context) error {
		err := request(ctx)
		refused = isRefusal(err)
		return err
	})
	if failed == nil {
		return nil
	}
	graced, endGrace := withGrace(ctx)
	defer endGrace()
	seen := cannotTell
	if now, err := r.Load(graced, name, nil); err == nil {
		seen = judge(now)
	}
	switch {
	case seen == landed:
		return nil
	case seen == notLanded && refused:
		return failed
	}
	return unknownOutcome(failed) // A request that was not refused may yet be carried out.
}

func landedIf(condition bool) outcome {
	if condition {
		return landed
	}
	return notLanded
}

func isSameRelation(now, entry *Entry) bool { return now != nil && now.UUID() == entry.UUID() }

func (r *Remote) changeRelation(ctx context.Context, c RelationChange) error {
	if c.New == nil {
		return r.drop(ctx, c)
	}
	if c.Old != nil && c.From != c.To && c.Old != c.New {
		return pgerr.Unsupported("renaming and changing a relation in one transaction on this catalog")
	}
	if c.From != c.To && c.To.Schema == DefaultSchema {
		if err := r.ensureSchema(ctx, DefaultSchema); err != nil {
			return err
		}
	}
	switch {
	case c.Old == c.New:
		return r.rename(ctx, c)
	case c.New.View != nil:
		return r.putView(ctx, c)
	case c.Old == nil:
		return r.createTable(ctx, c)
	}
	return r.updateTable(ctx, c)
}

// requireCurrent comes just before a drop or a rename, for which no server takes a condition.
func (r *Remote) requireCurrent(ctx context.Context, c RelationChange) error {
	now, err := r.Load(ctx, c.From, c.Old)
	if err == nil && (now == nil || now.Location != c.Old.Location) {
		return ErrConflict
	}
	return err
}

func (r *Remote) drop(ctx context.Context, c RelationChange) error {
	if err := r.requireCurrent(ctx, c); err != nil {
		return err
	}
	err := r.send(ctx, c.From,
		func(ctx context.Context) error { return r.service.drop(ctx, c) },
		func(now *Entry) outcome { return landedIf(!isSameRelation(now, c.Old)) })
	if err == nil && c.Purge && !r.service.purges() {
		key, record := recordOfDrop(c)
		// Without the record the files stay, which costs only space.
		_ = r.changeSchema(ctx, SchemaChange{Name: DefaultSchema, Properties: map[string]string{key: record}})
	}
	return err
}

func (r *Remote) rename(ctx context.Context, c RelationChange) error {
	if err := r.requireCurrent(ctx, c); err != nil {
		return err
	}
	return r.send(ctx, c.To,
		func(ctx context.Context) error { return r.service.rename(ctx, c) },
		func(now *Entry) outcome { return landedIf(isSameRelation(now, c.Old)) })
}

// putView knows its view by the definition, as the server gives a new one its UUID.
func (r *Remote) putView(ctx context.Context, c RelationChange) error {
	wanted := c.New.View
	return r.send(ctx, c.To,
		func(ctx context.Context) error { return r.service.putView(ctx, c) },
		func(now *Entry) outcome {
			if now == nil || now.View == nil {
				return notLanded
			}
			sameText := slices.Equal(now.View.CurrentVersion().Representations, wanted.CurrentVersion().Representations)
			sameColumns := c.Old == nil || now.View.CurrentSchema().Equals(wanted.CurrentSchema())
			return landedIf(sameText && sameColumns && maps.Equal(now.View.Properties(), wanted.Properties()))
		})
}

func (r *Remote) createTable(ctx context.Context, c RelationChange) error {
	nameIsTaken := false
	err := r.send(ctx, c.To,
		func(ctx context.Context) error { return r.service.createTable(ctx, c) },
		func(now *Entry) outcome {
			nameIsTaken = now != nil
			return landedIf(isSameRelation(now, c.New))
		})
	if !errors.Is(err, ErrConflict) {
		return err
	}
	if nameIsTaken {
		return errExists(c.To)
	}
	return unknownOutcome(errors.New("it said that the table exists, and then that it does not"))
}

// recentCommitsProperty holds "1:" and the ids of a table's last few commits that added no snapshot,
// which leave no other sure trace.
const (
	recentCommitsProperty = catalog.OwnPrefix + "recent-commits"
	recentCommits         = 8
)

func recentCommitsOf(metadata table.Metadata) []string {
	return strings.Fields(strings.TrimPrefix(metadata.Properties()[recentCommitsProperty], "1:"))
}

func (r *Remote) updateTable(ctx context.Context, c RelationChange) error {
	updates := slices.Clip(c.Updates)
	added := c.New.Table.CurrentSnapshot()
	hasCommit := func(now table.Metadata) bool { return now.SnapshotByID(added.SnapshotID) != nil }
	if added == nil || c.Old.Table.SnapshotByID(added.SnapshotID) != nil {
		id := rand.Text()[:12]
		ids := append(recentCommitsOf(c.Old.Table), id)
		ids = ids[max(len(ids)-recentCommits, 0):]
		updates = append(updates, table.NewSetPropertiesUpdate(map[string]string{recentCommitsProperty: "1:" + strings.Join(ids, " ")}))
		hasCommit = func(now table.Metadata) bool { return slices.Contains(recentCommitsOf(now), id) }
	}
	return r.send(ctx, c.To,
		func(ctx context.Context) error { return r.service.updateTable(ctx, c.To, requirementsOf(c), updates) },
		func(now *Entry) outcome {
			if !isSameRelation(now, c.Old) {
				return cannotTell // It was dropped or renamed, perhaps with the change in it.
			}
			return landedIf(hasCommit(now.Table))
		})
}

// requirementsOf says that the table must be as it was when the change was made.
func requirementsOf(c RelationChange) []table.Requirement {
	old := c.Old.Table
	var current *int64
	if snapshot := old.CurrentSnapshot(); snapshot != nil {
		current = &snapshot.SnapshotID
	}
	requirements := []table.Requirement{
		table.AssertTableUUID(old.TableUUID()),
		table.AssertRefSnapshotID(table.MainBranch, current),
		table.AssertCurrentSchemaID(old.CurrentSchema().ID),
		table.AssertLastAssignedFieldID(old.LastColumnID()),
		table.AssertDefaultSpecID(old.DefaultPartitionSpec()),
		table.AssertDefaultSortOrderID(old.DefaultSortOrder()),
	}
	expires := slices.ContainsFunc(c.Updates, func(u table.Update) bool {
		return u.Action() == table.UpdateRemoveSnapshots || u.Action() == table.UpdateRemoveSnapshotRef
	})
	for name, ref := range old.Refs() {
		if expires && name != table.MainBranch {
			requirements = append(requirements, table.AssertRefSnapshotID(name, &ref.SnapshotID))
		}
	}
	return requirements
}
