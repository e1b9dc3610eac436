package types

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// AppendText appends a value that is not NULL as PostgreSQL's output function writes it.
func AppendText(dst []byte, t Type, v any, style *Style) []byte {
	switch v := v.(type) {
	case bool:
		return append(dst, "ft"[boolByte(v)])
	case int64:
		return AppendInt(dst, t, v, style)
	case float64:
		return AppendFloat(dst, t, v, style)
	case string:
		return AppendString(dst, t, v, style)
	case Decimal:
		return v.Append(dst)
	case Duration:
		return v.AppendText(dst, style)
	case Array:
		return appendArray(dst, t, v, style)
	}
	return appendRow(dst, t, v.(Row), style)
}

// AppendText is the function AppendText for an interval.
func (d Duration) AppendText(dst []byte, style *Style) []byte {
	return appendInterval(dst, d, style.orDefault().IntervalFormat)
}

// AppendInt is AppendText for a type whose layout is LayoutInt.
func AppendInt(dst []byte, t Type, v int64, style *Style) []byte {
	if style != nil && style.DateFormat != ISO &&
		(t.Kind == KindDate && !IsInfiniteDate(v) || (t.Kind == KindTimestamp || t.Kind == KindTimestampTZ) && !IsInfiniteTimestamp(v)) {
		return appendStyledMoment(dst, t.Kind, v, style)
	}
	switch t.Kind {
	case KindInt2, KindInt4, KindInt8:
	case KindDate:
		return AppendDate(dst, v)
	case KindTimestamp:
		return AppendTimestamp(dst, v, nil)
	case KindTimestampTZ:
		return AppendTimestamp(dst, v, style.Location())
	case KindTime:
		return AppendTime(dst, v)
	case KindTimeTZ:
		micros, offset := UnpackTimeTZ(v)
		return AppendOffset(AppendTime(dst, micros), offset)
	case KindChar:
		if c := byte(v); c >= utf8.RuneSelf {
			return fmt.Appendf(dst, `\%03o`, c)
		} else if c != 0 {
			dst = append(dst, c)
		}
		return dst
	default:
		names := style.orDefault().Names
		if t.IsReg() && v == 0 {
			return append(dst, '-')
		}
		if t.IsReg() && names != nil {
			if name, found := names.ObjectName(t.Kind, uint32(v)); found {
				return append(dst, name...)
			}
		}
	}
	return AppendScaled(dst, v, 0)
}

// AppendString is AppendText for a type whose layout is LayoutString.
func AppendString(dst []byte, t Type, v string, style *Style) []byte {
	switch {
	case t.Kind == KindUUID:
		for i, c := range []byte(v) {
			if i >= 4 && i <= 10 && i%2 == 0 {
				dst = append(dst, '-')
			}
			dst = append(dst, hexDigits[c>>4], hexDigits[c&15])
		}
		return dst
	case t.Kind != KindBytea:
		return append(dst, v...)
	case !style.orDefault().EscapeBytea:
		return hex.AppendEncode(append(dst, `\x`...), []byte(v))
	}
	for _, c := range []byte(v) {
		switch {
		case c == '\\':
			dst = append(dst, c, c)
		case c < ' ' || c > '~':
			dst = fmt.Appendf(dst, `\%03o`, c)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}

// ParseText reads a value as PostgreSQL's input function does, and fits it to the type's modifier
// as an assignment would.
func ParseText(t Type, s string, style *Style) (any, error) {
	v, err := parseText(t, s, style)
	if err == nil {
		v, err = ApplyMod(t, v, false)
	}
	if err != nil {
		return nil, err
	}
	return v, nil
}

func parseText(t Type, s string, style *Style) (any, error) {
	switch t.Kind {
	case KindBool:
		if truth, ok := ParseBool(s); ok {
			return truth, nil
		}
		return nil, errSyntax(t, s)
	case KindInt2, KindInt4, KindInt8, KindOID, KindXID, KindCID:
		return ParseInt(t, s)
	case KindFloat4, KindFloat8:
		return ParseFloat(t, s)
	case KindNumeric:
		return ParseDecimal(s)
	case KindName:
		return CutName(s), nil
	case KindChar:
		if unescaped, err := ParseBytea(s); len(s) == 4 && err == nil && len(unescaped) == 1 && s[1] != 'x' {
			s = unescaped
		}
		return int64((s + "\x00")[0]), nil
	case KindBytea:
		return ParseBytea(s)
	case KindBit, KindVarbit:
		return parseBits(s)
	case KindUUID:
		return parseUUID(s)
	case KindDate, KindTime, KindTimeTZ, KindTimestamp, KindTimestampTZ:
		return parseDateTime(t, s, style)
	case KindInterval:
		return parseInterval(t, s, style)
	case KindJSON:
		return s, checkJSON(s)
	case KindJSONB:
		return JSONBText(s)
	case KindJSONPath:
		path, err := ParsePath(s)
		if err != nil {
			return nil, err
		}
		return path.String(), nil
	case KindArray:
		return parseArray(t, s, style)
	case KindRecord:
		return parseRow(t, s, style)
	}
	if t.isCatalogOnly() {
		return nil, pgerr.Unsupported("input of type %s", t)
	}
	if t.IsReg() {
		return parseObjectName(t, s, style.orDefault().Names)
	}
	return s, nil
}

func parseObjectName(t Type, s string, names Names) (int64, error) {
	if s == "-" {
		return 0, nil
	}
	if digits, rest := cutDigits(s); digits != "" && rest == "" || names == nil {
		return ParseInt(OID, s)
	}
	oid, err := names.ObjectOID(t.Kind, s)
	return int64(oid), err
}

// ParseBool reads any spelling of a boolean that PostgreSQL accepts.
func ParseBool(text string) (truth, ok bool) {
	s := strings.ToLower(trimSpace(text))
	switch {
	case s == "":
		return false, false
	case strings.HasPrefix("true", s) || strings.HasPrefix("yes", s) || s == "on" || s == "1":
		return true, true
	}
	return false, strings.HasPrefix("false", s) || strings.HasPrefix("no", s) || s == "of" || s == "off" || s == "0"
}

// ParseBytea reads a bytea in the hex or the escape format.
func ParseBytea(s string) (string, error) {
	if digits, ok := strings.CutPrefix(s, `\x`); ok {
		return DecodeHex(digits)
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '\\' && strings.HasPrefix(s[i+1:], `\`) {
			i++
		} else if c == '\\' {
			octal, err := strconv.ParseUint(s[i+1:min(i+4, len(s))], 8, 8)
			i += 3
			if err != nil || i >= len(s) {
				return "", pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type bytea")
			}
			c = byte(octal)
		}
		out = append(out, c)
	}
	return string(out), nil
}

// DecodeHex reads pairs of hexadecimal digits, ignoring white space.
func DecodeHex(digits string) (string, error) {
	out, err := hex.DecodeString(strings.Join(strings.Fields(digits), ""))
	if bad, ok := err.(hex.InvalidByteError); ok {
		return "", pgerr.New(pgerr.InvalidParameterValue, "invalid hexadecimal digit: \"%c\"", rune(bad))
	}
	if err != nil {
		return "", pgerr.New(pgerr.InvalidParameterValue, "invalid hexadecimal data: odd number of digits")
	}
	return string(out), nil
}

func parseUUID(text string) (string, error) {
	s := text
	if len(s) > 2 && s[0] == '{' && s[len(s)-1] == '}' {
		s = s[1 : len(s)-1]
	}
	var id [16]byte
	for i := 0; i < len(id); i += 2 {
		if i > 0 {
			s = strings.TrimPrefix(s, "-")
		}
		if n, err := hex.Decode(id[i:], []byte(s[:min(4, len(s))])); err != nil || n != 2 {
			return "", errSyntax(UUID, text)
		}
		s = s[4:]
	}
	if s != "" {
		return "", errSyntax(UUID, text)
	}
	return string(id[:]), nil
}

// CheckEncoding refuses what is not text: invalid UTF-8, or a zero byte.
func CheckEncoding(s string) error {
	if utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 {
		return nil
	}
	for {
		r, size := utf8.DecodeRuneInString(s)
		if r == 0 || r == utf8.RuneError && size == 1 {
			return pgerr.New(pgerr.CharacterNotInRepertoire, "invalid byte sequence for encoding \"UTF8\": 0x%02x", s[0])
		}
		s = s[size:]
	}
}
