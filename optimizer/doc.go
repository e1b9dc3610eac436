// Package optimizer turns a bound plan into the one that runs: it rewrites it, substitutes
// Reflections, orders its joins by cost, and places its runtime filters.
//
// Each rule is a file, headed by what it does to a plan. It imports stats, plan and the layers
// below them. Start at Optimize, which lists the rules in order.
package optimizer
