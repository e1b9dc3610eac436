// Package stats estimates what a scan returns, carries tables' samples through filters, joins and groupings, and answers
// aggregates that metadata proves. It opens no data file.
//
// It imports catalog, hashtable, eval, prune and the layers below them. Start at Scan, and then at SampleOf.
package stats
