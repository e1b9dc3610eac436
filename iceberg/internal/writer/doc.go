// Package writer turns rows into an Iceberg table's data files: split by partition, sorted, cut at
// the target size, and in bounded memory however many partitions there are.
//
// It imports format, manifest, parquet and the base layer. Start at Writer, then series.
package writer
