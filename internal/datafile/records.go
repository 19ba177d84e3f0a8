package datafile

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"ctxbench/internal/textfile"
)

// A stream yields the records of an open file, one at a time.
type stream func(path string, f *os.File) iter.Seq2[Node, error]

// tables are the streams of files that hold rows, by extension.
var tables = map[string]stream{".csv": csvRows, ".tsv": csvRows, ".parquet": parquetRows}

// IsTable reports whether a file is named as CSV or Parquet.
func IsTable(path string) bool { return tables[extension(path)] != nil }

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// Records yields a table's rows, or a file's documents. A top-level list yields its items.
// Tables, compressed files and those named as JSON are streamed, with one record in memory at a time.
func Records(path string) iter.Seq2[Node, error] {
	if IsTable(path) {
		return tables[extension(path)].of(path)
	}
	if extension(path) == evalExtension {
		return stream(evalSamples).of(path)
	}
	if namedJSON(path) || compressed(path) {
		return stream(jsonRecords).of(path)
	}
	return func(yield func(Node, error) bool) {
		docs, err := Read(path)
		if err != nil {
			yield(Node{}, err)
		}
		for _, doc := range docs {
			for _, record := range doc.Items() {
				if !yield(record, nil) {
					return
				}
			}
		}
	}
}

func (s stream) of(path string) iter.Seq2[Node, error] {
	return func(yield func(Node, error) bool) {
		f, err := os.Open(path)
		if err != nil {
			yield(Node{}, err)
			return
		}
		defer func() { _ = f.Close() }()
		s(path, f)(yield)
	}
}

func jsonRecords(path string, f *os.File) iter.Seq2[Node, error] {
	return func(yield func(Node, error) bool) {
		r, err := decompress(path, wholeCharacters(path, f))
		if err != nil {
			yield(Node{}, err)
			return
		}
		defer func() { _ = r.Close() }()
		jsonValues(path, textfile.NewReader(bufio.NewReaderSize(r, 64<<10)), true)(yield)
	}
}

// LogRecords is Records for a log that may still be being written: an incomplete last line of JSON lines is left out.
func LogRecords(path string) iter.Seq2[Node, error] {
	return func(yield func(Node, error) bool) {
		for record, err := range Records(path) {
			if Torn(err) || !yield(record, err) {
				return
			}
		}
	}
}

// wholeCharacters returns a file without the part of a character that ends it, so that such a file is seen to end too soon.
func wholeCharacters(path string, f *os.File) io.Reader {
	info, err := f.Stat()
	if err != nil || compressed(path) || !info.Mode().IsRegular() {
		return f
	}
	tail := make([]byte, min(info.Size(), utf8.UTFMax-1))
	_, _ = f.ReadAt(tail, info.Size()-int64(len(tail))) // reading the file reports any error
	for i := range tail {
		if !utf8.FullRune(tail[i:]) {
			return io.LimitReader(f, info.Size()-int64(len(tail)-i))
		}
	}
	return f
}

// A tornLine is the error of a file of JSON lines that ends within a line.
type tornLine struct{ error }

// Torn reports whether an error of Records is only that the last of a file's JSON lines is incomplete.
func Torn(err error) bool { return errors.As(err, new(tornLine)) }

// Nested returns the list or mapping that a text holds as JSON, which is how a
// table's cell holds one. Any other value it returns as it is.
func (n Node) Nested() (Node, error) {
	text, _ := n.Text()
	if text = strings.TrimSpace(text); !strings.HasPrefix(text, "[") && !strings.HasPrefix(text, "{") {
		return n, nil
	}
	var values []Node
	for value, err := range jsonValues(n.path, strings.NewReader(text), false) {
		if values = append(values, value); err != nil || len(values) > 1 {
			return n, n.Errorf("%s starts with a bracket, but is not JSON; write it as JSON, with double quotes", n.subject())
		}
	}
	setLine(values[0].n, n.n.line)
	return Node{n.path, n.key, values[0].n}, nil
}

func setLine(n *value, line int32) {
	n.line = line
	for i := range n.content {
		setLine(&n.content[i], line)
	}
}
