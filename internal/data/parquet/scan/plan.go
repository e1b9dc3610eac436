package scan

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// A window is the run of rows that a Reader filters at once. It is long enough to fill batches under a selective
// filter, and short enough that its decoded pages stay in the processor's cache. The short length is used when the
// reader may stop at any moment. Very wide rows get shorter windows still.
const (
	longWindow  = 32 << 10
	shortWindow = 4 << 10
)

// Plan is what the readers of one scan share. A slot is a position in the request's Columns.
type Plan struct {
	catalog.ScanRequest
	// Judged lists the slots whose bounds are needed for pruning.
	Judged []int

	caches  storage.Caches
	columns []*expr.Column
	// conditions are the filter's conjuncts and then the join filters'.
	conditions []condition
	required   int
	keySlots   []int
	window     int
	// bytesKind names, in the cache, bytes that were fetched for these columns.
	bytesKind func() string
	// isEarly marks a plan that only fetches, for a scan whose turn has not come.
	isEarly bool
	// isWide is set once a scan that may stop early has shown that it does not.
	isWide atomic.Bool
	// unusedBytes is what noteUnused has recorded.
	unusedBytes atomic.Int64
}

// NewPlan prepares a request.
func NewPlan(request catalog.ScanRequest, caches storage.Caches) *Plan {
	p := &Plan{ScanRequest: request, caches: caches, window: longWindow}
	if !p.DataCache {
		p.caches.Data = nil
	}
	if p.BatchSize <= 0 {
		p.BatchSize = vector.DefaultBatchSize
	}
	if p.Metrics == nil {
		p.Metrics = new(profile.Metrics)
	}
	if p.Fetcher == nil {
		p.Fetcher = storage.NewFetcher(p.Memory)
	}
	p.bytesKind = sync.OnceValue(p.describeBytes)
	if p.Limit > 0 && p.Limit < longWindow {
		p.window = shortWindow
	}
	for _, column := range request.Columns {
		p.columns = append(p.columns, column.Column)
	}
	p.conditions = p.describe(nil, request.Filter...)
	p.required = len(p.conditions)
	p.conditions = p.describe(p.conditions, request.JoinFilters...)
	for i := range p.conditions {
		if p.prunesBy(i) {
			p.Judged = union(p.Judged, p.conditions[i].slots)
		}
	}
	for _, value := range p.DistinctOn {
		p.Judged = union(p.Judged, p.slots(value))
	}
	if p.TopK != nil {
		for _, key := range p.TopK.Keys {
			p.keySlots = union(p.keySlots, p.slots(key.Expr))
		}
		p.Judged = union(p.Judged, p.keySlots)
	}
	return p
}

func (p *Plan) describeBytes() string {
	kind := "bytes"
	for _, column := range p.Columns {
		kind += fmt.Sprint(" ", column.Index, column.Path)
	}
	return kind
}

// hasBoundary reports whether the scan's order comes with a boundary that may rule out zones.
func (p *Plan) hasBoundary() bool { return p.TopK != nil && !p.TopK.OnlyOrders }

// mayStopEarly reports whether the scan may end after a few of its rows.
func (p *Plan) mayStopEarly() bool { return p.hasBoundary() || p.Limit > 0 && p.Limit <= longWindow }

func (p *Plan) prunesBy(condition int) bool { return p.StaticPruning || condition >= p.required }

func (p *Plan) slots(e expr.Expr) (slots []int) {
	expr.EachColumn(e, func(column *expr.Column) {
		slot := slices.IndexFunc(p.columns, func(c *expr.Column) bool { return c.ID == column.ID })
		slots = union(slots, []int{slot})
	})
	return slots
}

func union(set, more []int) []int {
	for _, slot := range more {
		if !slices.Contains(set, slot) {
			set = append(set, slot)
		}
	}
	return set
}

// Cutoff returns the state of the boundary, or nil.
func (p *Plan) Cutoff() *prune.Cutoff {
	if p.TopK == nil {
		return nil
	}
	return p.TopK.Boundary.Load()
}

// Loses reports whether the boundary has ruled out a zone of the given rank.
func (p *Plan) Loses(rank prune.Rank) bool {
	return p.TopK != nil && rank.Loses(p.Cutoff(), p.TopK.Keys)
}

// File is a Parquet file, tied to a plan's slots.
type File struct {
	// Storage is a handle that has not been read from. Each user reads from a copy.
	Storage storage.File
	Footer  *parquet.Footer
	// Inputs says where each slot's values come from.
	Inputs []Input
	// Deleted has a bit set for each row that is gone, and may be shorter than the file.
	Deleted []uint64

	// first is set if pages were fetched with the footer. uses counts the row groups that still need them.
	first *storage.Fetch
	uses  *atomic.Int32
	// isUseUnknown says that only the footer tells how much of the file the scan reads.
	isUseUnknown bool
}

type inputKind uint8

const (
	constantInput inputKind = iota
	storedInput
	nestedInput
	positionInput
	inheritedInput
)

// Input is the source of one slot's values in one file.
type Input struct {
	kind   inputKind
	value  any
	column parquet.Column
	node   *parquet.Node
	field  *parquet.Field
	// path leads from a nested field to the member that is wanted.
	path      []int
	inherited *inherited
}

// Constant returns an input with one value, perhaps NULL, in every row.
func Constant(value any) Input { return Input{value: value} }

// Position returns an input that numbers a file's rows from 0.
func Position() Input { return Input{kind: positionInput} }

// OrElse returns an input of integers that replaces each NULL of this one by first + step × the row's position. This
// input must be a stored column or a constant NULL. It is how rows inherit Iceberg's row ids and sequence numbers.
func (in Input) OrElse(first, step int64) Input {
	in.inherited = &inherited{stored: in.kind == storedInput, first: first, step: step}
	in.kind = inheritedInput
	return in
}

type inherited struct {
	stored      bool
	first, step int64
}

// Bind finds a top-level field, or the member of it at path, in a file. A field that the file lacks
// takes its default; found says whether the file has the top-level one.
func Bind(footer *parquet.Footer, field *parquet.Field, path []int) (input Input, found bool, err error) {
	node := footer.Root.Child(field)
	if node == nil {
		return Constant(types.Descend(field.Default, path)), false, nil
	}
	for i, step := range path {
		member := &field.Children[step]
		child := node.Child(member)
		if child == nil && member.Default == nil {
			return Constant(nil), true, nil
		}
		if child == nil {
			// The default holds only where the struct is not NULL.
			return Input{kind: nestedInput, node: node, field: field, path: path[i:]}, true, nil
		}
		node, field = child, member
	}
	if field.IsNested() {
		return Input{kind: nestedInput, node: node, field: field}, true, nil
	}
	input.kind = storedInput
	input.column, err = footer.Column(node, field)
	return input, true, err
}
