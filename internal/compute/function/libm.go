package function

// #cgo LDFLAGS: -lm
// #include <math.h>
import "C"

// These come from the C library, as PostgreSQL's do: Go's own differ from them in the last digit
// for many arguments, and that digit is printed.

func log10(x float64) float64    { return float64(C.log10(C.double(x))) }
func pow(x, y float64) float64   { return float64(C.pow(C.double(x), C.double(y))) }
func sin(x float64) float64      { return float64(C.sin(C.double(x))) }
func cos(x float64) float64      { return float64(C.cos(C.double(x))) }
func asin(x float64) float64     { return float64(C.asin(C.double(x))) }
func acos(x float64) float64     { return float64(C.acos(C.double(x))) }
func atan(x float64) float64     { return float64(C.atan(C.double(x))) }
func atan2(y, x float64) float64 { return float64(C.atan2(C.double(y), C.double(x))) }
