package strategies

import (
	"context"
	"slices"

	"ctxbench/agents"
	"ctxbench/agents/llm"
	"ctxbench/internal/options"
	"ctxbench/internal/search"
	"ctxbench/strategies/internal/views"
)

// relevance sends the current turn, and earlier messages by their score against it.
// It comes from an IDE's context optimiser, which ranks files.
type relevance struct {
	agents.Passive
	cut, whole, stop float64
}

func newRelevance(o *options.Set) agents.Strategy {
	return relevance{
		cut:   o.Float("cut", 0.5, 0, 1, "score from which a message that does not fit is cut, and not skipped"),
		whole: o.Float("whole", 0.8, 0, 2, "score from which it is kept whole, even over the budget; above 1, never"),
		stop:  o.Float("stop", 0.95, 0.01, 1, "share of the budget at which to stop adding"),
	}
}

func (r relevance) Prepare(_ context.Context, t agents.Thread, _ agents.Model) (agents.Edit, error) {
	stop := views.ShareOfBudget(t, r.stop)
	if t.Reason != agents.ForTurn || t.Size(agents.Edit{}) <= stop {
		return agents.Edit{Once: true}, nil
	}
	t.CacheRenderings()
	c := newSelection(t, views.CurrentTurn(t), nil)
	query, forced := textOfAll(t.View[c.tail:]), false
	c.fill(c.scores(query), stop, min(r.cut, r.whole), func(h search.Hit) {
		switch group := c.group(h.Index); {
		case c.fits(h.Index, group):
			c.add(h.Index, group)
		case h.Score >= r.whole:
			c.add(h.Index, group)
			forced = true
		case h.Score >= r.cut:
			share := min(h.Score, float64(t.Budget-c.size)/float64(c.cost(h.Index, group)))
			if short := excerpts(t, group, query, share); short != nil && c.fits(h.Index, short) {
				c.add(h.Index, short)
			}
		}
	})
	if forced {
		return c.edit(), nil
	}
	return c.withinBudget(), nil
}

// excerpts cuts each message to the passages that match best, within a share of
// its tokens. It returns nil if no passage is left.
func excerpts(t agents.Thread, group []*llm.Message, query string, share float64) []*llm.Message {
	var short []*llm.Message
	for _, m := range group {
		limit := int(share * float64(t.Counter.Text(m.Text())))
		cut := m.Rewrite(search.Excerpt(m.Text(), query, func(s string) bool { return t.Counter.Text(s) <= limit }))
		cut.Parts = nil
		short = append(short, cut)
	}
	if !slices.ContainsFunc(short, func(m *llm.Message) bool { return m.Content != "" }) {
		return nil
	}
	return short
}
