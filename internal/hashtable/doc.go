// Package hashtable numbers distinct keys, for groupings and joins alike.
//
// Each key column is first reduced to 64-bit words: an integer is its own word, and a string is
// the number that an interner gives it. While the words' ranges are small, a key is an index into
// an array; while they fit 64 bits together, it is one word in a hash table; only past that are
// columns compared one by one. None of these structures holds a Go pointer for each key.
//
// It imports vector and types. Start at Table.
package hashtable
