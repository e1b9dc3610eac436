package engine

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/request/access"
	"github.com/pggateway/pggateway/internal/request/command"
	"github.com/pggateway/pggateway/internal/request/constraint"
	"github.com/pggateway/pggateway/internal/request/databases"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/settings"
	"github.com/pggateway/pggateway/internal/request/statement"
	"github.com/pggateway/pggateway/internal/request/temporary"
	"github.com/pggateway/pggateway/internal/request/views"
	"github.com/pggateway/pggateway/internal/server/signon"
)

// Client is the other end of a session. Its methods are never called concurrently.
type Client interface {
	// Notice delivers a message of a severity such as NOTICE or WARNING.
	Notice(severity string, notice *pgerr.Error)
	command.Client
}

// Login is what a client says as it connects. The caller has authenticated the user.
type Login struct {
	User  string
	Proof signon.Proof
	// Database may be empty for the default one.
	Database string
	Settings map[string]string
	Address  net.Addr
	// Client may be nil, in which case notices are dropped and COPY is refused.
	Client Client

	// followsUsers is false for the server's own work, whose rights are not those of a configured user.
	followsUsers bool
}

// Session is one connection's state. Only Terminate, Life and IsAdmin are safe for concurrent use.
type Session struct {
	engine *Engine
	login  Login
	// database is the one that the session is connected to, and rights has the user's in each.
	database    string
	rights      atomic.Pointer[rightsByDatabase]
	pid, secret int32
	connected   time.Time
	// scheduled marks a session in which the server refreshes a Reflection by itself.
	scheduled bool

	// tx is its database with the temporary tables, and with no rights applied. Each statement guards it for itself.
	tx         *temporary.Schema
	catalogs   *databases.Transactions
	block      transaction
	deadline   transactionDeadline
	checks     constraint.Pending
	dependents views.Dependents
	drawn      statement.Drawn

	// settings are in force; sessionSettings are the same without SET LOCAL; initial are what RESET restores.
	settings, sessionSettings, initial *settings.Settings
	// announced are the settings that the client was last told of.
	announced *settings.Settings

	prepared  map[string]*Prepared
	portals   map[string]*Portal
	keptPlans query.KeptPlans
	// unanswered is the last statement, while it may yet be run again.
	unanswered *change
	// epoch grows with each statement, and so says which portals came after a savepoint.
	epoch uint64

	life context.Context
	end  context.CancelCauseFunc

	// mu guards what other goroutines see.
	mu       sync.Mutex
	activity activity
	cancel   context.CancelCauseFunc
	// While busy is set, a cancel that falls between two steps of a statement is kept for the next.
	busy        bool
	interrupted error
}

var (
	errCanceled   = pgerr.New(pgerr.QueryCanceled, "canceling statement due to user request")
	errTimeout    = pgerr.New(pgerr.QueryCanceled, "canceling statement due to statement timeout")
	errTerminated = pgerr.New(pgerr.AdminShutdown, "terminating connection due to administrator command")
)

// Connect opens a session, which the caller must Close.
func (e *Engine) Connect(login Login) (*Session, error) {
	database, err := e.databaseFor(login)
	if err != nil {
		return nil, err
	}
	user, mayConnect := e.gate.Rights(login.User, login.Proof)
	if !mayConnect && e.gate.Trusting() {
		return nil, pgerr.New(pgerr.InvalidAuthorization, `role "%s" is not permitted to log in`, login.User)
	}
	if !mayConnect {
		return nil, access.ErrUnknownRole(login.User)
	}
	login.followsUsers = true
	s, err := e.connectWith(login, database, e.inEachDatabase(user))
	if err == nil {
		s.renewRights() // The users may have been replaced before the session was listed.
	}
	return s, err
}

// connectWith opens a session that has the given rights in each database.
func (e *Engine) connectWith(login Login, database string, rights rightsByDatabase) (*Session, error) {
	initial, err := e.defaults.ForLogin(login.User, rights[database].Admin, login.Settings)
	if err != nil {
		return nil, err
	}
	var secret [4]byte
	_, _ = rand.Read(secret[:]) // It never fails.
	s := &Session{
		engine: e, login: login, database: database,
		secret: int32(binary.BigEndian.Uint32(secret[:])), connected: time.Now(),
		settings: initial, sessionSettings: initial, initial: initial,
		prepared: map[string]*Prepared{}, portals: map[string]*Portal{},
	}
	s.rights.Store(&rights)
	s.life, s.end = context.WithCancelCause(context.Background())
	s.catalogs = databases.Begin(e.catalogs)
	s.tx = temporary.New(s.catalogs.In(database), e.temporary)
	s.checks.Aside = s.checkAside
	s.publishIdle()
	e.register(s)
	return s, nil
}

// Close rolls back what is not committed and releases all that the session holds.
func (s *Session) Close() {
	s.closePortals(func(*Portal) bool { return true })
	s.rollback()
	s.tx.Close()
	s.end(net.ErrClosed)
	s.engine.unregister(s)
}

// Key returns what a cancel request must present.
func (s *Session) Key() (pid, secret int32) { return s.pid, s.secret }

// Terminate stops the running statement and asks the session's owner to Close it.
func (s *Session) Terminate() { s.terminate(errTerminated) }

func (s *Session) terminate(cause error) {
	s.end(cause)
	s.interrupt(cause)
}

// Life is canceled when the session has been terminated or closed.
func (s *Session) Life() context.Context { return s.life }

func (s *Session) interrupt(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.busy {
		s.interrupted = cause
	}
	if s.cancel != nil {
		s.cancel(cause)
	}
}

// tell sends a message unless client_min_messages hides its severity.
func (s *Session) tell(severity string, message *pgerr.Error) {
	least := s.settings.Get("client_min_messages")
	if s.login.Client != nil && least != "error" && (least != "warning" || severity == "WARNING") {
		s.login.Client.Notice(severity, message)
	}
}
