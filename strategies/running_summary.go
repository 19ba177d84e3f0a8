package strategies

import (
	"context"
	"slices"

	"ctxbench/agents"
	"ctxbench/agents/llm"
	"ctxbench/internal/options"
	"ctxbench/strategies/internal/views"
)

const minSummaryCap = 192

// A condenser keeps one running summary, for resum, acon and handoff.
type condenser struct {
	size      float64
	guideline string
}

type condenseMemo struct {
	backoff
	Wait int `json:"wait,omitempty"` // until the log has this length, only urgent summaries are made
	Seen int `json:"seen,omitempty"` // the log's length when acon last compressed observations
}

// allows reports whether a summary that is not urgent may be made now.
func (m condenseMemo) allows(t agents.Thread) bool {
	return len(t.Log) >= m.Wait && m.ready(len(t.Log))
}

func newCondenser(o *options.Set, guideline string) condenser {
	return condenser{
		size:      o.Float("size", 0.125, 0.001, 0.2, "the summary's cap as a share of the budget; at least 192 tokens"),
		guideline: promptOption(o, guideline),
	}
}

func promptOption(o *options.Set, guideline string) string {
	return o.File("prompt", guideline, "a file that replaces the guideline on what a summary keeps")
}

func (c condenser) cap(t agents.Thread) int {
	return inWindow(t, max(minSummaryCap, views.ShareOfBudget(t, c.size)))
}

// summarizerPrompt returns a summariser's system prompt, with the start of the task if there is one.
func summarizerPrompt(t agents.Thread, limit int) string {
	if t.Task == nil {
		return summarizerGuide
	}
	return llm.Paragraphs(summarizerGuide, "The assistant's task:\n"+t.Counter.Head(t.Task.Content, limit))
}

func runningSummary(m *llm.Message) bool {
	return m.Kind == llm.Summary && m.Instruction == summaryHeading
}

// condense extends an edit if a summary is due or urgent. All but the last tail messages
// become one summary. Pinned messages, and those in stay, are kept before it.
func (c condenser) condense(ctx context.Context, t agents.Thread, m agents.Model, edit agents.Edit, memo condenseMemo, due bool, tail int, stay []*llm.Message) (agents.Edit, error) {
	view := t.After(edit.Splices)
	head, rest := view[:len(view)-tail], view[len(view)-tail:]
	kept, old := views.Partition(head, func(m *llm.Message) bool { return t.Pinned(m) || slices.Contains(stay, m) })
	_, fresh := views.Partition(old, runningSummary)
	due = due && memo.allows(t) && views.EstimateTokens(t, fresh...) > c.cap(t)+framing // a summary of less might free nothing
	if t.Reason == agents.BeforeProbes {
		memo.Wait = len(t.Log) + 2 // so that a probe's question triggers no further summary
		edit.Memo = memo
	}
	if len(fresh) == 0 || !due && !t.Reason.Urgent() {
		return edit, nil
	}
	unanswered := func(m *llm.Message) bool { return m == t.Question && m == view[len(view)-1] }
	_, record := views.Partition(head, func(m *llm.Message) bool { return m == t.Task || unanswered(m) })
	text, err := summaryOf(t, summarizerPrompt(t, c.cap(t)), c.guideline, c.cap(t)).read(ctx, t, m, record)
	if text == "" {
		memo.backoff = memo.failed(t, retryAfter)
		edit.Memo = memo
		return edit, err
	}
	if memo.Failures > 0 {
		memo.backoff = backoff{}
		edit.Memo = memo
	}
	summary := &llm.Message{Role: llm.User, Kind: llm.Summary, Instruction: summaryHeading, Content: text, From: old}
	// A question whose answer is in the summary goes before it, or it would read as asked again.
	question, before := views.Partition(kept, func(m *llm.Message) bool { return m == t.Question && m != t.Task && m == head[len(head)-1] })
	return views.Extend(t, edit, slices.Concat(before, []*llm.Message{summary}, question, rest), "summarised the history"), nil
}
