// Package strategytest opens built-in strategies for tests. A run opens its own in scenarios/run, with outside programs too.
package strategytest

import (
	"ctxbench/agents"
	"ctxbench/internal/options"
	"ctxbench/strategies"
)

// Open returns the strategy that NAME:key=value:key=value describes, or a composition of them, and whether it uses a budget.
func Open(text string) (_ agents.Strategy, usesBudget bool, _ error) {
	var chain agents.Chain
	for _, stage := range strategies.Stages(text) {
		name, set, err := options.Parse(stage)
		if err != nil {
			return nil, false, err
		}
		s, spec, err := strategies.New(name, set)
		if err != nil {
			return nil, false, err
		}
		chain, usesBudget = append(chain, s), usesBudget || spec.UsesBudget
	}
	if len(chain) == 1 {
		return chain[0], usesBudget, nil
	}
	return chain, usesBudget, nil
}
