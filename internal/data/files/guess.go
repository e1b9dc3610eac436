package files

import (
	"context"
	"errors"
	"maps"
	"math"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/pggateway/pggateway/internal/data/catalog"
)

// The first guess surveys guessBytes of all the files together, and at least leastSampleBytes of each.
const guessBytes, leastSampleBytes = 16 << 20, 256 << 10

var errWrongGuess = errors.New("the files have other columns than their first rows suggest")

// guess is the state of a load that has surveyed only samples. The set gives no notices until it is confirmed.
type guess struct {
	sampleBytes int64
	// columns and bindings are what Read is going by.
	columns  []catalog.Column
	bindings []*binding
	// surveys has all that is known of each file so far.
	surveys []*survey
	// read counts the bytes that have been read from the files. The guess is next reviewed when they reach nextReview.
	read        atomic.Int64
	nextReview  int64
	isConfirmed bool
}

// Load runs load, which calls Read and perhaps Columns before that, so that a text file is usually parsed only once.
//
// It guesses the columns from the start of each file, and has Read survey the rest while it reads the rows. If that shows
// the guess to be wrong, it calls undo, and runs load again with what it knows by then. After any other failure, or once
// wrong guesses have cost half of a whole pass, it surveys all of the files first. So the columns, the rows, the notices
// and the error are the same as without a guess.
func (s *Set) Load(ctx context.Context, load func() error, undo func()) error {
	return s.loadFromSamples(ctx, max(guessBytes/int64(max(len(s.files), 1)), leastSampleBytes), load, undo)
}

func (s *Set) loadFromSamples(ctx context.Context, sampleBytes int64, load func() error, undo func()) error {
	if s.inferred != nil || !s.isWorthGuessing(ctx, sampleBytes) {
		return load()
	}
	for wasted := int64(0); ; {
		g := &guess{sampleBytes: sampleBytes}
		err := s.try(g, load)
		if err == nil || g.isConfirmed || ctx.Err() != nil {
			return err
		}
		undo()
		wasted += g.read.Load()
		switch isWrong := errors.Is(err, errWrongGuess); {
		case isWrong && !hasSample(g.surveys):
			s.adopt(g.surveys)
			return load()
		case isWrong && wasted < s.Bytes()/2:
			s.inferred = s.merge(g.surveys)
		default:
			s.inferred = nil
			return load()
		}
	}
}

func hasSample(surveys []*survey) bool {
	return slices.ContainsFunc(surveys, func(v *survey) bool { return v.isSample })
}

// isWorthGuessing reports whether all the files are text, and the samples leave out most of it.
func (s *Set) isWorthGuessing(ctx context.Context, sampleBytes int64) bool {
	return s.Bytes() > 2*sampleBytes*int64(len(s.files)) &&
		!slices.ContainsFunc(s.files, func(f *file) bool { return s.isParquet(ctx, f) || s.isArrow(ctx, f) })
}

// try runs load under a guess. Its progress counts each byte twice, as two passes would, and is taken back if it fails.
func (s *Set) try(g *guess, load func() error) error {
	progress := s.Progress
	s.guess = g
	s.Progress = func(bytes int64) {
		g.read.Add(bytes)
		if progress != nil {
			progress(2 * bytes)
		}
	}
	err := load()
	if err != nil && progress != nil {
		progress(-2 * g.read.Load())
	}
	s.guess = nil
	s.Progress = progress
	if err != nil && !g.isConfirmed {
		s.inferred = nil
	}
	return err
}

// surveyedBytes returns how much of a file's text is surveyed before its rows are read.
func (s *Set) surveyedBytes() int64 {
	if s.guess == nil {
		return math.MaxInt64
	}
	return s.guess.sampleBytes
}

// startReading tells a guess what Read is going by.
func (s *Set) startReading(columns []catalog.Column, bindings []*binding) {
	if g := s.guess; g != nil {
		g.columns = columns
		g.bindings = bindings
		g.surveys = slices.Clone(s.inferred.surveys)
	}
}

// reviewGuess learns from a pass over a file, and fails with errWrongGuess if the rows would now be read in another way.
// Unless the pass has stopped, it does so only now and then.
func (s *Set) reviewGuess(ctx context.Context, pass *textPass, hasStopped bool) error {
	const reviewsPerDoubling = 16
	g := s.guess
	if pass.tally == nil {
		return nil
	}
	read := g.read.Load()
	isDue := read >= g.nextReview
	if !isDue && !hasStopped || !pass.hasEnded && pass.tally.bytes < pass.textBytes {
		return nil
	}
	v := &survey{file: pass.file, format: pass.format, encoding: pass.encoding, labelled: true, layout: pass.layout, isSample: !pass.hasEnded}
	if err := s.conclude(v, pass.tally); err != nil {
		return err
	}
	g.surveys[slices.Index(s.files, pass.file)] = v
	if !isDue && pass.hasEnded {
		return nil
	}
	g.nextReview = read + read/reviewsPerDoubling
	return s.checkGuess(ctx)
}

// confirmGuess fails unless the whole files would have been read just as they were. If so, it gives their notices.
func (s *Set) confirmGuess(ctx context.Context) error {
	g := s.guess
	if g == nil {
		return nil
	}
	if err := s.checkGuess(ctx); err != nil {
		return err
	}
	if hasSample(g.surveys) {
		return errors.New("a file was passed over, as its sample has no columns")
	}
	g.isConfirmed = true
	err := s.checkGuess(ctx)
	s.inferred = s.merge(g.surveys)
	return err
}

// checkGuess takes the steps that come before the rows again, with all that is known.
func (s *Set) checkGuess(ctx context.Context) error {
	guessed := s.inferred
	defer func() { s.inferred = guessed }()
	s.adopt(s.guess.surveys)
	if guessed.columns != nil {
		// Type.Equal would overlook the names of a struct's fields.
		if found, err := s.Columns(ctx); err != nil || !reflect.DeepEqual(found, guessed.columns) {
			return errWrongGuess
		}
	}
	bindings, err := s.bindAll(s.inferred, s.guess.columns)
	if err != nil || !slices.EqualFunc(bindings, s.guess.bindings, func(now, before *binding) bool {
		wanted, err := s.spellings(now, s.inferred)
		had, _ := s.spellings(before, guessed) // After an error they are nil, and so differ.
		return err == nil && slices.Equal(wanted, had) && slices.Equal(now.names, before.names) && maps.Equal(now.keys, before.keys)
	}) {
		return errWrongGuess
	}
	return nil
}
