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

// Load runs load, which calls Read and perhaps Columns before that, so that a text file is usually parsed only once.
//
// It guesses the columns from the start of each file, and has Read survey the rest while it reads the rows. If that shows
// the guess to be wrong, or anything else fails, it calls undo and runs load again. Its last try knows all of the
// files beforehand. So the columns, the rows, the notices and the error are the same as without a guess.
func (s *Set) Load(ctx context.Context, load func() error, undo func()) error {
	return s.loadFromSamples(ctx, max(guessBytes/int64(max(len(s.files), 1)), leastSampleBytes), load, undo)
}

func (s *Set) loadFromSamples(ctx context.Context, sampleBytes int64, load func() error, undo func()) error {
	const growth = 8
	progress := s.Progress
	defer func() { s.Progress = progress }()
	var read atomic.Int64
	for s.inferred == nil && s.isWorthGuessing(sampleBytes) {
		// Bytes count twice, as they do when a file is read twice.
		s.Progress = func(bytes int64) {
			read.Add(bytes)
			tellProgress(progress, 2*bytes)
		}
		s.guess = &guess{sampleBytes: sampleBytes}
		err := load()
		guess := s.guess
		s.guess = nil
		if err == nil {
			return nil
		}
		s.inferred = nil
		if ctx.Err() != nil || guess.isConfirmed {
			return err
		}
		undo()
		wasted := read.Swap(0)
		tellProgress(progress, -2*wasted)
		if guess.surveys != nil {
			tellProgress(progress, s.Bytes())
			s.adopt(guess.surveys)
		}
		// A guess that fails early has cost little, and a sample that reaches past the failure may well do better.
		if wasted > s.Bytes()/growth {
			break
		}
		sampleBytes = max(growth*sampleBytes, wasted/int64(len(s.files)))
	}
	s.Progress = progress
	return load()
}

func tellProgress(progress func(int64), bytes int64) {
	if progress != nil {
		progress(bytes)
	}
}

// guess is the state of a try that has surveyed only samples. The set gives no notices until it is confirmed.
type guess struct {
	sampleBytes int64
	// surveys are those of the whole files, once all have been read.
	surveys     []*survey
	isConfirmed bool
}

// surveyedBytes returns how much of a file's text is surveyed before its rows are read.
func (s *Set) surveyedBytes() int64 {
	if s.guess == nil {
		return math.MaxInt64
	}
	return s.guess.sampleBytes
}

// isWorthGuessing reports whether all the files are text, and the samples leave out most of it.
func (s *Set) isWorthGuessing(sampleBytes int64) bool {
	return s.Bytes() > 2*sampleBytes*int64(len(s.files)) &&
		!slices.ContainsFunc(s.files, func(f *file) bool { return s.isParquet(f) || s.isArrow(f) })
}

// completeSurvey takes the tally that was made while a file was read, if there is one.
func (s *Set) completeSurvey(b *binding, t *tally) error {
	if t == nil {
		return nil
	}
	b.whole = &survey{file: b.file, format: b.format, encoding: b.encoding, labelled: true, layout: b.layout}
	return s.conclude(b.whole, t)
}

// confirmGuess fails unless the whole files would have been read just as they were. If so, it gives their notices.
func (s *Set) confirmGuess(ctx context.Context, columns []catalog.Column, used []*binding) error {
	if s.guess == nil {
		return nil
	}
	guessed := s.inferred
	surveys := slices.Clone(guessed.surveys)
	for _, b := range used {
		if b.whole != nil {
			surveys[slices.Index(surveys, b.survey)] = b.whole
		}
	}
	if slices.ContainsFunc(surveys, func(v *survey) bool { return v.isSample }) {
		return errWrongGuess
	}
	s.guess.surveys = surveys
	if err := s.compareWithGuess(ctx, guessed, columns, used); err != nil {
		return err
	}
	s.guess.isConfirmed = true
	return s.compareWithGuess(ctx, guessed, columns, used)
}

// compareWithGuess takes the steps that come before the rows again, with the surveys of the whole files.
func (s *Set) compareWithGuess(ctx context.Context, guessed *inference, columns []catalog.Column, used []*binding) error {
	s.adopt(s.guess.surveys)
	if guessed.columns != nil {
		// Type.Equal would overlook the names of a struct's fields.
		if found, err := s.Columns(ctx); err != nil || !reflect.DeepEqual(found, guessed.columns) {
			return errWrongGuess
		}
	}
	bindings, err := s.bindAll(s.inferred, columns)
	if err != nil || !slices.EqualFunc(bindings, used, func(whole, sampled *binding) bool {
		wanted, err := s.spellings(whole, s.inferred)
		had, _ := s.spellings(sampled, guessed) // The file was read with them.
		return err == nil && slices.Equal(wanted, had) && slices.Equal(whole.names, sampled.names) && maps.Equal(whole.keys, sampled.keys)
	}) {
		return errWrongGuess
	}
	return nil
}
