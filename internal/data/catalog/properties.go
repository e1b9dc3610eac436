package catalog

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// The properties that stand for a table's layout, written as in CREATE TABLE, and for its comment.
const (
	PartitionBy = "partition_by"
	SortBy      = "sort_by"
	Comment     = "comment"
)

// OwnPrefix starts the key of all that we store and Iceberg does not define.
const OwnPrefix = "pggateway."

// The properties that have a server cluster a table by itself, once a partition has so many files
// that are small, overlap or have deletes.
const (
	AutoCluster      = OwnPrefix + "auto-cluster"
	AutoClusterFiles = OwnPrefix + "auto-cluster.min-files"
)

// AutoCompact has a server merge a table's small files by itself, and rewrite those that have lost many rows.
const AutoCompact = OwnPrefix + "auto-compact"

// AutoAnalyze, if false, keeps writes from renewing a table's statistics.
const AutoAnalyze = OwnPrefix + "auto-analyze"

// Owned, which can only be set to true, makes a table that is registered in a catalog that catalog's own,
// so that DROP and VACUUM remove its files.
const Owned = OwnPrefix + "owned"

// RefuseReserved fails if a user may not set or reset one of the properties.
func RefuseReserved(keys iter.Seq[string]) error {
	for key := range keys {
		if strings.HasPrefix(key, OwnPrefix) && !slices.Contains([]string{AutoAnalyze, AutoCluster, AutoClusterFiles, AutoCompact, Owned}, key) {
			return pgerr.New(pgerr.InvalidParameterValue, `property "%s" is reserved`, key).
				WithDetail(`Of those that start with "%s", only "%s", "%s", "%s", "%s" and "%s" can be set.`,
					OwnPrefix, AutoAnalyze, AutoCluster, AutoClusterFiles, AutoCompact, Owned)
		}
	}
	return nil
}

// undotted lists the properties without a dot in their names that mean something to us or to Iceberg, and
// then PostgreSQL's storage parameters, which scripts carry and which change no result.
var undotted = []string{
	PartitionBy, SortBy, Comment, "format-version", "owner",
	"fillfactor", "parallel_workers", "toast_tuple_target", "vacuum_index_cleanup", "vacuum_truncate", "log_autovacuum_min_duration",
}

// RefuseUnknown fails if a property looks like a misspelt option. Any name with a dot may be another engine's.
func RefuseUnknown(keys iter.Seq[string]) error {
	for key := range keys {
		if !strings.Contains(key, ".") && !slices.Contains(undotted, key) && !strings.HasPrefix(key, "autovacuum_") {
			return pgerr.New(pgerr.InvalidParameterValue, `unrecognized parameter "%s"`, key).
				WithHint(`The options are %s and %s. A property of your own needs a dot, as in "team.%s".`, PartitionBy, SortBy, key)
		}
	}
	return nil
}

// JSON writes a struct of strings, numbers and lists as the value of a property. Such a struct always has a JSON form.
func JSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
