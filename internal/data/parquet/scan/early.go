package scan

import (
	"container/heap"
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/pggateway/pggateway/internal/base/scheduler"
)

// earlyZones is how many zones FetchEarly opens in one round, and earlyRounds how many rounds it makes. From the root of a
// large table down to a row group's pages takes about seven.
const earlyZones, earlyRounds = 32, 10

// FetchEarly opens the zones that a scan will open first, and reads no row. Their metadata goes to the caches, and their bytes
// to the plan's Fetcher. It stops at any failure, which the scan will meet itself if it matters.
func (p *Plan) FetchEarly(ctx context.Context, roots []Item) {
	p.isEarly = true
	closed := items{plan: p}
	add := func(children []Item) (hasMorsel bool) {
		for i := range children {
			if children[i].Node == nil {
				hasMorsel = true
			} else {
				heap.Push(&closed, &children[i])
			}
		}
		return hasMorsel
	}
	add(roots)
	width := earlyZones
	if p.mayStopEarly() {
		width = 1
	}
	for round := 0; round < earlyRounds && !p.Fetcher.HasBegun(); round++ {
		opened := make([][]Item, min(width, closed.Len()))
		var opens errgroup.Group
		for i := range opened {
			item := heap.Pop(&closed).(*Item)
			opens.Go(func() error {
				return scheduler.Protect(func() (err error) {
					opened[i], err = item.Node.Open(ctx, p.NewPruner(), item.Place, nil)
					return err
				})
			})
		}
		if opens.Wait() != nil {
			return
		}
		for _, children := range opened {
			if add(children) && p.mayStopEarly() {
				return
			}
		}
	}
}
