package parquet

import (
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// declare turns a page of stored values, none of them NULL, into values of the field's declared type.
// Filters and caches then see only declared values.
func (c *Column) declare(p *Page) error {
	field := c.declared
	switch field.Type.Kind {
	case types.KindInt2, types.KindOID:
		for i := range p.Rows {
			if err := field.Declared.checkRange(p.Int(i)); err != nil {
				return field.unfit(err)
			}
		}
		return nil
	case types.KindNumeric, types.KindInterval:
		return declareValues(field, p)
	case types.KindBpchar, types.KindJSONB:
		return rewriteStrings(field, p)
	}
	for i := range p.Rows {
		if _, err := field.Declared.readString(p.String(i)); err != nil {
			return field.unfit(err)
		}
	}
	return nil
}

func declareValues(field *Field, p *Page) error {
	stored := new(vector.Vector)
	values := new(vector.Vector)
	p.Slice(stored, field.Declared.Stored, 0, p.Rows)
	values.Reset(field.Type, p.Rows)
	for i := range p.Rows {
		if field.Type.Kind == types.KindInterval {
			if err := values.SetText(i, stored.String(i), nil); err != nil {
				return field.unfit(err)
			}
			continue
		}
		digits, scale, fits := stored.Long(i)
		switch {
		case !field.Declared.Trimmed:
			values.CopyDecimal(i, stored, i)
		case fits:
			digits, scale = digits.Trim(scale)
			values.SetLong(i, digits, scale)
		default:
			values.SetDecimal(i, stored.Decimal(i).Trim())
		}
	}
	values.Narrow()
	*p = Page{Rows: p.Rows, Values: values, buffers: p.buffers}
	return nil
}

func rewriteStrings(field *Field, p *Page) error {
	text := make([]byte, 0, len(p.Text))
	offsets := make([]uint32, p.Rows+1)
	for i := range p.Rows {
		s, err := field.Declared.readString(p.String(i))
		if err != nil {
			return field.unfit(err)
		}
		if len(text)+len(s) > maxPageBytes {
			return errPageSize
		}
		text = append(text, s...)
		offsets[i+1] = uint32(len(text))
	}
	p.Text = text
	p.Offsets = offsets
	p.Gap = 0
	return nil
}
