package iceberg

import (
	"context"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// sharedPositions are the position delete files of one partition that may each name several data files. An interval
// tree finds those whose bounds admit a path.
type sharedPositions struct {
	*deleteGroup
	// ranges are sorted by lower bound. The middle one of any run is the root of that run's tree.
	ranges []pathRange
}

// pathRange holds the paths from lower up to, and without, end.
type pathRange struct {
	file       *manifest.File
	lower, end string
	// lastEnd and lastSequence are the greatest in the tree under this range.
	lastEnd      string
	lastSequence int64
}

func newSharedPositions(group *deleteGroup) *sharedPositions {
	s := &sharedPositions{deleteGroup: group}
	for _, d := range group.files {
		paths := d.Column(deletedPath.ID)
		lower, _ := d.Lower(paths)
		upper, _ := d.Upper(paths)
		// An upper bound may have been cut short, and so admits any path that starts with it. UTF-8 has no byte 0xff.
		s.ranges = append(s.ranges, pathRange{file: d, lower: lower, end: upper + "\xff"})
	}
	slices.SortStableFunc(s.ranges, func(a, b pathRange) int { return strings.Compare(a.lower, b.lower) })
	summarize(s.ranges)
	return s
}

func summarize(ranges []pathRange) (lastEnd string, lastSequence int64) {
	if len(ranges) == 0 {
		return "", 0
	}
	middle := len(ranges) / 2
	root := &ranges[middle]
	leftEnd, leftSequence := summarize(ranges[:middle])
	rightEnd, rightSequence := summarize(ranges[middle+1:])
	root.lastEnd = max(root.end, leftEnd, rightEnd)
	root.lastSequence = max(root.file.Sequence, leftSequence, rightSequence)
	return root.lastEnd, root.lastSequence
}

// candidates yields the delete files that are new enough for a data file, and whose bounds admit it.
func (s *sharedPositions) candidates(f *manifest.File) iter.Seq[*manifest.File] {
	return func(yield func(*manifest.File) bool) { searchRanges(s.ranges, f, yield) }
}

func searchRanges(ranges []pathRange, f *manifest.File, yield func(*manifest.File) bool) (more bool) {
	if len(ranges) == 0 {
		return true
	}
	middle := len(ranges) / 2
	root := &ranges[middle]
	switch {
	case root.lastEnd <= f.Path || root.lastSequence < f.Sequence:
		return true
	case !searchRanges(ranges[:middle], f, yield):
		return false
	case root.lower > f.Path:
		return true
	case f.Path < root.end && root.file.Sequence >= f.Sequence && !yield(root.file):
		return false
	}
	return searchRanges(ranges[middle+1:], f, yield)
}

// few returns the candidates of a data file, unless they are too many or too large to be read for that file alone.
func (s *sharedPositions) few(f *manifest.File) (deletes []*manifest.File, areFew bool) {
	const mostFiles, mostRows = 8, 1 << 20
	for d := range s.candidates(f) {
		if len(deletes) == mostFiles || d.Rows > mostRows {
			return nil, false
		}
		deletes = append(deletes, d)
	}
	return deletes, true
}

// markSharedPositions reads each of a group's files once, and marks the rows that they name in any data file.
func (r *deletedRows) markSharedPositions(ctx context.Context, group *deleteGroup) (*rowMarks, error) {
	files, err := r.dataFiles(ctx, group.partition)
	if err != nil {
		return nil, err
	}
	byPath := make(map[string][]*manifest.File, len(files))
	for _, f := range files {
		byPath[f.Path] = append(byPath[f.Path], f)
	}
	marks := newRowMarks(r.memory)
	var mu sync.Mutex
	fields := []fieldPath{{&deletedPath, nil}, {&deletedPosition, nil}}
	return marks, r.readDeleteFiles(ctx, group.files, fields, func(d *manifest.File, b *vector.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		for from, to := 0, 0; from < b.Len; from = to {
			path := b.Columns[0].String(from)
			for to < b.Len && b.Columns[0].String(to) == path {
				to++
			}
			for _, f := range byPath[path] {
				if d.Sequence < f.Sequence {
					continue
				}
				if err := marks.add(f, b.Columns[1].Ints[from:to]...); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
