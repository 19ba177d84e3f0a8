package pricing

import (
	"slices"

	"ctxbench/agents/llm"
)

// A branch is a place where requests have differed: in the system prompt if role is llm.System, or else in the segment after a prefix.
type branch struct {
	head   Head
	after  *Prefix
	role   llm.Role
	callID string
}

// common returns the tokens at the start of a request's first new text that an earlier request had in the same place.
// Shared is the longest prefix that was seen, and seen reports whether the system prompt was.
// Fork is the part of those at whose end two earlier requests differed.
func (c *Cache) common(r Request, shared *Prefix, seen bool) (common, fork int) {
	if !seen {
		at := branch{head: Head{Model: r.Head.Model, Tools: r.Head.Tools}, role: llm.System}
		common, _ = overlap(r.Head.System, c.addText(at, r.Head.System))
		return r.Head.SystemTokens * common / max(len(r.Head.System), 1), 0
	}
	if shared == r.Messages {
		return 0, 0
	}
	next := r.Messages
	for next.before != shared {
		next = next.before
	}
	s := next.last()
	others := c.addText(branch{r.Head, shared, s.role, s.callID}, s.text)
	for l := c; l != nil; l = l.under {
		if first := l.heads[r.Head].get(shared).next; first != nil && first.message.Role == s.role && first.message.CallID == s.callID {
			others = append(others, first.message.Segment(first.index))
		}
	}
	common, fork = overlap(s.text, others)
	tokens, bytes := next.tokens-shared.value().tokens, max(len(s.text)+len(s.calls), 1)
	return tokens * common / bytes, tokens * fork / bytes
}

// addText adds a text to a branch, and returns those there that begin most like it.
func (c *Cache) addText(at branch, text string) (nearest []string) {
	for l := c; l != nil; l = l.under {
		texts := l.branches[at]
		i, _ := slices.BinarySearch(texts, text)
		nearest = append(nearest, texts[max(i-2, 0):min(i+2, len(texts))]...)
		if l == c {
			c.branches[at] = slices.Insert(texts, i, text)
		}
	}
	return nearest
}

// overlap returns the most bytes that a text begins with in common with another, and with two that then differ.
func overlap(text string, others []string) (common, fork int) {
	for i, a := range others {
		n := commonBytes(a, text)
		common = max(common, n)
		for _, b := range others[:i] {
			if both := commonBytes(a, b); both <= n {
				fork = max(fork, both)
			}
		}
	}
	return common, fork
}

func commonBytes(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
