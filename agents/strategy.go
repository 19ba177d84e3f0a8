// Package agents owns the one agent loop, and what a strategy sees and may do
// in it. Every request takes the same path: prepare, validate, render, count,
// call, record.
package agents

import (
	"context"
	"slices"

	"ctxbench/agents/llm"
)

// A Strategy decides which part of the history the model sees. It holds
// configuration only, and is safe for concurrent use.
type Strategy interface {
	// Prepare runs before each request, scripted ones too.
	Prepare(ctx context.Context, t Thread, m Model) (Edit, error)
	// React runs after each reply of the model, never after a scripted one.
	// The reply is the last message of the view.
	React(ctx context.Context, t Thread, m Model) (Edit, error)
}

// Embeds reports whether a strategy says, with a method Embeds, that it will
// call Embed. A run that has no model for that is then refused before it starts.
func Embeds(s Strategy) bool {
	e, ok := s.(interface{ Embeds() bool })
	return ok && e.Embeds()
}

// OffersTools reports whether a strategy says, with a method OffersTools, that it will offer
// tools. A model that takes none then stops the run at the start, and not at the first such request.
func OffersTools(s Strategy) bool {
	o, ok := s.(interface{ OffersTools() bool })
	return ok && o.OffersTools()
}

// AsksAgain reports whether a strategy says, with a method AsksAgain, that it may withdraw a reply
// though it offered no tool. A proxy then holds back a streamed reply until React has seen it.
func AsksAgain(s Strategy) bool {
	a, ok := s.(interface{ AsksAgain() bool })
	return ok && a.AsksAgain()
}

// Stateful is a strategy that may hold state outside its memo, and then needs an instance for each episode.
type Stateful interface {
	Stateful() bool
	// ForEpisode is called only if Stateful is true. No request may be under way at the end.
	ForEpisode() (instance Strategy, end func())
}

// IsStateful reports whether a strategy can be played only through ForEpisode.
func IsStateful(s Strategy) bool {
	stateful, ok := s.(Stateful)
	return ok && stateful.Stateful()
}

// ForEpisode returns the strategy that plays one episode, and what ends it.
func ForEpisode(s Strategy) (instance Strategy, end func()) {
	if IsStateful(s) {
		return s.(Stateful).ForEpisode()
	}
	return s, func() {}
}

// Passive is the React of a strategy that only prepares. Embed it.
type Passive struct{}

// React changes nothing.
func (Passive) React(context.Context, Thread, Model) (Edit, error) { return Edit{}, nil }

// An Edit is what a strategy asks for. The zero Edit changes nothing.
type Edit struct {
	Splices []Splice // each applies to the view that the one before it left
	Memo    any      // if not nil, its JSON replaces the thread's memo

	// These hold for the request being prepared.
	Once    bool       // the splices do not last
	Lasting int        // with Once: this many of the first splices last all the same
	System  string     // follows the system prompt
	Tools   []llm.Tool // are offered; React answers their calls. The mock calls only those with a Role
	Note    string     // ends the last message

	Searched bool // the strategy looked for something that had left the view
	Again    bool // from React: ask the model again
}

// lasting returns how many of the splices last.
func (e Edit) lasting() int {
	if e.Once {
		return min(e.Lasting, len(e.Splices))
	}
	return len(e.Splices)
}

// A Splice replaces view[Start:End] with other messages. A summary among them
// that names no source gets the replaced messages as its sources.
type Splice struct {
	Start, End int
	With       []*llm.Message
	Why        string // a few words for the record
}

// Become returns the splices that turn one view into another: none if they are the same.
func Become(from, to []*llm.Message, why string) []Splice {
	start := CommonPrefix(from, to)
	end, toEnd := len(from), len(to)
	for end > start && toEnd > start && from[end-1] == to[toEnd-1] {
		end, toEnd = end-1, toEnd-1
	}
	if start == end && start == toEnd {
		return nil
	}
	return []Splice{{start, end, slices.Clone(to[start:toEnd]), why}}
}

// CommonPrefix returns how many first messages two views share.
func CommonPrefix(a, b []*llm.Message) int {
	n := min(len(a), len(b))
	if n == 0 || &a[0] == &b[0] {
		return n
	}
	for i, m := range a[:n] {
		if m != b[i] {
			return i
		}
	}
	return n
}

// Purpose is why a model is called.
type Purpose = llm.Purpose

// The purposes of an agent's calls. A strategy's own calls have one of the last three.
const (
	Turn      = llm.Turn
	Probe     = llm.Probe
	Decide    = llm.Decide
	Summarize = llm.Summarize
	Recall    = llm.Recall
)

// A Request is a strategy's own call to the model.
type Request struct {
	Purpose   Purpose
	System    string
	Messages  []*llm.Message // any valid view; the harness renders it
	Note      string
	Tools     []llm.Tool
	MaxTokens int // 0 is the run's cap on a reply

	// These tell the mock what the prompt is about. They are not sent.
	Material []*llm.Message // the messages that it quotes; nil is the thread's whole log
	Query    string         // what a Recall call looks for; "" is the thread's question
}

// A Model makes a strategy's own calls, which are metered and recorded. A call
// that fails ends the episode, whatever the strategy does with the error.
type Model interface {
	// Complete returns the reply as a message, and whether it was cut off at its cap. A refusal
	// to summarise counts as cut off, and an edit that holds its text is discarded.
	Complete(ctx context.Context, r Request) (reply *llm.Message, cutOff bool, err error)
	// Embed returns a vector for each text, all of one length, and read-only. A text
	// that the thread has embedded before costs nothing, and a long one is cut.
	// A blank one is not sent, and its vector is empty.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
	// Relay makes a library's call, for a reply or for vectors, with its own settings. Of the intent it reads the purpose.
	Relay(ctx context.Context, r llm.Request) (llm.Reply, error)
	// Wait runs a function whose time is not the strategy's own, such as waiting for a lock.
	Wait(f func())
}
