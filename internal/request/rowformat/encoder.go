package rowformat

import (
	"encoding/binary"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// Encoder writes values in the protocol's formats, straight from their vectors.
type Encoder struct {
	style  *types.Style
	binary []bool
	fields []field
}

type field struct {
	*vector.Vector
	t    types.Type
	form form
}

// form is the way in which one column of one batch is written.
type form uint8

const (
	verbatim form = iota
	integerText
	anyText
	intBinary
	anyBinary
)

// NewEncoder returns an encoder for the columns. inBinary has an entry for each, or is nil for text.
func NewEncoder(columns []Column, inBinary []bool, style *types.Style) *Encoder {
	e := &Encoder{style: style, binary: inBinary, fields: make([]field, len(columns))}
	for i, column := range columns {
		e.fields[i].t = column.Type
	}
	return e
}

// Load makes a batch the one whose rows are written.
func (e *Encoder) Load(batch *vector.Batch) {
	for i := range e.fields {
		f := &e.fields[i]
		f.Vector = batch.Columns[i]
		f.form = formOf(f.t, f.Layout, e.binary != nil && e.binary[i])
	}
}

func formOf(t types.Type, layout types.Layout, inBinary bool) form {
	switch {
	case t.Category() == types.CategoryString:
		return verbatim
	case inBinary && layout == types.LayoutInt:
		return intBinary
	case inBinary:
		return anyBinary
	case t.IsInteger():
		return integerText
	}
	return anyText
}

// AppendRow appends the count of fields and each field after its length, as in a DataRow message
// and in binary COPY.
func (e *Encoder) AppendRow(dst []byte, row int) []byte {
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(e.fields)))
	for i := range e.fields {
		f := &e.fields[i]
		dst = append(dst, 0xff, 0xff, 0xff, 0xff)
		if !f.IsNull(row) {
			start := len(dst)
			dst = f.append(dst, row, e.style)
			binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
		}
	}
	return dst
}

// Transcode converts the characters of a row that AppendRow wrote to a client's encoding.
func (e *Encoder) Transcode(row []byte, encoding *types.Encoding) ([]byte, error) {
	written := make([]types.Type, len(e.fields))
	for i, f := range e.fields {
		written[i] = types.Text
		if e.binary != nil && e.binary[i] {
			written[i] = f.t
		}
	}
	return types.ConvertRow(written, row, encoding.FromUTF8)
}

func (f *field) append(dst []byte, row int, style *types.Style) []byte {
	switch f.form {
	case verbatim:
		return append(dst, f.String(row)...)
	case integerText:
		return types.AppendScaled(dst, f.Ints[row], 0)
	case intBinary:
		return types.AppendBinaryInt(dst, f.t, f.Ints[row])
	case anyBinary:
		return f.AppendBinary(dst, f.t, row)
	}
	return f.AppendText(dst, f.t, row, style)
}
