package main

import (
	"fmt"
	"math"
	"os"
	"path"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"sync"

	"github.com/pggateway/pggateway/internal/memory"
)

var sizeSyntax = regexp.MustCompile(`(?i)^\s*(\d+(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?\s*$`)

const leastMemory = 32 << 20

// parseSize reads a size whose units are powers of 1024, as PostgreSQL's are.
func parseSize(text string) (int64, error) {
	match := sizeSyntax.FindStringSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("invalid size %q: write it as 512MB or 2GB", text)
	}
	n, _ := strconv.ParseFloat(match[1], 64) // the syntax has been checked
	if match[2] != "" {
		n *= math.Pow(1024, float64(1+strings.Index("kmgt", strings.ToLower(match[2]))))
	}
	return int64(min(n, 1<<60)), nil
}

// machineMemory returns the least of what the machine has and what its cgroup allows.
func machineMemory() int64 {
	const otherwise = 8 << 30
	limit := int64(otherwise)
	if text, err := os.ReadFile("/proc/meminfo"); err == nil {
		if _, err := fmt.Sscanf(string(text), "MemTotal: %d kB", &limit); err == nil {
			limit <<= 10
		}
	}
	files := []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}
	if text, err := os.ReadFile("/proc/self/cgroup"); err == nil {
		if group, unified := strings.CutPrefix(strings.TrimSpace(string(text)), "0::"); unified {
			for ; len(group) > 1; group = path.Dir(group) {
				files = append(files, "/sys/fs/cgroup"+group+"/memory.max")
			}
		}
	}
	for _, file := range files {
		text, _ := os.ReadFile(file) // one that is absent sets no limit
		if n, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			limit = min(limit, n)
		}
	}
	return limit
}

// paceCollector lets garbage grow to a quarter of what is live: most of the heap holds no pointers, so
// collecting often costs little. A small heap is allowed a fixed amount instead, or it would be
// collected every few megabytes. It runs again after each collection.
func paceCollector(current int) {
	const usualPercent, mostPercent, leastGarbage = 25, 800, 32 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := int(min(max(100*leastGarbage/(live[0].Value.Uint64()+1), usualPercent), mostPercent))
	if percent != current {
		debug.SetGCPercent(percent)
	}
	// An object with a pointer has a block to itself, and so is freed at the next collection.
	runtime.AddCleanup(new(*byte), paceCollector, percent)
}

var startPacing = sync.OnceFunc(func() { paceCollector(0) })

// newPool sets the process's memory limit, and returns the part of it that queries and caches may
// reserve. The rest is for what they do not count, and for garbage.
func newPool(size string) (*memory.Pool, error) {
	limit := machineMemory() / 10 * 7
	if size != "" {
		var err error
		if limit, err = parseSize(size); err != nil {
			return nil, fmt.Errorf("--memory-limit: %w", err)
		} else if limit < leastMemory {
			return nil, fmt.Errorf("--memory-limit must be at least 32MB, not %s", size)
		}
	}
	// Under a small limit, the limit itself does the pacing.
	if limit >= 2<<30 && os.Getenv("GOGC") == "" {
		startPacing()
	}
	debug.SetMemoryLimit(limit)
	return memory.NewPool(limit / 10 * 7), nil
}
