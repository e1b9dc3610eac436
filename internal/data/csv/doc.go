// Package csv reads delimited text as people save it. It works out a file's separator and
// header, and from all of a column's values their type and how they are spelled.
//
// encoding/csv cannot tell a quoted field from a bare one, and knows one quote and one kind of line end.
//
// It imports only the base layer. Start at Sniff, then Reader and Evidence.
package csv
