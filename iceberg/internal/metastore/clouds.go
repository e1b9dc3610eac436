//go:build !race

package metastore

// Each import registers a catalog type or some schemes. They are a third of all the code to compile,
// so the race detector's build, whose tests use none of them, leaves them out.
import (
	_ "github.com/apache/iceberg-go/catalog/glue"
	_ "github.com/apache/iceberg-go/io/gocloud/azure"
	_ "github.com/apache/iceberg-go/io/gocloud/gcs"
)
