package function

import (
	"github.com/pggateway/pggateway/internal/base/bytesearch"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// sieve returns the rows of a flat string vector that may contain a probe's text. Strings from one page follow one
// another in its buffer, so one search passes over many rows.
func sieve(call *Call, probe *bytesearch.Probe, v *vector.Vector) []uint32 {
	// lookAhead is how far past a row a search goes, if the next row starts within nearby bytes of it.
	const lookAhead, nearby = 4096, 256
	views, rows := v.Views[:v.Len], call.rows[:0]
	// The probe finds nothing from the place from up to next. A place is a buffer's number above an offset in it.
	var from, next uint64
	isFound := false
	for i, w := range views {
		if w.IsInline() {
			rows = append(rows, uint32(i))
			continue
		}
		start := w.Place()
		end := start + uint64(max(w.Len()-probe.Span(), 0))
		if start < from || start > next || next < end && !isFound {
			rest := v.Buffers[start>>32][uint32(start):]
			length := w.Len()
			if i+1 < len(views) && views[i+1].Place()-end < nearby {
				length = min(length+lookAhead, len(rest))
			}
			skipped := probe.Find(rest[:length])
			from = start
			next = start + uint64(skipped)
			isFound = skipped < length-probe.Span()
		}
		if next < end {
			rows = append(rows, uint32(i))
		}
	}
	call.rows = rows
	return rows
}

// testRows writes to out whether each string passes a test, or fails it if negated. If there is a probe, only those that may contain
// the probe's text can pass.
func testRows(call *Call, texts, out *vector.Vector, probe *bytesearch.Probe, negated bool, test func(string) (bool, error)) error {
	rows := vector.AllRows(out.Len)
	if probe != nil {
		rows = sieve(call, probe, texts)
	}
	results := room[bool](call, out)
	clear(results)
	for _, row := range rows {
		if !out.IsNull(int(row)) {
			var err error
			if results[row], err = test(texts.String(int(row))); err != nil {
				return err
			}
		}
	}
	out.Bools.Pack(results)
	if negated {
		out.Bools.Invert(out.Bools)
	}
	return nil
}
