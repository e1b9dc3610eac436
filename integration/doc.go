// Package integration tests the gateway from the outside, over loopback: with real clients, and
// against a real PostgreSQL as the judge. It has only tests; start at harness_test.go.
package integration
