package strategies

import (
	"context"
	"math"

	"ctxbench/agents"
	"ctxbench/internal/options"
	"ctxbench/internal/search"
	"ctxbench/strategies/internal/views"
)

// rag sends the newest turns, and the earlier messages most like the current question.
type rag struct {
	agents.Passive
	recent float64
	by     string
	top    int
}

func newRAG(o *options.Set) agents.Strategy {
	return rag{
		recent: o.Float("recent", 0.25, 0, 0.9, "share of the budget for the newest turns"),
		by:     o.Choice("by", []string{"bm25", "embeddings", "hybrid"}, "how messages are ranked; hybrid is by both, and embeddings come from --embedder"),
		top:    o.Int("top", 0, 0, 1<<20, "the most earlier messages to send; 0 fills the budget"),
	}
}

func (r rag) Embeds() bool { return r.by != "bm25" }

func (r rag) Prepare(ctx context.Context, t agents.Thread, m agents.Model) (agents.Edit, error) {
	removed := removedBefore(t)
	switch {
	case t.Size(agents.Edit{}) <= t.Budget && r.top == 0 && len(removed) == 0:
		return agents.Edit{Once: true}, nil
	case t.Reason == agents.BeforeProbes && r.Embeds(): // embed the history once, so that each probe pays only for its question
		t.Question = nil // a probe will take its place
		_, err := m.Embed(ctx, newSelection(t, len(t.View), removed).allTexts())
		return agents.Edit{Once: true}, err
	case t.Reason != agents.ForTurn:
		return agents.Edit{Once: true}, nil
	}
	t.CacheRenderings()
	c := newSelection(t, views.NewestTurns(t, r.recent), removed)
	scores, err := r.scores(ctx, c, m)
	if err != nil {
		return agents.Edit{}, err
	}
	c.fill(scores, t.Budget, math.Inf(1), func(h search.Hit) {
		if group := c.group(h.Index); (r.top == 0 || c.added() < r.top) && c.fits(h.Index, group) {
			c.add(h.Index, group)
		}
	})
	return c.withinBudget(), nil
}

// scores returns the score of each group.
func (r rag) scores(ctx context.Context, c *selection, m agents.Model) ([]float64, error) {
	query := ""
	if c.t.Question != nil {
		query = c.t.Question.Content
	}
	if !r.Embeds() {
		return c.scores(query), nil
	}
	vectors, err := m.Embed(ctx, append(c.allTexts(), query))
	if err != nil {
		return nil, err
	}
	scores := make([]float64, c.groups)
	for i := range scores {
		scores[i] = search.Cosine(vectors[i], vectors[c.groups])
	}
	if r.by == "hybrid" {
		return fuse(scores, c.scores(query)), nil
	}
	return scores, nil
}

// fuse returns the reciprocal rank fusion of every group's similarity with the scores of those that match by words.
func fuse(similarities, byWords []float64) []float64 {
	const k = 60 // the method's usual constant
	fused := make([]float64, len(similarities))
	for n, scores := range [][]float64{similarities, byWords} {
		var hits []search.Hit
		for i, score := range scores {
			if n == 0 || score > 0 {
				hits = append(hits, search.Hit{Index: i, Score: score})
			}
		}
		rank := 0
		for hit := range search.BestFirst(hits) {
			rank++
			fused[hit.Index] += 1 / float64(k+rank)
		}
	}
	return fused
}
