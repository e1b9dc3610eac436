package metastore

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/rest"
)

// spellUpdates writes updates in the forms that servers on any version of Iceberg's Java library take.
func spellUpdates(commit tableCommit) (spelled []any, _ error) {
	for _, update := range commit.updates {
		action := update.Action()
		if action != table.UpdateAddSchema && action != table.UpdateRemoveSnapshots {
			spelled = append(spelled, update)
			continue
		}
		var parts struct {
			Schema    json.RawMessage
			Snapshots []int64 `json:"snapshot-ids"`
		}
		text, err := json.Marshal(update)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(text, &parts); err != nil {
			return nil, err
		}
		if parts.Schema != nil {
			// Version 1.4 would take the schema's highest id, and so refuse to drop the newest column.
			spelled = append(spelled, object{"action": action, "schema": parts.Schema, "last-column-id": commit.lastColumnID})
		}
		// It also takes only one snapshot in each removal.
		for _, id := range parts.Snapshots {
			spelled = append(spelled, object{"action": action, "snapshot-ids": []int64{id}})
		}
	}
	return spelled, nil
}

// withoutUnknown leaves out the partition statistics, if a server has refused a commit for not knowing them. Nothing depends on them.
func withoutUnknown(commits []tableCommit, refused error) (known []tableCommit, changed bool) {
	if !rest.HasStatus(refused, http.StatusBadRequest) || !strings.Contains(refused.Error(), table.UpdateSetPartitionStatistics) {
		return commits, false
	}
	for _, commit := range commits {
		commit.updates = slices.DeleteFunc(slices.Clone(commit.updates), func(u table.Update) bool {
			return u.Action() == table.UpdateSetPartitionStatistics
		})
		known = append(known, commit)
	}
	return known, true
}
