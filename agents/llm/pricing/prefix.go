package pricing

import (
	"image"

	"ctxbench/agents/llm"
)

// A Size is the size of a request, or of its beginning.
type Size struct {
	Tokens int // our count

	tools  bool
	images *imageList
	scale  float64 // as in Request
}

// WithoutImages returns the size of a request from which the images were left out.
func (s Size) WithoutImages() Size {
	for ; s.images != nil; s.images = s.images.before {
		s.Tokens -= llm.ImageTokens
	}
	return s
}

type imageList struct {
	before *imageList
	size   image.Point
}

// A Prefix is the first segments of a request's messages, after the system prompt.
// Within one Trie, equal prefixes are the same pointer. The nil Prefix is empty.
type Prefix struct {
	before  *Prefix
	message *llm.Message // that has its last segment
	index   int          // of that segment, in the message

	id                       int // from 1, in its Trie
	length, tokens, messages int
	images                   *imageList
	first                    *Prefix // the first that continued it
}

type link struct {
	before *Prefix
	last   segment
}

// A segment is the part of a rendered message from one join to the next.
type segment struct {
	role                      llm.Role
	name, callID, calls, text string
	joined                    bool // it is not the first of its message
	images                    int  // up to its end
}

func segmentOf(m *llm.Message, i int) segment {
	s := segment{m.Role, m.Name, m.CallID, "", m.Segment(i), i > 0, imagesUpTo(m, i)}
	for _, c := range m.Calls {
		s.calls += c.ID + "\x00" + c.Name + "\x00" + c.Arguments + "\x00"
	}
	s.calls += m.Reasoning.ID()
	for n := range s.images { // two images differ, at least, if their sizes do
		s.calls += m.ImageSize(n).String()
	}
	return s
}

func imagesUpTo(m *llm.Message, segment int) int {
	if segment < len(m.Joins) {
		return m.Joins[segment].Images
	}
	return m.Images
}

func (p *Prefix) last() segment { return segmentOf(p.message, p.index) }

func (p *Prefix) value() Prefix {
	if p == nil {
		return Prefix{}
	}
	return *p
}

// markable returns the longest prefix of p that can carry a mark.
func (p *Prefix) markable() *Prefix {
	for p != nil && p.message.Role == llm.Assistant {
		p = p.before
	}
	return p
}

// A Trie makes the prefixes of requests. The zero Trie is ready to use.
type Trie struct {
	branches map[link]*Prefix // other than the first after each prefix; most have no other
	size     int
}

// Add returns p followed by a rendered message of that many tokens.
func (t *Trie) Add(p *Prefix, m *llm.Message, tokens int) *Prefix {
	start, images := p.value(), 0
	for i := range len(m.Joins) + 1 {
		next, isNew := t.continuation(p, m, i)
		if isNew {
			t.size++
			*next = Prefix{before: p, message: m, index: i, id: t.size, length: start.length + i + 1, tokens: start.tokens + tokens, messages: start.messages + 1, images: p.value().images}
			if i < len(m.Joins) {
				next.tokens = start.tokens + m.Joins[i].Tokens
			}
			for n := images; n < imagesUpTo(m, i); n++ {
				next.images = &imageList{next.images, m.ImageSize(n)}
			}
		}
		p, images = next, imagesUpTo(m, i)
	}
	return p
}

// continuation returns the prefix that is p and then a message's ith segment. The caller fills a new one.
func (t *Trie) continuation(p *Prefix, m *llm.Message, i int) (next *Prefix, isNew bool) {
	switch {
	case p != nil && p.first == nil:
		p.first = new(Prefix)
		return p.first, true
	case p != nil && p.first.message == m && p.first.index == i:
		return p.first, false
	}
	key := link{p, segmentOf(m, i)}
	if p != nil && p.first.last() == key.last {
		return p.first, false
	}
	if next = t.branches[key]; next != nil {
		return next, false
	}
	if t.branches == nil {
		t.branches = map[link]*Prefix{}
	}
	t.branches[key] = new(Prefix)
	return t.branches[key], true
}
