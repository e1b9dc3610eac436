package types

import (
	_ "embed" // For the abbreviations.
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

//go:embed abbreviations.txt
var abbreviationsFile string

// abbreviation is what a word such as EST or MSK means in PostgreSQL's default set.
type abbreviation struct {
	// zone names the zone whose offsets it follows, if it has meant more than one.
	zone string
	// offset is otherwise its seconds east of UTC.
	offset int
}

var abbreviations = func() map[string]abbreviation {
	meanings := map[string]abbreviation{}
	for line := range strings.Lines(abbreviationsFile) {
		name, meaning, _ := strings.Cut(strings.TrimSpace(line), " ")
		if offset, err := strconv.Atoi(meaning); err == nil {
			meanings[name] = abbreviation{offset: offset}
		} else {
			meanings[name] = abbreviation{zone: meaning}
		}
	}
	return meanings
}()

// LookupZone is LoadZone for a function's argument, where abbreviations come first.
func LookupZone(name string) (*time.Location, error) {
	meaning, ok := abbreviations[strings.ToLower(name)]
	switch {
	case !ok:
		return LoadZone(name)
	case meaning.zone != "":
		return LoadZone(meaning.zone)
	case meaning.offset == 0:
		return time.UTC, nil
	}
	return time.FixedZone(strings.ToUpper(name), meaning.offset), nil
}

// abbreviationZones caches the results of LookupOffsets for the abbreviations that follow a zone.
var abbreviationZones sync.Map

// LookupOffsets is LookupZone for a name in a value or after AT TIME ZONE. There an abbreviation that
// its zone uses has the offset that it last had: MSK is +03 in the summer of 2005, when Moscow was at +04.
func LookupOffsets(name string) (*time.Location, error) {
	zone, err := LookupZone(name)
	if err != nil || !FollowsZone(name) {
		return zone, err
	}
	name = strings.ToUpper(name)
	if known, ok := abbreviationZones.Load(name); ok {
		return known.(*time.Location), nil
	}
	uses := slices.DeleteFunc(periodsOf(zone), func(p period) bool { return p.abbreviation != name })
	if len(uses) > 0 {
		zone, err = zoneOf(name, slices.CompactFunc(uses, func(a, b period) bool { return a.offset == b.offset }))
	}
	if err == nil {
		abbreviationZones.Store(name, zone)
	}
	return zone, err
}

// FollowsZone reports whether a name is that of an abbreviation whose offset has changed with a zone's.
func FollowsZone(name string) bool { return abbreviations[strings.ToLower(name)].zone != "" }

// LeadingAbbreviation returns the longest start of a text that is a zone's abbreviation, if any is.
func LeadingAbbreviation(text string) string {
	const longest = 10
	for length := min(len(text), longest); length > 0; length-- {
		if _, found := abbreviations[strings.ToLower(text[:length])]; found {
			return text[:length]
		}
	}
	return ""
}
