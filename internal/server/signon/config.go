package signon

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/pggateway/pggateway/internal/base/scram"
	"github.com/pggateway/pggateway/internal/request/access"
)

// Config says who may connect. If it is empty, anyone may, with every right.
type Config struct {
	// Users with a Verifier log in with that password. The others sign on through OIDC or LDAP.
	Users map[string]access.User
	// Groups has the rights of those whom OIDC or LDAP reports as members.
	Groups map[string]access.User
	OIDC   *OIDC
	LDAP   *LDAP
}

// HasProvider reports whether OIDC or LDAP is set.
func (c *Config) HasProvider() bool { return c.OIDC != nil || c.LDAP != nil }

func (c *Config) isTrusting() bool { return len(c.Users) == 0 && !c.HasProvider() }

// Check reports the first mistake. It contacts no server.
func (c *Config) Check() error {
	for name, user := range c.Users {
		if _, err := scram.ParseVerifier(user.Verifier); err != nil && (user.Verifier != "" || !c.HasProvider()) {
			return fmt.Errorf("user %q needs a verifier, which pggateway passwd makes: %w", name, err)
		}
	}
	for name, group := range c.Groups {
		if group.Verifier != "" {
			return fmt.Errorf("group %q cannot have a verifier", name)
		}
	}
	switch {
	case len(c.Groups) > 0 && !c.HasProvider():
		return errors.New("groups needs oidc or ldap, which say who the members are")
	case c.HasProvider() && len(c.Users)+len(c.Groups) == 0:
		return errors.New("nobody could sign on: list groups or users")
	}
	return errors.Join(c.OIDC.check(), c.LDAP.check())
}

// Method is how a user's name was confirmed.
type Method uint8

// The methods.
const (
	// Trust confirms nothing.
	Trust Method = iota
	// Verifier is the user's own password.
	Verifier
	// Provider is OIDC or LDAP, which are given the password as it is.
	Provider
)

// Proof is what a login has shown.
type Proof struct {
	Method Method
	Groups []string
}

// rights joins a user's own with those of the groups. A user whom neither list has may not connect.
func (c *Config) rights(name string, groups []string) (user access.User, mayConnect bool) {
	user, mayConnect = c.Users[name]
	for _, name := range groups {
		group, isListed := c.Groups[name]
		mayConnect = mayConnect || isListed
		if isListed {
			user = user.Joined(group)
			user.Groups = append(user.Groups, name)
		}
	}
	return user, mayConnect
}

// IsLoopback reports whether a host, with or without a port, is this machine.
func IsLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return host == "localhost" || net.ParseIP(strings.Trim(host, "[]")).IsLoopback()
}

// trusting returns how to confirm a provider's certificate: by those in a PEM file, or by the system's if there is none.
func trusting(file string) (*tls.Config, error) {
	security := &tls.Config{MinVersion: tls.VersionTLS12}
	if file == "" {
		return security, nil
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("ca-file: %w", err)
	}
	security.RootCAs = x509.NewCertPool()
	if !security.RootCAs.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("ca-file %q holds no PEM certificate", file)
	}
	return security, nil
}
