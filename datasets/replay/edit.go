package replay

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// An edit is what an action says about the files that it changes.
type edit struct {
	old     []string    // text that must match the file's
	ranges  []lineRange // lines that it addresses by number
	written []string    // new text, which may copy what the agent saw
}

// The names of edit tools' arguments, in lower case and without separators.
var (
	oldKey  = wordPattern(`^(old|search|find|original|target|before)(str|string|text|content|code|lines|source|block|snippet)?$`)
	newKey  = wordPattern(`^(new|replace|replacement|updated|after|insert|file)?(str|string|text|content|contents|code|source|block|snippet|with)$|^(new|newlines|replace|replacement|after)$`)
	lineKey = wordPattern(`^(insert|start|end|first|last|from|to)?line(number|no|start|end)?$|^(start|end)$`)
	fileKey = wordPattern(`(path|file|filename)$`)
	// commandKey holds text that is run or applied.
	commandKey = wordPattern(`^(commands?|cmd|script|code|input|patch|patchtext|diff|keystrokes|chars|args|argv)$`)
)

var noSeparators = strings.NewReplacer("_", "", "-", "")

// Edits that are written as text.
var (
	searchBlock = regexp.MustCompile(`(?ms)^[<-]{5,} SEARCH\r?\n(.*?)^={5,}`)
	oldElement  = regexp.MustCompile(`(?s)<(?:parameter=|parameter name=")?old_?(?:str|string|text)"?>(.*?)</`)
	rangeEdit   = regexp.MustCompile(`^\s*edit (\d+):(\d+)\s`)
	hunkStart   = regexp.MustCompile(`(?m)^(@@( |$)|\*\*\* Update File:)`)
)

// editOf returns the edit in an action, which is empty if it changes no file.
func editOf(a *action) edit {
	var e edit
	for _, arguments := range a.arguments {
		e.addArguments(arguments)
	}
	if len(a.Calls) == 0 && !e.addReplacements(a.Content) {
		for _, command := range writtenAction(a.Content) {
			e.addCommand(command)
		}
	}
	return e
}

func (e *edit) addArguments(v any) {
	switch v := v.(type) {
	case string:
		e.addCommand(v)
	case []any:
		for _, item := range v {
			e.addArguments(item)
		}
	case map[string]any:
		e.addObject(v)
	}
}

// addObject reads an object that has new text beside old text, line numbers or a file, and looks inside any other.
func (e *edit) addObject(object map[string]any) {
	var found edit
	var file string
	var numbers []int
	for _, name := range slices.Sorted(maps.Keys(object)) {
		key := strings.ToLower(noSeparators.Replace(name))
		switch v := object[name].(type) {
		case json.Number:
			if n, err := strconv.Atoi(v.String()); err == nil && n > 0 && lineKey(key) {
				numbers = append(numbers, n)
			}
		case string:
			switch {
			case oldKey(key):
				found.old = append(found.old, v)
			case newKey(key):
				found.written = append(found.written, v)
			case fileKey(key):
				file = v
			}
			if commandKey(key) {
				e.addCommand(v)
			}
		default:
			e.addArguments(v)
		}
	}
	if len(found.written) == 0 {
		return
	}
	e.old = append(e.old, found.old...)
	if file != "" && len(found.old) == 0 {
		if e.written = append(e.written, found.written...); len(numbers) > 0 {
			e.ranges = append(e.ranges, lineRange{file, slices.Min(numbers), slices.Max(numbers)})
		}
	}
}

// addCommand reads a patch, an editor's command or a shell command.
func (e *edit) addCommand(command string) {
	if m := rangeEdit.FindStringSubmatch(command); m != nil {
		e.addRange("", m[1], m[2])
		e.written = append(e.written, command)
	} else if !e.addReplacements(command) && !e.addPatch(command) {
		e.addShell(command)
	}
}

// addRange adds a range whose last number may be "".
func (e *edit) addRange(file, from, to string) {
	first, _ := strconv.Atoi(from)
	last, _ := strconv.Atoi(to)
	if first > 0 {
		e.ranges = append(e.ranges, lineRange{file, first, max(first, last)})
	}
}

// addReplacements adds the old text of search-and-replace blocks, and reports whether there were any.
func (e *edit) addReplacements(s string) bool {
	if !containsAny(s, " SEARCH", "old") {
		return false
	}
	blocks := append(searchBlock.FindAllStringSubmatch(s, -1), oldElement.FindAllStringSubmatch(s, -1)...)
	for _, m := range blocks {
		e.old = append(e.old, m[1])
	}
	return len(blocks) > 0
}

// addPatch adds the context and the removed lines of each hunk, and reports whether there were any.
func (e *edit) addPatch(s string) bool {
	if !containsAny(s, "@@", "*** Update") {
		return false
	}
	hunks := hunkStart.Split(s, -1)[1:]
	for _, hunk := range hunks {
		var old strings.Builder
		_, hunk, _ = strings.Cut(hunk, "\n")
		for line := range strings.Lines(hunk) {
			if !strings.ContainsAny(line[:1], " -+\\\r\n") || strings.HasPrefix(line, "--- ") {
				break
			}
			if line[0] == ' ' || line[0] == '-' {
				old.WriteString(line[1:])
			}
		}
		e.old = append(e.old, old.String())
	}
	return len(hunks) > 0
}
