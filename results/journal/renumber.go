package journal

import (
	"crypto/sha256"
	"encoding/json"
	"slices"

	"ctxbench/agents/llm"
)

// An origin is a journal that a merge copies from.
type origin struct {
	*File
	source Source
	ids    map[int]int        // its messages' numbers in the merged file
	seen   map[messageKey]int // how many messages with such contents it has given
}

// A messageKey identifies a message of a view. Episodes share equal messages, as they
// share their scenario's. Two equal ones within an episode stay separate.
type messageKey struct {
	contents [sha256.Size]byte
	nth      int
}

// copy writes an attempt with the numbers of the merged file.
func (m *merger) copy(t *rawAttempt) {
	w, calls := m.w, map[int]int{}
	w.write(record{Start: &t.attempt})
	w.count.episodes++
	for _, e := range t.events {
		e.Episode, e.Heard, e.Said = w.count.episodes, m.message(t.from, e.Heard), m.message(t.from, e.Said)
		switch {
		case e.Call != nil:
			m.renumberCall(t.from, e.Call, calls)
			w.count.calls++
			calls[t.calls[len(calls)]] = w.count.calls
		case e.Verdict != nil:
			e.Verdict.Call = calls[e.Verdict.Call]
		case e.Edit != nil:
			for i, s := range e.Edit.Splices {
				e.Edit.Splices[i].With = m.messages(t.from, s.With)
			}
		case e.Use != nil:
			e.Use.Result = m.message(t.from, e.Use.Result)
		case e.Answer != nil && e.Answer.Doubt != nil:
			e.Answer.Doubt.Summaries = m.messages(t.from, e.Answer.Doubt.Summaries)
		}
		w.write(record{Event: e})
	}
}

func (m *merger) renumberCall(from *origin, c *Call, calls map[int]int) {
	r := &c.Request
	r.System, r.Tools, r.Base = m.message(from, r.System), m.w.internTools(from.Tools(*r)), calls[r.Base]
	r.Add, c.Reply = m.messages(from, r.Add), m.message(from, c.Reply)
	for i, line := range c.Vectors {
		c.Vectors[i] = m.w.line(from.lines[line])
	}
	if c.Verdict != nil { // it came with a replay, and names a call of another attempt
		c.Verdict.Call = 0
	}
}

func (m *merger) messages(from *origin, ids []int) []int {
	ids = slices.Clone(ids)
	for i, id := range ids {
		ids[i] = m.message(from, id)
	}
	return ids
}

func (m *merger) message(from *origin, id int) int {
	if id == 0 {
		return 0
	}
	if from.tokens[id] == 0 {
		return m.view(from, from.Message(id))
	}
	if from.ids[id] == 0 {
		from.ids[id] = m.w.intern(from.Message(id))
	}
	return from.ids[id]
}

func (m *merger) view(from *origin, message *llm.Message) int {
	if id, ok := m.w.known.get(message); ok {
		return id
	}
	var sources []int
	for _, source := range message.From {
		sources = append(sources, m.view(from, source))
	}
	bare := *message
	bare.From = nil
	data, _ := json.Marshal([]any{&bare, sources}) // plain data
	alike := messageKey{contents: sha256.Sum256(data)}
	key := messageKey{alike.contents, from.seen[alike]}
	from.seen[alike]++
	if m.views[key] == 0 {
		m.views[key] = m.w.identify(message)
	}
	m.w.known.set(message, m.views[key])
	return m.views[key]
}
