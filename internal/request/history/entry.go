package history

import (
	"cmp"
	"sync"
	"time"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/explain"
)

// Entry is a statement that is under way. The statement's own goroutine sets its fields. Its methods are safe for concurrent use.
type Entry struct {
	ID         int64
	PID        int32
	User, Text string
	Command    string
	Started    time.Time
	Memory     *memory.Account
	// UsesTables is set once the statement is known to touch stored tables.
	UsesTables bool
	// Tables are the stored ones that it reads.
	Tables []*catalog.TableInfo
	// HoldsRows is set if its plan holds a table in memory, or a large value.
	HoldsRows bool
	// IsLent is set if it reads, through a view, what its role may not. Its errors and its profile must then show none of that.
	IsLent bool
	// IsByColumns is set if its role may read only some columns of a table. The path of a file may show the others.
	IsByColumns bool
	// IsRepeat is set if it reuses a plan that depends on nothing, as a pool's pings do.
	IsRepeat bool

	// Query is set if it is a SELECT.
	Query Query

	// parameterBytes is the size of the parameters, which its plan holds.
	parameterBytes int

	mu sync.Mutex
	// state is empty until it is first set, which means Running.
	state      State
	rows       int64
	hasWritten bool
	given      given
	report     func() explain.Report
}

// SetState says how far the statement has got.
func (e *Entry) SetState(state State) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.state = state
}

// SetRows says how many rows the statement has written.
func (e *Entry) SetRows(n int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.rows = n
	e.hasWritten = true
}

// AddRows counts rows that the statement has returned.
func (e *Entry) AddRows(n int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.rows += n
}

// SetReport offers what the statement's plan has done. report is called only on demand, from any
// goroutine, while the plan runs or long after.
func (e *Entry) SetReport(report func() explain.Report) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.report = report
}

// Report returns what the statement's last plan has done. found is false if it has run none.
func (e *Entry) Report() (_ explain.Report, found bool) {
	report := e.record().Report
	if report == nil {
		return explain.Report{}, false
	}
	return report(), true
}

func (e *Entry) record() Record {
	e.mu.Lock()
	defer e.mu.Unlock()
	return Record{
		ID: e.ID, PID: e.PID, User: e.User, Text: e.Text, State: cmp.Or(e.state, Running), Started: e.Started,
		Duration: time.Since(e.Started), Rows: e.rows, PeakMemory: e.Memory.Peak(), Report: e.report, given: e.given,
		HasWritten: e.hasWritten,
	}
}
