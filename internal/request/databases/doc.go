// Package databases joins a connection's transactions on several catalogs, so that they begin and end as one.
//
// It imports catalog and what lies below it. Start at Transactions.
package databases
