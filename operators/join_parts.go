package operators

import (
	"github.com/pggateway/pggateway/internal/base/vector"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// runInParts joins two spilled inputs of any size. It makes a table of as much of the build side as fits, passes the
// whole probe side over it, and goes on to the next part.
func (j *hashJoin) runInParts(build, probe spilledRows, out sink) error {
	stored := j.newBuildBuffer()
	defer stored.held.release()
	history := &probeHistory{blocks: make([]probeMarks, len(probe.blocks)), current: make([]*probeMarks, j.Threads)}
	marks := j.reserve("a join's marks", j.metrics(j.node))
	defer marks.release()
	marks.charge(int64(probe.len() / 4))
	input := func(out sink) error {
		return probe.each(out, func(worker, block int, b *vector.Batch) error {
			history.current[worker] = &history.blocks[block]
			return out.push(worker, b)
		})
	}
	for !history.isLastPart {
		batches, err := loadPart(stored, build)
		if err != nil {
			return err
		}
		build.blocks = build.blocks[len(batches):]
		history.isLastPart = len(build.blocks) == 0
		if err := j.probePart(batches, input, history, out); err != nil {
			return err
		}
		stored.held.release()
	}
	return nil
}

// loadPart reads as many of the first blocks as the buffer has memory for, and at least one if there are any.
func loadPart(stored *buffer, rows spilledRows) (batches []*vector.Batch, _ error) {
	// In memory a short string takes this much more than on disk.
	const bytesPerValue = 16
	loaded := 0
	for _, block := range rows.blocks {
		bytes := stored.needs(int64(block.Bytes+bytesPerValue*block.Rows*len(stored.layout)), block.Rows)
		loaded += block.Rows
		if batches == nil {
			stored.held.charge(bytes)
		} else if loaded >= maxBufferRows || !stored.held.take(bytes) {
			break
		}
		b := newBatch(stored.layout)
		if err := rows.file.file.Read(block, b); err != nil {
			return nil, err
		}
		batches = append(batches, b)
	}
	return batches, stored.ctx.Err()
}

func (j *hashJoin) probePart(batches []*vector.Batch, probe source, history *probeHistory, out sink) error {
	table, err := j.buildTable(batches, false)
	if err != nil {
		return err
	}
	defer table.release()
	if !j.keepsProbe && (j.node.BuildLeft || j.node.Kind != plan.Semi) {
		history = nil // The output does not depend on whether a probe row has matched before.
	}
	return j.probeTable(table, probe, history, out)
}

// probeHistory carries what is known of each probe row from one part of the build side to the next. A nil history is
// that of a build side in one part.
type probeHistory struct {
	blocks []probeMarks
	// current has, for each worker, the marks of the block that it is probing with.
	current    []*probeMarks
	isLastPart bool
}

// probeMarks say which rows of a block have found a match, and which have made a Mark join's test NULL.
type probeMarks struct{ matched, unknown vector.Bitmap }

// isFinal reports whether a row that finds no match now has none.
func (h *probeHistory) isFinal() bool { return h == nil || h.isLastPart }

// recall sets the marks of a worker's rows to what the earlier parts have found. unknown may be nil.
func (h *probeHistory) recall(worker int, matched, unknown []bool) {
	if h == nil || h.current[worker].matched == nil {
		clear(matched)
		clear(unknown)
		return
	}
	h.current[worker].matched.Unpack(matched)
	h.current[worker].unknown.Unpack(unknown)
}

// note keeps the marks for the next part. A match overrules a test that was NULL for an earlier one.
func (h *probeHistory) note(worker int, matched, unknown []bool) {
	if h == nil {
		return
	}
	for row := range unknown {
		unknown[row] = unknown[row] && !matched[row]
	}
	marks := h.current[worker]
	if marks.matched == nil {
		marks.matched = make(vector.Bitmap, vector.Words(len(matched)))
		marks.unknown = make(vector.Bitmap, vector.Words(len(unknown)))
	}
	marks.matched.Pack(matched)
	marks.unknown.Pack(unknown)
}
