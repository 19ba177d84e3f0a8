package replay

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"ctxbench/agents/llm"
	"ctxbench/internal/evidence"
	"ctxbench/internal/text"
	"ctxbench/scenarios"
)

// maxCandidates bounds the texts that one lookup reads, so that mining stays linear in the length of a log.
const maxCandidates = 32

// A source says where a text came from.
type source int

const (
	given    source = iota // the system prompt, the tools and the task, which every request holds
	spoken                 // a person's later message
	written                // the agent's reply or summary
	observed               // a tool's result
)

// An entry is one text of a history.
type entry struct {
	raw    string
	text   string // unescaped
	source source
	turn   int
	parsed []evidence.Line
}

func (e *entry) lines() []evidence.Line {
	if e.parsed == nil {
		e.parsed = evidence.Lines(e.text)
	}
	return e.parsed
}

// A history is the texts that an agent has seen, indexed by their words.
type history struct {
	entries  []*entry
	words    map[string]*[]int // see positions
	lastStep int               // the index at which the agent's previous reply begins
	turn     int               // the value of lastStep when a person last spoke
	listings listings
	reused   map[string]bool // the identifiers that have had their check
}

func newHistory(s *scenarios.Scenario) *history {
	h := &history{words: map[string]*[]int{}, listings: listings{}, reused: map[string]bool{}}
	h.add(s.System, given)
	for _, tool := range s.Tools {
		h.add(llm.Paragraphs(tool.Name, tool.Description, string(tool.Parameters)), given)
	}
	return h
}

// addMessage adds a message. If it is an observation, a is the action that it answers, or nil.
func (h *history) addMessage(m *llm.Message, a *action) {
	from := written
	switch {
	case isReply(m):
		h.lastStep = len(h.entries)
	case m.Kind == llm.Observation:
		from = observed
	case m.Kind == llm.Task:
		from = given
	case m.FromPerson():
		from, h.turn = spoken, h.lastStep
	}
	for _, part := range m.Parts {
		if part.Type != llm.Thinking && !m.FromPerson() {
			h.add(part.Text, observed)
		} else {
			h.add(part.Text, from)
		}
	}
	if h.add(m.Content, from); from == observed && a != nil {
		h.addListing(a, m.CallID)
	}
	for _, call := range m.Calls {
		h.add(call.Arguments, written)
	}
}

func (h *history) add(s string, from source) {
	position := len(h.entries)
	e := &entry{raw: s, text: evidence.Unescape(s), source: from, turn: h.turn}
	h.entries = append(h.entries, e)
	for word := range wordsOf(e.text) {
		if positions := h.words[word]; positions == nil {
			h.words[word] = &[]int{position}
		} else if (*positions)[len(*positions)-1] != position {
			*positions = append(*positions, position)
		}
	}
}

// positions returns the indexes of the entries that hold a word, ascending.
func (h *history) positions(word string) []int {
	if positions := h.words[word]; positions != nil {
		return *positions
	}
	return nil
}

// candidates returns the entries that have the rarest of some words.
func (h *history) candidates(words []string) []int {
	var rarest []int
	for i, word := range words {
		if positions := h.positions(word); i == 0 || len(positions) < len(rarest) {
			rarest = positions
		}
	}
	return rarest
}

// older yields, of the first and the latest candidates, those that have some text, in order. It yields none if the
// last step has the text, or if every request does. Most callers need only the first, so the others are not searched.
func (h *history) older(candidates []int, has func(string) bool) iter.Seq[*entry] {
	split, _ := slices.BinarySearch(candidates, h.lastStep)
	before := candidates[:split]
	if split > maxCandidates {
		before = slices.Concat(before[:maxCandidates/2], before[split-maxCandidates/2:])
	}
	if slices.ContainsFunc(candidates[split:], func(i int) bool { return has(h.entries[i].text) }) ||
		slices.ContainsFunc(before, func(i int) bool { return h.entries[i].source == given && has(h.entries[i].text) }) {
		before = nil
	}
	return func(yield func(*entry) bool) {
		for _, i := range before {
			if e := h.entries[i]; has(e.text) && !yield(e) {
				return
			}
		}
	}
}

// earliest returns the first of some entries, or nil.
func earliest(entries iter.Seq[*entry]) *entry {
	for e := range entries {
		return e
	}
	return nil
}

// holds reports whether s has id, letter for letter and as whole words. Words
// are those of the evidence check, so that the whole history passes every check.
func holds(s, id string) bool {
	const margin = 32 // bytes either side, which settle where a word ends
	for from := 0; ; {
		i := strings.Index(s[from:], id)
		if i < 0 {
			return false
		}
		start, end := from+i, from+i+len(id)
		before, _ := utf8.DecodeLastRuneInString(s[:start])
		after, _ := utf8.DecodeRuneInString(s[end:])
		if from = end; !endsWord(before) || !endsWord(after) {
			continue
		}
		if text.Contains(text.Words(s[max(0, start-margin):min(len(s), end+margin)]), text.Words(id)) {
			return true
		}
	}
}
