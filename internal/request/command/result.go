package command

import (
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/kept"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/rowformat"
	"github.com/pggateway/pggateway/internal/request/statement"
)

// Result holds the rows that a command's latest run has returned. They wait here so that none is sent for a run that
// fails or is made again.
type Result struct {
	store *kept.Store
	rows  *kept.Rows
	// batch is the one that is being taken, from offset on, and next is the number of the following one.
	batch        *vector.Batch
	offset, next int
}

// reset discards the rows, and returns the store for those of a new run.
func (r *Result) reset(s *Context) *kept.Store {
	r.Close()
	r.store = kept.NewStore(s.Server.Memory, s.Server.TempDir)
	return r.store
}

// Close discards the rows. It may be called again, and on nil.
func (r *Result) Close() {
	if r != nil && r.store != nil {
		r.store.Close()
		*r = Result{}
	}
}

// Fits reports whether the rows have the types of some columns.
func (r *Result) Fits(columns []rowformat.Column) bool {
	return slices.EqualFunc(r.rows.Columns(), columns, func(a catalog.Column, b rowformat.Column) bool { return a.Type.Equal(b.Type) })
}

// Take emits the next rows, up to limit of them if that is positive, and counts them.
func (r *Result) Take(limit int64, emit statement.Emit) (taken int64, err error) {
	for r.rows != nil && (limit <= 0 || taken < limit) {
		if r.batch == nil || r.offset == r.batch.Len {
			if r.next == r.rows.Batches() {
				r.Close()
				break
			}
			if r.batch, err = r.rows.Batch(r.next); err != nil {
				return taken, err
			}
			r.offset = 0
			r.next++
		}
		n := r.batch.Len - r.offset
		if limit > 0 {
			n = int(min(int64(n), limit-taken))
		}
		part := emptyLike(r.batch)
		part.Slice(r.batch, r.offset, r.offset+n)
		r.offset += n
		taken += int64(n)
		if err := emit(part); err != nil {
			return taken, err
		}
	}
	return taken, nil
}

func emptyLike(model *vector.Batch) *vector.Batch {
	empty := &vector.Batch{}
	for _, column := range model.Columns {
		empty.Columns = append(empty.Columns, vector.New(column.Type))
	}
	return empty
}

// gathered returns a new batch of some rows.
func gathered(b *vector.Batch, rows []uint32) *vector.Batch {
	part := emptyLike(b)
	part.Gather(b, rows)
	return part
}

// queryOrChange binds the query of a statement such as COPY or CREATE TABLE AS. If that Modifies, it is carried out,
// and the plan reads the rows that it has returned, which last until the result is closed. isStored is as in binder.Step.
func queryOrChange(ctx context.Context, s *Context, node *pg.Node, isStored bool, result *Result) (*plan.Plan, error) {
	b := query.Binder(ctx, s.Context)
	if !Modifies(node) {
		return b.Query(node.GetSelectStmt())
	}
	steps, err := bindSteps(ctx, s, b, node, result.reset(s))
	if err != nil {
		return nil, err
	}
	main := mainStep(steps)
	main.IsStored = isStored
	if _, err := runSteps(ctx, s, steps); err != nil {
		return nil, err
	}
	s.Entry.HoldsRows = true
	reading := &plan.Plan{}
	scan := &plan.Scan{Table: main.Result, Output: len(main.Result.Columns())}
	for i, column := range main.Result.Columns() {
		read := catalog.ScanColumn{Column: reading.IDs.NewColumn(column.Name, column.Type), Index: i}
		scan.Reads = append(scan.Reads, read)
		reading.Outputs = append(reading.Outputs, plan.Output{Name: column.Name, Column: read.Column})
	}
	reading.Root = scan
	return reading, nil
}
