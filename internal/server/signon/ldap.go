package signon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/go-ldap/ldap/v3"
)

// LDAP finds a user's entry in a directory, and binds as that with the password.
type LDAP struct {
	// URL starts with ldaps://, or with ldap:// for StartTLS. That is left out on loopback, unless CAFile is set.
	URL    string
	CAFile string `yaml:"ca-file"`
	// BindDN is the account that searches. Without one, searches are anonymous.
	BindDN       string `yaml:"bind-dn"`
	BindPassword string `yaml:"bind-password"`
	// UserAttribute holds the name, in an entry under UserBase. It defaults to uid.
	UserBase      string `yaml:"user-base"`
	UserAttribute string `yaml:"user-attribute"`
	// The groups are the cn of the entries under GroupBase that pass GroupFilter, in which {dn} and {user} are the user's.
	GroupBase   string `yaml:"group-base"`
	GroupFilter string `yaml:"group-filter"`
}

const defaultGroupFilter = "(|(member={dn})(uniqueMember={dn})(memberUid={user}))"

func (l *LDAP) check() error {
	if l == nil {
		return nil
	}
	if server, err := url.Parse(l.URL); err != nil || server.Scheme != "ldap" && server.Scheme != "ldaps" || server.Host == "" {
		return errors.New("ldap needs a url that starts with ldaps:// or ldap://")
	}
	if l.UserBase == "" {
		return errors.New("ldap needs a user-base")
	}
	if _, err := ldap.CompileFilter(l.groupFilter("", "")); err != nil {
		return fmt.Errorf("ldap's group-filter: %w", err)
	}
	_, err := trusting(l.CAFile)
	return err
}

func (l *LDAP) groupFilter(name, dn string) string {
	return strings.NewReplacer("{user}", ldap.EscapeFilter(name), "{dn}", ldap.EscapeFilter(dn)).
		Replace(cmp.Or(l.GroupFilter, defaultGroupFilter))
}

// dial returns a connection that lasts until ctx ends.
func (l *LDAP) dial(ctx context.Context) (*ldap.Conn, error) {
	security, err := trusting(l.CAFile)
	if err != nil {
		return nil, err
	}
	server, _ := url.Parse(l.URL) // It has been checked.
	security.ServerName = server.Hostname()
	conn, err := ldap.DialURL(l.URL, ldap.DialWithDialer(&net.Dialer{Timeout: providerTime}), ldap.DialWithTLSConfig(security))
	if err != nil {
		return nil, err
	}
	conn.SetTimeout(providerTime)
	context.AfterFunc(ctx, func() { _ = conn.Close() }) // Nothing is pending that matters.
	if server.Scheme == "ldap" && (l.CAFile != "" || !IsLoopback(server.Host)) {
		err = conn.StartTLS(security)
	}
	return conn, err
}

// search looks under a base, as the account that is meant for that if there is one.
func (l *LDAP) search(conn *ldap.Conn, base, filter, attribute string) ([]*ldap.Entry, error) {
	if l.BindDN != "" {
		if err := conn.Bind(l.BindDN, l.BindPassword); err != nil {
			return nil, fmt.Errorf("%w: binding as bind-dn: %w", errUnreachable, err)
		}
	}
	found, err := conn.Search(
		&ldap.SearchRequest{BaseDN: base, Scope: ldap.ScopeWholeSubtree, Filter: filter, Attributes: []string{attribute}},
	)
	if err != nil {
		return nil, fmt.Errorf("%w: searching %s: %w", errUnreachable, base, err)
	}
	return found.Entries, nil
}

// groupsOf checks a password. ctx must end soon after.
func (l *LDAP) groupsOf(ctx context.Context, name, password string) (groups []string, _ error) {
	conn, err := l.dial(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnreachable, err)
	}
	attribute := cmp.Or(l.UserAttribute, "uid")
	users, err := l.search(conn, l.UserBase, "("+attribute+"="+ldap.EscapeFilter(name)+")", attribute)
	if err != nil {
		return nil, err
	}
	// A directory ignores case and outer spaces, and so would give one person many names.
	if len(users) != 1 || !slices.Contains(users[0].GetEqualFoldAttributeValues(attribute), name) {
		return nil, fmt.Errorf("the directory does not have one entry with exactly that %s", attribute)
	}
	// The library refuses an empty password, which a server would take for an anonymous bind.
	if err := conn.Bind(users[0].DN, password); err != nil || l.GroupBase == "" {
		return nil, err
	}
	entries, err := l.search(conn, l.GroupBase, l.groupFilter(name, users[0].DN), "cn")
	for _, entry := range entries {
		groups = append(groups, entry.GetEqualFoldAttributeValues("cn")...)
	}
	return groups, err
}
