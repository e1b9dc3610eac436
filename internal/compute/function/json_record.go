package function

import (
	"slices"

	"github.com/pggateway/pggateway/internal/base/meter"
	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

func init() {
	const fromJSON = "(base anyelement, from_json json, use_json_as_text bool = false) anyelement"
	Declare(jsonTopic,
		Def("T_to_record(T) record for json jsonb", listing(func(call *Call, args []any) ([]any, error) {
			return toRecords(call, "["+args[0].(string)+"]", nil)
		}), Styled, decodesStrings),
		Def("T_to_recordset(T) record for json jsonb", listing(func(call *Call, args []any) ([]any, error) {
			return toRecords(call, args[0].(string), nil)
		}), Styled, decodesStrings),
		Def("json_populate_record"+fromJSON+"; jsonb_populate_record(anyelement, jsonb) anyelement", Rowwise(populateRecord), SeesNulls, Styled),
		Def("json_populate_recordset"+fromJSON+"; jsonb_populate_recordset(anyelement, jsonb) anyelement", listing(populate), SeesNulls, Styled),
		Def("jsonb_populate_record_valid(anyelement, jsonb) bool", Rowwise(func(call *Call, args []any) (any, error) {
			row, err := populateRecord(call.inner(0, call.Args[0], call.Args...), args)
			if err != nil && pgerr.From(err).Code[:2] == "22" {
				return false, nil
			}
			if row == nil {
				return nil, err
			}
			return true, err
		}), SeesNulls, Styled),
	)
}

// populate reads an array of objects as rows like its first argument, which also has the values for missing keys.
func populate(call *Call, args []any) ([]any, error) {
	switch {
	case call.Result.Kind != types.KindRecord:
		return nil, pgerr.New(pgerr.DatatypeMismatch, "first argument of json_populate_record must be a row type")
	case args[1] == nil:
		return nil, nil
	case call.Result.Fields() == nil:
		return nil, pgerr.New(pgerr.FeatureNotSupported, "could not determine row type for result of json_populate_record").
			WithHint("Provide a non-null record argument, or call the function in the FROM clause using a column definition list.")
	}
	if err := types.CheckJSONEscapes(args[1].(string)); err != nil {
		return nil, err
	}
	base, _ := args[0].(types.Row)
	return toRecords(call, args[1].(string), base)
}

func populateRecord(call *Call, args []any) (any, error) {
	var documents any
	if args[1] != nil {
		documents = "[" + args[1].(string) + "]"
	}
	rows, err := populate(call, []any{args[0], documents})
	if len(rows) == 0 {
		return args[0], err
	}
	return rows[0], nil
}

// toRecords reads an array of objects as rows of the call's type.
func toRecords(call *Call, text string, base types.Row) ([]any, error) {
	j, err := call.parseJSON(text)
	if err != nil {
		return nil, err
	}
	if j.Kind != types.JSONArray {
		return nil, errInvalid("cannot call json_to_recordset on %s", describeKind(j.Kind))
	}
	rows := make([]any, len(j.Items))
	for i, object := range j.Items {
		if rows[i], err = nestedFromJSON(call, call.Result, object, base); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func holdsJSON(t types.Type) bool { return t.Kind == types.KindJSON || t.Kind == types.KindJSONB }

// fromJSON converts a part of a document. If t is a composite, base may hold the values of the keys that are missing.
func fromJSON(call *Call, t types.Type, j types.JSONValue, base types.Row) (any, error) {
	switch {
	case j.Kind == types.JSONNull:
		return nil, nil
	case j.Kind == types.JSONString && !holdsJSON(t):
		return types.ParseText(t, j.Text, call.style())
	case t.IsNested():
		return nestedFromJSON(call, t, j, base)
	}
	return types.ParseText(t, j.Source, call.style())
}

// nestedFromJSON makes an array of an array, or a composite of an object.
func nestedFromJSON(call *Call, t types.Type, j types.JSONValue, base types.Row) (_ any, err error) {
	if t.Kind == types.KindArray {
		return arrayFromJSON(call, t, j)
	}
	if j.Kind != types.JSONObject {
		return nil, errInvalid("cannot make a record of %s", describeKind(j.Kind))
	}
	call.Meter.Step(meter.RowSteps)
	call.Meter.Make(elementBytes * len(t.Fields()))
	row := make(types.Row, len(t.Fields()))
	copy(row, base)
	for i, field := range t.Fields() {
		if value, found := j.Member(field.Name); found {
			inner, _ := row[i].(types.Row)
			if row[i], err = fromJSON(call, field.Type, value, inner); err != nil {
				return nil, err
			}
		}
	}
	return row, nil
}

// arrayFromJSON gives the array as many dimensions as its first element has.
func arrayFromJSON(call *Call, t types.Type, j types.JSONValue) (_ any, err error) {
	if j.Kind != types.JSONArray {
		return nil, pgerr.New(pgerr.InvalidTextRepresentation, "expected JSON array")
	}
	elements := make([]any, len(j.Items))
	isNested := len(j.Items) > 0 && j.Items[0].Kind == types.JSONArray
	for i, item := range j.Items {
		if isNested {
			elements[i], err = arrayFromJSON(call, t, item)
		} else {
			elements[i], err = fromJSON(call, t.Element(), item, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	if !isNested {
		return types.Array{Elements: elements}, nil
	}
	if !slices.ContainsFunc(elements, func(row any) bool { return len(row.(types.Array).Elements) > 0 }) {
		return types.Array{}, nil
	}
	stacked, err := stackArrays(elements)
	return checked(stacked, err == nil, pgerr.New(pgerr.InvalidTextRepresentation, "malformed JSON array").
		WithDetail("Multidimensional arrays must have sub-arrays with matching dimensions."))
}
