package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"sync"
	"time"

	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"

	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/data/analysis"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// A table's statistics are renewed once a tenth of its rows has changed. So most commits do nothing but compare two
// counts, and the others do work in proportion to the rows that were written since the last time. If only appends came
// between, just their rows are read, and merged into the earlier sketches and sample.
//
// The renewal is a commit of its own, after the one that made it due, which it can therefore neither fail nor hold up
// for others. It describes one snapshot, and stays true of that whatever is committed meanwhile.
const (
	staleShare = 10
	// A table of fewer rows than smallRows waits until it has doubled. Even a tiny one waits for a commit of fewestAtOnce
	// rows, or for fewestInAll from smaller commits.
	smallRows, fewestAtOnce, fewestInAll = 1000, 4, 100

	// The writer itself reads up to readPerChanged rows for each that it changed, or else up to quickRows in quickFiles.
	// More is left to upkeep.
	readPerChanged        = 4
	quickRows, quickFiles = 100_000, 128

	// retryPause is how long small commits do not try again after a renewal that did not happen.
	retryPause = time.Minute
)

// renewal is a table whose statistics are stale after a commit, and how many of its rows that changed.
type renewal struct {
	name    catalog.Name
	table   uuid.UUID
	changed int64
}

// keepsStatistics reports whether the table's are renewed without ANALYZE.
func (v *version) keepsStatistics() bool {
	return v.snapshot != nil && v.properties.GetBool(catalog.AutoAnalyze, true)
}

// hasStaleStatistics reports whether they should be renewed, given how many rows are known to have just changed.
func (v *version) hasStaleStatistics(changed int64) bool {
	_, now := summaryOf(v.snapshot)
	_, then := summaryOf(v.analyzedSnapshot())
	var difference int64
	for _, key := range []string{totalRecords, "total-position-deletes", "total-equality-deletes"} {
		difference += max(total(now, key)-total(then, key), total(then, key)-total(now, key))
	}
	rows := total(then, totalRecords)
	enough := max(rows/staleShare, min(rows, smallRows))
	return changed >= max(enough, fewestAtOnce) || difference >= max(enough, fewestInAll)
}

// analyzedSnapshot returns the one whose statistics are in use, or nil.
func (v *version) analyzedSnapshot() *table.Snapshot {
	if file := v.statisticsFile(v.snapshot); file != nil {
		return v.Table.SnapshotByID(file.SnapshotID)
	}
	return nil
}

// renewals lists those that are due, once the transaction has committed.
func (x *transaction) renewals() (due []renewal) {
	for name, changed := range x.ledger.changedRows {
		p := x.relations[name]
		if p == nil || p.now.Table == nil {
			continue
		}
		v := x.catalog.version(p.now)
		r := renewal{name: name, table: v.UUID(), changed: changed}
		if v.keepsStatistics() && v.hasStaleStatistics(changed) && !x.catalog.setbacks.holdsBack(r) {
			due = append(due, r)
		}
	}
	return due
}

// setbacks remembers the renewals that did not happen, so that a table's every commit does not pay for another try.
type setbacks struct {
	mu sync.Mutex
	// last has the latest of each table.
	last map[uuid.UUID]setback
}

type setback struct {
	at      time.Time
	changed int64
}

// holdsBack reports whether a renewal comes soon after one that did not happen, and after no larger a commit.
func (s *setbacks) holdsBack(r renewal) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	last, found := s.last[r.table]
	return found && time.Since(last.at) < retryPause && r.changed <= 2*last.changed && r.changed < quickRows
}

func (s *setbacks) add(r renewal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last == nil {
		s.last = map[uuid.UUID]setback{}
	}
	maps.DeleteFunc(s.last, func(_ uuid.UUID, old setback) bool { return time.Since(old.at) >= retryPause })
	s.last[r.table] = setback{at: time.Now(), changed: r.changed}
}

// renewAfterCommit renews a table's statistics if that takes little beside what was written, and otherwise leaves it to upkeep.
// It returns no error, as the rows are committed and statistics are only advice.
func (c *Catalog) renewAfterCommit(ctx context.Context, r renewal, resources catalog.Resources) {
	isAffordable := func(v *version, rows, files int64) bool {
		if rows <= readPerChanged*r.changed || rows <= quickRows && files <= quickFiles {
			return true
		}
		if v.hasOwnStatistics() {
			c.upkeep.noticeStale(r.name)
		}
		return false
	}
	err := scheduler.Protect(func() error { return c.renew(ctx, r.name, resources, isAffordable) })
	if errors.Is(err, errClaimed) {
		c.upkeep.noticeStale(r.name)
	}
	if err != nil {
		c.setbacks.add(r)
	}
}

func (v *version) hasOwnStatistics() bool {
	file := v.statisticsFile(v.snapshot)
	return file != nil && isOwnStatistics(file)
}

// errNotAnalyzed says that a table was too large to read, or has no column that could have statistics.
var errNotAnalyzed = errors.New("the table was not analyzed")

// readLimit reports whether a renewal may read so many of a table's rows, in so many files.
type readLimit func(v *version, rows, files int64) bool

func readAny(*version, int64, int64) bool { return true }

// renew gives a table's current snapshot statistics, unless it has them.
func (c *Catalog) renew(ctx context.Context, name catalog.Name, resources catalog.Resources, mayRead readLimit) error {
	x := &transaction{catalog: c}
	x.ledger.resources = resources
	defer x.Rollback(ctx)
	_, v, err := x.findTable(ctx, name)
	if err != nil || !v.keepsStatistics() || snapshotID(v.analyzedSnapshot()) == v.snapshot.SnapshotID {
		return err
	}
	t := v.table(name)
	if c.claims.olderThan(name, drainPatience) {
		return errClaimed
	}
	statistics, err := t.analyze(ctx, resources, mayRead)
	if statistics == nil || len(statistics.Sketches) == 0 {
		return cmp.Or(err, errNotAnalyzed)
	}
	if err := x.SetStatistics(ctx, t, statistics); err != nil {
		return err
	}
	// As a compaction does, this gives way to a transaction that any commit would fail.
	open := c.claims.close(ctx, name)
	defer open()
	patient, cancel := context.WithTimeout(ctx, claimPatience)
	defer cancel()
	if x.AwaitTurn(patient) != nil {
		return errClaimed
	}
	return x.commitUnclaimed(ctx, name)
}

// analyze returns the table's statistics, or nil if mayRead refuses.
func (t *snapshotTable) analyze(ctx context.Context, resources catalog.Resources, mayRead readLimit) (*catalog.Statistics, error) {
	if file := t.statisticsFile(t.snapshot); file != nil && t.canExtend(file) {
		_, then := summaryOf(t.Table.SnapshotByID(file.SnapshotID))
		rows := t.info.Rows - total(then, totalRecords)
		if !mayRead(t.version, rows, max(t.info.Files-total(then, totalDataFiles), t.commitsSince(file))) {
			return nil, nil
		}
		if statistics, err := t.extend(ctx, file, resources); statistics != nil || ctx.Err() != nil {
			return statistics, err
		}
	}
	if _, isCounted := t.info.Summary[totalRecords]; !isCounted || !mayRead(t.version, t.info.Rows, t.info.Files) {
		return nil, nil
	}
	return analysis.Analyze(ctx, t, analysis.Quick, resources)
}

// commitsSince returns how many snapshots have followed that of a file, or 0 in format version 1.
func (t *snapshotTable) commitsSince(file *table.StatisticsFile) int64 {
	return t.snapshot.SequenceNumber - file.BlobMetadata[0].SequenceNumber
}

// canExtend reports whether a file is ours, and was made with the columns that the table has now.
func (t *snapshotTable) canExtend(file *table.StatisticsFile) bool {
	return samplePlace(file) != nil && file.BlobMetadata[0].Properties[schemaProperty] == strconv.Itoa(t.schema.Source.ID)
}

// extend merges the rows that were appended since a statistics file into it. The result is nil if anything else has
// changed the rows, or the file cannot be read.
func (t *snapshotTable) extend(ctx context.Context, file *table.StatisticsFile, resources catalog.Resources) (*catalog.Statistics, error) {
	appended, err := t.AppendedSince(ctx, file.SnapshotID)
	if appended == nil {
		return nil, err
	}
	sketches, err := t.readSketches(ctx, file)
	if err != nil {
		return nil, fmt.Errorf("could not read %s: %w", file.StatisticsPath, err)
	}
	earlier := &catalog.Statistics{Sketches: sketches}
	earlier.Sample = func(ctx context.Context) (*catalog.Sample, error) {
		return t.openSample(ctx, file, t.storedSampleColumn)
	}
	return analysis.Extend(ctx, earlier, appended.(catalog.Stored), resources)
}
