package statement

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/rs/zerolog"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/pgcatalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/planning/trino"
	"github.com/pggateway/pggateway/internal/request/access"
	"github.com/pggateway/pggateway/internal/request/history"
	"github.com/pggateway/pggateway/internal/request/settings"
)

// Server is what all statements in one database share.
type Server struct {
	// Database is the catalog's name, and Databases are those of all the server's catalogs.
	Database  string
	Databases []string
	// IsRemote says that looking a name up in one of them costs a round trip.
	IsRemote bool
	Memory   *memory.Pool
	// TempDir is where rows spill. Empty means the system's folder.
	TempDir string
	// Trino is nil if no cluster reads the catalog.
	Trino *trino.Cluster
	Log   *zerolog.Logger
	// Reserved has the numbers that this gateway may hand out without a commit.
	Reserved Reserved
	// Inspect is that of operators.Query.
	Inspect func(plan.Node, *vector.Batch)
}

// Connection is the little that a statement may ask of its connection.
type Connection interface {
	// Tell sends the client a message of a severity such as NOTICE or WARNING.
	Tell(severity string, message *pgerr.Error)
	// InBlock reports whether other statements may share the transaction.
	InBlock() bool
	// IsSerializable reports whether the commit must check what the transaction has read.
	IsSerializable() bool
	// SystemView describes the server as a statement sees it.
	SystemView(s *Context) SystemView
	// Move gives a copy of a statement's Context the Server, Rights, Tx and System of another database.
	Move(s *Context, database string)
}

// SystemView gives the rows of the system's schemas.
type SystemView interface {
	pgcatalog.Connection
	// OwnTable returns a table of the schema pggateway, or nil.
	OwnTable(name string) catalog.Relation
	// Capture is told of each system table that the statement will read, on the connection's own goroutine.
	Capture(name string)
}

// Parameters are $1, $2 and so on.
type Parameters struct {
	Types  []types.Type
	Values []any
	// Style is that with which the statement was prepared, or nil. Its literals are read with it each time.
	Style *types.Style
}

// Context is one statement, from binding to its last row. It is also the statement's function.Env.
type Context struct {
	Server     *Server
	Connection Connection
	// User is current_user, and Database the name to which the client connected.
	User, Database string
	// Connected is the database that a name in the client's text means if it has none. It is the Server's, unless the
	// statement reads or changes a relation of another.
	Connected string
	Rights    *access.Rights
	// Settings are as they were when the statement began.
	Settings   *settings.Settings
	Parameters Parameters
	// Tree is the statement as the client sent it, or nil.
	Tree *pg.Node
	// Tx is the catalog as the user may see and change it, temporary tables included. Statements never roll it back.
	Tx catalog.Transaction
	// System is the same transaction with no rights applied. It is for upkeep that the user's rights must not
	// hinder, such as making a hidden view follow a rename. Nothing found through it may reach the user.
	System catalog.Transaction
	// Drawn is what the connection has taken from sequences.
	Drawn  *Drawn
	Memory *memory.Account
	Entry  *history.Entry
	// ReleaseTurn gives up the statement's place among those that may read tables at once. It may be called again.
	ReleaseTurn func()
	// IsScheduled marks a statement that the server runs by itself, in a user's name.
	IsScheduled bool

	style   types.Style
	view    SystemView
	catalog *pgcatalog.Catalog
	// steps is shared with the copies that WithSettings makes, and changes is not.
	steps   *steps
	changes *settingChanges
}

// steps is what changes while a statement runs.
type steps struct {
	// consulted is set by each question whose answer depends on the connection or the time.
	consulted   atomic.Bool
	isPreloaded atomic.Bool

	mu sync.Mutex
	// ctx is that of the step under way, for functions that wait or read the catalog.
	ctx context.Context
	// pinned is set once the statement runs on its own goroutine, whose ctx outlasts the steps.
	pinned bool
	// warnings wait for the step to end.
	warnings []*pgerr.Error
}

// settingChanges are the calls of set_config, which the connection applies when the step ends.
type settingChanges struct {
	mu   sync.Mutex
	list []settings.Change
}

// New completes a Context whose exported fields are set. now is when the transaction began.
func New(s Context, now time.Time) *Context {
	s.steps = &steps{}
	s.adopt(s.Settings, now)
	return &s
}

func (s *Context) adopt(values *settings.Settings, now time.Time) {
	s.Settings = values
	s.changes = &settingChanges{}
	s.view = s.Connection.SystemView(s)
	s.catalog = &pgcatalog.Catalog{Connection: s.view}
	s.style = values.Style
	s.style.Now = now
	s.style.Names = s.catalog
}

// WithSettings returns the same statement under other settings, and with no parameters, as for a stored query.
func (s *Context) WithSettings(values map[string]string) (*Context, error) {
	changed, err := s.Settings.WithAll(values)
	if err != nil {
		return nil, err
	}
	other := *s
	other.Parameters = Parameters{}
	other.adopt(changed, s.style.Now)
	return &other, nil
}

// Resources returns what a write or a scan of the statement may use.
func (s *Context) Resources() catalog.Resources {
	return catalog.Resources{Memory: s.Memory, Threads: s.Settings.Threads, SpillDir: s.Server.TempDir}
}

// Notice tells the client of something that is no fault, such as an IF EXISTS that skipped.
func (s *Context) Notice(format string, args ...any) {
	s.Connection.Tell("NOTICE", &pgerr.Error{Code: pgerr.SuccessfulCompletion, Message: fmt.Sprintf(format, args...)})
}

// RequireBlock fails unless other statements may share the transaction.
func (s *Context) RequireBlock(command string) error {
	if !s.Connection.InBlock() {
		return ErrNeedsBlock(command)
	}
	return nil
}

// ErrNeedsBlock is PostgreSQL's complaint of a command that means nothing by itself.
func ErrNeedsBlock(command string) *pgerr.Error {
	return pgerr.New(pgerr.NoActiveSQLTransaction, "%s can only be used in transaction blocks", command)
}

// RequireNoBlock fails if other statements share the transaction, for a command that commits by itself.
func (s *Context) RequireNoBlock(command string) error {
	if s.Connection.InBlock() {
		return pgerr.New(pgerr.ActiveSQLTransaction, "%s cannot run inside a transaction block", command)
	}
	return nil
}

// Enter starts a step of the statement, such as binding it or fetching some of its rows.
func (s *Context) Enter(ctx context.Context) {
	s.steps.mu.Lock()
	defer s.steps.mu.Unlock()
	if !s.steps.pinned {
		s.steps.ctx = ctx
		s.Memory.SetContext(ctx)
	}
}

// Pin is Enter for a statement that goes on running between steps, on a goroutine of its own.
func (s *Context) Pin(ctx context.Context) {
	s.steps.mu.Lock()
	defer s.steps.mu.Unlock()
	s.steps.ctx = ctx
	s.Memory.SetContext(ctx)
	s.steps.pinned = true
}

// Context returns that of the step under way.
func (s *Context) Context() context.Context {
	s.steps.mu.Lock()
	defer s.steps.mu.Unlock()
	return s.steps.ctx
}

// Warn sends a warning when the step ends. Any goroutine may call it.
func (s *Context) Warn(warning *pgerr.Error) {
	s.steps.mu.Lock()
	defer s.steps.mu.Unlock()
	s.steps.warnings = append(s.steps.warnings, warning)
}

// TakeWarnings returns those given to Warn since the last call.
func (s *Context) TakeWarnings() []*pgerr.Error {
	s.steps.mu.Lock()
	defer s.steps.mu.Unlock()
	warnings := s.steps.warnings
	s.steps.warnings = nil
	return warnings
}

// ChangeSetting has the connection change a setting when the step ends. Any goroutine may call it.
func (s *Context) ChangeSetting(change settings.Change) {
	s.changes.mu.Lock()
	defer s.changes.mu.Unlock()
	isSuperseded := func(c settings.Change) bool { return c.Name == change.Name && c.Local == change.Local }
	s.changes.list = append(slices.DeleteFunc(s.changes.list, isSuperseded), change)
}

// TakeSettingChanges returns those given to ChangeSetting since the last call.
func (s *Context) TakeSettingChanges() []settings.Change {
	s.changes.mu.Lock()
	defer s.changes.mu.Unlock()
	list := s.changes.list
	s.changes.list = nil
	return list
}

// Setting returns a setting's value, as the statement itself may have changed it.
func (s *Context) Setting(name string) (value string, found bool) {
	s.changes.mu.Lock()
	defer s.changes.mu.Unlock()
	for _, change := range slices.Backward(s.changes.list) {
		if strings.EqualFold(change.Name, name) {
			return change.Value, true
		}
	}
	return s.Settings.Find(strings.ToLower(name))
}
