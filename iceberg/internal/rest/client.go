package rest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/google/uuid"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// Client speaks to one catalog. It is safe for concurrent use.
type Client struct {
	// Properties are the server's defaults, then the operator's settings, then the server's overrides.
	Properties map[string]string

	// root is the URL that ends in /v1, and prefix is what the server wants after it.
	root, prefix string
	http         *http.Client
	credentials  *credentials
	// endpoints are those that the server advertises. It is empty if the server does not say.
	endpoints []string
	// takesKeys is set if the server answers a repeated Idempotency-Key as it did the first time.
	takesKeys bool
}

// Connect reads a catalog's configuration.
func Connect(ctx context.Context, uri string, properties map[string]string) (*Client, error) {
	first, err := newClient(ctx, uri, properties)
	if err != nil {
		return nil, err
	}
	defer first.Close()
	first.prefix = ""
	query := url.Values{}
	if warehouse := properties["warehouse"]; warehouse != "" {
		query.Set("warehouse", warehouse)
	}
	var config struct {
		Defaults, Overrides map[string]string
		Endpoints           []string
		KeyLifetime         string `json:"idempotency-key-lifetime"`
	}
	if err := first.Get(ctx, "config", query, &config); err != nil {
		return nil, err
	}
	merged := map[string]string{}
	maps.Copy(merged, config.Defaults)
	maps.Copy(merged, properties)
	maps.Copy(merged, config.Overrides)
	c, err := newClient(ctx, cmp.Or(config.Overrides["uri"], uri), merged)
	if err != nil {
		return nil, err
	}
	c.endpoints = config.Endpoints
	c.takesKeys = config.KeyLifetime != ""
	return c, nil
}

func newClient(ctx context.Context, uri string, properties map[string]string) (*Client, error) {
	base, err := url.Parse(uri)
	if err != nil {
		// The parser's message quotes the URI, which may hold a password.
		return nil, pgerr.New(pgerr.InvalidParameterValue, "the catalog's URI is malformed")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 32
	transport.TLSClientConfig = &tls.Config{InsecureSkipVerify: strings.EqualFold(properties["rest.tls.skip-verify"], "true")}
	c := &Client{Properties: properties, root: base.JoinPath("v1").String(), http: &http.Client{Transport: transport}}
	if prefix := strings.Trim(properties["prefix"], "/"); prefix != "" {
		c.prefix = "/" + prefix
	}
	c.credentials, err = newCredentials(ctx, c)
	return c, err
}

// Close releases the client's connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Address tells this catalog from all others. It holds no password.
func (c *Client) Address() string {
	address, _ := url.Parse(c.root) // newClient made it from a parsed URL.
	return address.Host + address.Path + c.prefix + "?" + c.Properties["warehouse"]
}

// Advertises reports whether the server lists an endpoint, such as "GET /v1/{prefix}/namespaces".
func (c *Client) Advertises(endpoint string) bool { return slices.Contains(c.endpoints, endpoint) }

// MayOffer is Advertises for an endpoint that a server which lists none is taken to have.
func (c *Client) MayOffer(endpoint string) bool {
	return len(c.endpoints) == 0 || c.Advertises(endpoint)
}

// HasViews reports whether the server says that it keeps views.
func (c *Client) HasViews() bool {
	if len(c.endpoints) > 0 {
		return c.Advertises("GET /v1/{prefix}/namespaces/{namespace}/views/{view}")
	}
	return strings.EqualFold(c.Properties["view-endpoints-supported"], "true")
}

// Error is an answer that is not a success.
type Error struct {
	Status        int
	Type, Message string
	// invitesRetry is set if the answer has a Retry-After, by which a server allows any request to be sent again.
	invitesRetry bool
	retryAfter   time.Duration
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%d %s", e.Status, cmp.Or(e.Type, http.StatusText(e.Status)))
	if e.Message != "" && e.Message != e.Type {
		text += ": " + e.Message
	}
	return text
}

// HasStatus reports whether err is an answer with one of some HTTP statuses.
func HasStatus(err error, statuses ...int) bool {
	var answer *Error
	return errors.As(err, &answer) && slices.Contains(statuses, answer.Status)
}

// Get reads a resource into reply. The path follows the prefix, and is escaped already.
func (c *Client) Get(ctx context.Context, path string, query url.Values, reply any) error {
	return c.do(ctx, request{method: http.MethodGet, path: path, query: query, onlyReads: true}, reply)
}

// Post sends body as JSON. reply may be nil.
func (c *Client) Post(ctx context.Context, path string, body, reply any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	return c.do(ctx, request{method: http.MethodPost, path: path, body: encoded}, reply)
}

// Delete removes a resource.
func (c *Client) Delete(ctx context.Context, path string, query url.Values) error {
	return c.do(ctx, request{method: http.MethodDelete, path: path, query: query}, nil)
}

// List returns the items under key of all the pages of a listing.
func List[T any](ctx context.Context, c *Client, path string, query url.Values, key string) ([]T, error) {
	var all []T
	seen := map[string]bool{}
	for {
		var page map[string]json.RawMessage
		if err := c.Get(ctx, path, query, &page); err != nil {
			return nil, err
		}
		var (
			items []T
			next  string
		)
		if err := errors.Join(decodeIfPresent(page[key], &items), decodeIfPresent(page["next-page-token"], &next)); err != nil {
			return nil, err
		}
		all = append(all, items...)
		if next == "" {
			return all, nil
		}
		if seen[next] {
			return nil, errors.New("the pages of a listing go round in a circle")
		}
		seen[next] = true
		query.Set("pageToken", next)
	}
}

func decodeIfPresent(text json.RawMessage, into any) error {
	if text == nil {
		return nil
	}
	return json.Unmarshal(text, into)
}

type request struct {
	// token, if set, is sent in place of the client's own.
	token        string
	method, path string
	query        url.Values
	// address, if set, is the whole URL, in place of the path and the query.
	address string
	headers http.Header
	body    []byte
	// onlyReads is set if the request changes nothing.
	onlyReads bool
	// key is the Idempotency-Key, which all the attempts share.
	key string
}

const (
	attempts   = 7
	firstPause = 100 * time.Millisecond
	// statusExpired is how the specification says that a token has ended.
	statusExpired = 419
)

func (c *Client) do(ctx context.Context, r request, reply any) error {
	if c.takesKeys && !r.onlyReads {
		r.key = uuid.Must(uuid.NewV7()).String()
	}
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval = firstPause
	pauses.Multiplier = 2
	renewed := false
	for attempt := 1; ; attempt++ {
		data, err := c.send(ctx, r)
		if err == nil {
			return decodeReply(data, reply)
		}
		if HasStatus(err, http.StatusUnauthorized, statusExpired) && !renewed && c.credentials.forgetToken() {
			renewed = true
			continue
		}
		if attempt >= attempts || !r.mayRepeatAfter(err) {
			return err
		}
		pause := pauses.NextBackOff()
		var answer *Error
		if errors.As(err, &answer) {
			pause = max(pause, answer.retryAfter)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return err
		}
	}
}

// mayRepeatAfter reports whether a failure may pass, and sending the request again can do no harm.
func (r request) mayRepeatAfter(err error) bool {
	harmless := r.onlyReads || r.key != ""
	var answer *Error
	if !errors.As(err, &answer) {
		wasCutOff := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
		return harmless && wasCutOff
	}
	switch answer.Status {
	case http.StatusTooManyRequests:
		return true
	case http.StatusServiceUnavailable:
		return harmless || answer.invitesRetry
	case http.StatusBadGateway, http.StatusGatewayTimeout:
		return harmless
	}
	return false
}

func decodeReply(data []byte, reply any) error {
	if reply == nil {
		return nil
	}
	if err := json.Unmarshal(data, reply); err != nil {
		return fmt.Errorf("its answer is malformed: %w", err)
	}
	return nil
}

// send makes one attempt, and returns the body of a successful answer.
func (c *Client) send(ctx context.Context, r request) ([]byte, error) {
	address := cmp.Or(r.address, c.root+c.prefix+"/"+r.path)
	if len(r.query) > 0 {
		address += "?" + strings.ReplaceAll(r.query.Encode(), "+", "%20")
	}
	message, err := http.NewRequestWithContext(ctx, r.method, address, bytes.NewReader(r.body))
	if err != nil {
		return nil, errors.Unwrap(err) // The wrapper quotes the URL with any password in it.
	}
	message.Header.Set("Content-Type", "application/json")
	message.Header.Set("User-Agent", "pggateway")
	message.Header.Set("X-Iceberg-Access-Delegation", "vended-credentials,remote-signing")
	if r.key != "" {
		message.Header.Set("Idempotency-Key", r.key)
	}
	c.addOperatorHeaders(message)
	for name, values := range r.headers {
		message.Header[http.CanonicalHeaderKey(name)] = values
	}
	if err := c.credentials.authorize(message, r.body); err != nil {
		return nil, err
	}
	if r.token != "" {
		message.Header.Set("Authorization", "Bearer "+r.token)
	}
	answer, err := c.http.Do(message)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(answer.Body)
	if err := errors.Join(err, answer.Body.Close()); err != nil {
		return nil, err
	}
	if answer.StatusCode == http.StatusOK || answer.StatusCode == http.StatusNoContent {
		return data, nil
	}
	return nil, failureOf(answer, data)
}

func (c *Client) addOperatorHeaders(message *http.Request) {
	for key, value := range c.Properties {
		if name, isHeader := strings.CutPrefix(key, "header."); isHeader {
			message.Header.Set(name, value)
		}
	}
}

func failureOf(answer *http.Response, data []byte) *Error {
	var body struct {
		Error   struct{ Type, Message string }
		Message string
	}
	_ = json.Unmarshal(data, &body) // A proxy may answer in any form, and then the status says all.
	failure := &Error{Status: answer.StatusCode, Type: body.Error.Type, Message: cmp.Or(body.Error.Message, body.Message)}
	wait := answer.Header.Get("Retry-After")
	failure.invitesRetry = wait != ""
	if seconds, err := strconv.Atoi(wait); err == nil {
		failure.retryAfter = time.Duration(seconds) * time.Second
	} else if moment, err := http.ParseTime(wait); err == nil {
		failure.retryAfter = time.Until(moment)
	}
	return failure
}
