// Package kept holds rows that one query gives and a later one reads, in bounded memory: the values that
// constraints must check, and the rows of RETURNING.
//
// It imports catalog and the layers below. Start at Store.
package kept
