package manifest

import (
	"context"
	"regexp"

	"github.com/apache/iceberg-go/table"

	"github.com/pggateway/pggateway/internal/base/scheduler"
	"github.com/pggateway/pggateway/internal/base/storage"
)

// listName matches a manifest list's location. Iceberg's libraries, and this one, name the first manifest of the same commit
// UUID-m0.avro, in the same folder.
var listName = regexp.MustCompile(`^(.*/)snap-\d+-\d+-([0-9a-f-]{36})\.avro$`)

// mostGuessedFiles bounds the bytes that a wrong guess wastes.
const mostGuessedFiles = 1024

// newest is a request for the manifest that a snapshot probably added. It is sent with the request for the manifest list, and
// so saves a round trip for a table that was written at once, and for a query of the latest rows.
type newest struct {
	location string
	cancel   context.CancelFunc
	// ended is nil unless the request was sent. It is closed once data is set, which stays nil after a failure.
	ended chan struct{}
	data  []byte
}

// guessNewest returns a context for reading a snapshot's manifest list. The caller must cancel the guess.
func (s *Source) guessNewest(ctx context.Context, snapshot *table.Snapshot) (context.Context, *newest) {
	limited, cancel := context.WithCancel(ctx)
	guess := &newest{cancel: cancel}
	parts := listName.FindStringSubmatch(snapshot.ManifestList)
	if parts == nil || snapshot.Summary == nil {
		return ctx, guess
	}
	if added := snapshot.Summary.Properties.GetInt("added-data-files", 0); added < 1 || added > mostGuessedFiles {
		return ctx, guess
	}
	guess.location = parts[1] + parts[2] + "-m0.avro"
	return storage.OnRequest(ctx, func() {
		guess.ended = make(chan struct{})
		go func() {
			defer close(guess.ended)
			_ = scheduler.Protect(func() error {
				data, err := s.Store.ReadFile(limited, guess.location)
				if err == nil {
					guess.data = data
				}
				return err
			})
		}()
	}), guess
}

// keepNewest puts the manifest into the caches, if the guess was right. Whoever reads it meets any failure again.
func (s *Source) keepNewest(ctx context.Context, guess *newest, manifests []*Manifest) {
	for _, m := range manifests {
		if guess.ended == nil || m.FilePath() != guess.location {
			continue
		}
		<-guess.ended
		if int64(len(guess.data)) == m.Length() {
			s.Store.KeepFixed(ctx, guess.location, s.key(m).File, guess.data)
			_, _ = s.readWith(ctx, m, func() ([]byte, error) { return guess.data, nil })
		}
	}
}
