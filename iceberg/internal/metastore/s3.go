package metastore

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	icebergs3 "github.com/apache/iceberg-go/io/gocloud/s3"
	"github.com/apache/iceberg-go/utils"
	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"gocloud.dev/blob"

	"github.com/pggateway/pggateway/iceberg/internal/rest"
)

const (
	remoteSigningKey = "s3.remote-signing-enabled"
	// anyRegion is for a store that has no regions, and for asking AWS which one a bucket is in.
	anyRegion = "us-east-1"
)

func isTrue(value string) bool { return strings.EqualFold(value, "true") }

// openS3 opens a bucket in the right region, with requests that a catalog signs if there is a signer. It may change the properties.
func openS3(ctx context.Context, uri string, properties map[string]string, signer *rest.Signer) (*blob.Bucket, error) {
	if signer != nil {
		for _, key := range []string{remoteSigningKey, "s3.access-key-id", "s3.secret-access-key", "s3.session-token"} {
			delete(properties, key)
		}
		properties["s3.compat-mode"] = "true" // A checksum after the body would need a signature of another kind.
	}
	config, err := icebergs3.ParseAWSConfig(ctx, properties)
	if err != nil {
		return nil, err
	}
	config.HTTPClient = keepingConnections(config.HTTPClient)
	crossesRegions := isTrue(properties["s3.cross-region-access-enabled"])
	if properties["s3.endpoint"] != "" || crossesRegions {
		config.Region = cmp.Or(config.Region, anyRegion)
	}
	openIn := func(region string) (*blob.Bucket, error) {
		regional := *config
		properties["s3.region"] = region
		if signer != nil {
			regional.Credentials = aws.AnonymousCredentials{}
			regional.HTTPClient = signingClient{signer: signer, region: region, next: config.HTTPClient}
		}
		return openBucket(utils.WithAwsConfig(ctx, &regional), uri, properties)
	}
	bucket, err := openIn(config.Region)
	if err != nil || !crossesRegions {
		return bucket, err
	}
	return openIn(cmp.Or(regionOf(ctx, bucket, uri), config.Region))
}

// keepingConnections lets a client, which may be nil, keep all the connections of a wide scan. The SDK's own keeps ten.
func keepingConnections(client aws.HTTPClient) aws.HTTPClient {
	const mostIdle = 256
	buildable, isBuildable := client.(*awshttp.BuildableClient)
	if !isBuildable {
		buildable = awshttp.NewBuildableClient()
	}
	return buildable.WithTransportOptions(func(transport *http.Transport) {
		transport.MaxIdleConns = mostIdle
		transport.MaxIdleConnsPerHost = mostIdle
	})
}

// regionOf asks S3 where a bucket is, which it tells even in a refusal. It returns "" if there is no answer.
func regionOf(ctx context.Context, bucket *blob.Bucket, uri string) string {
	var client *s3.Client
	if !bucket.As(&client) {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	_, name, _ := strings.Cut(uri, "://")
	answer, err := client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &name})
	if err == nil {
		return aws.ToString(answer.BucketRegion)
	}
	var refused *smithyhttp.ResponseError
	if errors.As(err, &refused) {
		return refused.Response.Header.Get("X-Amz-Bucket-Region")
	}
	return ""
}

// signingClient has each request signed before it sends it.
type signingClient struct {
	signer *rest.Signer
	region string
	next   aws.HTTPClient
}

func (c signingClient) Do(unsigned *http.Request) (*http.Response, error) {
	signed, err := c.signer.Sign(unsigned.Context(), unsigned, c.region)
	if err != nil {
		return nil, signingFailure{err}
	}
	return c.next.Do(signed)
}

// signingFailure keeps the SDK from trying again, which the catalog's client has done already.
type signingFailure struct{ error }

func (signingFailure) RetryableError() bool { return false }

func (f signingFailure) Unwrap() error { return f.error }
