package iceberg

import (
	"context"
	"sync"

	"github.com/apache/iceberg-go"
	"github.com/bits-and-blooms/bitset"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
	"github.com/pggateway/pggateway/internal/data/parquet/scan"
)

// tableScan is the upper levels of a scan: runs of manifests, and in each manifest runs of files.
// They are nodes of a scan.Queue, so none is read before its turn.
type tableScan struct {
	table   *snapshotTable
	plan    *scan.Plan
	list    *manifest.List
	deletes *deleteIndex
	// deleted is nil if deletes is.
	deleted *deletedRows
	// subjects and summaries have an entry for each slot. Only the Judged ones are set.
	subjects  []manifest.Subject
	summaries []prune.Tree

	mu     sync.Mutex
	opened []*openManifest
}

// Scan implements catalog.Table.
func (t *snapshotTable) Scan(ctx context.Context, request catalog.ScanRequest) (catalog.Scan, error) {
	s, err := t.newScan(ctx, request)
	if err != nil {
		return nil, err
	}
	queue := s.plan.NewQueue(ctx, s.roots(), t.isRemote())
	queue.OnClose = s.close
	return queue, nil
}

func (s *tableScan) roots() []scan.Item {
	if len(s.list.Data) == 0 {
		return nil
	}
	return s.appendManifests(nil, s.plan.NewPruner(), s.plan.NewZone(), prune.Root(len(s.list.Data)))
}

func (s *tableScan) close() {
	s.countPartitions()
	if s.deleted != nil {
		s.deleted.close()
	}
}

func (v *version) isRemote() bool {
	return storage.IsRemote(v.Store.Resolve(v.Table.Location() + "/data"))
}

func (t *snapshotTable) requireReadable(request catalog.ScanRequest) error {
	for _, column := range request.Columns {
		if err := t.schema.Unreadable[column.Index]; err != nil {
			return err
		}
	}
	return nil
}

// scanWith returns a scan that can open the snapshot's files, but not yet judge them.
func (t *snapshotTable) scanWith(ctx context.Context, plan *scan.Plan) (s *tableScan, err error) {
	s = &tableScan{table: t, plan: plan}
	if s.list, err = t.list(ctx); err != nil {
		return nil, err
	}
	if s.deletes, err = t.deleteIndex(ctx, s.list); err != nil {
		return nil, err
	}
	if s.deletes != nil {
		s.deleted = newDeletedRows(s)
	}
	return s, nil
}

func (t *snapshotTable) newScan(ctx context.Context, request catalog.ScanRequest) (*tableScan, error) {
	if err := t.requireReadable(request); err != nil {
		return nil, err
	}
	s, err := t.scanWith(ctx, scan.NewPlan(request, t.caches))
	if err != nil {
		return nil, err
	}
	s.subjects = make([]manifest.Subject, len(request.Columns))
	s.summaries = make([]prune.Tree, len(request.Columns))
	for _, slot := range s.plan.Judged {
		s.subjects[slot] = t.subject(request.Columns[slot])
		if s.summaries[slot], err = t.manifests.Summaries(ctx, s.list, s.subjects[slot]); err != nil {
			return nil, err
		}
	}
	files, _ := s.list.Totals(0, len(s.list.Data))
	s.plan.Metrics.Add(profile.DataFilesTotal, files)
	s.plan.Metrics.Add(profile.ManifestsTotal, int64(len(s.list.Data)+len(s.list.Deletes)))
	s.plan.Metrics.Add(profile.ManifestsRead, int64(len(s.list.Deletes)))
	return s, nil
}

func (t *snapshotTable) subject(column catalog.ScanColumn) manifest.Subject {
	return manifest.Subject{Field: format.Member(t.fields[column.Index], column.Path), InStruct: len(column.Path) > 0}
}

// appendManifests appends a run of manifests, unless its bounds rule it out. zone is scratch space.
func (s *tableScan) appendManifests(items []scan.Item, p *scan.Pruner, zone prune.Zone, run prune.Run) []scan.Item {
	for _, slot := range s.plan.Judged {
		if tree := s.summaries[slot]; tree != nil {
			zone[slot] = tree.At(run)
		}
	}
	if fate := p.Test(zone); fate.Pruned() {
		files, _ := s.list.Totals(run.From, run.To)
		s.plan.CountPruned(scan.Manifests, fate, run.To-run.From)
		s.plan.CountPruned(scan.DataFiles, fate, int(files))
		return items
	}
	return append(items, scan.Item{Rank: p.Rank(zone), Place: scan.Place{int32(run.From)}, Node: manifestRun{s, run}})
}

type manifestRun struct {
	*tableScan
	prune.Run
}

func (n manifestRun) Open(ctx context.Context, p *scan.Pruner, _ scan.Place, items []scan.Item) ([]scan.Item, error) {
	zone := n.plan.NewZone()
	if !n.IsLeaf() {
		for child := range n.Children {
			items = n.appendManifests(items, p, zone, child)
		}
		return items, nil
	}
	n.plan.CountRanked(scan.Manifests, false, 1)
	n.plan.Metrics.Add(profile.ManifestsRead, 1)
	m, err := n.openManifest(ctx, n.From)
	if err != nil || len(m.Files) == 0 {
		return nil, err
	}
	items, _ = m.appendFiles(items, nil, p, zone, prune.Root(len(m.Files)))
	return items, nil
}

// Lose counts one partition for each manifest, which is all that can be told of one that is not read.
func (n manifestRun) Lose() {
	files, _ := n.list.Totals(n.From, n.To)
	n.plan.CountRanked(scan.Manifests, true, n.To-n.From)
	n.plan.CountRanked(scan.DataFiles, true, int(files))
	if n.table.info.PartitionSources != nil {
		n.plan.CountRanked(scan.Partitions, true, n.To-n.From)
	}
}

// openManifest is a manifest that a scan has read.
type openManifest struct {
	*tableScan
	*manifest.Entries
	index   int
	metrics []*manifest.Metrics
	// Under a boundary, read has the files that were opened and lost the runs that were not.
	read []int
	lost []prune.Run
}

func (s *tableScan) openManifest(ctx context.Context, index int) (m *openManifest, err error) {
	m = &openManifest{tableScan: s, index: index, metrics: make([]*manifest.Metrics, len(s.subjects))}
	source := &s.table.manifests
	stored := s.list.Data[index]
	if m.Entries, err = source.Read(ctx, stored); err != nil || len(m.Files) == 0 {
		return m, err
	}
	if files, _ := stored.Live(); files < 0 {
		s.plan.Metrics.Add(profile.DataFilesTotal, int64(len(m.Files)))
	}
	for _, slot := range s.plan.Judged {
		if m.metrics[slot], err = source.Metrics(ctx, m.Entries, s.subjects[slot]); err != nil {
			return nil, err
		}
	}
	if s.plan.TopK != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.opened = append(s.opened, m)
	}
	return m, nil
}

func (m *openManifest) fill(zone prune.Zone, run prune.Run) {
	for _, slot := range m.plan.Judged {
		zone[slot] = m.metrics[slot].At(run)
		if m.subjects[slot].ID == catalog.FileField && run.IsLeaf() {
			zone[slot] = prune.Only(m.Files[run.From].Path)
		}
	}
}

// appendFiles appends a run of files, unless its bounds rule it out, and what it guarantees a boundary.
func (m *openManifest) appendFiles(
	items []scan.Item,
	guarantees []prune.Guarantee,
	p *scan.Pruner,
	zone prune.Zone,
	run prune.Run,
) ([]scan.Item, []prune.Guarantee) {
	m.fill(zone, run)
	fate := p.Test(zone)
	if fate.Pruned() {
		m.plan.CountPruned(scan.DataFiles, fate, run.To-run.From)
		return items, guarantees
	}
	if m.deletes == nil || run.IsLeaf() && !m.deletes.touches(m.Files[run.From]) {
		guarantees = p.Vouch(guarantees, zone, fate, m.Rows(run.From, run.To))
	}
	return append(items, scan.Item{Rank: p.Rank(zone), Place: scan.Place{int32(m.index), int32(run.From)}, Node: fileRun{m, run}}), guarantees
}

type fileRun struct {
	*openManifest
	prune.Run
}

func (n fileRun) Open(ctx context.Context, p *scan.Pruner, at scan.Place, items []scan.Item) ([]scan.Item, error) {
	zone := n.plan.NewZone()
	if !n.IsLeaf() {
		var guarantees []prune.Guarantee
		for child := range n.Children {
			items, guarantees = n.appendFiles(items, guarantees, p, zone, child)
		}
		n.plan.Seed(guarantees)
		return items, nil
	}
	n.fill(zone, n.Run)
	if p.IsUnwanted(zone) {
		n.plan.CountPruned(scan.DataFiles, scan.PrunedByBoundary, 1)
		return items, nil
	}
	if n.plan.TopK != nil {
		n.plan.CountRanked(scan.DataFiles, false, 1)
		n.mu.Lock()
		n.read = append(n.read, n.From)
		n.mu.Unlock()
	}
	n.plan.Metrics.Add(profile.DataFilesRead, 1)
	file, err := n.openFile(ctx, n.Files[n.From])
	if err != nil {
		return nil, err
	}
	return p.AppendFile(items, file, zone, at), nil
}

func (n fileRun) Lose() {
	n.plan.CountRanked(scan.DataFiles, true, n.To-n.From)
	n.lost = append(n.lost, n.Run)
}

// countPartitions counts a partition as pruned if the boundary ruled out some of its files in a
// manifest, and none was read.
func (s *tableScan) countPartitions() {
	for _, m := range s.opened {
		if s.table.manifests.Specs[m.Files[0].SpecID].IsUnpartitioned() {
			continue
		}
		seen := make([]bool, m.Partitions)
		count := func(partitions []int32) (n int) {
			for _, partition := range partitions {
				if !seen[partition] {
					seen[partition], n = true, n+1
				}
			}
			return n
		}
		for _, file := range m.read {
			s.plan.CountRanked(scan.Partitions, false, count(m.Partition[file:file+1]))
		}
		for _, run := range m.lost {
			s.plan.CountRanked(scan.Partitions, true, count(m.Partition[run.From:run.To]))
		}
	}
}

// openFile reads a data file's footer and deletes, and finds the scan's columns in it.
func (s *tableScan) openFile(ctx context.Context, f *manifest.File) (file *scan.File, err error) {
	t := s.table
	if file, err = t.openParquet(ctx, s.plan, f, s.likelyRanges(f)...); err != nil {
		return nil, err
	}
	file.Inputs = make([]scan.Input, len(s.plan.Columns))
	for slot, column := range s.plan.Columns {
		if file.Inputs[slot], err = t.bind(f, file.Footer, t.fields[column.Index], column.Path); err != nil {
			return nil, err
		}
	}
	if s.deleted != nil {
		file.Deleted, err = s.deleted.of(ctx, f, *file)
	}
	return file, err
}

// planAside returns a plan with which to open one file that is read apart from a scan's own rows.
func (v *version) planAside(dataCache bool) *scan.Plan {
	return scan.NewPlan(catalog.ScanRequest{DataCache: dataCache}, v.caches)
}

func (v *version) openParquet(ctx context.Context, plan *scan.Plan, f *manifest.File, likely ...storage.Range) (*scan.File, error) {
	handle := f.Open(ctx, v.manifests.Store)
	if f.Format != iceberg.ParquetFile {
		return nil, pgerr.Unsupported("the %s file %q", f.Format, handle.Location()).WithHint("Only Parquet files can be read.")
	}
	file, err := plan.OpenFile(ctx, handle, f.Size, f.Stamp(handle.Location()), likely)
	if err != nil {
		return nil, err
	}
	if file.Footer.Rows != f.Rows {
		return nil, pgerr.New(
			pgerr.DataCorrupted,
			"Parquet file %q has %d rows where its manifest records %d",
			handle.Location(),
			file.Footer.Rows,
			f.Rows,
		)
	}
	return file, nil
}

// bind finds a field's values in a file: by field id, else in an identity partition, else by the
// name mapping, else in its default.
func (v *version) bind(f *manifest.File, footer *parquet.Footer, field *parquet.Field, path []int) (scan.Input, error) {
	switch field.ID {
	case catalog.FileField:
		return scan.Constant(f.Path), nil
	case catalog.PositionField:
		return scan.Position(), nil
	}
	if node := footer.Root.Child(field); node == nil || !node.HasID() {
		member := format.Member(field, path)
		if stored, ok := f.IdentityValue(v.manifests.Specs[f.SpecID], member); ok {
			value, err := member.FromStored(stored)
			return scan.Constant(value), err
		}
	}
	input, _, err := scan.Bind(footer, field, path)
	switch {
	case f.FirstRowID == nil:
	case field.ID == catalog.RowIDField:
		input = input.OrElse(*f.FirstRowID, 1)
	case field.ID == catalog.SequenceField:
		input = input.OrElse(f.Sequence, 0)
	}
	return input, err
}

// scanFiles reads some of the snapshot's files, less the further rows that gone marks in each.
func (t *snapshotTable) scanFiles(
	ctx context.Context, request catalog.ScanRequest, files []*manifest.File, gone map[string]*bitset.BitSet,
) (catalog.Scan, error) {
	s, err := t.newScan(ctx, request)
	if err != nil {
		return nil, err
	}
	roots := make([]scan.Item, len(files))
	for i, f := range files {
		roots[i] = scan.Item{Place: scan.Place{0, int32(i)}, Node: chosenFile{s, f, gone[f.Path]}}
	}
	queue := s.plan.NewQueue(ctx, roots, t.isRemote())
	queue.OnClose = s.close
	return queue, nil
}

type chosenFile struct {
	*tableScan
	file *manifest.File
	gone *bitset.BitSet
}

func (n chosenFile) Open(ctx context.Context, p *scan.Pruner, at scan.Place, items []scan.Item) ([]scan.Item, error) {
	file, err := n.openFile(ctx, n.file)
	if err != nil {
		return nil, err
	}
	if n.gone != nil {
		file.Deleted = n.gone.Union(bitset.From(file.Deleted)).Words()
	}
	return p.AppendFile(items, file, n.plan.NewZone(), at), nil
}

func (chosenFile) Lose() {}
