package files

import (
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/data/csv"
)

// setJSON sets a row of a column, or of a part of one, to the value that some tokens start with.
func (b *textBatch) setJSON(v *vector.Vector, row int, tokens []types.JSONToken, spelling *csv.Spelling) error {
	value := &tokens[0]
	text := value.Text
	switch t := v.Type; {
	case value.Kind == types.JSONNull:
		v.SetNull(row)
		return nil
	case value.Kind == types.JSONString && t.Kind == types.KindText && (len(text)+2 == len(value.Source) || strings.IndexByte(text, 0) < 0):
		v.SetWithin(row, text, b.text)
		return nil
	case t.Kind == types.KindJSON, t.Kind == types.KindJSONB:
		text = value.Source
	case value.Kind == types.JSONNumber && t.Category() == types.CategoryNumeric:
		withPoint := *spelling
		withPoint.Decimal = '.'
		return withPoint.Set(v, row, plainNumber(text))
	case value.Kind == types.JSONArray && t.Kind == types.KindArray, value.Kind == types.JSONObject && t.Kind == types.KindRecord:
		return b.setNested(v, row, tokens[:value.Size], *spelling)
	case value.Kind == types.JSONArray, value.Kind == types.JSONObject:
		parsed, _ := types.ParseJSON(value.Source) // The tape has checked it.
		text = parsed.String()
	}
	return setText(v, row, text, spelling)
}

func (b *textBatch) setNested(v *vector.Vector, row int, tokens []types.JSONToken, spelling csv.Spelling) error {
	spelling.Decimal = '.'
	spelling.Order = csv.YMD
	switch v.Layout {
	case types.LayoutList:
		for at, element := 1, v.AddElements(row, countItems(tokens)); at < len(tokens); at, element = at+tokens[at].Size, element+1 {
			if err := b.setJSON(v.Children[0], element, tokens[at:], &spelling); err != nil {
				return err
			}
		}
		return nil
	case types.LayoutStruct:
		return b.setFields(v, row, tokens, &spelling)
	}
	// An earlier row, written as a string, had a value that only another layout can hold.
	var one vector.Vector
	one.ResetAs(v.Type, v.Type.Layout(), 0, 1)
	err := b.setNested(&one, 0, tokens, spelling)
	if err == nil {
		v.Set(row, one.Value(0))
	}
	return err
}

func countItems(tokens []types.JSONToken) (n int) {
	for at := 1; at < len(tokens); at += tokens[at].Size {
		n++
	}
	return n
}

// setFields sets a row of a struct to an object, whose keys find their fields by their plain names.
func (b *textBatch) setFields(v *vector.Vector, row int, tokens []types.JSONToken, spelling *csv.Spelling) error {
	fields := v.Type.Fields()
	names := memberNames(make([]string, 0, 16), tokens)
	isSet := append(make([]bool, 0, 64), make([]bool, len(fields))...)
	for at, place := 1, 0; at < len(tokens); at, place = at+tokens[at].Size, place+1 {
		field := slices.IndexFunc(fields, func(f types.Field) bool { return f.Name == names[place] })
		if field < 0 {
			field = slices.IndexFunc(fields, func(f types.Field) bool { return csv.PlainName(f.Name) == names[place] })
		}
		if field < 0 {
			return pgerr.New(pgerr.UndefinedColumn, "it has no field %q", tokens[at].Key)
		}
		isSet[field] = true
		if err := b.setJSON(v.Children[field], row, tokens[at:], spelling); err != nil {
			return err
		}
	}
	for field, child := range v.Children {
		if !isSet[field] {
			child.SetNull(row)
		}
	}
	return nil
}

// memberNames appends the distinct plain names of an object's keys.
func memberNames(names []string, tokens []types.JSONToken) []string {
	for at := 1; at < len(tokens); at += tokens[at].Size {
		name := csv.PlainName(tokens[at].Key)
		if name == "" || slices.Contains(names, name) {
			break
		}
		names = append(names, name)
	}
	if len(names) == countItems(tokens) {
		return names
	}
	var keys []string
	for at := 1; at < len(tokens); at += tokens[at].Size {
		keys = append(keys, tokens[at].Key)
	}
	names, _ = csv.PlainNames(keys)
	return names
}
