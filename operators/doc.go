// Package operators runs an optimized plan.
//
// Each node is a function that pushes batches into a sink. A source starts the workers, and each
// worker carries its batch through every streaming operator up to the next one that blocks, so
// pipelines run one after another, each on all the query's threads.
//
// It imports plan, catalog, hashtable, sorting, spill and the layers below them. Start at Run.
package operators
