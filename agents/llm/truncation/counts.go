package truncation

import (
	"cmp"
	"math"
	"slices"

	"ctxbench/agents/llm"
)

const (
	// A request is suspect if its count over the expected one is outside this range.
	// A higher count means that the expectation does not hold for it.
	lowRatio, highRatio = 0.94, 1.1
	sameKind            = 0.15 // the greatest distance between texts that one ratio holds for
	sameTokenizer       = 0.02 // with no baseline, how near to ours a long request's count must be

	minTokens  = 400  // less than any window, and too few for a steady ratio
	minWindow  = 2048 // the smallest default window of a common server
	margin     = 1.04 // a check's result also holds for requests this many times as large
	nearWindow = 0.8

	remembered = 32 // whole requests, and truncated ones
)

// A reading is a request's size, and the server's count of all of it.
type reading struct {
	size
	count float64
	read  int // of a truncated request, what the server did read
}

// exact reports whether the server counted just as we do, which it then does for any kind of text.
func (r reading) exact() bool { return math.Abs(r.count-r.tokens-ourTemplate*r.messages) < 1 }

// counts are what a server's counts have shown. It counts a request as so many
// tokens for each message, plus the text at a ratio that depends on the kind of text.
type counts struct {
	sizer
	perMessage *float64  // nil until it is measured
	whole      []reading // of the baseline, and of checked requests
	cut        []reading // each with a lower bound on its count
	longest    int       // the most that the server has read, so no more than its window
	window     int       // the most that it read in a check that found a cut

	toolTokens int // of the hidden prompt that the server is expected to add for tools
}

// size counts the hidden prompt for tools as hidden tokens.
func (c *counts) size(r llm.Request) size {
	s := c.sizeOf(r)
	if len(r.Tools) > 0 {
		s.hidden += float64(c.toolTokens)
	}
	return s
}

// checkToolTokens stops expecting a hidden prompt for tools, if the count of a whole request has no room for one.
func (c *counts) checkToolTokens(r llm.Request, theirs int) {
	if len(r.Tools) > 0 && theirs > 0 && theirs < r.Tokens+c.toolTokens/2 {
		c.toolTokens = 0
	}
}

// expect returns the count of a request whose text is of the same kind as a reading's.
func (c *counts) expect(s size, like reading) float64 {
	template := float64(ourTemplate)
	if c.perMessage != nil {
		template = *c.perMessage
	}
	return template*s.messages + s.tokens*(like.count-template*like.messages)/like.tokens
}

// needsTemplate reports whether a request has so many messages that their unknown cost could hide a cut.
func (c *counts) needsTemplate(s size) bool {
	return c.perMessage == nil && s.messages > s.tokens/200 && s.tokens+ourTemplate*s.messages >= minWindow/2
}

// pass reports whether a request needs no check.
func (c *counts) pass(r llm.Request, theirs int) bool {
	s := c.size(r)
	count := float64(theirs) - s.hidden
	like := reading{size: size{tokens: s.tokens, bytes: s.bytes}, count: s.tokens} // until there is a reading, our own count
	if len(c.whole) > 0 {
		like = slices.MinFunc(c.whole, func(a, b reading) int { return cmp.Compare(s.distance(a.size), s.distance(b.size)) })
	}
	expected := c.expect(s, like)
	// A server that drops whole messages stops within one message of its window.
	if s.hidden+max(expected, count+float64(s.longest)/2) <= lowRatio*float64(c.longest) {
		return true
	}
	switch {
	case count < lowRatio*expected || count > highRatio*expected, s.distance(like.size) > sameKind && !like.exact():
		return false
	case r.Tokens >= minWindow && (c.needsTemplate(s) || len(c.whole) == 0 && math.Abs(count/expected-1) > sameTokenizer):
		return false
	case c.window > 0 && count >= nearWindow*float64(c.window) && expected > margin*like.count:
		return false
	}
	if c.longest = max(c.longest, theirs); len(c.whole) == 0 && r.Tokens >= minWindow/2 { // in place of a baseline
		c.whole = []reading{{size: s, count: count}}
	}
	return true
}

func (c *counts) addWhole(r llm.Request, theirs int) {
	c.longest = max(c.longest, theirs)
	if isTemplate(r.Messages) {
		c.perMessage = new(max(0, float64(theirs)/float64(len(r.Messages))-1))
		return
	}
	// A reading replaces the one of the same text, whose ratio may have included more of the template's fixed cost.
	c.checkToolTokens(r, theirs)
	s := c.size(r)
	c.whole = slices.DeleteFunc(c.whole, func(w reading) bool { return s.distance(w.size) < sameKind/3 && w.tokens <= s.tokens })
	c.whole = prepend(c.whole, reading{size: s, count: max(1, float64(theirs)-s.hidden)})
}

func (c *counts) addCut(r llm.Request, theirs int, found sum) {
	c.cut = prepend(c.cut, reading{c.sizeOf(r), found.lowerBound, theirs})
	c.longest, c.window = max(c.longest, found.longest), max(c.window, found.longest)
	// The baseline was only assumed to fit.
	c.whole = slices.DeleteFunc(c.whole, func(w reading) bool { return w.messages == 1 && w.count >= nearWindow*float64(c.window) })
}

// knownCut reports whether a request is as large as a truncated one, and has so
// much of the same kind of text that its count should be higher than it is.
func (c *counts) knownCut(r llm.Request, theirs int) bool {
	s := c.sizeOf(r)
	return float64(theirs) <= margin*float64(c.window) && slices.ContainsFunc(c.cut, func(k reading) bool {
		return margin*s.tokens >= k.tokens && fallsShort(max(theirs, k.read), k.count*s.share(k.size))
	})
}

func prepend(list []reading, newest reading) []reading {
	return append([]reading{newest}, list[:min(len(list), remembered-1)]...)
}
