package template

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

// The key words, longer ones before those that they start with.
var dateTimeKeys = strings.Fields(`A.D. A.M. AD AM B.C. BC CC DAY DDD DD DY D FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH
	IDDD ID IW IYYY IYY IY I J MI MM MONTH MON MS OF P.M. PM Q RM SSSSS SSSS SS TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y`)

// DateTime is a template for timestamps and intervals.
type DateTime struct{ items []templateItem }

// CompileDateTime takes any text: what is no key word stands for itself.
func CompileDateTime(template string) DateTime {
	return DateTime{splitTemplate(template, dateTimeKeys)}
}

// FinestUnit returns a unit of local time within which a timestamp's text does not change. It returns 0 if the
// template shows a fraction of a second, or the zone.
func (t DateTime) FinestUnit() types.Unit {
	finest := types.Year
	for _, item := range t.items {
		finest = min(finest, item.unit())
	}
	return finest
}

// unit is FinestUnit for one item.
func (item *templateItem) unit() types.Unit {
	switch item.key {
	case "", "FX", "Y,YYY", "YYYY", "YYY", "YY", "Y", "CC", "AD", "A.D.", "BC", "B.C.":
		return types.Year
	case "Q":
		return types.Quarter
	case "MM", "MON", "MONTH", "RM":
		return types.Month
	case "DAY", "DY", "DDD", "DD", "D", "IDDD", "ID", "IW", "IYYY", "IYY", "IY", "I", "J", "WW", "W":
		return types.Day
	case "HH24", "HH12", "HH", "AM", "A.M.", "PM", "P.M.":
		return types.Hour
	case "MI":
		return types.Minute
	case "SS", "SSSS", "SSSSS":
		return types.Second
	}
	return 0
}

// AppendTimestamp writes a finite timestamp as it is in a zone, or as it stands if zone is nil.
func (t DateTime) AppendTimestamp(dst []byte, micros int64, zone *time.Location) ([]byte, error) {
	var face clockFace
	if zone != nil {
		face.zoneName, face.offset = time.UnixMicro(micros).In(zone).Zone()
		micros += int64(face.offset) * types.MicrosPerSecond
	}
	face.days = types.FloorDiv(micros, types.MicrosPerDay)
	face.micros = types.TimeOfDay(micros)
	year, month, day := types.Civil(face.days)
	face.year = int64(year)
	face.month = int64(month)
	face.day = int64(day)
	return t.append(dst, &face)
}

// AppendInterval writes a finite interval.
func (t DateTime) AppendInterval(dst []byte, d types.Duration) ([]byte, error) {
	face := clockFace{year: int64(d.Months / 12), month: int64(d.Months % 12), day: int64(d.Days), micros: d.Micros, interval: true}
	return t.append(dst, &face)
}

func (t DateTime) append(dst []byte, face *clockFace) (_ []byte, err error) {
	for i := range t.items {
		if dst, err = face.append(dst, &t.items[i]); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// clockFace is a timestamp in some zone, or an interval, taken apart.
type clockFace struct {
	days, year, month, day, micros int64
	interval                       bool
	zoneName                       string
	offset                         int
}

var errIntervalTemplate = pgerr.New(pgerr.InvalidDatetimeFormat, "invalid format specification for an interval value").
	WithHint("Intervals are not tied to specific calendar dates.")

// signInWidth lists the key words whose width includes the minus of a negative interval.
var signInWidth = []string{"DD", "DDD", "WW", "MS", "US", "FF1", "FF2", "FF3", "FF4", "FF5", "FF6"}

func (f *clockFace) append(dst []byte, item *templateItem) ([]byte, error) {
	if item.key == "" {
		return append(dst, item.text...), nil
	}
	if f.interval && strings.Contains(" A.D. AD B.C. BC DAY DY D ID MONTH MON OF TZ TZH TZM ", " "+item.key+" ") {
		return nil, errIntervalTemplate
	}
	if f.interval && (item.key == "J" || item.key[0] == 'I') {
		return nil, pgerr.Unsupported(`the pattern "%s" for an interval`, item.text)
	}
	n, width, numeric := f.number(item.key)
	if !numeric {
		word, width := f.word(item)
		padded := !item.fill && (!item.translated || item.key == "RM")
		for dst = append(dst, word...); padded && width > len(word); width-- {
			dst = append(dst, ' ')
		}
		return dst, nil
	}
	if n < 0 {
		dst = append(dst, '-')
		width = width - int(types.BoolToInt(slices.Contains(signInWidth, item.key)))
	}
	if fraction := item.key == "MS" || item.key == "US" || item.key[0] == 'F'; !item.fill || fraction || item.key == "TZM" {
		for ; width > 1 && max(n, -n) < types.Pow10[width-1]; width-- {
			dst = append(dst, '0')
		}
	}
	dst = strconv.AppendInt(dst, max(n, -n), 10)
	if item.ordinal != "" {
		dst = append(dst, ordinalSuffix(n, item.ordinal)...)
	}
	return dst, nil
}

func (f *clockFace) shownYear(year int64) int64 {
	if year <= 0 && !f.interval {
		return 1 - year
	}
	return year
}

// number returns a numeric field, and the digits that it is padded to.
func (f *clockFace) number(key string) (n int64, width int, ok bool) {
	switch key {
	case "HH24":
		return f.micros / types.MicrosPerHour, 2, true
	case "HH", "HH12":
		if hour := f.micros / types.MicrosPerHour % 12; hour != 0 {
			return hour, 2, true
		}
		return 12, 2, true
	case "MI":
		return f.micros / types.MicrosPerMinute % 60, 2, true
	case "SS":
		return f.micros / types.MicrosPerSecond % 60, 2, true
	case "SSSS", "SSSSS":
		return f.micros / types.MicrosPerSecond, 0, true
	case "MS", "US", "FF1", "FF2", "FF3", "FF4", "FF5", "FF6":
		digits := fractionDigits(key)
		return f.micros % types.MicrosPerSecond / types.Pow10[6-digits], digits, true
	case "MM":
		return f.month, 2, true
	case "DD":
		return f.day, 2, true
	case "D":
		return int64(types.Weekday(f.days)) + 1, 0, true
	case "ID":
		return types.ISOWeekday(f.days), 0, true
	case "DDD":
		return f.dayOfYear(), 3, true
	case "WW":
		return (f.dayOfYear()-1)/7 + 1, 2, true
	case "W":
		return (f.day-1)/7 + 1, 0, true
	case "Q":
		return (f.month-1)/3 + 1, 0, f.month != 0
	case "CC":
		if f.interval {
			return f.year / 100, 2, true
		}
		century := types.FloorDiv(f.year-1, 100) + 1
		return century - types.BoolToInt(century <= 0), 2, true // There is no century 0.
	case "J":
		return f.days + types.JulianEpoch, 0, true
	case "YYYY":
		return f.shownYear(f.year), 4, true
	case "YYY", "YY", "Y":
		return f.shownYear(f.year) % types.Pow10[len(key)], len(key), true
	case "TZM":
		return int64(max(f.offset, -f.offset) / 60 % 60), 2, true
	}
	isoYear, week := types.ISOWeek(f.days)
	switch key {
	case "IW":
		return int64(week), 2, true
	case "IDDD":
		return int64(week-1)*7 + types.ISOWeekday(f.days), 3, true
	case "IYYY":
		return f.shownYear(int64(isoYear)), 4, true
	case "IYY", "IY", "I":
		return f.shownYear(int64(isoYear)) % types.Pow10[len(key)], len(key), true
	}
	return 0, 0, false
}

func fractionDigits(key string) int {
	switch key {
	case "MS":
		return 3
	case "US":
		return 6
	}
	return int(key[2] - '0')
}

func (f *clockFace) dayOfYear() int64 {
	if f.interval {
		return (f.year*12+f.month)*30 + f.day
	}
	return types.DayOfYear(f.days)
}

// word returns a field that is text, and the width that it is padded to.
func (f *clockFace) word(item *templateItem) (string, int) {
	pick := func(second bool, a, b string) (string, int) {
		if second {
			a = b
		}
		if len(item.key) == 4 {
			a = a[:1] + "." + a[1:] + "."
		}
		return item.inCase(a), 0
	}
	switch item.key {
	case "AM", "PM", "A.M.", "P.M.":
		return pick(f.micros/types.MicrosPerHour%24 >= 12, "AM", "PM")
	case "AD", "BC", "A.D.", "B.C.":
		return pick(f.year <= 0, "AD", "BC")
	case "MONTH":
		return item.inCase(time.Month(f.month).String()), 9
	case "MON":
		return item.inCase(time.Month(f.month).String()[:3]), 0
	case "DAY":
		return item.inCase(time.Weekday(types.Weekday(f.days)).String()), 9
	case "DY":
		return item.inCase(time.Weekday(types.Weekday(f.days)).String()[:3]), 0
	case "RM":
		return item.inCase(f.romanMonth()), 4 * int(types.BoolToInt(f.month != 0 || f.year != 0))
	case "Y,YYY":
		year := f.shownYear(f.year)
		text := fmt.Sprintf("%d,%03d", year/1000, year%1000)
		if item.ordinal != "" {
			text += ordinalSuffix(year, item.ordinal)
		}
		return text, 0
	case "TZ":
		return item.inCase(f.zoneName), 0
	case "TZH":
		return string(types.AppendOffset(nil, f.offset)[:3]), 0
	case "OF":
		return string(types.AppendOffset(nil, f.offset/60*60)), 0
	}
	return "", 0
}

// romanMonth counts an interval's negative months back from December, and takes whole years for December or January.
func (f *clockFace) romanMonth() string {
	switch {
	case f.month < 0:
		return roman(13 + f.month)
	case f.month == 0 && f.year > 0:
		return roman(12)
	case f.month == 0 && f.year < 0:
		return roman(1)
	}
	return roman(f.month)
}

func roman(n int64) (text string) {
	values := []int64{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1}
	for i, numeral := range []string{"M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"} {
		text = text + strings.Repeat(numeral, int(n/values[i]))
		n = n % values[i]
	}
	return text
}
