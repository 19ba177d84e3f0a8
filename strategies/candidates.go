package strategies

import (
	"slices"

	"ctxbench/agents"
	"ctxbench/agents/llm"
	"ctxbench/internal/search"
	"ctxbench/strategies/internal/views"
)

// candidates are the groups that a selection picks from: each a message and its observations.
// They are cached with the thread, so that a turn reads only its new messages.
type candidates struct {
	messages []*llm.Message
	ends     []int // of each group, in messages
	tokens   []int // of each group, estimated
	least    int   // no group has fewer
	texts    search.Corpus
}

// candidatesOf returns candidates whose first n groups are those of the messages.
func candidatesOf(t agents.Thread, messages []*llm.Message) (c *candidates, n int) {
	c = agents.CacheOf[candidates](t, "candidates")
	shared := agents.CommonPrefix(c.messages, messages)
	kept, whole := slices.BinarySearch(c.ends, shared) // the groups that end before that
	if whole && (shared == len(messages) || !joins(messages[shared-1], messages[shared])) {
		kept++
	}
	if kept < len(c.ends) && (!whole || shared < len(messages)) {
		c.truncate(kept)
	}
	for start, end := len(c.messages), len(c.messages)+1; start < len(messages); end++ {
		if end == len(messages) || !joins(messages[end-1], messages[end]) {
			group := messages[start:end]
			c.messages, c.ends, c.tokens = append(c.messages, group...), append(c.ends, end), append(c.tokens, views.EstimateTokens(t, group...))
			if tokens := c.tokens[len(c.tokens)-1]; c.least == 0 || tokens < c.least {
				c.least = tokens
			}
			c.texts.Add(textOfAll(group))
			start = end
		}
	}
	n, _ = slices.BinarySearch(c.ends, len(messages)+1)
	return c, n
}

// truncate keeps the first n groups.
func (c *candidates) truncate(n int) {
	c.messages, c.ends, c.tokens = slices.Clip(c.messages[:c.start(n)]), slices.Clip(c.ends[:n]), slices.Clip(c.tokens[:n])
	c.texts.Truncate(n)
}

// joins reports whether a message is in the group of the one before it. A person's message stands alone, since it may be pinned.
func joins(before, m *llm.Message) bool { return views.IsObservation(m) && !before.FromPerson() }

// Fork implements agents.Cache.
func (c *candidates) Fork() agents.Cache {
	return &candidates{slices.Clip(c.messages), slices.Clip(c.ends), slices.Clip(c.tokens), c.least, c.texts.Clone()}
}

// Size implements agents.Cache.
func (c *candidates) Size() int { return c.texts.Size() }

func (c *candidates) group(i int) []*llm.Message { return c.messages[c.start(i):c.ends[i]] }

func (c *candidates) start(group int) int {
	if group == 0 {
		return 0
	}
	return c.ends[group-1]
}

// groupOf returns the group of the message at an index.
func (c *candidates) groupOf(message int) int {
	i, _ := slices.BinarySearch(c.ends, message+1)
	return i
}

func textOfAll(messages []*llm.Message) (s string) {
	for _, m := range messages {
		s = llm.Paragraphs(s, views.TextWithCalls(m))
	}
	return s
}
