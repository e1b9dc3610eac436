package function

import (
	"strings"
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/meter"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// Run and the adapters count what is true of any function: a step for each row, the size of each result, and time and
// memory in proportion to a long argument. A function adds to that only where one row can cost more:
//
//   - a loop that is not linear in the arguments calls Meter.Step;
//   - a result or a scratch space that can be much larger than the arguments calls Meter.Expect first.

// longValue is the size above which an argument is worth counting.
const longValue = 4 << 10

// elementBytes is about what one element of an array takes while the array is built, and boxedBytes what a boxed one does.
const elementBytes, boxedBytes = 32, 64

// anticipate counts a call on n rows, of which the first has a long argument. The other rows are taken to be like it.
func (f *Function) anticipate(call *Call, arg string, n int) {
	call.Meter.Step(n * len(arg))
	call.Meter.Prefer(n * len(arg))
	switch result := call.Result; {
	case f.IsCast && (result.IsNested() || result.Kind == types.KindJSONB):
		call.Meter.Expect(2*len(arg) + boxedBytes*strings.Count(arg, ","))
	case result.Layout() == types.LayoutString:
		call.Meter.Expect(len(arg))
	}
}

// ownMeter gives a meter to a call that is not part of an expression, until end is called.
func (c *Call) ownMeter() (end func()) {
	if c.Meter != nil {
		return func() {}
	}
	c.Meter = meter.New(c.Env)
	return func() {
		c.Meter.End()
		c.Meter = nil
	}
}

// metered gives each run of a set-returning function a meter.
func metered(expand Expander) Expander {
	return func(call *Call, args []any, yield func(any) bool) (err error) {
		defer call.ownMeter()()
		defer meter.Catch(&err)
		return expand(call, args, yield)
	}
}

// allElements is Vector.AllElements in a spare vector. Many rows may share one long list, whose elements are then copied
// for each.
func (c *Call) allElements(lists *vector.Vector, slot int) *vector.Vector {
	if _, _, adjacent := lists.ElementRange(nil); !adjacent {
		elements := 0
		for i := range lists.Len {
			elements += lists.ListLen(i)
		}
		c.Meter.Make(elementBytes * elements)
	}
	return lists.AllElements(c.spare(slot))
}

// countTree counts the memory that a JSON document is about to take as a tree.
func (c *Call) countTree(text string) {
	// A list of items that grows has its old array beside the new one.
	const nodeBytes = 2 * int(unsafe.Sizeof(types.JSONValue{}))
	if len(text) > longValue {
		c.Meter.Make(nodeBytes * (strings.Count(text, ",") + strings.Count(text, "[") + strings.Count(text, "{")))
	}
}

// parseJSON is types.ParseJSON, counted.
func (c *Call) parseJSON(text string) (types.JSONValue, error) {
	c.countTree(text)
	return types.ParseJSON(text)
}
