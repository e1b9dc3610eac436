package engine

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/pgcatalog"
	"github.com/pggateway/pggateway/internal/planning/binder"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/request/settings"
	"github.com/pggateway/pggateway/internal/request/statement"
)

// systemView describes the server to one statement. It is a statement.SystemView, and so a pgcatalog.Connection.
type systemView struct {
	session   *Session
	statement *statement.Context

	mu sync.Mutex
	// captured holds the session's statements and cursors, for a query that lists them.
	captured map[string][]pgcatalog.Row
}

func (v *systemView) Context() context.Context                  { return v.statement.Context() }
func (v *systemView) StatementStart() time.Time                 { return v.statement.Entry.Started }
func (v *systemView) Style() *types.Style                       { return v.statement.Style() }
func (v *systemView) Transaction() catalog.Transaction          { return v.statement.Tx }
func (v *systemView) Warn(warning *pgerr.Error)                 { v.statement.Warn(warning) }
func (v *systemView) Setting(name string) (string, bool)        { return v.statement.Setting(name) }
func (v *systemView) ParseType(name string) (types.Type, error) { return binder.ParseType(name) }

func (v *systemView) Identity() pgcatalog.Identity {
	s := v.session
	return pgcatalog.Identity{
		Database:    v.statement.Server.Database,
		Databases:   s.engine.databases,
		User:        v.statement.User,
		SessionUser: v.statement.Settings.SessionUser,
		Version:     v.statement.Settings.Get("server_version"),
		PID:         s.pid,
		Client:      s.login.Address,
		ServerStart: s.engine.started,
	}
}

func (v *systemView) SearchPath(implicit bool) ([]string, error) {
	path, err := v.statement.ExistingPath(v.Context(), implicit)
	if v.session.tx.IsEmpty() {
		path = slices.DeleteFunc(path, func(schema string) bool { return schema == catalog.TemporarySchema })
	}
	return path, err
}

func (v *systemView) Find(name catalog.Name) (catalog.Relation, error) {
	relation, err := v.statement.Lookup(catalog.Describing(v.Context()), name.In(catalog.SameDatabase), nil)
	if err != nil {
		return nil, err
	}
	return reflection.AsDescribed(relation)
}

func (v *systemView) Sources(name catalog.Name) []catalog.Source {
	relation, _ := v.statement.Tx.Lookup(catalog.Describing(v.Context()), name) // One that cannot be read shows none.
	return reflection.SourcesOf(relation)
}

func (v *systemView) reflections() *reflection.Store {
	return v.session.engine.reflections.For(v.statement)
}

func (v *systemView) Reflections() (map[catalog.Name]string, error) {
	return v.reflections().Definitions(v.Context())
}

func (v *systemView) SetSetting(name string, value *string, local bool) (string, error) {
	lower := strings.ToLower(name)
	if value == nil {
		value = new(v.session.initial.Get(lower))
	}
	var (
		next *settings.Settings
		err  error
	)
	if isRoleSetting(lower) {
		next, err = withRole(v.statement.Rights, v.statement.Settings, settings.Change{Name: lower, Value: *value})
	} else {
		next, err = v.statement.Settings.With(name, *value)
	}
	if err != nil {
		return "", err
	}
	v.statement.ChangeSetting(settings.Change{Name: lower, Value: next.Get(lower), Local: local})
	return next.Get(lower), nil
}

func (v *systemView) Signal(pid int32, terminate bool) (bool, error) {
	switch target := v.session.engine.session(pid); {
	case target == nil:
		return false, nil
	case !v.oversees(target):
		return false, pgerr.New(pgerr.InsufficientPrivilege, "permission denied to signal another user's session")
	case terminate:
		target.Terminate()
	default:
		target.interrupt(errCanceled)
	}
	return true, nil
}

func (v *systemView) oversees(other *Session) bool {
	return v.statement.Rights.IsAdmin() || v.statement.User == other.login.User
}
