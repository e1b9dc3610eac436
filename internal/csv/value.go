package csv

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/pggateway/pggateway/internal/pgerr"
	"github.com/pggateway/pggateway/internal/types"
	"github.com/pggateway/pggateway/internal/vector"
)

// Set reads text into row i of a vector that Reset prepared. What the spelling does not cover is
// read as PostgreSQL would, but no value is rounded.
func (s Spelling) Set(v *vector.Vector, i int, text string) error {
	t := v.Type
	if t.Category() == types.CategoryString {
		if strings.IndexByte(text, 0) >= 0 {
			return pgerr.New(pgerr.CharacterNotInRepertoire, "text cannot hold a NUL character")
		}
		var err error
		v.Strings[i], err = types.FitString(t, text, false)
		return err
	}
	if text = strings.TrimSpace(text); IsNullWord(text) {
		v.SetNull(i)
		return nil
	}
	switch t.Category() {
	case types.CategoryNumeric:
		n, ok := readNumber(text, s.Decimal)
		if ok {
			text = n.plain
		} else if s.Decimal == ',' && strings.Contains(text, ".") {
			return pgerr.New(pgerr.InvalidTextRepresentation, "%q is not a number with a decimal comma", text)
		}
		if whole, err := strconv.ParseInt(text, 10, 64); err == nil && t.Kind == types.KindInt8 {
			v.Ints[i] = whole
			return nil
		}
		if t.Kind == types.KindNumeric || t.IsInteger() && (n.hasPoint || n.scientific) {
			return setExactly(v, i, text)
		}
	case types.CategoryDateTime:
		if m, ok := readMoment(text); ok && m.orders&(1<<s.Order) != 0 {
			return m.set(v, i, s.Order, text)
		} else if ok {
			return pgerr.New(pgerr.InvalidDatetimeFormat, "%q is not a date in the order %s", text, s.Order)
		} else if pastMicroseconds.MatchString(text) {
			return pgerr.New(pgerr.DatetimeFieldOverflow, "%q has digits past the microsecond, which would be lost", text)
		}
	}
	value, err := types.ParseText(t, text, &types.Style{DateOrder: [...]types.DateOrder{types.YMD, types.DMY, types.MDY, types.YMD}[s.Order]})
	if err == nil {
		v.Set(i, value)
	}
	return err
}

var pastMicroseconds = regexp.MustCompile(`:\d\d[.,]\d{6}0*[1-9]`)

func errLossy(text string, t types.Type) error {
	return pgerr.New(pgerr.NumericValueOutOfRange, "%s cannot hold %s exactly", t, text)
}

func setExactly(v *vector.Vector, i int, text string) error {
	d, err := types.ParseDecimal(text)
	if err != nil {
		return err
	}
	precision, scale, declared := v.Type.PrecisionScale()
	if (declared || v.Type.IsInteger()) && d.Round(scale).Cmp(d) != 0 {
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
	case kind == types.KindDate && m.hasDate && m.micros == 0:
		v.Ints[i] = m.days[order]
	case kind == types.KindTime && !m.hasDate, (kind == types.KindTimestamp || kind == types.KindTimestampTZ) && m.hasDate:
		v.Ints[i] = m.days[order]*types.MicrosPerDay + m.micros
	default:
		return errLossy(text, v.Type)
	}
	return nil
}
