package engine

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/request/settings"
	"github.com/pggateway/pggateway/internal/request/statement"
	"github.com/pggateway/pggateway/internal/request/syntax"
)

func (s *Session) change(c settings.Change) error {
	lower := strings.ToLower(c.Name)
	next, err := s.settings.With(c.Name, c.Value)
	switch {
	case err != nil:
		return err
	case s.block.queried && lower == "transaction_isolation" && next.Get(lower) != s.settings.Get(lower):
		return pgerr.New(pgerr.ActiveSQLTransaction, "SET TRANSACTION ISOLATION LEVEL must be called before any query")
	case s.block.queried && s.settings.ReadOnly && !next.ReadOnly:
		return pgerr.New(pgerr.ActiveSQLTransaction, "transaction read-write mode must be set before any query")
	case !c.Local && !slices.Contains(settings.TransactionModes, lower):
		kept, err := s.sessionSettings.With(c.Name, c.Value)
		if err == nil {
			kept, err = kept.WithDefaultModes()
		}
		if err != nil {
			return err
		}
		s.sessionSettings = kept
	}
	s.settings = next
	return nil
}

// applyDeferred does what functions asked for from the goroutines of a query.
func (s *Session) applyDeferred(x *execution) error {
	for _, warning := range x.TakeWarnings() {
		s.tell("WARNING", pgerr.From(x.Entry.WithoutHiddenValues(warning)))
	}
	for _, c := range x.TakeSettingChanges() {
		var err error
		if isRoleSetting(c.Name) {
			err = s.changeRole(x, c)
		} else {
			err = s.change(c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) set(x *execution, node *pg.VariableSetStmt) (tag string, err error) {
	name := strings.ToLower(node.Name)
	if node.Kind == pg.VariableSetKind_VAR_RESET || node.Kind == pg.VariableSetKind_VAR_RESET_ALL {
		tag = "RESET"
	}
	if !x.Connection.InBlock() && (node.IsLocal || name == "transaction") {
		command := "SET TRANSACTION"
		if node.IsLocal {
			command = "SET LOCAL"
		}
		s.tell("WARNING", statement.ErrNeedsBlock(command))
	}
	value := s.initial.Get(name)
	switch node.Kind {
	case pg.VariableSetKind_VAR_RESET_ALL:
		return tag, s.resetSettings(s.settings, s.sessionSettings)
	case pg.VariableSetKind_VAR_SET_MULTI:
		switch name {
		case "transaction":
			return tag, s.setModes(node.Args, "", true)
		case "session characteristics":
			return tag, s.setModes(node.Args, "default_", false)
		}
		return tag, pgerr.Unsupported("SET %s", node.Name)
	case pg.VariableSetKind_VAR_SET_CURRENT:
		value = s.settings.Get(name)
	case pg.VariableSetKind_VAR_SET_VALUE:
		if value, err = settingText(name, node.Args); err != nil {
			return tag, err
		}
	}
	if isRoleSetting(name) {
		return tag, s.changeRole(x, settings.Change{Name: name, Value: value, Local: node.IsLocal})
	}
	return tag, s.change(settings.Change{Name: node.Name, Value: value, Local: node.IsLocal})
}

// resetSettings restores all settings but the modes of the open transaction. The roles, now and after it, are those of the given settings.
func (s *Session) resetSettings(roles, sessionRoles *settings.Settings) (err error) {
	next := s.initial.WithRolesOf(roles)
	for _, name := range settings.TransactionModes {
		if next, err = next.With(name, s.settings.Get(name)); err != nil {
			return err
		}
	}
	s.settings = next
	s.sessionSettings = s.initial.WithRolesOf(sessionRoles)
	return nil
}

func settingText(name string, args []*pg.Node) (string, error) {
	if len(args) > 1 && name != "search_path" && name != "datestyle" {
		return "", pgerr.New(pgerr.InvalidParameterValue, "SET %s takes only one argument", name)
	}
	parts := make([]string, len(args))
	for i, arg := range args {
		if cast := arg.GetTypeCast(); cast != nil { // SET TIME ZONE INTERVAL '...'
			offset, err := types.ParseText(types.Interval, syntax.ConstantText(cast.Arg), nil)
			if err != nil {
				return "", err
			}
			return strconv.FormatFloat(float64(offset.(types.Duration).Micros)/float64(types.MicrosPerHour), 'f', -1, 64), nil
		}
		parts[i] = syntax.ConstantText(arg)
		if name == "search_path" {
			parts[i] = types.QuoteIdentifier(parts[i])
		}
	}
	return strings.Join(parts, ", "), nil
}

func (s *Session) discard(x *execution, node *pg.DiscardStmt) (string, error) {
	switch node.Target {
	case pg.DiscardMode_DISCARD_PLANS:
		return "DISCARD PLANS", nil
	case pg.DiscardMode_DISCARD_SEQUENCES:
		return "DISCARD SEQUENCES", nil
	case pg.DiscardMode_DISCARD_TEMP:
		s.tx.DropAll()
		return "DISCARD TEMP", nil
	}
	if err := x.RequireNoBlock("DISCARD ALL"); err != nil {
		return "", err
	}
	s.closePortals(func(p *Portal) bool { return !p.running })
	s.deallocateAll()
	s.tx.DropAll()
	return "DISCARD ALL", s.resetSettings(s.initial, s.initial)
}

// ChangedSettings yields the settings that ParameterStatus announces and whose values differ from
// those of the last call; the first call yields them all.
func (s *Session) ChangedSettings() iter.Seq2[string, string] {
	last := s.announced
	s.announced = s.settings
	return s.settings.ReportedSince(last)
}

// IdleLimit returns how long the session may wait for its client, or 0, and the error past that.
func (s *Session) IdleLimit() (time.Duration, *pgerr.Error) {
	limit := s.settings.IdleTimeout
	err := errIdleSession
	if s.block.explicit {
		limit = s.settings.IdleTransactionTimeout
		err = errIdleTransaction
	}
	if left := s.transactionTimeLeft(); left > 0 && (limit == 0 || left < limit) {
		return left, errTransactionTimeout
	}
	return limit, err
}

// transactionDeadline is when transaction_timeout ends the transaction that began at started.
type transactionDeadline struct{ started, at time.Time }

// transactionTimeLeft returns 0 if there is no limit. The time runs from the transaction's start, or
// from when the setting was turned on within it.
func (s *Session) transactionTimeLeft() time.Duration {
	if s.settings.TransactionTimeout == 0 || s.block.started.IsZero() || s.block.failed {
		s.deadline = transactionDeadline{}
		return 0
	}
	if !s.deadline.started.Equal(s.block.started) {
		s.deadline = transactionDeadline{started: s.block.started, at: time.Now().Add(s.settings.TransactionTimeout)}
	}
	return max(time.Until(s.deadline.at), time.Nanosecond)
}

var (
	errIdleTransaction    = pgerr.New(pgerr.IdleInTransactionTimeout, "terminating connection due to idle-in-transaction timeout")
	errTransactionTimeout = pgerr.New(pgerr.TransactionTimeout, "terminating connection due to transaction timeout")
	errIdleSession        = pgerr.New(pgerr.IdleSessionTimeout, "terminating connection due to idle-session timeout")
)

// Encoding returns client_encoding, which is nil for UTF8.
func (s *Session) Encoding() *types.Encoding { return s.settings.Encoding }
