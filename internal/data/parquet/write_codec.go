package parquet

import (
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/zstd"
)

var codecs = map[string]int{
	"zstd":         codecZstd,
	"snappy":       codecSnappy,
	"gzip":         codecGzip,
	"brotli":       codecBrotli,
	"lz4":          codecLZ4,
	"lz4_raw":      codecLZ4,
	"uncompressed": codecNone,
	"none":         codecNone,
}

// zstdEncoders has an encoder for each of the library's levels, which compresses a page on each processor at once.
var zstdEncoders = func() (encoders [zstd.SpeedBestCompression + 1]func() *zstd.Encoder) {
	for level := range encoders {
		encoders[level] = sync.OnceValue(func() *zstd.Encoder {
			// The options are valid.
			encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.EncoderLevel(level)), zstd.WithWindowSize(1<<20),
				zstd.WithZeroFrames(true))
			return encoder
		})
	}
	return encoders
}()

// compress returns a page's body as it is stored, which is valid as long as the body and scratch are.
func (o *WriterOptions) compress(scratch *[]byte, body []byte) ([]byte, error) {
	switch codecs[o.Codec] {
	case codecNone:
		return body, nil
	case codecZstd:
		level := zstd.SpeedDefault
		if o.Level != 0 {
			level = zstd.EncoderLevelFromZstd(o.Level)
		}
		*scratch = zstdEncoders[level]().EncodeAll(body, (*scratch)[:0])
		return *scratch, nil
	}
	codec, err := compress.GetCodec(compress.Compression(codecs[o.Codec]))
	if err != nil {
		return nil, err
	}
	bound := int(codec.CompressBound(int64(len(body))))
	*scratch = slices.Grow((*scratch)[:0], bound)[:bound]
	if o.Level == 0 {
		return codec.Encode(*scratch, body), nil
	}
	return codec.EncodeLevel(*scratch, body, o.Level), nil
}
