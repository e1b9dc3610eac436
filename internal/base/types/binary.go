package types

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// epoch2000 is the day from which PostgreSQL's binary format counts.
const epoch2000 = 10957

const jsonbVersion = 1

// The sign field of a binary numeric.
const (
	signNegative         = 0x4000
	signNaN              = 0xc000
	signInfinity         = 0xd000
	signNegativeInfinity = 0xf000
)

var bigEndian = binary.BigEndian

// AppendBinary appends a value that is not NULL as PostgreSQL's send function writes it.
func AppendBinary(dst []byte, t Type, v any) []byte {
	switch v := v.(type) {
	case bool:
		return append(dst, boolByte(v))
	case int64:
		return AppendBinaryInt(dst, t, v)
	case float64:
		return AppendBinaryFloat(dst, t, v)
	case string:
		return AppendBinaryString(dst, t, v)
	case Decimal:
		return v.AppendWire(dst)
	case Duration:
		return v.AppendWire(dst)
	case Array:
		return appendBinaryArray(dst, t, v)
	}
	row := v.(Row)
	dst = appendInt32(dst, len(row))
	for i, field := range row {
		fieldType := t.fieldType(i, field)
		dst = appendSized(bigEndian.AppendUint32(dst, fieldType.OID()), fieldType, field)
	}
	return dst
}

func appendInt32(dst []byte, n int) []byte { return bigEndian.AppendUint32(dst, uint32(n)) }

// AppendBinaryString is AppendBinary for a type whose layout is LayoutString.
func AppendBinaryString(dst []byte, t Type, v string) []byte {
	switch t.Kind {
	case KindBit, KindVarbit:
		return appendBinaryBits(dst, v)
	case KindInet:
		return appendBinaryInet(dst, v)
	case KindJSONB, KindJSONPath:
		dst = append(dst, jsonbVersion)
	}
	return append(dst, v...)
}

// AppendWire is AppendBinary for an interval.
func (d Duration) AppendWire(dst []byte) []byte {
	return appendInt32(appendInt32(bigEndian.AppendUint64(dst, uint64(d.Micros)), int(d.Days)), int(d.Months))
}

// AppendBinaryInt is AppendBinary for a type whose layout is LayoutInt.
func AppendBinaryInt(dst []byte, t Type, v int64) []byte {
	switch t.Kind {
	case KindInt8, KindTime:
		return bigEndian.AppendUint64(dst, uint64(v))
	case KindTimestamp, KindTimestampTZ:
		if !IsInfiniteTimestamp(v) {
			v -= epoch2000 * MicrosPerDay
		}
		return bigEndian.AppendUint64(dst, uint64(v))
	case KindTimeTZ:
		micros, offset := UnpackTimeTZ(v)
		return appendInt32(bigEndian.AppendUint64(dst, uint64(micros)), -offset)
	case KindInt2:
		return bigEndian.AppendUint16(dst, uint16(v))
	case KindChar:
		return append(dst, byte(v))
	case KindDate:
		if !IsInfiniteDate(v) {
			v -= epoch2000
		}
	}
	return bigEndian.AppendUint32(dst, uint32(v))
}

// AppendBinaryFloat is AppendBinary for a real or a double precision.
func AppendBinaryFloat(dst []byte, t Type, v float64) []byte {
	if math.IsNaN(v) {
		v = math.Float64frombits(0x7ff8 << 48) // Go's NaN has a payload, and C's has none.
	}
	if t.Kind == KindFloat4 {
		return bigEndian.AppendUint32(dst, math.Float32bits(float32(v)))
	}
	return bigEndian.AppendUint64(dst, math.Float64bits(v))
}

// AppendWire appends the count of base-10000 digits, the weight of the first, the sign and the
// scale, and then the digits, all as 16-bit integers.
func (d Decimal) AppendWire(dst []byte) []byte {
	start := len(dst)
	dst = append(dst, make([]byte, 8)...)
	weight := 0
	sign := 0
	scale := d.Scale()
	switch {
	case d.IsNaN():
		sign = signNaN
	case d.class == positiveInfinity:
		sign, scale = signInfinity, infinityScale
	case d.class == negativeInfinity:
		sign, scale = signNegativeInfinity, infinityScale
	case d.Sign() != 0:
		var buf [24]byte
		digits := d.appendDigits(buf[:0])
		exponent := len(digits) - scale - 1
		for digits[len(digits)-1] == '0' {
			digits = digits[:len(digits)-1]
		}
		for at := exponent&3 - 3; at < len(digits); at += 4 {
			var group uint16
			for i := at; i < at+4; i++ {
				group *= 10
				if i >= 0 && i < len(digits) {
					group += uint16(digits[i] - '0')
				}
			}
			dst = bigEndian.AppendUint16(dst, group)
		}
		weight = exponent >> 2
		if d.Sign() < 0 {
			sign = signNegative
		}
	}
	for i, field := range [...]int{(len(dst) - start - 8) / 2, weight, sign, scale} {
		bigEndian.PutUint16(dst[start+2*i:], uint16(field))
	}
	return dst
}

// infinityScale is what PostgreSQL happens to send as an infinity's scale.
const infinityScale = 32

func appendSized(dst []byte, t Type, v any) []byte {
	if v == nil {
		return appendInt32(dst, -1)
	}
	start := len(dst) + 4
	dst = AppendBinary(appendInt32(dst, 0), t, v)
	bigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}

func appendBinaryArray(dst []byte, t Type, a Array) []byte {
	dimensions := a.Dimensions()
	flat := a.Flat()
	if t.isVector() {
		dimensions = []Dimension{{Length: len(flat)}}
	}
	dst = AppendArrayHeader(dst, t.Element(), dimensions, slices.Contains(flat, nil))
	for _, element := range flat {
		dst = appendSized(dst, t.Element(), element)
	}
	return dst
}

// AppendArrayHeader appends what comes before the elements in an array's binary form.
func AppendArrayHeader(dst []byte, element Type, dimensions []Dimension, hasNull bool) []byte {
	dst = bigEndian.AppendUint32(appendInt32(appendInt32(dst, len(dimensions)), int(boolByte(hasNull))), element.OID())
	for _, d := range dimensions {
		dst = appendInt32(appendInt32(dst, d.Length), d.Lower)
	}
	return dst
}

// ErrBinaryFormat reports bytes that are no value of their type.
var ErrBinaryFormat = pgerr.New(pgerr.InvalidBinaryRepresentation, "incorrect binary data format")

var errShortBinary = pgerr.New(pgerr.ProtocolViolation, "insufficient data left in message")

// binaryReader reads the binary format. After an error it returns zeros, so a caller need check only once, at the end.
type binaryReader struct {
	data []byte
	err  error
}

func (r *binaryReader) fail(err error) {
	if r.err == nil {
		r.data = nil
		r.err = err
	}
}

func (r *binaryReader) take(n int) []byte {
	if n < 0 || n > len(r.data) {
		r.fail(errShortBinary)
		return nil
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

// int reads a signed integer of the given width in bytes.
func (r *binaryReader) int(width int) int64 {
	var n int64
	for _, c := range r.take(width) {
		n = n<<8 | int64(c)
	}
	return n << (64 - 8*width) >> (64 - 8*width)
}

// ParseBinary reads a value as PostgreSQL's receive function does. It keeps no reference to data.
func ParseBinary(t Type, data []byte) (any, error) {
	r := binaryReader{data: data}
	v := r.value(t)
	if len(r.data) > 0 {
		r.fail(ErrBinaryFormat)
	}
	if r.err != nil {
		return nil, r.err
	}
	return ApplyMod(t, v, false)
}

func (r *binaryReader) value(t Type) any {
	switch t.Layout() {
	case LayoutBool:
		return r.int(1) != 0
	case LayoutInt:
		return r.integer(t)
	case LayoutFloat:
		if t.Kind == KindFloat4 {
			return float64(math.Float32frombits(uint32(r.int(4))))
		}
		return math.Float64frombits(uint64(r.int(8)))
	case LayoutDecimal:
		return r.decimal()
	case LayoutDuration:
		return Duration{Micros: r.int(8), Days: int32(r.int(4)), Months: int32(r.int(4))}
	}
	switch t.Kind {
	case KindArray:
		return r.array(t.Element())
	case KindRecord:
		return r.row(t.Fields())
	case KindBit, KindVarbit:
		return r.bits()
	case KindUUID:
		return string(r.take(16))
	case KindBytea:
		return string(r.take(len(r.data)))
	case KindJSONB, KindJSONPath:
		if r.int(1) != jsonbVersion {
			r.fail(ErrBinaryFormat)
		}
	}
	text := string(r.take(len(r.data)))
	if err := CheckEncoding(text); err != nil && !t.isCatalogOnly() {
		r.fail(err)
	}
	v, err := parseText(t, text, nil)
	if err != nil {
		r.fail(err)
	}
	return v
}

func (r *binaryReader) integer(t Type) int64 {
	n := r.int(min(int(t.Size()), 8))
	shifted := func(by, least, greatest int64, err error) int64 {
		if n < least-by || n > greatest-by {
			r.fail(err)
		}
		return n + by
	}
	switch t.Kind {
	case KindInt2, KindInt4, KindInt8:
	case KindChar:
		return int64(uint8(n))
	case KindDate:
		if !IsInfiniteDate(n) {
			return shifted(epoch2000, MinDate, MaxDate, ErrDateRange)
		}
	case KindTimestamp, KindTimestampTZ:
		if !IsInfiniteTimestamp(n) {
			return shifted(epoch2000*MicrosPerDay, MinTimestamp, MaxTimestamp, ErrTimestampRange)
		}
	case KindTime, KindTimeTZ:
		shifted(0, 0, MicrosPerDay, pgerr.New(pgerr.DatetimeFieldOverflow, "time out of range"))
		if t.Kind == KindTimeTZ {
			west := int(r.int(4))
			if max(west, -west) >= 16*3600 {
				r.fail(pgerr.New(pgerr.InvalidTimeZoneDisplacement, "time zone displacement out of range"))
			}
			return PackTimeTZ(n, -west)
		}
	default:
		return int64(uint32(n))
	}
	return n
}

func (r *binaryReader) decimal() Decimal {
	count := int(uint16(r.int(2)))
	weight := int(r.int(2))
	sign := uint16(r.int(2))
	scale := int(r.int(2))
	var digits strings.Builder
	digits.WriteByte('0')
	for i := 0; i < count && r.err == nil; i++ {
		group := int(r.int(2))
		if group < 0 || group > 9999 {
			r.fail(ErrBinaryFormat)
			break
		}
		digits.Write(appendTwo(appendTwo(nil, group/100), group%100))
	}
	switch {
	case sign == signNaN:
		return DecimalNaN()
	case sign == signInfinity:
		return DecimalInf(1)
	case sign == signNegativeInfinity:
		return DecimalInf(-1)
	case sign&^signNegative != 0 || scale < 0 || scale > MaxDecimalScale || r.err != nil:
		r.fail(ErrBinaryFormat)
		return Decimal{}
	}
	n, _ := new(big.Int).SetString(digits.String(), 10) // They are all digits.
	if sign == signNegative {
		n.Neg(n)
	}
	return NewBigDecimal(n, 4*(count-weight-1)).Trunc(scale)
}

func (r *binaryReader) sized(t Type) any {
	size := int(r.int(4))
	if size == -1 {
		return nil
	}
	v, err := ParseBinary(t, r.take(size))
	if err != nil {
		r.fail(err)
	}
	return v
}

func (r *binaryReader) expectType(t Type) {
	if oid := uint32(r.int(4)); oid != t.OID() {
		r.fail(pgerr.New(pgerr.DatatypeMismatch, "binary data has type %d instead of expected %d (%s)", oid, t.OID(), t))
	}
}

func (r *binaryReader) array(element Type) Array {
	rank := r.int(4)
	r.take(4) // Whether any element is NULL.
	r.expectType(element)
	if rank < 0 || rank > MaxDimensions {
		r.fail(ErrTooManyDimensions)
		return Array{}
	}
	dimensions := make([]Dimension, rank)
	count := int(min(rank, 1))
	for i := range dimensions {
		dimensions[i] = Dimension{Length: int(r.int(4)), Lower: int(r.int(4))}
		count *= dimensions[i].Length
		if count < 0 || count > len(r.data)/4 {
			r.fail(errShortBinary)
			return Array{}
		}
	}
	flat := make([]any, count)
	for i := 0; i < count && r.err == nil; i++ {
		flat[i] = r.sized(element)
	}
	return Reshape(flat, dimensions)
}

func (r *binaryReader) row(fields []Field) Row {
	if fields == nil {
		r.fail(errAnonymousRecord)
	} else if count := int(r.int(4)); count != len(fields) {
		r.fail(pgerr.New(pgerr.DatatypeMismatch, "wrong number of columns: %d, expected %d", count, len(fields)))
	}
	row := make(Row, len(fields))
	for i, field := range fields {
		r.expectType(field.Type)
		row[i] = r.sized(field.Type)
	}
	return row
}
