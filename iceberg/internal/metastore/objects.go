package metastore

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"strings"
	"sync"

	icebergio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/io/gocloud/blobfs"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager/types"
	lru "github.com/hashicorp/golang-lru/v2"
	"gocloud.dev/blob"

	"github.com/pggateway/pggateway/iceberg/internal/rest"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/storage"
)

// NewStore returns a store that opens buckets as iceberg-go does for the properties.
func NewStore(properties map[string]string) storage.Store {
	buckets := newBucketCache()
	settings := newStorageSettings(properties)
	return storage.Store{Objects: func(ctx context.Context, location string) (*storage.Bucket, error) {
		return buckets.open(ctx, location, settings)
	}}
}

// storageSettings are the properties with which a bucket is opened.
type storageSettings struct {
	properties map[string]string
	// signer is nil unless a catalog signs the requests to S3.
	signer *rest.Signer
	digest [sha256.Size]byte
}

func newStorageSettings(layers ...map[string]string) *storageSettings {
	properties := map[string]string{}
	for _, layer := range layers {
		maps.Copy(properties, layer)
	}
	return &storageSettings{properties: properties, digest: sha256.Sum256(fmt.Appendf(nil, "%q", properties))}
}

func (s *storageSettings) signWith(signer *rest.Signer) {
	s.signer = signer
	s.digest = sha256.Sum256(fmt.Append(s.digest[:], signer))
}

// bucketCache lets the tables that have the same settings share a bucket's connections.
type bucketCache struct {
	// opening keeps the many requests of a first scan from each opening the bucket.
	opening sync.Mutex
	buckets *lru.Cache[bucketKey, *storage.Bucket]
}

type bucketKey struct {
	uri      string
	settings [sha256.Size]byte
}

func newBucketCache() *bucketCache {
	buckets, _ := lru.New[bucketKey, *storage.Bucket](256) // Only a size below 1 is refused.
	return &bucketCache{buckets: buckets}
}

// open returns the bucket that holds a location.
func (c *bucketCache) open(ctx context.Context, location string, settings *storageSettings) (*storage.Bucket, error) {
	key := bucketKey{uri: storage.BucketURI(location), settings: settings.digest}
	if bucket, known := c.buckets.Get(key); known {
		return bucket, nil
	}
	c.opening.Lock()
	defer c.opening.Unlock()
	if bucket, known := c.buckets.Get(key); known {
		return bucket, nil
	}
	ctx = context.WithoutCancel(ctx)
	isS3 := strings.HasPrefix(key.uri, "s3")
	var opened *blob.Bucket
	var err error
	if isS3 {
		opened, err = openS3(ctx, key.uri, maps.Clone(settings.properties), settings.signer)
	} else {
		opened, err = openBucket(ctx, key.uri, maps.Clone(settings.properties))
	}
	if err != nil {
		return nil, err
	}
	bucket, err := storage.NewBucket(ctx, opened, key.uri, settings.properties)
	if err != nil {
		return nil, err
	}
	if isS3 {
		bucket.BeforeWrite = s3Encryption(settings.properties)
		bucket.KeepsFiles = strings.EqualFold(settings.properties["s3.delete-enabled"], "false")
	}
	c.buckets.Add(key, bucket)
	return bucket, nil
}

func openBucket(ctx context.Context, uri string, properties map[string]string) (*blob.Bucket, error) {
	files, err := icebergio.LoadFS(ctx, properties, uri)
	if err != nil {
		return nil, err
	}
	objects, ok := files.(*blobfs.FileIO)
	if !ok {
		return nil, fmt.Errorf("%T is not an object store", files)
	}
	return objects.Bucket, nil
}

// s3Encryption returns what asks S3 to encrypt an upload as s3.sse.type and s3.sse.key say.
func s3Encryption(properties map[string]string) func(as func(any) bool) error {
	kind := strings.ToLower(properties["s3.sse.type"])
	if kind == "" || kind == "none" {
		return nil
	}
	method := map[string]types.ServerSideEncryption{"s3": "AES256", "kms": "aws:kms", "dsse-kms": "aws:kms:dsse"}[kind]
	return func(as func(any) bool) error {
		var upload *transfermanager.UploadObjectInput
		if method == "" || !as(&upload) {
			return pgerr.Unsupported("writing with s3.sse.type %q", kind)
		}
		upload.ServerSideEncryption = method
		if key := properties["s3.sse.key"]; key != "" && kind != "s3" {
			upload.SSEKMSKeyID = &key
		}
		return nil
	}
}
