package function

/*
#include <math.h>
#include <string.h>

#define NAMED(f) if (strcmp(name, #f) == 0) return f;

static void *find(const char *name) {
	NAMED(exp) NAMED(log) NAMED(log10) NAMED(pow) NAMED(cbrt) NAMED(erf) NAMED(erfc)
	NAMED(sin) NAMED(cos) NAMED(tan) NAMED(asin) NAMED(acos) NAMED(atan) NAMED(atan2)
	NAMED(sinh) NAMED(cosh) NAMED(tanh) NAMED(asinh) NAMED(acosh) NAMED(atanh)
	return NULL;
}

static void each(void *f, double *results, const double *x, size_t n) {
	for (size_t i = 0; i < n; i++) results[i] = ((double (*)(double))f)(x[i]);
}

static void each_pair(void *f, double *results, const double *x, const double *y, size_t n) {
	for (size_t i = 0; i < n; i++) results[i] = ((double (*)(double, double))f)(x[i], y[i]);
}
*/
import "C"

import (
	"unsafe"

	"github.com/pggateway/pggateway/internal/base/vector"
)

// A call from Go into C takes several times as long as a logarithm does, so the C library's functions are computed a batch
// at a time.

func doubles(values []float64) *C.double { return (*C.double)(unsafe.SliceData(values)) }

// inOneCall makes a kernel that runs a function of the C library on every row, and then check, if there is one, on those that are
// not NULL. For a function of one argument, y is x.
func inOneCall(name string, check func(result, x, y float64) (float64, error)) Kernel {
	f := C.find((*C.char)(unsafe.Pointer(unsafe.StringData(name + "\x00"))))
	return func(_ *Call, args []*vector.Vector, out *vector.Vector) (err error) {
		results := out.Floats
		x := args[0].Floats
		y := args[len(args)-1].Floats
		if len(args) == 1 {
			C.each(f, doubles(results), doubles(x), C.size_t(len(results)))
		} else {
			C.each_pair(f, doubles(results), doubles(x), doubles(y), C.size_t(len(results)))
		}
		for i := 0; check != nil && i < len(results) && err == nil; i++ {
			if !out.IsNull(i) {
				results[i], err = check(results[i], x[i], y[i])
			}
		}
		return err
	}
}
