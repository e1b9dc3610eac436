package iceberg

import (
	"cmp"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/iceberg/internal/manifest"
	"github.com/pggateway/pggateway/internal/data/catalog"
)

// rowChange is what one snapshot does to a table. It is not modified once a transaction has it.
type rowChange struct {
	name      catalog.Name
	branch    string
	operation table.Operation
	added     []*manifest.File
	// base is the table as it was when they were written.
	base basis
	// removed has the Identity of each file that goes. With replace, all do.
	removed map[string]bool
	replace bool
	// edits has, by path, the data files whose rows the change deletes or copies.
	edits map[string]fileEdit
	// commands are those that have deleted rows.
	commands []catalog.RowCommand
	// onlyAfter, if set, is the snapshot that the table must still be at.
	onlyAfter *int64
	// reorganize rewrites all the manifests, in the order of their partitions.
	reorganize bool
	summary    map[string]string
	// shownID, unless 0, is the snapshot id under which the transaction has read the change, on top of shownAfter.
	// The snapshot keeps that id if it has that parent, as statistics or a Reflection may have recorded it.
	shownID, shownAfter int64
}

// fileEdit is what a change does to one data file.
type fileEdit struct {
	file *manifest.File
	// deletes are the delete files that applied to it when the change last looked.
	deletes []*manifest.File
	// gone is the rows that the change deletes. It is nil if the change removes the file, and so depends on all its rows.
	gone *roaring64.Bitmap
	// goneID is unique to the contents of gone.
	goneID string
}

// writeSetting returns the key and the value of a property such as write.delete.mode. MERGE follows UPDATE unless the
// table has its own property.
func (v *version) writeSetting(by catalog.RowCommand, setting string) (key, value string) {
	key = "write." + string(by) + "." + setting
	if by == catalog.MergeCommand && v.properties[key] == "" {
		return v.writeSetting(catalog.UpdateCommand, setting)
	}
	return key, v.properties[key]
}

// clone returns a copy that may be modified.
func (c *rowChange) clone() *rowChange {
	copied := *c
	copied.added = slices.Clone(c.added)
	copied.removed = maps.Clone(c.removed)
	copied.edits = maps.Clone(c.edits)
	copied.commands = slices.Clone(c.commands)
	return &copied
}

// removeFile drops a data file of the table, to which some delete files apply.
func (c *rowChange) removeFile(f *manifest.File, deletes []*manifest.File) {
	c.removed[f.Path] = true
	c.edits[f.Path] = fileEdit{file: f, deletes: deletes}
}

// withdraw takes back data files that the change itself has added.
func (c *rowChange) withdraw(files []*manifest.File) {
	paths := map[string]bool{}
	for _, f := range files {
		paths[f.Path] = true
		delete(c.edits, f.Path)
	}
	c.added = slices.DeleteFunc(c.added, func(f *manifest.File) bool { return paths[f.Path] })
}

// addedPaths returns the set of the paths of the files that the change adds.
func (c *rowChange) addedPaths() map[string]bool {
	paths := make(map[string]bool, len(c.added))
	for _, f := range c.added {
		paths[f.Path] = true
	}
	return paths
}

// partialEdits returns those that leave their file in the table, in the order in which the files were added.
func (c *rowChange) partialEdits() []fileEdit {
	edits := slices.DeleteFunc(slices.Collect(maps.Values(c.edits)), func(edit fileEdit) bool { return edit.gone == nil })
	slices.SortFunc(edits, func(a, b fileEdit) int {
		return cmp.Or(cmp.Compare(a.file.Sequence, b.file.Sequence), cmp.Compare(a.file.Path, b.file.Path))
	})
	return edits
}

// rewritesFiles reports whether the table wants the files that lose rows written again, and not given delete files.
func (c *rowChange) rewritesFiles(v *version) bool {
	return v.Table.Version() == 1 || slices.ContainsFunc(c.commands, func(by catalog.RowCommand) bool {
		_, mode := v.writeSetting(by, "mode")
		return mode != table.WriteModeMergeOnRead
	})
}

// chooseOperation names the change for its snapshot. empties is set if it truncates the table or replaces its rows.
func (c *rowChange) chooseOperation(empties bool) {
	switch {
	case len(c.edits) == 0 && !empties:
		c.operation = table.OpAppend
	case slices.ContainsFunc(c.added, isData):
		c.operation = table.OpOverwrite
	default:
		c.operation = table.OpDelete
	}
}

func isData(f *manifest.File) bool { return f.Content == iceberg.EntryContentData }
