package journal

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"

	"ctxbench/internal/atomicfile"
	"ctxbench/internal/paths"
)

// A finished journal is compressed only if playing it again costs nothing, since one bad byte loses all of a
// compressed file. If both forms exist, as after a crash, the plain one counts.

const (
	compressedSuffix = ".zst"
	window           = 2 << 20
)

// irreplaceable reports whether an event took a paid request or a live tool, or was recorded from another program.
func (e *Event) irreplaceable() bool {
	c := e.Call
	return e.Sending != nil || e.Use != nil || c != nil && (c.Copy != nil || c.Sent && c.Key == "")
}

// Stored returns the file that holds the journal at path: path itself, unless only the compressed form exists.
// The functions of this package take either name.
func Stored(path string) string {
	if path = plainName(path); !paths.Exists(path) && paths.Exists(path+compressedSuffix) {
		return path + compressedSuffix
	}
	return path
}

func plainName(path string) string  { return strings.TrimSuffix(path, compressedSuffix) }
func isCompressed(path string) bool { return strings.HasSuffix(path, compressedSuffix) }

// Size returns the bytes of a journal's lines, or 0 if it is missing.
func Size(path string) int64 {
	in, err := os.Open(Stored(path))
	if err != nil {
		return 0
	}
	defer in.Close()
	var h zstd.Header
	start := make([]byte, zstd.HeaderMaxSize)
	if n, _ := in.Read(start); h.Decode(start[:n]) == nil && h.HasFCS {
		return int64(h.FrameContentSize)
	}
	size, _ := in.Seek(0, io.SeekEnd)
	return size
}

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

// A decompressor reads the lines of a compressed file. Its checksum comes last, so none can be trusted before io.EOF.
type decompressor struct {
	decoder *zstd.Decoder
	file    *os.File
}

func decompress(file *os.File) io.ReadCloser {
	d := decompressor{decoders.Get().(*zstd.Decoder), file}
	_ = d.decoder.Reset(file) // it fails only if the decoder was closed
	return d
}

func (d decompressor) Read(p []byte) (int, error) {
	n, err := d.decoder.Read(p)
	if _, system := errors.AsType[*fs.PathError](err); err != nil && !system && !errors.Is(err, io.EOF) {
		err = errDamaged
	}
	return n, err
}

func (d decompressor) Close() error {
	decoders.Put(d.decoder)
	return d.file.Close()
}

// compress replaces a plain file by its compressed form.
func compress(path string) error {
	return convert(path, path+compressedSuffix, func(out io.Writer, in io.Reader, size int64) error {
		encoder := encoders.Get().(*zstd.Encoder)
		defer encoders.Put(encoder)
		encoder.ResetContentSize(out, size)
		_, err := io.Copy(encoder, in)
		return cmp.Or(err, encoder.Close())
	})
}

// removeCompressed removes the compressed form that a plain file has superseded, if there is one.
func removeCompressed(path string) error {
	if err := os.Remove(path + compressedSuffix); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// expand replaces a compressed file by its first n bytes of lines, as a plain file.
func expand(path string, n int64) error {
	return convert(path, plainName(path), func(out io.Writer, in io.Reader, _ int64) error {
		_, err := io.CopyN(out, in, n)
		return err
	})
}

// convert writes a journal's lines under another name, and then removes the old file. It keeps the
// file's time, which says whether the rows are stale.
func convert(from, to string, write func(out io.Writer, in io.Reader, size int64) error) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	err = atomicfile.Write(to, func(out io.Writer) error {
		in, err := fileLog{path: from}.Open()
		if err != nil {
			return err
		}
		return cmp.Or(write(out, in, info.Size()), in.Close())
	})
	if err != nil {
		return err
	}
	return cmp.Or(os.Chtimes(to, info.ModTime(), info.ModTime()), os.Remove(from))
}
