package files

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/csv"
	"github.com/pggateway/pggateway/internal/data/parquet/scan"
)

// Table is a foreign table: the files that a path had at one moment.
type Table struct {
	// Definition is how the catalog stores it.
	Definition *catalog.View
	options    map[string]string
	set        *Set
	// columns are the definition's, and after them their exact twins.
	columns []catalog.Column
	// unlisted is why the files could not be listed. It fails a scan, and not DROP or a look at the columns.
	unlisted error
}

// NewTable lists a path's files into an empty set.
func NewTable(ctx context.Context, definition *catalog.View, options map[string]string, set *Set, path string, search Search) *Table {
	t := &Table{Definition: definition, options: options, set: set, columns: slices.Clone(definition.ViewColumns)}
	t.unlisted = set.Add(ctx, path, search)
	t.addTwins(ctx)
	return t
}

// Options returns those that the table was created with.
func (t *Table) Options() map[string]string { return t.options }

// Name implements catalog.Relation.
func (t *Table) Name() catalog.Name { return t.Definition.ViewName }

// Columns implements catalog.Relation.
func (t *Table) Columns() []catalog.Column { return t.columns }

// NodeType implements catalog.Table.
func (t *Table) NodeType() string { return "Foreign Scan" }

// Version implements catalog.Table, from the files' identities.
func (t *Table) Version() string {
	if t.unlisted != nil {
		return ""
	}
	hash := sha256.New()
	for _, f := range t.set.files {
		hash.Write([]byte(f.identity() + "\x00"))
	}
	return fmt.Sprintf("%s/%x", t.Definition.Version, hash.Sum(nil)[:16])
}

// fillZone gives the columns that come from folders their values for a file.
func (t *Table) fillZone(zone prune.Zone, f *file, columns []catalog.ScanColumn) error {
	for slot, c := range columns {
		if column := t.Columns()[c.Index]; slices.Contains(t.set.keys, csv.PlainName(column.Name)) {
			value, err := t.set.constant(f, column)
			if err != nil {
				return err
			}
			zone[slot] = prune.Only(types.Descend(value, c.Path))
		}
	}
	return nil
}

// Past these limits, the rows of further files are estimated from their size.
const surveyedBytes, surveyedObjects = 64 << 20, 4

// Zones implements catalog.Zoned. It must open files to count their rows, and promises no count.
func (t *Table) Zones(ctx context.Context, columns []catalog.ScanColumn, visit func(*catalog.Zone) bool) error {
	const inexact, usualRowBytes = 1e-9, 100
	zone := catalog.Zone{
		Kind:    catalog.File,
		Files:   1,
		Deleted: inexact,
		Bounds:  make(prune.Zone, len(columns)),
		Sizes:   make([]catalog.ColumnSize, len(columns)),
	}
	t.set.surveyAhead(ctx, t.set.files[:min(t.set.Len(), surveyedObjects)])
	bytes := int64(usualRowBytes)
	rows := int64(1)
	spent := int64(0)
	for i, f := range t.set.files {
		zone.Rows = int64(float64(f.size) * float64(rows) / float64(bytes))
		cost := f.size
		if strings.HasPrefix(extension(f.path), ".parq") {
			cost = min(cost, 16<<10)
		}
		spent += cost
		// An object's survey costs a round trip, so the first few stand for the rest.
		if spent <= surveyedBytes && (f.object == nil || i < surveyedObjects) {
			if v, err := t.set.survey(ctx, f); err == nil {
				zone.Rows = v.rows
				bytes = bytes + f.size
				rows = rows + v.rows
			}
		}
		if err := t.fillZone(zone.Bounds, f, columns); err != nil {
			return err
		}
		for i := range zone.Sizes {
			zone.Sizes[i] = catalog.ColumnSize{Bytes: f.size / int64(len(t.Columns())), Nulls: -1}
		}
		visit(&zone)
	}
	return cmp.Or(t.unlisted, ctx.Err())
}

// Scan implements catalog.Table. Folders' values prune files, and Parquet files prune as a table's do.
func (t *Table) Scan(ctx context.Context, request catalog.ScanRequest) (catalog.Scan, error) {
	if t.unlisted != nil {
		return nil, t.unlisted
	}
	plan := scan.NewPlan(request, t.set.Caches)
	pruner := plan.NewPruner()
	plan.Metrics.Add(profile.DataFilesTotal, int64(len(t.set.files)))
	var items []scan.Item
	var kept []*file
	for i, f := range t.set.files {
		zone := plan.NewZone()
		if err := t.fillZone(zone, f, request.Columns); err != nil {
			return nil, err
		}
		if fate := pruner.Test(zone); fate.Pruned() {
			plan.CountPruned(scan.DataFiles, fate, 1)
			continue
		}
		kept = append(kept, f)
		items = append(items, scan.Item{Rank: pruner.Rank(zone), Place: scan.Place{0, int32(i)}, Node: parquetNode{t, plan, f, zone}})
	}
	if len(kept) == 0 {
		return plan.NewQueue(ctx, nil, false), nil
	}
	first, err := t.set.survey(ctx, kept[0])
	if err != nil {
		return nil, err
	}
	if first.format == formatParquet {
		return plan.NewQueue(ctx, items, t.set.hasObjects()), nil
	}
	s := &textScan{table: t, plan: plan, files: kept}
	return catalog.NewSerialScan(request, s.fill, s.close), nil
}

// open surveys a file and binds the table's columns to it. A column named by a key=value folder takes its value from
// the folder, and never from the file.
func (t *Table) open(ctx context.Context, f *file, plan *scan.Plan, isParquet bool) (*binding, error) {
	plan.Metrics.Add(profile.DataFilesRead, 1)
	v, err := t.set.survey(ctx, f)
	if err != nil || v.names == nil {
		return nil, err
	}
	if (v.format == formatParquet) != isParquet {
		return nil, f.fail(pgerr.Unsupported("a foreign table of both Parquet and other files"))
	}
	b, err := t.set.bind(v, t.Definition.ViewColumns)
	if err != nil {
		return nil, err
	}
	t.set.tellNotices(v)
	for i, column := range b.columns {
		switch {
		case slices.Contains(t.set.keys, csv.PlainName(column.Name)):
			b.sources[i] = -1
			if b.constants[i], err = t.set.constant(f, column); err != nil {
				return nil, err
			}
		case b.sources[i] < 0 && v.format == formatCSV:
			return nil, b.errHeader()
		case b.sources[i] < 0 && v.fields != nil:
			t.set.notice("%s has no column %q, which is read as NULL", f.path, column.Name)
		}
	}
	if !b.hasSource() {
		return nil, f.fail(pgerr.New(pgerr.UndefinedColumn, "it has none of the table's columns, but %s", strings.Join(v.names, ", ")))
	}
	return b, nil
}

type parquetNode struct {
	table *Table
	plan  *scan.Plan
	file  *file
	zone  prune.Zone
}

func (n parquetNode) Open(ctx context.Context, p *scan.Pruner, at scan.Place, items []scan.Item) ([]scan.Item, error) {
	n.plan.CountRanked(scan.DataFiles, false, 1)
	b, err := n.table.open(ctx, n.file, n.plan, true)
	if b == nil {
		return nil, err
	}
	file := &scan.File{Storage: b.handle(ctx), Footer: b.footer, Inputs: make([]scan.Input, len(n.plan.Columns))}
	for slot, column := range n.plan.Columns {
		if file.Inputs[slot], err = n.table.input(ctx, b, column); err != nil {
			return nil, b.fail(err)
		}
	}
	return p.AppendFile(items, file, n.zone, at), nil
}

func (n parquetNode) Lose() { n.plan.CountRanked(scan.DataFiles, true, 1) }

// batchReader gives a file's rows. fill resets a batch to the next ones, of which there are none at the end.
type batchReader interface {
	fill(into *vector.Batch) error
	close()
}

// textScan reads text or Arrow files one after another.
type textScan struct {
	table  *Table
	plan   *scan.Plan
	files  []*file
	reader batchReader
	whole  *vector.Batch
}

func (s *textScan) close() {
	if s.reader != nil {
		s.reader.close()
		s.reader = nil
	}
}

func (s *textScan) openNext(ctx context.Context) error {
	s.table.set.fetchAhead(ctx, s.files)
	all, err := s.table.open(ctx, s.files[0], s.plan, false)
	s.files = s.files[1:]
	if all == nil {
		return err
	}
	s.plan.Metrics.Add(profile.BytesRead, all.size)
	b := &binding{survey: all.survey}
	s.whole = &vector.Batch{}
	for _, c := range s.plan.Columns {
		b.columns = append(b.columns, all.columns[c.Index])
		b.sources = append(b.sources, all.sources[c.Index])
		b.constants = append(b.constants, all.constants[c.Index])
		s.whole.Columns = append(s.whole.Columns, vector.New(all.columns[c.Index].Type))
	}
	var reader batchReader
	if b.format == formatArrow {
		reader, err = s.table.set.openArrow(ctx, b, s.plan.Memory)
	} else {
		// The file outlives the call of whichever worker opens it. Each batch checks its own context.
		reader, err = s.table.set.openText(context.WithoutCancel(ctx), b, s.table.set.merge([]*survey{b.survey}), s.plan.Threads, s.plan.Memory)
	}
	if err == nil {
		s.reader = reader
	}
	return err
}

func (s *textScan) fill(ctx context.Context, into *vector.Batch) error {
	for into.Len = 0; into.Len == 0 && (s.reader != nil || len(s.files) > 0); {
		if s.reader == nil {
			if err := s.openNext(ctx); err != nil {
				return err
			}
			continue
		}
		if err := s.reader.fill(s.whole); err != nil {
			return err
		}
		into.Len = s.whole.Len
		if into.Len == 0 {
			s.close()
		}
	}
	for slot, c := range s.plan.Columns {
		if into.Len == 0 {
			break
		}
		var member vector.Vector
		member.Member(c.T, s.whole.Columns[slot], c.Path...)
		into.Columns[slot].Reset(c.T, 0)
		into.Columns[slot].Append(&member, nil)
	}
	return nil
}
