package datafile

import (
	"encoding/json"
	"slices"
	"strings"
)

// ParseJSON returns a JSON value that a program sent. Errors about it give name in place of a file's.
// As in encoding/json, invalid UTF-8 is replaced, and a repeated key has its last value.
func ParseJSON(name string, data []byte) (Node, error) {
	if !json.Valid(data) {
		return Node{}, json.Unmarshal(data, new(json.RawMessage))
	}
	tree := jsonParser{text: strings.ToValidUTF8(string(data), "\uFFFD"), line: 1}
	root := new(tree.value())
	dropRepeatedKeys(root)
	return Node{path: name, n: root}, nil
}

func dropRepeatedKeys(n *value) {
	if n.kind == mappingKind {
		later := map[string]bool{}
		for i := len(n.content) - 2; i >= 0; i -= 2 {
			key := n.content[i].raw
			if later[key] {
				n.content = slices.Delete(n.content, i, i+2)
			}
			later[key] = true
		}
	}
	for i := range n.content {
		dropRepeatedKeys(&n.content[i])
	}
}
