package datafile

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// parquetRows yields each row as a mapping, whose line is the row's number, from 1.
func parquetRows(path string, f *os.File) iter.Seq2[Node, error] {
	return func(yield func(Node, error) bool) {
		table := &parquetTable{file: f}
		defer table.close()
		for number := 1; ; number++ {
			row, err := table.next()
			if errors.Is(err, io.EOF) && table.reader != nil && int64(number) > table.reader.NumRows() {
				return
			}
			if err != nil {
				yield(Node{}, errorAt(path, number, "this row cannot be read as Parquet (%v); fetch the file again if it was cut off, or is a Git LFS pointer", err))
				return
			}
			if !yield(Node{path: path, n: new(cellValue(row, number))}, nil) {
				return
			}
		}
	}
}

// A parquetTable opens its file when the first row is read.
type parquetTable struct {
	file   *os.File
	reader *parquet.GenericReader[any]
}

func (t *parquetTable) next() (_ any, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the library panics on some corrupt files
			err = fmt.Errorf("%v", cause)
		}
	}()
	if t.reader == nil {
		info, err := t.file.Stat()
		if err != nil {
			return nil, err
		}
		file, err := parquet.OpenFile(t.file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		if err != nil {
			return nil, err
		}
		t.reader = parquet.NewGenericReader[any](file)
	}
	var rows [1]any
	n, err := t.reader.Read(rows[:])
	if n == 1 && errors.Is(err, io.EOF) { // the last row arrives together with io.EOF
		err = nil
	}
	return rows[0], err
}

func (t *parquetTable) close() {
	if t.reader != nil {
		_ = t.reader.Close() // nothing was written
	}
}

func cellValue(cell any, line int) value {
	switch v := cell.(type) {
	case nil:
		return newValue(nullKind, "null", line)
	case string:
		return newValue(textKind, strings.ToValidUTF8(v, "\ufffd"), line)
	case []byte:
		return cellValue(string(v), line)
	case bool:
		return newValue(boolKind, fmt.Sprint(v), line)
	case int32, int64, uint32, uint64, float32, float64:
		return newValue(numberKind, fmt.Sprint(v), line)
	case []any:
		n := newValue(listKind, "", line)
		for _, item := range v {
			n.content = append(n.content, cellValue(item, line))
		}
		return n
	case map[string]any:
		n := newValue(mappingKind, "", line)
		for _, key := range slices.Sorted(maps.Keys(v)) {
			n.content = append(n.content, cellValue(key, line), cellValue(v[key], line))
		}
		return n
	}
	return cellValue(fmt.Sprint(cell), line)
}
