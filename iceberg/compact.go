package iceberg

import (
	"cmp"
	"context"
	"slices"

	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// A compaction cleans up after small commits. Unlike a clustering, it leaves large files alone, so that its cost follows
// what was written and not the size of the table. It merges files of about one size, which copies each row only a few
// times on its way into a file of the target size.
const (
	// compactedFiles is how many small files of a partition, or delete files of one data file, are worth a compaction.
	compactedFiles = 16
	// Files of up to tinyBytes all count as one size.
	tinyBytes = 128 << 10
	// A file is rewritten once one row in deletedShare is deleted.
	deletedShare = 5
)

// compact merges a table's small files, and rewrites those that have lost many rows. v is its current version.
func (x *transaction) compact(ctx context.Context, name catalog.Name, v *version, resources catalog.Resources) error {
	list, err := v.manifests.List(ctx, v.snapshot)
	if err != nil {
		return err
	}
	// Each small commit leaves a manifest. Without those, the manifests of a large table need not be read.
	if len(list.Deletes) == 0 && v.countSmall(list.Data) < compactedFiles/2 {
		return nil
	}
	w, err := x.newWriter(ctx, name, copying(resources), 0)
	if err != nil {
		return err
	}
	defer w.Close()
	files, deletes, err := w.table.liveFiles(ctx)
	if err != nil {
		return err
	}
	partitions := map[string][]*manifest.File{}
	for _, f := range files {
		partitions[f.PartitionKey] = append(partitions[f.PartitionKey], f)
	}
	isChosen := map[*manifest.File]bool{}
	for _, partition := range partitions {
		for _, f := range chooseSmall(partition, w.fileBytes) {
			isChosen[f] = true
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(files), func(f *manifest.File) bool { return !isChosen[f] && !isWorn(f, deletes.of(f)) })
	if len(chosen) == 0 {
		return nil
	}
	// A file that an earlier compaction wrote comes last in the manifests, whatever the age of its rows.
	slices.SortStableFunc(chosen, func(a, b *manifest.File) int { return cmp.Compare(a.Sequence, b.Sequence) })
	return w.replaceFiles(ctx, w.newChange(), chosen)
}

// chooseSmall returns the most files of a partition of which none is larger than all the others together, if they are
// enough.
func chooseSmall(partition []*manifest.File, fileBytes int64) (chosen []*manifest.File) {
	small := slices.DeleteFunc(slices.Clone(partition), func(f *manifest.File) bool { return f.Size >= fileBytes/2 })
	slices.SortFunc(small, func(a, b *manifest.File) int { return cmp.Compare(a.Size, b.Size) })
	var smaller int64
	for i, f := range small {
		if i+1 >= compactedFiles && f.Size <= max(smaller, tinyBytes) {
			chosen = small[:i+1]
		}
		smaller += f.Size
	}
	return chosen
}

// isWorn reports whether a file's deletes cost its readers more than writing it again would.
func isWorn(f *manifest.File, deletes []*manifest.File) bool {
	var gone int64
	for _, d := range deletes {
		if referencedFile(d) != "" {
			gone += d.Rows
		}
	}
	return len(deletes) >= compactedFiles || gone > 0 && gone*deletedShare >= f.Rows
}
