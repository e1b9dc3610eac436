package function

import (
	"math"
	"time"

	"github.com/pggateway/pggateway/internal/base/types"
)

var errZeroStep = errInvalid("step size cannot equal zero")

func init() {
	Declare(
		"Set-returning functions",
		Def("generate_series(T, T, T?) T for int4 int8", Expander(intSeries), countsSteps),
		Def("generate_series(numeric, numeric, numeric?) numeric", Expander(numericSeries), countsSteps),
		Def(
			"generate_series(timestamp, timestamp, interval) timestamp; generate_series(timestamptz, timestamptz, interval, text) timestamptz",
			Expander(timeSeries),
			countsSteps,
		),
		Def("generate_series(timestamptz, timestamptz, interval) timestamptz", Expander(timeSeries), Styled, countsSteps),
		Def("unnest(anyarray) anyelement", listing(elementsOf), listsElements),
		Def("generate_subscripts(anyarray, int4, bool?) int4", Expander(func(call *Call, args []any, yield func(any) bool) error {
			d, ok := dimensionOf(args[0].(types.Array), args[1].(int64))
			first := int64(d.Lower)
			last := int64(d.Lower + d.Length - 1)
			if ok && optional(args, 2, false) {
				return intSeries(call, []any{last, first, int64(-1)}, yield)
			}
			return intSeries(call, []any{first, last}, yield)
		})),
		Def("_pg_expandarray(anyarray) (x anyelement, n int4)", listing(func(_ *Call, args []any) (rows []any, _ error) {
			for i, element := range args[0].(types.Array).Flat() {
				rows = append(rows, types.Row{element, int64(i + 1)})
			}
			return rows, nil
		})),
	)
}

var listsElements = property(func(f *Function) {
	f.ListsElements = true
	f.CountValues = func(args []any) float64 { return float64(len(args[0].(types.Array).Flat())) }
})

// countsSteps is for a series whose arguments are a start, a stop and perhaps a step.
var countsSteps = property(func(f *Function) {
	f.CountValues = func(args []any) float64 {
		step := 1.0
		if len(args) > 2 {
			step = magnitudeOf(args[2])
		}
		steps := (magnitudeOf(args[1]) - magnitudeOf(args[0])) / step
		if !(steps >= 0) || math.IsInf(steps, 0) {
			return 0
		}
		return math.Floor(steps) + 1
	}
})

// magnitudeOf returns a number as a float, and a timestamp or an interval in microseconds.
func magnitudeOf(value any) float64 {
	const daysPerMonth = 365.0 / 12
	switch value := value.(type) {
	case types.Decimal:
		return value.Float64()
	case types.Duration:
		return (float64(value.Months)*daysPerMonth+float64(value.Days))*float64(types.MicrosPerDay) + float64(value.Micros)
	}
	return float64(value.(int64))
}

func elementsOf(_ *Call, args []any) ([]any, error) { return args[0].(types.Array).Flat(), nil }

// listing defines a set-returning function whose values are few enough to hold.
func listing(list func(call *Call, args []any) ([]any, error)) Expander {
	return func(call *Call, args []any, yield func(any) bool) error {
		values, err := list(call, args)
		for _, value := range values {
			if !yield(value) {
				break
			}
		}
		return err
	}
}

func intSeries(_ *Call, args []any, yield func(any) bool) error {
	n := args[0].(int64)
	last := args[1].(int64)
	step := optional(args, 2, int64(1))
	if step == 0 {
		return errZeroStep
	}
	for ok := true; ok && (step > 0 && n <= last || step < 0 && n >= last) && yield(n); {
		n, ok = addInt64(n, step)
	}
	return nil
}

func numericSeries(_ *Call, args []any, yield func(any) bool) error {
	d := args[0].(types.Decimal)
	last := args[1].(types.Decimal)
	step := optional(args, 2, numericOne)
	if !d.IsFinite() || !last.IsFinite() || !step.IsFinite() {
		return errInvalid("start, stop and step values cannot be NaN or infinity")
	}
	if step.Sign() == 0 {
		return errZeroStep
	}
	for d.Cmp(last) != step.Sign() && yield(d) {
		d = d.Add(step)
	}
	return nil
}

func timeSeries(call *Call, args []any, yield func(any) bool) (err error) {
	t := args[0].(int64)
	last := args[1].(int64)
	step := args[2].(types.Duration)
	zone := time.UTC
	if len(args) == 4 {
		zone, err = types.LookupZone(args[3].(string))
	} else if call.Result.Kind == types.KindTimestampTZ {
		zone = call.zone()
	}
	sign := step.Cmp(types.Duration{})
	if sign == 0 {
		return errZeroStep
	}
	if step.Infinite() != 0 {
		return errInvalid("step size cannot be infinite")
	}
	for err == nil && (sign > 0 && t <= last || sign < 0 && t >= last) && yield(t) {
		t, err = shift(zone, t, step)
	}
	return err
}
