package signon

import (
	"context"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/pggateway/pggateway/internal/base/pgerr"
)

const (
	// Each failure is answered after firstPause. The gap between one attempter's tries then doubles from that to longestGap.
	firstPause = 250 * time.Millisecond
	longestGap = 4 * time.Second
	// longestWait is how far ahead a turn is given.
	longestWait = 10 * time.Second
	// remembered is how many attempters' failures are kept.
	remembered = 10_000
)

// attempter includes the user, so that one wrong password behind a pooler does not slow everyone there, and the host, so
// that nobody elsewhere can lock the user out.
type attempter struct{ host, user string }

type failures struct {
	gap      time.Duration
	nextTurn time.Time
}

// throttle spaces attempts out before they are checked. A pause after a failure alone would not slow a client that tries
// many passwords at once.
type throttle struct {
	mu     sync.Mutex
	failed *lru.Cache[attempter, *failures]
}

func newThrottle() *throttle {
	failed, _ := lru.New[attempter, *failures](remembered) // Only a size of 0 fails.
	return &throttle{failed: failed}
}

// reserve returns how long an attempt must wait, and takes that turn unless it is too far off.
func (t *throttle) reserve(who attempter, now time.Time) (wait time.Duration, isTaken bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f, hasFailed := t.failed.Get(who)
	if !hasFailed {
		return 0, true
	}
	wait = max(f.nextTurn.Sub(now), 0)
	if wait > longestWait {
		return wait, false
	}
	f.nextTurn = now.Add(wait + f.gap)
	return wait, true
}

func (t *throttle) awaitTurn(ctx context.Context, who attempter) error {
	wait, isTaken := t.reserve(who, time.Now())
	if !isTaken {
		return pgerr.New(pgerr.InvalidAuthorization, `too many failed logins for user "%s"`, who.user).WithHint("Try again in a few seconds.")
	}
	sleep(ctx, wait)
	return ctx.Err()
}

func (t *throttle) count(who attempter) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if f, hasFailed := t.failed.Get(who); hasFailed {
		f.gap = min(2*f.gap, longestGap)
	} else {
		t.failed.Add(who, &failures{gap: firstPause})
	}
}

func (t *throttle) fail(ctx context.Context, who attempter) {
	t.count(who)
	sleep(ctx, firstPause)
}

func (t *throttle) forget(who attempter) { t.failed.Remove(who) }

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
