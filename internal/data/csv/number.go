package csv

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// number is a cell that was parsed as a number, with facts about how it was written.
type number struct {
	// plain is in the syntax of Go and PostgreSQL.
	plain           string
	whole, fraction int
	// significant counts the digits from the first to the last that is not 0.
	significant       int
	hasPoint, grouped bool
	// scientific marks an exponent, NaN or an infinity.
	scientific bool
	// codeLike marks a whole number whose sign may be that of a code: (415), +44 or 12-.
	codeLike bool
	// onlyQuantity marks a spelling that must be a number, such as -1.5, 1.05 or 1.234,5. By contrast, 1.10 could be a
	// version and 1,2 a list.
	onlyQuantity bool
	// endsInZero marks a fraction such as that of 1.10, which as a version is not 1.1.
	endsInZero bool
}

// specialNumbers are the spellings of NaN and infinity that programs write. Others, such as Nan, are names.
var specialNumbers = []string{"NaN", "nan", "inf", "-inf", "+inf", "Inf", "-Inf", "+Inf", "Infinity", "-Infinity", "+Infinity"}

// A real and a double keep any number of up to so many significant digits.
const digitsOfReal, digitsOfDouble = 6, 15

// fitsFloat reports whether a float of so many bits gives the number back, digit for digit.
func (n *number) fitsFloat(bits int) bool {
	if n.significant <= digitsOfReal || bits == 64 && n.significant <= digitsOfDouble {
		return true
	}
	value, err := strconv.ParseFloat(n.plain, bits)
	if err != nil {
		return false
	}
	// A program writes the fewest digits that tell a float from its neighbours, or a fixed number of them.
	var buffer [32]byte
	return sameDigits(n.plain, strconv.AppendFloat(buffer[:0], value, 'e', -1, bits)) ||
		sameDigits(n.plain, strconv.AppendFloat(buffer[:0], value, 'e', n.significant-1, bits))
}

// sameDigits reports whether a number has the significant digits of a float that was formatted with an exponent.
func sameDigits(plain string, formatted []byte) bool {
	at := strings.IndexAny(plain, "123456789")
	for _, digit := range formatted {
		if digit == 'e' {
			break
		}
		if digit < '0' {
			continue
		}
		if at < len(plain) && plain[at] == '.' {
			at++
		}
		if at == len(plain) || plain[at] != digit {
			return false
		}
		at++
	}
	rest := strings.TrimLeft(plain[at:], "0.")
	return countDigits(rest) == 0
}

func countDigits(s string) (n int) {
	for n < len(s) && '0' <= s[n] && s[n] <= '9' {
		n++
	}
	return n
}

// readNumber reads digits with the given decimal mark, perhaps in groups of three, and a minus as
// typesetters and accountants write it. Leading zeros and the plus of a telephone number are not numbers.
func readNumber(s string, mark byte) (n number, ok bool) {
	original, negative := s, true
	switch {
	case strings.HasPrefix(s, "-"):
		s = s[1:]
	case strings.HasPrefix(s, "−"):
		s = s[len("−"):]
	case len(s) > 2 && s[0] == '(' && s[len(s)-1] == ')':
		s = s[1 : len(s)-1]
	case len(s) > 1 && s[len(s)-1] == '-':
		s = s[:len(s)-1]
	default:
		const shortestPhoneNumber = 8
		negative = false
		if len(s) < shortestPhoneNumber || countDigits(s[1:]) < len(s)-1 {
			s = strings.TrimPrefix(s, "+")
		}
	}
	if s != "" && s[0] > '9' {
		n.plain = original
		n.scientific = true
		return n, slices.Contains(specialNumbers, original)
	}
	n.whole = countDigits(s)
	whole, rest := s[:n.whole], s[n.whole:]
	if n.whole > 1 && whole[0] == '0' {
		return n, false
	}
	if group, size := utf8.DecodeRuneInString(
		rest,
	); group != rune(mark) && 1 <= n.whole && n.whole <= 3 && whole != "0" &&
		strings.ContainsRune(",.' \u00a0\u202f’", group) {
		for separator := rest[:size]; strings.HasPrefix(rest, separator) && countDigits(rest[size:]) == 3; rest = rest[size+3:] {
			whole = whole + rest[size:size+3]
			n.grouped = true
		}
	}
	var fraction string
	n.hasPoint = rest != "" && rest[0] == mark
	if n.hasPoint {
		n.fraction = countDigits(rest[1:])
		fraction = rest[1 : 1+n.fraction]
		rest = rest[1+n.fraction:]
	}
	n.scientific = len(rest) > 1 && rest[0]|0x20 == 'e'
	if n.scientific {
		exponent := strings.TrimPrefix(strings.TrimPrefix(rest[1:], "+"), "-")
		// Without a point or a sign it is as likely a code, such as 12E3.
		ok = exponent != "" && len(exponent) <= 3 && countDigits(exponent) == len(exponent) && (n.hasPoint || len(exponent) < len(rest)-1)
		if !ok {
			return n, false
		}
	}
	n.whole = len(whole)
	if n.whole+n.fraction == 0 || rest != "" && !n.scientific {
		return n, false
	}
	n.significant = n.whole + len(strings.TrimRight(fraction, "0"))
	if whole == "0" || whole == "" {
		n.significant = len(strings.Trim(fraction, "0"))
	}
	hasMinus := strings.HasPrefix(original, "-") || strings.HasPrefix(original, "−")
	n.codeLike = len(s) < len(original) && !hasMinus && !n.hasPoint && !n.grouped && !n.scientific
	n.onlyQuantity = negative && !n.codeLike || n.grouped || n.scientific || len(fraction) > 1 && fraction[0] == '0'
	n.endsInZero = len(fraction) > 1 && fraction[len(fraction)-1] == '0'
	n.plain = original
	if n.grouped || n.hasPoint && mark != '.' || negative && original[0] != '-' {
		n.plain = whole + "." + fraction + rest
		if !n.hasPoint {
			n.plain = whole + rest
		}
		if negative {
			n.plain = "-" + n.plain
		}
	}
	return n, true
}
