package catalog

import (
	"context"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/eval"
	"github.com/pggateway/pggateway/internal/expr"
	"github.com/pggateway/pggateway/internal/vector"
)

// ScanBatches serves a request from rows in memory. Each batch has a vector for every column of the
// table, which may be nil if the request does not read it.
func ScanBatches(request ScanRequest, batches []*vector.Batch) Scan {
	return &batchScan{request: request, batches: batches}
}

type batchScan struct {
	request ScanRequest
	batches []*vector.Batch
	taken   atomic.Int64
}

func (s *batchScan) Close() {}

func (s *batchScan) NewReader() Reader {
	layout := make([]*expr.Column, len(s.request.Columns))
	for i, column := range s.request.Columns {
		layout[i] = column.Column
	}
	r := &batchReader{batchScan: s, view: vector.NewBatch(expr.Types(layout)), out: vector.NewBatch(expr.Types(layout[:s.request.Output]))}
	for _, condition := range s.request.Filter {
		r.filters = append(r.filters, eval.Compile(condition, layout, s.request.Env))
	}
	return r
}

type batchReader struct {
	*batchScan
	filters   []*eval.Program
	source    *vector.Batch
	offset    int
	view, out *vector.Batch
	rows      []uint32
}

func (r *batchReader) Next(ctx context.Context) (_ *vector.Batch, err error) {
	for ctx.Err() == nil {
		if r.source == nil || r.offset == r.source.Len {
			next := int(r.taken.Add(1) - 1)
			if next >= len(r.batches) {
				return nil, nil
			}
			r.source, r.offset = r.batches[next], 0
			continue
		}
		r.show(r.offset, min(r.offset+max(r.request.BatchSize, 1), r.source.Len))
		r.offset += r.view.Len
		r.rows = vector.Sequence(r.rows[:0], 0, r.view.Len)
		for _, filter := range r.filters {
			if len(r.rows) == 0 {
				break
			} else if r.rows, err = filter.Select(r.view, r.rows, r.rows[:0]); err != nil {
				return nil, err
			}
		}
		if len(r.rows) > 0 {
			r.out.Gather(&vector.Batch{Len: r.view.Len, Columns: r.view.Columns[:r.request.Output]}, r.rows)
			return r.out, nil
		}
	}
	return nil, ctx.Err()
}

func (r *batchReader) show(from, to int) {
	r.view.Len = to - from
	for i, column := range r.request.Columns {
		whole, v := r.source.Columns[column.Index], r.view.Columns[i]
		if len(column.Path) == 0 {
			v.Slice(whole, from, to)
			continue
		}
		v.Reset(column.T, r.view.Len)
		for row := range v.Len {
			v.Set(row, Descend(whole.Value(from+row), column.Path))
		}
	}
}
