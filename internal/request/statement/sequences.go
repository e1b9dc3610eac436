package statement

import (
	"cmp"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/data/acl"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// Reserved has the numbers that a gateway has reserved of each sequence. Its zero value is ready.
//
// A reservation is a commit, so each takes as many numbers again as the gateway has used so far. A sequence that only one
// gateway uses thus has no gap until that stops, and one of n numbers costs about log n commits.
type Reserved struct {
	mu     sync.Mutex
	blocks *simplelru.LRU[string, *block]
}

// mostReserved bounds the gap that a gateway leaves when it stops.
const mostReserved = 1 << 20

// block is the numbers from next on, of which so many are left.
type block struct {
	mu         sync.Mutex
	next, left int64
	used       int64
	resets     int64
}

func (r *Reserved) of(sequence *catalog.Sequence) *block {
	const mostSequences = 4096
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.blocks == nil {
		r.blocks, _ = simplelru.NewLRU[string, *block](mostSequences, nil) // Only a size below 1 is refused.
	}
	found, isKnown := r.blocks.Get(sequence.ID)
	if !isKnown {
		found = &block{}
		r.blocks.Add(sequence.ID, found)
	}
	return found
}

// Drawn is the last number that a connection has taken from each sequence, and from any. Its zero value is ready.
type Drawn struct {
	mu     sync.Mutex
	byID   map[string]int64
	latest string
}

func (d *Drawn) note(sequence *catalog.Sequence, number int64, isLatest bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byID == nil {
		d.byID = map[string]int64{}
	}
	d.byID[sequence.ID] = number
	if isLatest {
		d.latest = sequence.ID
	}
}

// NextValues implements catalog.Sequences.
func (s *Context) NextValues(sequence *catalog.Sequence, numbers []int64) error {
	s = s.In(sequence.Holder.Database)
	err := cmp.Or(s.Rights.CheckWritable(sequence.Holder.Schema), s.Rights.CheckSequence(sequence, acl.Usage|acl.Update))
	if err != nil || len(numbers) == 0 {
		return err
	}
	b := s.Server.Reserved.of(sequence)
	b.mu.Lock()
	defer b.mu.Unlock()
	if sequence.Resets > b.resets {
		b.left = 0
	}
	for i := range numbers {
		if b.left == 0 {
			if err := s.reserve(sequence, b, int64(len(numbers)-i)); err != nil {
				return err
			}
		}
		numbers[i] = b.next
		b.next += sequence.Increment
		b.left--
		b.used++
	}
	s.Drawn.note(sequence, numbers[len(numbers)-1], true)
	return nil
}

func (s *Context) reserve(sequence *catalog.Sequence, b *block, needed int64) error {
	var first, count, resets int64
	err := s.Tx.Advance(s.Context(), sequence, func(q *catalog.Sequence, isShared bool) (err error) {
		wanted := needed
		if isShared && !q.Cycle {
			wanted = max(needed, min(b.used, mostReserved))
		}
		resets = q.Resets
		first, count, err = q.Reserve(wanted)
		return err
	})
	if err == nil {
		b.next = first
		b.left = count
		b.resets = resets
	}
	return err
}

// SetValue implements catalog.Sequences.
func (s *Context) SetValue(sequence *catalog.Sequence, number int64, isCalled bool) error {
	if number < sequence.Min || number > sequence.Max {
		return pgerr.New(pgerr.NumericValueOutOfRange, `setval: value %d is out of bounds for sequence "%s" (%d..%d)`,
			number, sequence.Name, sequence.Min, sequence.Max)
	}
	s = s.In(sequence.Holder.Database)
	if err := s.Rights.CheckSequence(sequence, acl.Update); err != nil {
		return err
	}
	b := s.Server.Reserved.of(sequence)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.left = 0
	err := s.Tx.Advance(s.Context(), sequence, func(q *catalog.Sequence, _ bool) error {
		q.Last = number
		q.IsCalled = isCalled
		q.Resets++
		return nil
	})
	if err == nil && isCalled {
		s.Drawn.note(sequence, number, false)
	}
	return err
}

// LastValue implements catalog.Sequences.
func (s *Context) LastValue(sequence *catalog.Sequence) (int64, error) {
	if sequence != nil {
		if err := s.In(sequence.Holder.Database).Rights.CheckSequence(sequence, acl.Select|acl.Usage); err != nil {
			return 0, err
		}
	}
	s.Drawn.mu.Lock()
	defer s.Drawn.mu.Unlock()
	id := s.Drawn.latest
	if sequence != nil {
		id = sequence.ID
	}
	number, isKnown := s.Drawn.byID[id]
	switch {
	case isKnown:
		return number, nil
	case sequence == nil:
		return 0, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "lastval is not yet defined in this session")
	}
	return 0, pgerr.New(pgerr.ObjectNotInPrerequisiteState, `currval of sequence "%s" is not yet defined in this session`, sequence.Name)
}

// Position returns a sequence's state as this gateway has used it, without the numbers that it has only reserved.
func (s *Context) Position(sequence *catalog.Sequence) (position catalog.Sequence, _ error) {
	b := s.Server.Reserved.of(sequence)
	b.mu.Lock()
	defer b.mu.Unlock()
	err := s.Tx.Advance(s.Context(), sequence, func(q *catalog.Sequence, _ bool) error {
		position = *q
		return nil
	})
	if b.left > 0 && b.resets == position.Resets && b.next+(b.left-1)*position.Increment == position.Last {
		position.Last = b.next - position.Increment
	}
	b.left = 0
	return position, err
}
