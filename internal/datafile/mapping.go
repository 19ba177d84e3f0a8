package datafile

import (
	"slices"
	"strings"

	"ctxbench/internal/suggest"
)

// A Mapping reads the values of a node by key. It keeps the first error and
// gives zero values in place of bad ones, so check Err after the last read.
type Mapping struct {
	node  Node
	pairs []value        // each key, and then its value
	index map[string]int // of the keys in pairs, if they are too many to search
	err   error
}

const mostSearchedKeys = 32

// Mapping opens n as a mapping. A duplicate key is an error. If known keys
// are given, so is any other key.
func (n Node) Mapping(known ...string) *Mapping {
	m := &Mapping{node: n}
	m.add(n)
	for i := 0; i < len(m.pairs) && len(known) > 0; i += 2 {
		if key := m.pairs[i]; !slices.Contains(known, key.raw) {
			m.fail(errorAt(n.path, int(key.line), "%w", suggest.Unknown("key", key.raw, known)))
		}
	}
	return m
}

// add takes the keys of n, and then the others that n merges with <<.
func (m *Mapping) add(n Node) {
	if !n.IsMapping() {
		m.fail(n.Errorf(`%s should have keys and values; write "key: value", with a space after the colon`, n.subject()))
		return
	}
	var merge []value // its key and value
	for i := 0; i < len(n.n.content); i += 2 {
		pair := n.n.content[i : i+2]
		key, first := &pair[0], m.find(pair[0].raw)
		if merge != nil && key.raw == merge[0].raw {
			first = merge
		}
		switch {
		case key.kind >= listKind:
			m.fail(errorAt(n.path, int(key.line), "this key is not text; put quotes around text that starts with { or ["))
		case first != nil:
			m.fail(errorAt(n.path, int(key.line), "%q is given twice, first on line %d; keep one, or start a new list item with -", key.raw, first[0].line))
		case key.raw == "<<" && key.kind == mergeKind:
			merge = pair
		case len(m.pairs) == i: // nothing was left out, so nothing is copied
			m.setPairs(n.n.content[: i+2 : i+2])
		default:
			m.setPairs(append(m.pairs, pair...))
		}
	}
	if merge != nil {
		m.merge(Node{n.path, merge[0].raw, &merge[1]})
	}
}

func (m *Mapping) merge(others Node) {
	for _, n := range others.Items() {
		other := n.Mapping()
		m.fail(other.err)
		for pair := range slices.Chunk(other.pairs, 2) {
			if m.find(pair[0].raw) == nil {
				m.setPairs(append(m.pairs, pair...))
			}
		}
	}
}

// setPairs takes m's pairs with more at their end.
func (m *Mapping) setPairs(pairs []value) {
	if m.pairs = pairs; len(m.pairs) <= 2*mostSearchedKeys {
		return
	}
	if m.index == nil {
		m.index = map[string]int{}
	}
	for i := 2 * len(m.index); i < len(m.pairs); i += 2 {
		m.index[m.pairs[i].raw] = i
	}
}

// find returns a key and its value, or nil.
func (m *Mapping) find(key string) []value {
	if i, ok := m.index[key]; ok {
		return m.pairs[i : i+2]
	}
	for i := 0; i < len(m.pairs) && m.index == nil; i += 2 {
		if m.pairs[i].raw == key {
			return m.pairs[i : i+2]
		}
	}
	return nil
}

func (m *Mapping) fail(err error) {
	if m.err == nil {
		m.err = err
	}
}

// Err returns the first error met in opening or reading m.
func (m *Mapping) Err() error { return m.err }

// Errorf returns an error that begins with m's file and line.
func (m *Mapping) Errorf(format string, args ...any) error { return m.node.Errorf(format, args...) }

// Keys returns the keys in the file's order.
func (m *Mapping) Keys() []string {
	names := make([]string, len(m.pairs)/2)
	for i := range names {
		names[i] = m.pairs[2*i].text()
	}
	return names
}

// Get returns a key's value. A missing key gives an absent node with m's line number.
func (m *Mapping) Get(key string) Node {
	if pair := m.find(key); pair != nil {
		return Node{m.node.path, key, &pair[1]}
	}
	return Node{m.node.path, key, new(newValue(nullKind, "", m.node.Line()))}
}

// Has reports whether key has a value that is not blank or null.
func (m *Mapping) Has(key string) bool {
	pair := m.find(key)
	return pair != nil && pair[1].kind != nullKind
}

// Text returns a key's value as it was typed.
func (m *Mapping) Text(key string) string { return read(m, key, Node.Text) }

// Texts returns a key's one text, or its list of them.
func (m *Mapping) Texts(key string) []string { return read(m, key, Node.Texts) }

// Bool returns a key's value as true or false.
func (m *Mapping) Bool(key string) bool { return read(m, key, Node.Bool) }

// JSON returns a key's value as compact JSON.
func (m *Mapping) JSON(key string) string { return read(m, key, Node.JSON) }

func read[T any](m *Mapping, key string, as func(Node) (T, error)) T {
	value, err := as(m.Get(key))
	m.fail(err)
	return value
}

// Find returns the first text that is at one of some paths, such as "agent.model", or "". Nothing is an error.
func (n Node) Find(paths ...string) string {
	for _, path := range paths {
		at := n
		for key := range strings.SplitSeq(path, ".") {
			if !at.IsMapping() {
				at = Node{}
				break
			}
			at = at.Mapping().Get(key)
		}
		if text, _ := at.Text(); text != "" {
			return text
		}
	}
	return ""
}

// Node returns the node that m opened.
func (m *Mapping) Node() Node { return m.node }
