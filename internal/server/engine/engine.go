package engine

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/explain"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/planning/trino"
	"github.com/pggateway/pggateway/internal/request/foreign"
	"github.com/pggateway/pggateway/internal/request/history"
	"github.com/pggateway/pggateway/internal/request/reflection"
	"github.com/pggateway/pggateway/internal/request/settings"
	"github.com/pggateway/pggateway/internal/request/statement"
	"github.com/pggateway/pggateway/internal/request/temporary"
	"github.com/pggateway/pggateway/internal/request/tuning"
	"github.com/pggateway/pggateway/internal/server/signon"
)

// Config is what an Engine is made of. Only Catalog and Memory are required.
type Config struct {
	// Catalog is the default database, and Added are the others.
	Catalog catalog.Catalog
	Added   []catalog.Catalog
	Memory  *memory.Pool
	// Version is the product's own, for version() and server_version.
	Version string
	// TempDir is where queries spill. Empty means the system's folder.
	TempDir string
	// Files are the folders that foreign tables may read: absolute paths, or locations that Store reaches. Caches serve those tables.
	Files  []string
	Store  storage.Store
	Caches storage.Caches
	// Private lists files and folders that no foreign table may read, even if one of Files holds them.
	Private []string
	// Config says who may connect at first.
	signon.Config
	// MaxQueries is how many statements may read tables at once; the others queue. The default
	// follows the cores and the memory, and lets short queries pass.
	MaxQueries int
	// AutoReflections is the most bytes that the Reflections which the engine makes by itself may take. With 0 it makes none.
	AutoReflections int64
	// Trino, if set, takes the queries of Catalog that are too large for one machine.
	Trino *trino.Cluster
	// Settings replace the defaults that a connection starts with.
	Settings map[string]string
	// Log gets one line for each statement. The zero value discards them.
	Log *zerolog.Logger
	// Inspect, if set, is shown every batch that any operator emits. It is for tests, and must be safe for concurrent use.
	Inspect func(plan.Node, *vector.Batch)
}

// Engine runs statements against some catalogs. It is safe for concurrent use.
type Engine struct {
	config    Config
	started   time.Time
	defaults  *settings.Settings
	admission admission
	history   *history.History
	workload  *history.Workload
	folders   foreign.Folders
	temporary *temporary.Space
	gate      *signon.Gate
	decoder   *acl.Decoder
	// renewing keeps a session from being given older rights after newer ones.
	renewing sync.Mutex

	// catalogs and databases, their names, start with the default one. The maps are keyed by those names.
	catalogs    []catalog.Catalog
	databases   []string
	servers     map[string]*statement.Server
	reflections reflection.Registries
	tuners      map[string]*tuning.Tuner
	// tuningTurn is held during a round, since the databases share one budget.
	tuningTurn chan struct{}

	mu       sync.Mutex
	sessions map[int32]*Session
	lastPID  int32
}

// New returns an engine. The catalogs stay the caller's to close.
func New(config Config) (*Engine, error) {
	config.Version = cmp.Or(config.Version, "dev")
	if config.Log == nil {
		config.Log = new(zerolog.Nop())
	}
	defaults, err := settings.Defaults(config.Memory.Limit(), config.Version, config.Settings)
	if err != nil {
		return nil, err
	}
	e := &Engine{
		config:     config,
		started:    time.Now(),
		defaults:   defaults,
		admission:  newAdmission(config.MaxQueries, config.Memory.Limit()),
		history:    history.New(config.Log, config.Memory.Limit()/8),
		folders:    foreign.Folders{Served: config.Files, Private: config.Private, Caches: config.Caches, Store: config.Store},
		workload:   history.NewWorkload(),
		decoder:    acl.NewDecoder(),
		tuners:     map[string]*tuning.Tuner{},
		tuningTurn: make(chan struct{}, 1),
		sessions:   map[int32]*Session{},
		temporary:  temporary.NewSpace(config.Memory, config.TempDir),
	}
	e.gate = signon.NewGate(config.Config, e.storedRole, config.Log)
	e.addDatabases()
	return e, nil
}

// Log returns the server's log.
func (e *Engine) Log() *zerolog.Logger { return e.config.Log }

// Memory returns the server's memory budget.
func (e *Engine) Memory() *memory.Pool { return e.config.Memory }

func (e *Engine) register(s *Session) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for s.pid == 0 || e.sessions[s.pid] != nil {
		e.lastPID = e.lastPID%maxPID + 1
		s.pid = e.lastPID
	}
	e.sessions[s.pid] = s
}

const maxPID = 1 << 30

func (e *Engine) unregister(s *Session) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.sessions, s.pid)
}

func (e *Engine) session(pid int32) *Session {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.sessions[pid]
}

// Cancel stops the running statement of the session with this key, if there is one.
func (e *Engine) Cancel(pid, secret int32) {
	if s := e.session(pid); s != nil && s.secret == secret {
		s.interrupt(errCanceled)
	}
}

func (e *Engine) allSessions() []*Session {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.SortedFunc(maps.Values(e.sessions), func(a, b *Session) int { return int(a.pid - b.pid) })
}

// Queries lists the running and recent statements that a user may see, newest first.
func (e *Engine) Queries(viewer Viewer) []history.Record {
	user, _ := e.gate.Rights(viewer.Name, viewer.Proof)
	return e.queries(viewer.Name, user.Admin)
}

func (e *Engine) queries(viewer string, isAdmin bool) []history.Record {
	records := slices.DeleteFunc(e.history.Records(), func(r history.Record) bool { return !isAdmin && r.User != viewer })
	for i, record := range records {
		if isAdmin && record.Report != nil {
			records[i].Report = func() explain.Report {
				whole := record.Report()
				whole.Withholds = false
				return whole
			}
		}
	}
	return records
}

// Totals returns the engine's counters.
func (e *Engine) Totals() history.Totals {
	totals := e.history.Totals()
	e.mu.Lock()
	defer e.mu.Unlock()
	totals.Sessions = len(e.sessions)
	return totals
}
