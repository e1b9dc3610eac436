package writer

import (
	"sync"

	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// lanes lets several workers write a table that has neither partitions nor an order, each to a series of its own.
//
// All rows go through the first lane until it has filled a row group, so a small write makes one file. After
// that, a worker which finds every lane busy opens another, up to one for each worker. Rows that come from a
// single worker never find a lane busy, and so keep their order. The lanes share the threads, so a lone one encodes
// its columns in parallel.
type lanes struct {
	output *output

	mu sync.Mutex
	// freed is signaled when a lane returns to idle.
	freed   sync.Cond
	idle    []*series
	isLarge bool
}

func newLanes(o *output) *lanes {
	l := &lanes{output: o}
	l.freed.L = &l.mu
	return l
}

// add is safe for concurrent use.
func (l *lanes) add(b *vector.Batch) error {
	lane, threads := l.take()
	defer l.giveBack(lane)
	if lane.err == nil {
		lane.err = scheduler.Protect(func() error { return lane.add(b, threads) })
	}
	return lane.err
}

func (l *lanes) take() (lane *series, threads int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	o := l.output
	for len(l.idle) == 0 {
		if len(o.all) == 0 || l.isLarge && len(o.all) < min(o.threads, o.encoders) {
			var template manifest.File
			template.SetPartition(o.table.SpecID, nil)
			l.idle = append(l.idle, o.newSeries(template))
		} else {
			l.freed.Wait()
		}
	}
	lane = l.idle[len(l.idle)-1]
	l.idle = l.idle[:len(l.idle)-1]
	return lane, o.threads / len(o.all)
}

func (l *lanes) giveBack(lane *series) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.idle = append(l.idle, lane)
	l.isLarge = l.isLarge || lane.hasEndedGroup
	l.freed.Broadcast()
}
