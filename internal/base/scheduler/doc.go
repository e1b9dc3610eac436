// Package scheduler runs a query's workers, shares the processors among queries in short turns, and
// turns a panic into that query's error.
//
// It imports only pgerr. Start at Parallel. StartEarly runs work beside the caller's.
package scheduler
