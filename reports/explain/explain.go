// Package explain rebuilds an episode's timeline from the journal, and traces each probe's evidence through it.
// It grades nothing: a probe's verdict is the one in the journal.
package explain

import (
	"slices"

	"ctxbench/agents/llm"
	"ctxbench/internal/evidence"
	"ctxbench/results"
	"ctxbench/results/journal"
)

// A Scenario explains the episodes of one journal. It is not safe for concurrent use.
type Scenario struct {
	*journal.File
	run    *results.Run
	finder *evidence.Finder

	originals map[*llm.Message]*llm.Message // before masking
	parts     map[string]Part
	lines     map[lineQuery]string
}

// Read reads the journal of a run's nth scenario, counted through all suites. Unless the run has NoMask,
// credentials are masked in all of its text. Evidence is still traced through the text as it was.
func Read(dir string, run *results.Run, n int) (*Scenario, error) {
	f, err := results.Journal(dir, n)
	if err != nil {
		return nil, err
	}
	s := &Scenario{File: f, run: run, finder: newFinder(f), parts: partsByText(f), lines: map[lineQuery]string{}}
	if !run.NoMask {
		pieces := piecesOf(f)
		s.originals = f.Mask()
		s.finder.FollowMasking(pieces, piecesOf(f), s.originals)
	}
	return s, nil
}

// An Episode is the last attempt at an episode. Earlier ones, which a resume
// replaced, are only counted.
type Episode struct {
	journal.Start
	End      journal.End
	Attempts int
	Lesson   *journal.Lesson // nil unless it comes from bench teach
	Timeline []Entry
	Probes   []Probe // one for each question, reached or not
}

// Kind is what an entry of a timeline is.
type Kind string

// The kinds.
const (
	Message    Kind = "message"    // from the user, the model or a tool
	Call       Kind = "call"       // a request that is not the agent's: a strategy's own, or a check
	Retry      Kind = "retry"      // a failed attempt that was retried
	Failure    Kind = "failure"    // a request with no usable reply
	Refusal    Kind = "refusal"    // a live tool's result that is a denial or an error
	Change     Kind = "edit"       // an edit that is not a compaction
	Compaction Kind = "compaction" // a lasting edit that took conversation out of the view
	Discard    Kind = "discard"
	Reopen     Kind = "reopen"
	Asked      Kind = "probe" // the entries of its fork follow it; a replay's check has none
	Ended      Kind = "end"
)

// An Entry is one event of a timeline. A request and its reply are one entry.
type Entry struct {
	Kind   Kind
	Step   int
	Branch journal.Branch
	Title  string // never empty
	Text   string // an error, or a probe's question

	Message   *llm.Message
	Request   *journal.Request
	Edit      *Edit
	Discarded bool // the user regenerated or retried from an earlier point
}

// An Edit is what a strategy did to the view.
type Edit struct {
	Why            string // in the strategy's words
	When           string // in plain words
	Before, After  int    // the request's tokens
	Removed, Added []*llm.Message

	once bool
	whys []string // for each of Removed
}

// A Probe is one question in one episode.
type Probe struct {
	Question journal.Question
	Answer   journal.Answer
	Entry    int              // its place in the timeline, or -1 if it was not reached
	Request  *journal.Request // its last, or nil
	Evidence []Piece
	Loss     *Loss  // nil unless the verdict names an edit
	Check    *Check // nil unless it is a replay's check that was reached
	Task     *Task  // nil unless it is a live task's
}

// A Piece says what happened to the question's piece of evidence at the same index.
type Piece struct {
	Said     []int // the entries before the probe that hold it
	Presence Presence
}

// A Loss is the edit after which no visible message held a piece of evidence.
type Loss struct {
	Piece   int
	Entry   int
	Message *llm.Message // the removed message that held the piece
}

// Episode explains an episode. It returns nil if the run never began it.
func (s *Scenario) Episode(start journal.Start) *Episode {
	played := s.File.Episode(start)
	if played == nil {
		return nil
	}
	e := &Episode{Start: start, End: s.run.EndOf(played)}
	for _, attempt := range s.Attempts {
		if attempt.Start == start {
			e.Attempts++
		}
	}
	newBuilder(s, e).addEvents(played.Events)
	return e
}

// Probe returns the probe with an id, or nil.
func (e *Episode) Probe(id string) *Probe {
	if i := slices.IndexFunc(e.Probes, func(p Probe) bool { return p.Question.ID == id }); i >= 0 {
		return &e.Probes[i]
	}
	return nil
}
