package evidence

import (
	"slices"
	"strings"
	"unicode/utf8"

	"ctxbench/internal/text"
)

// A matcher finds which of many phrases a text holds, as whole words, in one pass.
type matcher map[string]map[string][]phrase // by the keys of their first two words; a single word's second is ""

type phrase struct {
	words []string
	piece int
	exact string // if set, the text must hold this too, letter for letter
}

func (m matcher) add(s string, piece int, exact string) {
	words := text.Words(s)
	if len(words) == 0 {
		return
	}
	first, second := keyAt(words, 0), keyAt(words, 1)
	if m[first] == nil {
		m[first] = map[string][]phrase{}
	}
	m[first][second] = append(m[first][second], phrase{words, piece, exact})
}

// inWords returns the pieces whose phrases the words hold, in ascending order. Exact forms are looked for in s.
func (m matcher) inWords(s string, words []string) []int {
	var held []int
	for i := range words {
		bySecond := m[keyAt(words, i)]
		if bySecond == nil {
			continue
		}
		for _, second := range []string{"", keyAt(words, i+1)} {
			for _, p := range bySecond[second] {
				if text.HasPrefix(words[i:], p.words) && !slices.Contains(held, p.piece) && strings.Contains(s, p.exact) {
					held = append(held, p.piece)
				}
			}
		}
	}
	slices.Sort(held)
	return held
}

// keyAt returns the lookup key for a word, or "" after the last. A word outside ASCII is cut to its first
// character, since a Korean word may end in a particle.
func keyAt(words []string, i int) string {
	if i >= len(words) {
		return ""
	}
	if _, size := utf8.DecodeRuneInString(words[i]); size > 1 {
		return words[i][:size]
	}
	return words[i]
}

// An exactMatcher is a matcher of single lines that a text must also have letter for letter.
type exactMatcher struct {
	anySpacing bool
	phrases    matcher
	forms      substrings
}

func (m *exactMatcher) form(s string) string {
	if !m.anySpacing {
		return s
	}
	kept, n := make([]byte, len(s)), 0
	for i := range len(s) {
		if kept[n] = s[i]; s[i] != ' ' {
			n++
		}
	}
	return string(kept[:n])
}

func (m *exactMatcher) add(s string, piece int) {
	if m.phrases == nil {
		m.phrases = matcher{}
	}
	if exact := m.form(s); exact != "" {
		m.phrases.add(s, piece, exact)
		m.forms.add(exact, piece)
	}
}

// in returns the pieces whose phrases s holds, in ascending order. It splits into words only the lines
// that have an exact form, unless that leaves a piece in doubt.
func (m *exactMatcher) in(s string) []int {
	if len(m.phrases) == 0 {
		return nil
	}
	var held, possible []int
	whole := m.form(s)
	rest := whole
	for line := range strings.SplitSeq(s, "\n") {
		form, after, _ := strings.Cut(rest, "\n")
		before := len(possible)
		if possible, rest = m.forms.appendIn(possible, form), after; len(possible) > before {
			held = append(held, m.phrases.inWords(form, text.Words(line))...)
		}
	}
	if held = sortedSet(held); len(held) < len(sortedSet(possible)) && strings.Contains(s, "\n") {
		return m.phrases.inWords(whole, text.Words(s))
	}
	return held
}

func sortedSet(pieces []int) []int {
	slices.Sort(pieces)
	return slices.Compact(pieces)
}
