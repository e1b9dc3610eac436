package iceberg

import (
	"context"
	"slices"
	"sync"

	"github.com/bits-and-blooms/bitset"

	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet/scan"
)

// changeScan reads a changeTable. For each leap it opens only the data files that one side lacks, or whose deletes differ.
type changeScan struct {
	*changeTable
	plan *scan.Plan

	mu    sync.Mutex
	sides []*tableScan
}

// Scan implements catalog.Table.
func (c *changeTable) Scan(ctx context.Context, request catalog.ScanRequest) (catalog.Scan, error) {
	if err := c.last.requireReadable(request); err != nil {
		return nil, err
	}
	s := &changeScan{changeTable: c, plan: scan.NewPlan(request, c.last.caches)}
	roots := make([]scan.Item, len(c.leaps))
	for i, l := range c.leaps {
		roots[i] = scan.Item{Place: scan.Place{int32(i)}, Node: leapNode{s, l}}
	}
	queue := s.plan.NewQueue(ctx, roots, c.last.isRemote())
	queue.OnClose = func() {
		for _, opened := range s.sides {
			opened.close()
		}
	}
	return queue, nil
}

// openSide returns a scan of a snapshot with the columns of the changes.
func (s *changeScan) openSide(ctx context.Context, of side) (*tableScan, error) {
	t := newTable(s.last.version, s.last.name, of.snapshot, s.last.schema)
	t.version = of.version
	for i := range changeFields {
		t.fields = append(t.fields, &changeFields[i])
	}
	opened, err := t.scanWith(ctx, s.plan)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sides = append(s.sides, opened)
	return opened, nil
}

type leapNode struct {
	*changeScan
	leap
}

func (n leapNode) Open(ctx context.Context, _ *scan.Pruner, at scan.Place, items []scan.Item) ([]scan.Item, error) {
	before, err := n.openSide(ctx, n.before)
	if err != nil {
		return nil, err
	}
	after, err := n.openSide(ctx, n.after)
	if err != nil {
		return nil, err
	}
	old, err := before.filesUnlike(ctx, after)
	if err != nil {
		return nil, err
	}
	now, err := after.filesUnlike(ctx, before)
	if err != nil {
		return nil, err
	}
	id := snapshotID(n.after.snapshot)
	files := slices.Concat(
		differingFiles(changedFile{has: before, lacks: after, change: catalog.Deleted, snapshot: id}, old, now),
		differingFiles(changedFile{has: after, lacks: before, change: catalog.Inserted, snapshot: id}, now, old))
	n.plan.Metrics.Add(profile.DataFilesTotal, int64(len(files)))
	for i, file := range files {
		items = append(items, scan.Item{Place: scan.Place{at[0], int32(i)}, Node: file})
	}
	return items, nil
}

func (leapNode) Lose() {}

// filesUnlike returns the data files whose rows may be other ones in another snapshot. If the two have the same deletes,
// those are only in the manifests that the other lacks.
func (s *tableScan) filesUnlike(ctx context.Context, other *tableScan) ([]*manifest.File, error) {
	manifests := s.list.Data
	samePath := func(a, b *manifest.Manifest) bool { return a.FilePath() == b.FilePath() }
	if slices.EqualFunc(s.list.Deletes, other.list.Deletes, samePath) {
		isShared := map[string]bool{}
		for _, m := range other.list.Data {
			isShared[m.FilePath()] = true
		}
		manifests = slices.DeleteFunc(slices.Clone(manifests), func(m *manifest.Manifest) bool { return isShared[m.FilePath()] })
	}
	return s.table.manifests.Files(ctx, manifests)
}

// changedFile is the rows of a data file that one side of a leap has, and the other lacks.
type changedFile struct {
	has, lacks *tableScan
	// file is the data file, and twin is the same on the other side, if that has it.
	file, twin *manifest.File
	change     string
	snapshot   int64
}

// differingFiles returns a copy of model for each file that is not among others, or has other deletes there.
func differingFiles(model changedFile, files, others []*manifest.File) (differing []changedFile) {
	twins := make(map[fileEntry]*manifest.File, len(others))
	for _, f := range others {
		twins[entryOf(f)] = f
	}
	for _, f := range files {
		model.file = f
		model.twin = twins[entryOf(f)]
		if model.twin == nil ||
			model.lacks.deletes.touches(model.twin) && !slices.Equal(model.has.deletesOf(f), model.lacks.deletesOf(model.twin)) {
			differing = append(differing, model)
		}
	}
	return differing
}

func (s *tableScan) deletesOf(f *manifest.File) []string {
	return s.deletes.find(f).appendNames(nil, s.table.stampOf)
}

func (n changedFile) Open(ctx context.Context, p *scan.Pruner, at scan.Place, items []scan.Item) ([]scan.Item, error) {
	plan := n.has.plan
	file, err := n.has.openFile(ctx, n.file)
	if err != nil {
		return nil, err
	}
	if n.twin != nil {
		lacking, err := n.lacks.deleted.of(ctx, n.twin, *file)
		if err != nil {
			return nil, err
		}
		unwanted := bitset.From(lacking).Difference(bitset.From(file.Deleted))
		if unwanted.None() {
			return items, nil
		}
		file.Deleted = unwanted.FlipRange(0, uint(n.file.Rows)).Words()
	}
	plan.Metrics.Add(profile.DataFilesRead, 1)
	for slot, column := range plan.Columns {
		switch n.has.table.fields[column.Index] {
		case &changeFields[0]:
			file.Inputs[slot] = scan.Constant(n.change)
		case &changeFields[1]:
			file.Inputs[slot] = scan.Constant(n.snapshot)
		}
	}
	return p.AppendFile(items, file, plan.NewZone(), at), nil
}

func (changedFile) Lose() {}
