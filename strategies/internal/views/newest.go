package views

import "ctxbench/agents"

// NewestTurns returns where the newest turns start that fit a share of the budget. The current turn is always among them.
func NewestTurns(t agents.Thread, share float64) int {
	room := min(ShareOfBudget(t, share), t.Budget-t.Size(Extend(t, agents.Edit{}, From(t, len(t.View)), "")))
	var starts []int // newest first
	end := len(t.View)
	for start := range NewestStarts(t) {
		if room -= EstimateTokens(t, t.View[start:end]...); room < 0 && starts != nil {
			break
		}
		starts, end = append(starts, start), start
	}
	i := len(starts) - 1
	for i > 0 && t.Size(Extend(t, agents.Edit{}, From(t, starts[i]), "")) > t.Budget {
		i-- // the estimate left out dates and fillers
	}
	return starts[i]
}
