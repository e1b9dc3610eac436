package scan

import (
	"container/heap"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Node is a zone that holds smaller ones: some manifests, some files, a file or a row group.
type Node interface {
	// Open appends those of the node's children that the scan's conditions leave.
	Open(ctx context.Context, p *Pruner, at Place, children []Item) ([]Item, error)
	// Lose counts the node as ruled out by the boundary. Calls are never concurrent.
	Lose()
}

// Place is where a zone starts in the table's stored order: at a manifest, a file, a row group, a row.
type Place [4]int32

// Item is a zone that waits its turn.
type Item struct {
	Rank  prune.Rank
	Place Place
	// Node is nil for a morsel.
	Node   Node
	morsel Morsel
	// bytes estimates what opening the node fetches.
	bytes int64
}

// patience is how long a reader waits for the width to grow before it widens the scan itself. The reader that has the
// only window may be held up by the operators above it.
const patience = 250 * time.Millisecond

// Queue hands out a table's morsels: under a boundary the best first, and otherwise in stored order.
// It implements catalog.Scan.
//
// Each zone moves through these states. Both heaps put the best zone first, or with no boundary the earliest.
//
//	         take or openAhead          Node.Open
//	closed ───────────────────▶ opening ─────────▶ its children: nodes go to closed, morsels to ready
//	  │
//	  │      ready ──────▶ a reader's morsel ──────▶ windows, which are read one at a time
//	  │        │    take      │    ▲     │     take
//	  │        │              │    └─────┘ steal: an idle reader takes half of what is left
//	  ▼        ▼              ▼
//	dropped unread, once the boundary rules out the best zone of a heap, or the morsel
//
// width is how many readers may be reading a window or opening a node at once. A scan that may stop early starts with
// a width of 1, and gains 1 as each window finishes. So it does not read what its first few windows would have ruled
// out. Pages that overlap the best one are let in beside it.
type Queue struct {
	plan   *Plan
	remote bool
	// OnClose settles the table's own counters.
	OnClose func()

	mu sync.Mutex
	// closed holds the nodes, and ready the morsels.
	closed, ready items
	opening       []Place
	// openGroups counts the row groups that have a morsel in ready.
	openGroups int
	readers    []*queueReader
	// busy counts the readers that hold a window or are opening a node, which width limits.
	busy, width int
	changed     chan struct{}
	err         error

	ahead
}

// NewQueue starts a scan of some zones. remote says that opening one may cost round trips.
func (p *Plan) NewQueue(ctx context.Context, roots []Item, remote bool) *Queue {
	q := &Queue{plan: p, remote: remote, width: 1, closed: items{plan: p}, ready: items{plan: p}}
	if !p.mayStopEarly() {
		q.width = 1 << 20
	}
	p.Fetcher.Begin()
	if remote {
		q.widenedAt = q.width
		q.ctx, q.cancel = context.WithCancel(ctx)
	}
	q.add(roots)
	return q
}

type items struct {
	plan *Plan
	list []*Item
}

func (h *items) Len() int           { return len(h.list) }
func (h *items) Less(i, j int) bool { return h.plan.precedes(h.list[i], h.list[j]) }
func (h *items) Swap(i, j int)      { h.list[i], h.list[j] = h.list[j], h.list[i] }
func (h *items) Push(item any)      { h.list = append(h.list, item.(*Item)) }

func (h *items) Pop() any {
	last := h.list[len(h.list)-1]
	h.list[len(h.list)-1], h.list = nil, h.list[:len(h.list)-1]
	return last
}

func (p *Plan) precedes(a, b *Item) bool {
	if p.TopK != nil {
		if order := a.Rank.Compare(b.Rank, p.TopK.Keys); order != 0 {
			return order < 0
		}
	}
	return slices.Compare(a.Place[:], b.Place[:]) < 0
}

func (q *Queue) add(children []Item) {
	for i := range children {
		item := &children[i]
		if item.Node != nil {
			heap.Push(&q.closed, item)
			continue
		}
		heap.Push(&q.ready, item)
		item.morsel.group.queued++
		if item.morsel.group.queued == 1 {
			q.openGroups++
		}
	}
}

// dropLosers empties a heap whose best zone the boundary has ruled out.
func (q *Queue) dropLosers() {
	if q.closed.Len() > 0 && q.plan.Loses(q.closed.list[0].Rank) {
		for _, item := range q.closed.list {
			item.Node.Lose()
		}
		q.closed.list = nil
	}
	if q.ready.Len() > 0 && q.plan.Loses(q.ready.list[0].Rank) {
		for _, item := range q.ready.list {
			q.plan.countMorsel(item.morsel, true)
			item.morsel.drop()
		}
		q.ready.list = nil
		q.openGroups = 0
	}
}

func (q *Queue) signal() {
	if q.changed != nil {
		close(q.changed)
		q.changed = nil
	}
}

// open expands a node that was taken from closed. It releases the lock meanwhile.
func (q *Queue) open(ctx context.Context, pruner *Pruner, item *Item) {
	q.mu.Unlock()
	if q.remote {
		ctx = storage.OnRequest(ctx, func() { q.noticeRequest(item) })
	}
	var children []Item
	err := scheduler.Protect(func() (err error) {
		children, err = item.Node.Open(ctx, pruner, item.Place, nil)
		return err
	})
	q.mu.Lock()
	i := slices.Index(q.opening, item.Place)
	q.opening = slices.Delete(q.opening, i, i+1)
	q.openingBytes -= item.bytes
	if q.err == nil {
		q.err = err
	}
	q.add(children)
	if len(children) == 0 {
		q.width++
	}
	// Readers that the width holds back have nothing to gain yet.
	if q.busy < q.width || q.err != nil {
		q.signal()
	}
}

func (q *Queue) takeNode() *Item {
	item := heap.Pop(&q.closed).(*Item)
	q.opening = append(q.opening, item.Place)
	q.openingBytes += item.bytes
	return item
}

// morselIsNext reports whether the best of the ready morsels should be read before any node is opened.
func (q *Queue) morselIsNext() bool {
	if q.ready.Len() == 0 {
		return false
	}
	best := q.ready.list[0]
	if q.plan.TopK == nil && len(q.readers) > 1 {
		return true
	}
	if q.plan.TopK != nil {
		return q.closed.Len() == 0 || q.awaitsRequests() || best.Rank.Compare(q.closed.list[0].Rank, q.plan.TopK.Keys) <= 0
	}
	return !q.mustWaitBefore(best.Place) && (q.closed.Len() == 0 || q.plan.precedes(best, q.closed.list[0]))
}

// mustWaitBefore reports whether a node at or before a place is still being opened, and must be waited for. That is so only
// for a lone reader with no boundary, which keeps the stored order.
func (q *Queue) mustWaitBefore(place Place) bool {
	return q.plan.TopK == nil && len(q.readers) == 1 &&
		slices.ContainsFunc(q.opening, func(p Place) bool { return slices.Compare(p[:], place[:]) <= 0 })
}

// windowLength shortens the last windows of a whole scan, so that its readers finish together. Where
// pages are not cached, two readers that share one would both fetch and decode it. A row group of one
// window stays whole, and so a small table comes in the order in which it was written.
func (q *Queue) windowLength(m *Morsel) int {
	p, length := q.plan, m.group.window
	last := q.closed.Len()+q.ready.Len() == 0 && m.Rows() > 0 && m.group.rows > length
	for last && p.Threads > 1 && p.TopK == nil && p.caches.Data != nil && !q.remote && length > shortWindow && m.Rows() < 2*length {
		length /= 2
	}
	return length
}

// steal gives a reader half of the longest morsel that another holds.
func (q *Queue) steal(r *queueReader) (ok bool) {
	longest := slices.MaxFunc(q.readers, func(a, b *queueReader) int { return a.morsel.Rows() - b.morsel.Rows() })
	if longest.morsel.Rows() == 0 {
		return false
	}
	r.morsel, ok = longest.morsel.split(q.windowLength(&longest.morsel))
	return ok
}

// take returns a reader's next window, or false at the end.
func (q *Queue) take(ctx context.Context, r *queueReader) (window Morsel, ok bool, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if r.busy {
		r.busy = false
		q.busy = q.busy - 1
		q.width = q.width + 1
		q.signal()
	}
	if r.morsel.Rows() > 0 && q.plan.Loses(r.morsel.Rank) {
		r.morsel.drop()
	}
	for q.err == nil && ctx.Err() == nil {
		if q.isCold {
			q.plan.HeadStart.End() // No read of an object store is short.
		}
		q.plan.HeadStart.Check()
		q.dropLosers()
		q.openAhead()
		switch mayStart := q.busy < q.width; {
		case r.morsel.Rows() > 0:
			// The reader goes on with its own morsel, whatever the width.
			r.busy, q.busy = true, q.busy+1
			return r.morsel.cutWindow(q.windowLength(&r.morsel)), true, nil
		case mayStart && q.morselIsNext():
			// No closed node could hold better rows than the best morsel that is ready.
			r.morsel = heap.Pop(&q.ready).(*Item).morsel
			r.morsel.group.queued--
			if r.morsel.group.queued == 0 {
				q.openGroups--
			}
			q.plan.countMorsel(r.morsel, false)
			q.admitRivals(r.morsel.group)
		case mayStart && q.closed.Len() > 0 && !q.awaitsRequests() && !q.mustWaitBefore(q.closed.list[0].Place):
			// The best node may hold better rows, so it is opened first.
			q.busy++
			q.open(ctx, r.pruner, q.takeNode())
			q.busy--
			if q.closed.Len()+q.ready.Len() == 0 {
				q.signal()
			}
		case mayStart && q.steal(r):
			// The reader now has half of another's morsel.
		case q.closed.Len()+q.ready.Len()+len(q.opening) == 0 && (mayStart || !slices.ContainsFunc(q.readers, (*queueReader).hasMore)):
			// Nothing waits, and no other reader has rows that this one could steal later.
			q.signal()
			return Morsel{}, false, nil
		default:
			// The width is used up, or another goroutine is opening the node that comes next.
			q.wait(ctx)
		}
	}
	if q.err != nil {
		return Morsel{}, false, q.err
	}
	return Morsel{}, false, ctx.Err()
}

func (q *Queue) wait(ctx context.Context) {
	if q.changed == nil {
		q.changed = make(chan struct{})
	}
	changed := q.changed
	timer := time.NewTimer(patience)
	defer timer.Stop()
	q.mu.Unlock()
	select {
	case <-changed:
		q.mu.Lock()
	case <-ctx.Done():
		q.mu.Lock()
	case <-timer.C:
		q.mu.Lock()
		if len(q.opening) == 0 {
			q.width++
		}
	}
}

// NewReader implements catalog.Scan.
func (q *Queue) NewReader() catalog.Reader {
	r := &queueReader{queue: q, reader: q.plan.NewReader(), pruner: q.plan.NewPruner()}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.readers = append(q.readers, r)
	return r
}

// Close implements catalog.Scan.
func (q *Queue) Close() {
	if q.remote {
		q.mu.Lock()
		q.cancel()
		q.mu.Unlock()
		q.background.Wait()
	}
	q.dropLosers()
	for _, r := range q.readers {
		r.reader.Close()
	}
	q.plan.Fetcher.Close()
	if q.OnClose != nil {
		q.OnClose()
	}
}

// Drain reads the whole scan on the calling goroutine, and closes it.
func (q *Queue) Drain(ctx context.Context, consume func(*vector.Batch) error) error {
	defer q.Close()
	return catalog.Drain(ctx, q.NewReader(), consume)
}

type queueReader struct {
	queue  *Queue
	reader *Reader
	pruner *Pruner
	// morsel is what remains of the one taken last. It and busy are guarded by the queue's lock.
	morsel  Morsel
	busy    bool
	started bool
}

func (r *queueReader) hasMore() bool { return r.morsel.Rows() > 0 }

func (r *queueReader) Next(ctx context.Context) (*vector.Batch, error) {
	for {
		if r.started {
			if batch, err := r.reader.Next(ctx); batch != nil || err != nil {
				return batch, err
			}
		}
		window, ok, err := r.queue.take(ctx, r)
		r.started = ok
		if !ok {
			return nil, err
		}
		if err := r.reader.Start(ctx, window); err != nil {
			return nil, err
		}
	}
}
