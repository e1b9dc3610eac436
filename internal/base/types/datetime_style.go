package types

import (
	"fmt"
	"strconv"
	"time"
)

// The output formats other than the defaults, which few clients ask for.

// DateFormat is the first part of DateStyle.
type DateFormat uint8

// The date formats.
const (
	ISO DateFormat = iota
	SQLDates
	PostgresDates
	GermanDates
)

// IntervalFormat is IntervalStyle.
type IntervalFormat uint8

// The interval formats.
const (
	PostgresIntervals IntervalFormat = iota
	VerboseIntervals
	SQLIntervals
	ISOIntervals
)

// appendStyledMoment writes a finite date or timestamp.
func appendStyledMoment(dst []byte, kind Kind, v int64, style *Style) []byte {
	days := v
	micros := int64(0)
	zoneName := ""
	if kind == KindTimestampTZ {
		name, offset := time.UnixMicro(v).In(style.Location()).Zone()
		v = v + int64(offset)*MicrosPerSecond
		zoneName = " " + name
	}
	if kind != KindDate {
		days = FloorDiv(v, MicrosPerDay)
		micros = FloorMod(v, MicrosPerDay)
	}
	year, month, day := Civil(days)
	first := month
	second := day
	shownYear := max(year, 1-year)
	if style.DateOrder == DMY || style.DateFormat == GermanDates {
		first, second = day, month
	}
	if style.DateFormat == PostgresDates && kind != KindDate {
		layout := "%.3s %.3[2]s %02[3]d "
		if style.DateOrder == DMY {
			layout = "%.3s %02[3]d %.3[2]s "
		}
		dst = fmt.Appendf(dst, layout, time.Weekday(Weekday(days)).String(), time.Month(month).String(), day)
		dst = fmt.Appendf(AppendTime(dst, micros), " %04d", shownYear)
	} else {
		separator := " /-."[style.DateFormat]
		dst = fmt.Appendf(dst, "%02d%c%02d%c%04d", first, separator, second, separator, shownYear)
		if kind != KindDate {
			dst = AppendTime(append(dst, ' '), micros)
		}
	}
	return appendEra(append(dst, zoneName...), year <= 0)
}

func appendSQLInterval(dst []byte, d Duration) []byte {
	negative := d.HasNegativePart()
	positive := d.Months > 0 || d.Days > 0 || d.Micros > 0
	months := magnitude(int64(d.Months))
	days := magnitude(int64(d.Days))
	clock := appendClock(nil, magnitude(d.Micros))
	if clock[0] == '0' {
		clock = clock[1:]
	}
	sign := func(below bool) byte { return "+-"[boolByte(below)] }
	switch {
	case !negative && !positive:
		return append(dst, '0')
	case negative && positive || d.Months != 0 && (d.Days != 0 || d.Micros != 0):
		return fmt.Appendf(dst, "%c%d-%d %c%d %c%s", sign(d.Months < 0), months/12, months%12, sign(d.Days < 0), days, sign(d.Micros < 0), clock)
	case negative:
		dst = append(dst, '-')
	}
	if months != 0 {
		return fmt.Appendf(dst, "%d-%d", months/12, months%12)
	}
	if days != 0 {
		dst = fmt.Appendf(dst, "%d ", days)
	}
	return append(dst, clock...)
}

// appendVerboseInterval gives the first field no sign, and says "ago" if it is negative.
func appendVerboseInterval(dst []byte, d Duration) []byte {
	dst = append(dst, '@')
	sign := int64(0)
	parts := [...]int64{
		int64(d.Months / 12), int64(d.Months % 12), int64(d.Days),
		d.Micros / MicrosPerHour, d.Micros / MicrosPerMinute % 60, d.Micros % MicrosPerMinute,
	}
	for i, n := range parts {
		if n == 0 {
			continue
		}
		if sign == 0 {
			sign = n>>63 | 1
		}
		number := strconv.FormatInt(n*sign, 10)
		if i == 5 {
			number = NewDecimal(n*sign, 6).Trim().String()
		}
		dst = fmt.Appendf(dst, " %s %s", number, [...]string{"year", "mon", "day", "hour", "min", "sec"}[i])
		if number != "1" && (i < 5 || number != "-1") {
			dst = append(dst, 's')
		}
	}
	return append(dst, [...]string{" ago", " 0", ""}[sign+1]...)
}
