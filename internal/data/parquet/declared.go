package parquet

import (
	"unicode/utf8"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/prune"
)

// Declaration describes a primitive field whose declared type is stored as another type: smallint as integer, or jsonb
// as text. Other engines know only the stored type, so they may write values that are invalid for the declared type,
// such as 70000 in a smallint. Reading converts or refuses each value.
type Declaration struct {
	Type, Stored types.Type
	// Trimmed marks a numeric that is rounded to the stored scale, and read without trailing zeros.
	// Any other numeric reads with the stored scale, and takes no value that has more digits.
	Trimmed bool
}

// StoredType returns the type of a primitive field's values in a file.
func (f *Field) StoredType() types.Type {
	if f.Declared != nil {
		return f.Declared.Stored
	}
	return f.Type
}

// converts reports whether reading must convert or check the stored values.
func (f *Field) converts() bool { return f.Declared != nil && !f.Verbatim }

// comparesAsStored reports whether the declared values compare as the stored ones do. jsonb and interval do not: as
// text, '10' sorts before '9', and 'P1D' differs from 'PT24H'.
func (d *Declaration) comparesAsStored() bool {
	return d.Stored.Layout() != types.LayoutString || d.Type.BytewiseOrder()
}

// FromStored converts a stored value of a primitive field to its declared type.
func (f *Field) FromStored(value any) (_ any, err error) {
	if !f.converts() {
		return value, nil
	}
	switch stored := value.(type) {
	case int64:
		err = f.Declared.checkRange(stored)
	case types.Decimal:
		if f.Declared.Trimmed {
			value = stored.Trim()
		}
	case string:
		if f.Type.Kind == types.KindInterval {
			value, err = types.ParseText(types.Interval, stored, nil)
		} else {
			value, err = f.Declared.readString(stored)
		}
	}
	if err != nil {
		return nil, f.unfit(err)
	}
	return value, nil
}

func (f *Field) unfit(cause error) error {
	return pgerr.New(pgerr.From(cause).Code, "column %q holds a value that is not of its declared type %s: %w", f.Name, f.Type, cause).
		WithHint("Give the column a wider type, or correct the value. In an Iceberg table, replace it with UPDATE and run CLUSTER.")
}

func (d *Declaration) checkRange(n int64) error {
	fits := n == int64(int16(n))
	if d.Type.Kind == types.KindOID {
		fits = n == int64(uint32(n))
	}
	if !fits {
		return pgerr.New(pgerr.NumericValueOutOfRange, "%s out of range", d.Type)
	}
	return nil
}

// readString returns a stored string as a value of a declared type that is a string too.
func (d *Declaration) readString(s string) (string, error) {
	tooLong := false
	switch d.Type.Kind {
	case types.KindJSON:
		_, err := types.ParseText(types.JSON, s, nil)
		return s, err
	case types.KindJSONB:
		return types.JSONBText(s)
	case types.KindBpchar:
		return types.FitString(d.Type, s, false)
	case types.KindName:
		tooLong = types.CutName(s) != s
	case types.KindVarchar:
		length, limited := d.Type.Length()
		tooLong = limited && len(s) > length && utf8.RuneCountInString(s) > length
	}
	if tooLong {
		return "", pgerr.New(pgerr.StringDataRightTruncation, "value too long for type %s", d.Type)
	}
	return s, nil
}

// ReadBounds converts the bounds of a primitive field's stored values to those of its declared ones.
func (f *Field) ReadBounds(b prune.Bounds) prune.Bounds {
	if !f.converts() {
		return b
	}
	if !f.Declared.comparesAsStored() {
		b.Members = nil
	}
	b.Min, b.Max = f.readBound(b.Min), f.readBound(b.Max)
	return b
}

// readBound returns nil for a stored bound that says nothing of the declared values.
func (f *Field) readBound(stored any) any {
	if !f.Declared.comparesAsStored() {
		return nil
	}
	bound, _ := f.FromStored(stored) // The scan reports a value that does not fit, if it comes to read it.
	return bound
}

// IntervalText is how a file holds an interval: in ISO 8601's form, which no setting changes.
func IntervalText(d types.Duration) string {
	return string(types.AppendText(nil, types.Interval, d, isoIntervals))
}

var isoIntervals = &types.Style{IntervalFormat: types.ISOIntervals}

// store fits a row of values to the declared type as an assignment does, and writes it to out as a file holds it.
func (d *Declaration) store(column string, values, out *vector.Vector, row int) (err error) {
	var text string
	switch d.Type.Kind {
	case types.KindInt2, types.KindOID:
		out.Ints[row] = values.Ints[row]
		return d.checkRange(values.Ints[row])
	case types.KindNumeric:
		stored, err := d.storeDecimal(column, values.Decimal(row))
		out.SetDecimal(row, stored)
		return err
	case types.KindInterval:
		text = IntervalText(values.Duration(row))
	case types.KindJSON, types.KindName:
		text, err = d.readString(values.String(row))
	default:
		text, err = types.FitString(d.Type, values.String(row), false)
	}
	out.SetString(row, text)
	return err
}

func (d *Declaration) storeDecimal(column string, value types.Decimal) (types.Decimal, error) {
	precision, scale, _ := d.Stored.PrecisionScale()
	stored, err := value.Fit(precision, scale)
	if err == nil && !d.Trimmed && stored.Cmp(value) != 0 {
		err = pgerr.Unsupported("storing %s in column %q, which keeps %d digits after the point,", value, column, scale).
			WithDetail("The column has the scale of the expression that CREATE TABLE AS made it from.").
			WithHint("Round the value, or make the table with a cast to a type such as numeric(38,10).")
	}
	return stored, err
}
