package csv

// The parts of a file are observed in parallel, each by evidence of its own. What a value adds depends on those before
// it only if it rules out a reading, or is among the first 200. Such a part cannot be joined, and is observed again in
// its turn. That happens a few times for each column at most.

// Fork returns evidence with which to observe a later part of the same file.
func (e *Evidence) Fork() Evidence {
	if e.Values > triedFully {
		return *e
	}
	return Evidence{}
}

// IsSettledText reports whether no further value can change the evidence.
func (e *Evidence) IsSettledText() bool { return e.Values > triedFully && e.IsText() }

// CanJoin reports whether Join would give the evidence that observing the later values themselves would.
func (e *Evidence) CanJoin(later *Evidence) bool {
	return e.Values == 0 || later.ruledOut&^e.ruledOut == 0 && (e.Values >= triedFully || e.Values+later.Values <= triedFully)
}

// Join takes in a fork that has observed the next part of the file.
func (e *Evidence) Join(later *Evidence) {
	if e.Values < triedFully {
		e.Merge(later, "")
		return
	}
	// The fork may have tried readings that were ruled out before its part.
	kept := *later
	kept.Values = min(later.Values, 1)
	kept.Typed = 0
	if e.ruledOut&asPointNumber != 0 {
		kept.shapes[0] = numberShape{}
		kept.doubtfulNumber = Example{}
	}
	if e.ruledOut&asCommaNumber != 0 {
		kept.shapes[1] = numberShape{}
		kept.doubtfulNumber = Example{}
	}
	if e.IsText() {
		kept = Evidence{Values: kept.Values}
	}
	e.Merge(&kept, "")
}
