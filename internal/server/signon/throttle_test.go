package signon

import (
	"slices"
	"testing"
	"time"
)

func TestFailuresSpaceOutOneAttemptersTries(t *testing.T) {
	throttle := newThrottle()
	guesser := attempter{host: "a", user: "ana"}
	now := time.Now()
	for range 10 {
		throttle.count(guesser)
	}
	var waits []time.Duration
	for range 100 {
		if wait, isTaken := throttle.reserve(guesser, now); isTaken {
			waits = append(waits, wait)
		}
	}
	if want := []time.Duration{0, 4 * time.Second, 8 * time.Second}; !slices.Equal(waits, want) {
		t.Errorf("100 tries at once got the turns %v, want %v", waits, want)
	}
	expectNoWait := func(who attempter) {
		t.Helper()
		if wait, isTaken := throttle.reserve(who, now); wait > 0 || !isTaken {
			t.Errorf("%v had to wait for %v", who, wait)
		}
	}
	expectNoWait(attempter{host: "b", user: "ana"})
	expectNoWait(attempter{host: "a", user: "bo"})
	throttle.forget(guesser)
	expectNoWait(guesser)
}
