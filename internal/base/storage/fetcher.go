package storage

import (
	"context"
	"errors"
	"sync"

	"github.com/pggateway/pggateway/internal/base/memory"
)

const (
	// A scan holds at most a quarter of its query's memory in fetched bytes, and never more than mostFetched.
	mostFetched = 512 << 20
	// Before its turn it fetches at most mostFetchedEarly, and only while the whole query holds under an eighth of its memory.
	mostFetchedEarly = 64 << 20
)

// Fetcher fetches ranges of remote files for one scan, and counts them against the query's memory. It is safe for concurrent use.
type Fetcher struct {
	account *memory.Account
	limit   int64

	mu   sync.Mutex
	held int64
	// early has what was fetched before the scan's turn, and that the scan has not claimed.
	early    map[Key]*Fetch
	hasBegun bool
}

// Fetch is some ranges of a file, in order.
type Fetch struct {
	Extents []Extent

	fetcher *Fetcher
	// bytes is guarded by the fetcher's lock.
	bytes int64
	// done is closed once Extents and err are set.
	done chan struct{}
	err  error
}

// NewFetcher returns a fetcher that must be closed. A nil account has no limit.
func NewFetcher(account *memory.Account) *Fetcher {
	if account == nil {
		account = memory.NewPool(4 * mostFetched).NewAccount(0)
	}
	return &Fetcher{account: account, limit: min(account.Limit()/4, mostFetched)}
}

// Room returns how many more bytes the scan may hold.
func (f *Fetcher) Room() int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.limit - f.held
}

// start joins the ranges that lie close, and fetches them if admit, which is called with the lock held, has found them memory.
func (f *Fetcher) start(ctx context.Context, file *File, ranges []Range, admit func(*Fetch) bool) (*Fetch, error) {
	ranges = Coalesce(ranges, fetchGap, fetchLimit)
	fetch := &Fetch{fetcher: f, bytes: TotalLength(ranges), done: make(chan struct{})}
	defer close(fetch.done)
	f.mu.Lock()
	isAdmitted := admit(fetch)
	if isAdmitted {
		f.held += fetch.bytes
	}
	f.mu.Unlock()
	if !isAdmitted {
		return nil, nil
	}
	fetch.Extents, fetch.err = file.fetch(ctx, ranges)
	if fetch.err != nil {
		fetch.Release()
		return nil, fetch.err
	}
	return fetch, nil
}

// Try fetches ranges that the scan can do without for now. It returns nil if there is no memory for them.
func (f *Fetcher) Try(ctx context.Context, file *File, ranges []Range) (*Fetch, error) {
	return f.start(ctx, file, ranges, func(fetch *Fetch) bool {
		return f.held+fetch.bytes <= f.limit && f.account.TryReserve(fetch.bytes)
	})
}

// Need fetches the few ranges without which a reader cannot go on.
func (f *Fetcher) Need(ctx context.Context, file *File, ranges []Range) (*Fetch, error) {
	return f.start(ctx, file, ranges, func(fetch *Fetch) bool {
		f.account.Charge(fetch.bytes)
		return true
	})
}

// ErrEnough says that nothing more will be fetched early: the scan has begun, or there is no memory to spare.
var ErrEnough = errors.New("enough has been fetched early")

// Early fetches ranges before the scan's turn, for it to Claim under a key.
func (f *Fetcher) Early(ctx context.Context, key Key, file *File, ranges []Range) (*Fetch, error) {
	fetch, err := f.start(ctx, file, ranges, func(fetch *Fetch) bool {
		fits := f.held+fetch.bytes <= mostFetchedEarly && f.account.Used()+fetch.bytes <= f.account.Limit()/8
		if f.hasBegun || f.early[key] != nil || !fits || !f.account.TryReserve(fetch.bytes) {
			return false
		}
		if f.early == nil {
			f.early = map[Key]*Fetch{}
		}
		f.early[key] = fetch
		return true
	})
	if fetch == nil && err == nil {
		return nil, ErrEnough
	}
	return fetch, err
}

// Begin says that the scan's turn has come.
func (f *Fetcher) Begin() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hasBegun = true
}

// HasBegun reports whether Begin or Close has been called.
func (f *Fetcher) HasBegun() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.hasBegun
}

// Claim waits for what Early fetches under a key. It returns nil if there is no such fetch, or if that failed.
func (f *Fetcher) Claim(ctx context.Context, key Key) *Fetch {
	f.mu.Lock()
	fetch := f.early[key]
	delete(f.early, key)
	f.mu.Unlock()
	if fetch == nil {
		return nil
	}
	select {
	case <-fetch.done:
		if fetch.err == nil {
			return fetch
		}
	case <-ctx.Done():
	}
	return nil
}

// Release stops counting the bytes, which the caller must let go. It does nothing to a nil Fetch, or a second time.
func (x *Fetch) Release() {
	if x == nil {
		return
	}
	f := x.fetcher
	f.mu.Lock()
	defer f.mu.Unlock()
	bytes := min(x.bytes, f.held)
	x.bytes = 0
	f.held -= bytes
	f.account.Release(bytes)
}

// Close releases every fetch, once the scan has ended.
func (f *Fetcher) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.account.Release(f.held)
	f.held = 0
	f.early = nil
	f.hasBegun = true
}
