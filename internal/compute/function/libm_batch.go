package function

/*
#include <math.h>

#define EACH(f) static void f##_each(double *results, const double *x, size_t n) { \
	for (size_t i = 0; i < n; i++) results[i] = f(x[i]); \
}

EACH(exp)
EACH(log)
EACH(log10)

static void pow_each(double *results, const double *x, const double *y, size_t n) {
	for (size_t i = 0; i < n; i++) results[i] = pow(x[i], y[i]);
}
*/
import "C"

import (
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/vector"
)

// A call from Go into C takes several times as long as a logarithm does, so the commonest functions of libm.go are also
// computed a batch at a time.

func doubles(values []float64) *C.double { return (*C.double)(unsafe.SliceData(values)) }

func expEach(results, x, _ []float64) {
	C.exp_each(doubles(results), doubles(x), C.size_t(len(results)))
}
func lnEach(results, x, _ []float64) {
	C.log_each(doubles(results), doubles(x), C.size_t(len(results)))
}
func log10Each(results, x, _ []float64) {
	C.log10_each(doubles(results), doubles(x), C.size_t(len(results)))
}

func powEach(results, x, y []float64) {
	C.pow_each(doubles(results), doubles(x), doubles(y), C.size_t(len(results)))
}

// inOneCall makes a kernel that runs each on every row, and then check on those that are not NULL. For a function of one
// argument, y is x.
func inOneCall(each func(results, x, y []float64), check func(result, x, y float64) (float64, error)) Kernel {
	return func(call *Call, args []*vector.Vector, out *vector.Vector) error {
		x := column[float64](call, args, 0)
		y := column[float64](call, args, len(args)-1)
		results := room[float64](call, out)
		each(results, x, y)
		return fillRows(call, args, out, func(i int) (float64, error) { return check(results[i], x[i], y[i]) })
	}
}
