package matview

// This file is a stored format, and what it writes must never change.
//
// A grouped Reflection has hidden columns that hold its keys and the parts of its aggregates. Each
// is described by a text, which goes into the digest that is stored with the Reflection's rows. If
// the text changed by one byte, every such Reflection that users have stored would turn stale.
//
// The text looks like SQL, but nothing parses it. It shares no code with EXPLAIN, whose wording is
// free to change. A new kind of expression may be given a text; an existing kind keeps its own.

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/expr"
	"github.com/pggateway/pggateway/internal/compute/function"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// describePart returns the text for the key or the aggregate that a hidden column holds.
func (d *Definition) describePart(part expr.Expr) string {
	encoder := newPartEncoder(d.block.relations)
	for _, key := range d.block.grouping.Keys {
		if expr.Equal(key.Column, part) {
			return encoder.expression(key.Expr)
		}
	}
	for _, call := range d.block.grouping.Calls {
		if expr.Equal(call.Column, part) {
			return encoder.aggregate(call)
		}
	}
	return ""
}

// partEncoder writes the expressions of one definition.
type partEncoder struct {
	columns map[expr.ColumnID]string
}

// newPartEncoder names each column by position: 1.4[0] is the first field of the fifth column of the second table.
// 1.#4 is the fifth column of a second relation that is no table.
func newPartEncoder(relations []relation) partEncoder {
	columns := map[expr.ColumnID]string{}
	for i, r := range relations {
		if r.scan() == nil {
			for j, column := range r.node.Columns() {
				columns[column.ID] = fmt.Sprintf("%d.#%d", i, j)
			}
			continue
		}
		for _, read := range r.scan().Reads {
			columns[read.ID] = fmt.Sprintf("%d.%d%v", i, read.Index, read.Path)
		}
	}
	return partEncoder{columns: columns}
}

func (p partEncoder) aggregate(call plan.AggregateCall) string {
	text := fmt.Sprintf("%s %t", call.Function.Name, call.Distinct)
	for _, e := range call.Exprs() {
		text += ", " + p.expression(e)
	}
	return text
}

var storedComparisons = map[function.Comparison]string{
	function.Equal:          " = ",
	function.NotEqual:       " <> ",
	function.Less:           " < ",
	function.LessOrEqual:    " <= ",
	function.Greater:        " > ",
	function.GreaterOrEqual: " >= ",
}

func (p partEncoder) expression(value expr.Expr) string {
	switch e := value.(type) {
	case *expr.Column:
		return cmp.Or(p.columns[e.ID], e.Name)
	case *expr.Const:
		return encodeConstant(e.T, e.Value)
	case *expr.Compare:
		return p.list(storedComparisons[e.Op], e.Left, e.Right)
	case *expr.NotDistinct:
		return p.list(" IS NOT DISTINCT FROM ", e.Left, e.Right)
	case *expr.And:
		return p.list(" AND ", e.Args...)
	case *expr.Or:
		return p.list(" OR ", e.Args...)
	case *expr.Not:
		return "(NOT " + p.expression(e.Arg) + ")"
	case *expr.IsNull:
		return "(" + p.expression(e.Arg) + " IS NULL)"
	case *expr.Coalesce:
		return "COALESCE" + p.list(", ", e.Args...)
	case *expr.In:
		values := make([]string, len(e.Values))
		for i, v := range e.Values {
			values[i] = encodeConstant(e.Arg.Type(), v)
		}
		return "(" + p.expression(e.Arg) + " IN (" + strings.Join(values, ", ") + "))"
	case *expr.Case:
		text := "CASE"
		for i, when := range e.When {
			text += " WHEN " + p.expression(when) + " THEN " + p.expression(e.Then[i])
		}
		return text + " ELSE " + p.expression(e.Else) + " END"
	case *expr.Call:
		return p.call(e)
	}
	return "?"
}

// list writes expressions in parentheses, with a separator between them.
func (p partEncoder) list(separator string, items ...expr.Expr) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = p.expression(item)
	}
	return "(" + strings.Join(texts, separator) + ")"
}

func (p partEncoder) call(e *expr.Call) string {
	f := e.Function
	switch {
	case f.IsCast:
		return p.expression(e.Args[0]) + "::" + e.T.String()
	case f.IsOperator() && len(e.Args) == 2:
		return p.list(" "+f.Name+" ", e.Args...)
	case f.IsOperator():
		return "(" + f.Name + " " + p.expression(e.Args[0]) + ")"
	case f == function.Greatest || f == function.Least:
		return f.Name + p.list(", ", e.Args...)
	}
	return encodeFunctionName(f.Name) + p.list(", ", e.Args...)
}

func encodeConstant(t types.Type, value any) string {
	switch value.(type) {
	case nil:
		return "NULL"
	case bool:
		return fmt.Sprint(value)
	}
	text := string(types.AppendText(nil, t, value, nil))
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if t.Kind == types.KindText {
		return quoted
	}
	return quoted + "::" + t.String()
}

func encodeFunctionName(name string) string {
	if bareName.MatchString(name) && !slices.Contains(quotedNames, name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

var bareName = regexp.MustCompile(`^[a-z_][a-z0-9_$]*$`)

// quotedNames are the key words that PostgreSQL 17 quotes. The list does not follow later grammars.
var quotedNames = strings.Fields(`
	all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean both case
	cast char character check coalesce collate collation column concurrently constraint create cross
	current_catalog current_date current_role current_schema current_time current_timestamp current_user dec
	decimal default deferrable desc distinct do else end except exists extract false fetch float for foreign
	freeze from full grant greatest group grouping having ilike in initially inner inout int integer intersect
	interval into is isnull join json json_array json_arrayagg json_exists json_object json_objectagg json_query
	json_scalar json_serialize json_table json_value lateral leading least left like limit localtime
	localtimestamp merge_action national natural nchar none normalize not notnull null nullif numeric offset on
	only or order out outer overlaps overlay placing position precision primary real references returning right
	row select session_user setof similar smallint some substring symmetric system_user table tablesample then
	time timestamp to trailing treat trim true union unique user using values varchar variadic verbose when where
	window with xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot
	xmlserialize xmltable`)
