package export

import (
	"io"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

var parquetOptions = parquet.WriterOptions{Codec: "zstd", PageRows: 20_000, PageBytes: 1 << 20, DictionaryBytes: 1 << 20}

// parquetEncoder holds the rows of a row group until it is written.
type parquetEncoder struct {
	file  *parquet.Writer
	group vector.Batch
}

func newParquetEncoder(out io.Writer, columns []types.Field) (_ *parquetEncoder, err error) {
	if len(columns) == 0 {
		return nil, pgerr.Unsupported("a Parquet file with no columns")
	}
	e := &parquetEncoder{}
	var fields []parquet.Field
	for _, column := range columns {
		fields = append(fields, parquetField(column.Name, column.Type))
		e.group.Columns = append(e.group.Columns, vector.New(column.Type))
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

func (e *parquetEncoder) Append(batch *vector.Batch) { e.group.Retain(batch, nil) }

func (e *parquetEncoder) Flush() error {
	defer e.group.Clear()
	return e.file.WriteRowGroup(&e.group)
}

func (e *parquetEncoder) Finish() error {
	if e.file.Size() == 0 { // A file needs a row group, even an empty one.
		if err := e.Flush(); err != nil {
			return err
		}
	}
	_, _, err := e.file.Finish()
	return err
}

// Abandon has nothing to do, as a file with no footer cannot be read.
func (e *parquetEncoder) Abandon() error { return nil }
