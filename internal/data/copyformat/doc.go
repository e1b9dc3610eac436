// Package copyformat reads and writes the rows of COPY, as text, CSV and binary. Fields are bytes
// here: their types are the caller's.
//
// It imports only the base layer. Start at Options. A Cutter lets rows be read in parallel.
package copyformat
