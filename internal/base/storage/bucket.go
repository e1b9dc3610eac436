package storage

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"
)

// Buckets returns the bucket that holds a location.
type Buckets func(ctx context.Context, location string) (*Bucket, error)

// Bucket is an open bucket, with the rules for writing to it.
type Bucket struct {
	*blob.Bucket
	// BeforeWrite, if set, changes or refuses each upload.
	BeforeWrite func(as func(any) bool) error
	// KeepsFiles says that its catalog forbids removing any file.
	KeepsFiles bool

	// server tells the bucket from one of the same name elsewhere. If it is empty, nothing of the bucket is cached on disk.
	server string
	hedger hedger
}

// BucketURI returns the part of an object's location that names its bucket, such as s3://name.
func BucketURI(location string) string {
	scheme, name, _ := splitObject(location)
	return scheme + "://" + name
}

// NewBucket prepares the bucket at a URI, which was opened with some storage properties.
func NewBucket(ctx context.Context, opened *blob.Bucket, uri string, properties map[string]string) (*Bucket, error) {
	var client *s3.Client
	if !opened.As(&client) {
		return &Bucket{Bucket: opened, server: describeEndpoints(properties)}, nil
	}
	options := client.Options()
	options.Retryer = newS3Retryer()
	_, name, _ := splitObject(uri)
	retrying, err := s3blob.OpenBucket(ctx, s3.New(options), name, nil)
	if err != nil {
		return nil, err
	}
	return &Bucket{Bucket: retrying, server: fmt.Sprintf("%q in %q", aws.ToString(options.BaseEndpoint), options.Region)}, nil
}

// describeEndpoints lists all that can point a client of GCS or Azure to another server than the cloud's own.
func describeEndpoints(properties map[string]string) string {
	settings := []string{os.Getenv("STORAGE_EMULATOR_HOST")}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if key == "gcs.endpoint" || key == "gcs.service.host" || key == "adls.endpoint" || strings.HasPrefix(key, "adls.connection-string.") {
			settings = append(settings, key, properties[key])
		}
	}
	return fmt.Sprintf("%q", settings)
}

const (
	// If one request in five fails, then all the attempts fail for one in 240 million.
	s3Attempts   = 12
	firstPause   = 25 * time.Millisecond
	longestPause = 2 * time.Second
)

// newS3Retryer replaces the SDK's default, which makes three attempts, pauses for seconds, and stops retrying
// altogether once a client has used up a quota. The SDK ends a pause when the request's context ends.
func newS3Retryer() aws.Retryer {
	return retry.NewStandard(func(options *retry.StandardOptions) {
		options.MaxAttempts = s3Attempts
		options.RateLimiter = ratelimit.None
		options.Backoff = retry.BackoffDelayerFunc(pauseAfter)
		tooManyRequests := retry.RetryableHTTPStatusCode{Codes: map[int]struct{}{http.StatusTooManyRequests: {}}}
		options.Retryables = append(options.Retryables, tooManyRequests)
	})
}

// pauseAfter doubles with each attempt. Its second half is random, so that requests which failed together do not return together.
func pauseAfter(attempt int, _ error) (time.Duration, error) {
	pause := min(firstPause<<min(max(attempt-1, 0), s3Attempts), longestPause)
	return pause/2 + rand.N(pause/2), nil
}
