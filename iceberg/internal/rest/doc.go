// Package rest sends requests to an Iceberg REST catalog: it reads the server's configuration,
// authenticates, escapes names, pages through listings, has requests to S3 signed, and tries again where that is safe.
//
// iceberg-go has a client too, which cannot be used here. It puts table names into paths unescaped,
// commits a staged table before any file can be written under the server's field ids, and lets a
// table's properties configure storage.
//
// It imports only the base layer. Start at Client.
package rest
