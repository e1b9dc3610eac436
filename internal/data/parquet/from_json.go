package parquet

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// FromJSON reads a value of a field from JSON. A map becomes an array of key and value pairs if the
// field is Verbatim.
func FromJSON(field *Field, j types.JSONValue) (any, error) {
	v := vector.New(field.Type)
	v.Grow(1)
	if err := setFromJSON(field, j, v, 0); err != nil {
		return nil, err
	}
	return v.Value(0), nil
}

// setFromJSON is FromJSON into a row of a vector that Reset prepared.
func setFromJSON(field *Field, j types.JSONValue, out *vector.Vector, row int) error {
	container := j.Kind == types.JSONArray || j.Kind == types.JSONObject
	switch {
	case j.Kind == types.JSONNull:
		out.SetNull(row)
		return nil
	case field.converts():
		stored, err := FromJSON(new(field.AsVerbatim()), j)
		if err == nil {
			stored, err = field.FromStored(stored)
			out.Set(row, stored)
		}
		return err
	case field.Type.Kind == types.KindJSONB || container && !field.IsNested():
		return setFromText(field, j.String(), out, row)
	case !field.IsNested():
		return setFromText(field, j.Text, out, row)
	case !container || field.IsList() != (j.Kind == types.JSONArray):
		return pgerr.New(pgerr.DatatypeMismatch, "column %q cannot hold a JSON %s", field.Name, j.Kind)
	case field.Type.Kind == types.KindRecord:
		return setStructFromJSON(field, j, out, row)
	}
	elements := out.Children[0]
	first := out.AddElements(row, len(j.Items))
	for i, item := range j.Items {
		values := elements
		if field.Map {
			values = elements.Children[1]
			key := types.JSONValue{Kind: types.JSONString, Text: j.Keys[i]}
			if err := setFromJSON(&field.Children[0], key, elements.Children[0], first+i); err != nil {
				return err
			}
		}
		if err := setFromJSON(&field.Children[len(field.Children)-1], item, values, first+i); err != nil {
			return err
		}
	}
	return nil
}

func setStructFromJSON(field *Field, j types.JSONValue, out *vector.Vector, row int) error {
	for _, key := range j.Keys {
		if !slices.ContainsFunc(field.Children, func(child Field) bool { return child.Name == key }) {
			return pgerr.New(pgerr.UndefinedColumn, "column %q has no field %q", field.Name, key)
		}
	}
	for i := range field.Children {
		member, _ := j.Member(field.Children[i].Name)
		if err := setFromJSON(&field.Children[i], member, out.Children[i], row); err != nil {
			return err
		}
	}
	return nil
}

func setFromText(field *Field, text string, out *vector.Vector, row int) error {
	err := out.SetText(row, text, nil)
	if err == nil && field.Nanos && field.Verbatim {
		out.Ints[row], err = toNanos(field, out.Ints[row])
	}
	return err
}
