package scheduler

import (
	"runtime"
	"time"
)

// turnLength is for how long a worker runs before it lets others. The runtime's own slice is ten
// times that, which a short query would wait out behind each worker of every long one.
const turnLength = time.Millisecond

// Turn is one worker's use of a processor. The zero value is ready.
type Turn struct{ began time.Time }

// Share is called between batches, and gives way once the turn is over.
func (t *Turn) Share() {
	if t.began.IsZero() {
		t.began = time.Now()
	} else if time.Since(t.began) > turnLength {
		runtime.Gosched()
		t.began = time.Now()
	}
}
