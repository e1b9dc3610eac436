package csv

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// Set parses text into row i of a vector that Reset prepared. A form that the Spelling does not cover is parsed as in
// PostgreSQL, except that a value which would be rounded or cut is an error.
func (s Spelling) Set(v *vector.Vector, i int, text string) error {
	if (s.Decimal != ',' || strings.IndexByte(text, '.') < 0) && v.SetPlain(i, text) {
		return nil
	}
	return s.setAny(v, i, text)
}

func (s Spelling) setAny(v *vector.Vector, i int, text string) error {
	t := v.Type
	if t.Category() == types.CategoryString {
		if strings.IndexByte(text, 0) >= 0 {
			return pgerr.New(pgerr.CharacterNotInRepertoire, "text cannot hold a NUL character")
		}
		fitted, err := types.FitString(t, text, false)
		v.SetString(i, fitted)
		return err
	}
	trimmed := strings.TrimSpace(text)
	isJSON := t.Kind == types.KindJSON || t.Kind == types.KindJSONB
	switch {
	case IsNullWord(trimmed) && (!isJSON || trimmed != "null"):
		v.SetNull(i)
		return nil
	case isJSON:
		return s.parse(v, i, text)
	case t.Category() == types.CategoryNumeric:
		return s.setNumber(v, i, trimmed)
	case t.Category() == types.CategoryDateTime:
		return s.setMoment(v, i, trimmed)
	}
	return s.parse(v, i, trimmed)
}

// longestPlainDouble is a length up to which a number with no exponent is within the range of a double.
const longestPlainDouble = 300

func (s Spelling) setNumber(v *vector.Vector, i int, written string) error {
	t, text := v.Type, written
	n, ok := readNumber(written, s.Decimal)
	if ok {
		text = n.plain
	} else if s.Decimal == ',' && strings.Contains(text, ".") {
		return pgerr.New(pgerr.InvalidTextRepresentation, "%q is not a number with a decimal comma", text)
	}
	var err error
	switch {
	case t.Kind == types.KindNumeric || t.IsInteger() && (n.hasPoint || n.scientific):
		err = s.setExactly(v, i, text)
	case t.Kind == types.KindInt8:
		if v.Ints[i], err = strconv.ParseInt(text, 10, 64); err != nil {
			err = s.parse(v, i, text)
		}
	case t.Kind == types.KindFloat8 && ok && !n.scientific && len(text) <= longestPlainDouble:
		v.Floats[i], err = strconv.ParseFloat(text, 64)
	default:
		err = s.parse(v, i, text)
	}
	if err != nil || s.Trusted {
		return err
	}
	isRounded := t.Kind == types.KindFloat8 && !n.fitsFloat(64) || t.Kind == types.KindFloat4 && !n.fitsFloat(32)
	if !ok || isRounded || n.codeLike && t.IsInteger() {
		return pgerr.New(pgerr.DataException, "%q would be changed to %s, as the column is of type %s",
			written, types.AppendText(nil, t, v.Value(i), nil), t).
			WithHint("To keep it, make a table in which the column has another type, with --type COLUMN=TYPE. "+
				"If the change is meant, give --type COLUMN='%s', or declare a foreign table's columns.", t)
	}
	return nil
}

func (s Spelling) setMoment(v *vector.Vector, i int, text string) error {
	m, ok := readMoment(text, cmp.Or(s.FirstYear, anyFirstYear))
	switch {
	case ok && m.shortYear && s.FirstYear == 0:
		return pgerr.New(pgerr.InvalidDatetimeFormat, "%q does not show its century", text).WithHint(firstYearHint)
	case ok && m.orders&(1<<s.Order) != 0:
		return m.set(v, i, s.Order, text)
	case ok:
		return pgerr.New(pgerr.InvalidDatetimeFormat, "%q is not a date in the order %s", text, s.Order)
	case pastMicroseconds.MatchString(text):
		return pgerr.New(pgerr.DatetimeFieldOverflow, "%q has digits past the microsecond, which would be lost", text)
	case v.Type.Kind == types.KindDate && strings.Contains(text, ":"):
		return errLossy(text, v.Type)
	case !s.Trusted && !asPostgresWrites.MatchString(text):
		// PostgreSQL would take "today", drop a zone that the type lacks, and choose a century.
		if err := s.parse(v, i, text); err != nil {
			return err
		}
		return pgerr.New(pgerr.InvalidDatetimeFormat, "%q is not written as a date or a time usually is", text).
			WithHint("To read it as PostgreSQL does, give --type COLUMN='%s', or declare a foreign table's columns.", v.Type)
	}
	return s.parse(v, i, text)
}

// asPostgresWrites matches unambiguous dates that readMoment does not parse: BC, after 9999, of 8 digits, or infinite.
var asPostgresWrites = regexp.MustCompile(`^(\d{4,}-\d\d-\d\d([ T][\d:.]+([-+][\d:]+)?)?( BC)?|\d{8}|-?infinity)$`)

// parse reads text as PostgreSQL does, but refuses to round it to a declared scale or precision.
func (s Spelling) parse(v *vector.Vector, i int, text string) error {
	style := &types.Style{DateOrder: [...]types.DateOrder{types.YMD, types.DMY, types.MDY, types.YMD}[s.Order]}
	value, err := types.ParseText(v.Type, text, style)
	if err != nil {
		return err
	}
	if v.Type.Mod != types.NoMod {
		unrounded, err := types.ParseText(v.Type.WithoutMod(), text, style)
		if err != nil || types.Compare(v.Type, value, unrounded) != 0 {
			return errLossy(text, v.Type)
		}
	}
	v.Set(i, value)
	return nil
}

var pastMicroseconds = regexp.MustCompile(`:\d\d[.,]\d{6}0*[1-9]`)

func errLossy(text string, t types.Type) error {
	return pgerr.New(pgerr.NumericValueOutOfRange, "%s cannot hold %s exactly", t, text).
		WithHint("Make a table in which the column has a type that can, with --type COLUMN=TYPE or CREATE TABLE.")
}

func (s Spelling) setExactly(v *vector.Vector, i int, text string) error {
	d, err := types.ParseDecimal(text)
	if err != nil {
		return err
	}
	precision, scale, declared := v.Type.PrecisionScale()
	if !declared && !v.Type.IsInteger() {
		scale = s.FreeScale
	}
	if (declared || v.Type.IsInteger() || scale > 0) && d.Scale() > scale && d.Round(scale).Cmp(d) != 0 {
		return errLossy(text, v.Type)
	}
	var value any = d
	if v.Type.IsInteger() {
		value, err = types.ParseText(v.Type, d.Round(0).String(), nil)
	} else if declared {
		value, err = d.Fit(precision, scale)
	}
	if err == nil {
		v.Set(i, value)
	}
	return err
}

func (m *moment) set(v *vector.Vector, i int, order DateOrder, text string) error {
	switch kind := v.Type.Kind; {
	case m.hasOffset && kind != types.KindTimestampTZ:
		return errLossy(text, v.Type)
	case kind == types.KindDate && m.hasDate && m.micros == 0:
		v.Ints[i] = m.days[order]
	case kind == types.KindTime && !m.hasDate, (kind == types.KindTimestamp || kind == types.KindTimestampTZ) && m.hasDate:
		v.Ints[i] = m.days[order]*types.MicrosPerDay + m.micros
	default:
		return errLossy(text, v.Type)
	}
	return nil
}
