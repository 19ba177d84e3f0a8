package agents

import (
	"encoding/json"
	"slices"

	"ctxbench/agents/llm"
)

// Reason is why a strategy is asked to prepare.
type Reason string

// The reasons.
const (
	ForTurn      Reason = "turn"          // a request follows
	BeforeProbes Reason = "before-probes" // questions follow, each on a fork
	ForCompact   Reason = "compact"       // the person asked for a compaction
	ForOverflow  Reason = "overflow"      // the last request did not fit the window
)

// Urgent reports whether a strategy should compact now, however small the view.
func (r Reason) Urgent() bool { return r == ForCompact || r == ForOverflow }

// A Thread is what a strategy sees of a conversation. It is read-only.
type Thread struct {
	Log  []*llm.Message  // every message of the conversation so far
	View []*llm.Message  // what the model would see now, after the system prompt
	Memo json.RawMessage // the strategy's own state, as its last Edit left it

	Task     *llm.Message // of a tool loop, or nil. It must stay in the view
	Question *llm.Message // the newest message from a person, or nil. It must stay too

	Budget int // 0 for a strategy that ignores it
	Window int // 0 if it is not known
	// ReadingWindow is that of the model which takes Summarize and Recall calls.
	ReadingWindow int
	Counter       *llm.Counter
	HasEmbedder   bool // an embedding model was named
	Reason        Reason
	Scripted      bool // the reply will come from the scenario, not from the model
	Forked        bool // nothing that happens here becomes part of the conversation
	Follows       bool // in a Chain, another strategy has prepared the view

	system     string
	note       string // of the strategies before this one, in a Chain
	tools      []llm.Tool
	room       int
	drafts     []llm.Draft
	reasoning  llm.ReasoningRule
	caches     caches
	renderings *renderings
}

// renderings are what a thread has cached of its edits. The last is often the one that the strategy returns.
type renderings struct {
	runs  llm.RenderCache // nil unless the strategy asked for it
	base  *llm.Draft
	added []*llm.Message
	last  llm.Draft
}

// CacheRenderings speeds up the sizing of many edits that differ little. After it, the
// strategy must use the thread from one goroutine, and not change a message that it has sized.
func (t Thread) CacheRenderings() { t.renderings.runs = make(llm.RenderCache, 200) }

// render returns the view after splices, and its rendering.
func (t Thread) render(splices []Splice) ([]*llm.Message, llm.Draft) {
	view, same := splice(t.View, splices)
	base, added, r := &t.drafts[same], view[same:], t.renderings
	if r.runs == nil || len(added) == 0 {
		return view, base.Add(added...)
	}
	if r.base != base || !slices.Equal(r.added, added) {
		r.base, r.added, r.last = base, added, r.runs.Add(*base, added)
	}
	return view, r.last
}

// System returns the scenario's system prompt, which comes before every view.
func (t Thread) System() string { return t.system }

// HasTools reports whether the agent has tools.
func (t Thread) HasTools() bool { return len(t.tools) > 0 }

// Pinned reports whether m must stay in the view.
func (t Thread) Pinned(m *llm.Message) bool { return m == t.Task || m == t.Question }

// Size returns the tokens of the request that an edit would give, with the reasoning that would go back. Before
// probes it includes room for the longest question.
func (t Thread) Size(e Edit) int {
	view, draft := t.render(e.Splices)
	if t.room > 0 && len(view) > 0 && view[len(view)-1].Role == llm.ToolResult {
		draft = draft.Add(&llm.Message{Role: llm.User}) // a question here brings a filler with it
	}
	p, _ := draft.Finish(llm.Paragraphs(t.system, e.System), llm.Paragraphs(t.note, e.Note), slices.Concat(t.tools, e.Tools))
	return p.WithReasoning(t.reasoning).Tokens + t.room
}

// Request returns the request that an edit would give, as a call of the strategy's own.
func (t Thread) Request(p Purpose, e Edit) Request {
	return Request{
		Purpose: p, System: llm.Paragraphs(t.system, e.System), Messages: t.After(e.Splices),
		Note: llm.Paragraphs(t.note, e.Note), Tools: slices.Concat(t.tools, e.Tools),
	}
}

// After returns the view that splices would leave.
func (t Thread) After(splices []Splice) []*llm.Message {
	view, _ := splice(t.View, splices)
	return view
}

// with returns the thread as a further strategy sees it after an edit.
func (t Thread) with(e Edit) Thread {
	s := state{view: t.View, drafts: t.drafts}.spliced(e.Splices).clipped()
	t.View, t.drafts, t.Follows, t.renderings = s.view, s.drafts, true, new(renderings)
	t.system, t.note, t.tools = llm.Paragraphs(t.system, e.System), llm.Paragraphs(t.note, e.Note), slices.Concat(t.tools, e.Tools)
	return t
}

// ReadMemo reads the memo into v, which stays as it is if there is none.
func (t Thread) ReadMemo(v any) error {
	if t.Memo == nil {
		return nil
	}
	return json.Unmarshal(t.Memo, v)
}

// splice returns a view after splices, and how many of its first messages they left alone.
func splice(view []*llm.Message, splices []Splice) (after []*llm.Message, same int) {
	same = len(view)
	for _, s := range splices {
		view = slices.Concat(view[:s.Start], s.With, view[s.End:])
		same = min(same, s.Start)
	}
	return view, same
}
