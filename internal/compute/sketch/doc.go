// Package sketch summarizes many values in a few kilobytes: Distinct estimates how many differ, and Quantiles which
// one has a given rank.
//
// A sketch depends only on the values that it was given, not on their order or on how they were split among sketches
// that were then merged. Its bytes start with a format number, and may be stored.
//
// It imports only the base layer.
package sketch
