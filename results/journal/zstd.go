package journal

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"math"
	"os"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// A compressed file is one Zstandard frame. Its own checksum comes last, so a skippable frame before it lists the
// CRC-32 of each chunk of the lines, and the chunks before any damage can be trusted. The list ends with its own CRC-32.

const (
	window    = 2 << 20
	chunkSize = 32 << 10

	sumsID    = 11
	sumsMagic = 0x184D2A50 + sumsID
)

// The options are valid, so making these cannot fail.
var (
	encoders = sync.Pool{New: func() any {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(window), zstd.WithEncoderLevel(zstd.SpeedBetterCompression))
		return e
	}}
	decoders = sync.Pool{New: func() any {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(false))
		return d
	}}
)

// encode writes the compressed form of a plain file.
func encode(out io.Writer, in *os.File) error {
	sums, size, err := checksums(withoutChecksums(readFrom(in, 0)))
	if err != nil {
		return err
	}
	sums = binary.LittleEndian.AppendUint32(sums, crc32.ChecksumIEEE(sums))
	header := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, sumsMagic), uint32(len(sums)))
	if _, err := out.Write(append(header, sums...)); err != nil {
		return err
	}
	encoder := encoders.Get().(*zstd.Encoder)
	defer encoders.Put(encoder)
	encoder.ResetContentSize(out, size)
	err = eachChunk(withoutChecksums(readFrom(in, 0)), func(chunk []byte) error {
		_, err := encoder.Write(chunk)
		return cmp.Or(err, encoder.Flush()) // a block of its own can be decoded without what follows
	})
	return cmp.Or(err, encoder.Close())
}

// checksums returns those of a text's chunks, and its size.
func checksums(in io.Reader) (sums []byte, size int64, err error) {
	err = eachChunk(in, func(chunk []byte) error {
		sums, size = binary.LittleEndian.AppendUint32(sums, crc32.ChecksumIEEE(chunk)), size+int64(len(chunk))
		return nil
	})
	return sums, size, err
}

func eachChunk(in io.Reader, use func([]byte) error) error {
	var chunk bytes.Buffer
	for {
		if n, err := nextChunk(&chunk, in); err != nil || n == 0 {
			return err
		}
		if err := use(chunk.Bytes()); err != nil {
			return err
		}
	}
}

func nextChunk(chunk *bytes.Buffer, in io.Reader) (int64, error) {
	chunk.Reset()
	return chunk.ReadFrom(io.LimitReader(in, chunkSize))
}

// readFrom returns a reader of a file from an offset on.
func readFrom(file *os.File, offset int64) io.Reader {
	return io.NewSectionReader(file, offset, math.MaxInt64)
}

// readHeaders returns a compressed file's checksums, if it has a sound list of them, and the header of its frame.
func readHeaders(file *os.File) (sums []byte, h zstd.Header, err error) {
	headerAt := func(offset int64) error {
		start, err := io.ReadAll(io.LimitReader(readFrom(file, offset), zstd.HeaderMaxSize))
		return cmp.Or(err, h.Decode(start))
	}
	if err := headerAt(0); err != nil || !h.Skippable || h.SkippableID != sumsID {
		return nil, h, err
	}
	if sums, err = io.ReadAll(io.LimitReader(readFrom(file, int64(h.HeaderSize)), int64(h.SkippableSize))); err == nil {
		err = headerAt(int64(h.HeaderSize + len(sums)))
	}
	last := len(sums) - crc32.Size
	if last < 0 || binary.LittleEndian.Uint32(sums[last:]) != crc32.ChecksumIEEE(sums[:last]) {
		return nil, h, err
	}
	return sums[:last], h, err
}

// A decompressor reads a compressed file, up to the first chunk that is damaged.
type decompressor struct {
	file    *os.File
	decoder *zstd.Decoder
	sums    []byte // of the chunks to come
	chunk   bytes.Buffer
	err     error
}

func newDecompressor(file *os.File) *decompressor {
	d := &decompressor{file: file, decoder: decoders.Get().(*zstd.Decoder)}
	if d.sums, _, d.err = readHeaders(file); d.err == nil && len(d.sums) == 0 { // only the frame's own checksum can vouch for it
		d.rewind()
		d.sums, _, d.err = checksums(d.decoder)
	}
	if d.rewind(); d.err != nil {
		d.err = asDamage(d.err)
	}
	return d
}

func (d *decompressor) rewind() { _ = d.decoder.Reset(readFrom(d.file, 0)) } // it fails only if the decoder was closed

func (d *decompressor) Read(p []byte) (int, error) {
	if d.chunk.Len() == 0 && d.err == nil {
		d.err = d.advance()
	}
	if d.err != nil {
		return 0, d.err
	}
	return d.chunk.Read(p)
}

func (d *decompressor) advance() error {
	n, err := nextChunk(&d.chunk, d.decoder)
	switch {
	case err == nil && n == 0 && len(d.sums) == 0:
		return io.EOF
	case n == 0 || len(d.sums) < crc32.Size || binary.LittleEndian.Uint32(d.sums) != crc32.ChecksumIEEE(d.chunk.Bytes()):
		return asDamage(err)
	}
	d.sums = d.sums[crc32.Size:]
	return nil
}

// asDamage returns errDamaged, unless an error is the system's.
func asDamage(err error) error {
	if _, system := errors.AsType[*fs.PathError](err); system {
		return err
	}
	return errDamaged
}

// release leaves the file open.
func (d *decompressor) release() { decoders.Put(d.decoder) }

func (d *decompressor) Close() error {
	d.release()
	return d.file.Close()
}
