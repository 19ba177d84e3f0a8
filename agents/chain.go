package agents

import (
	"context"
	"encoding/json"
	"slices"

	"ctxbench/agents/llm"
)

// A Chain is a strategy that applies others in order. Each sees the request as those before it left it,
// and has a memo of its own. After an edit that holds for one request, no later edit lasts either,
// even if it has no splices.
type Chain []Strategy

// Prepare implements Strategy.
func (c Chain) Prepare(ctx context.Context, t Thread, m Model) (Edit, error) {
	return c.each(t, func(s Strategy, t Thread, _ Edit) (Edit, error) { return s.Prepare(ctx, t, m) })
}

// React gives the reply to each strategy, until one of them changes the view or asks again.
func (c Chain) React(ctx context.Context, t Thread, m Model) (Edit, error) {
	return c.each(t, func(s Strategy, t Thread, earlier Edit) (Edit, error) {
		if len(earlier.Splices) > 0 || earlier.Again {
			return Edit{}, nil
		}
		return s.React(ctx, t, m)
	})
}

func (c Chain) each(t Thread, consult func(s Strategy, t Thread, earlier Edit) (Edit, error)) (all Edit, err error) {
	memos := make([]json.RawMessage, len(c))
	if err := t.ReadMemo(&memos); err != nil {
		return all, err
	}
	for i, s := range c {
		if t.Memo = memos[i]; string(t.Memo) == "null" {
			t.Memo = nil
		}
		e, err := consult(s, t, all)
		if err != nil {
			return all, err
		}
		checked, err := validate(t, e)
		if err != nil {
			return all, err
		}
		// A memo describes the strategy's lasting splices, so it is forgotten with them.
		if undone := all.Once && e.lasting() > 0; checked.Memo != nil && !undone {
			memos[i], all.Memo = checked.Memo, memos
		}
		if !all.Once && e.Once {
			all.Once, all.Lasting = true, len(all.Splices)+e.lasting()
		}
		e.Splices = checked.Splices
		all.Splices, all.Tools = append(all.Splices, e.Splices...), append(all.Tools, e.Tools...)
		all.System, all.Note = llm.Paragraphs(all.System, e.System), llm.Paragraphs(all.Note, e.Note)
		all.Searched, all.Again = all.Searched || e.Searched, all.Again || e.Again
		if i == len(c)-1 || all.Once && t.Reason != ForTurn { // if no request follows, nothing that the others do would be used
			break
		}
		t = t.with(e)
	}
	return all, nil
}

// Embeds reports whether any of the strategies does.
func (c Chain) Embeds() bool { return slices.ContainsFunc(c, Embeds) }

// OffersTools reports whether any of the strategies does.
func (c Chain) OffersTools() bool { return slices.ContainsFunc(c, OffersTools) }

// AsksAgain reports whether any of the strategies may.
func (c Chain) AsksAgain() bool { return slices.ContainsFunc(c, AsksAgain) }

// Stateful reports whether any of the strategies is.
func (c Chain) Stateful() bool { return slices.ContainsFunc(c, IsStateful) }

// ForEpisode implements Stateful.
func (c Chain) ForEpisode() (Strategy, func()) {
	instances, ends := make(Chain, len(c)), make([]func(), len(c))
	for i, s := range c {
		instances[i], ends[i] = ForEpisode(s)
	}
	return instances, func() {
		for _, end := range ends {
			end()
		}
	}
}
