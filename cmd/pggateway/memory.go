package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"weak"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/types"
)

const (
	leastMemory = 32 << 20
	// programBytes is about what is resident of the program itself and of its C libraries, which Go's limit does not cover.
	programBytes = 96 << 20
)

// otherUnit matches the spellings of a unit that flags usually take and PostgreSQL does not, such as G and GiB.
var otherUnit = regexp.MustCompile(`(?i)([kmgt])(?:ib)?\s*$`)

// parseSize reads a size whose units are powers of 1024.
func parseSize(text string) (int64, error) {
	bytes, ok := types.ParseSize(otherUnit.ReplaceAllString(text, "${1}B"))
	if !ok || bytes < 0 {
		return 0, fmt.Errorf("invalid size %q: write it as 512MB or 2GB", text)
	}
	return min(bytes, 1<<60), nil
}

// machineMemory returns the least of what the machine has and what its cgroup allows.
func machineMemory() (int64, error) {
	limit, err := memlimit.FromSystem()
	if err != nil {
		return 0, errors.New("could not tell how much memory the machine has")
	}
	// The error says that there is no cgroup, or that it sets no limit.
	if allowed, err := memlimit.FromCgroup(); err == nil {
		limit = min(limit, allowed)
	}
	return int64(limit), nil
}

// processLimit reads --memory-limit, whose default is 70% of the machine.
func processLimit(size string) (int64, error) {
	if size != "" {
		return parseSize(size)
	}
	total, err := machineMemory()
	return total / 10 * 7, err
}

// paceCollector sets GOGC, and runs again after each collection. It lets garbage grow to only a quarter of the live
// heap: most of the heap holds no pointers, so collecting often costs little. A small heap is allowed a fixed amount of
// garbage instead, or it would be collected every few megabytes.
func paceCollector(current int) {
	const usualPercent, mostPercent, leastGarbage = 25, 1600, 128 << 20
	percent := int(min(max(100*leastGarbage/(liveHeap()+1), usualPercent), mostPercent))
	if percent != current {
		debug.SetGCPercent(percent)
	}
	// The runtime batches tiny objects only if they hold no pointer. This one is freed alone, at the next collection.
	runtime.AddCleanup(new(*byte), paceCollector, percent)
}

// liveHeap returns the bytes that the last collection found in use.
func liveHeap() int64 {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return int64(live[0].Value.Uint64())
}

// leaveRoomForGarbage runs again after each collection, for as long as the pool is in use. A heap that is nearly all live
// would be collected without pause, so the pool gives up whatever the heap has above mostLive, and gets it back later.
func leaveRoomForGarbage(pool weak.Pointer[memory.Pool], mostLive int64) {
	if p := pool.Value(); p != nil {
		p.Withhold(liveHeap() - mostLive)
		runtime.AddCleanup(new(*byte), func(most int64) { leaveRoomForGarbage(pool, most) }, mostLive)
	}
}

var startPacing = sync.OnceFunc(func() { paceCollector(0) })

// newPool sets the process's memory limit, and returns the part of it that queries and caches may
// reserve. The rest is for what they do not count, and for garbage.
func newPool(size string) (*memory.Pool, error) {
	limit, err := processLimit(size)
	if err != nil {
		return nil, fmt.Errorf("--memory-limit: %w", err)
	}
	if size != "" && limit < leastMemory {
		return nil, fmt.Errorf("--memory-limit must be at least 32MB, not %s", size)
	}
	// Under a small limit, the limit itself does the pacing.
	if limit >= 2<<30 && os.Getenv("GOGC") == "" {
		startPacing()
	}
	limit -= min(programBytes, limit/4)
	debug.SetMemoryLimit(limit)
	pool := memory.NewPool(limit / 10 * 7)
	leaveRoomForGarbage(weak.Make(pool), limit/4*3)
	return pool, nil
}
