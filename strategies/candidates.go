package strategies

import (
	"cmp"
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
	texts    search.Corpus
}

// candidatesOf returns candidates whose first n groups are those of the messages.
func candidatesOf(t agents.Thread, messages []*llm.Message) (c *candidates, n int) {
	c = agents.CacheOf[candidates](t, "candidates")
	shared := min(len(c.messages), len(messages))
	_, whole := slices.BinarySearch(c.ends, shared)
	if !whole || agents.CommonPrefix(c.messages, messages) < shared || shared < len(messages) && joins(messages[shared-1], messages[shared]) {
		*c = candidates{}
	}
	c.texts.BuildIndex()
	for start, end := len(c.messages), len(c.messages)+1; start < len(messages); end++ {
		if end == len(messages) || !joins(messages[end-1], messages[end]) {
			group := messages[start:end]
			c.messages, c.ends, c.tokens = append(c.messages, group...), append(c.ends, end), append(c.tokens, views.EstimateTokens(t, group...))
			c.texts.Add(textOfAll(group))
			start = end
		}
	}
	n, _ = slices.BinarySearch(c.ends, len(messages)+1)
	return c, n
}

// joins reports whether a message is in the group of the one before it. A person's message stands alone, since it may be pinned.
func joins(before, m *llm.Message) bool { return views.IsObservation(m) && !before.FromPerson() }

// Fork implements agents.Cache.
func (c *candidates) Fork() agents.Cache {
	return &candidates{slices.Clip(c.messages), slices.Clip(c.ends), slices.Clip(c.tokens), c.texts.Clone()}
}

// Size implements agents.Cache.
func (c *candidates) Size() int { return c.texts.Size() }

func (c *candidates) group(i int) []*llm.Message {
	if i == 0 {
		return c.messages[:c.ends[0]]
	}
	return c.messages[c.ends[i-1]:c.ends[i]]
}

// groupOf returns the group of the message at an index.
func (c *candidates) groupOf(message int) int {
	i, _ := slices.BinarySearch(c.ends, message+1)
	return i
}

// removedBefore returns quotes of the messages that earlier strategies of a composition took out of the view, or rewrote.
func removedBefore(t agents.Thread) (quotes []*llm.Message) {
	if !t.Follows {
		return nil
	}
	shown := views.SetOf(t.View)
	for i, m := range t.Log {
		if !shown[m] {
			text := cmp.Or(m.Name, string(m.Role)) + ": " + views.TextWithCalls(m)
			quotes = append(quotes, &llm.Message{Role: llm.User, Kind: llm.Recalled, Content: text, Date: m.Date, From: t.Log[i : i+1]})
		}
	}
	return quotes
}

func textOfAll(messages []*llm.Message) (s string) {
	for _, m := range messages {
		s = llm.Paragraphs(s, views.TextWithCalls(m))
	}
	return s
}
