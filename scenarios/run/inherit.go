package run

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"ctxbench/agents/llm/provider"
	"ctxbench/agents/llm/transport"
	"ctxbench/internal/display"
	"ctxbench/results"
	"ctxbench/results/journal"
)

// The key of a paid reply holds the names of its scenario, strategy and server. A run that resumes or
// reuses another takes those names from it, so that a renamed file or a new port costs nothing.
// A wrong match of a scenario or a strategy is harmless, since the key also holds the whole request.
// A new port could be another model of the same name, so the run warns of it.

// inheritSettings keeps the reply keys of models whose servers have moved to another port, or whose defaults have changed.
func (set modelSet) inheritSettings(earlier map[string]results.ModelSettings, warn func(format string, args ...any)) {
	for _, label := range set.labels() {
		m, was := set[label], earlier[label]
		now := m.settings()
		if m.IsMock() || was.Name != m.Name || withoutPort(was.BaseURL) != withoutPort(now.BaseURL) {
			continue
		}
		m.Server.API, m.ReasoningTokens = cmp.Or(m.Server.API, provider.API(was.AsInKeys().API)), cmp.Or(m.ReasoningTokens, &was.ReasoningTokens)
		if first := cmp.Or(was.FirstURL, was.BaseURL); first != now.BaseURL {
			m.firstURL = first
		}
		if was.BaseURL != now.BaseURL {
			warn("%s has moved from %s to %s, and is taken to be the same model", label, Origin(was.BaseURL), Origin(now.BaseURL))
		}
	}
}

// withoutPort returns an address without its port, and with one name for loopback.
func withoutPort(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	if u.Host = u.Hostname(); transport.Loopback(address) {
		u.Host = "localhost"
	}
	return u.String()
}

// inherit takes the names in reply keys from the run that is resumed, or else from the one that is reused.
func (p *Plan) inherit(reused *results.Run) (err error) {
	switch {
	case p.previous != nil:
		p.keepNames(p.previous)
	case reused != nil:
		matchScenarios(p.Run, reused)
		p.Run.FirstLabels = matchLabels(p.Run, reused)
		if p.pays() {
			err = p.reportReuse(reused)
		}
	}
	p.Runner.FirstLabels = p.Run.FirstLabels
	return err
}

// keepNames gives the plan the names that it had in an earlier run. A suite is named after its file or folder, which may have been renamed.
func (p *Plan) keepNames(old *results.Run) {
	if len(old.Suites) != len(p.Run.Suites) {
		return // DataChange reports it
	}
	names := map[string]string{}
	for i, suite := range p.Run.Suites {
		names[suite.Name], p.Run.Suites[i].Name = old.Suites[i].Name, old.Suites[i].Name
		for j := range min(len(suite.Scenarios), len(old.Suites[i].Scenarios)) {
			suite.Scenarios[j].Origin = old.Suites[i].Scenarios[j].Origin
		}
	}
	for i, suite := range p.Runner.Suites {
		p.Runner.Suites[i].Name = cmp.Or(names[suite.Name], suite.Name)
	}
	p.Run.FirstLabels = old.FirstLabels
}

// matchScenarios gives each scenario the origin of one in a reused run: by suite and name, or else by text, or else by name.
func matchScenarios(run, reused *results.Run) {
	type identity func(suite string, s results.Scenario) any
	origins, taken, matched := reused.Origins(), map[int]bool{}, map[*results.Scenario]bool{}
	for _, id := range []identity{
		func(suite string, s results.Scenario) any { return [2]string{suite, s.Name} },
		func(_ string, s results.Scenario) any { return [2]any{s.Name, s.Hashes} },
		func(_ string, s results.Scenario) any { return s.Hashes },
		func(_ string, s results.Scenario) any { return s.Name },
	} {
		free, n := map[any][]int{}, 0
		for _, suite := range reused.Suites {
			for _, s := range suite.Scenarios {
				if !taken[n] {
					free[id(suite.Name, s)] = append(free[id(suite.Name, s)], n)
				}
				n++
			}
		}
		for _, suite := range run.Suites {
			for i := range suite.Scenarios {
				s := &suite.Scenarios[i]
				if key := id(suite.Name, *s); !matched[s] && len(free[key]) > 0 {
					n, free[key] = free[key][0], free[key][1:]
					if taken[n], matched[s] = true, true; origins[n] != (results.Origin{Suite: suite.Name, Scenario: s.Name}) {
						s.Origin = origins[n]
					}
				}
			}
		}
	}
}

// matchLabels pairs, in order, the strategies that name files and that only one of the two runs has.
func matchLabels(run, reused *results.Run) map[string]string {
	onlyIn := func(a, b results.Settings) []string {
		return slices.DeleteFunc(slices.Clone(a.Strategies), func(label string) bool {
			namesFile := a.Programs[label] != "" || slices.ContainsFunc(slices.Collect(maps.Keys(a.Prompts)), func(path string) bool { return strings.Contains(label, path) })
			return !namesFile || slices.Contains(b.Strategies, label)
		})
	}
	first := map[string]string{}
	maps.Copy(first, reused.FirstLabels)
	maps.DeleteFunc(first, func(label, _ string) bool { return !slices.Contains(run.Settings.Strategies, label) })
	now, was := onlyIn(run.Settings, reused.Settings), onlyIn(reused.Settings, run.Settings)
	for i := range min(len(now), len(was)) {
		first[now[i]] = cmp.Or(reused.FirstLabels[was[i]], was[i])
	}
	return first
}

// reportReuse says how many of a reused run's paid replies this run cannot ask for.
func (p *Plan) reportReuse(reused *results.Run) error {
	ours, paid, foreign := map[results.Origin]bool{}, 0, 0
	for _, origin := range p.Run.Origins() {
		ours[origin] = true
	}
	starts := map[journal.Start]bool{}
	for _, arm := range p.Run.Arms {
		arm.Strategy = p.Run.FirstLabel(arm.Strategy)
		for trial := range p.Run.Trials {
			starts[arm.Start(trial)] = true
		}
	}
	losses, err := results.JournalLosses(p.Config.Reuse, reused)
	if err != nil {
		return fmt.Errorf("--reuse: %w", err)
	}
	for _, loss := range losses {
		if lost := lostPayments(loss, reused.Settings); lost.Calls > 0 {
			p.Config.Monitor.Logf("warning: %s has lost %s, which cannot be reused", filepath.Join(p.Config.Reuse, loss.File), display.Plural(lost.Calls, "paid call"))
		}
	}
	for n, origin := range reused.Origins() {
		f, err := results.PartialJournal(p.Config.Reuse, n)
		if err != nil {
			return fmt.Errorf("--reuse: %w", err)
		}
		seen := map[string]bool{}
		for attempt, e := range f.Calls() {
			if c := e.Call; c.Usable() && !c.Preflight() && !seen[c.Key] && !reused.Settings.IsMock(c.Model) {
				start := attempt.Start
				start.Strategy, seen[c.Key] = reused.FirstLabel(start.Strategy), true
				if paid++; !ours[origin] || !starts[start] || p.Run.Seed != reused.Seed || !sameModel(p.Run.Settings.Models[c.Model], reused.Settings.Models[c.Model]) {
					foreign++
				}
			}
		}
	}
	if foreign > 0 {
		p.Config.Monitor.Logf("warning: %d of the %d paid replies in %s cannot be reused: they belong to other scenarios, strategies, budgets, trials, seeds or model settings", foreign, paid, p.Config.Reuse)
	}
	return nil
}

func sameModel(a, b results.ModelSettings) bool { return reflect.DeepEqual(a.AsInKeys(), b.AsInKeys()) }
