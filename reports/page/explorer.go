package page

import (
	"html/template"
	"slices"

	"ctxbench/reports/measure"
)

// An explorer is the part of the page that lists scenarios and probes, and shows their transcripts.
type explorer struct {
	Noun        string // what its probes are called: Probes, Checks or Tasks; empty if there are none
	Index       template.HTML
	Transcripts map[int]template.HTML // by the source's place in the index
	// These count the scenarios of all runs. Only Withheld counts private tasks.
	Scenarios, Listed, Withheld int

	private bool     // it holds the text of a private task
	damaged []string // a warning for each transcript whose journal is
}

// Sampled reports whether the limits have left out any transcript.
func (e *explorer) Sampled() bool { return len(e.Transcripts)+len(e.damaged) < e.Scenarios }

func newExplorer(c Content, l limits) (*explorer, error) {
	runs, err := readRuns(c.Runs, c.NoMask)
	if err != nil {
		return nil, err
	}
	all := interleave(runs)
	listed := l.listed(all)
	x, err := newIndex(runs, listed, c.IncludePrivate)
	if err != nil {
		return nil, err
	}
	e := &explorer{Noun: x.noun(), private: x.private}
	for _, s := range x.Sources {
		if s.Withheld {
			e.Withheld++
		}
	}
	e.Scenarios, e.Listed = len(all)-e.Withheld, len(listed)-e.Withheld
	if e.Index, err = pack(x); err != nil {
		return nil, err
	}
	e.Transcripts, e.damaged, err = l.transcripts(listed, func(place int) bool { return !x.Sources[place].Withheld }, c.IncludePrivate)
	return e, err
}

func (x *index) noun() string {
	notCheck := func(r indexRow) bool {
		return r.Answer != nil || r.Score != nil || !slices.Contains(measure.CheckKinds, x.Questions[r.Question].Category)
	}
	switch {
	case len(x.Rows) == 0:
		return ""
	case !slices.ContainsFunc(x.Rows, func(r indexRow) bool { return !r.Scoring.IsTask() }):
		return "Tasks"
	case !slices.ContainsFunc(x.Rows, notCheck):
		return "Checks"
	}
	return "Probes"
}
