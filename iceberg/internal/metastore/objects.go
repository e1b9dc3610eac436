package metastore

import (
	"context"
	"fmt"
	"maps"
	"sync"

	icebergio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/io/gocloud/blobfs"
	_ "github.com/apache/iceberg-go/io/gocloud/s3" // registers its schemes
	"gocloud.dev/blob"

	"github.com/pggateway/pggateway/internal/storage"
)

// NewStore returns a store that opens buckets as iceberg-go does for the properties, each once.
func NewStore(properties map[string]string) storage.Store {
	var (
		mu      sync.Mutex
		buckets = map[string]*blob.Bucket{}
	)
	return storage.Store{Objects: func(ctx context.Context, uri string) (_ *blob.Bucket, err error) {
		mu.Lock()
		defer mu.Unlock()
		if buckets[uri] == nil {
			buckets[uri], err = bucketOf(icebergio.LoadFS(context.WithoutCancel(ctx), maps.Clone(properties), uri))
		}
		return buckets[uri], err
	}}
}

func bucketOf(files icebergio.IO, err error) (*blob.Bucket, error) {
	if err != nil {
		return nil, err
	}
	if objects, ok := files.(*blobfs.FileIO); ok {
		return objects.Bucket, nil
	}
	return nil, fmt.Errorf("%T is not an object store", files)
}
