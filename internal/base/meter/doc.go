// Package meter holds the work on users' values to the statement's time and memory. One call of a function can loop for
// hours, or make gigabytes out of a few bytes, and no operator would see that until too late.
//
// It imports only memory. Start at Meter.
package meter
