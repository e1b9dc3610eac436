package arrowformat

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/pggateway/pggateway/internal/base/memory"
	"github.com/pggateway/pggateway/internal/base/pgerr"
)

// A stream is a series of messages. A file, which is also called Feather, has a footer that says where its messages lie.
//
//	message   | ff ff ff ff | length of metadata, 4 bytes | metadata | body |
//	stream    | schema | dictionaries and record batches | ff ff ff ff 00 00 00 00 |
//	file      | ARROW1 00 00 | messages | footer | length of footer, 4 bytes | ARROW1 |
const (
	// FileMagic starts a file, and StreamMagic a stream.
	FileMagic   = "ARROW1"
	StreamMagic = "\xff\xff\xff\xff"

	maxMetadataBytes = 16 << 20
)

var errTruncated = errors.New("it ends in the middle of a message")

// allocator charges the buffers that arrow-go makes to an account. The interface has no errors, so it panics with one.
type allocator struct {
	account *memory.Account
	held    int64
	// refusal is the error of that panic, which arrow-go turns into text.
	refusal error
}

func (a *allocator) Allocate(size int) []byte {
	const mostBytes = 1 << 48
	if size < 0 || size > mostBytes {
		panic(fmt.Errorf("a buffer claims to have %d bytes", size))
	}
	a.refusal = a.account.Reserve(int64(size), "a record batch of Arrow data")
	if a.refusal != nil {
		panic(a.refusal)
	}
	a.held += int64(size)
	return make([]byte, size)
}

func (a *allocator) Reallocate(size int, old []byte) []byte {
	grown := a.Allocate(size)
	copy(grown, old)
	a.Free(old)
	return grown
}

// Free leaves the bytes to the collector, as vectors may still point into them.
func (a *allocator) Free(buffer []byte) {
	a.held -= int64(len(buffer))
	a.account.Release(int64(len(buffer)))
}

// messages gives arrow-go the messages of a stream or a file, once their metadata has been checked.
type messages struct {
	allocator *allocator
	current   *ipc.Message
	// failure is the error of the source, which is not the data's fault.
	failure error

	stream io.Reader
	// unmarked says that the stream stopped between two messages, without its end marker.
	unmarked bool

	file *io.SectionReader
	// schema is a file's first message, until that has been read. offsets has where the rest lie.
	schema  []byte
	offsets []int64
}

// Retain implements ipc.MessageReader. There is only one owner.
func (m *messages) Retain() {}

// Release implements ipc.MessageReader.
func (m *messages) Release() {
	if m.current != nil {
		m.current.Release()
		m.current = nil
	}
}

// Message implements ipc.MessageReader.
func (m *messages) Message() (_ *ipc.Message, err error) {
	m.Release()
	switch {
	case m.file == nil:
		err = m.readFromStream()
	case m.schema != nil:
		err = m.readBody(m.schema, bytes.NewReader(nil))
		m.schema = nil
	case len(m.offsets) == 0:
		return nil, io.EOF
	default:
		err = m.readFromFile(m.offsets[0])
		m.offsets = m.offsets[1:]
	}
	return m.current, err
}

// fill reads all of p.
func (m *messages) fill(in io.Reader, p []byte) (int, error) {
	n, err := io.ReadFull(in, p)
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return n, errTruncated
	}
	m.failure = err
	return n, err
}

func (m *messages) readFromStream() error {
	var prefix [8]byte
	n, err := m.fill(m.stream, prefix[:])
	if n == 0 && err == errTruncated {
		m.unmarked = true
		return io.EOF
	}
	if err != nil {
		return err
	}
	if string(prefix[:]) != StreamMagic+"\x00\x00\x00\x00" {
		return m.read(prefix, m.stream)
	}
	switch _, err := m.fill(m.stream, prefix[:1]); err {
	case nil:
		return errors.New("more data follows the end of the stream")
	case errTruncated:
		return io.EOF
	default:
		return err
	}
}

func (m *messages) readFromFile(offset int64) error {
	if offset < 0 || offset > m.file.Size() {
		return errMetadata
	}
	in := io.NewSectionReader(m.file, offset, m.file.Size()-offset)
	var prefix [8]byte
	if _, err := m.fill(in, prefix[:]); err != nil {
		return err
	}
	return m.read(prefix, in)
}

// read reads the rest of the message that starts with a prefix.
func (m *messages) read(prefix [8]byte, in io.Reader) error {
	length := binary.LittleEndian.Uint32(prefix[4:])
	if string(prefix[:4]) != StreamMagic {
		return errors.New("a message does not start as Arrow's do")
	}
	if length > maxMetadataBytes {
		return fmt.Errorf("a message has %d bytes of metadata, and the limit is %d", length, maxMetadataBytes)
	}
	metadata := make([]byte, length)
	if _, err := m.fill(in, metadata); err != nil {
		return err
	}
	return m.readBody(metadata, in)
}

func (m *messages) readBody(metadata []byte, in io.Reader) error {
	length, err := checkMessage(metadata)
	if err != nil {
		return err
	}
	body := arrowmemory.NewResizableBuffer(m.allocator)
	defer body.Release()
	// The length may be false. A file's size bounds it, and a stream's body grows only as its bytes arrive.
	step := int64(4 << 20)
	if section, isFile := in.(*io.SectionReader); isFile {
		if length > section.Size() {
			return errTruncated
		}
		step = length
	}
	for done := int64(0); done < length; done = int64(body.Len()) {
		body.Resize(int(min(length, max(step, 4*done))))
		if _, err := m.fill(in, body.Bytes()[done:]); err != nil {
			return err
		}
	}
	m.current = ipc.NewMessage(arrowmemory.NewBufferBytes(metadata), body)
	return nil
}

func (m *messages) readFooter() (err error) {
	errNoFooter := pgerr.New(pgerr.BadCopyFileFormat, "the Arrow file does not end with a footer, and may have been cut short")
	trailer := make([]byte, 4+len(FileMagic))
	end := m.file.Size() - int64(len(trailer))
	if end < 0 {
		return errNoFooter
	}
	if _, err := m.fill(io.NewSectionReader(m.file, end, int64(len(trailer))), trailer); err != nil {
		return err
	}
	length := int64(binary.LittleEndian.Uint32(trailer))
	if string(trailer[4:]) != FileMagic || length > min(end, maxMetadataBytes) {
		return errNoFooter
	}
	footer := make([]byte, length)
	if _, err := m.fill(io.NewSectionReader(m.file, end-length, length), footer); err != nil {
		return err
	}
	m.schema, m.offsets, err = decodeFooter(footer)
	return err
}
