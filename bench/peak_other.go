//go:build !linux

package main

// resetPeakMemory has nothing to do where peakMemory is not told.
func resetPeakMemory() {}
