package function

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

const jsonTopic = "JSON"

func init() {
	Declare(jsonTopic,
		Def("to_json(anyelement) json; to_jsonb(anyelement) jsonb; row_to_json(record) json; array_to_json(anyarray) json",
			building(func(w *jsonBuilder, values []vector.Cell) error {
				w.value(values[0])
				return nil
			}), Styled),
		Def("row_to_json(record, bool) json; array_to_json(anyarray, bool) json", building(func(w *jsonBuilder, values []vector.Cell) error {
			separator := ","
			if pretty := values[1]; pretty.Vector.Bools.Get(pretty.Row) {
				separator = ",\n "
			}
			w.members(values[0], separator)
			return nil
		}), Styled),
		Def("json_build_array(...any?) json; jsonb_build_array(...any?) jsonb", building(buildArray), SeesNulls, Styled),
		Def("T_build_array_strict(...any?) T for json jsonb", building(withoutNulls(buildArray)), SeesNulls, Styled),
		Def("T_build_object(...any?) T for json jsonb", building(ObjectRules{}.build), SeesNulls, Styled),
		Def("T_object(text[], text[]?) T for json jsonb", Rowwise(objectOfTexts)),
	)
}

// jsonBuilder writes SQL values as a json or jsonb document.
type jsonBuilder struct {
	isJSONB      bool
	style        types.Style
	text, scalar []byte
}

// build writes the document for some values: a call's arguments, for one row or for many rows in turn.
type build func(w *jsonBuilder, values []vector.Cell) error

func newJSONBuilder(call *Call) *jsonBuilder {
	w := &jsonBuilder{isJSONB: call.Result.Kind == types.KindJSONB, style: *cmp.Or(call.style(), new(types.Style))}
	w.style.DateFormat = types.ISO
	return w
}

// write sets a row of out to a document: json as it is written, and jsonb in its canonical form.
func (w *jsonBuilder) write(b build, values []vector.Cell, out *vector.Vector, row int) error {
	w.text = w.text[:0]
	if err := b(w, values); err != nil {
		return err
	}
	if w.isJSONB {
		return out.SetText(row, string(w.text), nil)
	}
	out.SetBytes(row, w.text)
	return nil
}

func building(b build) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		w := newJSONBuilder(call)
		values := make([]vector.Cell, len(args))
		for row := range out.Len {
			if out.IsNull(row) {
				continue
			}
			for i, arg := range args {
				values[i] = vector.Cell{Type: call.Args[i], Vector: arg, Row: row}
			}
			if err := w.write(b, values, out, row); err != nil {
				return err
			}
			call.Meter.Make(len(w.text))
		}
		return nil
	}
}

func withoutNulls(b build) build {
	return func(w *jsonBuilder, values []vector.Cell) error {
		return b(w, slices.DeleteFunc(values, vector.Cell.IsNull))
	}
}

func (w *jsonBuilder) value(c vector.Cell) {
	switch {
	case c.IsNull():
		w.text = append(w.text, "null"...)
	case c.Type.IsNested():
		w.members(c, ",")
	default:
		w.writeScalar(c, false)
	}
}

func (w *jsonBuilder) writeScalar(c vector.Cell, isKey bool) {
	var isString bool
	w.scalar, isString = c.Vector.AppendJSONScalar(w.scalar[:0], c.Type, c.Row, &w.style)
	if isString || isKey {
		w.text = types.AppendJSONString(w.text, unsafe.String(unsafe.SliceData(w.scalar), len(w.scalar)))
	} else {
		w.text = append(w.text, w.scalar...)
	}
}

// members writes an array or a row, with a separator between its outermost members.
func (w *jsonBuilder) members(c vector.Cell, separator string) {
	brackets := "[]"
	if c.Type.Kind == types.KindRecord {
		brackets = "{}"
	}
	w.text = append(w.text, brackets[0])
	for i, member := range c.Members() {
		if i > 0 {
			w.text = append(w.text, separator...)
		}
		if c.Type.Kind == types.KindRecord {
			w.text = append(types.AppendJSONString(w.text, c.Type.Fields()[i].Name), ':')
		}
		w.value(member)
	}
	w.text = append(w.text, brackets[1])
}

func buildArray(w *jsonBuilder, values []vector.Cell) error {
	w.array(values, ", ")
	return nil
}

func aggregateArray(w *jsonBuilder, values []vector.Cell) error {
	if len(values) == 0 || !values[0].Type.IsNested() {
		return buildArray(w, values)
	}
	w.array(values, ", \n ")
	return nil
}

// array writes values as an array. As in PostgreSQL, a NULL follows a plain comma, and not the separator, which may hold
// a newline.
func (w *jsonBuilder) array(values []vector.Cell, separator string) {
	w.text = append(w.text, '[')
	for i, value := range values {
		if i > 0 && value.IsNull() {
			w.text = append(w.text, ", "...)
		} else if i > 0 {
			w.text = append(w.text, separator...)
		}
		w.value(value)
	}
	w.text = append(w.text, ']')
}

// ObjectRules are the clauses of JSON_OBJECT and JSON_OBJECTAGG.
type ObjectRules struct{ AbsentOnNull, UniqueKeys bool }

var allObjectRules = []ObjectRules{{}, {AbsentOnNull: true}, {UniqueKeys: true}, {AbsentOnNull: true, UniqueKeys: true}}

// Suffix is what the rules add to the name of json_object_agg.
func (r ObjectRules) Suffix() (suffix string) {
	if r.UniqueKeys {
		suffix = "_unique"
	}
	if r.AbsentOnNull {
		suffix += "_strict"
	}
	return suffix
}

// JSONObjects has the function behind JSON_OBJECT with any of the clauses. Its result is json or jsonb.
var JSONObjects = func() map[ObjectRules]*Function {
	functions := map[ObjectRules]*Function{}
	for _, rules := range allObjectRules[1:] {
		functions[rules] = specialForm("json_object"+rules.Suffix(), building(rules.build), SeesNulls, Styled)
	}
	return functions
}()

func (r ObjectRules) build(w *jsonBuilder, pairs []vector.Cell) error {
	return w.object(pairs, r, "{", "}")
}

func (r ObjectRules) aggregate(w *jsonBuilder, pairs []vector.Cell) error {
	for i := 0; i < len(pairs) && w.isJSONB; i += 2 {
		if pairs[i].IsNull() {
			return errInvalid("field name must not be null")
		}
	}
	return w.object(pairs, r, "{ ", " }")
}

// object is array for keys and values in turn.
func (w *jsonBuilder) object(values []vector.Cell, rules ObjectRules, opening, closing string) error {
	if len(values)%2 != 0 {
		return errInvalid("argument list must have even number of elements").
			WithHint("The arguments must consist of alternating keys and values.")
	}
	w.text = append(w.text, opening...)
	separator := ""
	seen := map[string]bool{}
	for i := 0; i < len(values); i += 2 {
		isAbsent := rules.AbsentOnNull && values[i+1].IsNull()
		switch key := values[i]; {
		case isAbsent && !rules.UniqueKeys:
			continue
		case key.IsNull() && w.isJSONB:
			return errInvalid("argument %d: key must not be null", i+1)
		case key.IsNull():
			return pgerr.New(pgerr.NullValueNotAllowed, "null value not allowed for object key")
		case key.Type.IsNested() || holdsJSON(key.Type):
			return errInvalid("key value must be scalar, not array, composite, or json")
		}
		start := len(w.text)
		w.text = append(w.text, separator...)
		w.writeScalar(values[i], true)
		if rules.UniqueKeys {
			if seen[string(w.scalar)] {
				return pgerr.New(pgerr.DuplicateJSONKey, "%s: %s", errDuplicateKey, w.text[start+len(separator):])
			}
			seen[string(w.scalar)] = true
		}
		if isAbsent {
			w.text = w.text[:start]
			continue
		}
		separator = ", "
		w.text = append(w.text, " : "...)
		w.value(values[i+1])
	}
	w.text = append(w.text, closing...)
	return nil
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
	texts := vector.FromValues(types.Text, pairs...)
	cells := make([]vector.Cell, len(pairs))
	for i := range cells {
		cells[i] = vector.Cell{Type: types.Text, Vector: texts, Row: i}
	}
	w := newJSONBuilder(call)
	if err := w.object(cells, ObjectRules{}, "{", "}"); err != nil {
		return nil, err
	}
	return types.ParseText(call.Result, string(w.text), nil)
}
