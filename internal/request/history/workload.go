package history

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// Query is what it takes to bind a query again.
type Query struct {
	Tree *pg.SelectStmt
	// Database is the connection's, and Setting gives its settings.
	Database       string
	Setting        func(name string) string
	ParameterTypes []types.Type
	Parameters     []any
}

// Example is a query that has finished once or more. It has literals, and so never leaves memory.
type Example struct {
	// Query has the parameters of the last run.
	Query
	// ID is that of its first run, and Text is the client's, which may hold other statements too.
	ID         int64
	User, Text string
	Runs       int64
	// Databases are those of its tables.
	Databases []string
	// Plain is how long the quickest run that used no Reflection took, and Reads are the scans of the last such run.
	// They are zero if there was none.
	Plain time.Duration
	Reads []Read
}

// Read is what one scan did.
type Read struct {
	Table    catalog.Name
	Snapshot int64
	// Rows were read, and Returned of them were wanted.
	Rows, Returned int64
}

// Workload has the queries of stored tables that have run most recently. It is safe for concurrent use.
type Workload struct {
	mu       sync.Mutex
	examples *simplelru.LRU[exampleKey, *Example]
	// runs counts the queries that have read each database.
	runs map[string]int64
}

// exampleKey relies on the parser, which gives one tree for one text.
type exampleKey struct {
	tree                             *pg.SelectStmt
	user, database, zone, searchPath string
}

// NewWorkload returns an empty one.
func NewWorkload() *Workload {
	examples, _ := simplelru.NewLRU[exampleKey, *Example](historyLength, nil) // Only a size of 0 fails.
	return &Workload{examples: examples, runs: map[string]int64{}}
}

// Add counts a statement that has finished, if it is a query whose plan the history keeps. It returns the Reflections that
// served it, and the query's Plain.
func (w *Workload) Add(record Record, q Query) (served []catalog.Name, plain time.Duration) {
	if q.Tree == nil || record.State != Finished || record.Report == nil || len(record.tables) == 0 {
		return nil, 0
	}
	report := record.Report()
	for _, candidate := range report.Plan.Candidates {
		if candidate.Chosen {
			served = append(served, candidate.Name)
		}
	}
	var reads []Read
	plan.Walk(report.Plan.Root, func(n plan.Node) {
		if scan, isScan := n.(*plan.Scan); isScan {
			reads = appendRead(reads, scan, report.Profile[n])
		}
	})
	w.mu.Lock()
	defer w.mu.Unlock()
	key := exampleKey{q.Tree, record.User, q.Database, q.Setting("timezone"), q.Setting("search_path")}
	example, isKnown := w.examples.Get(key)
	if !isKnown {
		example = &Example{ID: record.ID, User: record.User, Text: record.Text}
		w.examples.Add(key, example)
	}
	example.Query = q
	example.Runs++
	for _, read := range reads {
		if !slices.Contains(example.Databases, read.Table.Database) {
			example.Databases = append(slices.Clip(example.Databases), read.Table.Database)
		}
	}
	for _, database := range example.Databases {
		w.runs[database]++
	}
	if served == nil {
		example.Plain = min(cmp.Or(example.Plain, record.Duration), record.Duration)
		example.Reads = reads
	}
	return served, example.Plain
}

func appendRead(reads []Read, scan *plan.Scan, actual *profile.Node) []Read {
	table, isStored := scan.Table.(catalog.Stored)
	if !isStored {
		return reads
	}
	read := Read{Table: table.Name(), Snapshot: table.Info().SnapshotID, Rows: actual.Get(profile.RowsRead), Returned: actual.Rows.Load()}
	switch {
	case scan.TopK != nil && scan.TopK.Keep > 0:
		read.Returned = min(read.Returned, scan.TopK.Keep)
	case scan.JoinFilters != nil && scan.TopK == nil:
		read.Returned = read.Rows // The rows that a join's filter has dropped say nothing of the scan's own conditions.
	}
	return append(reads, read)
}

// Runs counts the queries that have read a database.
func (w *Workload) Runs(database string) int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.runs[database]
}

// Examples lists the queries that read a database, from the one that ran longest ago.
func (w *Workload) Examples(database string) (examples []Example) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, example := range w.examples.Values() {
		if slices.Contains(example.Databases, database) {
			examples = append(examples, *example)
		}
	}
	return examples
}
