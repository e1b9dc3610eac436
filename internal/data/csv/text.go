package csv

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pggateway/pggateway/internal/base/pgerr"
	"github.com/pggateway/pggateway/internal/base/types"
)

const bufferSize = 64 << 10

// Decompress undoes gzip, zstd or bzip2, if the bytes begin as one of those does.
func Decompress(r io.Reader) (*bufio.Reader, error) {
	in := bufio.NewReaderSize(r, bufferSize)
	var err error
	switch start, _ := in.Peek(10); {
	case bytes.HasPrefix(start, []byte{0x1f, 0x8b}):
		r, err = gzip.NewReader(in)
	case bytes.HasPrefix(start, []byte{0x28, 0xb5, 0x2f, 0xfd}):
		r, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1))
	case bytes.HasPrefix(start, []byte("BZh")) && bytes.HasSuffix(start, []byte("1AY&SY")):
		r = bzip2.NewReader(in)
	case bytes.HasPrefix(start, []byte("PK\x03\x04")), bytes.HasPrefix(start, []byte{0xd0, 0xcf, 0x11, 0xe0}):
		return nil, pgerr.New(pgerr.BadCopyFileFormat, "it is a spreadsheet or a ZIP archive").WithHint("Save it as CSV, or unpack it.")
	default:
		return in, nil
	}
	return bufio.NewReaderSize(r, bufferSize), err
}

// Text is a file's contents in UTF-8. They are not known to be valid until they have been checked, a part at a time.
type Text struct {
	*bufio.Reader
	encoding string
	// isDecoded says that the text comes from a decoder, which writes U+FFFD for bytes that its encoding lacks.
	isDecoded bool
}

// Decode returns decompressed text as UTF-8. A byte order mark decides its encoding, and otherwise the name,
// which is empty for UTF-8.
func Decode(in *bufio.Reader, name string) (*Text, error) {
	const byteOrderMark = "\ufeff"
	text := &Text{Reader: in, encoding: cmp.Or(name, "UTF-8")}
	named, err := types.FileEncoding(text.encoding)
	if err != nil {
		return nil, err
	}
	var decoder transform.Transformer = transform.Nop
	if named != nil {
		decoder = named.NewDecoder()
		text.isDecoded = true
	}
	switch start, err := in.Peek(len(byteOrderMark)); {
	case err != nil && err != io.EOF:
		return nil, err
	case string(start) == byteOrderMark:
		_, _ = in.Discard(len(start)) // They are buffered.
	case named != nil, bytes.HasPrefix(start, []byte{0xff, 0xfe}), bytes.HasPrefix(start, []byte{0xfe, 0xff}):
		text.Reader = bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(decoder)), bufferSize)
	}
	return text, nil
}

// Sample returns the first SampleBytes, without reading past them.
func (t *Text) Sample() ([]byte, error) {
	sample, err := t.Peek(SampleBytes)
	whole := len(sample)
	if err != io.EOF {
		whole = WholeCharacters(sample)
	}
	if _, fault := t.Check(string(sample[:whole]), 1); fault != nil || err == io.EOF {
		return sample, fault
	}
	return sample, err
}

// WholeCharacters returns the length of a text without the character that its end cuts short, if there is one.
func WholeCharacters(text []byte) int {
	for at := len(text) - 1; at >= max(0, len(text)-utf8.UTFMax); at-- {
		if utf8.RuneStart(text[at]) && !utf8.FullRune(text[at:]) {
			return at
		}
	}
	return len(text)
}

// Check returns a part of the text up to its first fault, and an error that names the fault's line. It counts lines
// by their LFs, from the one given. It is safe for concurrent use.
func (t *Text) Check(part string, line int) (valid string, _ error) {
	valid = part
	if !utf8.ValidString(part) {
		for at, r := range part {
			if r == utf8.RuneError && !strings.HasPrefix(part[at:], "\ufffd") {
				valid = part[:at]
				break
			}
		}
	}
	if t.isDecoded {
		valid, _, _ = strings.Cut(valid, "\ufffd")
	}
	valid, _, hasNUL := strings.Cut(valid, "\x00")
	if len(valid) == len(part) {
		return valid, nil
	}
	line += strings.Count(valid, "\n")
	if hasNUL {
		return valid, pgerr.New(pgerr.CharacterNotInRepertoire, "line %d has a NUL character, which text cannot hold", line).
			WithHint("If the file is UTF-16 with no byte order mark, give --encoding (or the option encoding) as utf-16le or utf-16be.")
	}
	return valid, pgerr.New(pgerr.CharacterNotInRepertoire, "line %d is not valid %s", line, t.encoding).
		WithHint("Name the file's encoding, such as windows-1252 or shift_jis, with --encoding (or the option encoding).")
}
