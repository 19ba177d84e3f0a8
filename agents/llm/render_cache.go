package llm

import "slices"

// A RenderCache holds the renderings of runs of messages with one role, for views that differ in a few places.
// The messages must not change while it is used. It is for one goroutine.
type RenderCache map[*Message]renderedRun // by its first message

type renderedRun struct {
	messages   []*Message
	from, upTo *Chain
	dates      [2]string // the last that was shown before it, and after
}

// Add is Draft.Add.
func (c RenderCache) Add(d Draft, messages []*Message) Draft {
	for len(messages) > 0 {
		n := 1
		for n < len(messages) && messages[n].Role == messages[0].Role {
			n++
		}
		d, messages = c.addRun(d, messages[:n]), messages[n:]
	}
	return d
}

func (c RenderCache) addRun(d Draft, messages []*Message) Draft {
	if run := c[messages[0]]; slices.Equal(run.messages, messages) && run.from.role() == d.chain.role() && run.dates[0] == d.date {
		for _, m := range messages {
			d.pair(m)
		}
		d.chain, d.date = d.chain.withLinks(run.from, run.upTo), run.dates[1]
		return d
	}
	after := d.Add(messages...)
	if d.chain.Shared(after.chain) == d.chain.Len() { // nothing was joined to the message before
		c[messages[0]] = renderedRun{messages, d.chain, after.chain, [2]string{d.date, after.date}}
	}
	return after
}

// withLinks returns c followed by the links of another chain that come after from.
func (c *Chain) withLinks(from, last *Chain) *Chain {
	if last == from {
		return c
	}
	c = c.withLinks(from, last.Before).with(last.Message, last.tokens-last.Before.size())
	c.reasoning, c.hasReasoning = last.reasoning, c.hasReasoning || last.reasoning != nil
	return c
}
