package pricing

import (
	"slices"

	"ctxbench/agents/llm"
)

// A Request is what a cache sees of a call.
type Request struct {
	Head     Head
	Messages *Prefix
	Tokens   int
	Note     bool // as in llm.Prompt
	Purpose  llm.Purpose
	Scale    float64 // the provider's count of its tokens over ours; 0 if the provider gave none
}

// A Head is what comes before a request's messages. Tools identifies the tools, and must be comparable.
type Head struct {
	Model, System            string
	Tools                    any
	ToolTokens, SystemTokens int
}

// A Use is what a cache does with a request, under any rule.
type Use struct {
	Prompt Size
	Shared Size // the longest prefix of whole segments that an earlier request had
	Common Size // the same, ending anywhere in the text
	Hit    Size // the longest that an earlier request marked
	Marked Size // up to the last mark
	Whole  Size // the longest that was the whole of an earlier request
	End    Size // up to the end of the last message
	Unit   Size // the longest that is an earlier request, with its reply, or where two earlier requests differed

	marks []*Prefix
}

// UpTo returns the use of a request whose own last mark is after so many tokens. With nil, it has our marks.
func (u Use) UpTo(marked *int) Use {
	for _, s := range []*Size{&u.Hit, &u.Marked} {
		if marked != nil && s.Tokens > *marked {
			*s = Size{Tokens: *marked, tools: s.tools && *marked > 0}
		}
	}
	return u
}

// A Cache follows the requests of a conversation, as a provider's prompt cache does, and places their marks.
// The clients and the cost model both use it, so the modelled marks are those that are sent.
type Cache struct {
	under    *Cache
	branches map[branch][]string // sorted
	heads    map[Head]layer
	tools    map[Head]bool
	breaks   int // how many of the agent's requests in a row did not continue an earlier one
}

// mostBreaks is how many writes in a row may go unread. Writing adds a quarter
// to a token's price, and a hit saves nearly all of it, so one hit pays for four writes.
const mostBreaks = 4

// stored is what is known of a prefix that a request has had.
type stored struct {
	scale       float64
	seen        bool
	marked, end bool    // end: a request's lasting part ended here
	whole, fork bool    // a request ended here; two requests differed here
	next        *Prefix // what followed it in the first request that had it
}

// NewCache returns an empty cache. It reads from under, if that is not nil, and never adds to it.
func NewCache(under *Cache) *Cache {
	return &Cache{under: under, branches: map[branch][]string{}, heads: map[Head]layer{}, tools: map[Head]bool{}}
}

// A layer is the prefixes that follow one head in one cache. A request's new prefixes have consecutive ids, so they are stored in pages.
type layer map[int]*[pageSize]stored

const pageSize = 16

func (l layer) get(p *Prefix) stored {
	if page := l[p.value().id/pageSize]; page != nil {
		return page[p.value().id%pageSize]
	}
	return stored{}
}

func (l layer) set(p *Prefix, s stored) {
	id := p.value().id
	page := l[id/pageSize]
	if page == nil {
		page = new([pageSize]stored)
		l[id/pageSize] = page
	}
	s.seen = true
	page[id%pageSize] = s
}

// layers are the prefixes that follow one head, in a cache and in those under it.
type layers []layer

func (l layers) get(p *Prefix) (stored, bool) {
	var all stored
	for _, one := range l {
		if s := one.get(p); s.seen {
			s.marked, s.end, s.whole, s.fork = all.marked || s.marked, all.end || s.end, all.whole || s.whole, all.fork || s.fork
			all = s
		}
	}
	return all, all.seen
}

// longest returns the longest prefix of p that was seen, and that passes a test if there is one.
func (l layers) longest(p *Prefix, test func(stored) bool) (*Prefix, stored, bool) {
	for ; ; p = p.before {
		s, seen := l.get(p)
		if found := seen && (test == nil || test(s)); found || p == nil {
			return p, s, found
		}
	}
}

// unit returns the size of the longest prefix of a request that is one of DeepSeek's cache units.
func (l layers) unit(r Request) Size {
	var after *Prefix
	for p := r.Messages; ; p, after = p.before, p {
		switch s, _ := l.get(p); {
		case s.whole && after != nil && after.message.Role == llm.Assistant:
			return r.size(after, r.Scale)
		case s.whole, s.fork:
			return r.size(p, s.scale)
		case p == nil:
			return Size{}
		}
	}
}

// Put adds a request. It marks the system prompt, the longest prefix that is cached, the longest that an earlier request
// shares, and the end of what the next request will repeat. The last is left out where it would be paid for and never
// read: in a strategy's own reading of the history, and while request after request changes what came before.
func (c *Cache) Put(r Request) Use {
	if c.heads[r.Head] == nil {
		c.heads[r.Head] = layer{}
	}
	var all layers
	for l := c; l != nil; l = l.under {
		all = append(all, l.heads[r.Head])
	}
	u := Use{Prompt: r.Size()}
	end := r.lasting()
	shared, sharedAs, seen := all.longest(r.Messages, nil)
	if u.Shared = r.size(shared, sharedAs.scale); !seen {
		u.Shared = c.sharedTools(r)
	}
	u.Common = u.Shared
	common, fork := c.common(r, shared, seen)
	u.Common.Tokens += common
	u.Unit, u.End = all.unit(r), r.size(r.Messages, r.Scale)
	if fork > 0 && u.Shared.Tokens+fork > u.Unit.Tokens {
		u.Unit = u.Shared
		u.Unit.Tokens += fork
	}
	if p, as, found := all.longest(shared, func(s stored) bool { return s.whole }); found {
		u.Whole = r.size(p, as.scale)
	}
	stable, stableAs, _ := all.longest(end, nil)
	hit, hitAs, cached := all.longest(stable, func(s stored) bool { return s.marked })
	if cached {
		u.Hit = r.size(hit, hitAs.scale)
	}
	if seen {
		u.marks = []*Prefix{nil, hit, stable.markable()}
	}
	agent := r.Purpose.ByAgent()
	if agent {
		// It must repeat about half of its messages, since every request continues a first one that held only the task.
		if c.breaks++; stableAs.end && 2*(stable.value().length+1) >= end.value().length {
			c.breaks = 0
		}
		if c.breaks <= mostBreaks {
			u.marks = append(u.marks, nil, end)
		}
	}
	u.marks = slices.DeleteFunc(u.marks, func(p *Prefix) bool { return p == nil && r.Head.SystemTokens == 0 })
	slices.SortFunc(u.marks, func(a, b *Prefix) int { return a.value().length - b.value().length })
	if u.marks = slices.Compact(u.marks); len(u.marks) > 0 {
		if u.Marked = r.size(u.marks[len(u.marks)-1], r.Scale); cached && u.marks[len(u.marks)-1] == hit {
			u.Marked = u.Hit
		}
	}

	own := all[0]
	var next *Prefix
	for p := r.Messages; p != shared; p, next = p.before, p {
		own.set(p, stored{scale: r.Scale, next: next})
	}
	if !seen {
		own.set(nil, stored{scale: r.Scale, next: next})
	}
	update := func(p *Prefix, change func(*stored)) {
		s, _ := all.get(p)
		change(&s)
		own.set(p, s)
	}
	for _, p := range u.marks {
		update(p, func(s *stored) { s.marked = true })
	}
	update(end, func(s *stored) { s.end = s.end || agent })
	update(r.Messages, func(s *stored) { s.whole = true })
	update(shared, func(s *stored) { s.fork = s.fork || seen })
	return u
}

// sharedTools returns what a request with a new system prompt shares with earlier ones.
func (c *Cache) sharedTools(r Request) (shared Size) {
	tools := Head{Model: r.Head.Model, Tools: r.Head.Tools}
	for l := c; l != nil; l = l.under {
		if l.tools[tools] {
			shared = Size{Tokens: r.Head.ToolTokens, tools: r.Head.ToolTokens > 0}
		}
	}
	c.tools[tools] = true
	return shared
}

// lasting returns the request without its note, and without a probe's question.
func (r Request) lasting() *Prefix {
	p := r.Messages
	if r.Note {
		p = p.value().before
	}
	if r.Purpose == llm.Probe {
		p = p.value().before
	}
	return p.markable()
}

// Size returns the size of the whole request.
func (r Request) Size() Size {
	s := r.size(r.Messages, r.Scale)
	s.Tokens = r.Tokens
	return s
}

func (r Request) size(p *Prefix, scale float64) Size {
	return Size{r.Head.ToolTokens + r.Head.SystemTokens + p.value().tokens, r.Head.ToolTokens > 0, p.value().images, scale}
}
