// Package pager is a strategy that treats the prompt as memory and the log as disk.
//
// The view only grows until it is full, which keeps the prompt cache valid. Then most of it is
// evicted at once, and a digest of exact text stays: the working set of a tool loop. A person's
// message, or the agent's tool call, recalls the evicted text that best matches it. No chat model is called.
package pager

import (
	"context"
	"slices"

	"ctxbench/agents"
	"ctxbench/agents/llm"
	"ctxbench/internal/options"
	"ctxbench/strategies/internal/views"
)

// bridge separates the task from the digest. Without it they would be rendered as
// one message, and each new digest would evict the task from the prompt cache.
var bridge = &llm.Message{Role: llm.Assistant, Kind: llm.Recalled, Content: "(Earlier steps are left out.)"}

// The options recent and digest are shares of the room: the budget less the pinned messages.
type pager struct {
	recent, digest, cutoff float64
	recall                 string
	tool                   bool
}

// New returns the strategy with its options.
func New(o *options.Set) agents.Strategy {
	return pager{
		recent: o.Float("recent", 0.2, 0, 0.4, "share of the free budget that the newest turns keep at an eviction; halved at a recall"),
		digest: o.Float("digest", 0.5, 0, 0.8, "share of the free budget for the working set of a tool loop"),
		recall: o.Choice("recall", []string{"questions", "always", "never"}, "which of a person's messages may fill the budget with recalled text"),
		cutoff: o.Float("cutoff", 0.1, 0, 1, "recall only passages that score at least this share of the best; 0 fills the budget"),
		tool:   o.Bool("tool", true, "offer recall_earlier to an agent that has tools, once something is evicted"),
	}
}

func (p pager) Prepare(ctx context.Context, t agents.Thread, m agents.Model) (agents.Edit, error) {
	var edit agents.Edit
	if i := slices.IndexFunc(t.View, func(m *llm.Message) bool { return m.Instruction == recallHeading }); i >= 0 {
		edit.Splices = []agents.Splice{{Start: i, End: i + 1, Why: "put recalled text back"}}
	}
	if !slices.Equal(t.Log, t.View) {
		edit.Tools = p.tools(t)
	}
	size, limit := t.Size(edit), t.Budget
	if t.Reason == agents.ForOverflow {
		limit = min(limit, size/2)
	}
	if size > limit || t.Reason.Urgent() {
		edit = p.evict(t, edit, limit)
	}
	switch {
	case p.recall == "never" || slices.Equal(t.Log, t.After(edit.Splices)):
	case t.Reason == agents.ForTurn && len(t.View) > 0 && t.View[len(t.View)-1] == t.Question:
		return p.addRecalled(ctx, t, m, edit)
	case t.Reason == agents.BeforeProbes: // index and embed the history once, and not for each probe
		if x := indexOf(t, t.Log); t.HasEmbedder {
			_, err := m.Embed(ctx, x.allTexts())
			return edit, err
		}
	}
	return edit, nil
}

// evict reduces the view to the pinned messages, a digest and the newest turns.
func (p pager) evict(t agents.Thread, e agents.Edit, limit int) agents.Edit {
	const why = "paged out the oldest turns"
	minimal := views.Extend(t, e, views.From(t, len(t.View)), why)
	minimal.Tools = p.tools(t)
	room := limit - t.Size(minimal)
	head, tail := p.split(t, t.After(e.Splices), room)
	pinned, evicted := views.Partition(head, t.Pinned)
	if t.Size(e) <= limit && !slices.ContainsFunc(evicted, func(m *llm.Message) bool { return !isDigest(m) }) {
		return e
	}
	e.Tools = minimal.Tools
	pinnedTail, freeTail := views.Partition(tail, t.Pinned)
	digest := workingSet(t, slices.Concat(pinned, tail), p.digestRoom(room, views.EstimateTokens(t, freeTail...)))
	if len(digest) > 0 && len(pinned) > 0 {
		digest = slices.Insert(digest, 0, bridge)
	}
	for _, view := range [][]*llm.Message{
		slices.Concat(pinned, digest, tail),
		slices.Concat(pinned, tail),
		slices.Concat(pinned, digest, pinnedTail), // the newest step is too long even without its observations
	} {
		if edit := views.CutObservations(t, views.Extend(t, e, view, why), limit); t.Size(edit) <= limit {
			return edit
		}
	}
	if room >= 0 {
		return minimal
	}
	return views.CutObservations(t, views.Extend(t, e, slices.Concat(pinned, tail), why), limit)
}

// digestRoom returns the tokens for a digest: its own share, and what the newest turns leave of theirs.
// Newest turns that pass their share take from it, but leave it half while they fit beside that.
func (p pager) digestRoom(room, tail int) int {
	const most = 0.9 // of the room, so that the next step seldom evicts again
	if p.digest == 0 {
		return 0
	}
	both := int(min(p.recent+p.digest, most) * float64(room))
	return max(both-tail, int(min(p.digest/2*float64(room), most*float64(room-tail))))
}

// split divides a view before the newest turns that fit their share of the room,
// or before the last turn if none does. A digest is always in the head.
func (p pager) split(t agents.Thread, view []*llm.Message, room int) (head, tail []*llm.Message) {
	t.View = view
	start, used := len(view), 0
	for at := range views.NewestStarts(t) {
		if slices.ContainsFunc(view[at:start], isDigest) {
			break
		}
		for _, m := range view[at:start] {
			if !t.Pinned(m) {
				used += t.Counter.Message(m)
			}
		}
		if start < len(view) && used > int(p.recent*float64(room)) {
			break
		}
		start = at
	}
	return view[:start], view[start:]
}

func isDigest(m *llm.Message) bool { return m == bridge || m.Instruction == digestHeading }
