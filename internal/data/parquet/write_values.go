package parquet

import (
	"math"
	"slices"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// take sets the leaf's values to those that are not NULL in some rows of the top-level column. For a nested column it
// sets their levels too.
func (l *leafWriter) take(v *vector.Vector, from, to int) error {
	if len(l.steps) > 0 {
		return l.shred(v, from, to)
	}
	l.taken.Slice(v, from, to)
	if l.taken.NullCount() == 0 {
		l.values.Alias(&l.taken)
		return nil
	}
	if l.Field.Required {
		return nullViolation(l.Field)
	}
	l.rows = resize(&l.rows, to-from)[:0]
	for i := range l.taken.Valid.Ones(to - from) {
		l.rows = append(l.rows, uint32(i))
	}
	l.values.Gather(&l.taken, l.rows)
	return nil
}

func nullViolation(field *Field) error {
	return pgerr.New(pgerr.NotNullViolation, "null value in column %q violates not-null constraint", field.Name)
}

// takenBytes returns about how much the values that were taken add to the page, or to the dictionary.
func (l *leafWriter) takenBytes() (bytes int) {
	v := &l.values
	switch {
	case v.Layout != types.LayoutString:
		return 8 * v.Len
	case v.Dict == nil || !l.isCoding:
		for _, w := range v.Flat(&l.flat).Views[:v.Len] {
			bytes += w.Len()
		}
	}
	return bytes + 4*v.Len
}

// addValues adds the values that were taken to the page.
func (l *leafWriter) addValues() error {
	v := &l.values
	if v.Len == 0 {
		return nil
	}
	if err := l.check(); err != nil {
		return err
	}
	switch l.node.physical {
	case physicalBool:
		at := int(l.page.values-l.page.nulls) - v.Len
		l.bools = memory.Regrow(l.bools, vector.Words(v.Len))[:vector.Words(at+v.Len)]
		vector.Bitmap(l.bools).Deposit(v.Bools, at, at+v.Len)
		trues := v.Bools.Count(v.Len)
		l.page.includeInts([]int64{types.BoolToInt(trues == v.Len), types.BoolToInt(trues > 0)})
	case physicalInt32, physicalInt64:
		l.page.includeInts(v.Ints[:v.Len])
		l.addWords(v.Ints[:v.Len])
	case physicalFloat:
		l.page.includeFloats(v.Floats[:v.Len])
		for i := range resize(&l.words, v.Len) {
			l.words[i] = int64(math.Float32bits(float32(v.Floats[i])))
		}
		l.addWords(l.words[:v.Len])
	case physicalDouble:
		l.page.includeFloats(v.Floats[:v.Len])
		l.addWords(unsafe.Slice((*int64)(unsafe.Pointer(&v.Floats[0])), v.Len))
	default:
		if l.node.logical == logicalDecimal {
			v = l.fixedDecimals()
		}
		l.addStrings(v)
	}
	return nil
}

// fixedDecimals returns the numerics that were taken, as strings of the leaf's length.
func (l *leafWriter) fixedDecimals() *vector.Vector {
	var room [32]byte
	l.fixed.Reset(types.Bytea, l.values.Len)
	for i := range l.values.Len {
		l.fixed.SetBytes(i, AppendDecimal(room[:0], l.values.Decimal(i), l.node.length))
	}
	return &l.fixed
}

// moreCodes lengthens the page's codes, and returns the n new ones.
func (l *leafWriter) moreCodes(n int) []uint32 {
	l.codes = memory.Regrow(l.codes, n)[:len(l.codes)+n]
	return l.codes[len(l.codes)-n:]
}

func (l *leafWriter) addWords(words []int64) {
	if l.isCoding {
		l.dictionary.encodeWords(l.moreCodes(len(words)), words)
	} else {
		l.plain = appendWords(l.plain, words, l.node.width())
	}
}

// addStrings leaves the bounds of coded strings to boundCodes.
func (l *leafWriter) addStrings(v *vector.Vector) {
	if l.isCoding {
		l.dictionary.encodeStrings(l.moreCodes(v.Len), v)
		return
	}
	v = v.Flat(&l.flat)
	l.page.includeStrings(l.node, v)
	plain := l.plain
	for i := range v.Len {
		text := v.String(i)
		if len(plain)+len(text)+4 > cap(plain) {
			plain = memory.Regrow(plain, len(text)+4)
		}
		plain = l.node.appendString(plain, text)
	}
	l.plain = plain
}

// boundCodes widens the page's bounds by its coded strings, and compares each distinct one only once.
func (l *leafWriter) boundCodes() {
	entries := l.dictionary.len()
	used := vector.Bitmap(resize(&l.used, vector.Words(entries)))
	clear(used)
	for _, code := range l.codes {
		used.Set(int(code))
	}
	for code := range used.Ones(entries) {
		l.page.includeText(l.node, l.dictionary.string(uint32(code)))
	}
}

// appendEntries appends some of the dictionary's values in the plain encoding.
func (l *leafWriter) appendEntries(dst []byte, codes []uint32) []byte {
	if l.holdsStrings() {
		for _, code := range codes {
			text := l.dictionary.string(code)
			dst = l.node.appendString(memory.Regrow(dst, len(text)+4), text)
		}
		return dst
	}
	words := resize(&l.words, len(codes))
	for i, code := range codes {
		words[i] = l.dictionary.words[code]
	}
	return appendWords(dst, words, l.node.width())
}

func (l *leafWriter) holdsStrings() bool {
	return l.node.physical == physicalBytes || l.node.physical == physicalFixed
}

// check refuses the values that the field cannot hold, and gives numerics the field's scale.
func (l *leafWriter) check() error {
	v, field := &l.values, l.Field
	refuse := func(i int) error {
		return pgerr.New(pgerr.NumericValueOutOfRange, "Iceberg cannot hold the value %s in column %q of type %s",
			types.AppendText(nil, field.Type, v.Value(i), nil), field.Name, field.Type)
	}
	switch field.Type.Kind {
	case types.KindInt4, types.KindDate:
		isDate := field.Type.Kind == types.KindDate
		if i := slices.IndexFunc(
			v.Ints[:v.Len],
			func(n int64) bool { return n != int64(int32(n)) || isDate && types.IsInfiniteDate(n) },
		); i >= 0 {
			return refuse(i)
		}
	case types.KindTimestamp, types.KindTimestampTZ:
		if i := slices.IndexFunc(v.Ints[:v.Len], types.IsInfiniteTimestamp); i >= 0 && !field.Nanos {
			return refuse(i)
		}
	case types.KindTime:
		if i := slices.Index(v.Ints[:v.Len], types.MicrosPerDay); i >= 0 { // Iceberg's day has no 24:00.
			return refuse(i)
		}
	case types.KindBytea:
		for i := 0; i < v.Len && field.Length > 0; i++ {
			if length := len(v.String(i)); length != field.Length {
				return pgerr.New(pgerr.StringDataRightTruncation, "column %q holds exactly %d bytes, not %d", field.Name, field.Length, length)
			}
		}
	case types.KindNumeric:
		precision, scale, _ := field.Type.PrecisionScale()
		if v.Layout == types.LayoutScaled && v.Scale == scale {
			limit := types.Pow10[min(precision, len(types.Pow10)-1)]
			if i := slices.IndexFunc(
				v.Ints[:v.Len],
				func(n int64) bool { return n >= limit || n <= -limit },
			); i >= 0 &&
				precision < len(types.Pow10) {
				return refuse(i)
			}
			return nil
		}
		fitted := vector.New(field.Type)
		fitted.Reset(field.Type, v.Len)
		for i := range v.Len {
			d, err := v.Decimal(i).Fit(precision, scale)
			if err != nil || !d.IsFinite() || d.Cmp(v.Decimal(i)) != 0 {
				return refuse(i)
			}
			fitted.SetDecimal(i, d)
		}
		fitted.Narrow()
		v.Alias(fitted)
	}
	return nil
}
