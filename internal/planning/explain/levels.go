package explain

import (
	"github.com/pggateway/pggateway/internal/base/profile"
	"github.com/pggateway/pggateway/internal/data/catalog"
	"github.com/pggateway/pggateway/internal/planning/plan"
)

// Level is what became of a scan's manifests, files, row groups, pages or rows.
type Level struct {
	Name  string
	Parts []Part
}

// Part is some of a Level. From and Width place it on a bar 100 wide.
type Part struct {
	// Class is read, static, join, boundary or unreached.
	Class, Label string
	Count        int64
	From, Width  float64
}

// zoneCounters count the zones of one kind that were read, and that the filter, a join filter and the boundary skipped.
type zoneCounters [4]profile.Counter

var (
	manifestCounters = zoneCounters{
		profile.ManifestsRead, profile.StaticManifestsPruned, profile.JoinFilterManifestsPruned, profile.TopNManifestsPruned,
	}
	fileCounters = zoneCounters{
		profile.DataFilesRead, profile.StaticDataFilesPruned, profile.JoinFilterDataFilesPruned, profile.TopNDataFilesPruned,
	}
	rowGroupCounters = zoneCounters{
		profile.RowGroupsRead, profile.StaticRowGroupsPruned, profile.JoinFilterRowGroupsPruned, profile.TopNRowGroupsPruned,
	}
	pageCounters = zoneCounters{profile.PagesRead, profile.StaticPagesPruned, profile.JoinFilterPagesPruned, profile.TopNPagesPruned}
)

func (c zoneCounters) skipped(actual *profile.Node) int64 {
	return actual.Get(c[1]) + actual.Get(c[2]) + actual.Get(c[3])
}

// levels has only rows for a scan that is under way, since it does not know of the zones that it has yet to open.
func levels(scan *plan.Scan, actual *profile.Node) []Level {
	if actual.IsRunning() {
		read, left := progressOf(scan, actual)
		parts := []Part{{Class: "read", Label: "read", Count: read}, {Class: "unreached", Label: "to go, at most", Count: left}}
		return []Level{{Name: "Rows", Parts: place(parts)}}
	}
	level := func(name string, total int64, counters zoneCounters) Level {
		parts := []Part{
			{Class: "read", Label: "read"}, {Class: "static", Label: "skipped by the filter"}, {Class: "join", Label: "skipped by a join filter"},
			{Class: "boundary", Label: "skipped by the Top-K boundary"}, {Class: "unreached", Label: "never reached", Count: total},
		}
		for i, counter := range counters {
			parts[i].Count = actual.Get(counter)
			parts[len(counters)].Count -= parts[i].Count
		}
		return Level{Name: name, Parts: place(parts)}
	}
	return []Level{
		level("Manifests", actual.Get(profile.ManifestsTotal), manifestCounters),
		level("Data files", actual.Get(profile.DataFilesTotal), fileCounters),
		level("Row groups", 0, rowGroupCounters),
		level("Pages", 0, pageCounters),
	}
}

// progressOf returns the rows that a scan has read, and about how many are left in the files that it has not ruled out.
func progressOf(scan *plan.Scan, actual *profile.Node) (read, left int64) {
	read = actual.Get(profile.RowsRead)
	table, isStored := scan.Table.(catalog.Stored)
	if !isStored || actual.Loops.Load() > 0 && !actual.IsRunning() {
		return read, 0
	}
	ruledOut := float64(fileCounters.skipped(actual)) / float64(max(actual.Get(profile.DataFilesTotal), 1))
	return read, max(int64(float64(table.Info().Rows)*(1-ruledOut))-read, 0)
}

// Progress returns the share that a running plan has read of its tables' rows. It is not known of one that reads no table.
func (r Report) Progress() (share float64, isKnown bool) {
	var read, all int64
	for node, actual := range r.Profile {
		if scan, isScan := node.(*plan.Scan); isScan && !r.Withholds {
			done, left := progressOf(scan, actual)
			read += done
			all += done + left
		}
	}
	return rounded(float64(read)/float64(max(all, 1)), 3), all > 0
}

// place drops the empty parts, and gives each of the others enough of the bar to be seen.
func place(parts []Part) (placed []Part) {
	var total, from float64
	for _, part := range parts {
		if part.Count > 0 {
			placed = append(placed, part)
			total = total + float64(part.Count)
		}
	}
	for i := range placed {
		width := 1 + float64(100-len(placed))*float64(placed[i].Count)/total
		placed[i].From = rounded(from, 2)
		placed[i].Width = rounded(width, 2)
		from = from + width
	}
	return placed
}
