package signon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/coreos/go-oidc/v3/oidc"
)

// OIDC accepts a signed token of an OpenID Connect issuer as the password.
type OIDC struct {
	Issuer, Audience string
	// UserClaim must equal the name that the client gives. It defaults to sub.
	UserClaim string `yaml:"user-claim"`
	// GroupsClaim defaults to groups.
	GroupsClaim string `yaml:"groups-claim"`
	CAFile      string `yaml:"ca-file"`

	// verifier is made at the first login, so that the server starts while the issuer is down.
	verifier atomic.Pointer[oidc.IDTokenVerifier]
}

func (o *OIDC) check() error {
	if o == nil {
		return nil
	}
	issuer, err := url.Parse(o.Issuer)
	if err != nil || !isPrivate(issuer) {
		return errors.New("oidc needs an issuer whose URL starts with https://")
	}
	if o.Audience == "" {
		return errors.New("oidc needs an audience, so that other services' tokens are refused")
	}
	_, err = trusting(o.CAFile)
	return err
}

// isPrivate reports whether nobody on the network can change what a URL gives.
func isPrivate(u *url.URL) bool {
	return u.Scheme == "https" && u.Host != "" || u.Scheme == "http" && IsLoopback(u.Host)
}

// privateTransport holds the issuer's keys, and its redirects, to the same rule as its own URL.
type privateTransport struct{ http.RoundTripper }

func (t privateTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if !isPrivate(request.URL) {
		return nil, errors.New("it is not protected by TLS")
	}
	return t.RoundTripper.RoundTrip(request)
}

// isToken reports whether a password has the form of a JSON Web Token, whose header starts with {".
func isToken(password string) bool {
	return strings.HasPrefix(password, "eyJ") && strings.Count(password, ".") == 2
}

func (o *OIDC) discover(ctx context.Context) (*oidc.IDTokenVerifier, error) {
	if verifier := o.verifier.Load(); verifier != nil {
		return verifier, nil
	}
	security, err := trusting(o.CAFile)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: security, DisableKeepAlives: true}
	client := &http.Client{Transport: privateTransport{transport}, Timeout: providerTime}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, client), o.Issuer)
	if err != nil {
		return nil, err
	}
	verifier := provider.Verifier(&oidc.Config{ClientID: o.Audience})
	o.verifier.Store(verifier)
	return verifier, nil
}

// groupsOf checks a token's signature, issuer, audience, times and user.
func (o *OIDC) groupsOf(ctx context.Context, name, password string) (groups []string, _ error) {
	if !isToken(password) {
		return nil, errors.New("the password is not a token")
	}
	verifier, err := o.discover(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnreachable, err)
	}
	token, err := verifier.Verify(ctx, password)
	if err != nil {
		return nil, err
	}
	var claims map[string]any
	if err := token.Claims(&claims); err != nil {
		return nil, err
	}
	userClaim := cmp.Or(o.UserClaim, "sub")
	if user := claim(claims, userClaim); user != name {
		return nil, fmt.Errorf("the token's %s is %v", userClaim, user)
	}
	if verified := claims["email_verified"]; userClaim == "email" && (verified == false || verified == "false") {
		return nil, errors.New("the token's email has not been verified")
	}
	listed := claim(claims, cmp.Or(o.GroupsClaim, "groups"))
	items, isList := listed.([]any)
	if !isList {
		items = []any{listed}
	}
	for _, item := range items {
		if group, isText := item.(string); isText {
			groups = append(groups, group)
		}
	}
	return groups, nil
}

// claim returns the value that has a name, or else that at a path such as realm_access.roles, or nil.
func claim(claims map[string]any, name string) any {
	first, rest, isPath := strings.Cut(name, ".")
	if value, found := claims[name]; found || !isPath {
		return value
	}
	nested, _ := claims[first].(map[string]any)
	return claim(nested, rest)
}
