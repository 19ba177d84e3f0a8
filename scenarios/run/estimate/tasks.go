package estimate

import (
	"cmp"
	"fmt"
	"slices"

	"ctxbench/results"
	"ctxbench/results/journal"
	"ctxbench/scenarios"
	"ctxbench/scenarios/runner"
)

// likelyTasks is how many tasks of a group the mock plays. In the worst case they differ so little that one is enough.
const likelyTasks = 3

// A taskGroup is the tasks of a suite that have the same kinds of tool and the same step cap.
type taskGroup struct {
	suite, key string
	steps      int
	names      map[string]bool
	longest    []*scenarios.Scenario // the longest first
}

// groupTasks splits a plan into its conversations and its groups of tasks.
func groupTasks(whole runner.Subset, resumed bool) (conversations sample, groups []*taskGroup, err error) {
	plan, tasks, n := &whole.Plan, map[[2]string]bool{}, -1
	for _, suite := range plan.Suites {
		for s, err := range suite.All {
			if n++; err != nil {
				return sample{}, nil, err
			}
			t := s.Task
			if t == nil {
				continue
			}
			tasks[[2]string{suite.Name, s.Name}] = true
			if resumed && finished(plan, n) {
				continue
			}
			steps := cmp.Or(plan.TaskSteps, t.MaxSteps, scenarios.DefaultTaskSteps)
			key := fmt.Sprintf("%q %d %q %t %t", suite.Name, steps, t.Servers, t.Corpus != nil, t.Workspace != nil)
			i := slices.IndexFunc(groups, func(g *taskGroup) bool { return g.key == key })
			if i < 0 {
				i, groups = len(groups), append(groups, &taskGroup{suite: suite.Name, key: key, steps: steps, names: map[string]bool{}})
			}
			groups[i].add(s)
		}
	}
	return sample{Subset: whole.Only(func(suite, name string) bool { return !tasks[[2]string{suite, name}] }), weight: 1}, groups, nil
}

// finished reports whether the run being resumed has nothing left to play of its nth scenario.
func finished(plan *runner.Plan, n int) bool {
	f, err := results.PartialJournal(plan.Reuse, n)
	if err != nil {
		return false // the run itself will report it
	}
	for trial := range plan.Trials {
		for _, arm := range plan.Arms {
			if e := f.Episode(arm.Name.Start(trial)); e == nil || e.End.Status == journal.Error || e.Build != plan.Build {
				return false
			}
		}
	}
	return true
}

func (g *taskGroup) add(s *scenarios.Scenario) {
	size := func(s *scenarios.Scenario) int { return len(s.System) + len(s.Steps[0].Probe.Question) }
	g.names[s.Name], g.longest = true, append(g.longest, s)
	slices.SortStableFunc(g.longest, func(a, b *scenarios.Scenario) int { return size(b) - size(a) })
	g.longest = g.longest[:min(len(g.longest), likelyTasks)]
}

// all returns every task of the group.
func (g *taskGroup) all(whole runner.Subset) sample {
	return sample{whole.Only(func(suite, name string) bool { return suite == g.suite && g.names[name] }), 1, g.steps}
}

// sample returns one trial of the group's n longest tasks, weighted to represent all. It reuses
// no earlier run, since what that has paid for in one task says nothing of the others.
func (g *taskGroup) sample(whole runner.Subset, n int) sample {
	chosen := g.longest[:min(n, len(g.longest))]
	find := func(name string) int {
		return slices.IndexFunc(chosen, func(s *scenarios.Scenario) bool { return s.Name == name })
	}
	sub := whole.Only(func(suite, name string) bool { return suite == g.suite && find(name) >= 0 })
	sub.Plan.Suites = []scenarios.Suite{{Name: g.suite, All: func(yield func(*scenarios.Scenario, error) bool) { // without reading the suite again
		for _, planned := range sub.Run.Suites[0].Scenarios {
			if !yield(chosen[find(planned.Name)], nil) {
				return
			}
		}
	}}}
	sub.Plan.Trials, sub.Run.Trials, sub.Plan.Reuse = 1, 1, ""
	return sample{sub, float64(len(g.names)*whole.Plan.Trials) / float64(len(chosen)), g.steps}
}
