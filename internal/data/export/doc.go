// Package export writes a query's result as an Arrow stream or a Parquet file, for other programs to read.
//
// Each column is first given a portable type, which both formats have. A value that this type cannot hold is refused.
//
// It imports arrowformat, parquet and the base layer. Start at Writer.
package export
