package strategies

import (
	"context"
	"slices"

	"ctxbench/agents"
	"ctxbench/agents/llm"
	"ctxbench/internal/options"
	"ctxbench/strategies/internal/views"
)

const (
	summarizerGuide  = "You condense the record of a conversation for an assistant that will continue it without the original."
	summaryGuideline = "Keep facts, decisions and standing instructions, with names, dates and numbers exact. Where something changed, give its latest value."
	summaryHeading   = "Summary of the earlier conversation:"
)

// pruneSummarize prunes, and then summarises the oldest half of a view that has
// too many messages. It comes from a coding assistant's design.
type pruneSummarize struct {
	agents.Passive
	pruner
	threshold, cap int
	guideline      string
}

// pruneMemo is the memo of prune-summarize and of archive-recall.
type pruneMemo struct {
	backoff
	Recalled int `json:"recalled,omitempty"` // the log's length at the last search
}

func newPruneSummarize(o *options.Set) agents.Strategy { return pruneSummarizeOf(o) }

func pruneSummarizeOf(o *options.Set) pruneSummarize {
	return pruneSummarize{
		threshold: o.Int("threshold", 10, 4, 1<<20, "summarise when more messages than this follow the system prompt"),
		cap:       o.Int("summary", 512, 16, 1<<17, "most tokens in the summary"),
		guideline: promptOption(o, summaryGuideline),
		pruner:    newPruner(o),
	}
}

func (p pruneSummarize) Prepare(ctx context.Context, t agents.Thread, m agents.Model) (agents.Edit, error) {
	return p.extend(ctx, t, m, agents.Edit{})
}

// extend prunes and summarises the view that an edit leaves.
func (p pruneSummarize) extend(ctx context.Context, t agents.Thread, m agents.Model, edit agents.Edit) (agents.Edit, error) {
	edit.System = pruneGuide
	view := p.prune(t, t.After(edit.Splices))
	edit = views.Extend(t, edit, view, "pruned")

	var memo pruneMemo
	if err := t.ReadMemo(&memo); err != nil {
		return edit, err
	}
	for urgent := t.Reason.Urgent(); urgent || p.due(t, view, memo); urgent = false {
		half := oldestHalf(view)
		pinned, old := views.Partition(view[:half], t.Pinned)
		if len(old) == 0 || len(old) == 1 && (old[0].Kind == llm.Summary || !urgent) {
			break // it would free nothing
		}
		summary, err := summaryOf(t, summarizerGuide, p.guideline, p.cap).read(ctx, t, m, old)
		if summary == "" {
			memo.backoff = memo.failed(t, p.threshold/2)
			edit.Memo = memo
			return edit, err
		}
		if memo.Failures > 0 {
			memo.backoff = backoff{}
			edit.Memo = memo
		}
		task, question := views.Partition(pinned, views.OfKind(llm.Task))
		message := &llm.Message{Role: llm.User, Kind: llm.Summary, Instruction: summaryHeading, Content: summary, From: old}
		view = slices.Concat(task, []*llm.Message{message}, question, view[half:])
		edit = views.Extend(t, edit, view, "summarised the oldest half")
	}
	return edit, nil
}

// due reports whether a view has too many messages. Recalled text does not
// count, or a recall would trigger a summary.
func (p pruneSummarize) due(t agents.Thread, view []*llm.Message, memo pruneMemo) bool {
	_, counted := views.Partition(view, views.OfKind(llm.Recalled))
	coming := 0
	if t.Reason == agents.BeforeProbes {
		coming = 1 // the question
	}
	return len(counted)+coming > p.threshold && memo.ready(len(t.Log)+coming)
}

// oldestHalf returns the first index from the middle on at which a cut separates no
// tool call from its results. The newest step always stays.
func oldestHalf(view []*llm.Message) int {
	for i := len(view) / 2; i < len(view); i++ {
		if view[i].Role != llm.ToolResult {
			return i
		}
	}
	i := len(view) / 2
	for i > 0 && view[i].Role == llm.ToolResult {
		i--
	}
	return i
}
