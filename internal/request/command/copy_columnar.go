package command

import (
	"context"

	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/data/export"
	"github.com/pggateway/pggateway/internal/data/files"
	"github.com/pggateway/pggateway/internal/planning/plan"
	"github.com/pggateway/pggateway/internal/request/query"
	"github.com/pggateway/pggateway/internal/request/rowformat"
)

// copyColumnsTo is COPY TO as Arrow or Parquet. To the protocol, both are binary.
func copyColumnsTo(
	ctx context.Context,
	s *Context,
	planned *plan.Plan,
	columns []rowformat.Column,
	format export.Format,
) (rows int64, err error) {
	out, err := s.Client.CopyOut(true, len(columns))
	if err != nil {
		return 0, err
	}
	writer, err := export.NewWriter(out, format, rowformat.Fields(columns), s.Style(), s.Memory)
	if err != nil {
		return 0, err
	}
	defer writer.Close()
	err = s.Queries.Run(ctx, planned, func(batch *vector.Batch) error {
		rows += int64(batch.Len)
		return writer.Write(batch)
	})
	if err == nil {
		err = writer.Finish()
	}
	if err != nil {
		return rows, err
	}
	return rows, out.Close()
}

// copyColumnsFrom is COPY FROM as Arrow or Parquet. listed has the places of the columns that the data has.
func copyColumnsFrom(ctx context.Context, s *Context, table catalog.Relation, listed []int, format export.Format) (rows int64, err error) {
	options := catalog.WriteOptions{Resources: s.Resources()}
	_, options.Columns = files.Targets(table)
	writer, err := s.Tx.Write(ctx, table.Name(), options)
	if err != nil {
		return 0, err
	}
	defer writer.Close()
	in, err := s.Client.CopyIn(true, len(listed))
	if err != nil {
		return 0, err
	}
	s.ReleaseTurn() // The client sets the pace from here.
	upload := files.Upload{IsParquet: format == export.Parquet, Table: table, Listed: listed, Resources: s.Resources(), Notice: s.Notice}
	upload.Defaults = query.NewDefaults(ctx, s.Context).Fill
	err = upload.Read(ctx, in, func(batch *vector.Batch) error {
		rows += int64(batch.Len)
		return writer.Append(ctx, batch)
	})
	if err != nil {
		return 0, err
	}
	return rows, writer.Finish(ctx)
}
