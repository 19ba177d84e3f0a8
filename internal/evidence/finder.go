// Package evidence finds pieces of evidence in messages and requests, for the runner's verdicts and for bench
// explain.
package evidence

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"

	"ctxbench/agents/llm"
	"ctxbench/internal/memo"
	"ctxbench/internal/text"
)

// A Piece is some text, which is looked for as whole words within one message.
type Piece struct {
	Text string
	// Check, unless it is 0, is the step of a reuse check, and Text is then an identifier. A message holds it only
	// if it has a whole line of the script that contains it and comes before the checked action, whatever its spacing.
	// So a bare list of identifiers keeps none of them.
	Check int
	// Passage marks the text that an edit rests on. A message holds it only if it has its Lines, letter for letter
	// and in order. Fewer than three also need the lines that the script has around them, so collected lines keep none.
	Passage bool
	// Quote marks text that a message also holds if it has nearly all of its content words, in order and close together.
	// Those of Answer, which is the answers to its probe, must all be there.
	Quote  bool
	Answer string
}

// Quoted returns the piece for a quote that some answers rest on.
func Quoted(quote string, answers []string) Piece {
	return Piece{Text: quote, Quote: true, Answer: strings.Join(answers, "\n")}
}

// A Script is a scenario's messages, by step.
type Script [][]*llm.Message

// resolve moves a check back to the step of its action: the last with messages.
func (s Script) resolve(p Piece) Piece {
	for p.Check > 1 && (p.Check >= len(s) || len(s[p.Check]) == 0) {
		p.Check--
	}
	return p
}

// A Finder reads each distinct text once. It is safe for concurrent use.
type Finder struct {
	numbers map[Piece]int
	pieces  []Piece
	read    func(string) found
	script  Script

	quotes   map[int]*quote
	twinned  map[int]bool     // quotes that other text of the script resembles, so that only the exact words count
	speakers map[int]llm.Role // who said each quote
	scripted map[string]bool  // the contents of the script's messages, if there are quotes

	originals map[*llm.Message]*llm.Message
	masked    map[Piece]int
}

// found is the pieces that a text holds.
type found struct{ exact, edited []int }

// NewFinder returns the finder of some pieces.
func NewFinder(pieces []Piece, script Script) *Finder {
	f := &Finder{numbers: map[Piece]int{}, script: script, quotes: map[int]*quote{}}
	phrases, identifiers, lines := matcher{}, exactMatcher{}, exactMatcher{anySpacing: true}
	passages, quotes := passageMatcher{}, quoteMatcher{}
	var short []passage
	for _, p := range pieces {
		p = script.resolve(p)
		if _, known := f.numbers[p]; known {
			continue
		}
		n := len(f.pieces)
		f.numbers[p], f.pieces = n, append(f.pieces, p)
		switch {
		case p.Passage:
			if lines := Lines(p.Text); len(lines) >= minPassage {
				passages.add(passage{lines: lines, piece: n})
			} else if len(lines) > 0 {
				short = append(short, passage{lines: lines, piece: n})
			}
		case p.Check > 0:
			identifiers.add(p.Text, n)
		case p.Quote:
			f.quotes[n] = newQuote(p, n)
			quotes.add(f.quotes[n])
			fallthrough
		default:
			phrases.add(p.Text, n, "")
		}
	}
	if len(short) > 0 {
		passages.addInContext(short, script)
	}
	if len(identifiers.phrases) > 0 {
		f.addLines(&lines, &identifiers)
	}
	f.read = memo.Local(64<<20, func(s string) (in found) {
		if len(phrases) > 0 {
			buffer := wordBuffers.Get().(*[]string)
			*buffer = text.AppendWords((*buffer)[:0], s)
			in.exact = phrases.inWords(s, *buffer)
			in.edited = quotes.in(*buffer, in.exact)
			wordBuffers.Put(buffer)
		}
		decoded := Unescape(s)
		in.exact = slices.Concat(in.exact, lines.in(decoded), passages.in(decoded))
		return in
	})
	if len(f.quotes) > 0 {
		f.readScript()
	}
	return f
}

var wordBuffers = sync.Pool{New: func() any { return new([]string) }}

// readScript notes who said each quote, and which quotes have a near duplicate.
func (f *Finder) readScript() {
	f.twinned, f.speakers, f.scripted = map[int]bool{}, map[int]llm.Role{}, map[string]bool{}
	for _, m := range slices.Concat(f.script...) {
		f.scripted[m.Content] = true
		for _, s := range m.Texts() {
			in := f.read(s)
			for _, n := range in.exact {
				f.speakers[n] = cmp.Or(f.speakers[n], m.Role)
			}
			for _, n := range in.edited {
				f.twinned[n] = true
			}
		}
	}
}

func (f *Finder) inText(s string) []int {
	in := f.read(s)
	held := slices.Clip(in.exact)
	for _, n := range in.edited {
		if !f.twinned[n] {
			held = append(held, n)
		}
	}
	return held
}

// texts yields each text of the script, unescaped, with its step.
func (s Script) texts() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for step, messages := range s {
			for _, m := range messages {
				texts := m.Texts()
				for _, call := range m.Calls {
					texts = append(texts, call.Arguments)
				}
				for _, text := range texts {
					if !yield(step, Unescape(text)) {
						return
					}
				}
			}
		}
	}
}

// addLines adds each distinct line of the script that has an identifier before its check.
func (f *Finder) addLines(lines, identifiers *exactMatcher) {
	seen := map[string]bool{}
	for step, text := range f.script.texts() {
		for line := range strings.Lines(text) {
			if line = strings.TrimSpace(line); seen[line] {
				continue
			}
			for _, n := range identifiers.in(line) {
				if seen[line] = true; step < f.pieces[n].Check {
					lines.add(line, n)
				}
			}
		}
	}
}

// FollowMasking keeps the finder's answers as they were, after credentials were masked in its pieces and in messages.
// It must be called before the finder is shared.
func (f *Finder) FollowMasking(pieces, masked []Piece, originals map[*llm.Message]*llm.Message) {
	numbers := map[Piece]int{}
	for i, p := range masked {
		numbers[p] = f.Number(pieces[i])
	}
	f.masked, f.originals = numbers, originals
}

// Number returns the number of a piece, from 0.
func (f *Finder) Number(p Piece) int {
	if n, ok := f.masked[p]; ok {
		return n
	}
	return f.numbers[f.script.resolve(p)]
}

// In returns the numbers of the pieces that a message holds. A tool call's arguments count only for identifiers
// and passages, since a strategy writes some arguments. Callers must not change the result.
func (f *Finder) In(m *llm.Message) []int {
	if m == nil || len(f.pieces) == 0 {
		return nil
	}
	m = cmp.Or(f.originals[m], m)
	held := f.inText(m.Content)
	for _, part := range m.Parts {
		held = append(held, f.inText(part.Text)...)
	}
	for _, call := range m.Calls {
		for _, n := range f.inText(call.Arguments) {
			if f.pieces[n].Check > 0 || f.pieces[n].Passage {
				held = append(held, n)
			}
		}
	}
	return held
}

// Holds reports whether a message holds a piece.
func (f *Finder) Holds(m *llm.Message, piece int) bool { return slices.Contains(f.In(m), piece) }

// DrawnFrom reports whether one of the messages is of a kind, and was made from
// a message that held the piece, perhaps by way of summaries.
func (f *Finder) DrawnFrom(messages []*llm.Message, kind llm.Kind, piece int) bool {
	holds := func(m *llm.Message) bool { return f.Holds(m, piece) }
	return slices.ContainsFunc(messages, func(m *llm.Message) bool {
		return m.Kind == kind && (slices.ContainsFunc(m.From, holds) || f.DrawnFrom(m.From, llm.Summary, piece))
	})
}

// Remains returns the messages of a request in which something of a quote may be left: the summaries of it, and
// what a strategy made from it that still has some of its words. For other pieces it returns none.
func (f *Finder) Remains(r Request, piece int) []*llm.Message {
	var remains []*llm.Message
	for _, m := range r.View {
		if f.quotes[piece] != nil && f.mayHold(m, piece) && !slices.Contains(r.Own, m) {
			remains = append(remains, m)
		}
	}
	return remains
}

func (f *Finder) mayHold(m *llm.Message, piece int) bool {
	if m == nil {
		return false
	}
	original := cmp.Or(f.originals[m], m)
	if len(m.From) == 0 {
		// A message that names no source may be a strategy's. In another's role, it is a reply.
		if f.scripted[original.Content] || m.Kind != llm.Summary && m.Kind != llm.Recalled && m.Role != f.speakers[piece] {
			return false
		}
	} else if !slices.ContainsFunc(m.From, func(from *llm.Message) bool { return f.Holds(from, piece) || f.mayHold(from, piece) }) {
		return false
	} else if m.Kind == llm.Summary {
		return true
	}
	partly := func(s string) bool { return f.quotes[piece].partlyWithin(contentOf(text.Words(s))) }
	return partly(original.Text()) && partly(f.withoutOthers(original.Text(), piece))
}

// withoutOthers removes from a text the script's other messages that it has whole. Many
// of them together, as a search returns them, share some words with a quote by chance.
func (f *Finder) withoutOthers(s string, piece int) string {
	for _, m := range slices.Concat(f.script...) {
		if len(m.Content) >= minOther && strings.Contains(s, m.Content) && !strings.Contains(f.pieces[piece].Text, m.Content) {
			s = strings.ReplaceAll(s, m.Content, "\n")
		}
	}
	return s
}

// minOther is the length in bytes below which a message may be in a text by chance.
const minOther = 20
