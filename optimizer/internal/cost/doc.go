// Package cost estimates how many rows each node of a plan gives, and what it costs to compute them.
// Scans are estimated by stats. Every other node is estimated from samples of its inputs' rows where the
// tables have them, and otherwise from the number of distinct values in each column.
//
// It imports rewrite, stats, plan and the layers below them. Start at Estimator.Estimate.
package cost
