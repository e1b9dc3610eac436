package export

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/parquet"
)

// column converts the vectors of one column, or of a part of one, to a portable type.
type column struct {
	// name is that of the whole column.
	name             string
	format           Format
	source, portable types.Type
	style            *types.Style
	children         []*column
	// out holds converted rows, and part some elements or a field of the source's.
	out, part vector.Vector
	text      []byte
}

// newColumn chooses the portable type. That is text for whatever the format has no type for.
func newColumn(name string, source types.Type, format Format, style *types.Style) (*column, error) {
	c := &column{name: name, format: format, source: source, portable: types.Text, style: style}
	switch source.Kind {
	case types.KindBool, types.KindInt2, types.KindInt4, types.KindInt8, types.KindFloat4, types.KindFloat8, types.KindBytea,
		types.KindUUID, types.KindDate, types.KindTime, types.KindTimestamp, types.KindTimestampTZ:
		c.portable = source.WithoutMod()
	case types.KindOID:
		c.portable = types.Int8
	case types.KindNumeric:
		// Parquet wants a scale from 0 to the precision, and PostgreSQL does not.
		precision, scale, declared := source.PrecisionScale()
		precision = max(precision, scale, precision-scale)
		if declared && precision <= types.MaxInt128Digits {
			c.portable = types.NumericOf(precision, max(scale, 0))
		}
	case types.KindInterval:
		// Parquet's own interval has neither a sign nor microseconds.
		if format == Arrow {
			c.portable = types.Interval
		}
	}
	if source.IsPlainArray() {
		element, err := newColumn(name, source.Element(), format, style)
		if err != nil {
			return nil, err
		}
		c.children = []*column{element}
		c.portable = types.ArrayOf(element.portable)
	}
	if len(source.Fields()) > 0 {
		return c, c.addFields()
	}
	return c, nil
}

func (c *column) addFields() error {
	fields := slices.Clone(c.source.Fields())
	for i, field := range fields {
		child, err := newColumn(c.name, field.Type, c.format, c.style)
		if err != nil {
			return err
		}
		c.children = append(c.children, child)
		fields[i].Type = child.portable
	}
	c.portable = types.RecordOf(fields)
	return c.format.checkNames(fields)
}

// convert returns the rows in the portable type, in its own layout. A numeric is scaled or long, at the type's scale.
// The result is valid until the next call, and while v is.
func (c *column) convert(v *vector.Vector) (_ *vector.Vector, err error) {
	switch kind := c.portable.Kind; {
	case c.portable.IsNested():
		return &c.out, c.convertNested(v)
	case kind == types.KindNumeric:
		return &c.out, c.convertNumerics(v)
	case kind == types.KindText && !c.source.IsCharacters():
		c.convertToText(v)
		return &c.out, nil
	case kind == types.KindInterval && v.Layout == types.LayoutEncoded:
		return &c.out, c.decodeIntervals(v)
	case kind == types.KindDate:
		err = c.checkRange(v, types.MinDate, types.MaxDate)
	case kind == types.KindTime:
		err = c.checkRange(v, 0, types.MicrosPerDay-1)
	case c.portable.IsTimestamp():
		err = c.checkRange(v, types.NegativeInfiniteTimestamp+1, types.InfiniteTimestamp-1)
	}
	c.out.Alias(v)
	c.out.Type = c.portable
	return &c.out, err
}

func (c *column) refuse(v *vector.Vector, row int) error {
	return pgerr.New(pgerr.NumericValueOutOfRange, "%s cannot hold the value %.100s in column %q of type %s",
		c.format, v.AppendText(nil, c.source, row, c.style), c.name, c.portable).
		WithHint("Cast the column to text, or replace the value, as with NULLIF.")
}

func (c *column) checkRange(v *vector.Vector, least, most int64) error {
	for row, value := range v.Ints[:v.Len] {
		if (value < least || value > most) && !v.IsNull(row) {
			return c.refuse(v, row)
		}
	}
	return nil
}

// resetLike prepares out for as many rows as v has, with the same NULLs.
func (c *column) resetLike(v *vector.Vector) {
	c.out.Reset(c.portable, v.Len)
	c.out.AddNulls(v.Valid)
}

func (c *column) convertToText(v *vector.Vector) {
	c.resetLike(v)
	for row := range v.Len {
		switch {
		case v.IsNull(row):
		case c.source.Kind == types.KindInterval:
			c.out.SetString(row, parquet.IntervalText(v.Duration(row)))
		default:
			c.text = v.AppendText(c.text[:0], c.source, row, c.style)
			c.out.SetBytes(row, c.text)
		}
	}
}

func (c *column) decodeIntervals(v *vector.Vector) error {
	c.resetLike(v)
	for row := range v.Len {
		if !v.IsNull(row) {
			c.out.SetDuration(row, v.Duration(row))
		}
		if c.out.Layout != types.LayoutDuration {
			return c.refuse(v, row)
		}
	}
	return nil
}

func (c *column) convertNumerics(v *vector.Vector) error {
	precision, scale, _ := c.portable.PrecisionScale()
	// These layouts hold no more than 38 digits, and no value of a declared type exceeds its precision.
	if (v.Layout == types.LayoutScaled || v.Layout == types.LayoutLong) && v.Scale == scale {
		c.out.Alias(v)
		c.out.Type = c.portable
		return nil
	}
	c.out.ResetAs(c.portable, types.LayoutLong, scale, v.Len)
	c.out.AddNulls(v.Valid)
	clear(c.out.Wides)
	for row := range v.Len {
		if v.IsNull(row) {
			continue
		}
		value := v.Decimal(row)
		fitted, err := value.Fit(precision, scale)
		if err != nil || !fitted.IsFinite() || fitted.Cmp(value) != 0 {
			return c.refuse(v, row)
		}
		c.out.Wides[row], _ = fitted.Int128() // The precision is at most 38.
	}
	return nil
}

func (c *column) convertNested(v *vector.Vector) error {
	if v.Layout == types.LayoutEncoded {
		var ok bool
		v, ok = v.Decoded(c.source, vector.AllRows(v.Len))
		if !ok {
			return pgerr.Unsupported("writing as %s an array that has several dimensions or does not start at 1, in column %q,", c.format, c.name).
				WithHint("Cast the column to text, or convert it with to_jsonb().")
		}
	}
	if c.portable.Kind == types.KindArray {
		c.out.Relist(c.portable, v)
		return c.children[0].convertInto(c.out.Children[0], v.AllElements(&c.part))
	}
	c.out.ResetStruct(c.portable, len(c.children), v.Len)
	c.out.AddNulls(v.Valid)
	for i, child := range c.children {
		member := new(vector.Vector)
		member.Member(child.source, v, i)
		if err := child.convertInto(c.out.Children[i], member); err != nil {
			return err
		}
	}
	return nil
}

func (c *column) convertInto(out, v *vector.Vector) error {
	converted, err := c.convert(v)
	out.Alias(converted)
	return err
}
