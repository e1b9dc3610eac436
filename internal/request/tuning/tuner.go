package tuning

import (
	"context"
	"errors"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/rs/zerolog"

	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/request/history"
	"github.com/pggateway/pggateway/internal/request/reflection"
)

// Tuner looks after one database on one gateway. Its methods are safe for concurrent use, but only one Round may run at a time.
type Tuner struct {
	Catalog    catalog.Catalog
	Registries reflection.Registries
	Workload   *history.Workload
	Log        *zerolog.Logger

	once        sync.Once
	groupCounts *lru.Cache[string, float64]

	// countedRuns has each example's Runs, and countedUsage each Reflection's usage, as far as they are in the journal.
	countedRuns  map[int64]int64
	countedUsage map[string]reflection.Usage
	// shapes are those of the last round, with what the journal does not store.
	shapes map[string]*shape
	// vacuumed is when the journal's table last was.
	vacuumed time.Time
}

func (t *Tuner) counts() *lru.Cache[string, float64] {
	t.once.Do(func() { t.groupCounts, _ = lru.New[string, float64](8192) }) // Only a size of 0 fails.
	return t.groupCounts
}

// Transact runs work as a transaction of its own in the tuner's database, and runs it again after a conflict.
type Transact func(ctx context.Context, work func(context.Context, *reflection.Store) error) error

// Request asks for a round.
type Request struct {
	// Transact gives every right.
	Transact Transact
	// Budget is the most bytes that the database's automatic Reflections may take.
	Budget int64
	// IsCalled says that a user is waiting. The round then waits for another gateway's to end, refreshes what it keeps, and
	// ends the period.
	IsCalled bool
	// OnlyRecords says that the server is stopping. The round then waits for another gateway's, and only adds to the journal.
	OnlyRecords bool
}

// Round adds the queries since the last one to the journal, and then makes and drops Reflections. It returns what went
// wrong with single Reflections apart, since the others are made all the same.
func (t *Tuner) Round(ctx context.Context, request Request) (warnings []error, _ error) {
	var snapshot int64
	err := request.Transact(ctx, func(ctx context.Context, store *reflection.Store) (err error) {
		snapshot, err = createJournal(ctx, store.System)
		return err
	})
	if err != nil {
		return nil, err
	}
	r := &round{Tuner: t, Request: request}
	for {
		err := reflection.UnderLease(ctx, t.Catalog, journalTable, snapshot, func() error { return r.run(ctx) })
		if !request.IsCalled && !request.OnlyRecords || !errors.Is(err, reflection.ErrLeased) {
			return r.warnings, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// Bytes returns what the database's automatic Reflections take.
func Bytes(ctx context.Context, transact Transact) (total int64, _ error) {
	err := transact(ctx, func(ctx context.Context, store *reflection.Store) error {
		automatics, err := store.Automatics(ctx)
		total = 0
		for _, automatic := range automatics {
			total += automatic.Bytes
		}
		return err
	})
	return total, err
}
