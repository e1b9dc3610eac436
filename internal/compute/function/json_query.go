package function

import (
	"strconv"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/function/jsonpath"
	"github.com/pggateway/pggateway/internal/compute/template"
)

// JSONClauses is a set of the clauses of JSON_EXISTS, JSON_VALUE, JSON_QUERY or JSON_TABLE.
type JSONClauses int64

// The clauses. KeepsEmptyRow is for the nested paths of JSON_TABLE: it gives a row of NULLs if they find nothing.
const (
	ErrorOnEmpty JSONClauses = 1 << iota
	ErrorOnError
	OmitQuotes
	ConditionalWrapper
	UnconditionalWrapper
	KeepsEmptyRow
)

// The functions behind JSON_EXISTS, JSON_VALUE and JSON_QUERY. Each takes these arguments:
//
//   - a jsonb document, and a path;
//   - the JSONClauses, and the name of a column of JSON_TABLE, or NULL;
//   - the values for ON EMPTY and ON ERROR, in the result's type or as jsonb that is converted when it is needed;
//   - a name and a value for each variable. A value is jsonb, a date or a time.
//
// A call with no clauses may have only the first two.
var (
	JSONExists = specialForm("json_exists", Styled, SeesNulls, jsonFunction(jsonRequest.exists))
	JSONValue  = specialForm("json_value", Styled, SeesNulls, jsonFunction(jsonRequest.value))
	JSONQuery  = specialForm("json_query", Styled, SeesNulls, jsonFunction(jsonRequest.query))
)

// The places of the arguments.
const (
	documentArgument = iota
	pathArgument
	clausesArgument
	columnArgument
	onEmptyArgument
	onErrorArgument
	variableArguments
)

var noClauses = []any{clausesArgument: int64(0), onErrorArgument: nil}

// jsonRequest is one row's call of a SQL/JSON query function.
type jsonRequest struct {
	pathSearch
	args     []any
	document string
	clauses  JSONClauses
}

func jsonFunction(compute func(jsonRequest) (any, error)) Kernel {
	return Rowwise(func(call *Call, args []any) (_ any, err error) {
		if args[documentArgument] == nil || args[pathArgument] == nil {
			return nil, nil
		}
		r := jsonRequest{args: args, document: args[documentArgument].(string)}
		if len(args) == clausesArgument {
			r.args = noClauses
		}
		r.clauses = JSONClauses(r.args[clausesArgument].(int64))
		r.pathSearch, err = searchWithVariables(call, args, variableArguments)
		if err == nil {
			r.path, err = remember(call, args[pathArgument].(string), compilePath)
		}
		if err != nil {
			return nil, err
		}
		return compute(r)
	})
}

// searchWithVariables reads the names and values of a PASSING clause, which are the arguments from first on.
func searchWithVariables(call *Call, args []any, first int) (search pathSearch, err error) {
	search = pathSearch{call: call, variables: types.JSONValue{Kind: types.JSONObject}, usesZone: true}
	// The first of two with one name counts, and Member finds the last.
	for i := len(args) - 1; i > first && err == nil; i -= 2 {
		var item types.JSONValue
		switch value := args[i].(type) {
		case string:
			item, err = call.parseJSON(value)
		case int64:
			item = jsonpath.MomentItem(template.Moment{Kind: call.Args[i].Kind, Value: value})
		}
		search.variables.Keys = append(search.variables.Keys, args[i-1].(string))
		search.variables.Items = append(search.variables.Items, item)
	}
	return search, err
}

func (r jsonRequest) exists() (any, error) {
	found, err := r.pathSearch.exists(r.document)
	switch {
	case err != nil:
		return r.onMismatch(err)
	case r.call.Result.Kind == types.KindBool:
		return found, nil
	case r.call.Result.Kind == types.KindInt4:
		return types.BoolToInt(found), nil
	}
	return r.converted(types.ParseText(r.call.Result, strconv.FormatBool(found), r.call.style()))
}

func (r jsonRequest) value() (any, error) {
	const demand = "must return single scalar item"
	items, err := r.items(r.document)
	switch {
	case err != nil:
		return r.onMismatch(err)
	case len(items) == 0:
		return r.onEmpty()
	case len(items) > 1:
		return r.converted(nil, r.pathError(pgerr.MoreThanOneJSONItem, "JSON_VALUE", demand))
	}
	item := items[0]
	text := item.Text
	switch {
	case item.Kind >= types.JSONArray:
		return r.converted(nil, r.pathError(pgerr.JSONScalarRequired, "JSON_VALUE", demand))
	case item.Kind == types.JSONNull:
		return nil, nil
	case holdsJSON(r.call.Result):
		return itemText(item), nil
	case item.Kind == types.JSONBoolean:
		text = text[:1]
	case item.Moment != types.KindUnknown:
		moment, err := jsonpath.MomentOf(item)
		if err != nil {
			return nil, err
		}
		text = string(types.AppendInt(nil, types.Of(item.Moment), moment, r.call.style()))
	}
	return r.converted(types.ParseText(r.call.Result, text, r.call.style()))
}

func (r jsonRequest) query() (any, error) {
	items, err := r.items(r.document)
	switch {
	case err != nil:
		return r.onMismatch(err)
	case len(items) == 0:
		return r.onEmpty()
	case r.clauses&UnconditionalWrapper != 0 || r.clauses&ConditionalWrapper != 0 && len(items) > 1:
		return r.converted(r.fromDocument(wrapItems(r.call, items)))
	case len(items) > 1:
		return r.converted(nil, r.pathError(pgerr.MoreThanOneJSONItem, "JSON_QUERY", "must return single item when no wrapper is requested").
			WithHint("Use the WITH WRAPPER clause to wrap SQL/JSON items into an array."))
	}
	return r.converted(r.fromDocument(itemText(items[0])))
}

// fromDocument converts jsonb to the result's type.
func (r jsonRequest) fromDocument(document string) (any, error) {
	t := r.call.Result
	switch {
	case r.clauses&OmitQuotes != 0:
		return types.ParseText(t, types.JSONText(document), r.call.style())
	case holdsJSON(t):
		return document, nil
	case !t.IsNested():
		return types.ParseText(t, document, r.call.style())
	}
	parsed, err := r.call.parseJSON(document)
	if err != nil {
		return nil, err
	}
	return nestedFromJSON(r.call, t, parsed, nil)
}

func (r jsonRequest) pathError(code pgerr.Code, function, demand string) *pgerr.Error {
	if column, isColumn := r.args[columnArgument].(string); isColumn {
		return pgerr.New(code, `JSON path expression for column "%s" %s`, column, demand)
	}
	return pgerr.New(code, "JSON path expression in %s %s", function, demand)
}

func (r jsonRequest) onEmpty() (any, error) {
	const message = "no SQL/JSON item found for specified path"
	column, isColumn := r.args[columnArgument].(string)
	switch {
	case r.clauses&ErrorOnEmpty == 0:
		return r.fallback(onEmptyArgument, "ON EMPTY")
	case isColumn:
		return nil, pgerr.New(pgerr.NoJSONItem, message+` of column "%s"`, column)
	}
	return nil, pgerr.New(pgerr.NoJSONItem, message)
}

// onMismatch applies ON ERROR to the error of a path. The clause does not cover a fault in the path itself.
func (r jsonRequest) onMismatch(err error) (any, error) {
	if err := unlessSilenced(err, r.clauses&ErrorOnError == 0); err != nil {
		return nil, err
	}
	return r.fallback(onErrorArgument, "ON ERROR")
}

// converted applies ON ERROR to the outcome of making the result from the path's items.
func (r jsonRequest) converted(value any, err error) (any, error) {
	if !isBadValue(err) || r.clauses&ErrorOnError != 0 {
		return value, err
	}
	return r.fallback(onErrorArgument, "ON ERROR")
}

func (r jsonRequest) fallback(argument int, clause string) (any, error) {
	value := r.args[argument]
	if value == nil || r.call.Args[argument].Kind != types.KindJSONB {
		return value, nil
	}
	value, err := r.fromDocument(value.(string))
	if isBadValue(err) {
		return nil, pgerr.New(pgerr.DatatypeMismatch, "could not coerce %s expression to the RETURNING type", clause).WithDetail("%s", err)
	}
	return value, err
}

// JSONTableRows gives the rows of the paths on one level of a JSON_TABLE: those of the first path, then those of the
// second, and so on. A row has an item and its number for each path, which are NULL for all paths but one. The arguments
// are a jsonb document, an array of paths, the JSONClauses, and the variables as JSONValue takes them.
var JSONTableRows = specialForm("json_table", Styled, SeesNulls, Expander(jsonTableRows))

func jsonTableRows(call *Call, args []any, yield func(any) bool) error {
	paths := args[pathArgument].(types.Array).Elements
	clauses := JSONClauses(args[clausesArgument].(int64))
	search, err := searchWithVariables(call, args, clausesArgument+1)
	if err != nil {
		return err
	}
	if call.State == nil {
		call.State = make([]compiledPath, len(paths))
	}
	compiled := call.State.([]compiledPath)
	isEmpty := true
	for i := 0; i < len(paths) && args[documentArgument] != nil; i++ {
		if compiled[i].Path == nil {
			if compiled[i], err = compilePath(paths[i].(string)); err != nil {
				return err
			}
		}
		search.path = compiled[i]
		items, err := search.items(args[documentArgument].(string))
		if err != nil {
			if err := unlessSilenced(err, clauses&ErrorOnError == 0); err != nil {
				return err
			}
			continue
		}
		for number, item := range items {
			isEmpty = false
			row := make(types.Row, 2*len(paths))
			row[2*i] = itemText(item)
			row[2*i+1] = int64(number + 1)
			if !yield(row) {
				return nil
			}
		}
	}
	if isEmpty && clauses&KeepsEmptyRow != 0 {
		yield(make(types.Row, 2*len(paths)))
	}
	return nil
}
