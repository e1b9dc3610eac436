package types

// Duration is a value of type interval.
type Duration struct {
	Months int32
	Days   int32
	Micros int64
}

// Array is a value of an array type. An array of several dimensions has Arrays as its elements,
// though its type is that of a one-dimensional array.
type Array struct {
	Elements []any
	// Shift is the first subscript minus one.
	Shift int
}

// Row is a value of a composite type.
type Row []any
