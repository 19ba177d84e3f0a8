package datafile

import (
	"bufio"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"

	"ctxbench/internal/textfile"
)

var (
	quotedCell = regexp.MustCompile(`"[^"]*"`)
	errLongRow = errors.New("long row")
)

// csvRows yields each row as a mapping keyed by the header's names, in snake case:
// "Answer Type" becomes answer_type. A blank cell is absent.
func csvRows(path string, f *os.File) iter.Seq2[Node, error] {
	return func(yield func(Node, error) bool) {
		guard := &rowGuard{r: textfile.NewReader(f)}
		text := bufio.NewReader(guard)
		start, _ := text.Peek(text.Size()) // the next read returns any error again
		r := csv.NewReader(text)
		r.FieldsPerRecord = -1
		var err error
		if r.Comma, err = separator(path, string(start)); err != nil {
			yield(Node{}, err)
			return
		}
		var header []string
		for ; ; guard.length = 0 {
			cells, err := r.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			if err != nil {
				yield(Node{}, csvError(path, 1+guard.lines, err))
				return
			}
			line, _ := r.FieldPos(0)
			switch {
			case strings.TrimSpace(strings.Join(cells, "")) == "", header == nil && cells[0] == "sep=": // Excel's way to name the separator
			case header == nil:
				for _, name := range cells {
					header = append(header, strings.ToLower(strings.Join(strings.Fields(name), "_")))
				}
			case len(cells) != len(header):
				yield(Node{}, errorAt(path, line, "this row has %d cells, and the header %d; put the header first, and quotes around text that holds %q or a line break", len(cells), len(header), r.Comma))
				return
			case !yield(Node{path: path, n: csvRow(header, cells, line)}, nil):
				return
			}
		}
	}
}

// separator returns the field separator that the first line uses.
func separator(path, start string) (rune, error) {
	header, _, _ := strings.Cut(strings.TrimLeft(quotedCell.ReplaceAllString(start, "x"), " \r\n"), "\n")
	var found []rune
	for _, r := range ",;\t" {
		if strings.ContainsRune(header, r) {
			found = append(found, r)
		}
	}
	switch {
	case strings.Contains(strings.TrimSpace(header), "\r"):
		return 0, errorAt(path, 1, "the lines end in CR alone; save the file as CSV UTF-8")
	case len(found) > 1:
		return 0, errorAt(path, 1, "the header could be split at %q or at %q; use one, and quote the names that hold the other", found[0], found[1])
	}
	return append(found, ',')[0], nil
}

func csvRow(header, cells []string, line int) *value {
	row := new(newValue(mappingKind, "", line))
	for i, name := range header {
		cell := newValue(textKind, strings.Clone(cells[i]), line) // the cells of a row share their memory
		if strings.TrimSpace(cells[i]) == "" {
			cell.kind = nullKind
		}
		if name != "" {
			row.content = append(row.content, newValue(textKind, name, line), cell)
		}
	}
	return row
}

func csvError(path string, lastLine int, err error) error {
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		return errorAt(path, bad.StartLine, `this is not valid CSV (%v); put quotes around such a cell, and write " within it as ""`, bad.Err)
	}
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return errorAt(path, lastLine, "this is not UTF-8 text; save the file as CSV UTF-8")
	case errors.Is(err, errLongRow):
		return tooLong(path, lastLine)
	}
	return err
}

// A rowGuard counts lines, and stops once a row is beyond the limit on one text.
type rowGuard struct {
	r      io.Reader
	lines  int
	length int // read since the last row ended
}

func (g *rowGuard) Read(p []byte) (int, error) {
	if g.length > MaxText {
		return 0, errLongRow
	}
	n, err := g.r.Read(p)
	g.length, g.lines = g.length+n, g.lines+countLines(p[:n])
	return n, err
}
