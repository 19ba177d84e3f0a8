package journal

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"ctxbench/internal/atomicfile"
	"ctxbench/internal/paths"
)

// A finished journal is compressed only if it holds nothing that was paid for, since nothing after damage can be
// read from a compressed file. If both forms exist, as after a crash, the plain one counts.

const compressedSuffix = ".zst"

// irreplaceable reports whether an event took a paid request or a live tool, or came from another run or program.
func (e *Event) irreplaceable() bool {
	c := e.Call
	return e.Sending != nil || e.Use != nil || c != nil && (c.Copy != nil || c.Reused || c.Sent && c.Key == "")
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
	if _, h, err := readHeaders(in); err == nil && h.HasFCS {
		return int64(h.FrameContentSize)
	}
	size, _ := in.Seek(0, io.SeekEnd)
	return size
}

// compress replaces a plain file by its compressed form.
func compress(path string) error { return convert(path, path+compressedSuffix, encode) }

// removeCompressed removes the compressed form that a plain file has superseded, if there is one.
func removeCompressed(path string) error {
	if err := os.Remove(path + compressedSuffix); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// expand replaces a compressed file by its first n bytes of lines, as a plain file.
func expand(path string, n int64) error {
	return convert(path, plainName(path), func(out io.Writer, in *os.File) error {
		lines := newDecompressor(in)
		defer lines.release()
		_, err := io.CopyN(out, lines, n)
		return err
	})
}

// convert writes a journal's lines under another name, and then removes the old file. It keeps the
// file's time, which says whether the rows are stale.
func convert(from, to string, write func(out io.Writer, in *os.File) error) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	err = atomicfile.Write(to, func(out io.Writer) error {
		in, err := os.Open(from)
		if err != nil {
			return err
		}
		return cmp.Or(write(out, in), in.Close())
	})
	if err != nil {
		return err
	}
	return cmp.Or(os.Chtimes(to, info.ModTime(), info.ModTime()), os.Remove(from))
}
