// Package bytesearch finds where some text may occur in a long buffer, 32 bytes at a time where the processor allows.
//
// It imports nothing of ours. Start at Probe.
package bytesearch
