// Package scheduler runs queries' workers, and queues queries when too many run at once.
//
// Workers are goroutines, so the Go runtime is what hands a core to another query when one waits
// for storage or for a slow client. It imports only pgerr. Start at Parallel.
package scheduler
