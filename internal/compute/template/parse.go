package template

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

// templateReader reads text by a to_timestamp template, as leniently as PostgreSQL does.
type templateReader struct {
	text, rest string
	// exact is FX. spare counts the spaces skipped beyond the template's, each of which a literal may stand for.
	exact bool
	spare int
	// standard is the SQL standard's mode, in which the text must have all of the template's parts and no others.
	standard bool
	// fields holds what was read, by the key word that stands for each field.
	fields     map[string]int64
	yearDigits int
	// precision is the digits that a fraction of a second is rounded to, or 0 for all.
	precision int
	// calendar is "ISO" or "Gregorian", once a key word has decided.
	calendar   string
	twelveHour bool
	westward   bool
	zone       *time.Location
}

func isSeparator(c byte) bool {
	return c > ' ' && c < 0x7f && !unicode.IsLetter(rune(c)) && !unicode.IsDigit(rune(c))
}

// Parse is to_timestamp, which reads a time with no zone as one in zone. With a nil zone it is to_date, and returns days.
func (t DateTime) Parse(text string, zone *time.Location) (int64, error) {
	r := templateReader{text: text, rest: text, fields: map[string]int64{}}
	days, micros, err := r.moment(t.items)
	if err != nil || zone == nil {
		return days, err
	}
	local, err := types.Join(days, micros)
	if err != nil {
		return 0, err
	}
	return types.Join(0, r.instant(local, zone))
}

// moment reads the text, and returns its date and its time of day.
func (r *templateReader) moment(items []templateItem) (days, micros int64, err error) {
	if err := r.read(items); err != nil {
		return 0, 0, err
	}
	micros, err = r.timeOfDay()
	if err == nil {
		days, err = r.date()
	}
	switch hours, minutes := r.fields["TZH"], r.fields["TZM"]; {
	case pgerr.Is(err, pgerr.DatetimeFieldOverflow):
		return 0, 0, pgerr.New(pgerr.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, r.text)
	case err != nil:
		return 0, 0, err
	case min(hours, minutes) < 0 || hours > 15 || minutes > 59:
		return 0, 0, pgerr.New(pgerr.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, r.text)
	}
	return days, micros, nil
}

func (r *templateReader) read(items []templateItem) error {
	i := 0
	for ; i < len(items) && r.rest != ""; i++ {
		item := items[i]
		r.exact = r.exact || item.key == "FX"
		if item.key != "" || i == 0 {
			r.skipSpaces()
		}
		if item.key == "" {
			if r.standard && !strings.HasPrefix(r.rest, item.text) {
				return unmatched(item)
			}
			r.literal(item)
			continue
		}
		var next templateItem
		if i+1 < len(items) {
			next = items[i+1]
		}
		if err := r.field(item, next); err != nil {
			return err
		}
		if _, numeric := numericFields[item.key]; item.ordinal != "" && (numeric || item.key == "Y,YYY") {
			r.rest = r.rest[types.SkipCharacters(r.rest, 2):]
		}
		r.spare = 0
		r.skipSpaces()
	}
	switch {
	case r.standard && i < len(items):
		return errTooShort
	case r.standard && strings.TrimLeft(r.rest, spaces) != "":
		return errTrailingText
	}
	return nil
}

func (r *templateReader) skipSpaces() {
	if !r.exact {
		trimmed := strings.TrimLeft(r.rest, spaces)
		r.rest, r.spare = trimmed, r.spare+len(r.rest)-len(trimmed)
	}
}

const spaces = " \t\n\v\f\r"

// literal passes over the character that a template's own stands for. A space or a separator stands only for another.
func (r *templateReader) literal(item templateItem) {
	isBlank := func(s string) bool { return s != "" && (isSeparator(s[0]) || strings.IndexByte(spaces, s[0]) >= 0) }
	separates := !item.quoted && isBlank(item.text)
	if !r.exact && (separates && !isBlank(r.rest) || !separates && r.spare > 0) {
		r.spare--
		return
	}
	r.rest = r.rest[types.SkipCharacters(r.rest, 1):]
}

// zoneSign reads the sign of an offset. A minus that a separator took counts only if there were spaces to spare.
func (r *templateReader) zoneSign() {
	if r.rest != "" && strings.IndexByte("+- ", r.rest[0]) >= 0 {
		r.westward = r.rest[0] == '-'
		r.rest = r.rest[1:]
		return
	}
	r.westward = r.spare > 0 && strings.HasSuffix(r.text[:len(r.text)-len(r.rest)], "-")
}

// numericFields gives the field that a key word sets, and its usual digits.
var numericFields = map[string]struct {
	field string
	width int
}{
	"YYYY": {"Y", 4}, "YYY": {"Y", 3}, "YY": {"Y", 2}, "Y": {"Y", 1}, "IYYY": {"Y", 4}, "IYY": {"Y", 3}, "IY": {"Y", 2}, "I": {"Y", 1},
	"MM": {"MM", 2}, "DD": {"DD", 2}, "DDD": {"DDD", 3}, "IDDD": {"IDDD", 3}, "D": {"D", 1}, "ID": {"ID", 1}, "WW": {"WW", 2}, "IW": {"IW", 2},
	"W": {"W", 1}, "CC": {"CC", 2}, "J": {"J", 1}, "Q": {"Q", 1}, "HH": {"HH", 2}, "HH12": {"HH", 2}, "HH24": {"HH", 2}, "MI": {"MI", 2},
	"SS": {"SS", 2}, "SSSS": {"SSSS", 4}, "SSSSS": {"SSSS", 5}, "MS": {"MS", 3}, "US": {"US", 6}, "FF1": {"US", 1}, "FF2": {"US", 2},
	"FF3": {"US", 3}, "FF4": {"US", 4}, "FF5": {"US", 5}, "FF6": {"US", 6}, "TZH": {"TZH", 2}, "OF": {"TZH", 2}, "TZM": {"TZM", 2},
}

func (r *templateReader) invalid(item templateItem, width int) *pgerr.Error {
	return pgerr.New(
		pgerr.InvalidDatetimeFormat,
		`invalid value "%s" for "%s"`,
		r.rest[:types.SkipCharacters(r.rest, int64(width))],
		item.text,
	)
}

func (r *templateReader) set(item templateItem, field string, value int64) error {
	if old := r.fields[field]; old != 0 && old != value {
		return pgerr.New(pgerr.InvalidDatetimeFormat, `conflicting values for "%s" field in formatting string`, item.text)
	}
	r.fields[field] = value
	return nil
}

// useCalendar refuses a template that has both ISO week fields and Gregorian ones.
func (r *templateReader) useCalendar(key string) error {
	var calendar string
	switch key {
	case "IYYY", "IYY", "IY", "I", "IW", "ID", "IDDD":
		calendar = "ISO"
	case "Y,YYY", "YYYY", "YYY", "YY", "Y", "MONTH", "MON", "MM", "RM", "WW", "W", "DDD", "DD", "D":
		calendar = "Gregorian"
	default:
		return nil
	}
	r.calendar = cmp.Or(r.calendar, calendar)
	if r.calendar != calendar {
		return pgerr.New(pgerr.InvalidDatetimeFormat, "invalid combination of date conventions").
			WithHint("Do not mix Gregorian and ISO week date conventions in a formatting template.")
	}
	return nil
}

func (r *templateReader) field(item, next templateItem) error {
	if err := r.useCalendar(item.key); err != nil {
		return err
	}
	numeric, ok := numericFields[item.key]
	if !ok {
		return r.word(item, next)
	}
	if numeric.field == "TZH" {
		r.zoneSign()
	}
	r.rest = strings.TrimLeft(r.rest, spaces)
	// A number runs on to its last digit unless another follows it directly.
	_, packed := numericFields[next.key]
	packed = packed || next.key == "Y,YYY"
	packed = (packed && next.key != "TZH" && next.key != "OF" || next.key == "" && next.text >= "0" && next.text <= "9") && !item.fill &&
		item.ordinal == ""
	signed := len(r.rest) - len(strings.TrimPrefix(strings.TrimPrefix(r.rest, "-"), "+"))
	length := len(r.rest) - len(strings.TrimLeft(r.rest[signed:], "0123456789"))
	if packed && length < numeric.width {
		return r.invalid(item, numeric.width).WithDetail("Field requires %d characters, but only %d could be parsed.", numeric.width, length)
	}
	if packed {
		length = numeric.width
	}
	n, err := strconv.ParseInt(r.rest[:length], 10, 32)
	if errors.Is(err, strconv.ErrRange) {
		return pgerr.New(pgerr.DatetimeFieldOverflow, `value for "%s" in source string is out of range`, item.text)
	}
	if err != nil {
		return r.invalid(item, numeric.width).WithDetail("Value must be an integer.")
	}
	r.rest = r.rest[length:]
	switch numeric.field {
	case "Y":
		r.yearDigits = numeric.width
		if numeric.width < 4 && length < 4 {
			n = nearYear(n)
		}
	case "MS":
		n *= types.Pow10[3-min(length, 3)]
	case "Q":
		return nil
	case "US":
		n *= types.Pow10[6-min(length, 6)]
		if item.key[0] == 'F' {
			r.precision = numeric.width
		}
	case "ID":
		return r.set(item, "D", 1+n*types.BoolToInt(n < 7))
	case "HH":
		r.twelveHour = r.twelveHour || item.key != "HH24"
	case "TZH":
		if item.key == "OF" && strings.HasPrefix(r.rest, ":") {
			minutes, rest := types.CutNumber(r.rest[1:])
			if len(rest) == len(r.rest)-1 {
				return r.invalid(item, len(":00"))
			}
			r.fields["TZM"] = int64(minutes)
			r.rest = rest
		}
	}
	return r.set(item, numeric.field, n)
}

// nearYear completes a year of fewer than four digits to the one nearest 2020.
func nearYear(n int64) int64 {
	switch {
	case n < 70 || n >= 100 && n < 520:
		return n + 2000
	case n < 100:
		return n + 1900
	}
	return n + 1000
}

func (r *templateReader) word(item, next templateItem) error {
	var (
		field string
		words []string
	)
	switch item.key {
	case "AM", "PM", "A.M.", "P.M.":
		field = "PM"
		words = []string{"am", "pm", "a.m.", "p.m."}[len(item.key)-2:][:2]
		r.twelveHour = true
	case "AD", "BC", "A.D.", "B.C.":
		field = "BC"
		words = []string{"ad", "bc", "a.d.", "b.c."}[len(item.key)-2:][:2]
	case "MONTH", "MON", "RM":
		for month := range int64(12) {
			name := time.Month(month + 1).String()
			field = "MM"
			words = append(words, map[string]string{"MONTH": name, "MON": name[:3], "RM": roman(month + 1)}[item.key])
		}
	case "DAY", "DY":
		for day := range time.Weekday(7) {
			field = "D"
			words = append(words, map[string]string{"DAY": day.String(), "DY": day.String()[:3]}[item.key])
		}
	case "Y,YYY":
		thousands, rest := types.CutNumber(r.rest)
		digits, separated := strings.CutPrefix(rest, ",")
		width := min(3, len(digits))
		units, unread := types.CutNumber(digits[:width])
		if !separated || len(unread) == width {
			return r.invalid(item, len("2,020"))
		}
		r.rest = digits[width-len(unread):]
		r.yearDigits = 4
		return r.set(item, "Y", int64(thousands*1000+units))
	case "TZ":
		name := r.rest[:len(r.rest)-len(strings.TrimLeftFunc(r.rest, unicode.IsLetter))]
		if name == "" {
			return r.field(templateItem{key: "OF", text: item.text}, next)
		}
		name = cmp.Or(types.LeadingAbbreviation(name), name)
		zone, err := types.LookupOffsets(name)
		if err != nil {
			return r.invalid(item, len(name))
		}
		r.zone = zone
		r.rest = r.rest[len(name):]
		delete(r.fields, "TZH")
		delete(r.fields, "TZM")
		return nil
	default:
		return nil
	}
	best := -1
	for i, word := range words {
		if strings.EqualFold(r.rest[:min(len(word), len(r.rest))], word) && (best < 0 || len(word) > len(words[best])) {
			best = i
		}
	}
	if best < 0 {
		return r.invalid(item, strings.IndexByte(r.rest+" ", ' ')).
			WithDetail("The given value did not match any of the allowed values for this field.")
	}
	r.rest = r.rest[len(words[best]):]
	return r.set(item, field, int64(best+1))
}
