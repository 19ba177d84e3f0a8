// Package views has the helpers that strategies share to read a thread's view and to build edits.
package views

import (
	"iter"
	"slices"
	"sort"

	"ctxbench/agents"
	"ctxbench/agents/llm"
)

// TurnStarts returns the indexes, ascending from 0, at which the view can be cut
// without splitting a turn: before a person's message, and before each assistant
// message that works on the task or the current question.
func TurnStarts(t agents.Thread) []int {
	starts := slices.Collect(NewestStarts(t))
	slices.Reverse(starts)
	return starts
}

// NewestStarts yields TurnStarts from the last. It reads the view only as far back as the caller does.
func NewestStarts(t agents.Thread) iter.Seq[int] {
	view, task, question := t.View, t.Task, t.Question
	return func(yield func(int) bool) {
		for end := len(view); end > 0; {
			start := end - 1
			for start > 0 && !view[start].FromPerson() {
				start--
			}
			opener := view[start]
			stepwise := !opener.FromPerson() || opener == task || opener == question
			for i := end - 1; stepwise && i > start; i-- {
				if view[i].Role == llm.Assistant && !yield(i) {
					return
				}
			}
			if end = start; start > 0 && !yield(start) {
				return
			}
		}
		yield(0)
	}
}

// LastStart returns the last of TurnStarts.
func LastStart(t agents.Thread) (start int) {
	for start = range NewestStarts(t) {
		break
	}
	return start
}

// From returns the pinned messages before start, followed by the view from start on.
func From(t agents.Thread, start int) []*llm.Message {
	var pinned []*llm.Message
	for _, m := range t.View[:start] {
		if m == t.Task || m == t.Question { // Pinned would copy the thread for each message
			pinned = append(pinned, m)
		}
	}
	return append(pinned, t.View[start:]...)
}

// Partition separates the messages that pass a test from those that do not, in order.
func Partition(messages []*llm.Message, test func(*llm.Message) bool) (yes, no []*llm.Message) {
	for _, m := range messages {
		if test(m) {
			yes = append(yes, m)
		} else {
			no = append(no, m)
		}
	}
	return yes, no
}

// SetOf returns the messages as a set.
func SetOf(messages []*llm.Message) map[*llm.Message]bool {
	set := make(map[*llm.Message]bool, len(messages))
	for _, m := range messages {
		set[m] = true
	}
	return set
}

// OfKind returns a test for messages of kind k.
func OfKind(k llm.Kind) func(*llm.Message) bool {
	return func(m *llm.Message) bool { return m.Kind == k }
}

// Extend returns e with further splices that turn its result into view.
func Extend(t agents.Thread, e agents.Edit, view []*llm.Message, why string) agents.Edit {
	e.Splices = slices.Concat(e.Splices, agents.Become(t.After(e.Splices), view, why))
	return e
}

// CurrentTurn returns where the current turn starts. In a tool loop, a turn is one step.
func CurrentTurn(t agents.Thread) int {
	if t.Question == t.Task {
		return LastStart(t)
	}
	return max(0, slices.Index(t.View, t.Question))
}

// IsObservation reports whether a tool or an environment returned m.
func IsObservation(m *llm.Message) bool { return m.Kind == llm.Observation || m.Role == llm.ToolResult }

// TextWithCalls returns the text of m, followed by its tool calls.
func TextWithCalls(m *llm.Message) string {
	s := m.Text()
	for _, call := range m.Calls {
		s = llm.Paragraphs(s, call.Name+"("+call.Arguments+")")
	}
	return s
}

// EstimateTokens estimates what messages add to a request. Thread.Size is exact.
func EstimateTokens(t agents.Thread, messages ...*llm.Message) int {
	tokens := 0
	for _, m := range messages {
		tokens += t.Counter.Message(m) + t.Counter.Text(m.Instruction)
	}
	return tokens
}

// ShareOfBudget returns a fraction of the budget, in tokens.
func ShareOfBudget(t agents.Thread, share float64) int { return int(share * float64(t.Budget)) }

// CutObservations extends e to truncate the longest observations, just enough
// for the request to fit limit.
func CutObservations(t agents.Thread, e agents.Edit, limit int) agents.Edit {
	if t.Size(e) <= limit {
		return e
	}
	view := t.After(e.Splices)
	heads := make([]func(int) string, len(view))
	for i, m := range view {
		if m.Kind == llm.Observation {
			heads[i] = t.Counter.Heads(m.Content)
		}
	}
	cutTo := func(tokens int) agents.Edit {
		cut := slices.Clone(view)
		for i, m := range view {
			if heads[i] == nil || t.Counter.Text(m.Content) <= tokens {
				continue
			}
			if short := heads[i](tokens) + "\n[cut]"; t.Counter.Text(short) < t.Counter.Text(m.Content) {
				cut[i] = m.Rewrite(short)
			}
		}
		return Extend(t, e, cut, "cut an oversized observation")
	}
	return cutTo(limit - sort.Search(limit, func(less int) bool { return t.Size(cutTo(limit-less)) <= limit }))
}
