package iceberg

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/format"
	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/iceberg/internal/writer"
	"github.com/pggateway/pggateway/internal/base/types"
	"github.com/pggateway/pggateway/internal/compute/prune"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// defaultAutoThreshold stands in for catalog.AutoClusterFiles.
const defaultAutoThreshold = 8

func (x *transaction) Cluster(ctx context.Context, name catalog.Name, resources catalog.Resources) error {
	name = plain(name)
	if err := x.claimToChange(ctx, name); err != nil {
		return err
	}
	own, _, err := x.splitBranch(ctx, name)
	if err == nil {
		err = x.settle(ctx, own)
	}
	if err != nil {
		return err
	}
	return x.cluster(ctx, name, resources, 1)
}

// cluster rewrites the partitions in which at least threshold files are out of shape.
func (x *transaction) cluster(ctx context.Context, name catalog.Name, resources catalog.Resources, threshold int) error {
	w, err := x.newWriter(ctx, name, copying(resources), 0)
	if err != nil {
		return err
	}
	defer w.Close()
	t := w.table
	files, deletes, err := t.liveFiles(ctx)
	if err != nil {
		return err
	}
	target, err := t.target(w.fields)
	if err != nil {
		return err
	}
	chosen := chooseFiles(files, deletes, &target, threshold)
	list, err := t.list(ctx)
	if err != nil {
		return err
	}
	if len(chosen) == 0 && (threshold > 1 || deletes == nil && len(list.Data) <= 1+len(files)/smallManifestFiles) {
		return nil
	}
	change := w.newChange()
	change.reorganize = true
	return w.replaceFiles(ctx, change, chosen)
}

// replaceFiles writes the rows of some files again, and drops the delete files that apply to no other.
func (w *tableWriter) replaceFiles(ctx context.Context, change *rowChange, chosen []*manifest.File) error {
	files, deletes, err := w.table.liveFiles(ctx)
	if err != nil {
		return err
	}
	change.operation = table.OpReplace
	for _, f := range chosen {
		change.removeFile(f, deletes.of(f))
	}
	if deletes != nil {
		for _, d := range deletes.all {
			change.removed[d.Identity()] = true
		}
		for _, f := range files {
			for _, d := range deletes.of(f) {
				if !change.removed[f.Path] {
					delete(change.removed, d.Identity())
				}
			}
		}
	}
	if err := w.copyRows(ctx, chosen); err != nil {
		return err
	}
	if err := w.finishFiles(ctx, change); err != nil {
		return err
	}
	return w.addStep(ctx, change)
}

// chooseFiles returns the files to write again. Under a sort order those are whole partitions, as
// only then can the new files not overlap the old.
func chooseFiles(files []*manifest.File, deletes *deleteIndex, target *writer.Table, threshold int) (chosen []*manifest.File) {
	partitions := map[string][]*manifest.File{}
	var keys []string
	stale := 0
	for _, f := range files {
		if partitions[f.PartitionKey] == nil {
			keys = append(keys, f.PartitionKey)
		}
		partitions[f.PartitionKey] = append(partitions[f.PartitionKey], f)
		if f.SpecID != target.SpecID {
			stale++
		}
	}
	size := target.Options.FileBytes
	sorted := len(target.Sort) > 0
	for _, key := range keys {
		partition := partitions[key]
		var bad, small []*manifest.File
		for _, f := range partition {
			unsorted := sorted && (target.ZOrder && threshold == 1 || !target.ZOrder && format.ValueOr(f.SortOrderID, 0) != target.SortOrderID)
			if f.SpecID != target.SpecID || unsorted || f.Size > 2*size && len(f.SplitOffsets) > 1 || f.Size > 4*size || len(deletes.of(f)) > 0 {
				bad = append(bad, f)
			} else if f.Size < size/2 {
				small = append(small, f)
			}
		}
		// Rows of an earlier spec may be on their way into this partition.
		if len(small) > 1 || len(bad) > 0 || stale >= threshold {
			bad = append(bad, small...)
		}
		switch {
		case sorted && (max(len(bad), overlaps(partition, target)) >= threshold || stale >= threshold):
			chosen = append(chosen, partition...)
		case len(bad) >= threshold || stale >= threshold:
			chosen = append(chosen, slices.DeleteFunc(partition, func(f *manifest.File) bool { return !slices.Contains(bad, f) })...)
		}
	}
	return chosen
}

// overlaps counts the files whose range of the first sort key starts inside another's.
func overlaps(files []*manifest.File, target *writer.Table) (n int) {
	key := target.Sort[0]
	if target.ZOrder || key.Name != format.Identity {
		return 0
	}
	var ranges []prune.Bounds
	for _, f := range files {
		if b := f.Bounds(manifest.Subject{Field: key.Source, InStruct: len(key.Path) > 0}); b.Min != nil && b.Max != nil {
			ranges = append(ranges, b)
		}
	}
	t := key.Source.Type
	slices.SortFunc(ranges, func(a, b prune.Bounds) int {
		return cmp.Or(types.Compare(t, a.Min, b.Min), types.Compare(t, a.Max, b.Max))
	})
	for i, reach := 1, 0; i < len(ranges); i++ {
		// An upper bound that was cut short and raised lies past the start of the next file anyway.
		if end := ranges[reach].Max; types.Compare(t, ranges[i].Min, end) < 0 && !isRaised(ranges[i].Min, end) {
			n++
		}
		if types.Compare(t, ranges[i].Max, ranges[reach].Max) > 0 {
			reach = i
		}
	}
	return n
}

func isRaised(prefix, bound any) bool {
	const usualLength = 16
	a, _ := prefix.(string)
	b, _ := bound.(string)
	return len(b) >= usualLength && len(a) == len(b) && a[:len(a)-1] == b[:len(b)-1] && a[len(a)-1]+1 == b[len(b)-1]
}
