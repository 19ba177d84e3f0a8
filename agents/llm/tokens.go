package llm

import (
	"sort"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"ctxbench/internal/memo"
	"ctxbench/internal/suggest"
)

// Encodings are the supported tokenizers. The first is the default.
var Encodings = []string{"o200k_base", "cl100k_base"}

const (
	requestOverhead = 3 // tokens that start the reply
	messageOverhead = 3 // tokens that frame a message

	// ImageTokens is what an image counts as, whatever its size: OpenAI's count
	// for 1024 by 1024 pixels in high detail.
	ImageTokens = 765

	// longestRun is the most bytes of letters, of spaces or of symbols that are
	// encoded in one piece. The encoder is quadratic in a piece's length, and a
	// cut costs at most about one token.
	longestRun = 2048

	longText = 256 // bytes from which a text's count is cached whole, as well as by line
)

// A Counter counts tokens in one encoding. It is safe for concurrent use.
type Counter struct {
	count func(string) int
	word  func(string) int // counts what wordEnd cuts off
}

var counters = map[string]*Counter{}

func init() {
	for _, name := range Encodings {
		counters[name] = newCounter(name)
	}
}

// CounterFor returns the shared counter of an encoding.
func CounterFor(encoding string) (*Counter, error) {
	if c, ok := counters[encoding]; ok {
		return c, nil
	}
	return nil, suggest.Unknown("encoding", encoding, Encodings)
}

// DefaultCounter returns the counter of the default encoding.
func DefaultCounter() *Counter { return counters[Encodings[0]] }

func newCounter(name string) *Counter {
	loaded := sync.OnceValue(func() *encoding { return loadEncoding(name) })
	merged := memo.Func(16<<20, func(s string) int { return loaded().countPiece(s) })
	asciiPiece := withShortCache(func(s string) int {
		if _, ok := loaded().rank(s); ok {
			return 1
		}
		return merged(s)
	})
	asciiEnd := asciiSplitters[name].end
	other := memo.Func(16<<20, func(s string) int { return loaded().count(s) })
	piece := func(s string) int {
		if isASCII(s) {
			return sum(s, asciiEnd, asciiPiece)
		}
		return other(s)
	}
	word := func(s string) int { return sum(s, pieceEnd, piece) }
	line := memo.Func(8<<20, func(s string) int {
		if len(s) < longestRun && isASCII(s) {
			return sum(s, asciiEnd, asciiPiece)
		}
		return sum(s, wordEnd, word)
	})
	// A cache keeps only the hash of a text, so this one covers the histories of hundreds of conversations in a few megabytes.
	long := memo.Func(128<<20, func(s string) int { return sum(s, lineEnd, line) })
	return &Counter{word: word, count: func(s string) int {
		if len(s) >= longText {
			return long(s)
		}
		return sum(s, lineEnd, line)
	}}
}

func sum(s string, end func(string) int, count func(string) int) int {
	n := 0
	for s != "" {
		i := end(s)
		n += count(s[:i])
		s = s[i:]
	}
	return n
}

// lineEnd returns the first index in s at which a line starts with a letter, a digit or indented text. No token
// spans it, so lines can be counted apart and cached: summaries, transcripts and listings repeat them.
func lineEnd(s string) int {
	for end := 0; ; {
		i := strings.IndexByte(s[end:], '\n')
		if i < 0 {
			return len(s)
		}
		end += i + 1
		text := indentSet.skip(s, end)
		if r, size := utf8.DecodeRuneInString(s[text:]); runeClass(r) >= letters || text > end && size > 0 && runeClass(r) == symbols {
			return end
		}
	}
}

// wordEnd returns the first index in s that no token can span: before a space
// that follows other text, or before a letter or digit that starts a line.
// Counts add up exactly across such cuts, so each word can be counted once and cached.
func wordEnd(s string) int {
	var last rune
	var lastClass, runStart int
	for i, r := range s {
		class := runeClass(r)
		if class != lastClass || class == digits {
			runStart = i
		}
		if i > 0 && (r == ' ' && lastClass != spaces || last == '\n' && class >= letters || i-runStart >= longestRun) {
			return i
		}
		last, lastClass = r, class
	}
	return len(s)
}

// pieceEnd returns the first index in a word where ASCII letters are followed by another ASCII
// character that is not an apostrophe, or ASCII digits by what is no digit. No token spans it.
func pieceEnd(s string) int {
	for i := 1; i < len(s); i++ {
		if c := s[i]; c < utf8.RuneSelf && c != '\'' && !asciiLetter(c) && asciiLetter(s[i-1]) {
			return i
		}
		if digitSet[s[i-1]] {
			if r, _ := utf8.DecodeRuneInString(s[i:]); runeClass(r) != digits {
				return i
			}
		}
	}
	return len(s)
}

func asciiLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

const (
	spaces = iota
	symbols
	letters
	digits
)

func runeClass(r rune) int {
	if r < utf8.RuneSelf {
		return asciiClasses[r]
	}
	return unicodeClass(r)
}

var asciiClasses = func() (classes [utf8.RuneSelf]int) {
	for r := range classes {
		classes[r] = unicodeClass(rune(r))
	}
	return classes
}()

func unicodeClass(r rune) int {
	switch {
	case unicode.IsLetter(r):
		return letters
	case unicode.IsSpace(r):
		return spaces
	case unicode.IsNumber(r):
		return digits
	}
	return symbols
}

// Text returns the number of tokens in s.
func (c *Counter) Text(s string) int {
	return c.count(s)
}

// Message returns what m adds to a request: 3, its role, and what it says.
// A name costs one token more than its text.
func (c *Counter) Message(m *Message) int {
	return messageOverhead + c.Text(string(m.Role)) + c.Text(m.Text()) + c.attachments(m)
}

// attachments returns the tokens of m's name, calls and images.
func (c *Counter) attachments(m *Message) int {
	n := c.calls(m) + m.Images*ImageTokens
	if m.Name != "" {
		n += 1 + c.Text(m.Name)
	}
	return n
}

// lastLineStart returns the last index at which lineEnd cuts s, given an earlier one, or 0.
func lastLineStart(s string, start int) int {
	for end := start; end < len(s); end += lineEnd(s[end:]) {
		start = end
	}
	return start
}

// Rendered returns what a rendered message adds to a request. Unlike Message it counts the reasoning,
// since only rendering decides whether that is sent.
func (c *Counter) Rendered(m *Message) int { return c.Message(m) + c.Reasoning(m.Reasoning) }

// Reasoning returns the tokens of reasoning that is sent back. It may be nil.
func (c *Counter) Reasoning(r *Reasoning) int {
	if r == nil {
		return 0
	}
	return c.Text(r.Text) + r.Hidden
}

// Completion returns the tokens of m's text and of its calls' names and arguments.
func (c *Counter) Completion(m *Message) int { return c.Text(m.Text()) + c.calls(m) }

func (c *Counter) calls(m *Message) (n int) {
	for _, call := range m.Calls {
		n += c.Text(call.Name) + c.Text(call.Arguments)
	}
	return n
}

// Tools returns the tokens of the tools' names, descriptions and schemas.
func (c *Counter) Tools(tools []Tool) int {
	n := 0
	for _, t := range tools {
		n += c.Text(t.Name) + c.Text(t.Description) + c.Text(string(t.Parameters))
	}
	return n
}

// Request returns the prompt tokens of messages that are already rendered.
func (c *Counter) Request(messages []*Message, tools []Tool) int {
	n := requestOverhead + c.Tools(tools)
	for _, m := range messages {
		n += c.Rendered(m)
	}
	return n
}

// Head returns a prefix of s that has at most limit tokens, and nearly that
// many if s is longer. It never splits a character.
func (c *Counter) Head(s string, limit int) string { return c.Heads(s)(limit) }

// Heads returns Head of one text as a function of the limit. All its calls together count each word once.
// The function is for one goroutine.
func (c *Counter) Heads(s string) func(limit int) string {
	type cut struct{ end, tokens int }
	cuts := []cut{{}} // after each word that has been counted
	return func(limit int) string {
		if len(s) <= 8*limit && c.Text(s) <= limit { // a long text is not read to its end
			return s
		}
		for last := cuts[len(cuts)-1]; last.end < len(s) && last.tokens <= max(limit, 0); cuts = append(cuts, last) {
			word := s[last.end : last.end+wordEnd(s[last.end:])]
			last = cut{last.end + len(word), last.tokens + c.word(word)}
		}
		i := sort.Search(len(cuts)-1, func(i int) bool { return cuts[i+1].tokens > limit })
		if i == len(cuts)-1 {
			return s
		}
		return s[:cuts[i].end] + c.headOfWord(s[cuts[i].end:cuts[i+1].end], limit-cuts[i].tokens)
	}
}

// headOfWord cuts inside text that has no spaces, such as Chinese or base64.
// An ordinary word is left out whole: half of a number is another number.
func (c *Counter) headOfWord(word string, limit int) string {
	const ordinary = 64
	if utf8.RuneCountInString(word) <= ordinary {
		return ""
	}
	head := func(n int) string { return strings.ToValidUTF8(word[:n], "") }
	longest := min(len(word), max(limit, 0)*16)
	return head(sort.Search(longest, func(n int) bool { return c.Text(head(n+1)) > limit }))
}

// Reply returns the tokens that a model wrote, its reasoning included.
func (c *Counter) Reply(r Reply) int {
	return c.Text(r.Reasoning) + c.Completion(&Message{Content: r.Content, Calls: r.Calls})
}
