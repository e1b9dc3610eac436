package metastore

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/iceberg-go/table"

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
	if now, err := r.load(graced, name, nil); err == nil {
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

// changeRelation makes a change that takes one request.
func (r *Remote) changeRelation(ctx context.Context, c RelationChange) error {
	if c.New == nil {
		return r.drop(ctx, c)
	}
	if c.From.Schema != c.To.Schema && c.To.Schema == DefaultSchema {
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
	now, err := r.load(ctx, c.From, nil)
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
	if err == nil {
		r.recordDrop(ctx, c)
	}
	return err
}

// recordDrop lists a dropped table whose files are ours to remove.
func (r *Remote) recordDrop(ctx context.Context, c RelationChange) {
	if !c.Purge || r.service.purges() {
		return
	}
	key, record := recordOfDrop(c)
	// Without the record the files stay, which costs only space.
	_ = r.changeSchema(ctx, SchemaChange{Name: DefaultSchema, Properties: map[string]string{key: record}})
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

// wordsOf reads a property that holds "1:" and a list of words.
func wordsOf(value string) []string { return strings.Fields(strings.TrimPrefix(value, "1:")) }

// setLastWords stores the end of a list in such a property.
func setLastWords(key string, words []string, most int) table.Update {
	kept := words[max(len(words)-most, 0):]
	return table.NewSetPropertiesUpdate(map[string]string{key: "1:" + strings.Join(kept, " ")})
}

func recentCommitsOf(metadata table.Metadata) []string {
	return wordsOf(metadata.Properties()[recentCommitsProperty])
}

// tableCommit is what a service is asked to do to one table.
type tableCommit struct {
	name         catalog.Name
	requirements []table.Requirement
	updates      []table.Update
	// lastColumnID is the highest field id that the table has had, once the updates are made.
	lastColumnID int
	// judge tells from what the name means afterwards whether the commit was made.
	judge func(now *Entry) outcome
}

func commitOf(c RelationChange) tableCommit {
	commit := tableCommit{name: c.To, requirements: requirementsOf(c), updates: stampedNow(c), lastColumnID: c.New.Table.LastColumnID()}
	added := c.New.Table.CurrentSnapshot()
	hasCommit := func(now table.Metadata) bool { return now.SnapshotByID(added.SnapshotID) != nil }
	if added == nil || c.Old.Table.SnapshotByID(added.SnapshotID) != nil {
		id := rand.Text()[:12]
		commit.updates = append(commit.updates, setLastWords(recentCommitsProperty, append(recentCommitsOf(c.Old.Table), id), recentCommits))
		hasCommit = func(now table.Metadata) bool { return slices.Contains(recentCommitsOf(now), id) }
	}
	commit.judge = func(now *Entry) outcome {
		if !isSameRelation(now, c.Old) {
			return cannotTell // It was dropped or renamed, perhaps with the change in it.
		}
		return landedIf(hasCommit(now.Table))
	}
	return commit
}

func addsSnapshot(update table.Update) bool { return update.Action() == table.UpdateAddSnapshot }

// stampedNow returns a change's updates with the present time on the last snapshot that they add. A server takes that for
// the time of the commit, by which a frozen transaction tells whether it may see it.
func stampedNow(c RelationChange) []table.Update {
	updates := slices.Clone(c.Updates)
	for i, update := range slices.Backward(updates) {
		if addsSnapshot(update) {
			snapshots := c.New.Table.Snapshots()
			snapshot := snapshots[len(snapshots)-1]
			snapshot.TimestampMs = max(snapshot.TimestampMs, time.Now().UnixMilli())
			updates[i] = table.NewAddSnapshotUpdate(&snapshot)
			break
		}
	}
	return updates
}

func (r *Remote) updateTable(ctx context.Context, c RelationChange) error {
	commit := commitOf(c)
	return r.send(ctx, c.To, func(ctx context.Context) error { return r.service.updateTables(ctx, []tableCommit{commit}) }, commit.judge)
}

// requirementsOf says that the table must be as it was when the change was made.
func requirementsOf(c RelationChange) []table.Requirement {
	expires := slices.ContainsFunc(c.Updates, func(u table.Update) bool {
		return u.Action() == table.UpdateRemoveSnapshots || u.Action() == table.UpdateRemoveSnapshotRef
	})
	requirements := mainRequirementsOf(c.Old.Table)
	if expires {
		requirements = allRequirementsOf(c.Old.Table)
	}
	// A new ref must still be missing. A snapshot's sequence number and row ids follow those of every branch, so none may have moved.
	before := maps.Collect(c.Old.Table.Refs())
	for name, ref := range c.New.Table.Refs() {
		old, existed := before[name]
		switch {
		case name == table.MainBranch:
		case !existed:
			requirements = append(requirements, table.AssertRefSnapshotID(name, nil))
		case !expires && ref.SnapshotRefType == table.BranchRef:
			requirements = append(requirements, table.AssertRefSnapshotID(name, &old.SnapshotID))
		}
	}
	return requirements
}

// mainRequirementsOf says that a table must have the same definition and main branch as a version.
func mainRequirementsOf(old table.Metadata) []table.Requirement {
	var current *int64
	if snapshot := old.CurrentSnapshot(); snapshot != nil {
		current = &snapshot.SnapshotID
	}
	return []table.Requirement{
		table.AssertTableUUID(old.TableUUID()),
		table.AssertRefSnapshotID(table.MainBranch, current),
		table.AssertCurrentSchemaID(old.CurrentSchema().ID),
		table.AssertLastAssignedFieldID(old.LastColumnID()),
		table.AssertDefaultSpecID(old.DefaultPartitionSpec()),
		table.AssertDefaultSortOrderID(old.DefaultSortOrder()),
	}
}

// allRequirementsOf adds that its other branches and its tags must be the same too.
func allRequirementsOf(old table.Metadata) []table.Requirement {
	requirements := mainRequirementsOf(old)
	for name, ref := range old.Refs() {
		if name != table.MainBranch {
			requirements = append(requirements, table.AssertRefSnapshotID(name, &ref.SnapshotID))
		}
	}
	return requirements
}
