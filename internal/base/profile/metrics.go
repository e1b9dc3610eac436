package profile

import "sync/atomic"

// Counter is one of the numbers in a node's Metrics.
type Counter uint8

// The counters. Those before BoundaryUpdates belong to scans.
const (
	ManifestsTotal Counter = iota
	ManifestsRead
	DataFilesTotal
	DataFilesRead
	RowGroupsRead
	PagesRead
	RowsRead
	BytesRead
	TopNManifestsChecked
	TopNManifestsPruned
	TopNPartitionsChecked
	TopNPartitionsPruned
	TopNDataFilesChecked
	TopNDataFilesPruned
	TopNRowGroupsChecked
	TopNRowGroupsPruned
	TopNPagesChecked
	TopNPagesPruned
	StaticManifestsPruned
	StaticDataFilesPruned
	StaticRowGroupsPruned
	StaticPagesPruned
	JoinFilterManifestsPruned
	JoinFilterDataFilesPruned
	JoinFilterRowGroupsPruned
	JoinFilterPagesPruned
	PlanningManifestsRead
	BoundaryUpdates
	BoundarySends
	SpilledBytes
	BuildSideSwaps
	counterCount
)

var counterNames = [counterCount]string{
	ManifestsTotal:            "MANIFESTS_TOTAL",
	ManifestsRead:             "MANIFESTS_READ",
	DataFilesTotal:            "DATA_FILES_TOTAL",
	DataFilesRead:             "DATA_FILES_READ",
	RowGroupsRead:             "ROW_GROUPS_READ",
	PagesRead:                 "PAGES_READ",
	RowsRead:                  "ROWS_READ",
	BytesRead:                 "BYTES_READ",
	TopNManifestsChecked:      "TOPN_RUNTIME_MANIFESTS_CHECKED",
	TopNManifestsPruned:       "TOPN_RUNTIME_MANIFESTS_PRUNED",
	TopNPartitionsChecked:     "TOPN_RUNTIME_PARTITIONS_CHECKED",
	TopNPartitionsPruned:      "TOPN_RUNTIME_PARTITIONS_PRUNED",
	TopNDataFilesChecked:      "TOPN_RUNTIME_DATA_FILES_CHECKED",
	TopNDataFilesPruned:       "TOPN_RUNTIME_DATA_FILES_PRUNED",
	TopNRowGroupsChecked:      "TOPN_RUNTIME_ROW_GROUPS_CHECKED",
	TopNRowGroupsPruned:       "TOPN_RUNTIME_ROW_GROUPS_PRUNED",
	TopNPagesChecked:          "TOPN_RUNTIME_PAGES_CHECKED",
	TopNPagesPruned:           "TOPN_RUNTIME_PAGES_PRUNED",
	StaticManifestsPruned:     "STATIC_MANIFESTS_PRUNED",
	StaticDataFilesPruned:     "STATIC_DATA_FILES_PRUNED",
	StaticRowGroupsPruned:     "STATIC_ROW_GROUPS_PRUNED",
	StaticPagesPruned:         "STATIC_PAGES_PRUNED",
	JoinFilterManifestsPruned: "JOIN_FILTER_MANIFESTS_PRUNED",
	JoinFilterDataFilesPruned: "JOIN_FILTER_DATA_FILES_PRUNED",
	JoinFilterRowGroupsPruned: "JOIN_FILTER_ROW_GROUPS_PRUNED",
	JoinFilterPagesPruned:     "JOIN_FILTER_PAGES_PRUNED",
	PlanningManifestsRead:     "PLANNING_MANIFESTS_READ",
	BoundaryUpdates:           "TOPN_RUNTIME_PRODUCER_BOUNDARY_UPDATES",
	BoundarySends:             "TOPN_RUNTIME_PRODUCER_OOB_SENDS",
	SpilledBytes:              "SPILLED_BYTES",
	BuildSideSwaps:            "BUILD_SIDE_SWAPS",
}

// String returns the counter's key in a profile.
func (c Counter) String() string { return counterNames[c] }

// Metrics is one plan node's counters. It is safe for concurrent use.
type Metrics struct {
	counters   [counterCount]atomic.Int64
	held, peak atomic.Int64
}

// Add raises a counter.
func (m *Metrics) Add(c Counter, n int64) { m.counters[c].Add(n) }

// Get reads a counter.
func (m *Metrics) Get(c Counter) int64 { return m.counters[c].Load() }

// Hold counts memory that the node takes, or gives back if bytes is negative.
func (m *Metrics) Hold(bytes int64) {
	held := m.held.Add(bytes)
	for peak := m.peak.Load(); held > peak && !m.peak.CompareAndSwap(peak, held); {
		peak = m.peak.Load()
	}
}

// PeakMemory returns the most that the node has held.
func (m *Metrics) PeakMemory() int64 { return m.peak.Load() }
