package iceberg

import (
	"context"

	"github.com/pggateway/pggateway/iceberg/internal/metastore"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// confirmJointCommits is Confirm for a Remote. It makes sure that no commit to several tables is seen in only some of
// them. It is called with x.mu held, and sends no request unless two tables disagree.
func (x *transaction) confirmJointCommits(ctx context.Context) (outcome error) {
	for name := range x.catalog.disagreeing(x.seen.pinned) {
		latest, err := x.catalog.load(ctx, name)
		if err != nil {
			return err
		}
		// Tables can disagree for good, as after another engine has removed the record.
		if latest != nil && isSameVersion(latest, x.seen.pinned[name]) {
			continue
		}
		if !x.seen.frozenAt.IsZero() {
			return concurrentUpdate(name, "It has changed together with another table since the transaction began.")
		}
		x.seen.pinned[name] = latest
		outcome = errStale()
	}
	if outcome == nil {
		x.seen.confirmed = len(x.seen.pinned)
	}
	return outcome
}

// disagreeing returns the tables that differ from another on which commit the two shared last.
func (c *Catalog) disagreeing(entries map[catalog.Name]*metastore.Entry) map[catalog.Name]bool {
	type record struct {
		name    catalog.Name
		commits map[string]string
	}
	records := map[string]record{}
	for name, entry := range entries {
		if entry != nil && entry.Table != nil && !entry.Attached {
			records[entry.UUID().String()] = record{name, metastore.JointCommits(c.version(entry).properties)}
		}
	}
	names := map[catalog.Name]bool{}
	for uuid, own := range records {
		for partner, id := range own.commits {
			if other, isRead := records[partner]; isRead && other.commits[uuid] != id {
				names[own.name] = true
				names[other.name] = true
			}
		}
	}
	return names
}
