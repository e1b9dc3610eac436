package writer

import "github.com/pggateway/pggateway/internal/base/storage"

// heldFileBytes is the size past which a file goes to storage, whatever room is left.
const heldFileBytes = 1 << 20

// sink takes the bytes of one file. It holds them in memory while they fit, and otherwise creates the file.
type sink struct {
	output *output
	path   string
	held   []byte
	// stored is nil while the file is held.
	stored storage.Writer
}

func (s *sink) Write(p []byte) (int, error) {
	if s.stored != nil {
		return s.stored.Write(p)
	}
	if len(s.held)+len(p) <= heldFileBytes && s.output.heldBytes.Add(int64(len(p))) <= s.output.table.HoldBytes {
		s.held = append(s.held, p...)
		return len(p), nil
	}
	stored, err := s.output.table.Store.Create(s.output.ctx, s.path)
	if err != nil {
		return 0, err
	}
	s.stored = stored
	if _, err := stored.Write(s.held); err != nil {
		return 0, err
	}
	s.held = nil
	return stored.Write(p)
}

// close completes a file of so many bytes.
func (s *sink) close(size int64) error {
	switch {
	case s.stored == nil:
		return nil
	case storage.IsRemote(s.output.table.Store.Resolve(s.path)):
		return s.output.uploads.complete(s.stored, size)
	}
	return s.stored.Close()
}

func (s *sink) abort() {
	if s.stored != nil {
		s.stored.Abort()
	}
}
