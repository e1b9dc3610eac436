package catalog

import (
	"context"
	"sync"

	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/eval"
	"github.com/pggateway/pggateway/internal/compute/expr"
)

// Computed is a small table whose rows are made anew for each scan.
type Computed struct {
	TableName    Name
	TableColumns []Column
	// Kind is its NodeType.
	Kind string
	// Rows returns a value for each column of each row.
	Rows func(ctx context.Context) ([][]any, error)
}

// Name implements Relation.
func (t *Computed) Name() Name { return t.TableName }

// Columns implements Relation.
func (t *Computed) Columns() []Column { return t.TableColumns }

// Version implements Table.
func (t *Computed) Version() string { return "" }

// NodeType implements Table.
func (t *Computed) NodeType() string { return t.Kind }

// Scan implements Table.
func (t *Computed) Scan(ctx context.Context, request ScanRequest) (Scan, error) {
	rows, err := t.Rows(ctx)
	if err != nil {
		return nil, err
	}
	return NewSerialScan(request, func(_ context.Context, into *vector.Batch) error {
		into.Len = min(len(rows), vector.DefaultBatchSize)
		for i, column := range request.Columns {
			into.Columns[i].Reset(column.T, into.Len)
			for j, row := range rows[:into.Len] {
				into.Columns[i].Set(j, types.Descend(row[column.Index], column.Path))
			}
		}
		rows = rows[into.Len:]
		return nil
	}, nil), nil
}

// NewSerialScan returns a scan that applies a request's filter to the rows of a source that prunes
// nothing. fill resets a batch to the request's Columns of the next rows, or to no row at the end,
// and is never called concurrently. release may be nil.
func NewSerialScan(request ScanRequest, fill func(ctx context.Context, into *vector.Batch) error, release func()) Scan {
	return &serialScan{request: request, fill: fill, release: release}
}

type serialScan struct {
	request ScanRequest
	mu      sync.Mutex
	fill    func(context.Context, *vector.Batch) error
	release func()
}

func (s *serialScan) Close() {
	if s.release != nil {
		s.release()
	}
}

func (s *serialScan) NewReader() Reader {
	columns := make([]*expr.Column, len(s.request.Columns))
	for i, column := range s.request.Columns {
		columns[i] = column.Column
	}
	r := &serialReader{scan: s, all: vector.NewBatch(expr.Types(columns)), out: vector.NewBatch(expr.Types(columns[:s.request.Output]))}
	for _, condition := range s.request.Filter {
		r.filter = append(r.filter, eval.Compile(condition, columns, s.request.Env))
	}
	return r
}

type serialReader struct {
	scan     *serialScan
	filter   []*eval.Program
	all, out *vector.Batch
	rows     []uint32
}

func (r *serialReader) take(ctx context.Context) error {
	r.scan.mu.Lock()
	defer r.scan.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	return r.scan.fill(ctx, r.all)
}

func (r *serialReader) Next(ctx context.Context) (_ *vector.Batch, err error) {
	for {
		if err := r.take(ctx); err != nil || r.all.Len == 0 {
			return nil, err
		}
		if metrics := r.scan.request.Metrics; metrics != nil {
			metrics.Add(profile.RowsRead, int64(r.all.Len))
		}
		r.rows = vector.Sequence(r.rows[:0], 0, r.all.Len)
		for _, condition := range r.filter {
			if len(r.rows) > 0 {
				if r.rows, err = condition.Select(r.all, r.rows, r.rows[:0]); err != nil {
					return nil, err
				}
			}
		}
		if len(r.rows) > 0 {
			r.out.Gather(&vector.Batch{Len: r.all.Len, Columns: r.all.Columns[:len(r.out.Columns)]}, r.rows)
			return r.out, nil
		}
	}
}
