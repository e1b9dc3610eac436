package scan

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// AppendFile appends those of a file's row groups that may hold a row that passes. outer is what
// the table knows of the file.
func (p *Pruner) AppendFile(children []Item, file *File, outer prune.Zone, at Place) []Item {
	groups := p.RowGroups(file, outer)
	if file.first != nil {
		if file.isUseUnknown {
			var used int64
			for _, g := range groups {
				used += g.storedBytes()
			}
			p.plan.noteUnused(file.first.Extents[0].Length(), used)
		}
		file.uses = new(atomic.Int32)
		file.uses.Store(int32(len(groups) + 1))
		defer file.release()
	}
	for _, g := range groups {
		at[2] = int32(g.index)
		item := Item{Rank: g.Rank, Place: at, Node: groupNode{p.plan, g}}
		if file.Storage.Remote() && file.first == nil {
			item.bytes = g.storedBytes()
		}
		children = append(children, item)
	}
	return children
}

type groupNode struct {
	plan  *Plan
	group *RowGroup
}

func (n groupNode) Open(ctx context.Context, p *Pruner, at Place, children []Item) ([]Item, error) {
	n.plan.CountRanked(RowGroups, false, 1)
	morsels, err := p.Open(ctx, n.group)
	if len(morsels) == 0 {
		n.group.release()
	}
	for _, m := range morsels {
		at[3] = int32(m.from)
		children = append(children, Item{Rank: m.Rank, Place: at, morsel: m})
	}
	return children, err
}

func (n groupNode) Lose() {
	n.plan.CountRanked(RowGroups, true, 1)
	n.group.release()
}

func (p *Plan) countMorsel(m Morsel, lost bool) {
	if m.IsPage {
		p.CountRanked(Pages, lost, 1)
	}
}

// ReadAll passes consume every row of some inputs of one file, in order. fields gives their types.
func ReadAll(ctx context.Context, file *File, fields []*parquet.Field, consume func(*vector.Batch) error) error {
	request := catalog.ScanRequest{Output: len(fields)}
	for i, field := range fields {
		request.Columns = append(request.Columns, catalog.ScanColumn{Column: &expr.Column{ID: expr.ColumnID(i), T: field.Type}})
	}
	plan := NewPlan(request, storage.Caches{})
	// The file's bytes remain those of the scan that opened it.
	borrowed := *file
	borrowed.first = nil
	roots := plan.NewPruner().AppendFile(nil, &borrowed, plan.NewZone(), Place{})
	return plan.NewQueue(ctx, roots, false).Drain(ctx, consume)
}

// ReadFields is ReadAll for top-level fields of a file that has not been opened. It fails if the
// file lacks one that is Required.
func ReadFields(ctx context.Context, handle storage.File, size int64, fields []*parquet.Field, consume func(*vector.Batch) error) error {
	file := &File{Storage: handle, Inputs: make([]Input, len(fields))}
	defer handle.Close()
	var err error
	if file.Footer, err = parquet.ReadFooter(ctx, nil, &handle, size, handle.Location()); err != nil {
		return err
	}
	for i, field := range fields {
		var found bool
		if file.Inputs[i], found, err = Bind(file.Footer, field, nil); err != nil {
			return err
		}
		if !found && field.Required {
			return parquet.Corrupt(handle.Location(), fmt.Errorf("it lacks column %q", field.Name))
		}
	}
	return ReadAll(ctx, file, fields, consume)
}
