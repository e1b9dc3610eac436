package function

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

const jsonTopic = "JSON"

func init() {
	Declare(jsonTopic,
		Def("to_json(anyelement) json; to_jsonb(anyelement) jsonb; row_to_json(record) json; array_to_json(anyarray) json",
			Rowwise(func(call *Call, args []any) (any, error) {
				return finishJSON(call, appendJSON(nil, call, call.Args[0], args[0]))
			}), Styled),
		Def("row_to_json(record, bool) json; array_to_json(anyarray, bool) json", Rowwise(func(call *Call, args []any) (any, error) {
			separator := ","
			if args[1].(bool) {
				separator = ",\n "
			}
			return string(appendJSONMembers(nil, call, call.Args[0], args[0], separator)), nil
		}), Styled),
		Def("json_build_array(...any?) json; jsonb_build_array(...any?) jsonb", Rowwise(func(call *Call, args []any) (any, error) {
			return buildJSONArray(call, args, ", ")
		}), SeesNulls, Styled),
		Def("T_build_array_strict(...any?) T for json jsonb", Rowwise(func(call *Call, args []any) (any, error) {
			present := &Call{Env: call.Env, Result: call.Result}
			for i, arg := range args {
				if arg != nil {
					present.Args = append(present.Args, call.Args[i])
				}
			}
			return buildJSONArray(present, slices.DeleteFunc(slices.Clone(args), isNull), ", ")
		}), SeesNulls, Styled),
		Def("json_build_object(...any?) json; jsonb_build_object(...any?) jsonb", Rowwise(func(call *Call, args []any) (any, error) {
			return buildJSONObject(call, args, "{", "}")
		}), SeesNulls, Styled),
		Def("T_object(text[], text[]?) T for json jsonb", Rowwise(objectOfTexts)),
	)
}

// finishJSON gives json as it was written, and jsonb in its canonical form.
func finishJSON(call *Call, text []byte) (any, error) {
	if call.Result.Kind == types.KindJSON {
		return string(text), nil
	}
	return types.ParseText(types.JSONB, string(text), nil)
}

// appendJSONMembers writes an array or a row, with a separator between its outermost members.
func appendJSONMembers(dst []byte, call *Call, t types.Type, value any, separator string) []byte {
	between := ""
	if a, ok := value.(types.Array); ok {
		dst = append(dst, '[')
		if !a.Nested() {
			t = t.Element()
		}
		for _, element := range a.Elements {
			dst = appendJSON(append(dst, between...), call, t, element)
			between = separator
		}
		return append(dst, ']')
	}
	dst = append(dst, '{')
	for i, field := range t.Fields() {
		dst = append(types.AppendJSONString(append(dst, between...), field.Name), ':')
		dst = appendJSON(dst, call, field.Type, value.(types.Row)[i])
		between = separator
	}
	return append(dst, '}')
}

func appendJSON(dst []byte, call *Call, t types.Type, value any) []byte {
	switch v := value.(type) {
	case nil:
		return append(dst, "null"...)
	case bool:
		return strconv.AppendBool(dst, v)
	case types.Array, types.Row:
		return appendJSONMembers(dst, call, t, value, ",")
	}
	style := *cmp.Or(call.style(), new(types.Style))
	style.DateFormat = types.ISO
	text := string(types.AppendText(nil, t, value, &style))
	switch t.Kind {
	case types.KindJSON, types.KindJSONB:
		return append(dst, text...)
	case types.KindInt2, types.KindInt4, types.KindInt8, types.KindFloat4, types.KindFloat8, types.KindNumeric:
		if types.IsJSONNumber(text) {
			return append(dst, text...)
		}
	case types.KindTimestamp, types.KindTimestampTZ:
		text, era := strings.CutSuffix(strings.Replace(text, " ", "T", 1), " BC")
		if sign := text[len(text)-3]; t.Kind == types.KindTimestampTZ && (sign == '+' || sign == '-') {
			text += ":00"
		}
		if era {
			text += " BC"
		}
		return types.AppendJSONString(dst, text)
	}
	return types.AppendJSONString(dst, text)
}

// buildJSONArray writes values as a JSON array. They are the call's arguments, for one row or for many rows in turn. As
// in PostgreSQL, a NULL follows a plain comma, and not the separator, which may hold a newline.
func buildJSONArray(call *Call, values []any, separator string) (any, error) {
	text := []byte{'['}
	for i, value := range values {
		if i > 0 && value == nil {
			text = append(text, ", "...)
		} else if i > 0 {
			text = append(text, separator...)
		}
		text = appendJSON(text, call, call.Args[i%len(call.Args)], value)
	}
	return finishJSON(call, append(text, ']'))
}

func aggregateJSONArray(call *Call, values []any) (any, error) {
	if call.Args[0].IsNested() {
		return buildJSONArray(call, values, ", \n ")
	}
	return buildJSONArray(call, values, ", ")
}

// buildJSONObject is buildJSONArray for keys and values in turn.
func buildJSONObject(call *Call, values []any, opening, closing string) (any, error) {
	if len(values)%2 != 0 {
		return nil, errInvalid("argument list must have even number of elements").
			WithHint("The arguments must consist of alternating keys and values.")
	}
	text := []byte(opening)
	for i := 0; i < len(values); i += 2 {
		keyType := call.Args[i%len(call.Args)]
		switch {
		case values[i] == nil && call.Result.Kind == types.KindJSONB:
			return nil, errInvalid("argument %d: key must not be null", i+1)
		case values[i] == nil:
			return nil, pgerr.New(pgerr.NullValueNotAllowed, "null value not allowed for object key")
		case keyType.IsNested() || keyType.Kind == types.KindJSON || keyType.Kind == types.KindJSONB:
			return nil, errInvalid("key value must be scalar, not array, composite, or json")
		case i > 0:
			text = append(text, ", "...)
		}
		key := appendJSON(nil, call, keyType, values[i])
		if !bytes.HasPrefix(key, []byte{'"'}) {
			key = types.AppendJSONString(nil, string(key))
		}
		text = appendJSON(append(append(text, key...), " : "...), call, call.Args[(i+1)%len(call.Args)], values[i+1])
	}
	return finishJSON(call, append(text, closing...))
}

func objectOfTexts(call *Call, args []any) (any, error) {
	pairs := args[0].(types.Array).Flat()
	dimensions := args[0].(types.Array).Dimensions()
	invalid := func(message string) (any, error) { return nil, pgerr.New(pgerr.ArraySubscriptError, "%s", message) }
	switch {
	case len(dimensions) > 2 || len(args) == 2 && (len(dimensions) > 1 || len(args[1].(types.Array).Dimensions()) != len(dimensions)):
		return invalid("wrong number of array subscripts")
	case len(args) == 2:
		keys := pairs
		values := args[1].(types.Array).Flat()
		if len(keys) != len(values) {
			return invalid("mismatched array dimensions")
		}
		pairs = nil
		for i, key := range keys {
			pairs = append(pairs, key, values[i])
		}
	case len(dimensions) == 2 && dimensions[1].Length != 2:
		return invalid("array must have two columns")
	case len(pairs)%2 != 0:
		return invalid("array must have even number of elements")
	}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[0] == nil {
			return nil, pgerr.New(pgerr.NullValueNotAllowed, "null value not allowed for object key")
		}
	}
	return buildJSONObject(&Call{Args: slices.Repeat([]types.Type{types.Text}, 2), Result: call.Result}, pairs, "{", "}")
}
