// Package parquet reads and writes Parquet files.
//
// Reading goes from a Footer, through a column chunk's PageList, to decoded Pages, which hold
// narrow codes that a filter can test in place. Metadata and pages are decoded here and not by
// arrow-go, whose decoders are private and allocate for every value.
// Package scan, below this one, puts the parts together. A Writer encodes pages straight from vectors.
//
// It imports prune and the base layer. Start at Field, then Footer and Page.
package parquet
