package history

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/explain"
)

// State is how far a statement has got.
type State string

// The states. A suspended statement waits for its client to fetch more.
const (
	Queued    State = "queued"
	Running   State = "running"
	Suspended State = "suspended"
	Finished  State = "finished"
	Failed    State = "failed"
	Canceled  State = "canceled"
)

// Record describes a running or recent statement.
type Record struct {
	ID         int64
	PID        int32
	User, Text string
	State      State
	Started    time.Time
	Duration   time.Duration
	Rows       int64
	PeakMemory int64
	// UsesTables marks a statement that has ended, and read or changed stored tables.
	UsesTables bool
	// Error is nil unless the statement failed or was canceled.
	Error *pgerr.Error
	// Report gives what EXPLAIN ANALYZE would show. It is nil if the statement ran no plan, or for the reason in NoReport.
	Report   func() explain.Report
	NoReport string
	// HasWritten says that Rows are those that the statement changed.
	HasWritten bool

	// Command names the kind of statement, once it has ended.
	Command string

	given given
	// tables are those that Report holds, once the statement has ended.
	tables []*catalog.TableInfo
}

// Totals counts the statements since the engine started.
type Totals struct {
	Sessions, Running, Queued  int
	Finished, Failed, Canceled int64
	Rows                       int64
	// Durations[i] counts those that took at most DurationBounds[i] and more than the bound before.
	Durations [len(DurationBounds)]int64
	Elapsed   time.Duration
}

// DurationBounds are the limits of the buckets of Totals.Durations.
var DurationBounds = [...]time.Duration{
	time.Millisecond,
	10 * time.Millisecond,
	100 * time.Millisecond,
	time.Second,
	10 * time.Second,
	time.Minute,
}

const (
	historyLength = 500
	// profiledBytes is the largest statement whose profile is kept after it ends.
	profiledBytes = 32 << 10
)

// History keeps statements that read tables apart from the others, so that a pool's pings do not
// push them out.
type History struct {
	log *zerolog.Logger

	mu           sync.Mutex
	lastID       int64
	running      map[int64]*Entry
	heavy, light ring
	held         heldTables
	totals       Totals
}

type ring struct {
	records []Record
	next    int
}

// add returns the record that the new one replaces, if any.
func (r *ring) add(record Record) (replaced Record) {
	if len(r.records) < historyLength {
		r.records = append(r.records, record)
		return replaced
	}
	replaced = r.records[r.next]
	r.records[r.next] = record
	r.next = (r.next + 1) % historyLength
	return replaced
}

func (r *Record) dropReport(reason string) {
	if r.Report != nil {
		r.Report = nil
		r.NoReport = reason
	}
}

// withoutSecrets returns a record as it may be shown. A plan and an error message can quote what the text hides.
func (r Record) withoutSecrets() Record {
	var withheld bool
	r.Text, withheld = shownText(r.Text, r.Error == nil || parses(r.Text), r.given)
	if withheld {
		r.dropReport("the statement may hold a secret")
	}
	if withheld && r.Error != nil {
		r.Error = pgerr.New(r.Error.Code, "the message is withheld, since the statement may hold a secret")
	}
	return r
}

func (h *History) add(record Record) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.running, record.ID)
	if record.UsesTables {
		h.held.add(&h.heavy, record)
	} else {
		h.light.add(record)
	}
	switch record.State {
	case Finished:
		h.totals.Finished++
	case Canceled:
		h.totals.Canceled++
	default:
		h.totals.Failed++
	}
	h.totals.Rows += record.Rows
	h.totals.Elapsed += record.Duration
	if bucket, _ := slices.BinarySearch(DurationBounds[:], record.Duration); bucket < len(DurationBounds) {
		h.totals.Durations[bucket]++
	}
}

// New returns an empty history, which writes a line to log as each statement ends. Its reports hold about tableBytes
// of tables' metadata at most.
func New(log *zerolog.Logger, tableBytes int64) *History {
	return &History{log: log, running: map[int64]*Entry{}, held: heldTables{uses: map[*catalog.TableInfo]int{}, most: tableBytes}}
}

// Open gives a statement its id, and lists it as running.
func (h *History) Open(e *Entry) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lastID++
	e.ID = h.lastID
	h.running[e.ID] = e
}

// Close records how a statement has ended, and logs it.
func (h *History) Close(e *Entry, err error) Record {
	record := e.record()
	record.State = Finished
	record.Command = e.Command
	record.UsesTables = e.UsesTables
	// A plan keeps its constants and temporary tables alive, outside any budget.
	if e.HoldsRows {
		record.dropReport("none is kept of a statement that reads the catalog or a temporary table, or computes a large constant")
	} else if len(e.Text)+e.parameterBytes > profiledBytes {
		record.dropReport("none is kept of a statement over 32 kB")
	}
	if err != nil {
		record.State = Failed
		record.Error = pgerr.From(err)
	}
	if err != nil && record.Error.Code == pgerr.QueryCanceled {
		record.State = Canceled
	}
	failure := record.Error
	record = record.withoutSecrets()
	if record.Report != nil {
		record.tables = e.Tables
	}
	h.add(record)
	h.logStatement(e, record, failure)
	return record
}

// Records lists the running and recent statements, newest first.
func (h *History) Records() []Record {
	h.mu.Lock()
	records := slices.Concat(h.heavy.records, h.light.records)
	ended := len(records)
	for _, e := range h.running {
		records = append(records, e.record())
	}
	h.mu.Unlock()
	for i := ended; i < len(records); i++ {
		records[i] = records[i].withoutSecrets()
	}
	slices.SortFunc(records, func(a, b Record) int { return cmp.Compare(b.ID, a.ID) })
	return records
}

// Totals returns the counters, apart from Sessions.
func (h *History) Totals() Totals {
	h.mu.Lock()
	defer h.mu.Unlock()
	totals := h.totals
	for _, e := range h.running {
		if e.record().State == Queued {
			totals.Queued++
		} else {
			totals.Running++
		}
	}
	return totals
}
