package jsonpath

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/template"
)

// A date or a time is an item of the kind string, with the text that JSON gives it and its SQL type in Moment.

// MomentItem returns the item for a date or a time.
func MomentItem(m template.Moment) types.JSONValue {
	t := types.Of(m.Kind)
	var written []byte
	switch {
	case !t.IsTimestamp() || types.IsInfiniteTimestamp(m.Value):
		written = types.AppendInt(nil, t, m.Value, nil)
	default:
		written = types.AppendTimestamp(nil, m.Value+int64(m.Offset)*types.MicrosPerSecond, nil)
		written[bytes.IndexByte(written, ' ')] = 'T'
	}
	if m.Kind == types.KindTimestampTZ && !types.IsInfiniteTimestamp(m.Value) {
		end := len(bytes.TrimSuffix(written, []byte(" BC")))
		written = slices.Insert(written, end, appendMinutes(types.AppendOffset(nil, m.Offset))...)
	} else if m.Kind == types.KindTimeTZ {
		written = appendMinutes(written)
	}
	return value{Kind: types.JSONString, Moment: m.Kind, Text: string(written)}
}

// appendMinutes completes a text that ends in an offset of whole hours.
func appendMinutes(written []byte) []byte {
	if written[len(written)-3] == ':' {
		return written
	}
	return append(written, ":00"...)
}

// MomentOf returns the SQL value of an item that is a date or a time.
func MomentOf(item types.JSONValue) (int64, error) {
	parsed, err := types.ParseText(types.Of(item.Moment), item.Text, nil)
	result, _ := parsed.(int64)
	return result, err
}

// The forms of ISO 8601 that are tried in turn when a method has no template.
var (
	timeForms = compileForms("HH24:MI:SS.USTZ", "HH24:MI:SSTZ", "HH24:MI:SS.US", "HH24:MI:SS")
	dateForms = compileForms(
		"yyyy-mm-dd",
		`yyyy-mm-dd"T"HH24:MI:SS.USTZ`, `yyyy-mm-dd"T"HH24:MI:SSTZ`, `yyyy-mm-dd"T"HH24:MI:SS.US`, `yyyy-mm-dd"T"HH24:MI:SS`,
		"yyyy-mm-dd HH24:MI:SS.USTZ", "yyyy-mm-dd HH24:MI:SSTZ", "yyyy-mm-dd HH24:MI:SS.US", "yyyy-mm-dd HH24:MI:SS",
	)
)

func compileForms(texts ...string) []template.Standard {
	forms := make([]template.Standard, len(texts))
	for i, text := range texts {
		forms[i], _ = template.CompileStandard(text) // These are valid.
	}
	return forms
}

func readISO(text string) (template.Moment, bool) {
	forms := dateForms
	if strings.HasPrefix(strings.TrimLeft(text, " +0123456789"), ":") {
		forms = timeForms
	}
	for _, form := range forms {
		if m, err := form.Parse(text); err == nil {
			return m, true
		}
	}
	return template.Moment{}, false
}

var methodKinds = map[string]types.Kind{
	"date": types.KindDate, "time": types.KindTime, "time_tz": types.KindTimeTZ,
	"timestamp": types.KindTimestamp, "timestamp_tz": types.KindTimestampTZ,
}

// toMoment is the datetime method, and those that name a type.
func (s scope) toMoment(n *node, item value) (value, error) {
	const code = pgerr.InvalidJSONDatetimeArgument
	if !isText(item) {
		return value{}, mismatch(code, "jsonpath item method .%s() can only be applied to a string", n.Name)
	}
	if n.Name == "datetime" && len(n.Args) > 0 {
		return readByTemplate(item.Text, n.Args[0].Value.Text)
	}
	m, isRead := readISO(item.Text)
	target := types.Of(cmp.Or(methodKinds[n.Name], m.Kind))
	if len(n.Args) > 0 {
		precision, err := types.ParseInt(types.Int4, n.Args[0].Value.Text)
		if err != nil {
			return value{}, mismatch(code, "time precision of jsonpath item method .%s() is out of range for type integer", n.Name)
		}
		target.Mod = int32(min(precision, 6))
	}
	takesTime := isTime(target.Kind) && (m.Kind == types.KindTimestampTZ || m.Kind == types.KindTimestamp && target.Kind == types.KindTime)
	if !isRead || !takesTime && !areComparable(m.Kind, target.Kind) {
		return value{}, mismatch(code, `%s format is not recognized: "%s"`, n.Name, item.Text)
	}
	m, err := s.convert(m, target.Kind)
	if err != nil {
		return value{}, err
	}
	if target.Mod != types.NoMod {
		m.Value = types.FitTime(target, m.Value)
	}
	return MomentItem(m), nil
}

func readByTemplate(text, form string) (value, error) {
	compiled, err := template.CompileStandard(form)
	if err != nil {
		return value{}, err
	}
	m, err := compiled.Parse(text)
	if err != nil {
		return value{}, Mismatch{err}
	}
	return MomentItem(m), nil
}

func isTime(kind types.Kind) bool { return kind == types.KindTime || kind == types.KindTimeTZ }

func hasZone(kind types.Kind) bool { return kind == types.KindTimeTZ || kind == types.KindTimestampTZ }

// areComparable reports whether both kinds are times of day, or both are dates or timestamps.
func areComparable(a, b types.Kind) bool {
	return a != types.KindUnknown && b != types.KindUnknown && isTime(a) == isTime(b)
}

func (s scope) convert(m template.Moment, to types.Kind) (template.Moment, error) {
	if m.Kind == to {
		return m, nil
	}
	if hasZone(m.Kind) != hasZone(to) && !s.UsesZone {
		return m, pgerr.New(pgerr.FeatureNotSupported, "cannot convert value from %s to %s without time zone usage",
			types.Of(m.Kind).Name(), types.Of(to).Name()).WithHint("Use *_tz() function for time zone support.")
	}
	converted, err := s.Cast(m.Value, m.Kind, to)
	m = template.Moment{Kind: to, Value: converted}
	if to == types.KindTimestampTZ {
		m.Offset = types.Offset(s.Zone, converted)
	}
	return m, err
}

// compareMoments orders two items in the wider of their types.
func (s scope) compareMoments(a, b value) (int, error) {
	// In the order of the kinds, each of two comparable types can be cast to the later one.
	wider := max(a.Moment, b.Moment)
	var values [2]int64
	for i, item := range [...]value{a, b} {
		own, err := MomentOf(item)
		if err != nil {
			return 0, err
		}
		m, err := s.convert(template.Moment{Kind: item.Moment, Value: own}, wider)
		values[i] = m.Value
		if pgerr.Is(err, pgerr.DatetimeFieldOverflow) {
			values[i] = types.BeyondTimestamps(own)
		} else if err != nil {
			return 0, err
		}
	}
	return cmp.Compare(values[0], values[1]), nil
}
