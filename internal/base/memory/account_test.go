package memory

import (
	"context"
	"errors"
	"runtime"
	"testing"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

const megabyte = 1 << 20

func running(t *testing.T, pool *Pool, megabytes int64) *Account {
	t.Helper()
	a := pool.NewAccount(0)
	a.SetRunning(true)
	if err := a.Reserve(megabytes*megabyte, "a test"); err != nil {
		t.Fatal(err)
	}
	return a
}

// await returns once the account is waiting.
func await(ctx context.Context, a *Account, megabytes int64) <-chan error {
	done := make(chan error, 1)
	a.SetContext(ctx)
	go func() { done <- a.Reserve(megabytes*megabyte, "a test") }()
	for a.waiters.Load() == 0 && len(done) == 0 {
		runtime.Gosched()
	}
	return done
}

func TestHoldersThatGrowTogetherShareThePool(t *testing.T) {
	for holders, want := range map[int]int64{1: 500, 3: 250, 20: 43} {
		pool := NewPool(1000 * megabyte)
		var accounts []*Account
		for range holders {
			accounts = append(accounts, pool.NewAccount(0))
		}
		for range 1000 {
			for _, a := range accounts {
				if !a.ShouldSpill(a.Used(), megabyte) {
					a.Charge(megabyte)
				}
			}
		}
		for _, a := range accounts {
			if got := a.Used() / megabyte; got < want-1 || got > want+1 {
				t.Errorf("one of %d holders has %d MB, want about %d", holders, got, want)
			}
		}
	}
}

func TestReserveWaitsForRunningStatementsOnly(t *testing.T) {
	pool := NewPool(100 * megabyte)
	holder := running(t, pool, 80)
	waiter := running(t, pool, 0)
	ctx, cancel := context.WithCancel(t.Context())
	done := await(ctx, waiter, 50)
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("a canceled wait gave %v", err)
	}

	done = await(t.Context(), waiter, 50)
	holder.SetRunning(false)
	if err := <-done; !pgerr.Is(err, pgerr.OutOfMemory) {
		t.Errorf("waiting for an idle holder gave %v", err)
	}

	holder.SetRunning(true)
	done = await(t.Context(), waiter, 50)
	holder.Release(30 * megabyte)
	if err := <-done; err != nil || pool.Used() != 100*megabyte {
		t.Errorf("after a release: %v, and %d bytes in use", err, pool.Used())
	}
}

func TestOfStatementsThatWaitForEachOtherTheOldestGoesOn(t *testing.T) {
	pool := NewPool(100 * megabyte)
	oldest := running(t, pool, 40)
	younger := []*Account{running(t, pool, 30), running(t, pool, 30)}
	done := await(t.Context(), oldest, 5)
	others := []<-chan error{await(t.Context(), younger[0], 10), await(t.Context(), younger[1], 10)}
	if err := errors.Join(<-done, oldest.Reserve(5*megabyte, "a test")); err != nil || pool.Used() != 110*megabyte {
		t.Fatalf("the oldest gave %v, and %d bytes are in use", err, pool.Used())
	}
	oldest.Close()
	if err := errors.Join(<-others[0], <-others[1]); err != nil || pool.Used() != 80*megabyte {
		t.Errorf("the others gave %v, and %d bytes are in use", err, pool.Used())
	}
}

func TestWithheldMemoryShrinksCachesAndFailsNothing(t *testing.T) {
	pool := NewPool(100 * megabyte)
	pool.OnPressure(func(bytes int64) { pool.Release(min(bytes, pool.Used()-pool.reserved.Load())) })
	pool.TryReserve(100 * megabyte)
	pool.Withhold(70 * megabyte)
	if pool.Used() != 50*megabyte || pool.TryReserve(1) {
		t.Errorf("the cache has %d bytes, or may grow", pool.Used())
	}
	a := running(t, pool, 90)
	a.Close()
	if !a.ShouldSpill(0, 30*megabyte) {
		t.Error("a holder may take most of what is not withheld")
	}
	pool.Withhold(-70 * megabyte)
	if a.ShouldSpill(0, 30*megabyte) {
		t.Error("the memory has not come back")
	}
}
