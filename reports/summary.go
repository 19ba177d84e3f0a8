// Package reports presents the figures of package measure: as a verdict, tables,
// charts and an HTML page. It computes none of its own.
package reports

import (
	"io"
	"slices"

	"ctxbench/agents/llm/pricing"
	"ctxbench/reports/measure"
)

// The files that a report adds to a run folder, beside the charts.
const (
	SummaryFile = measure.SummaryFile
	ReportFile  = "report.html"
)

// A Summary is a run's figures, with the options for presenting them.
type Summary struct {
	measure.Summary

	// Details adds every table and note to the text and to LaTeX, and Suites adds each suite's tables to those and to Markdown.
	Details, Suites bool `json:"-"`
	// Describe says in a few words what a strategy does. It may be nil.
	Describe func(strategy string) string `json:"-"`
	// Log takes WriteReport's warnings. If it is nil, they go to standard error.
	Log io.Writer `json:"-"`
	// Printed holds the warnings that stand above WriteTable's output, which does not repeat them.
	Printed []string `json:"-"`
	// IncludePrivate puts the text of private tasks in the page.
	IncludePrivate bool `json:"-"`
	// NoMask leaves credentials in the page.
	NoMask bool `json:"-"`
}

// Summarize reads a run folder, as measure.Read does.
func Summarize(dir string) (*Summary, error) { return Compare([]string{dir}, "", pricing.Choice{}) }

// Compare reads several run folders, as measure.Compare does.
func Compare(dirs []string, baseline string, choice pricing.Choice) (*Summary, error) {
	s, err := measure.Compare(dirs, baseline, choice)
	if err != nil {
		return nil, err
	}
	return &Summary{Summary: *s}, nil
}

// A section presents a summary's conversations or its tasks.
type section struct {
	*measure.Section
	summary *measure.Summary
}

func (s *section) label(a measure.Arm) string { return s.summary.Label(a) }

func (s *section) severalSuites() bool { return len(s.Suites) > 1 }

// compares reports whether any row has a baseline other than itself.
func (s *section) compares() bool { return len(s.Rows) > len(s.summary.Baselines()) }

// A document is what every form of the report shows.
type document struct {
	title    string
	heading  []string
	verdict  []string
	main     []grid   // one for each section
	cautions []string // what qualifies the figures; every form shows these
	warnings []string // those that the runs stored, which may name files
	details  []grid
	notes    []string
}

func (s *Summary) document(everySuite bool) document {
	d := document{title: s.title(), heading: []string{s.settings(), s.costHeading()}, main: s.recordingGrids(), cautions: s.runCautions(), warnings: s.storedWarnings()}
	if s.OnlyRecordings() {
		d.verdict = s.recordingFindings()
	}
	for _, figures := range s.Sections {
		sec := &section{figures, &s.Summary}
		add := func(to *[]string, sentences []string) {
			for _, sentence := range nonEmpty(sentences) {
				*to = append(*to, when(len(s.Sections) > 1, when(sec.Tasks, "Tasks: ")+when(!sec.Tasks, "Conversations: "))+sentence)
			}
		}
		if s.OnlyRecordings() { // their own table has every figure
			add(&d.cautions, sec.troubleCautions())
			continue
		}
		d.main, d.details = append(d.main, sec.mainGrid()), append(d.details, sec.detailGrids(everySuite)...)
		add(&d.verdict, sec.verdict())
		add(&d.cautions, sec.cautions())
		add(&d.notes, sec.notes())
	}
	d.notes = append(d.notes, s.pricingNotes()...)
	for _, g := range slices.Concat(d.main, d.details) {
		g.markBest()
	}
	return d
}
