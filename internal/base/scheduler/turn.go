package scheduler

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// turnLength is how long a worker runs before it yields. The Go runtime's own time slice is ten times as long, and a
	// short query would have to wait that long for each worker of every long query.
	turnLength = time.Millisecond
	// favorTime is how long a statement is favored, in the hope that it is a short one.
	favorTime = 200 * time.Millisecond
)

// favored counts the statements that are favored now.
var favored atomic.Int64

type favorKey struct{}

// Favor lets the work of a new statement go ahead of older ones for a while. The caller must call end when that is done.
func Favor(ctx context.Context) (_ context.Context, end func()) {
	isFavored := new(atomic.Bool)
	isFavored.Store(true)
	favored.Add(1)
	expire := func() {
		if isFavored.Swap(false) {
			favored.Add(-1)
		}
	}
	timer := time.AfterFunc(favorTime, expire)
	return context.WithValue(ctx, favorKey{}, isFavored), func() {
		timer.Stop()
		expire()
	}
}

// Turn is one worker's use of a processor. The zero value is ready.
type Turn struct{ began time.Time }

// Share is called between batches, and yields the processor once the turn is over.
func (t *Turn) Share(ctx context.Context) {
	if t.began.IsZero() {
		t.began = time.Now()
	} else if time.Since(t.began) > turnLength {
		yield(ctx)
		t.began = time.Now()
	}
}

// yield goes to the back of the runtime's queue. A favored statement would wait in that queue behind every other worker,
// at each of its steps. So while there is one, and more workers than processors, the other statements' workers sleep
// instead, for long enough that together they keep about half of the processors busy.
func yield(ctx context.Context) {
	if favored.Load() > 0 {
		isFavored, _ := ctx.Value(favorKey{}).(*atomic.Bool)
		perProcessor := (workers.Load() + queries.Load()) / int64(runtime.GOMAXPROCS(0))
		if perProcessor > 2 && (isFavored == nil || !isFavored.Load()) {
			time.Sleep(2 * time.Duration(perProcessor) * turnLength)
			return
		}
	}
	runtime.Gosched()
}
