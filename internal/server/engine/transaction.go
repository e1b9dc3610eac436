package engine

import (
	"context"
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/request/settings"
	"github.com/pggateway/pggateway/internal/request/statement"
	"github.com/pggateway/pggateway/internal/request/syntax"
	"github.com/pggateway/pggateway/internal/request/views"
)

// Status is a session's transaction status, as ReadyForQuery reports it.
type Status byte

// The statuses.
const (
	Idle                Status = 'I'
	InTransaction       Status = 'T'
	InFailedTransaction Status = 'E'
)

// transaction is the state of the open transaction. The zero value means that there is none.
type transaction struct {
	started time.Time
	// explicit is set by BEGIN. Without it, the transaction ends at the next Sync.
	explicit, failed bool
	// multiStatement marks a simple query of more than one statement.
	multiStatement bool
	// queried is set once a statement has taken a snapshot.
	queried bool
	// frozen is set once it has the one snapshot of REPEATABLE READ or SERIALIZABLE.
	frozen, serializable bool
	// hasChanged is set once a statement other than a query has used the catalog.
	hasChanged bool
	// before holds the settings that a rollback restores.
	before     *settings.Settings
	savepoints []savepoint
}

type savepoint struct {
	name                      string
	rollback                  func(context.Context)
	settings, sessionSettings *settings.Settings
	epoch                     uint64
}

// Status returns the transaction status.
func (s *Session) Status() Status {
	switch {
	case s.block.failed:
		return InFailedTransaction
	case s.block.explicit:
		return InTransaction
	}
	return Idle
}

// requireBlock fails unless BEGIN has opened the transaction.
func (s *Session) requireBlock(command string) error {
	if !s.block.explicit {
		return statement.ErrNeedsBlock(command)
	}
	return nil
}

func (s *Session) begin() {
	if s.block.started.IsZero() {
		s.block.started = time.Now().Truncate(time.Microsecond)
		s.block.before = s.sessionSettings
	}
}

// checkUsable refuses any statement but those that end a failed transaction.
func (s *Session) checkUsable(node *pg.Node) error {
	switch node.GetTransactionStmt().GetKind() {
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT, pg.TransactionStmtKind_TRANS_STMT_ROLLBACK, pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
	default:
		if s.block.failed {
			return pgerr.New(pgerr.InFailedSQLTransaction, "current transaction is aborted, commands ignored until end of transaction block")
		}
	}
	return nil
}

// Sync commits the transaction unless BEGIN opened it.
func (s *Session) Sync(ctx context.Context) error {
	defer s.publishIdle()
	if s.block.explicit || s.block.started.IsZero() {
		return nil
	}
	if !s.tx.Changed() {
		return s.commit(ctx, nil)
	}
	// A commit can be canceled and time out, and may run queries, as a statement does.
	x := s.newExecution(s.activity.query)
	defer x.Memory.Close()
	return s.step(ctx, x, func(ctx context.Context) error { return s.commit(ctx, x) })
}

// Abort fails the transaction, as any error must. The session's own methods call it when they fail.
func (s *Session) Abort() {
	if s.block.explicit {
		s.block.failed = true
	} else {
		s.rollback()
	}
}

// commit ends the transaction as part of a statement, which may be nil if nothing has changed.
func (s *Session) commit(ctx context.Context, x *execution) error {
	s.closePortals(func(p *Portal) bool { return !p.hold && !p.running })
	if s.tx.Changed() {
		if err := s.commitChanges(ctx, x); err != nil {
			s.rollback()
			return err
		}
	}
	s.discardChanges(ctx) // There are none, but it may have a snapshot and guards.
	for _, p := range s.portals {
		p.committed = true
	}
	s.settings = s.sessionSettings
	s.block = transaction{multiStatement: s.block.multiStatement}
	s.epoch++
	return nil
}

// discardChanges leaves the transaction as if it had not used the catalog.
func (s *Session) discardChanges(ctx context.Context) {
	s.tx.Rollback(ctx)
	s.checks.Discard()
	s.block.frozen = false
	s.dependents = views.Dependents{}
}

func (s *Session) rollback() {
	if s.unanswered != nil {
		s.unanswered.command.Result.Close()
		s.unanswered = nil
	}
	if s.block.started.IsZero() {
		return
	}
	s.closePortals(func(p *Portal) bool { return (!p.hold || !p.committed) && !p.running })
	s.discardChanges(context.Background())
	s.settings = s.block.before
	s.sessionSettings = s.block.before
	s.block = transaction{multiStatement: s.block.multiStatement}
	s.epoch++
}

func (s *Session) controlTransaction(ctx context.Context, x *execution, node *pg.TransactionStmt) (string, error) {
	switch node.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN, pg.TransactionStmtKind_TRANS_STMT_START:
		if s.block.explicit {
			s.tell("WARNING", pgerr.New(pgerr.ActiveSQLTransaction, "there is already a transaction in progress"))
		}
		s.block.explicit = true
		if node.Kind == pg.TransactionStmtKind_TRANS_STMT_START {
			return "START TRANSACTION", s.setModes(node.Options, "", true)
		}
		return "BEGIN", s.setModes(node.Options, "", true)
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT, pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		return s.endTransaction(ctx, x, node)
	case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT:
		if err := s.requireBlock("SAVEPOINT"); err != nil {
			return "", err
		}
		s.block.savepoints = append(s.block.savepoints, savepoint{node.SavepointName, s.tx.Savepoint(), s.settings, s.sessionSettings, s.epoch})
		return "SAVEPOINT", nil
	case pg.TransactionStmtKind_TRANS_STMT_RELEASE:
		i, err := s.findSavepoint("RELEASE SAVEPOINT", node.SavepointName)
		if err == nil {
			s.block.savepoints = s.block.savepoints[:i]
		}
		return "RELEASE", err
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		i, err := s.findSavepoint("ROLLBACK TO SAVEPOINT", node.SavepointName)
		if err != nil {
			return "", err
		}
		point := s.block.savepoints[i]
		s.closePortals(func(p *Portal) bool { return p.epoch > point.epoch && !p.running })
		point.rollback(context.WithoutCancel(ctx))
		s.settings = point.settings
		s.sessionSettings = point.sessionSettings
		s.block.savepoints = s.block.savepoints[:i+1]
		s.block.failed = false
		return "ROLLBACK", nil
	}
	return "", pgerr.Unsupported("two-phase commit")
}

func (s *Session) endTransaction(ctx context.Context, x *execution, node *pg.TransactionStmt) (tag string, err error) {
	tag = "ROLLBACK"
	if node.Kind == pg.TransactionStmtKind_TRANS_STMT_COMMIT && !s.block.failed {
		tag = "COMMIT"
	}
	if !s.block.explicit {
		if node.Chain {
			return "", s.requireBlock(tag + " AND CHAIN")
		}
		s.tell("WARNING", pgerr.New(pgerr.NoActiveSQLTransaction, "there is no transaction in progress"))
	}
	modes := s.settings
	if tag == "COMMIT" {
		err = s.commit(ctx, x)
	} else {
		s.rollback()
	}
	if node.Chain && err == nil {
		s.begin()
		s.block.explicit = true
		for _, name := range []string{"transaction_isolation", "transaction_read_only"} {
			if err := s.change(settings.Change{Name: name, Value: modes.Get(name), Local: true}); err != nil {
				return "", err
			}
		}
	}
	return tag, err
}

func (s *Session) findSavepoint(command, name string) (int, error) {
	if err := s.requireBlock(command); err != nil {
		return 0, err
	}
	for i, point := range slices.Backward(s.block.savepoints) {
		if point.name == name {
			return i, nil
		}
	}
	return 0, pgerr.New(pgerr.InvalidSavepoint, `savepoint "%s" does not exist`, name)
}

// setModes applies ISOLATION LEVEL, READ ONLY and DEFERRABLE, whose options the parser names after settings.
func (s *Session) setModes(options []*pg.Node, prefix string, local bool) error {
	for _, option := range options {
		mode := option.GetDefElem()
		if err := s.change(settings.Change{Name: prefix + mode.Defname, Value: syntax.ConstantText(mode.Arg), Local: local}); err != nil {
			return err
		}
	}
	return nil
}
