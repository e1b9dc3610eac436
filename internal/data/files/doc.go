// Package files reads Parquet, Arrow, CSV and JSON Lines files that no table describes, for import, for
// foreign tables, and for COPY FROM in the first two formats. Folders named key=value are columns.
//
// It imports arrowformat, csv, parquet, catalog and the layers below them. Start at Set, then Read and Table.
// textPass shows how text is parsed in parallel, and Load how it is parsed only once.
package files
