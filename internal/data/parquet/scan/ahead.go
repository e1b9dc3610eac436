package scan

import (
	"context"
	"sync"

	"github.com/pggateway/pggateway/internal/compute/prune"
)

const (
	// mostAhead is how many zones of an object store are being opened, or wait open, ahead of the readers.
	mostAhead = 96
	// widening is the factor by which a scan that may stop early reaches further, each time that it needs another round trip.
	widening = 8
)

// ahead is the part of a Queue that keeps requests to an object store in flight. It does nothing until the scan has made a
// request, so a scan that the caches serve opens the same zones as one of local files.
//
// A scan that reads all its zones then opens mostAhead at once. One that may stop early opens only those that rank as well as
// the zone that it waits for, since no row of that zone can rule them out. If it has read some rows and needs yet another
// request, it is not converging, and opens the best 8, and then 64.
type ahead struct {
	isCold bool
	reach  int
	// widenedAt is the queue's width when reach last grew.
	widenedAt int
	// awaited is the rank of the zone that last made a request.
	awaited      prune.Rank
	openingBytes int64

	background sync.WaitGroup
	ctx        context.Context
	cancel     context.CancelFunc
}

// noticeRequest is told that opening a zone costs a round trip.
func (q *Queue) noticeRequest(item *Item) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.isCold = true
	q.awaited = item.Rank
	switch {
	case !q.plan.mayStopEarly():
		q.reach = mostAhead
	case q.width > q.widenedAt:
		q.widenedAt = q.width
		q.reach = min(max(q.reach, 1)*widening, mostAhead)
		q.plan.isWide.Store(q.reach > widening)
	}
	q.openAhead()
}

// awaitsRequests reports whether readers should leave the opening of zones to the background. One that waited for a request
// could not read the morsels that arrive meanwhile.
func (q *Queue) awaitsRequests() bool {
	return q.isCold && len(q.opening) > 0 && (q.plan.TopK != nil || len(q.readers) > 1)
}

func (q *Queue) shouldOpenAhead(next *Item) bool {
	if q.plan.Loses(next.Rank) || q.openingBytes+next.bytes >= q.plan.Fetcher.Room() {
		return false
	}
	if q.plan.TopK == nil {
		return len(q.opening)+q.openGroups < q.reach
	}
	// The morsels that are due before the next zone count as well: once they have been read, the boundary may rule it out.
	isSure := next.Rank.Compare(q.awaited, q.plan.TopK.Keys) <= 0
	return len(q.opening)+q.ready.countBefore(next, 0, q.reach) < q.reach || isSure && len(q.opening) < mostAhead
}

// countBefore counts the items under a place in the heap that precede another. It stops at most.
func (h *items) countBefore(other *Item, place, most int) int {
	if most <= 0 || place >= len(h.list) || !h.plan.precedes(h.list[place], other) {
		return 0
	}
	count := 1 + h.countBefore(other, 2*place+1, most-1)
	return count + h.countBefore(other, 2*place+2, most-count)
}

func (q *Queue) openAhead() {
	for q.isCold && q.err == nil && q.ctx.Err() == nil && q.closed.Len() > 0 && q.shouldOpenAhead(q.closed.list[0]) {
		item := q.takeNode()
		q.background.Go(func() {
			q.mu.Lock()
			defer q.mu.Unlock()
			q.open(q.ctx, q.plan.NewPruner(), item)
			q.signal()
			q.openAhead()
		})
	}
}
