// Package temporary keeps a connection's temporary tables and views, with the transaction's rules for undoing. Rows stay
// in memory while the server's share for them lasts, and then go to temporary files.
//
// It imports catalog, spill and the base layer. Start at Schema.
package temporary
