package agents

import (
	"context"
	"encoding/json"

	"ctxbench/agents/llm"
)

// A Host sends one thread's requests and records what happens in it.
type Host interface {
	// Call records a request. Unless it is scripted, it gets the model's reply.
	Call(ctx context.Context, c Call) (llm.Reply, error)
	// Embed is Model's Embed.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
	Record(e Event)
}

// A Call is a request that has been validated, rendered and counted.
type Call struct {
	Purpose   Purpose
	Prompt    llm.Prompt
	MaxTokens int          // 0 is the run's cap on a reply
	Scripted  *llm.Message // the scenario's reply; nothing is sent
	View      []*llm.Message
	Note      string
	Discards  int        // how many replies the person has thrown away; it varies the seed
	Intent    llm.Intent // without Purpose and ReplyCap, which the host sets

	// A library's call may have the purpose Embed: each message of its prompt is then a text.
	Library    *llm.Library
	Dimensions int // of the vectors; 0 is any
}

// Embedding returns the request of a call whose purpose is Embed.
func (c Call) Embedding() llm.Request {
	return llm.Request{Embed: true, Messages: c.Prompt.Messages(), Tokens: c.Prompt.Tokens, Dimensions: c.Dimensions, Library: c.Library, Intent: c.Intent}
}

// An Event is one of Heard, Said, Edited and Discarded. An agent's state
// follows from its events and from nothing else.
type Event interface{ event() }

// Heard is a message from the scenario: a person's, an observation or a scripted reply.
type Heard struct{ Message *llm.Message }

// Said is a reply of the model, or the result of a call of its that the strategy did not answer.
type Said struct{ Message *llm.Message }

// Edited is a strategy's edit that passed validation.
type Edited struct {
	Splices  []Splice
	Memo     json.RawMessage // nil if unchanged
	Once     bool
	Searched bool
	Reason   Reason
	// Views are the view before each splice, and then the view after the last.
	Views [][]*llm.Message
	// Compaction marks a lasting edit that took conversation out of the view.
	Compaction bool
	// Before and After are the request's size without the splices and with them.
	Before, After int
}

// Replaced returns the messages that the ith splice replaced. A splice may have put some of them back.
func (e Edited) Replaced(i int) []*llm.Message {
	return e.Views[i][e.Splices[i].Start:e.Splices[i].End]
}

// Removes returns a test of whether a replaced message has left the view.
func (e Edited) Removes() func(*llm.Message) bool {
	var kept map[*llm.Message]bool
	return func(m *llm.Message) bool {
		if kept == nil {
			view := e.Views[len(e.Splices)]
			kept = make(map[*llm.Message]bool, len(view))
			for _, m := range view {
				kept[m] = true
			}
		}
		return !kept[m]
	}
}

// Discarded is the person throwing away the last reply or the whole last turn, or the agent its whole history.
type Discarded struct{ Turn, All bool }

func (Heard) event()     {}
func (Said) event()      {}
func (Edited) event()    {}
func (Discarded) event() {}
