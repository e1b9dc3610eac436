package writer

import (
	"cmp"
	"sync"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/storage"
)

const (
	mostUploads = 64
	// The cloud SDKs hold a small file whole until it is closed, and about this much of a large one.
	mostUploadBuffer = 64 << 20
)

// uploads completes files in an object store in the background, so that a write of many files does not wait a round trip for each.
type uploads struct {
	memory  *memory.Account
	running sync.WaitGroup

	mu    sync.Mutex
	count int
	bytes int64
	err   error
}

// complete closes a file of so many bytes, or starts to. It also reports an earlier file's failure.
func (u *uploads) complete(file storage.Writer, size int64) error {
	const overhead = 64 << 10
	bytes := min(2*size, mostUploadBuffer) + overhead
	u.mu.Lock()
	err := u.err
	hasRoom := err == nil && u.count < mostUploads && u.bytes+bytes <= u.memory.Limit()/8 && u.memory.TryReserve(bytes)
	if hasRoom {
		u.count++
		u.bytes += bytes
	}
	u.mu.Unlock()
	if err != nil {
		return err
	}
	if !hasRoom {
		return file.Close()
	}
	u.running.Go(func() {
		err := scheduler.Protect(file.Close)
		u.memory.Release(bytes)
		u.mu.Lock()
		defer u.mu.Unlock()
		u.count--
		u.bytes -= bytes
		u.err = cmp.Or(u.err, err)
	})
	return nil
}

// wait returns the first failure, once all the uploads have ended.
func (u *uploads) wait() error {
	u.running.Wait()
	return u.err
}
