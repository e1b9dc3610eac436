package catalog

import (
	"context"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/compute/prune"
)

// ScanColumn ties a column of the query to one of the table.
type ScanColumn struct {
	*expr.Column
	// Index is the position in Table.Columns.
	Index int
	// Path, if any, descends from there through the fields of composites, by position.
	Path []int
}

// ScanRequest says what to read.
type ScanRequest struct {
	// Columns are all that the request mentions. Batches hold the first Output of them, in order;
	// the others are only for filtering.
	Columns []ScanColumn
	Output  int
	// Filter holds conditions that every row returned passes. One that can fail is evaluated only
	// for rows that pass all those before it.
	Filter []expr.Expr
	// JoinFilters are conditions that the scan may apply, or stop applying if they reject little:
	// a later join drops the rows that fail them.
	JoinFilters []expr.Expr
	// TopK, if set, lets the scan drop rows that sort after a boundary, and asks for the best first.
	TopK *TopK
	// HeadStart, if set, keeps the scan to one reader at first. A reader that may work long between two batches must check it.
	HeadStart *scheduler.HeadStart
	// Limit, if positive, hints that the reader will stop after about that many rows.
	Limit int64
	// DistinctOn, if set, says that the reader uses only these values of a row, and needs each combination only once.
	DistinctOn []expr.Expr

	// StaticPruning lets Filter skip zones. Join filters and the boundary prune regardless.
	StaticPruning bool
	DataCache     bool
	BatchSize     int
	// Threads is the most readers that will be opened.
	Threads int
	Env     function.Env
	Memory  *memory.Account
	Metrics *profile.Metrics
	// SpillDir is as in Resources.
	SpillDir string
	// Fetcher, if set, may hold bytes that Remote.FetchEarly has fetched for this scan. The scan closes it.
	Fetcher *storage.Fetcher
}

// Remote is a table whose files may be in an object store. Its other methods only save time, and so report no failure.
type Remote interface {
	Stored
	IsRemote() bool
	// LoadForPlanning brings into the cache what planning a join will read.
	LoadForPlanning(ctx context.Context)
	// FetchEarly fetches the first bytes that a scan will read, until that scan begins with the same Fetcher.
	FetchEarly(ctx context.Context, request ScanRequest)
}

// AsRemote returns nil unless a table's files are in an object store.
func AsRemote(table Table) Remote {
	if remote, ok := table.(Remote); ok && remote.IsRemote() {
		return remote
	}
	return nil
}

// TopK is a boundary as one scan sees it.
type TopK struct {
	Boundary *prune.Boundary
	// Keys are the first of the boundary's keys, written over the scan's columns. They may be any
	// expressions that are not volatile. If one fails for some row, the scan ignores that.
	Keys []expr.SortKey
	// Keep, if positive, promises that every row returned reaches an operator that wants only the
	// best Keep rows and their ties. The scan may then Tighten the boundary itself, whenever it
	// knows that so many rows pass Filter and sort at or before some values.
	Keep int64
	// OnlyOrders says that the boundary will never be set. Files and row groups come in order, and the pages of each as stored.
	OnlyOrders bool
}

// Scan is a read in progress, shared by the workers of a pipeline.
type Scan interface {
	// NewReader returns one worker's view. Together, the readers return each row once. A lone
	// reader with no TopK returns rows in the table's stored order.
	NewReader() Reader
	// Close releases the scan and settles its counters, once no reader is running.
	Close()
}

// Reader takes morsels from a Scan.
type Reader interface {
	// Next returns a batch with at least one row, valid until the next call, or nil at the end.
	// By the next call, the batch has been pushed through the whole pipeline.
	Next(ctx context.Context) (*vector.Batch, error)
}

// Drain passes consume all of a reader's batches.
func Drain(ctx context.Context, reader Reader, consume func(*vector.Batch) error) error {
	for {
		batch, err := reader.Next(ctx)
		if batch == nil || err != nil {
			return err
		}
		if err := consume(batch); err != nil {
			return err
		}
	}
}
