package strategies

import (
	"slices"

	"ctxbench/agents"
	"ctxbench/agents/llm"
	"ctxbench/internal/search"
	"ctxbench/strategies/internal/views"
)

// fillPasses is the number of passes over the ranking. Estimates are too high where
// messages are joined, so a second pass uses the room that an exact count finds.
const fillPasses = 2

// A selection picks earlier messages for one request. They are sent in their original
// order, each with its date, and the view itself keeps everything.
type selection struct {
	*candidates
	t      agents.Thread
	tail   int // the view from here on is sent
	groups int
	place  []int32          // of each group in picks, from 1; 0 if it is not shown
	picks  [][]*llm.Message // what is sent of the groups that must be shown, and then those added
	pinned []int
	dates  map[string]bool
	size   int  // of the request: the last exact count, plus estimates
	exact  bool // it has no estimates
}

// newSelection offers the view before the tail. If earlier strategies removed messages, it also offers quotes of those, and keeps their summaries.
func newSelection(t agents.Thread, tail int, quotes []*llm.Message) *selection {
	messages := t.View[:tail]
	if quotes != nil {
		at := slices.Index(messages, t.Task) + 1
		messages = slices.Concat(messages[:at], quotes, messages[at:])
	}
	s := &selection{t: t, tail: tail, dates: map[string]bool{}}
	s.candidates, s.groups = candidatesOf(t, messages)
	s.place, s.picks = make([]int32, s.groups), make([][]*llm.Message, 0, min(s.groups, 256))
	for i, m := range messages {
		if m == t.Task || m == t.Question || t.Follows && m.Kind == llm.Summary {
			if g := s.groupOf(i); s.place[g] == 0 {
				s.show(g, s.group(g))
				s.pinned = append(s.pinned, g)
			}
		}
	}
	return s
}

func (s *selection) show(group int, messages []*llm.Message) {
	s.picks = append(s.picks, messages)
	s.place[group] = int32(len(s.picks))
}

// added returns how many groups were added.
func (s *selection) added() int { return len(s.picks) - len(s.pinned) }

// allTexts returns the text of each group, and "" for one that is shown already.
func (s *selection) allTexts() []string {
	texts := make([]string, s.groups)
	for i := range texts {
		if s.place[i] == 0 {
			texts[i] = textOfAll(s.group(i))
		}
	}
	return texts
}

// scores returns each group's BM25 score, as a share of the best.
func (s *selection) scores(query string) []float64 {
	scores, best := s.texts.Scores(query, s.groups, s.pinned), 0.0
	for _, score := range scores {
		if score > best {
			best = score
		}
	}
	for i := 0; best > 0 && i < len(scores); i++ {
		scores[i] /= best
	}
	return scores
}

// cost returns the tokens that group i would add, whole or as a shorter text.
func (s *selection) cost(i int, group []*llm.Message) int {
	tokens := s.tokens[i]
	if !slices.Equal(group, s.group(i)) {
		tokens = views.EstimateTokens(s.t, group...)
	}
	if date := group[0].Date; date != "" && !s.dates[date] {
		tokens += s.t.Counter.Text(llm.DateLine(date)) + 1
	}
	return tokens
}

func (s *selection) fits(i int, group []*llm.Message) bool {
	return s.size+s.cost(i, group) <= s.t.Budget
}

func (s *selection) add(i int, group []*llm.Message) {
	s.size, s.exact = s.size+s.cost(i, group), false
	s.show(i, group)
	if date := group[0].Date; date != "" {
		s.dates[date] = true
	}
}

func (s *selection) edit() agents.Edit {
	view := make([]*llm.Message, 0, 2*len(s.picks)+len(s.t.View)-s.tail)
	for _, n := range s.place {
		if 0 < n && int(n) <= len(s.picks) { // the last may have been dropped
			view = append(view, s.picks[n-1]...)
		}
	}
	return views.Extend(s.t, agents.Edit{Once: true}, append(view, s.t.View[s.tail:]...), "chose the messages that match best")
}

// fill offers each group that is not yet shown, best first and the newest among equals, until the request has stop tokens.
// It skips those that are too large for the budget, unless they score at least oversized.
func (s *selection) fill(scores []float64, stop int, oversized float64, offer func(search.Hit)) {
	wanted := func(i int) bool { return s.size+s.tokens[i] <= s.t.Budget || scores[i] >= oversized }
	for range fillPasses {
		s.size, s.exact = s.t.Size(s.edit()), true
		for hit := range search.Best(scores, wanted) {
			if s.size >= stop {
				break
			}
			if s.place[hit.Index] == 0 {
				offer(hit)
			}
			if s.size+s.least > s.t.Budget && hit.Score < oversized { // no other is wanted
				break
			}
		}
	}
}

// withinBudget drops the last groups added until the exact size fits, and then cuts observations.
func (s *selection) withinBudget() agents.Edit {
	if s.exact && s.size <= s.t.Budget {
		return s.edit()
	}
	for ; s.added() > 0; s.picks = s.picks[:len(s.picks)-1] {
		if edit := s.edit(); s.t.Size(edit) <= s.t.Budget {
			return edit
		}
	}
	return views.CutObservations(s.t, s.edit(), s.t.Budget)
}
