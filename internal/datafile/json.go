package datafile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding"

	"ctxbench/internal/textfile"
)

// jsonValues yields the top-level values of r, which is text. With unwrap, an
// array gives its elements, one at a time.
func jsonValues(path string, r io.Reader, unwrap bool) iter.Seq2[Node, error] {
	return func(yield func(Node, error) bool) {
		s := &jsonStream{path: path, read: &jsonGuard{path: path, r: r}}
		if unwrap { // these are records, which programs write; other text may be YAML
			s.read.nonFinite = pythonLiterals
		}
		s.dec = jsontext.NewDecoder(s.read, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) // the latter for half a surrogate pair
		for {
			n, err := s.next(unwrap)
			if errors.Is(err, io.EOF) && !s.inArray() {
				return
			}
			if err != nil {
				yield(Node{}, s.explain(err))
				return
			}
			if !yield(n, nil) {
				return
			}
		}
	}
}

type jsonStream struct {
	path   string
	dec    *jsontext.Decoder
	read   *jsonGuard // counts all the lines that dec has read, including those it has only buffered
	parser jsonParser
}

func (s *jsonStream) inArray() bool { return s.dec.StackDepth() > 0 }

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// line returns the line that the decoder has reached.
func (s *jsonStream) line() int { return 1 + s.read.lines - countLines(s.dec.UnreadBuffer()) }

func (s *jsonStream) next(unwrap bool) (Node, error) {
	for unwrap && s.atBracket() {
		if _, err := s.dec.ReadToken(); err != nil {
			return Node{}, err
		}
	}
	raw, err := s.dec.ReadValue()
	if err != nil {
		return Node{}, err
	}
	s.parser.text, s.parser.at, s.parser.line = string(raw), 0, s.line()-countLines(raw)
	return Node{path: s.path, n: new(s.parser.value())}, nil
}

// atBracket reports whether a top-level array opens or closes next.
func (s *jsonStream) atBracket() bool {
	if s.inArray() {
		return s.dec.PeekKind() == ']'
	}
	return s.dec.PeekKind() == '['
}

func (s *jsonStream) explain(err error) error {
	last := 1 + s.read.lines
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return errorAt(s.path, last, "this is not UTF-8 text; save the file as UTF-8")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		early := errorAt(s.path, last, "the JSON ends too soon; close its quotes and brackets, or fetch the file again if it was cut off")
		if ext := extension(Uncompressed(s.path)); (ext == ".jsonl" || ext == ".ndjson") && !s.inArray() && s.tornLine(err) {
			return tornLine{early}
		}
		return early
	}
	if errors.Is(err, s.read.err) {
		return s.read.err
	}
	// The standard decoder gives the place in the rest, and words that name no library.
	var before string
	if _, items := s.dec.StackIndex(s.dec.StackDepth()); s.inArray() && items > 0 {
		before = "[{}"
	} else if s.inArray() {
		before = "["
	}
	line, rest := s.line(), append([]byte(before), s.dec.UnreadBuffer()...)
	if again, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(rest, new(json.RawMessage))); ok {
		line, err = line+textfile.Line(rest, int(again.Offset)-1)-1, again
	}
	return errorAt(s.path, line, "%w (%v); check its commas and double quotes, and remove any comment or code fence", ErrNotJSON, err.Error())
}

// ErrNotJSON is a syntax error.
var ErrNotJSON = errors.New("this is not valid JSON")

// tornLine reports whether an error is the file's ending within a line.
func (s *jsonStream) tornLine(err error) bool {
	return countLines(bytes.TrimLeft(s.dec.UnreadBuffer(), " \t\r\n")) == 0 && errors.Is(err, io.ErrUnexpectedEOF)
}

// A jsonParser turns JSON that is known to be valid into values. The standard
// decoder would lose the lines and the order of keys.
type jsonParser struct {
	text     string
	at, line int
	open     []value // the content so far of the lists and mappings that are open
}

// skip consumes the separators between values, and returns the next byte.
func (t *jsonParser) skip() byte {
	for ; ; t.at++ {
		switch c := t.text[t.at]; c {
		case '\n':
			t.line++
		case ' ', '\t', '\r', ',', ':':
		default:
			return c
		}
	}
}

func (t *jsonParser) take(n int) string {
	t.at += n
	return t.text[t.at-n : t.at]
}

func (t *jsonParser) value() value {
	first := t.skip()
	v := value{line: int32(t.line), form: shared}
	switch first {
	case '{':
		v.kind, v.content = mappingKind, t.until('}')
	case '[':
		v.kind, v.content = listKind, t.until(']')
	case '"':
		v.raw, v.form = t.quoted()
	case 'n':
		v.kind, v.raw = nullKind, t.bare()
	case 't', 'f':
		v.kind, v.raw = boolKind, t.bare()
	default:
		v.kind, v.raw = numberKind, t.bare()
	}
	return v
}

func (t *jsonParser) until(closer byte) []value {
	start := len(t.open)
	for t.at++; t.skip() != closer; {
		v := t.value()
		if isKey := closer == '}' && (len(t.open)-start)%2 == 0; isKey && v.form == escaped {
			v.raw, v.form = v.text(), owned
		}
		t.open = append(t.open, v)
	}
	content := slices.Clone(t.open[start:])
	t.at, t.open = t.at+1, slices.Delete(t.open, start, len(t.open))
	return content
}

func (t *jsonParser) bare() string {
	if end := strings.IndexAny(t.text[t.at:], " \t\r\n,]}"); end >= 0 {
		return t.take(end)
	}
	return t.take(len(t.text) - t.at)
}

func (t *jsonParser) quoted() (string, form) {
	length, _ := stringEnd(t.text[t.at+1:], false, strings.IndexByte)
	literal := t.take(length + 2)
	if strings.IndexByte(literal, '\\') >= 0 {
		return literal, escaped
	}
	return literal[1 : 1+length], shared
}

// stringEnd returns the index of the quote that closes an open string, or else the length of text.
// escaped tells whether the next byte follows a backslash, before and after.
func stringEnd[T string | []byte](text T, escaped bool, index func(T, byte) int) (end int, _ bool) {
	for end < len(text) {
		if escaped {
			end++
		}
		start := end
		if i := index(text[start:], '"'); i >= 0 {
			end += i
		} else {
			end = len(text)
		}
		escaped = false
		for i := end - 1; i >= start && text[i] == '\\'; i-- {
			escaped = !escaped
		}
		if !escaped {
			break
		}
	}
	return end, escaped
}
