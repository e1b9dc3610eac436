package files

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/vector"
)

// FuzzText checks that whatever columns are inferred from a file can hold all of its rows.
func FuzzText(f *testing.F) {
	for _, text := range []string{
		"Title\n\nid;price;day\n1;\"1.234,5\";31.01.2024 10:00\n2;(7);1 Feb 2024\n",
		"a,b,c,\r\n'x',1e+5,2024-01-01T00:00:00.5+02:00,\r\n\"q\\\"\",NaN,NULL,\r\n",
		"\xff\xfea\x00\t\x00b\x00\n\x001\x00\t\x009\x00:\x003\x000\x00",
		`[{"a": 1, "b": {"c": [1.5, null]}}, {"a": 2e3, "b": null, "d": [[1], {"e": "2024-01-01"}]}]`,
	} {
		f.Add([]byte(text))
	}
	path := filepath.Join(f.TempDir(), "data")
	f.Fuzz(func(t *testing.T, data []byte) {
		var set Set
		if err := cmp.Or(os.WriteFile(path, data, 0o666), set.Add(t.Context(), path, Search{})); err != nil {
			t.Fatal(err)
		}
		columns, err := set.Columns(context.Background())
		if pgerr.Is(err, pgerr.InternalError) {
			t.Fatal(err, pgerr.From(err).Detail)
		} else if err != nil || set.inferred.surveys[0].format == formatParquet {
			return
		}
		var rows int64
		err = set.Read(context.Background(), columns, func(b *vector.Batch) error {
			rows += int64(b.Len)
			return nil
		})
		if want := set.inferred.surveys[0].rows; !pgerr.Is(err, pgerr.CharacterNotInRepertoire) && (err != nil || rows != want) {
			t.Fatalf("read %d of %d rows as %+v: %v", rows, want, columns, err)
		}
	})
}
