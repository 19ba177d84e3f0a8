package reports

import (
	"fmt"
	"slices"
	"strings"

	"ctxbench/internal/display"
	"ctxbench/reports/measure"
	"ctxbench/results"
)

// title says what was run, and on what.
func (s *Summary) title() string {
	if s.OnlyRecordings() {
		return "What a recorded agent sent"
	}
	var strategies, suites []string
	for _, r := range s.Rows {
		strategies, suites = append(strategies, r.Strategy), append(suites, display.Plain(r.Suite))
	}
	what := display.Plain(s.Name(s.Rows[0].Arm))
	if n := len(slices.Compact(slices.Sorted(slices.Values(strategies)))); n > 1 {
		what = fmt.Sprint(n, " strategies")
	}
	return what + " on " + display.Few(slices.Compact(suites), 6)
}

// settings lists the run's models, budgets, trials and seed.
func (s *Summary) settings() string {
	list := func(name string, of func(measure.SourceArm) string) string {
		var values []string
		for _, a := range s.Arms {
			if v := of(a); v != "" && !slices.Contains(values, v) {
				values = append(values, v)
			}
		}
		return when(values != nil, name+": "+display.Plain(strings.Join(values, ", ")))
	}
	called := slices.ContainsFunc(s.Rows, func(r measure.Row) bool { return r.Replay == nil || *r.SentTokens > 0 })
	return join("   ",
		list("runs", func(a measure.SourceArm) string { return a.Run }),
		list("model", func(a measure.SourceArm) string { return when(called, a.Model+standIn(a)) }),
		list("budget", func(a measure.SourceArm) string { return when(a.Budget != nil, fmt.Sprint(a.Planned.Budget)) }),
		list("trials", func(a measure.SourceArm) string { return fmt.Sprint(a.Source.Plan.Trials) }),
		list("seed", func(a measure.SourceArm) string { return fmt.Sprint(a.Source.Plan.Seed) }))
}

// standIn says what answered in place of the model that a recorded agent asked for.
func standIn(a measure.SourceArm) string {
	if a.Source.Plan.Replayed() {
		return " (replayed)"
	}
	return when(a.Source.Plan.IsRecording() && a.Planned.Mock && !a.Source.Plan.Settings.IsMock(a.Model), " (the mock answered)")
}

// cautions returns what qualifies the section's figures.
func (s *section) cautions() []string {
	return slices.Concat([]string{s.mockCaution()}, s.lossCautions(), s.graderCautions(), s.troubleCautions(), s.replayCautions(), []string{s.reversals(true), when(!s.summary.SameArms, s.baselineNote())})
}

func (s *section) mockCaution() string {
	if s.Tasks && s.summary.MockAgent() {
		return "The mock's agent is a script, so no share of tasks solved is given."
	}
	return when(s.summary.Mock() && !s.Rows[0].NoQuestions(), "The mock matches keywords and extracts sentences. Its answers and summaries are not a real model's.")
}

// notes returns what explains the details.
func (s *section) notes() []string {
	return slices.Concat(s.graderNotes(), s.replayNotes(), s.costNotes(), []string{
		s.noteByArm("Over budget:", func(r *measure.Row) string { return ofEpisodes(r.OverBudgetEpisodes, r) }),
		s.reversals(false),
		s.checksNote(),
	})
}

// noteByArm returns lead followed by listByArm, or "" if that is empty.
func (s *section) noteByArm(lead string, describe func(*measure.Row) string) string {
	list := s.listByArm(describe)
	return when(list != "", lead+" "+list+".")
}

// listByArm joins each arm's label and description, skipping arms whose description is empty.
func (s *section) listByArm(describe func(*measure.Row) string) string {
	var parts []string
	for _, r := range s.Rows {
		if said := describe(&r); said != "" {
			parts = append(parts, s.label(r.Arm)+" "+said)
		}
	}
	return strings.Join(parts, "; ")
}

// storedWarnings only points to those whose texts have been printed.
func (s *Summary) storedWarnings(printed ...string) (warnings []string) {
	for _, from := range s.Sources {
		rest := *from.Plan
		rest.Warnings = slices.DeleteFunc(slices.Clone(rest.Warnings), func(w results.Warning) bool { return slices.Contains(printed, w.Text) })
		for _, note := range rest.WarningNotes() {
			warnings = append(warnings, display.Plain(when(from.Label != "", from.Label+": ")+note))
		}
		if n := len(from.Plan.Warnings) - len(rest.Warnings); n > 0 {
			warnings = append(warnings, "See "+display.Plural(n, "warning")+" above.")
		}
	}
	return warnings
}

// runCautions are about the runs, whatever they hold.
func (s *Summary) runCautions() []string {
	var notes []string
	for _, failed := range s.SetAside {
		notes = append(notes, fmt.Sprintf("Failed: %s is left out, as errors took %s of its data.", s.Label(failed.Arm), percent(&failed.Lost)))
	}
	for _, run := range s.Runs {
		notes = append(notes, when(len(run.Unpaired) > 0, fmt.Sprintf("%s of %s left out, as not every run has one of the same name and text: %s.",
			display.Plural(len(run.Unpaired), "scenario"), display.Plain(run.Label), display.Plain(few(run.Unpaired)))))
	}
	for _, from := range s.Sources {
		notes = append(notes, when(from.LostJournals != nil, "The journal"+when(from.Label != "", " of "+display.Plain(from.Label))+" has lost all or part of "+few(from.LostJournals)+
			". The figures are those of the Parquet files, and cannot be derived again."))
	}
	differences := s.Differences()
	return nonEmpty(append(notes,
		when(len(differences) > 0, "The runs differ in "+display.Plain(series(differences))+"."),
		when(slices.Contains(differences, "trials"), "Each row uses all of its own trials, and is paired by each scenario's mean.")))
}

func (s *section) lossCautions() []string {
	var names []string
	for _, scenario := range s.Scenarios {
		if !scenario.Compared {
			names = append(names, display.Plain(when(s.severalSuites(), scenario.Suite+"/")+scenario.Name))
		}
	}
	r := s.Rows[0]
	return []string{
		when(names != nil, fmt.Sprintf("%s left out, as not every strategy finished every trial: %s.", display.Plural(len(names), "scenario"), few(names))),
		when(r.DroppedProbes > 0, fmt.Sprintf("%d of %s dropped for every strategy, after an error for one.",
			r.DroppedProbes, display.Plural(r.DroppedProbes+r.ProbeTrials(), "probe-trial"))),
		s.noteByArm("Unfinished, as the run was stopped:", func(r *measure.Row) string { return some(r.MissingEpisodes, "episode") }),
		s.noteByArm("Failed:", func(r *measure.Row) string {
			return join(", ", some(r.FailedEpisodes, "episode"), some(r.FailedProbes, "probe"))
		}),
	}
}

func (s *section) troubleCautions() []string {
	number := func(n int) string { return when(n > 0, fmt.Sprint(n)) }
	var idle []string
	for _, r := range s.Rows {
		if r.Plays("acm") && r.Episodes > 0 && r.ToolCalls == 0 && r.SentTokens != nil && *r.SentTokens > 0 {
			idle = append(idle, s.label(r.Arm))
		}
	}
	return []string{
		s.noteByArm("Overflowed the context window, so what came after counts as lost, and costs are partial:", func(r *measure.Row) string { return ofEpisodes(r.OverflowedEpisodes, r) }),
		s.noteByArm("Summaries that were empty, cut off or refused, and changed nothing:", func(r *measure.Row) string { return number(r.FailedSummaries) }),
		s.noteByArm("Blocks of reasoning that could not go back to the model after an edit:", func(r *measure.Row) string { return number(r.ReasoningBlocksLost) }),
		s.noteByArm("Answers that were cut off at --reply-tokens:", func(r *measure.Row) string { return number(r.CutOffAnswers) }),
		s.noteByArm("Answers that were empty:", func(r *measure.Row) string { return number(r.EmptyAnswers) }),
		s.noteByArm("The mock could not serve every call, so these strategies' figures are not comparable:", func(r *measure.Row) string {
			return when(r.Unserved != nil, "("+display.Plain(series(r.Unserved))+")")
		}),
		when(idle != nil, "The model never called a tool under "+series(idle)+". "+
			"Either it saw no need, or the server's chat template drops tools."),
	}
}

func (s *section) baselineNote() string {
	var labels []string
	for _, i := range s.summary.Baselines() {
		labels = append(labels, s.label(s.summary.Arms[i].Arm))
	}
	own := join(" and ", when(len(s.summary.Models()) > 1, "model"), when(len(labels) > len(s.summary.Models()), "budget, or else the first"))
	return when(len(labels) > 1 && len(labels) < len(s.summary.Arms), "Each row is compared with the baseline of its own "+own+": "+strings.Join(labels, "; ")+".")
}

func some(n int, noun string) string { return when(n > 0, display.Plural(n, noun)) }

func ofEpisodes(n int, r *measure.Row) string {
	return when(n > 0, fmt.Sprintf("in %d of %s", n, display.Plural(r.Episodes, "episode")))
}

func unverified(r measure.Row) bool { return percent(r.EvidenceKept) != percent(r.EvidenceKeptAtMost) }

func estimated(r measure.Row) bool { return unverified(r) && r.EvidenceEstimate != nil }
