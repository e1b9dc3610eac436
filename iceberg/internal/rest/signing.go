package rest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// SigningConfig is what a catalog wants sent with each request for a signature.
type SigningConfig struct {
	Properties map[string]string
	Headers    http.Header
}

// Signer has a catalog sign requests to S3, for which the gateway then needs no credentials.
type Signer struct {
	client  *Client
	address string
	config  SigningConfig
	// token is the one that came with the table, if any.
	token string
}

// Signer returns the signer of the table at a path. properties are the table's configuration.
func (c *Client) Signer(tablePath string, properties map[string]string, config SigningConfig, token string) *Signer {
	base := cmp.Or(properties["signer.uri"], properties["s3.signer.uri"], strings.TrimSuffix(c.root, "/v1"))
	endpoint := cmp.Or(properties["signer.endpoint"], properties["s3.signer.endpoint"])
	switch {
	case endpoint != "":
	case properties["s3.signer.uri"] != "":
		endpoint = "v1/aws/s3/sign" // The servers that use this property are from before tables had an endpoint each.
	default:
		endpoint = "v1" + c.prefix + "/" + tablePath + "/sign"
	}
	if !strings.Contains(endpoint, "://") {
		endpoint = strings.TrimSuffix(base, "/") + "/" + strings.TrimPrefix(endpoint, "/")
	}
	return &Signer{client: c, address: endpoint, config: config, token: token}
}

// String is the same for two signers of a catalog only if they send the same requests.
func (s *Signer) String() string {
	return fmt.Sprintf("%q %q %x", s.address, s.config, sha256.Sum256([]byte(s.token)))
}

// Sign returns a signed copy of a request to S3.
func (s *Signer) Sign(ctx context.Context, unsigned *http.Request, region string) (*http.Request, error) {
	message := unsigned.Clone(ctx)
	message.Header.Set("X-Amz-Content-Sha256", "UNSIGNED-PAYLOAD")
	question := map[string]any{
		"provider": "s3",
		"region":   region,
		"method":   message.Method,
		"uri":      message.URL.String(),
		"headers":  message.Header,
	}
	if len(s.config.Properties) > 0 {
		question["properties"] = s.config.Properties
	}
	// Only the body says which objects such a request removes.
	if message.Method == http.MethodPost && message.URL.Query().Has("delete") {
		body, err := io.ReadAll(message.Body)
		if err != nil {
			return nil, err
		}
		question["body"] = string(body)
		message.Body = io.NopCloser(bytes.NewReader(body))
	}
	encoded, err := json.Marshal(question)
	if err != nil {
		return nil, err
	}
	var signed struct {
		URI     string
		Headers map[string][]string
	}
	ask := request{method: http.MethodPost, address: s.address, headers: s.config.Headers, token: s.token, body: encoded, onlyReads: true}
	if err := s.client.do(ctx, ask, &signed); err != nil {
		return nil, errNotSigned(err)
	}
	message.URL, err = url.Parse(signed.URI)
	if err != nil {
		return nil, errNotSigned(err)
	}
	message.Host = ""
	for name, values := range signed.Headers {
		message.Header[http.CanonicalHeaderKey(name)] = values
	}
	return message, nil
}

// errNotSigned does not wrap its cause, which a reader of files would take for the store's own failure.
func errNotSigned(cause error) error {
	code := pgerr.IOError
	if HasStatus(cause, http.StatusUnauthorized, http.StatusForbidden) {
		code = pgerr.InsufficientPrivilege
	}
	return pgerr.New(code, "the catalog did not sign the request: %v", cause)
}
