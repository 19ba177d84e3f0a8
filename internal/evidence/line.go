package evidence

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A Line is a line of text, without its indentation and without the file name and number that a tool put before it.
type Line struct {
	File   string
	Number int // 0 if it has none
	Text   string
}

// String returns the line in a form that Lines reads back, without its file.
func (l Line) String() string {
	if l.Number == 0 {
		return l.Text
	}
	return strconv.Itoa(l.Number) + "\t" + l.Text
}

// Lines returns the lines of s that are not blank.
func Lines(s string) []Line {
	lines := make([]Line, 0, strings.Count(s, "\n")+1)
	for raw := range strings.Lines(s) {
		line, numbered := cutNumber(strings.TrimSpace(raw))
		for inner := line; numbered; line.Text = inner.Text { // as in a listing of a listing
			inner, numbered = cutNumber(inner.Text)
		}
		if line.Text != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// grepPrefix is the file and line number before a match, or before a line of its context.
var grepPrefix = regexp.MustCompile(`^([\w./@+-]+\.\w+)(?::(\d{1,7}):|-(\d{1,7})-)`)

// cutNumber reads the prefixes that grep -n, cat -n and agents' file viewers write.
func cutNumber(s string) (_ Line, numbered bool) {
	digits := strings.TrimPrefix(s, "L")
	rest := strings.TrimLeftFunc(digits, func(r rune) bool { return '0' <= r && r <= '9' })
	if number := numberOf(digits[:len(digits)-len(rest)]); number > 0 {
		for _, separator := range []string{"\t", ":", "-", "→", "|", " |"} {
			if text, ok := strings.CutPrefix(rest, separator); ok || rest == "" {
				return Line{Number: number, Text: strings.TrimSpace(text)}, true
			}
		}
	}
	if word, _, _ := strings.Cut(s, " "); strings.Contains(word, ".") && strings.ContainsAny(word, ":-") && strings.ContainsAny(word, "123456789") {
		if m := grepPrefix.FindStringSubmatch(word); m != nil {
			number, _ := strconv.Atoi(m[2] + m[3])
			return Line{File: m[1], Number: number, Text: strings.TrimSpace(s[len(m[0]):])}, true
		}
	}
	return Line{Text: s}, false
}

// numberOf returns 0 if there are no digits, or too many.
func numberOf(digits string) int {
	if number, err := strconv.Atoi(cmp.Or(digits, "0")); err == nil {
		return number
	}
	return 0
}

// Unescape decodes the strings in a text that begins as JSON, such as a call's arguments or a tool's wrapped output,
// and puts each one that had an escape on lines of its own. The JSON may be cut short. Other texts stay as they are.
func Unescape(s string) string {
	if !strings.Contains(s, `\`) || !jsonStart.MatchString(s) {
		return s
	}
	out := make([]byte, 0, len(s))
	for {
		before, rest, found := strings.Cut(s, `"`)
		if out = append(out, before...); !found {
			return string(out)
		}
		end := 0
		for ; end < len(rest) && rest[end] != '"' && rest[end] != '\n'; end++ {
			if rest[end] == '\\' {
				end++
			}
		}
		end = min(end, len(rest))
		out = appendUnescaped(out, `"`+rest[:end]+`"`)
		s = strings.TrimPrefix(rest[end:], `"`)
	}
}

var jsonStart = regexp.MustCompile(`^\s*([\[{][\s\[{]*)?"`)

// appendUnescaped appends a string of JSON on lines of its own if it has an escape and is valid, and otherwise as it is.
func appendUnescaped(out []byte, literal string) []byte {
	if strings.Contains(literal, `\`) {
		// Half a surrogate pair is an error too, and becomes U+FFFD.
		if decoded, err := jsontext.AppendUnquote(append(out, '\n'), literal); err == nil || json.Valid([]byte(literal)) {
			return append(decoded, '\n')
		}
	}
	return append(out, literal...)
}
