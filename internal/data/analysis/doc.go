// Package analysis gathers a table's statistics: a sketch of each column's values, and a sample of each partition.
//
// It imports catalog, parquet and the layers below them. Start at Analyze.
package analysis
