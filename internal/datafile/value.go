package datafile

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
)

// A value is a part of a file's tree, in any format. A log has millions, of which most are never read.
type value struct {
	raw     string
	content []value    // a list's items, or each key and then its value
	yaml    *yaml.Node // nil in other formats
	line    int32
	kind    kind
	form    form
}

type kind byte

const (
	textKind kind = iota
	nullKind
	boolKind
	numberKind
	mergeKind // YAML's <<
	listKind
	mappingKind
)

// A form says how a value's raw holds its text. That of a key is never escaped.
type form byte

const (
	owned   form = iota
	shared       // as a part of its record, which a caller must not keep alive
	escaped      // as a string of JSON, in its quotes
)

func newValue(k kind, text string, line int) value {
	return value{raw: text, kind: k, line: int32(line)}
}

func (v *value) text() string {
	switch v.form {
	case shared:
		return strings.Clone(v.raw)
	case escaped:
		text, _ := jsontext.AppendUnquote(make([]byte, 0, len(v.raw)), v.raw) // half a surrogate pair becomes U+FFFD
		return string(text)
	}
	return v.raw
}

func (v value) equal(other value) bool {
	return v.kind == other.kind && slices.EqualFunc(v.content, other.content, value.equal) &&
		(v.raw == other.raw && v.form == other.form || v.text() == other.text())
}
