package replay

import (
	"slices"
	"strconv"

	"ctxbench/agents/llm"
	"ctxbench/scenarios"
)

// withChecks returns the steps of s, each followed by the checks of the request before its reply.
// A Turn holds at most one reply, which comes first. All evidence is taken from the current history,
// so a strategy that keeps everything passes every check.
func withChecks(s *scenarios.Scenario) []scenarios.Step {
	isAction := func(scenarios.Step) bool { return true } // a log may keep a tool's results and not its calls
	if slices.ContainsFunc(s.Steps, hasCalls) {
		isAction = hasCalls
	} else if slices.ContainsFunc(s.Steps, acts) {
		isAction = acts
	}
	past, instructions := newHistory(s), instructionChecks(s.Steps)
	var steps []scenarios.Step
	for i, step := range s.Steps {
		var checks []*scenarios.Probe
		var a *action
		switch {
		case step.Action == scenarios.Restart:
			past = newHistory(s)
		case isReply(step.Messages[0]) && isAction(step):
			a = actionOf(step.Messages[0])
			ids := identifiersUsed(a)
			checks = slices.Concat(past.editChecks(a), past.reuseChecks(a.Message, ids), past.detailChecks(ids))
		}
		steps = append(steps, step)
		for _, check := range append(checks, instructions[i]...) {
			check.ID = strconv.Itoa(len(steps) - i - 1) // the number of checks so far
			steps = append(steps, scenarios.Step{Action: scenarios.Inspect, Probe: check})
		}
		for _, m := range step.Messages {
			if isReply(m) && (a == nil || a.Message != m) {
				a = actionOf(m)
			}
			past.addMessage(m, a)
		}
	}
	return steps
}

// acts reports whether a step is an action followed by its observation.
func acts(step scenarios.Step) bool {
	return len(step.Messages) > 1 && isReply(step.Messages[0]) && step.Messages[1].Kind == llm.Observation
}

func hasCalls(step scenarios.Step) bool { return acts(step) && len(step.Messages[0].Calls) > 0 }
