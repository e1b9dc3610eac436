package types

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// A bit string is held as its text of zeros and ones, and its modifier is its length.

// IsBits reports whether the type is bit or bit varying.
func (t Type) IsBits() bool { return t.Kind == KindBit || t.Kind == KindVarbit }

func parseBits(text string) (string, error) {
	digits := text
	if text != "" && text[0]|0x20 == 'b' {
		digits = text[1:]
	}
	alphabet := "01"
	base := "binary"
	if text != "" && text[0]|0x20 == 'x' {
		digits = digits[1:]
		alphabet = hexDigits
		base = "hexadecimal"
	}
	var out []byte
	for _, r := range digits {
		n := strings.IndexRune(alphabet, unicode.ToLower(r))
		if n < 0 {
			return "", pgerr.New(pgerr.InvalidTextRepresentation, `"%c" is not a valid %s digit`, r, base)
		}
		out = fmt.Appendf(out, "%0*b", max(len(alphabet)/4, 1), n)
	}
	return string(out), nil
}

func fitBits(t Type, s string, explicit bool) (string, error) {
	length := int(t.Mod)
	switch {
	case len(s) == length || t.Kind == KindVarbit && len(s) < length:
		return s, nil
	case explicit:
		return s[:min(len(s), length)] + strings.Repeat("0", max(length-len(s), 0)), nil
	case t.Kind == KindVarbit:
		return "", pgerr.New(pgerr.StringDataRightTruncation, "bit string too long for type %s", t)
	}
	return "", pgerr.New(pgerr.StringDataLengthMismatch, "bit string length %d does not match type %s", len(s), t)
}

func appendBinaryBits(dst []byte, s string) []byte {
	dst = appendInt32(dst, len(s))
	for i, c := range []byte(s) {
		if i%8 == 0 {
			dst = append(dst, 0)
		}
		dst[len(dst)-1] |= c & 1 << (7 - i%8)
	}
	return dst
}

func (r *binaryReader) bits() string {
	length := int(r.int(4))
	var out []byte
	for _, c := range r.take((length + 7) >> 3) {
		out = fmt.Appendf(out, "%08b", c)
	}
	if length < 0 || r.err != nil {
		r.fail(ErrBinaryFormat)
		return ""
	}
	return string(out[:length])
}
