package memory

import "unsafe"

// hugePage is the size of the pages that a large array asks for.
const hugePage = 2 << 20

// Make is make for an array that may be large and read at random. Where the system allows, such an
// array gets huge pages, which take far fewer faults to fill and far fewer misses to address.
func Make[T any](length, capacity int) []T {
	array := make([]T, length, capacity)
	if size := capacity * int(unsafe.Sizeof(*new(T))); size >= hugePage {
		adviseHuge(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(array))), size))
	}
	return array
}

// Grow returns list with room for n more. It doubles, where append would copy a large slice far more often.
func Grow[T any](list []T, n int) []T {
	if len(list)+n <= cap(list) {
		return list
	}
	return append(Make[T](0, max(2*cap(list), len(list)+n)), list...)
}
