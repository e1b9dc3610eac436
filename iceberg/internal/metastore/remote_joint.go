package metastore

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/internal/data/catalog"
)

// A joint commit changes several tables in one request. Readers still load them one at a time, and could get one from
// before it and one from after. So each table records the last joint commit that it shared with each other table.
// Two versions that disagree about that may be of different moments.

// jointProperty holds "1:" and, oldest first, a word UUID=ID for each table that has shared a commit with this one.
const (
	jointProperty = catalog.OwnPrefix + "joint-commits"
	// earlierPartners is how many words it keeps beside those of the last joint commit.
	earlierPartners = 64
)

// JointCommits returns the id of the last commit that a table has shared with each other, by the other's UUID.
func JointCommits(properties map[string]string) map[string]string {
	commits := map[string]string{}
	for _, word := range wordsOf(properties[jointProperty]) {
		partner, id, _ := strings.Cut(word, "=")
		commits[partner] = id
	}
	return commits
}

// IsBookkeeping reports whether a table property describes the table's commits, and not its definition.
func IsBookkeeping(key string) bool {
	return key == OwnerProperty || key == jointProperty || key == recentCommitsProperty
}

// isJoint reports whether all changes are updates of tables that keep their names.
func isJoint(changes []RelationChange) bool {
	return !slices.ContainsFunc(changes, func(c RelationChange) bool {
		return c.Old == nil || c.New == nil || c.New.Table == nil || c.renames() || c.Provisional
	})
}

func (r *Remote) commitJointly(ctx context.Context, changes []RelationChange) error {
	id := rand.Text()[:12]
	var commits []tableCommit
	for _, c := range changes {
		commit := commitOf(c)
		commit.updates = append(commit.updates, noteJointCommit(c.Old, changes, id))
		commits = append(commits, commit)
	}
	return r.send(ctx, commits[0].name, func(ctx context.Context) error { return r.service.updateTables(ctx, commits) }, commits[0].judge)
}

func noteJointCommit(old *Entry, changes []RelationChange, id string) table.Update {
	words := wordsOf(old.Properties()[jointProperty])
	for _, other := range changes {
		if other.Old == old {
			continue
		}
		prefix := other.Old.UUID().String() + "="
		words = slices.DeleteFunc(words, func(word string) bool { return strings.HasPrefix(word, prefix) })
		words = append(words, prefix+id)
	}
	return setLastWords(jointProperty, words, earlierPartners+len(changes))
}
