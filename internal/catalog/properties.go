package catalog

import (
	"iter"
	"strings"

	"github.com/pggateway/pggateway/internal/pgerr"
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

// RefuseReserved fails if a user may not set or reset one of the properties.
func RefuseReserved(keys iter.Seq[string]) error {
	for key := range keys {
		if strings.HasPrefix(key, OwnPrefix) && key != AutoCluster && key != AutoClusterFiles {
			return pgerr.New(pgerr.InvalidParameterValue, `property "%s" is reserved`, key).
				WithDetail(`Of those that start with "%s", only "%s" and "%s" can be set.`, OwnPrefix, AutoCluster, AutoClusterFiles)
		}
	}
	return nil
}
