package export

import (
	"fmt"
	"slices"
	"strings"

	"ctxbench/results"
	"ctxbench/results/journal"
	"ctxbench/scenarios"
)

// An output is one file or folder: what one arm answered to one suite in one trial.
type output struct {
	format *format
	name   string // of its file or folder, without the suffix
	suite  string
	arm    results.Arm
	trial  int

	records []record
	// An overflow or a step cap is the strategy's failure, so it gets an empty answer, which is scored. After an
	// error or a stop the answer is missing.
	empty   map[journal.Status][]string
	missing []string
	masked  []string // the answers and patches that are not as the model gave them
	private bool
}

type record struct {
	id    string
	row   results.Probe
	value any
}

// A submission is the answer to one question.
type submission struct {
	id, text string
	row      results.Probe
	ended    journal.Status
	events   []journal.Event
}

type scenarioKey struct{ suite, scenario string }

// An exporter fills a run's outputs, with one journal in memory at a time.
type exporter struct {
	run   *results.Run
	rows  map[scenarioKey][]results.Probe
	taken map[string]bool // the outputs' names, in lower case
}

// readOutputs returns the outputs of every suite that an outside scorer can read.
func readOutputs(dir string, run *results.Run) ([]*output, error) {
	x := exporter{run, map[scenarioKey][]results.Probe{}, map[string]bool{}}
	for row, err := range results.ShownProbes(dir, run) {
		if err != nil {
			return nil, err
		}
		key := scenarioKey{row.Suite, row.Scenario}
		x.rows[key] = append(x.rows[key], row)
	}
	var outputs []*output
	first := 0
	for _, suite := range run.Suites {
		more, err := x.suiteOutputs(dir, suite, first)
		if err != nil {
			return nil, err
		}
		outputs, first = append(outputs, more...), first+len(suite.Scenarios)
	}
	if len(outputs) == 0 {
		return nil, fmt.Errorf("%s has no LongMemEval question, and its journal no LoCoMo or BEAM question, search task or SWE-bench instance; other answers are in its %s", dir, results.ProbesFile)
	}
	return outputs, nil
}

// suiteOutputs returns a suite's outputs. First is the index in the run of its first scenario.
func (x exporter) suiteOutputs(dir string, suite results.Suite, first int) (outputs []*output, _ error) {
	var unknown []string // scenarios with no journal, whose format is unknown
	for i, s := range suite.Scenarios {
		if s.Probes == 0 {
			continue
		}
		f, err := results.Journal(dir, first+i)
		if err != nil {
			return nil, err
		}
		rows := x.rows[scenarioKey{suite.Name, s.Name}]
		var sample results.Probe
		if len(rows) > 0 {
			sample = rows[0]
		}
		k := slices.IndexFunc(formats, func(k *format) bool { return k.takes(f, sample) })
		if k < 0 {
			if len(rows) == 0 || len(f.Questions) == 0 {
				unknown = append(unknown, s.Name)
			}
			continue
		}
		given := textsWithPlaceholder(f)
		if !x.run.NoMask {
			f.Mask()
		}
		if !slices.ContainsFunc(outputs, func(s *output) bool { return s.format == formats[k] }) {
			outputs = append(outputs, x.newOutputs(formats[k], suite.Name)...)
		}
		for _, o := range outputs {
			if o.format != formats[k] {
				continue
			}
			if err := o.addAll(s.Name, f, rows, given); err != nil {
				return nil, err
			}
		}
	}
	for _, o := range outputs {
		o.missing = append(o.missing, unknown...)
	}
	return outputs, nil
}

// newOutputs returns an empty output for each arm and trial. No two names differ by letter case alone.
func (x exporter) newOutputs(format *format, suite string) (outputs []*output) {
	for n := range len(x.run.Arms) * x.run.Trials {
		s := &output{format: format, suite: suite, arm: x.run.Arms[n/x.run.Trials], trial: n % x.run.Trials, empty: map[journal.Status][]string{}}
		parts := []string{namePart(suite), namePart(s.arm.Model), namePart(s.arm.Strategy)}
		if s.arm.Budget != 0 {
			parts = append(parts, fmt.Sprint(s.arm.Budget))
		}
		base := fmt.Sprintf("%s_trial%d", strings.Join(parts, "_"), s.trial)
		s.name = base
		for again := 2; x.taken[strings.ToLower(s.name)]; again++ {
			s.name = fmt.Sprintf("%s_%d", base, again)
		}
		x.taken[strings.ToLower(s.name)] = true
		outputs = append(outputs, s)
	}
	return outputs
}

// addAll takes its own among a scenario's rows. It has none if its episode was not played.
func (s *output) addAll(scenario string, f *journal.File, rows []results.Probe, given []string) error {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r results.Probe) bool { return !r.Of(s.arm) || int(r.Trial) != s.trial })
	if len(rows) == 0 {
		s.missing = append(s.missing, scenario)
	}
	for _, row := range rows {
		if err := s.add(f, row, given); err != nil {
			return err
		}
	}
	return nil
}

func (s *output) has(id string) bool {
	return slices.ContainsFunc(s.records, func(r record) bool { return r.id == id })
}

func (s *output) add(f *journal.File, row results.Probe, given []string) error {
	sub, scenario := submission{id: row.Probe, row: row, ended: journal.OK}, row.Scenario
	if s.format.conversations {
		scenario += "/" + row.Probe
		sub.id = scenario
	}
	switch previous := s.format.previous; {
	case previous != nil && previous(row) != "" && !s.has(previous(row)):
		s.missing = append(s.missing, scenario)
		return nil
	case row.Answer != nil:
		sub.text = *row.Answer
	case row.Cause == string(journal.Overflowed):
		sub.ended = journal.Overflow
	default:
		s.missing = append(s.missing, scenario)
		return nil
	}
	if f.Task != nil {
		played := f.Episode(s.arm.Start(s.trial))
		if played == nil || !played.End.Finished && sub.ended == journal.OK { // the rows are behind the journal
			s.missing = append(s.missing, scenario)
			return nil
		}
		if sub.events, s.private = played.Events, s.private || f.Task.Private; played.End.Status == journal.MaxSteps {
			sub.ended = journal.MaxSteps
		}
		if sub.id == scenarios.NoID {
			sub.id = scenario
		}
	}
	if s.has(sub.id) {
		return fmt.Errorf("suite %s has the question %q twice, and the scorer would count both; run its files as separate arguments", s.suite, sub.id)
	}
	if sub.ended != journal.OK {
		s.empty[sub.ended] = append(s.empty[sub.ended], sub.id)
	}
	value := s.format.record(s, sub)
	if isMasked(value, given) {
		s.masked = append(s.masked, sub.id)
	}
	s.records = append(s.records, record{sub.id, row, value})
	return nil
}
