// Package llm owns what a model sees and says: messages, their token counts,
// the portable shape of a request, and the Model interface.
package llm

import (
	"encoding/json"
	"image"
)

// Role is who speaks, as a chat API names it.
type Role string

// The roles.
const (
	System     Role = "system"
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// Kind is what a message is, where its role does not tell.
type Kind string

// The kinds. An ordinary message has none.
const (
	Task        Kind = "task"        // the user message that a whole tool loop serves
	Observation Kind = "observation" // what a tool or environment returned, in any role
	Summary     Kind = "summary"     // other words for the messages in From
	Recalled    Kind = "recalled"    // text brought back from an archive
)

// A Message is immutable once it is in a thread, and is known by its address.
// Episodes share messages, so make a changed copy with Rewrite.
type Message struct {
	Role    Role
	Content string
	Name    string
	Calls   []ToolCall // of an assistant message
	CallID  string     // of a tool result

	// Of a live model's reply, for its provider.
	Reasoning *Reasoning `json:",omitempty"` // in a rendered message, only if it is sent
	Phase     string     `json:",omitempty"` // OpenAI's label: commentary or final_answer

	Kind        Kind
	Date        string     // when it was said, if known; shown wherever the date changes
	Instruction string     // a heading or an instruction, shown before Content; it is not conversation
	From        []*Message // the messages that a strategy made this one from

	Parts  []Part `json:",omitempty"` // shown before Content, and kept apart so that a strategy can leave them out
	Images int    `json:",omitempty"` // each counts as ImageTokens; none is ever sent

	ImageSizes []image.Point `json:"-"` // in pixels; see ImageSize
	Documents  []string      `json:"-"` // the ids of those that a live tool's result shows
	Joins      []Join        `json:"-"` // of a rendered message
}

// A Join is a place in a rendered message where another text was joined on. It holds the size of the message before that.
type Join struct {
	Bytes  int `json:"bytes"` // of Content
	Tokens int `json:"tokens"`
	Images int `json:"images,omitempty"`
}

// Consistent reports whether m's joins and image sizes fit the rest of it.
func (m *Message) Consistent() bool {
	var last Join
	for _, j := range m.Joins {
		if j.Bytes < last.Bytes || j.Images < last.Images {
			return false
		}
		last = j
	}
	return last.Bytes <= len(m.Content) && max(last.Images, len(m.ImageSizes)) <= m.Images
}

// Segments splits Content at its joins. A cache mark can end any segment.
func (m *Message) Segments() []string {
	segments := make([]string, len(m.Joins)+1)
	for i := range segments {
		segments[i] = m.Segment(i)
	}
	return segments
}

// Segment returns the ith of Segments.
func (m *Message) Segment(i int) string {
	text := m.Content
	if i < len(m.Joins) {
		text = text[:m.Joins[i].Bytes]
	}
	if i > 0 {
		text = text[m.Joins[i-1].Bytes:]
	}
	return text
}

// A Part is text of a recorded message that is not what its speaker said.
type Part struct {
	Type PartType
	Text string
}

// PartType is what a part is.
type PartType string

// The types of part.
const (
	Thinking   PartType = "thinking"
	ToolOutput PartType = "tool-output" // a result that a log keeps inside the reply
	References PartType = "references"
)

// Texts returns the text of m's parts, and then its content.
func (m *Message) Texts() []string {
	texts := make([]string, 0, len(m.Parts)+1)
	for _, p := range m.Parts {
		texts = append(texts, p.Text)
	}
	return append(texts, m.Content)
}

// Text returns all of m's text, as a model is shown it.
func (m *Message) Text() string {
	if len(m.Parts) == 0 {
		return m.Content
	}
	return Paragraphs(m.Texts()...)
}

// A ToolCall asks for one tool to be run.
type ToolCall struct {
	ID        string
	Name      string
	Arguments string // JSON, as the model wrote it
	Extra     string // JSON that the provider attached and wants back, such as a thought signature
}

// A Tool is a function that a model may call.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"` // a JSON Schema, without white space
	Role        ToolRole        `json:"-"`
}

// NoParameters is the schema of a tool that takes no arguments.
const NoParameters = `{"type":"object","properties":{}}`

// Schema returns the tool's parameters, which are never empty.
func (t Tool) Schema() json.RawMessage {
	if len(t.Parameters) == 0 {
		return json.RawMessage(NoParameters)
	}
	return t.Parameters
}

// FromPerson reports whether a person wrote m, and not a tool or a strategy.
func (m *Message) FromPerson() bool {
	return m.Role == User && (m.Kind == "" || m.Kind == Task)
}

// Rewrite returns a replacement for m with other content, and no image.
func (m *Message) Rewrite(content string) *Message {
	c := *m
	c.Content, c.Images, c.ImageSizes, c.From = content, 0, nil, []*Message{m}
	return &c
}

// SentArguments returns the arguments as they go back to a model. Invalid JSON, such as a
// cut-off reply leaves, becomes {}, since servers refuse a history that holds it.
func (c ToolCall) SentArguments() string {
	if !json.Valid([]byte(c.Arguments)) {
		return "{}"
	}
	return c.Arguments
}

// Result returns the observation that answers a call.
func (c ToolCall) Result(content string) *Message {
	return &Message{Role: ToolResult, Kind: Observation, CallID: c.ID, Content: content}
}

// Bytes returns the length of m's texts and of its calls' arguments.
func (m *Message) Bytes() (n int) {
	for _, text := range m.Texts() {
		n += len(text)
	}
	for _, call := range m.Calls {
		n += len(call.Arguments)
	}
	return n
}
