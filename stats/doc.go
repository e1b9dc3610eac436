// Package stats estimates what a scan returns, answers aggregates that metadata proves, and gathers
// the statistics of ANALYZE. It opens no data file while planning.
//
// It imports catalog, eval, prune and the layers below them. Start at Scan.
package stats
