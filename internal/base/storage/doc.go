// Package storage reads and writes files on a local disk or in an object store, caches what is decoded from
// them in memory, and caches the bytes of remote files on disk.
//
// A location is a local path, a file: URI or an object store's URI. It is never URL-decoded.
//
// The package imports only others of the base layer. Start at Store, then Cache. Remote reads are in remote_file.go.
package storage
