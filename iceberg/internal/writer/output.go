package writer

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// output is all the files of one write. They are kept only if all are complete.
type output struct {
	ctx     context.Context
	table   *Table
	columns []types.Type
	id      string
	memory  *memory.Account
	threads int
	// encoders is the most series that are written at once.
	encoders int
	// A row group aims to take no more than groupBytes in its file, and takes no more than groupMemory before that.
	groupBytes, groupMemory int64

	all     []*series
	uploads uploads
	// cancel ends ctx, and so the uploads.
	cancel context.CancelFunc
	// heldBytes is how much of the table's HoldBytes the sinks have asked for.
	heldBytes atomic.Int64
}

func newOutput(ctx context.Context, table *Table, resources catalog.Resources) *output {
	// Each encoder should have this much of the quarter of the memory that they share.
	const usualGroupMemory = 32 << 20
	o := &output{table: table, id: format.NewFileID(table.UUID), memory: resources.Memory, threads: max(resources.Threads, 1)}
	o.ctx, o.cancel = context.WithCancel(ctx)
	o.uploads.memory = resources.Memory
	for _, field := range table.Fields {
		o.columns = append(o.columns, field.Type)
	}
	shared := o.memory.Limit() / 4
	// One more than there are threads keeps them busy while a file is being stored.
	o.encoders = int(min(int64(o.threads+1), max(shared/usualGroupMemory, 2)))
	o.groupBytes = int64(table.Options.RowGroupBytes)
	o.groupMemory = min(shared/int64(o.encoders), max(2*o.groupBytes, usualGroupMemory))
	return o
}

func (o *output) newSeries(template manifest.File) *series {
	s := &series{output: o, template: template, number: len(o.all)}
	o.all = append(o.all, s)
	return s
}

// each runs n tasks, each of which writes to a series of its own.
func (o *output) each(n int, work func(ctx context.Context, task int) error) error {
	return scheduler.Each(o.ctx, o.encoders, n, func(ctx context.Context, _, task int) error { return work(ctx, task) })
}

// finish completes the files and returns them, in the order of their series.
func (o *output) finish() (written []*manifest.File, _ error) {
	open := slices.DeleteFunc(slices.Clone(o.all), func(s *series) bool { return s.sink == nil })
	if err := o.each(len(open), func(_ context.Context, i int) error { return open[i].endFile(max(1, o.threads/len(open))) }); err != nil {
		return nil, err
	}
	if err := o.uploads.wait(); err != nil {
		return nil, err
	}
	for _, s := range o.all {
		written = append(written, s.written...)
	}
	o.all = nil
	return written, nil
}

// close removes the files, unless finish has returned them.
func (o *output) close() {
	o.cancel()
	_ = o.uploads.wait() // Their files are removed below.
	var stored []string
	for _, s := range o.all {
		stored = append(stored, s.abort()...)
	}
	o.table.Store.Discard(context.WithoutCancel(o.ctx), stored)
	o.all = nil
}
