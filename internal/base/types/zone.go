package types

import (
	_ "embed" // For the names of zones.
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // The binary must not depend on the host's zone files.

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// Offset returns the zone's seconds east of UTC at an instant.
func Offset(zone *time.Location, instant int64) int {
	if zone == time.UTC {
		return 0
	}
	_, offset := time.UnixMicro(instant).In(zone).Zone()
	return offset
}

// ToLocal returns what the zone's clocks show at an instant.
func ToLocal(zone *time.Location, instant int64) int64 {
	if zone == time.UTC || IsInfiniteTimestamp(instant) {
		return instant
	}
	return instant + int64(Offset(zone, instant))*MicrosPerSecond
}

// FromLocal returns the instant at which the zone's clocks show a time. As in PostgreSQL, a
// skipped time takes the offset from before the change, and a repeated time that from after it.
func FromLocal(zone *time.Location, local int64) int64 {
	if zone == time.UTC || IsInfiniteTimestamp(local) {
		return local
	}
	before := Offset(zone, local-MicrosPerDay)
	after := Offset(zone, local+MicrosPerDay)
	instant := local - int64(after)*MicrosPerSecond
	if before == after || Offset(zone, instant) == after {
		return instant
	}
	instant = local - int64(before)*MicrosPerSecond
	if FollowsZone(zone.String()) {
		// No time is skipped under an abbreviation such as MSK: in the gap it already has its new offset.
		return local - int64(Offset(zone, instant))*MicrosPerSecond
	}
	return instant
}

// IsFixed reports whether a zone has always had one offset.
func IsFixed(zone *time.Location) bool {
	start, end := time.Unix(0, 0).In(zone).ZoneBounds()
	return start.IsZero() && end.IsZero()
}

// zones caches the database's zones by lower-case name, which bounds its size.
var zones sync.Map

// daylightRule matches a POSIX zone with a second name, such as cet-1cest,m3.5.0,m10.5.0/3.
var daylightRule = regexp.MustCompile(`^(?:[a-z]{3,}|<.*?>)[+-]?\d[\d:]*(?:[a-z]{3,}|<.*?>)(?:[+-]?\d[\d:]*)?(?:,.+,.+)?$`)

// LoadZone returns the zone that the TimeZone setting means by a name: one of the IANA database,
// in any case, or a POSIX offset such as UTC+3, which counts hours west.
func LoadZone(name string) (*time.Location, error) {
	lower := strings.ToLower(name)
	if zone, ok := zones.Load(lower); ok {
		return zone.(*time.Location), nil
	}
	if i := slices.IndexFunc(ZoneNames(), func(known string) bool { return strings.EqualFold(known, name) }); i >= 0 {
		if zone, err := time.LoadLocation(ZoneNames()[i]); err == nil {
			zones.Store(lower, zone)
			return zone, nil
		}
	}
	rest := strings.TrimLeft(lower, "abcdefghijklmnopqrstuvwxyz")
	if strings.HasPrefix(rest, "<") {
		_, rest, _ = strings.Cut(rest, ">")
	}
	offsetLength := len(rest)
	hours, _ := cutDigits(strings.TrimLeft(rest, "+-")) // Here +0530 is 530 hours.
	if west, rest, ok := cutOffset(rest); ok && rest == "" && atoi(hours) < 24 && len(name) == len(lower) {
		name = strings.ToUpper(name)
		abbreviation := strings.Trim(name[:len(name)-offsetLength], "<>")
		return zoneOf(name, []period{{math.MinInt64, -west, abbreviation}})
	}
	if daylightRule.MatchString(lower) {
		return nil, pgerr.Unsupported(`the POSIX time zone "%s", with daylight saving time,`, name).
			WithHint("Use a name such as Europe/Paris.")
	}
	return nil, pgerr.New(pgerr.InvalidParameterValue, "time zone \"%s\" not recognized", name)
}

//go:embed zones.txt
var zonesFile string

// ZoneNames lists the zones of the IANA database, which Go can load but cannot list.
var ZoneNames = sync.OnceValue(func() []string { return strings.Fields(zonesFile) })

// cutOffset reads [±]h[:mm[:ss]] or [±]hhmm as seconds.
func cutOffset(s string) (seconds int, rest string, ok bool) {
	s, negative := cutSign(s)
	digits, rest := cutDigits(s)
	if digits == "" || len(digits) > 4 {
		return 0, s, false
	}
	seconds = 3600 * atoi(digits)
	if len(digits) > 2 {
		seconds = 3600*(atoi(digits)/100) + 60*(atoi(digits)%100)
	}
	for _, unit := range []int{60, 1} {
		if strings.HasPrefix(rest, ":") {
			digits, rest = cutDigits(rest[1:])
			if digits == "" || atoi(digits) > 59 {
				return 0, s, false
			}
			seconds += unit * atoi(digits)
		}
	}
	if negative {
		seconds = -seconds
	}
	return seconds, rest, true
}
