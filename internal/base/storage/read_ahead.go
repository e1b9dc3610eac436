package storage

import (
	"context"
	"io"
	"sync"
)

// mostBlocksAhead keeps enough requests on their way for a reader that parses on several cores.
const mostBlocksAhead = 16

// ReadAhead reads a remote file that is mostly read from start to end. The longer that reads follow one another, the more
// it asks for before it is needed.
type ReadAhead struct {
	ctx    context.Context
	cancel context.CancelFunc
	file   File
	size   int64

	mu sync.Mutex
	// blocks has those from current on that have been asked for. Each has requestSize bytes, or the rest of the file.
	blocks         map[int64]*blockAhead
	current, ahead int64
}

type blockAhead struct {
	// arrived is closed once data and err are set.
	arrived chan struct{}
	data    []byte
	err     error
}

// ReadAhead returns a reader of a remote file's contents, which must be closed.
func (f File) ReadAhead(ctx context.Context, size int64) *ReadAhead {
	ctx, cancel := context.WithCancel(ctx)
	return &ReadAhead{ctx: ctx, cancel: cancel, file: f, size: size, blocks: map[int64]*blockAhead{}}
}

// ReadAt implements io.ReaderAt.
func (r *ReadAhead) ReadAt(p []byte, offset int64) (n int, _ error) {
	for n < len(p) {
		if offset < 0 || offset >= r.size {
			return n, io.EOF
		}
		block := r.moveTo(offset / requestSize)
		<-block.arrived
		if block.err != nil {
			return n, block.err
		}
		copied := copy(p[n:], block.data[offset%requestSize:])
		n += copied
		offset += int64(copied)
	}
	return n, nil
}

func (r *ReadAhead) moveTo(index int64) *blockAhead {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch index {
	case r.current:
	case r.current + 1:
		delete(r.blocks, r.current)
		r.ahead = min(4*r.ahead+3, mostBlocksAhead)
	default:
		clear(r.blocks)
		r.ahead = 0
	}
	r.current = index
	for i := index; i <= index+r.ahead && i*requestSize < r.size; i++ {
		if r.blocks[i] == nil {
			r.blocks[i] = r.request(i * requestSize)
		}
	}
	return r.blocks[index]
}

func (r *ReadAhead) request(offset int64) *blockAhead {
	block := &blockAhead{arrived: make(chan struct{}), data: make([]byte, min(requestSize, r.size-offset))}
	go func() {
		defer close(block.arrived)
		block.err = r.file.ReadAt(r.ctx, block.data, offset)
	}()
	return block
}

// Close gives up the requests that are on their way.
func (r *ReadAhead) Close() error {
	r.cancel()
	return nil
}
