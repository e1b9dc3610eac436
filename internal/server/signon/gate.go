package signon

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/scram"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/request/access"
)

// Gate checks logins against a Config that can be replaced. It is safe for concurrent use.
type Gate struct {
	config   atomic.Pointer[Config]
	stored   StoredRoles
	log      *zerolog.Logger
	throttle *throttle

	mu sync.Mutex
	// lastGroups has each user's at the last sign-on through a provider.
	lastGroups map[string][]string
}

// StoredRoles finds a role that CREATE ROLE has made.
type StoredRoles func(name string) (_ acl.Role, found bool)

// NewGate returns a gate for a configuration that has been checked.
func NewGate(config Config, stored StoredRoles, log *zerolog.Logger) *Gate {
	g := &Gate{stored: stored, log: log, throttle: newThrottle(), lastGroups: map[string][]string{}}
	g.config.Store(&config)
	return g
}

// Replace takes another configuration that has been checked, unless that would let anyone in.
func (g *Gate) Replace(config Config) error {
	if config.isTrusting() && !g.Trusting() {
		return errors.New("it has no users, and only a restart makes the server trust any name")
	}
	g.config.Store(&config)
	return nil
}

// Trusting reports whether any name is accepted.
func (g *Gate) Trusting() bool { return g.config.Load().isTrusting() }

// verifierOf returns that of a user or of a stored role that can log in, or is empty.
func (g *Gate) verifierOf(config *Config, name string) string {
	if user, isUser := config.Users[name]; isUser {
		return user.Verifier
	}
	if role, _ := g.stored(name); role.CanLogIn {
		return role.Verifier
	}
	return ""
}

func (g *Gate) methodFor(config *Config, name string) Method {
	switch {
	case config.isTrusting():
		return Trust
	case config.HasProvider() && g.verifierOf(config, name) == "":
		return Provider
	}
	return Verifier
}

// MethodFor returns how a name must be confirmed. An unknown name has the same method as a known one might.
func (g *Gate) MethodFor(name string) Method { return g.methodFor(g.config.Load(), name) }

// Roles describes the configured users and groups.
func (g *Gate) Roles() (roles []acl.Role) {
	config := g.config.Load()
	for name, user := range config.Users {
		roles = append(roles, acl.Role{Name: name, CanLogIn: true, IsAdmin: user.Admin})
	}
	for name, group := range config.Groups {
		roles = append(roles, acl.Role{Name: name, IsAdmin: group.Admin})
	}
	return roles
}

// Rights returns what the configuration gives a login, and whether that is still admitted.
func (g *Gate) Rights(name string, proof Proof) (_ access.User, mayConnect bool) {
	config := g.config.Load()
	if g.methodFor(config, name) != proof.Method {
		return access.User{}, false
	}
	return g.admit(config, name, proof)
}

// admit lets a stored role in if it has LOGIN. Nobody signs on under the name of a group, which would give its grants.
func (g *Gate) admit(config *Config, name string, proof Proof) (_ access.User, mayConnect bool) {
	user, mayConnect := config.rights(name, proof.Groups)
	if _, isUser := config.Users[name]; isUser {
		return user, true
	}
	if role, isStored := g.stored(name); isStored {
		return user, role.CanLogIn
	}
	if proof.Method == Trust {
		return access.User{Admin: true}, true
	}
	_, isGroup := config.Groups[name]
	return user, mayConnect && !isGroup
}

// Listed returns the rights of a configured group, or those of a user with the groups of the last sign-on.
func (g *Gate) Listed(name string) (_ access.User, isListed bool) {
	config := g.config.Load()
	g.mu.Lock()
	groups := g.lastGroups[name]
	g.mu.Unlock()
	if config.Users[name].Verifier != "" {
		groups = nil
	}
	if user, isListed := config.rights(name, groups); isListed {
		return user, true
	}
	group, isListed := config.Groups[name]
	return group, isListed
}

// User returns what the configuration gives a role that need not be connected, and whether there is such a role.
func (g *Gate) User(name string) (_ access.User, isKnown bool) {
	if user, isListed := g.Listed(name); isListed {
		return user, true
	}
	_, isStored := g.stored(name)
	return access.User{Admin: g.Trusting() && !isStored}, g.Trusting() || isStored
}

// VerifierOf returns a user's verifier, or one that no password matches.
func (g *Gate) VerifierOf(name string) scram.Verifier {
	return scram.VerifierOrDecoy(name, g.verifierOf(g.config.Load(), name))
}

// errUnreachable marks a failure that is not the user's.
var errUnreachable = errors.New("the sign-on service cannot be reached")

// ErrNeedsTLS refuses to take a provider's password in the clear.
var ErrNeedsTLS = pgerr.New(pgerr.InvalidAuthorization, "signing on with OIDC or LDAP requires TLS").
	WithHint("Connect with sslmode=require.")

// Attempt calls check, which returns why a password is wrong. It waits first if earlier attempts have failed. The reason
// goes to the log, and the client gets an error that does not tell whether the user exists.
func (g *Gate) Attempt(ctx context.Context, name, address string, check func() error) error {
	host, _, _ := net.SplitHostPort(address) // An address with no port shares one count.
	who := attempter{host: host, user: name}
	if err := g.throttle.awaitTurn(ctx, who); err != nil {
		return err
	}
	reason := check()
	if reason == nil {
		g.throttle.forget(who)
		return nil
	}
	g.log.Warn().Str("user", name).Str("client", address).Err(reason).Msg("a login failed")
	if errors.Is(reason, errUnreachable) {
		return pgerr.New(pgerr.CannotConnectNow, "%w", errUnreachable).WithHint("The server's log has the cause.")
	}
	g.throttle.fail(ctx, who)
	return pgerr.New(pgerr.InvalidPassword, `password authentication failed for user "%s"`, name)
}

// CheckPassword is Attempt for a password, or a token, that the client has sent as it is.
func (g *Gate) CheckPassword(ctx context.Context, name, password, address string) (proof Proof, _ error) {
	config := g.config.Load()
	proof.Method = g.methodFor(config, name)
	err := g.Attempt(ctx, name, address, func() (err error) {
		switch {
		case proof.Method == Provider:
			proof.Groups, err = g.askProvider(ctx, config, name, password)
		case !g.VerifierOf(name).Matches(password):
			err = scram.ErrProof
		}
		return err
	})
	return proof, err
}

// providerTime is the most that a provider may take over one login.
const providerTime = 10 * time.Second

func (g *Gate) askProvider(ctx context.Context, config *Config, name, password string) (groups []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, providerTime)
	defer cancel()
	// A token is never passed on to LDAP.
	if config.LDAP == nil || config.OIDC != nil && isToken(password) {
		groups, err = config.OIDC.groupsOf(ctx, name, password)
	} else {
		groups, err = config.LDAP.groupsOf(ctx, name, password)
	}
	if err != nil {
		return nil, err
	}
	if _, mayConnect := g.admit(config, name, Proof{Method: Provider, Groups: groups}); !mayConnect {
		return nil, errors.New("the user is no role that can log in, and the configuration lists neither it nor any of its groups")
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lastGroups[name] = groups
	return groups, nil
}
