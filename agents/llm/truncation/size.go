package truncation

import (
	"math"
	"unicode"

	"ctxbench/agents/llm"
)

// ourTemplate is what our count adds for each message.
const ourTemplate = 4

// A size has the features of a request that a server's count may depend on. Our count alone
// is not enough: a server may cut 3,000 of our tokens of Korean, and read 4,000 of English whole.
type size struct {
	messages float64
	tokens   float64          // ours, without the template's
	bytes    [classes]float64 // by class
	hidden   float64          // signed or encrypted reasoning, which the server counted itself; it is in no other field
	longest  int              // bytes of the longest message before the last
}

// The classes of bytes that tokenizers and templates treat differently.
const (
	letters = iota // and punctuation
	spaces
	digits
	beyondASCII
	inCalls
	inTools
	classes
)

// A messageSize is what one message adds to a size.
type messageSize struct {
	bytes          [classes]int
	hidden, length int
}

func sizeOfMessage(m *llm.Message) (s messageSize) {
	s.classify(m.Content)
	if m.Reasoning != nil {
		s.classify(m.Reasoning.Text)
		s.hidden = m.Reasoning.Hidden
	}
	for _, call := range m.Calls {
		s.bytes[inCalls] += len(call.Name) + len(call.Arguments)
	}
	s.length = len(m.Content) + s.bytes[inCalls]
	return s
}

func (s *messageSize) classify(text string) {
	for _, b := range []byte(text) {
		s.bytes[classOf[b]]++
	}
}

var classOf = func() (class [256]uint8) {
	for b := range class {
		switch {
		case b > unicode.MaxASCII:
			class[b] = beyondASCII
		case '0' <= b && b <= '9':
			class[b] = digits
		case b <= ' ':
			class[b] = spaces
		}
	}
	return class
}()

// A sizer caches the sizes of messages, since each request repeats most of the one before. The zero sizer is ready.
type sizer struct {
	known map[*llm.Message]messageSize // emptied when it is full
	held  int                          // about the bytes that it keeps alive
}

func (z *sizer) message(m *llm.Message) messageSize {
	const limit, overhead = 16 << 20, 400
	s, ok := z.known[m]
	if !ok {
		if z.known == nil || z.held > limit {
			*z = sizer{known: map[*llm.Message]messageSize{}}
		}
		s = sizeOfMessage(m)
		z.known[m], z.held = s, z.held+s.length+overhead
		if r := m.Reasoning; r != nil {
			z.held += len(r.Text) + len(r.Data)
		}
	}
	return s
}

func (z *sizer) sizeOf(r llm.Request) size {
	s := size{messages: float64(len(r.Messages))}
	var bytes [classes]int
	for i, m := range r.Messages {
		own := z.message(m)
		for class, n := range own.bytes {
			bytes[class] += n
		}
		if s.hidden += float64(own.hidden); i < len(r.Messages)-1 {
			s.longest = max(s.longest, own.length)
		}
	}
	s.tokens = max(1, float64(r.Tokens-ourTemplate*len(r.Messages))-s.hidden)
	for _, t := range r.Tools {
		bytes[inTools] += len(t.Description) + len(t.Parameters)
	}
	for class, n := range bytes {
		s.bytes[class] = float64(n)
	}
	return s
}

// distance is near 0 between requests with the same kind of text, and about 1 between English and Korean.
func (s size) distance(other size) float64 {
	const bytesPerToken = 4
	apart := func(class int) float64 { return s.bytes[class]/s.tokens - other.bytes[class]/other.tokens }
	rest := apart(letters) + apart(inCalls) + apart(inTools)
	return (math.Abs(rest) + math.Abs(apart(spaces)) + math.Abs(apart(digits)) + math.Abs(apart(beyondASCII))) / (2 * bytesPerToken)
}

// share returns the lowest ratio of s to other over the features, at most 1.
// A feature that other has very little of hardly counts.
func (s size) share(other size) float64 {
	ratio := func(a, b float64) float64 { return (a + other.tokens/50) / (b + other.tokens/50) }
	share := min(1, ratio(s.tokens, other.tokens), ratio(ourTemplate*s.messages, ourTemplate*other.messages))
	for class := range classes {
		share = min(share, ratio(s.bytes[class], other.bytes[class]))
	}
	return share
}
