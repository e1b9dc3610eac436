package iceberg

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/base/storage"
)

// deleteIndex finds a snapshot's delete files for each data file. It is nil if there are none.
type deleteIndex struct {
	all []*manifest.File
	// byFile has the position deletes that are known to name one data file, and shared the others, by partition.
	byFile map[string][]*manifest.File
	shared map[string]*sharedPositions
	// equalities are by partition. Those of an unpartitioned spec are under everyPartition.
	equalities map[string][]*deleteGroup
	// rows sums the delete files' rows.
	rows int64
}

// everyPartition is no file's PartitionKey.
const everyPartition = ""

// deleteGroup is delete files of one partition and one kind: position deletes, or equality deletes with one key.
// They are in order of sequence number, so those that apply to a data file are a suffix. A streaming job leaves
// thousands in one group, and so nothing on the way of a query may list them for each data file.
type deleteGroup struct {
	partition string
	files     []*manifest.File
	// stamps[i] names the contents of files[i:].
	stamps []string
}

// laterDeletes are the files of a group from one on.
type laterDeletes struct {
	*deleteGroup
	from int
}

func (v *version) newDeleteGroup(partition string, files []*manifest.File) *deleteGroup {
	slices.SortFunc(files, func(a, b *manifest.File) int {
		return cmp.Or(cmp.Compare(a.Sequence, b.Sequence), strings.Compare(a.Path, b.Path))
	})
	g := &deleteGroup{partition: partition, files: files, stamps: make([]string, len(files)+1)}
	for i, d := range slices.Backward(files) {
		g.stamps[i] = digest(fmt.Sprint(v.stampOf(d), d.Sequence), g.stamps[i+1])
	}
	return g
}

// since returns the files whose sequence number is at least the given one.
func (g *deleteGroup) since(sequence int64) laterDeletes {
	return laterDeletes{g, sort.Search(len(g.files), func(i int) bool { return g.files[i].Sequence >= sequence })}
}

func (v *version) deleteIndex(ctx context.Context, list *manifest.List) (*deleteIndex, error) {
	if len(list.Deletes) == 0 {
		return nil, nil
	}
	return storage.Get(ctx, v.caches.Metadata, storage.Key{File: list.Key, Kind: "delete index"}, func() (*deleteIndex, int64, error) {
		// This includes the files' own entries, which the index keeps after the cache has dropped their manifests.
		const bytesPerFile = 768
		files, err := v.manifests.Files(ctx, list.Deletes)
		return v.newDeleteIndex(files), int64(bytesPerFile * len(files)), err
	})
}

func (v *version) newDeleteIndex(files []*manifest.File) *deleteIndex {
	x := &deleteIndex{
		all:        files,
		byFile:     map[string][]*manifest.File{},
		shared:     map[string]*sharedPositions{},
		equalities: map[string][]*deleteGroup{},
	}
	type groupKey struct{ partition, fields string }
	var keys []groupKey
	equalities := map[groupKey][]*manifest.File{}
	shared := map[string][]*manifest.File{}
	for _, d := range files {
		x.rows += d.Rows
		switch target := referencedFile(d); {
		case d.Content == iceberg.EntryContentEqDeletes:
			key := groupKey{d.PartitionKey, fmt.Sprint(d.EqualityIDs)}
			if v.manifests.Specs[d.SpecID].IsUnpartitioned() {
				key.partition = everyPartition
			}
			if equalities[key] == nil {
				keys = append(keys, key)
			}
			equalities[key] = append(equalities[key], d)
		case target != "":
			x.byFile[target] = append(x.byFile[target], d)
		default:
			shared[d.PartitionKey] = append(shared[d.PartitionKey], d)
		}
	}
	for _, key := range keys {
		x.equalities[key.partition] = append(x.equalities[key.partition], v.newDeleteGroup(key.partition, equalities[key]))
	}
	for partition, group := range shared {
		x.shared[partition] = newSharedPositions(v.newDeleteGroup(partition, group))
	}
	return x
}

// referencedFile returns the only data file that position deletes apply to, or "".
func referencedFile(d *manifest.File) string {
	if d.Content != iceberg.EntryContentPosDeletes || d.Referenced != "" {
		return d.Referenced
	}
	// Bounds that were cut short differ, as the upper one is then raised.
	paths := d.Column(deletedPath.ID)
	lower, _ := d.Lower(paths)
	if upper, _ := d.Upper(paths); upper == lower && strings.Contains(path.Base(lower), ".") {
		return lower
	}
	return ""
}

// fileDeletes are the delete files that may remove rows of one data file.
type fileDeletes struct {
	positions []*manifest.File
	// shared stands for the position deletes of the partition, if they are too many or too large to be read for each
	// data file. positions then leaves them out.
	shared     laterDeletes
	equalities []laterDeletes
}

// find takes a time that does not grow with the number of commits. An equality delete applies to strictly older data,
// and a position delete to its own commit too. A deletion vector holds all the positions that earlier delete files did.
func (x *deleteIndex) find(f *manifest.File) (found fileDeletes) {
	if x == nil {
		return found
	}
	for _, partition := range [...]string{f.PartitionKey, everyPartition} {
		for _, group := range x.equalities[partition] {
			if later := group.since(f.Sequence + 1); later.from < len(group.files) {
				found.equalities = append(found.equalities, later)
			}
		}
	}
	for _, d := range x.byFile[f.Path] {
		if d.Sequence >= f.Sequence {
			found.positions = append(found.positions, d)
		}
	}
	isVector := func(d *manifest.File) bool { return d.Format == iceberg.PuffinFile }
	if slices.ContainsFunc(found.positions, isVector) {
		found.positions = slices.DeleteFunc(found.positions, func(d *manifest.File) bool { return !isVector(d) })
		return found
	}
	if shared := x.shared[f.PartitionKey]; shared != nil {
		few, areFew := shared.few(f)
		found.positions = append(found.positions, few...)
		if !areFew {
			found.shared = shared.since(f.Sequence)
		}
	}
	return found
}

// appendNames appends strings that together identify the deletes. name gives that of one file.
func (d fileDeletes) appendNames(names []string, name func(*manifest.File) string) []string {
	for _, file := range d.positions {
		names = append(names, name(file))
	}
	if d.shared.deleteGroup != nil {
		names = append(names, d.shared.stamps[d.shared.from])
	}
	for _, later := range d.equalities {
		names = append(names, later.stamps[later.from])
	}
	return names
}

// touches reports whether any delete file may remove rows of a data file.
func (x *deleteIndex) touches(f *manifest.File) bool {
	found := x.find(f)
	return len(found.positions)+len(found.equalities) > 0 || found.shared.deleteGroup != nil
}

// of lists the delete files that may remove rows of a data file. There may be one for each later commit.
func (x *deleteIndex) of(f *manifest.File) []*manifest.File {
	found := x.find(f)
	deletes := found.positions
	if found.shared.deleteGroup != nil {
		deletes = slices.AppendSeq(deletes, x.shared[f.PartitionKey].candidates(f))
	}
	for _, later := range found.equalities {
		deletes = append(deletes, later.files[later.from:]...)
	}
	return deletes
}

// stampOf names the contents of a file in a cache.
func (v *version) stampOf(f *manifest.File) string { return f.Stamp(v.Store.Resolve(f.Path)) }

// digest gives a short name to a list of names.
func digest(names ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(names, "\x00")))
	return string(sum[:])
}
