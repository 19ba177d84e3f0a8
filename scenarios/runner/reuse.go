package runner

import (
	"cmp"
	"fmt"
	"maps"
	"sync"

	"ctxbench/results"
	"ctxbench/results/journal"
)

// reuse finds a scenario's journal in another run.
type reuse struct {
	dir    string
	places map[results.Origin]int
}

func openReuse(dir string) (reuse, error) {
	r := reuse{dir, map[results.Origin]int{}}
	if dir == "" {
		return r, nil
	}
	other, err := results.ReadRun(dir)
	if err != nil {
		return r, err
	}
	for n, origin := range other.Origins() {
		r.places[origin] = n
	}
	return r, nil
}

func (r reuse) journal(origin results.Origin) (*journal.File, error) {
	if n, ok := r.places[origin]; ok {
		return results.PartialJournal(r.dir, n)
	}
	return &journal.File{}, nil
}

// A threadID names the main thread of an episode, or one of its forks, in any attempt.
type threadID struct {
	journal.Start
	place string
}

// placeOf identifies a fork, whichever probes were selected. The main thread's place is "".
func placeOf(b journal.Branch, probe string) string {
	if b == journal.Main {
		return ""
	}
	return fmt.Sprint(b, " ", probe)
}

// expectedKeys returns, for each thread, the keys of the replies that its latest attempt paid for.
func expectedKeys(files ...*journal.File) map[threadID][]string {
	expected := map[threadID][]string{}
	for _, f := range files {
		probes := map[int]string{}
		for _, q := range f.Questions {
			probes[q.Step] = q.ID
		}
		for _, attempt := range f.Attempts {
			keys := map[threadID][]string{}
			for _, e := range attempt.Events {
				if c := e.Call; c != nil && isReplayed(c) {
					id := threadID{attempt.Start, placeOf(e.Branch, probes[e.Step])}
					keys[id] = append(keys[id], c.Key)
				}
			}
			maps.Copy(expected, keys)
		}
	}
	return expected
}

// isReplayed reports whether an episode that is played again should make the same call.
func isReplayed(c *journal.Call) bool {
	return c.Usable() && c.Purpose != journal.Check && c.Purpose != journal.Embed
}

// warnIfDiverged is called before a request is paid for. If an earlier attempt paid for other requests
// in its place, it warns, once for each arm.
func (h *host) warnIfDiverged() {
	id := threadID{h.arm.Name.Start(h.trial), h.place}
	if h.plan.Warn == nil || h.unusedReplies(id) == 0 {
		return
	}
	once, _ := h.diverged.LoadOrStore(h.arm.Name, new(sync.Once))
	once.(*sync.Once).Do(func() {
		unused := 0
		for other := range h.expected {
			if other.Start == id.Start { // what changed this thread may change the episode's others too
				unused += h.unusedReplies(other)
			}
		}
		h.plan.Warn("the requests of %s in %s differ from those that were paid for before, so some paid replies cannot be reused: at most %d there, and at most %d in all its episodes. "+
			"The data, the strategy, a tool or bench has changed, or the strategy does not repeat itself", h.arm.Name.Strategy, h.scenario.Name, unused, h.paidBefore())
	})
}

func (s *scenarioRun) unusedReplies(id threadID) (n int) {
	for _, key := range s.expected[id] {
		if _, asked := s.asked.Load(key); !asked {
			n++
		}
	}
	return n
}

// paidBefore counts the replies to an arm's requests in the reused run, and in the episodes of this one that are not finished.
func (h *host) paidBefore() int {
	paid := map[string]bool{} // a reply that was reused is in both runs
	for _, dir := range []string{h.dir, h.plan.Reuse} {
		run, err := results.ReadRun(dir)
		if dir == "" || err != nil {
			continue
		}
		for n := range run.Scenarios() {
			f, err := results.PartialJournal(dir, n)
			if err != nil {
				continue // it is reported when its scenario is played
			}
			for id, keys := range expectedKeys(f) {
				if id.Start == h.arm.Name.Start(id.Trial) && (dir != h.dir || !h.plan.finished(f.Episode(id.Start))) {
					for _, key := range keys {
						paid[key] = true
					}
				}
			}
		}
	}
	return len(paid)
}

// keyLabel returns the strategy's label as reply keys have it.
func (e *episode) keyLabel() string {
	return cmp.Or(e.plan.FirstLabels[e.arm.Name.Strategy], e.arm.Name.Strategy)
}
