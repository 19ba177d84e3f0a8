package page

import (
	"errors"
	"fmt"
	"html/template"
	"slices"

	"golang.org/x/sync/errgroup"

	"ctxbench/results"
	"ctxbench/results/journal"
)

// limits bound the page's size, and the time and memory that writing it takes.
type limits struct {
	rows            int
	journalBytes    int64 // that are read
	largestJournal  int64 // a transcript needs all of one in memory
	transcriptBytes int
}

var defaultLimits = limits{rows: 50_000, journalBytes: 120_000_000, largestJournal: 32_000_000, transcriptBytes: 9_000_000}

// A run is a run folder with its plan.
type run struct {
	Run
	plan *results.Run
}

// A source is one scenario of a run.
type source struct {
	run         *run
	n           int // its number in the run
	suite, name string
	rows        int   // at most
	bytes       int64 // of its journal
}

func readRuns(given []Run, noMask bool) ([]*run, error) {
	var runs []*run
	for _, r := range given {
		plan, err := results.ReadRun(r.Dir)
		if err != nil {
			return nil, err
		}
		plan.NoMask = noMask
		runs = append(runs, &run{r, plan})
	}
	return runs, nil
}

// interleave returns the first scenario of each suite of each run, then the second of each, and so on. A sample
// keeps this order, and skips what does not fit.
func interleave(runs []*run) []source {
	var rounds [][]source
	for _, r := range runs {
		n := 0
		for _, suite := range r.plan.Suites {
			for round, s := range suite.Scenarios {
				if round == len(rounds) {
					rounds = append(rounds, nil)
				}
				rows := s.Probes * len(r.plan.Arms) * r.plan.Trials
				rounds[round] = append(rounds[round], source{r, n, suite.Name, s.Name, rows, journalSize(r.Dir, n)})
				n++
			}
		}
	}
	return slices.Concat(rounds...)
}

// journalSize is 0 for a journal that is missing. Reading it reports any other fault.
func journalSize(dir string, n int) int64 { return journal.Size(results.JournalPath(dir, n)) }

// listed returns the scenarios whose probes the page lists.
func (l limits) listed(all []source) []source {
	var listed []source
	room := l.rows
	for _, s := range all {
		if rows := max(s.rows, 1); rows <= room {
			listed, room = append(listed, s), room-rows
		}
	}
	return listed
}

// transcripts packs those that fit the limits, by their places among the sources. It reads a few journals at a time,
// and stops when none of them fits. It also returns a warning for each that is damaged.
func (l limits) transcripts(sources []source, wanted func(place int) bool, includePrivate bool) (_ map[int]template.HTML, damaged []string, _ error) {
	var places []int
	for place, s := range sources {
		if wanted(place) && s.bytes <= min(l.journalBytes, l.largestJournal) {
			places, l.journalBytes = append(places, place), l.journalBytes-s.bytes
		}
	}
	kept := map[int]template.HTML{}
	for batch := range slices.Chunk(places, 4) {
		packed, damage, before := make([]template.HTML, len(batch)), make([]error, len(batch)), len(kept)+len(damaged)
		var g errgroup.Group
		for i, place := range batch {
			g.Go(func() error {
				t, err := newTranscript(sources[place])
				if _, ok := errors.AsType[*journal.DamageError](err); ok {
					damage[i] = err
					return nil
				}
				if err == nil && (includePrivate || !t.private) { // the journal may be ahead of the rows
					packed[i], err = pack(t)
				}
				return err
			})
		}
		if err := g.Wait(); err != nil {
			return nil, nil, err
		}
		for i, p := range packed {
			if damage[i] != nil {
				damaged = append(damaged, fmt.Sprintf("There is no transcript of %s: %s", sources[batch[i]].name, damage[i]))
			} else if p != "" && len(p) <= l.transcriptBytes {
				kept[batch[i]], l.transcriptBytes = p, l.transcriptBytes-len(p)
			}
		}
		if len(kept)+len(damaged) == before {
			break
		}
	}
	return kept, damaged, nil
}
