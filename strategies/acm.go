package strategies

import (
	"context"
	"fmt"
	"slices"

	"ctxbench/agents"
	"ctxbench/agents/llm"
	"ctxbench/internal/options"
	"ctxbench/strategies/internal/views"
)

const (
	paperWindow = 131072 // the caps are given for this many tokens, and scale with the budget
	fullPercent = 95
)

// acm is Agentic Context Management (arXiv 2607.23809): the agent decides when
// to compress, with the tools in acm_tools.go.
type acm struct {
	query, force          bool
	summaryCap, answerCap int
	every                 float64
	keeps                 string
}

type acmMemo struct {
	backoff      // delays orders and decide calls, never a live agent's own call
	Size    int  `json:"size"`              // the request's, when the agent last had the chance to act
	Ordered bool `json:"ordered,omitempty"` // that chance was an order to compress
}

func newACM(o *options.Set) agents.Strategy {
	return acm{
		query:      o.Bool("query", true, "offer query_memory"),
		force:      o.Bool("force", false, "order a compression at 95% of the budget"),
		summaryCap: o.Int("summary", 4096, 1, paperWindow, "most tokens in a summary at a budget of 128k; scaled to the budget, at least 192"),
		answerCap:  o.Int("answer", 2048, 1, paperWindow, "most tokens from query_memory, scaled likewise, at least 128"),
		every:      o.Float("decide", 0.1, 0.001, 1, "in a scripted history, let the agent act after this share of the budget is new"),
		keeps:      promptOption(o, acmKeeps),
	}
}

func (a acm) Prepare(ctx context.Context, t agents.Thread, m agents.Model) (agents.Edit, error) {
	var memo acmMemo
	if err := t.ReadMemo(&memo); err != nil {
		return agents.Edit{}, err
	}
	edit := a.offer(t, agents.Edit{})
	size := t.Size(edit)
	grown := float64(size-memo.Size) >= a.every*float64(t.Budget)

	var caller *llm.Message
	archive, _ := split(t, t.View)
	ready := memo.ready(len(t.Log))
	ordered := t.Reason.Urgent() || ready && (grown || !memo.Ordered) && a.forced(t, size, archive)
	switch {
	case len(archive) == 0:
		return edit, nil
	case ordered:
		caller = &llm.Message{Role: llm.Assistant, Calls: []llm.ToolCall{{ID: fmt.Sprint("ordered-", len(t.Log), "-", len(summaries(t.View))), Name: manageContext.Name}}}
	case t.Scripted && grown && ready || t.Reason == agents.BeforeProbes:
		reply, _, err := m.Complete(ctx, t.Request(agents.Decide, edit))
		if err != nil {
			return edit, err
		}
		caller = &llm.Message{Role: llm.Assistant, Calls: slices.DeleteFunc(reply.Calls, func(c llm.ToolCall) bool { return !a.owns(c) })}
	default:
		return edit, nil
	}

	view, err := a.answer(ctx, t, m, append(t.View, caller))
	if err != nil {
		return edit, err
	}
	// The agent does not get to read an error here, so calls that all failed leave no trace.
	if slices.ContainsFunc(view[len(view)-len(caller.Calls):], func(m *llm.Message) bool { return m.Kind != llm.Observation }) {
		edit = a.offer(t, a.edit(t, view))
	}
	if compressed(t, view) {
		memo.backoff = backoff{}
	} else if slices.ContainsFunc(caller.Calls, func(c llm.ToolCall) bool { return c.Name == manageContext.Name }) {
		memo.backoff = memo.failed(t, retryAfter)
	}
	edit.Memo = acmMemo{memo.backoff, t.Size(edit), ordered}
	return edit, nil
}

// forced reports whether to order a compression. It waits for a range that even
// the longest summary would shrink, and for the agent to read what it looked up.
func (a acm) forced(t agents.Thread, size int, archive []*llm.Message) bool {
	if !a.force || 100*size < fullPercent*t.Budget || slices.ContainsFunc(lastResults(t.View), views.OfKind(llm.Recalled)) {
		return false
	}
	tokens := 0
	for _, m := range archive {
		tokens += t.Counter.Completion(m)
	}
	return tokens > overrun*a.summaryLimit(t)+framing
}

func (a acm) React(ctx context.Context, t agents.Thread, m agents.Model) (agents.Edit, error) {
	if !slices.ContainsFunc(t.View[len(t.View)-1].Calls, a.owns) {
		return agents.Edit{}, nil
	}
	var memo acmMemo
	if err := t.ReadMemo(&memo); err != nil {
		return agents.Edit{}, err
	}
	view, err := a.answer(ctx, t, m, t.View)
	if compressed(t, view) {
		memo.backoff = backoff{}
	}
	edit := a.offer(t, a.edit(t, view))
	edit.Memo = acmMemo{backoff: memo.backoff, Size: t.Size(edit)}
	return edit, err
}

// compressed reports whether a view has a summary more than the thread's.
func compressed(t agents.Thread, view []*llm.Message) bool {
	return len(summaries(view)) > len(summaries(t.View))
}

func (acm) OffersTools() bool { return true }

// guide returns the system prompt and the tools.
func (a acm) guide(budget int) (string, []llm.Tool) {
	system := fmt.Sprintf(acmGuide, budget)
	if a.query {
		return system + queryGuide, []llm.Tool{manageContext, queryMemory}
	}
	return system, []llm.Tool{manageContext}
}

// ACMTraits say how acm would treat a history that was played without it.
type ACMTraits struct {
	Forced      bool // it orders compressions of its own
	AddedTokens int  // at most what its guide and tools add to a request
	FullPercent int  // of the window, from which it orders the final answer
}

// TraitsOfACM returns a strategy's traits at a budget, if it is acm.
func TraitsOfACM(s agents.Strategy, c *llm.Counter, budget int) (ACMTraits, bool) {
	a, ok := s.(acm)
	if !ok {
		return ACMTraits{}, false
	}
	system, tools := a.guide(budget)
	added, _ := c.Draft().Finish(system, "", tools) // only its size is wanted
	return ACMTraits{a.force, added.Tokens, fullPercent}, true
}

// offer adds the system prompt, the tools and the size of the context to an edit.
func (a acm) offer(t agents.Thread, e agents.Edit) agents.Edit {
	e.System, e.Tools = a.guide(t.Budget)
	size := t.Size(e)
	e.Note = fmt.Sprintf("[CURRENT CONTEXT TOKEN: %d]", size)
	working := t.Task != nil && t.Task == t.Question && t.Reason == agents.ForTurn && !t.Scripted
	if working && t.Window > 0 && 100*size >= fullPercent*t.Window {
		e.Note = llm.Paragraphs(finalAnswer, e.Note)
	}
	return e
}

// edit leads to a view that ends with the results of memory calls.
func (a acm) edit(t agents.Thread, view []*llm.Message) agents.Edit {
	e, why := agents.Edit{}, "answered a memory call"
	for _, m := range lastResults(view) {
		e.Searched = e.Searched || m.Kind == llm.Recalled
		if m.Kind == llm.Summary {
			why = fmt.Sprintf("manage_context made summary %d", len(summaries(view)))
		}
	}
	return views.Extend(t, e, view, why)
}

// lastResults returns the tool results that end a view.
func lastResults(view []*llm.Message) []*llm.Message {
	i := len(view)
	for i > 0 && view[i-1].Role == llm.ToolResult {
		i--
	}
	return view[i:]
}

// split parts a view into what manage_context would archive, and what would stay:
// the task, the current question, and its own earlier calls with their results.
func split(t agents.Thread, view []*llm.Message) (archive, kept []*llm.Message) {
	for start := 0; start < len(view); {
		end := start + 1
		for end < len(view) && view[end].Role == llm.ToolResult {
			end++
		}
		if step := view[start:end]; t.Pinned(step[0]) || slices.ContainsFunc(step, views.OfKind(llm.Summary)) {
			kept = append(kept, step...)
		} else {
			archive = append(archive, step...)
		}
		start = end
	}
	return archive, kept
}

// summaries returns the summaries in order. They never leave the view, so
// summary N is the Nth, and its sources are archive N.
func summaries(view []*llm.Message) []*llm.Message {
	found, _ := views.Partition(view, views.OfKind(llm.Summary))
	return found
}
