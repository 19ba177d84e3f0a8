package measure

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"

	"ctxbench/agents/llm/pricing"
	"ctxbench/internal/paths"
	"ctxbench/results"
)

// A Run describes one of several runs that are compared.
type Run struct {
	Label  string `json:"run"`
	Trials int    `json:"trials"`
	Seed   int64  `json:"seed"`
	// Unpaired names its scenarios that are left out, because another run lacks
	// them or has a different text under the name.
	Unpaired []string `json:"unpaired_scenarios"`
}

// A Source is a run folder.
type Source struct {
	Dir   string
	Label string // empty if it is the only one
	Plan  *results.Run
	// LostJournals are the journal files that are gone, though there are rows from them.
	LostJournals []string
	// Spent is what all of its episodes really spent, in dollars. It is nil if a model has no price.
	Spent *float64

	unpaired []scenarioRows // the scenarios that are not yet matched with those of the other runs
}

func openSources(dirs []string, choice pricing.Choice) ([]*Source, error) {
	if len(dirs) == 0 {
		return nil, errors.New("no run folder was given")
	}
	var sources []*Source
	for _, dir := range dirs {
		run, err := results.ReadMeasured(dir)
		if err != nil {
			return nil, err
		}
		if run.Episodes() < 1 {
			return nil, fmt.Errorf("%s: %s plans no episodes", dir, results.RunFile)
		}
		for _, other := range sources {
			if paths.Same(dir, other.Dir) {
				return nil, fmt.Errorf("%s is given twice", dir)
			}
			if run.Encoding != other.Plan.Encoding {
				return nil, fmt.Errorf("%s counts tokens in %q and %s in %q, so their budgets and tokens cannot be compared",
					other.Dir, other.Plan.Encoding, dir, run.Encoding)
			}
		}
		from := &Source{Dir: dir, Plan: run, LostJournals: results.LostJournals(dir, run)}
		if choice != (pricing.Choice{}) {
			if from.LostJournals != nil {
				return nil, fmt.Errorf("%s cannot be priced again without its whole journal: %s is missing or damaged; %s", dir, from.LostJournals[0], results.Remedy(dir))
			} else if !results.HasJournal(dir) {
				return nil, fmt.Errorf("%s cannot be priced again without its whole journal", dir)
			}
			if err := run.Reprice(choice); err != nil {
				return nil, err
			}
		}
		sources = append(sources, from)
	}
	if len(sources) > 1 {
		labelSources(sources)
	}
	return sources, nil
}

// labelSources names runs by their folders, or by their paths if two folders have the same name.
func labelSources(sources []*Source) {
	seen := map[string]bool{}
	for _, from := range sources {
		from.Label = filepath.Base(from.Dir)
		seen[from.Label] = true
	}
	if len(seen) < len(sources) {
		for _, from := range sources {
			from.Label = filepath.Clean(from.Dir)
		}
	}
}

// sumScenarios sums the scenarios that every run has, in the first run's order.
// The first run is streamed, and the rows of the others are held in memory.
func (s *Summary) sumScenarios() error {
	first, later := s.Sources[0], s.Sources[1:]
	for _, from := range later {
		err := from.eachScenario(func(rows scenarioRows) error {
			from.unpaired = append(from.unpaired, rows)
			return nil
		})
		if err != nil {
			return err
		}
	}
	if err := first.eachScenario(s.addScenario); err != nil {
		return err
	}
	if len(s.Scenarios) == 0 && !s.OnlyRecordings() {
		return errors.New("the runs share no scenario: only those with the same name and the same text can be compared, " +
			"and the seed and the choice of probes change the text")
	}
	for _, from := range s.Sources {
		run := Run{from.Label, from.Plan.Trials, from.Plan.Seed, []string{}}
		for _, rows := range from.unpaired {
			run.Unpaired = append(run.Unpaired, rows.suite+"/"+rows.Name)
		}
		if from.unpaired = nil; len(later) > 0 {
			s.Runs = append(s.Runs, run)
		}
	}
	return nil
}

// addScenario sums a scenario of the first run together with its match in each of the others.
func (s *Summary) addScenario(rows scenarioRows) error {
	first, later := s.Sources[0], s.Sources[1:]
	if slices.ContainsFunc(later, func(from *Source) bool { return from.find(rows) < 0 }) {
		first.unpaired = append(first.unpaired, scenarioRows{Scenario: rows.Scenario, suite: rows.suite})
		return nil
	}
	arms, index := rows.arms, map[*Source]int{first: rows.index}
	for _, from := range later {
		i := from.find(rows)
		match := from.unpaired[i]
		s.systemDiffers = s.systemDiffers || differ(rows.Hashes.System, match.Hashes.System)
		s.toolsDiffer = s.toolsDiffer || differ(rows.Hashes.Tools, match.Hashes.Tools)
		arms, index[from] = append(arms, match.arms...), match.index
		from.unpaired = slices.Delete(from.unpaired, i, i+1)
	}
	if !arms.sameProbes() {
		return fmt.Errorf("%s: in %s the episodes of %q do not all have the same probes", first.Dir, results.ProbesFile, rows.Name)
	}
	var measured armTrials
	for _, a := range s.Arms {
		measured = append(measured, arms[a.position])
	}
	arms = measured
	totals := arms.totals()
	for i, a := range s.Arms {
		totals[i].Arm = a.Arm
	}
	s.Scenarios = append(s.Scenarios, Scenario{
		Suite: rows.suite, Name: rows.Name, SHA256: rows.SHA256, Compared: arms.finished(), Arms: totals, Index: index,
		probes: rows.Probes, mayBeTask: !arms.begun() && rows.Probes == 1, logged: arms.logged(), models: rows.Models,
	})
	return nil
}

// find returns the index of a scenario among the unpaired, or -1. A suite is often
// named after its file, so its name only breaks ties.
func (from *Source) find(want scenarioRows) int {
	same := func(r scenarioRows) bool { return r.Name == want.Name && sameText(r.Scenario, want.Scenario) }
	if i := slices.IndexFunc(from.unpaired, func(r scenarioRows) bool { return same(r) && r.suite == want.suite }); i >= 0 {
		return i
	}
	return slices.IndexFunc(from.unpaired, same)
}

// sameText reports whether two scenarios have the same steps and probes, whatever their system prompts and tools.
func sameText(a, b results.Scenario) bool {
	return a.SHA256 == b.SHA256 || a.Hashes.Text != "" && a.Hashes.Text == b.Hashes.Text
}

// differ reports whether two hashes are both recorded, and are not the same.
func differ(a, b string) bool { return a != "" && b != "" && a != b }

// Differences names what differs between the runs and does not show in a row's label.
func (s *Summary) Differences() []string {
	found := map[string]bool{"the system prompt": s.systemDiffers, "the tools": s.toolsDiffer}
	first := s.Sources[0].settings()
	for _, from := range s.Sources[1:] {
		other := from.settings()
		for _, key := range slices.Concat(slices.Collect(maps.Keys(first)), slices.Collect(maps.Keys(other))) {
			found[key] = found[key] || !reflect.DeepEqual(first[key], other[key])
		}
	}
	maps.DeleteFunc(found, func(_ string, differs bool) bool { return !differs })
	return slices.Sorted(maps.Keys(found))
}

func (from *Source) settings() map[string]any {
	all := from.Plan.Settings.ByKey()
	for _, inLabel := range []string{"strategy", "budget", "model"} {
		delete(all, inLabel)
	}
	all["trials"], all["seed"], all["the build of bench"] = from.Plan.Trials, from.Plan.Seed, from.Plan.Versions["build"]
	return all
}
