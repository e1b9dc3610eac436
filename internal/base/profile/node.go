package profile

import (
	"sync/atomic"
	"time"
)

// Node is what one plan node did. It may be read while the query runs.
type Node struct {
	Metrics
	// Rows counts what the node output over all its Loops.
	Rows, Loops atomic.Int64

	// startup and total are sums over the loops that have ended.
	startup, total atomic.Int64
	current        atomic.Pointer[Loop]
}

// Loop times one run of a node. Its times count from start, in nanoseconds.
type Loop struct {
	node    *Node
	start   time.Time
	startup atomic.Int64
	workers []workerTime
}

// workerTime is what a worker has spent in the operators above the node. since is 0 unless it is there now.
type workerTime struct{ above, since atomic.Int64 }

// Begin starts a run of the node.
func (n *Node) Begin(workers int) *Loop {
	l := &Loop{node: n, start: time.Now(), workers: make([]workerTime, workers)}
	n.Loops.Add(1)
	n.current.Store(l)
	return l
}

func (l *Loop) now() int64 { return int64(time.Since(l.start)) }

// Leave says that a worker takes some rows on to the next operator.
func (l *Loop) Leave(worker, rows int) {
	now := l.now()
	if l.startup.Load() == 0 {
		l.startup.CompareAndSwap(0, now)
	}
	l.node.Rows.Add(int64(rows))
	l.workers[worker].since.Store(now)
}

// Return says that the worker is back.
func (l *Loop) Return(worker int) {
	w := &l.workers[worker]
	w.above.Add(l.now() - w.since.Swap(0))
}

func (l *Loop) total() int64 {
	now := l.now()
	var above int64
	for i := range l.workers {
		w := &l.workers[i]
		spent := w.above.Load()
		if since := w.since.Load(); since > 0 {
			spent += now - since
		}
		above = max(above, spent)
	}
	return max(now-above, 0)
}

// End adds the run to the node's times.
func (l *Loop) End() {
	total := l.total()
	l.startup.CompareAndSwap(0, total)
	l.node.current.Store(nil)
	l.node.startup.Add(min(l.startup.Load(), total))
	l.node.total.Add(total)
}

// IsRunning reports whether a run has begun and not ended.
func (n *Node) IsRunning() bool { return n.current.Load() != nil }

// Time returns the time until the node's first row, and the time in it and its inputs so far. Both are sums over its runs.
func (n *Node) Time() (startup, total time.Duration) {
	total = time.Duration(n.total.Load())
	if l := n.current.Load(); l != nil {
		total += time.Duration(l.total())
	}
	return time.Duration(n.startup.Load()), total
}
