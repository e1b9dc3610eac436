package csv

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/pggateway/pggateway/internal/pgerr"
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

// DetectEncoding reads decompressed text, if need be to its end. A byte order mark decides first, then
// a name that the user gave. Text that is not UTF-8 is taken for Windows-1252, which includes Latin-1;
// guessed says so.
func DetectEncoding(in *bufio.Reader, named string) (e encoding.Encoding, guessed bool, err error) {
	start, _ := in.Peek(512)
	zeros := [2]int{}
	for i, b := range start {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case bytes.HasPrefix(start, []byte{0xff, 0xfe, 0, 0}), bytes.HasPrefix(start, []byte{0, 0, 0xfe, 0xff}):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), false, nil
	case bytes.HasPrefix(start, []byte{0xff, 0xfe}), bytes.HasPrefix(start, []byte{0xfe, 0xff}):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), false, nil
	case bytes.HasPrefix(start, []byte("\ufeff")):
		return checkUTF8(in, true)
	case named != "":
		if e, err = htmlindex.Get(strings.Replace(strings.ToLower(named), "latin-", "latin", 1)); err != nil {
			return nil, false, pgerr.New(pgerr.InvalidParameterValue, "there is no encoding %q", named)
		} else if e == unicode.UTF8 {
			return checkUTF8(in, true)
		}
		return e, false, checkNamed(in, e, named)
	case zeros[1] > len(start)/4 && zeros[0] < zeros[1]/4:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), false, nil
	case zeros[0] > len(start)/4 && zeros[1] < zeros[0]/4:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), false, nil
	}
	return checkUTF8(in, false)
}

func errNotEncoded(line int, name string) error {
	return pgerr.New(pgerr.CharacterNotInRepertoire, "line %d is not valid %s", line, name)
}

// checkNamed finds the bytes that an encoding does not have, which its decoder would replace in silence.
func checkNamed(in *bufio.Reader, e encoding.Encoding, name string) error {
	decoded := Decode(in, e)
	for line := 1; ; {
		switch r, _, err := decoded.ReadRune(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case r == utf8.RuneError:
			return errNotEncoded(line, name)
		case r == '\n':
			line++
		}
	}
}

// checkUTF8 falls back on Windows-1252, unless the text is declared to be UTF-8.
func checkUTF8(in *bufio.Reader, declared bool) (_ encoding.Encoding, guessed bool, _ error) {
	// Latin-1 is seldom valid UTF-8 by chance, and seldom has several accented letters in a row.
	var valid, invalid, inRuns, line, firstBad int
	for atEnd := false; !atEnd; {
		chunk, err := in.Peek(bufferSize)
		if atEnd = errors.Is(err, io.EOF); err != nil && !atEnd {
			return nil, false, err
		}
		at := 0
		for run := 0; at < len(chunk) && (atEnd || at+utf8.UTFMax <= len(chunk)); {
			if b := chunk[at]; b < utf8.RuneSelf {
				if at, run = at+1, 0; b == '\n' {
					line++
				}
				continue
			}
			r, size := utf8.DecodeRune(chunk[at:])
			if at, run = at+size, run+size; r != utf8.RuneError || size > 1 {
				valid++
			} else if invalid++; invalid == 1 {
				firstBad = line + 1
			}
			if run > 3 {
				inRuns++
			}
		}
		_, _ = in.Discard(at) // those bytes are buffered
	}
	switch {
	case invalid == 0:
		return encoding.Nop, false, nil
	case declared:
		return nil, false, errNotEncoded(firstBad, "UTF-8")
	case valid > invalid/50 || inRuns > invalid/10:
		return nil, false, pgerr.New(pgerr.CharacterNotInRepertoire, "line %d is not UTF-8, and the file does not look like Latin-1 either", firstBad).
			WithHint("Name its encoding, such as windows-1251, shift_jis or gbk, with the option encoding.")
	}
	return charmap.Windows1252, true, nil
}

// Decode returns decompressed text as UTF-8, without a byte order mark.
func Decode(in *bufio.Reader, e encoding.Encoding) *bufio.Reader {
	if e != encoding.Nop {
		in = bufio.NewReaderSize(e.NewDecoder().Reader(in), bufferSize)
	}
	for {
		if start, _ := in.Peek(3); string(start) != "\ufeff" {
			return in
		}
		_, _ = in.Discard(3) // those bytes are buffered
	}
}
