// Package datafile reads users' YAML and JSON files, and the rows of CSV and Parquet
// ones, as trees of values that keep their text as typed and know their line. Every
// error about a file's content reads "FILE:LINE: what is wrong; the remedy".
package datafile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"ctxbench/internal/textfile"
)

// Extensions are those of the files that Records reads. It takes a file of any
// other name for JSON or YAML.
var Extensions = slices.Concat([]string{".yaml", ".yml"}, jsonExtensions, slices.Sorted(maps.Keys(tables)), []string{evalExtension})

var jsonExtensions = []string{".json", ".jsonl", ".ndjson"}

func namedJSON(path string) bool {
	ext := extension(Uncompressed(path))
	return slices.Contains(jsonExtensions, ext) || ext == ".traj" // SWE-agent's name for its JSON
}

// Read returns a file's YAML documents or JSON values, leaving out empty ones.
func Read(path string) ([]Node, error) {
	data, err := readText(path)
	if err != nil {
		return nil, err
	}
	// JSON goes first whatever the name: YAML refuses JSON lines, and escapes
	// such as \ud83d\ude00.
	var docs []Node
	for doc, err := range jsonValues(path, bytes.NewReader(data), false) {
		if err != nil && namedJSON(path) {
			return nil, err
		}
		if err != nil {
			return yamlDocuments(path, data)
		}
		if !doc.Absent() {
			docs = append(docs, doc)
		}
	}
	return docs, nil
}

func yamlDocuments(path string, data []byte) ([]Node, error) {
	loader, err := yaml.NewLoader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	var docs []Node
	aliases := resolver{path: path, anchors: map[*yaml.Node]resolved{}}
	for {
		var root yaml.Node
		if err := loader.Load(&root); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, yamlError(path, data, err)
		}
		tree, err := aliases.resolve(&root, 0)
		if err != nil {
			return nil, err
		}
		for _, v := range tree.content {
			if doc := (Node{path: path, n: &v}); !doc.Absent() {
				docs = append(docs, doc)
			}
		}
	}
}

// remedies are keyed by a part of the YAML library's message.
var remedies = []struct{ symptom, remedy string }{
	{"cannot start any token", "indent with spaces, not tabs, and quote text that starts with @, % or `"},
	{"tab character", "indent with spaces, not tabs"},
	{"mapping values", `quote text that holds ": ", and check the indentation`},
	{"hexadecimal", "put text with backslashes in single quotes"},
	{"escape", "put text with backslashes in single quotes, and write other characters as they are"},
	{"unknown anchor", "quote text that starts with *"},
	{"control characters", `remove it, or write it as an escape such as \e in double quotes`},
	{"<document start>", "put a line of --- between documents"},
}

// noBreakSpace matches a no-break space where YAML needs a plain one. Text copied from web pages has them.
var noBreakSpace = regexp.MustCompile(`(?m)(^[ -]*|:)\x{a0}`)

func yamlError(path string, data []byte, err error) error {
	bad, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return fmt.Errorf("%s: %w", path, err)
	}
	line, remedy := bad.Mark.Line, "check the indentation, quotes and brackets"
	if line == 0 {
		line = textfile.Line(data, bad.Mark.Index)
	}
	if strings.Contains(bad.Message, "max depth") { // the library's own limit, far above ours
		return tooDeep(path, line)
	}
	if from := bad.ContextMark.Line; from != 0 && from != line {
		remedy += fmt.Sprintf(" from line %d on", from)
	}
	for _, r := range remedies {
		if strings.Contains(bad.Message, r.symptom) {
			remedy = r.remedy
			break
		}
	}
	switch {
	case bytes.HasPrefix(bytes.TrimSpace(data), []byte("```")):
		remedy = "remove the ``` lines of the code fence"
	case noBreakSpace.Match(data):
		remedy += fmt.Sprintf(", and make the no-break space on line %d a plain one", textfile.Line(data, noBreakSpace.FindIndex(data)[0]))
	}
	return errorAt(path, line, "this is not valid YAML (%s); %s", bad.Message, remedy)
}

func errorAt(path string, line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", path, line, fmt.Errorf(format, args...))
}
