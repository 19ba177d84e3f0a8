package teach

import (
	"fmt"
	"slices"
	"sync"

	"ctxbench/results"
	"ctxbench/results/journal"
)

// keptJournals is how many journals stay in memory. Scenarios are begun in order, so few are wanted at once.
const keptJournals = 2

// A Source is a finished run folder. It is safe for concurrent use.
type Source struct {
	dir     string
	run     *results.Run
	numbers map[[2]string]int // by suite and scenario

	mu     sync.Mutex
	recent []*played // the last used comes last
}

// played is the student's episodes of one task. It is read-only.
type played struct {
	number int
	file   *journal.File
	failed map[journal.Start]bool // has only those with a score
}

// OpenSource opens a run folder.
func OpenSource(dir string) (*Source, error) {
	run, err := results.ReadRun(dir)
	if err != nil {
		return nil, err
	}
	s, n := &Source{dir: dir, run: run, numbers: map[[2]string]int{}}, 0
	for _, suite := range run.Suites {
		for _, scenario := range suite.Scenarios {
			s.numbers[[2]string{suite.Name, scenario.Name}] = n
			n++
		}
	}
	return s, nil
}

func (s *Source) read(suite, scenario string) (*played, error) {
	n, ok := s.numbers[[2]string{suite, scenario}]
	if !ok {
		return nil, fmt.Errorf("%s has no task %s in suite %s", s.dir, scenario, suite)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.recent, func(p *played) bool { return p.number == n }); i >= 0 {
		p := s.recent[i]
		s.recent = append(slices.Delete(s.recent, i, i+1), p)
		return p, nil
	}
	f, err := results.Journal(s.dir, n)
	if err != nil {
		return nil, err
	}
	p := &played{n, f, failures(s.run, f)}
	s.recent = append(slices.Delete(s.recent, 0, max(0, len(s.recent)+1-keptJournals)), p)
	return p, nil
}

// failures goes by the rows, so that a failure here is one in the run's report.
func failures(run *results.Run, f *journal.File) map[journal.Start]bool {
	failed := map[journal.Start]bool{}
	if f.Task == nil {
		return failed
	}
	episodes, _, probes := run.Rows(f)
	for _, p := range probes {
		if p.Score != nil && p.Correct != nil {
			failed[p.Start()] = !*p.Correct
		}
	}
	for _, e := range episodes {
		switch journal.Status(e.Status) {
		case journal.OK:
		case journal.Overflow, journal.MaxSteps:
			failed[e.Start()] = true
		default:
			delete(failed, e.Start())
		}
	}
	return failed
}

// skipReason returns why some episodes are not taught, or "" if one of them failed.
func (p *played) skipReason(episodes ...journal.Start) string {
	why := Unusable
	for _, e := range episodes {
		if failed, scored := p.failed[e]; failed {
			return ""
		} else if scored {
			why = Solved
		}
	}
	return why
}
