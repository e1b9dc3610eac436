package function

import (
	"time"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/template"
)

func init() {
	Declare("Formatting",
		Def("to_char(T, text) text for timestamp timestamptz", Kernel(formatMoments), Styled, FailsByLaterArguments, formattedRange),
		Def("to_char(interval, text) text", Kernel(formatMoments), Styled),
		Def("to_timestamp(text, text) timestamptz; to_date(text, text) date", call2(parseMoment), Styled),
		Def("to_char(T, text) text for int4 int8 float4 float8 numeric", Rowwise(formatNumber), Styled),
		Def("to_number(text, text) numeric", Rowwise(parseNumber), Styled),
	)
}

func dateTimeTemplate(call *Call, text string) template.DateTime {
	t, _ := remember(call, text, func(text string) (template.DateTime, error) { return template.CompileDateTime(text), nil })
	return t
}

func formatMoments(call *Call, args []*vector.Vector, out *vector.Vector) (err error) {
	var zone *time.Location
	if call.Args[0].Kind == types.KindTimestampTZ {
		zone = call.zone()
	}
	values := args[0]
	isInterval := call.Args[0].Kind == types.KindInterval
	for i, text := range column[string](call, args, 1) {
		switch {
		case out.IsNull(i):
			continue
		case text == "", isInterval && values.Duration(i).Infinite() != 0, !isInterval && types.IsInfiniteTimestamp(values.Ints[i]):
			out.SetNull(i)
			continue
		case isInterval:
			call.buffer, err = dateTimeTemplate(call, text).AppendInterval(call.buffer[:0], values.Duration(i))
		default:
			call.buffer, err = dateTimeTemplate(call, text).AppendTimestamp(call.buffer[:0], values.Ints[i], zone)
		}
		if err != nil {
			return err
		}
		out.SetBytes(i, call.buffer)
	}
	return nil
}

func parseMoment(call *Call, input, text string) (int64, error) {
	if call.Result.Kind == types.KindDate {
		return dateTimeTemplate(call, text).Parse(input, nil)
	}
	return dateTimeTemplate(call, text).Parse(input, call.zone())
}

func formatNumber(call *Call, args []any) (any, error) {
	t, err := remember(call, args[1].(string), template.CompileNumber)
	if err != nil {
		return nil, err
	}
	return t.Format(args[0], call.Args[0])
}

func parseNumber(call *Call, args []any) (any, error) {
	t, err := remember(call, args[1].(string), template.CompileNumber)
	if err != nil || args[1] == "" {
		return nil, err
	}
	value, err := t.Parse(args[0].(string))
	digits, shifts := t.Shift()
	if err != nil || !shifts {
		return value, err
	}
	factor, err := numericPower(nil, types.NewDecimal(10, 0), types.NewDecimal(int64(-digits), 0))
	return value.(types.Decimal).Mul(factor), err
}
