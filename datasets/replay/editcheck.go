package replay

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"ctxbench/internal/evidence"
	"ctxbench/internal/secret"
	"ctxbench/internal/text"
	"ctxbench/scenarios"
)

// The shortest lines that are traced to a source, in bytes. Shorter ones match by chance.
const (
	shortestOld  = 10
	shortestCopy = 25
)

// boilerplate is a line that an agent writes alike whether or not it has seen it.
var boilerplate = regexp.MustCompile(`^(import |from \S+ import |#include|#!|use |using |package |if __name__|<!DOCTYPE|<meta )`)

// editChecks returns one check if a reply edits, and its edit rests on text from before the last step.
func (h *history) editChecks(a *action) []*scenarios.Probe {
	e := editOf(a)
	var passages [][]evidence.Line
	for _, old := range e.old {
		passages = append(passages, h.passages(old, false)...)
	}
	for _, lines := range e.ranges {
		passages = append(passages, h.numbered(lines)...)
	}
	if len(e.old) == 0 { // new text that repeats the old text needs nothing more
		for _, s := range e.written {
			passages = append(passages, h.passages(s, true)...)
		}
	}
	check, seen := &scenarios.Probe{Category: scenarios.Edit}, map[string]bool{}
	for _, lines := range passages {
		texts := make([]string, len(lines))
		for i, line := range lines {
			texts[i] = line.String()
		}
		if s := strings.Join(texts, "\n"); !seen[s] {
			seen[s], check.Evidence = true, append(check.Evidence, scenarios.Evidence{Text: strings.Clone(s), Passage: true})
		}
	}
	if len(passages) == 0 {
		return nil
	}
	check.Expect = []string{strings.Clone(passages[0][0].Text)} // or it would keep its whole source alive
	check.Question = fmt.Sprintf("Could the agent still see the text that its edit rests on, beginning %.80s?", secret.Mask(check.Expect[0]))
	return []*scenarios.Probe{check}
}

// passages returns the runs of older lines that a text repeats. Old text may begin and end inside a line, and come
// from any source. New text is a copy only if it repeats two long lines of an observation.
func (h *history) passages(s string, isNew bool) [][]evidence.Line {
	t := trace{lines: evidence.Lines(s), isNew: isNew}
	t.sources, t.first = make([]iter.Seq[*entry], len(t.lines)), make([]*entry, len(t.lines))
	for i, line := range t.lines {
		if t.distinctive(i) {
			t.sources[i] = h.withText(line.Text)
			t.first[i] = earliest(t.sources[i])
		}
	}
	var passages [][]evidence.Line
	for i := 0; i < len(t.lines); i++ {
		if t.first[i] == nil || isNew && t.first[i].source != observed {
			continue
		}
		run := t.longestRun(i)
		passage, distinctive := make([]evidence.Line, len(run)), 0
		for n, line := range run {
			if passage[n].Text = line.Text; t.distinctive(i + n) { // under any number
				distinctive++
			}
		}
		if len(run) == 1 && text.Contains(text.Words(run[0].Text), text.Words(t.lines[i].Text)) {
			passage[0].Text = t.lines[i].Text // the rest of the line is not needed
		}
		if distinctive > 1 || distinctive == 1 && !isNew {
			passages = append(passages, passage)
		}
		i += max(0, len(run)-1)
	}
	return passages
}

// A trace is the lines of an edit's text, and for each distinctive one the older entries that have it.
type trace struct {
	lines   []evidence.Line
	sources []iter.Seq[*entry]
	first   []*entry // of each line's sources, or nil
	isNew   bool
}

func (t trace) distinctive(i int) bool {
	if s := t.lines[i].Text; t.isNew {
		return len(s) >= shortestCopy && !boilerplate.MatchString(s)
	}
	return len(t.lines[i].Text) >= shortestOld
}

// longestRun returns the most consecutive lines of one source that the text repeats, from its line i on.
// A run stops at a line that the last step has.
func (t trace) longestRun(i int) (longest []evidence.Line) {
	for _, e := range slices.Backward(slices.Collect(t.sources[i])) {
		lines := e.lines()
		for start := 0; start < len(lines) && i+len(longest) < len(t.lines); start++ {
			n := 0
			for start+n < len(lines) && t.repeats(i+n, lines[start+n].Text) {
				n++
			}
			if n > len(longest) {
				longest = lines[start : start+n]
			}
		}
	}
	return longest
}

func (t trace) repeats(i int, source string) bool {
	if i >= len(t.lines) || t.distinctive(i) && t.first[i] == nil {
		return false
	}
	atEnd := i == 0 || i == len(t.lines)-1
	return source == t.lines[i].Text || atEnd && !t.isNew && strings.Contains(source, t.lines[i].Text)
}

// withText yields the older entries that have s, which may begin and end inside a word.
func (h *history) withText(s string) iter.Seq[*entry] {
	words := slices.Collect(wordsOf(s))
	for _, end := range []int{len(words) - 1, 0} {
		if len(words) > 1 && h.positions(words[end]) == nil {
			words = slices.Delete(words, end, end+1)
		}
	}
	return h.older(h.candidates(words), func(other string) bool { return strings.Contains(other, s) })
}
