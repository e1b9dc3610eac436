package access

import (
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// User is someone who may connect.
type User struct {
	// Verifier is the password in the form that pg_authid stores: SCRAM-SHA-256$...
	Verifier string
	// Read and Write list schemas, or "*" for all. Who may write a schema may read it. In the configuration, a schema
	// of an added database is "database.schema", and all its schemas are "database.*".
	Read, Write []string
	// Files lists the folders over which the user may create foreign tables, or "*" for all that the server reads.
	// Each is absolute, or relative to those.
	Files []string
	// Admin may read and write everything, and see and stop other users' statements.
	Admin bool

	// Groups are those of the configuration in which a provider has found the user. Each is a role.
	Groups []string `yaml:"-"`
	// Within, if set, lists the only schemas in which any right holds.
	Within []string `yaml:"-"`
}

// Joined returns the rights of two users together.
func (u User) Joined(other User) User {
	u.Read = slices.Concat(u.Read, other.Read)
	u.Write = slices.Concat(u.Write, other.Write)
	u.Files = slices.Concat(u.Files, other.Files)
	u.Admin = u.Admin || other.Admin
	return u
}

func (u User) reaches(schema string) bool {
	return u.Within == nil || isBuiltIn(schema) || slices.Contains(u.Within, schema)
}

// In returns a configured user's rights in one of a server's databases, the first of which is the default one.
func (u User) In(database string, databases []string) User {
	within := func(entries []string) (schemas []string) {
		for _, entry := range entries {
			prefix, schema, isDotted := strings.Cut(entry, ".")
			if !isDotted || !slices.Contains(databases[1:], prefix) {
				prefix, schema = databases[0], entry
			}
			if prefix == database || entry == "*" {
				schemas = append(schemas, schema)
			}
		}
		return schemas
	}
	u.Read = within(u.Read)
	u.Write = within(u.Write)
	return u
}

// MayRead reports whether the user may read a schema of the catalog.
func (u User) MayRead(schema string) bool {
	return u.MayWrite(schema) || slices.Contains(u.Read, "*") || slices.Contains(u.Read, schema)
}

// MayWrite reports whether the user may change what a schema holds.
func (u User) MayWrite(schema string) bool {
	return u.Admin || schema == catalog.TemporarySchema || slices.Contains(u.Write, "*") || slices.Contains(u.Write, schema)
}

// ErrUnknownRole is PostgreSQL's refusal of a user's name.
func ErrUnknownRole(name string) error {
	return pgerr.New(pgerr.InvalidAuthorization, `role "%s" does not exist`, name)
}
