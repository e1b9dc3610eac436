package template

import (
	"strings"
	"time"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

// Standard is a template that is read by the SQL standard's rules, as that of a jsonpath's datetime method is.
type Standard struct {
	items []templateItem
	// hasDate, hasTime and hasZone say which fields the template has. They decide the type of its values.
	hasDate, hasTime, hasZone bool
}

var (
	errTooShort     = pgerr.New(pgerr.InvalidDatetimeFormat, "input string is too short for datetime format")
	errTrailingText = pgerr.New(pgerr.InvalidDatetimeFormat, "trailing characters remain in input string after datetime format")
)

func unmatched(item templateItem) error {
	if item.quoted {
		return pgerr.New(pgerr.InvalidDatetimeFormat, `unmatched format character "%s"`, item.text)
	}
	return pgerr.New(pgerr.InvalidDatetimeFormat, `unmatched format separator "%s"`, item.text)
}

// CompileStandard refuses a template with text that is neither a key word, a separator nor in quotes.
func CompileStandard(template string) (Standard, error) {
	t := Standard{items: splitTemplate(template, dateTimeKeys)}
	for _, item := range t.items {
		switch item.key {
		case "":
			if !item.quoted && !strings.Contains("-./,':; ", item.text) {
				return t, pgerr.New(pgerr.InvalidDatetimeFormat, `invalid datetime format separator: "%s"`, item.text)
			}
		case "FX":
		case "TZ", "TZH", "TZM", "OF":
			t.hasZone = true
		case "AM", "PM", "A.M.", "P.M.", "HH", "HH12", "HH24", "MI", "SS", "SSSS", "SSSSS", "MS", "US",
			"FF1", "FF2", "FF3", "FF4", "FF5", "FF6":
			t.hasTime = true
		default:
			t.hasDate = true
		}
	}
	return t, nil
}

// Moment is a value of one of the five types of dates and times.
type Moment struct {
	Kind  types.Kind
	Value int64
	// Offset is the seconds east of UTC that a timestamptz was written with.
	Offset int
}

// Parse reads text as a value of the type that has the template's fields.
func (t Standard) Parse(text string) (Moment, error) {
	r := templateReader{text: text, rest: text, fields: map[string]int64{}, exact: true, standard: true}
	days, micros, err := r.moment(t.items)
	switch {
	case err != nil:
		return Moment{}, err
	case !t.hasDate && !t.hasTime:
		return Moment{}, pgerr.New(pgerr.InvalidDatetimeFormat, "datetime format is not dated and not timed")
	case !t.hasTime && t.hasZone:
		return Moment{}, pgerr.New(pgerr.InvalidDatetimeFormat, "datetime format is zoned but not timed")
	case !t.hasTime:
		return Moment{Kind: types.KindDate, Value: days}, nil
	case !t.hasDate && !t.hasZone:
		return Moment{Kind: types.KindTime, Value: micros}, nil
	}
	local, err := types.Join(days, micros)
	if err != nil || !t.hasZone {
		return Moment{Kind: types.KindTimestamp, Value: local}, err
	}
	instant := r.instant(local, time.UTC)
	offset := int((local - instant) / types.MicrosPerSecond)
	if !t.hasDate {
		return Moment{Kind: types.KindTimeTZ, Value: types.PackTimeTZ(micros, offset)}, nil
	}
	return Moment{Kind: types.KindTimestampTZ, Value: instant, Offset: offset}, nil
}
