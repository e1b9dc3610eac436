package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// smallChanges times changes of one row, in a scratch warehouse and with a new table's default properties.
func (b *bench) smallChanges(ctx context.Context) error {
	if err := os.MkdirAll(b.data, 0o777); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(b.data, "scratch")
	if err != nil {
		return err
	}
	defer removeScratch(scratch)
	_, c, leave, err := b.visit(ctx, scratch, "public", "")
	if err != nil {
		return err
	}
	defer leave()
	fmt.Print("\n### Small changes\n\n| Case | Result |\n|---|---|\n")
	s := &script{bench: b, ctx: ctx, client: c}
	s.updateOneRow()
	s.commitOften(filepath.Join(scratch, "public", "log"))
	return s.err
}

func middle(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }

// expect fails the script unless a query gives one row of some values.
func (s *script) expect(sql string, values ...any) (ms float64) {
	ms, rows := s.run("%s", sql)
	if want := fmt.Sprint([][]any{values}); s.err == nil && fmt.Sprint(rows) != want {
		s.err = fmt.Errorf("%s gave %v, want %s", sql, rows, want)
	}
	return ms
}

func (s *script) updateOneRow() {
	const rows, runs = 2_000_000, 15
	s.run("CREATE TABLE large AS SELECT i::bigint AS id, md5(i::text) AS note, random() AS score FROM generate_series(1, %d) i", rows)
	inserts := make([]float64, runs)
	updates := make([]float64, runs)
	for i := range runs {
		inserts[i], _ = s.run("INSERT INTO large VALUES (%d, 'new', 0)", -i)
		updates[i], _ = s.run("UPDATE large SET note = 'changed' WHERE id = %d", 1+i*(rows/runs))
	}
	s.expect("SELECT count(*), count(*) FILTER (WHERE note = 'changed') FROM large", rows+runs, runs)
	if s.err == nil {
		fmt.Printf(
			"| A one-row `UPDATE` of 2 million rows | %.1f ms, or %.1f one-row inserts |\n",
			middle(updates),
			middle(updates)/middle(inserts),
		)
	}
}

// commitOften compares the 100 commits around the 100th with those up to the 1,500th. folder is the table's.
func (s *script) commitOften(folder string) {
	const commits, window = 1500, 100
	s.run("CREATE TABLE log (id bigint, note text)")
	times := make([]float64, commits)
	for i := range commits {
		write, _ := s.run("INSERT INTO log VALUES (%d, 'x')", i)
		times[i] = write + s.expect("SELECT count(*), sum(id) FROM log", i+1, i*(i+1)/2)
	}
	s.expect("SELECT count(*) FROM log$snapshots WHERE operation = 'append'", commits)
	if s.err != nil {
		return
	}
	early := middle(times[100-window/2 : 100+window/2])
	late := middle(times[commits-window:])
	fmt.Printf("| The 1,500th one-row commit, and a read of the whole table | %.1f ms, or %.1f times the 100th |\n", late, late/early)
	var bytes int64
	s.err = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		// A compaction's commit may remove an old metadata file meanwhile.
		if info, err := entry.Info(); err == nil && !entry.IsDir() {
			bytes += info.Size()
		}
		return nil
	})
	fmt.Printf("| That table, with every snapshot kept | %d MB |\n", bytes/1e6)
}
