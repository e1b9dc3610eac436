// Package history records the running and recent statements, counts them, and logs each without its secrets.
//
// Workload keeps the queries from which Reflections are designed.
//
// It imports explain, sqlparse and the base layer. Start at History.
package history
