// Package iceberg serves Apache Iceberg tables as a catalog.Catalog: it finds them, scans one
// snapshot lazily while pruning manifests and files, applies deletes, and commits changes.
//
// iceberg-go supplies table metadata, the manifest codec and the REST and Glue clients. Planning,
// deletes, data files and snapshots are made here.
//
// It imports catalog, parquet and the layers below them. Start at Open, then scan.go and commit.go.
package iceberg
