package function

import (
	"time"

	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// InStyle returns a function that computes what a scalar one does under a given style, whatever the connection's.
// It has another name and few of the facts, so that no rule mistakes it for the original.
func InStyle(f *Function, style *types.Style) *Function {
	name := f.Name
	if f.IsCast || f.IsOperator() {
		name = "converted"
	}
	fixed := &Function{
		Name: name + "_as_stored", Args: f.Args, Variadic: f.Variadic, Result: f.Result,
		SeesNulls: f.SeesNulls, Infallible: f.Infallible, Failure: f.Failure,
	}
	fixed.Kernel = func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		defer call.useStyle(style)()
		return f.Kernel(call, args, out)
	}
	if f.Monotonic != nil {
		fixed.Monotonic = func(call *Call, args []any, varying int) Direction {
			defer call.useStyle(style)()
			return f.Monotonic(call, args, varying)
		}
	}
	if f.Over != nil {
		fixed.Over = func(call *Call, args []Range) (Range, bool) {
			defer call.useStyle(style)()
			return f.Over(call, args)
		}
	}
	return fixed
}

func (c *Call) useStyle(style *types.Style) (restore func()) {
	own := c.Env
	c.Env = styledEnv{own, style}
	return func() { c.Env = own }
}

type styledEnv struct {
	Env
	style *types.Style
}

func (e styledEnv) Zone() *time.Location { return e.style.Location() }
func (e styledEnv) Style() *types.Style  { return e.style }
