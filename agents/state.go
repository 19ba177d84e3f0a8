package agents

import (
	"encoding/json"
	"slices"

	"ctxbench/agents/llm"
)

// state is a conversation at one moment. Copies share their slices' memory, so
// a copy is clipped before it grows.
type state struct {
	log, view      []*llm.Message
	drafts         []llm.Draft // drafts[i] renders view[:i]
	memo           json.RawMessage
	task, question *llm.Message
}

func (s state) clipped() state {
	s.log, s.view, s.drafts = slices.Clip(s.log), slices.Clip(s.view), slices.Clip(s.drafts)
	return s
}

func (s *state) draft() llm.Draft { return s.drafts[len(s.view)] }

// render renders any messages. A prefix that they share with the view costs
// nothing, here or in the journal.
func (s *state) render(messages []*llm.Message) llm.Draft {
	same := CommonPrefix(messages, s.view)
	return s.drafts[same].Add(messages[same:]...)
}

func (s *state) add(m *llm.Message) {
	s.drafts = append(s.drafts, s.draft().Add(m))
	s.log, s.view = append(s.log, m), append(s.view, m)
	if m.FromPerson() {
		s.question = m
	}
	if m.Kind == llm.Task {
		s.task = m
	}
}

// spliced returns the state with its view edited.
func (s state) spliced(splices []Splice) state {
	if len(splices) == 0 {
		return s
	}
	view, same := splice(s.view, splices)
	s.view, s.drafts = view, append(make([]llm.Draft, 0, len(view)+4), s.drafts[:same+1]...)
	for i := same; i < len(view); i++ {
		s.drafts = append(s.drafts, s.drafts[i].Add(view[i]))
	}
	return s
}

// history is the state, and the earlier ones that a person can go back to.
type history struct {
	state
	beforeTurn, beforeReply state
	discards, edits         int
}

func newHistory(counter *llm.Counter) history {
	empty := state{drafts: []llm.Draft{counter.Draft()}}
	return history{state: empty, beforeTurn: empty, beforeReply: empty}
}

func (h *history) apply(event Event) {
	switch e := event.(type) {
	case Heard:
		if e.Message.FromPerson() {
			h.beforeTurn = h.state
		}
		h.add(e.Message)
		if e.Message.Role != llm.Assistant {
			h.beforeReply = h.state
		}
	case Said:
		h.add(e.Message)
	case Edited:
		h.edits++
		if !e.Once {
			h.state = h.spliced(e.Splices)
		}
		if e.Memo != nil {
			h.memo = e.Memo
		}
	case Discarded:
		h.state = h.beforeReply.clipped()
		if e.Turn {
			h.state = h.beforeTurn.clipped()
		}
		if e.All {
			h.state = state{drafts: h.drafts[:1:1]}
			h.beforeTurn, h.beforeReply = h.state, h.state
		}
		h.discards++
	}
}
