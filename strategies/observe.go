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
	notesHeading     = "Notes on earlier messages:"
	observeGuideline = "Write prose in the third person, saying on which date each thing was said. Keep what the user stated or asked for, " +
		"what was decided and what is unfinished, with names, dates and numbers exact."
	reflectGuideline = "It is a log of notes. Merge repeats, drop what a later note replaces, and keep the date of each note that stays."
)

// observe follows Mastra's Observational Memory: messages become dated notes, which are appended to a log
// at the front. The log is rewritten only when it is long, so the prompt cache mostly stays valid.
type observe struct {
	agents.Passive
	condenser
	at, reflect float64
}

type observeMemo struct {
	condenseMemo
	Reflection backoff `json:"reflection,omitzero"`
}

func newObserve(o *options.Set) agents.Strategy {
	return observe{
		at:        o.Float("at", 0.4, 0.01, 1, "take notes when the messages without any pass this share of the budget"),
		reflect:   o.Float("reflect", 0.45, 0.01, 1, "condense the notes when they pass this share of the budget"),
		condenser: newCondenser(o, observeGuideline),
	}
}

func isNotes(m *llm.Message) bool { return m.Instruction == notesHeading }

func (o observe) Prepare(ctx context.Context, t agents.Thread, m agents.Model) (edit agents.Edit, err error) {
	var memo observeMemo
	if err := t.ReadMemo(&memo); err != nil {
		return edit, err
	}
	last := slices.Max(views.TurnStarts(t))
	pinned, head := views.Partition(t.View[:last], t.Pinned)
	log, fresh := views.Partition(head, isNotes)
	threshold := max(views.ShareOfBudget(t, o.at), o.cap(t)+framing) // notes on less might free nothing
	due := memo.allows(t) && views.EstimateTokens(t, fresh...) > threshold
	if t.Reason == agents.BeforeProbes {
		memo.Wait = len(t.Log) + 2 // so that a probe's question triggers no further notes
		edit.Memo = memo
	}
	if len(fresh) == 0 || !due && !t.Reason.Urgent() {
		return edit, nil
	}
	notes, err := takeNotes(ctx, t, m, fresh, o.guideline, o.cap(t))
	if notes == nil {
		memo.backoff = memo.failed(t, retryAfter)
		return agents.Edit{Memo: memo}, err
	}
	next := memo
	next.backoff = backoff{}
	log, next.Reflection, err = o.reflectOn(ctx, t, m, append(log, notes), memo.Reflection)
	if next != memo {
		edit.Memo = next
	}
	task, question := views.Partition(pinned, func(m *llm.Message) bool { return m == t.Task })
	return views.Extend(t, edit, slices.Concat(task, log, question, t.View[last:]), "turned messages into notes"), err
}

// reflectOn condenses a log of notes if it is long, and returns the backoff for the next time.
func (o observe) reflectOn(ctx context.Context, t agents.Thread, m agents.Model, log []*llm.Message, b backoff) ([]*llm.Message, backoff, error) {
	limit := o.cap(t) * 3 / 2
	long := len(log) > 1 && views.EstimateTokens(t, log...) > max(views.ShareOfBudget(t, o.reflect), limit+framing)
	if !long || !b.ready(len(t.Log)) && !t.Reason.Urgent() {
		return log, b, nil
	}
	notes, err := takeNotes(ctx, t, m, log, reflectGuideline, limit)
	if notes == nil {
		return log, b.failed(t, retryAfter), err
	}
	return []*llm.Message{notes}, backoff{}, nil
}

// takeNotes returns nil if the model's notes are unusable.
func takeNotes(ctx context.Context, t agents.Thread, m agents.Model, on []*llm.Message, guideline string, limit int) (*llm.Message, error) {
	limit = inWindow(t, limit)
	text, err := summaryOf(t, summarizerPrompt(t, limit), guideline, limit).read(ctx, t, m, on)
	if text == "" {
		return nil, err
	}
	return &llm.Message{Role: llm.User, Kind: llm.Summary, Instruction: notesHeading, Content: text, From: on}, nil
}
