package datafile

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// A Node is one value in a file. An absent value reads as empty text, an empty
// list or false.
type Node struct {
	path string
	key  string // the key of this value, or of the list that it is in
	n    *value
}

// Line returns the line on which n starts.
func (n Node) Line() int {
	if n.n == nil {
		return 0
	}
	return int(n.n.line)
}

// Errorf returns an error that begins with n's file and line.
func (n Node) Errorf(format string, args ...any) error {
	return errorAt(n.path, n.Line(), format, args...)
}

// Absent reports whether n is missing, left blank or null.
func (n Node) Absent() bool { return n.n == nil || n.is(nullKind) }

// IsMapping reports whether n has keys and values.
func (n Node) IsMapping() bool { return n.is(mappingKind) }

// IsList reports whether n is a list.
func (n Node) IsList() bool { return n.is(listKind) }

func (n Node) is(k kind) bool { return n.n != nil && n.n.kind == k }

// Equal reports whether two nodes hold the same values, in the same order.
func (n Node) Equal(other Node) bool {
	return n.n == other.n || n.n != nil && other.n != nil && n.n.equal(*other.n)
}

// subject names n in an error.
func (n Node) subject() string {
	if n.key == "" {
		return "this"
	}
	return fmt.Sprintf("%q", n.key)
}

// Text returns a single value as it was typed: "007", "1.10" and "no" are not converted.
func (n Node) Text() (string, error) {
	switch {
	case n.Absent():
		return "", nil
	case n.IsList():
		return "", n.Errorf("%s is a list, not text; give one value, in quotes if it starts with [", n.subject())
	case n.IsMapping():
		return "", n.Errorf(`%s has keys, but should be text; put it in quotes if it holds ": " or starts with {`, n.subject())
	}
	return n.n.text(), nil
}

// Items returns the items of a list. Any other value is a list of one.
func (n Node) Items() []Node {
	if n.Absent() {
		return nil
	}
	if !n.IsList() {
		return []Node{n}
	}
	items := make([]Node, len(n.n.content))
	for i := range items {
		items[i] = Node{n.path, n.key, &n.n.content[i]}
	}
	return items
}

// Texts returns one text, or a list of them.
func (n Node) Texts() ([]string, error) {
	var texts []string
	items := n.Items()
	for i, item := range items {
		if i > 0 && oneNumber(items[i-1].n.yaml, item.n.yaml) {
			return nil, item.Errorf("%s,%s could be one value or two; put it in quotes, or a space after the comma", items[i-1].n.raw, item.n.raw)
		}
		if item.Absent() {
			return nil, item.Errorf(`%s has an empty item; remove it, or write "null" in quotes if the word is meant`, n.subject())
		}
		text, err := item.Text()
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
}

var thousands = regexp.MustCompile(`\d\x00\d{3}(\D|$)`)

// oneNumber reports whether two items of a list were typed as a number with a thousands separator.
func oneNumber(a, b *yaml.Node) bool {
	return a != nil && a.Style == 0 && b.Style == 0 && a.Line == b.Line && b.Column == a.Column+utf8.RuneCountInString(a.Value)+1 &&
		thousands.MatchString(a.Value+"\x00"+b.Value)
}

// Bool reads true or false, yes or no, on or off.
func (n Node) Bool() (bool, error) {
	if n.Absent() {
		return false, nil
	}
	switch strings.ToLower(n.n.text()) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, n.Errorf("%s is neither true nor false; write one of the two", n.subject())
}

// Warnings names the places in n where a comment may have been meant as text,
// as in "see ticket #42".
func (n Node) Warnings() []string {
	if n.n == nil || n.n.yaml == nil {
		return nil
	}
	var found []string
	comment := n.n.yaml.LineComment
	if n.n.kind < listKind && n.n.yaml.Style == 0 && len(comment) > 1 && !strings.ContainsAny(comment[1:2], " \t#") {
		found = append(found, n.Errorf("%q was read as a comment; if it is text, put the whole value in quotes", comment).Error())
	}
	for i := range n.n.content {
		found = append(found, Node{path: n.path, n: &n.n.content[i]}.Warnings()...)
	}
	return found
}
