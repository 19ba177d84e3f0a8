package llm

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
)

// Fillers are inserted where a provider needs a message that the view lacks.
var (
	userFiller      = &Message{Role: User, Content: "(The conversation continues.)"}
	assistantFiller = &Message{Role: Assistant, Content: "(Done.)"}
)

const emptyContent, paragraphBreak = "(empty)", "\n\n"

// A Chain is an immutable list of rendered messages, held by its last one.
// Requests with a common prefix share it. The nil Chain is empty.
type Chain struct {
	Before  *Chain
	Message *Message
	length  int
	tokens  int

	reasoning    *Reasoning // of Message, which gets it only from Prompt.WithReasoning
	hasReasoning bool       // of any message
	sent         atomic.Pointer[sentChain]
}

// with returns c followed by a message of that many tokens.
func (c *Chain) with(m *Message, tokens int) *Chain {
	return &Chain{Before: c, Message: m, length: c.Len() + 1, tokens: c.size() + tokens, hasReasoning: c != nil && c.hasReasoning}
}

// Len returns the number of messages.
func (c *Chain) Len() int {
	if c == nil {
		return 0
	}
	return c.length
}

func (c *Chain) size() int {
	if c == nil {
		return 0
	}
	return c.tokens
}

func (c *Chain) role() Role {
	if c == nil {
		return System
	}
	return c.Message.Role
}

// Shared returns the length of the prefix that two chains share.
// Equal messages that were rendered separately do not count.
func (c *Chain) Shared(other *Chain) int {
	for c != other {
		if c.Len() > other.Len() {
			c = c.Before
		} else {
			other = other.Before
		}
	}
	return c.Len()
}

// From returns the messages from position i on.
func (c *Chain) From(i int) []*Message { return c.fill(make([]*Message, c.Len()-i)) }

// fill puts the last messages in a list, and returns it.
func (c *Chain) fill(messages []*Message) []*Message {
	for i := len(messages) - 1; i >= 0; i-- {
		messages[i], c = c.Message, c.Before
	}
	return messages
}

// A Prompt is a counted request in the portable shape: at most one system
// message, then a user message, strict alternation, tool-call ids of nine
// characters, no empty content, and a user or a tool last.
type Prompt struct {
	System *Message // nil if there is none
	Chain  *Chain
	Tools  []Tool
	Tokens int
	Note   bool // the last segment is a note, which the next request does not repeat

	Lost    []*Reasoning // of its replies, and left out because of an edit; see WithReasoning
	counter *Counter
}

// Messages returns the system message and the rest as one list.
func (p Prompt) Messages() []*Message {
	if p.System == nil {
		return p.Chain.From(0)
	}
	messages := make([]*Message, 1+p.Chain.Len())
	messages[0] = p.System
	p.Chain.fill(messages[1:])
	return messages
}

// A Draft is the rendering of a view's first messages. It is a value: adding
// to it leaves it as it was, so a longer view costs only its new messages.
type Draft struct {
	counter *Counter
	chain   *Chain
	date    string   // the last one shown
	open    []string // ids of the calls that await a result
	err     error
}

// Draft returns the rendering of an empty view.
func (c *Counter) Draft() Draft { return Draft{counter: c} }

// Add renders messages after those that d holds.
func (d Draft) Add(messages ...*Message) Draft {
	var j joiner
	for _, m := range messages {
		d.pair(m)
		if line := d.dateBefore(d.chain.role(), m); line != nil {
			d.put(line, &j)
		}
		d.put(d.wire(m), &j)
		if m.Reasoning != nil && m.Role == Assistant {
			d.chain.reasoning, d.chain.hasReasoning = m.Reasoning, true // put has just made this link
		}
	}
	return d
}

// Finish completes a request. The note, if any, ends its last message. A view
// that separates a tool call from its results gives an error, and is still counted.
func (d Draft) Finish(system, note string, tools []Tool) (Prompt, error) {
	d.pair(userFiller)
	if !mayEnd(d.chain.role()) {
		d.push(userFiller)
	}
	if note != "" {
		d.join(&Message{Content: note, Name: d.chain.Message.Name}, new(joiner))
	}
	p := Prompt{counter: d.counter, Chain: d.chain, Tools: tools, Note: note != "", Tokens: requestOverhead + d.counter.Tools(tools) + d.chain.size()}
	if system != "" {
		p.System = &Message{Role: System, Content: system}
		p.Tokens += d.counter.Message(p.System)
	}
	return p, d.err
}

// Unanswered returns the ids of the tool calls that still await a result.
func (d Draft) Unanswered() []string { return d.open }

// pair checks that each tool call is followed by its results, and by no others.
func (d *Draft) pair(m *Message) {
	if m.Role == ToolResult {
		if i := slices.Index(d.open, m.CallID); i >= 0 {
			d.open = slices.Concat(d.open[:i], d.open[i+1:])
		} else if d.err == nil {
			d.err = fmt.Errorf("the result of tool call %q does not follow that call; keep or remove a call and its results together", m.CallID)
		}
		return
	}
	if len(d.open) > 0 && d.err == nil {
		d.err = fmt.Errorf("tool call %q has no result; keep or remove a call and its results together", d.open[0])
	}
	d.open = nil
	for _, call := range m.Calls {
		d.open = append(d.open, call.ID)
	}
}

// dateBefore returns a reply's new date as a user's message, or nil. A model whose own replies
// open with a date line answers with one. After a tool result, only the reply can hold it.
func (d *Draft) dateBefore(last Role, m *Message) *Message {
	if m.Role != Assistant || m.Date == "" || m.Date == d.date || last == ToolResult {
		return nil
	}
	return d.wire(&Message{Role: User, Date: m.Date})
}

// wire returns m as a provider gets it.
func (d *Draft) wire(m *Message) *Message {
	if m.isPlain() {
		return m
	}
	w := &Message{Role: m.Role, Content: Paragraphs(m.Instruction, m.Text()), Name: m.Name, Phase: m.Phase, Images: m.Images, ImageSizes: m.ImageSizes}
	if m.Role == System {
		w.Role = User
	}
	if m.Kind == Summary || m.Kind == Recalled {
		d.date = "" // its text has dates of its own
	}
	if m.Date != "" && m.Date != d.date {
		w.Content, d.date = Paragraphs(DateLine(m.Date), w.Content), m.Date
	}
	if m.Role == ToolResult {
		w.CallID = portableID(m.CallID)
	}
	for _, call := range m.Calls {
		call.ID = portableID(call.ID)
		if call.Arguments == "" {
			call.Arguments = "{}"
		}
		w.Calls = append(w.Calls, call)
	}
	if len(w.Calls) == 0 && strings.TrimSpace(w.Content) == "" {
		w.Content = emptyContent
	}
	return w
}

// isPlain reports whether a message is only a user's or an assistant's text, and so is its own rendering.
func (m *Message) isPlain() bool {
	return (m.Role == User || m.Role == Assistant) && m.Kind == "" && m.Date == "" && m.Instruction == "" && m.CallID == "" && m.Reasoning == nil &&
		len(m.Calls)+len(m.Parts)+len(m.From)+len(m.Documents)+len(m.Joins) == 0 && strings.TrimSpace(m.Content) != ""
}

func (d *Draft) put(w *Message, j *joiner) {
	switch filler, joined := between(d.chain.role(), w.Role); {
	case joined:
		d.join(w, j)
		return
	case filler != nil:
		d.push(filler)
	}
	d.push(w)
}

func (d *Draft) push(w *Message) {
	d.chain = d.chain.with(w, d.counter.Message(w))
}

// A joiner holds the link that it last made. No other draft has that yet, so further messages are joined to it in place.
type joiner struct {
	link *Chain
	text *strings.Builder
	line int // where a line of text starts; the count of what is before it no longer changes
}

// join makes w part of the last message.
func (d *Draft) join(w *Message, j *joiner) {
	if last := d.chain; last != j.link {
		both := *last.Message
		both.Joins = slices.Clip(both.Joins)
		d.chain = last.Before.with(&both, last.tokens-last.Before.size())
		*j = joiner{link: d.chain, text: new(strings.Builder)}
		j.text.Grow(len(both.Content) + len(paragraphBreak) + len(w.Content))
		j.text.WriteString(both.Content)
	}
	link, both := d.chain, d.chain.Message
	if both.Role != Assistant {
		both.Joins = append(both.Joins, Join{len(both.Content), link.tokens - link.Before.size(), both.Images})
	}
	if both.Content != "" && w.Content != "" {
		j.text.WriteString(paragraphBreak)
	}
	j.text.WriteString(w.Content)
	j.line = lastLineStart(both.Content, j.line)
	link.tokens += d.counter.Text(j.text.String()[j.line:]) - d.counter.Text(both.Content[j.line:]) - d.counter.attachments(both)
	both.Content, both.Calls = j.text.String(), w.Calls
	both.AddImages(w)
	if both.Name != w.Name {
		both.Name = ""
	}
	link.tokens += d.counter.attachments(both)
	link.reasoning, link.hasReasoning = nil, link.Before != nil && link.Before.hasReasoning
}

// Paragraphs joins the texts that are not empty with blank lines.
func Paragraphs(texts ...string) string {
	kept := make([]string, 0, 4)
	for _, t := range texts {
		if t != "" {
			kept = append(kept, t)
		}
	}
	return strings.Join(kept, paragraphBreak)
}

// DateLine is how a date is shown to a model.
func DateLine(date string) string { return "[Date: " + date + "]" }

// portableID returns an id of exactly nine letters or digits.
func portableID(id string) string {
	const length = 9
	odd := func(r rune) bool { return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') }
	if len(id) == length && !strings.ContainsFunc(id, odd) {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:(length+1)/2])[:length]
}
