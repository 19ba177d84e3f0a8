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
	link
	id                       int // from 1, in its Trie
	length, tokens, messages int
	images                   *imageList
	index                    int     // of its last segment, in that message
	first                    *Prefix // the first that continued it
}

type link struct {
	before *Prefix
	last   *segment
}

// A segment is the part of a rendered message from one join to the next.
type segment struct {
	role                      llm.Role
	name, callID, calls, text string
	joined                    bool // it is not the first of its message
	images                    int  // up to its end
}

func (p *Prefix) value() Prefix {
	if p == nil {
		return Prefix{}
	}
	return *p
}

// markable returns the longest prefix of p that can carry a mark.
func (p *Prefix) markable() *Prefix {
	for p != nil && p.last.role == llm.Assistant {
		p = p.before
	}
	return p
}

// A Trie makes the prefixes of requests. The zero Trie is ready to use.
type Trie struct {
	segments map[segment]*segment
	split    map[*llm.Message][]*segment
	prefixes map[link]*Prefix // other than the first after each; most have no other
	size     int
}

// Add returns p followed by a rendered message of that many tokens.
func (t *Trie) Add(p *Prefix, m *llm.Message, tokens int) *Prefix {
	start, images := p.value(), 0
	for i, s := range t.segmentsOf(m) {
		next := link{p, s}
		var found *Prefix
		if p != nil && p.first != nil && p.first.last == s {
			found = p.first
		} else if p == nil || p.first != nil {
			found = t.prefixes[next]
		}
		if found == nil {
			t.size++
			found = &Prefix{link: next, id: t.size, length: start.length + i + 1, tokens: start.tokens + tokens, messages: start.messages + 1, images: p.value().images, index: i}
			if i < len(m.Joins) {
				found.tokens = start.tokens + m.Joins[i].Tokens
			}
			for n := images; n < s.images; n++ {
				found.images = &imageList{found.images, m.ImageSize(n)}
			}
			if p != nil && p.first == nil {
				p.first = found
			} else {
				t.prefixes[next] = found
			}
		}
		p, images = found, s.images
	}
	return p
}

func (t *Trie) segmentsOf(m *llm.Message) []*segment {
	if t.split == nil {
		t.segments, t.split, t.prefixes = map[segment]*segment{}, map[*llm.Message][]*segment{}, map[link]*Prefix{}
	}
	if known, ok := t.split[m]; ok {
		return known
	}
	list := make([]*segment, 0, len(m.Joins)+1)
	for i, text := range m.Segments() {
		s := segment{m.Role, m.Name, m.CallID, "", text, i > 0, m.Images}
		if i < len(m.Joins) {
			s.images = m.Joins[i].Images
		}
		for _, c := range m.Calls {
			s.calls += c.ID + "\x00" + c.Name + "\x00" + c.Arguments + "\x00"
		}
		s.calls += m.Reasoning.ID()
		for n := range s.images { // two images differ, at least, if their sizes do
			s.calls += m.ImageSize(n).String()
		}
		known := t.segments[s]
		if known == nil {
			known = new(s)
			t.segments[s] = known
		}
		list = append(list, known)
	}
	t.split[m] = list
	return list
}
