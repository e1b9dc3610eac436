package export

import (
	"context"
	"io"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

var parquetOptions = parquet.WriterOptions{Codec: "zstd", PageRows: 20_000, PageBytes: 1 << 20, DictionaryBytes: 1 << 20}

// parquetEncoder encodes rows as they come.
type parquetEncoder struct {
	file *parquet.Writer
	// err is the first from Append, which Flush reports.
	err error
}

func newParquetEncoder(out io.Writer, columns []types.Field) (_ *parquetEncoder, err error) {
	if len(columns) == 0 {
		return nil, pgerr.Unsupported("a Parquet file with no columns")
	}
	e := &parquetEncoder{}
	var fields []parquet.Field
	for _, column := range columns {
		fields = append(fields, parquetField(column.Name, column.Type))
	}
	e.file, err = parquet.NewWriter(out, fields, parquetOptions)
	return e, err
}

func parquetField(name string, t types.Type) parquet.Field {
	field := parquet.Field{Name: name, Type: t, Verbatim: true}
	if t.Kind == types.KindArray {
		field.Children = append(field.Children, parquetField(name, t.Element()))
	}
	for _, member := range t.Fields() {
		field.Children = append(field.Children, parquetField(member.Name, member.Type))
	}
	return field
}

func (e *parquetEncoder) Append(batch *vector.Batch) {
	if e.err == nil {
		e.err = e.file.Append(context.Background(), batch, 1)
	}
}

func (e *parquetEncoder) Flush() error {
	if e.err != nil {
		return e.err
	}
	return e.file.EndRowGroup(context.Background(), 1)
}

func (e *parquetEncoder) Finish() error {
	_, _, err := e.file.Finish(context.Background())
	return err
}

// Abandon has nothing to do, as a file with no footer cannot be read.
func (e *parquetEncoder) Abandon() error { return nil }
