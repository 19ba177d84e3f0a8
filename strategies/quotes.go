package strategies

import (
	"cmp"
	"slices"

	"ctxbench/agents"
	"ctxbench/agents/llm"
	"ctxbench/strategies/internal/views"
)

// quoteCache holds the quotes of a log's messages, at their indexes, so that each is made, indexed and journalled once.
type quoteCache struct {
	quotes []*llm.Message
	bytes  int
}

// Fork implements agents.Cache.
func (c *quoteCache) Fork() agents.Cache { return &quoteCache{slices.Clone(c.quotes), c.bytes} }

// Size implements agents.Cache.
func (c *quoteCache) Size() int { return c.bytes }

// removedBefore returns quotes of the messages that earlier strategies of a composition took out of the view, or rewrote.
func removedBefore(t agents.Thread) (quotes []*llm.Message) {
	if !t.Follows {
		return nil
	}
	c, shown := agents.CacheOf[quoteCache](t, "quotes"), views.SetOf(t.View)
	for i, m := range t.Log {
		if i == len(c.quotes) {
			c.quotes = append(c.quotes, nil)
		}
		if shown[m] {
			continue
		}
		if q := c.quotes[i]; q == nil || q.From[0] != m {
			text := cmp.Or(m.Name, string(m.Role)) + ": " + views.TextWithCalls(m)
			c.quotes[i] = &llm.Message{Role: llm.User, Kind: llm.Recalled, Content: text, Date: m.Date, From: []*llm.Message{m}}
			c.bytes += len(text)
		}
		quotes = append(quotes, c.quotes[i])
	}
	return quotes
}
