package statement

import (
	"slices"
	"time"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/files"
	"github.com/pggateway/pggateway/internal/data/pgcatalog"
)

// The methods here make a Context a function.Env and a binder.Connection.

// Account implements meter.Budget.
func (s *Context) Account() *memory.Account { return s.Memory }

// Now is when the transaction began.
func (s *Context) Now() time.Time { return s.Style().Now }

// Zone is the statement's TimeZone.
func (s *Context) Zone() *time.Location { return s.Style().Location() }

// SystemCatalog implements pgcatalog.Env.
func (s *Context) SystemCatalog() *pgcatalog.Catalog {
	s.consult()
	return s.catalog
}

func (s *Context) consult() {
	if !s.steps.consulted.Load() { // Workers share the flag, and reading it is cheaper for them.
		s.steps.consulted.Store(true)
	}
}

// Consults reports whether some work asks anything whose answer depends on the connection, the catalog or the time.
func (s *Context) Consults(work func()) bool {
	s.steps.consulted.Store(false)
	work()
	return s.steps.consulted.Load()
}

// Style is how the statement reads and writes values as text.
func (s *Context) Style() *types.Style {
	s.consult()
	return &s.style
}

// statement lets a Context be embedded under a name that does not hide its method Context.
type statement = Context

// literalEnvironment is a Context in which text is read with another style.
type literalEnvironment struct {
	*statement
	style types.Style
}

func (s *literalEnvironment) Zone() *time.Location { return s.Style().Location() }

func (s *literalEnvironment) Style() *types.Style {
	s.consult()
	return &s.style
}

// LiteralEnv implements binder.Connection.
func (s *Context) LiteralEnv() function.Env {
	if s.Parameters.Style == nil {
		return s
	}
	literals := &literalEnvironment{statement: s, style: *s.Parameters.Style}
	literals.style.Names = s.style.Names
	return literals
}

// IsRestyled reports whether a setting by which literals are read has changed since the statement was prepared.
func (s *Context) IsRestyled() bool {
	then, now := s.Parameters.Style, &s.style
	return then != nil && (then.Zone != now.Zone || then.DateOrder != now.DateOrder || then.IntervalFormat != now.IntervalFormat)
}

// CheckReadable implements binder.Connection, for restrict_nonsystem_relation_kind.
func (s *Context) CheckReadable(relation catalog.Relation) error {
	name := relation.Name()
	if len(s.Settings.RestrictedKinds) == 0 || catalog.IsSystemSchema(name.Schema) {
		return nil
	}
	view, isView := relation.(*catalog.View)
	isView = isView && view.Over == nil // A Reflection is presented as a view over its table, but is none.
	_, isForeign := relation.(*files.Table)
	switch {
	case isView && slices.Contains(s.Settings.RestrictedKinds, "view"):
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `access to non-system view "%s" is restricted`, name.Relation)
	case isForeign && slices.Contains(s.Settings.RestrictedKinds, "foreign-table"):
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "access to non-system foreign table is restricted")
	}
	return nil
}
