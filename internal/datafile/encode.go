package datafile

import (
	"bytes"
	"encoding/json"
	"strings"

	"ctxbench/internal/plainjson"
)

// JSON returns n as compact JSON, with keys in the file's order and numbers as
// they were typed. A number that is not valid in JSON, such as 007, becomes a string.
func (n Node) JSON() (string, error) {
	var out bytes.Buffer
	err := n.encode(&out)
	return out.String(), err
}

func (n Node) encode(out *bytes.Buffer) error {
	switch {
	case n.Absent():
		out.WriteString("null")
	case n.IsMapping():
		return n.encodeMapping(out)
	case n.IsList():
		return n.encodeList(out)
	case n.is(boolKind) && json.Valid([]byte(strings.ToLower(n.n.raw))):
		out.WriteString(strings.ToLower(n.n.raw))
	case n.is(numberKind) && json.Valid([]byte(n.n.raw)):
		out.WriteString(n.n.raw)
	default:
		out.WriteString(plainjson.Text(n.n.text()))
	}
	return nil
}

func (n Node) encodeMapping(out *bytes.Buffer) error {
	m := n.Mapping()
	out.WriteByte('{')
	for i, key := range m.Keys() {
		if i > 0 {
			out.WriteByte(',')
		}
		out.WriteString(plainjson.Text(key))
		out.WriteByte(':')
		m.fail(m.Get(key).encode(out))
	}
	out.WriteByte('}')
	return m.Err()
}

func (n Node) encodeList(out *bytes.Buffer) error {
	out.WriteByte('[')
	for i, item := range n.Items() {
		if i > 0 {
			out.WriteByte(',')
		}
		if err := item.encode(out); err != nil {
			return err
		}
	}
	out.WriteByte(']')
	return nil
}
