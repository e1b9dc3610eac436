package integration

import (
	"flag"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/pggateway/pggateway/iceberg"
	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/storage"
	"github.com/pggateway/pggateway/internal/server/engine"
	"github.com/pggateway/pggateway/wire"
)

var (
	serialWarehouse = flag.String("serial-warehouse", "", "the warehouse that BenchmarkSerialShare reads, as bench generates it")
	serialSuite     = flag.String("serial-suite", "tpch", "the file of bench/queries that BenchmarkSerialShare runs")
	serialScale     = flag.String("serial-scale", "1", "the scale of that warehouse")
	serialSetup     = flag.String("serial-setup", "SET search_path = tpch", "what BenchmarkSerialShare runs before the queries")
)

// BenchmarkSerialShare shows on a few processors how far queries could scale on many. It runs them with 32 workers, and
// reports the time in which only one worker had work, and that in which few had, as shares of the CPU time.
//
//	go test ./integration -run - -bench SerialShare -benchtime 5x -serial-warehouse DIR
func BenchmarkSerialShare(b *testing.B) {
	if *serialWarehouse == "" {
		b.Skip("it needs -serial-warehouse")
	}
	g := startGateway(b, func(tables *iceberg.Options, sessions *engine.Config, _ *wire.Config) {
		sessions.Memory = memory.NewPool(4 << 30)
		tables.Warehouse = *serialWarehouse
		tables.Caches = storage.NewCaches(sessions.Memory)
	})
	db := connect(b, g.url)
	db.exec(b, "SET pggateway.threads = 32; "+*serialSetup)
	suite, err := os.ReadFile("../bench/queries/" + *serialSuite + ".sql")
	must(b, err)
	var all serialShare
	for _, record := range strings.Split(string(suite), "-- name: ")[1:] {
		name, sql, _ := strings.Cut(record, "\n")
		// What follows the query is its spelling for other engines.
		sql, _, _ = strings.Cut(sql, ";\n")
		sql = strings.ReplaceAll(sql, "{scale}", *serialScale)
		b.Run(name, func(b *testing.B) {
			db.exec(b, sql)
			var best serialShare
			for b.Loop() {
				if run := measureSerialShare(b, db, sql); best.cpu == 0 || run.serial < best.serial {
					best = run
				}
			}
			best.report(b)
			all.serial += best.serial
			all.narrow += best.narrow
			all.cpu += best.cpu
		})
	}
	b.Run("all", all.report)
}

// serialShare divides up a query's time. narrow includes serial.
type serialShare struct{ serial, narrow, cpu time.Duration }

// fewWorkers is the most workers of a stretch that counts as narrow.
const fewWorkers = 4

func measureSerialShare(b *testing.B, db database, sql string) (share serialShare) {
	var mu sync.Mutex
	workers := 1
	lastTime := time.Now()
	lastCPU := cpuTime(b)
	endStretch := func(change int) {
		mu.Lock()
		defer mu.Unlock()
		cpu := cpuTime(b) - lastCPU
		elapsed := time.Since(lastTime)
		share.cpu += cpu
		if workers <= fewWorkers {
			share.narrow += cpu
		}
		if workers == 1 {
			// The CPU time includes idle helpers and the collector, and the elapsed time includes other processes.
			share.serial += min(cpu, elapsed)
		}
		workers += change
		lastTime = lastTime.Add(elapsed)
		lastCPU += cpu
	}
	stop := scheduler.Observe(endStretch)
	db.exec(b, sql)
	stop()
	endStretch(0)
	return share
}

func (s serialShare) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*s.cpu.Seconds(), "cpu-ms")
	b.ReportMetric(100*s.narrow.Seconds()/s.cpu.Seconds(), "%narrow")
	b.ReportMetric(100*s.serial.Seconds()/s.cpu.Seconds(), "%serial")
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
