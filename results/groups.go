package results

import (
	"ctxbench/results/journal"
)

// A journal takes about ten times its size in memory, so one of more than twice groupBytes is read a group of episodes
// at a time. Each group costs a pass over the file, so there are at most mostGroups.
const groupBytes, mostGroups = 8 << 20, 16

// A rowSource gives use a scenario's masked rows, in the order of the plan.
type rowSource func(use func(rows) error) error

// scenarioRows derives the rows of a run's nth scenario, from about that many bytes of its journal at a time.
func scenarioRows(dir string, run *Run, n int, groupBytes int64) (rowSource, error) {
	path := JournalPath(dir, n)
	if size := journal.Size(path); size > 2*groupBytes && len(run.starts()) > 1 {
		if source, err := rowsInGroups(path, run, int(min(size/groupBytes+1, mostGroups))); err == nil {
			return source, nil
		} // only reading it whole can find where it is damaged
	}
	f, err := Journal(dir, n)
	if err != nil {
		return nil, err
	}
	derived := derive(run, f)
	derived.mask(f.Masker())
	return func(use func(rows) error) error { return use(derived) }, nil
}

// rowsInGroups reads each group twice: for the survey, and then for its rows.
func rowsInGroups(path string, run *Run, n int) (rowSource, error) {
	index, err := journal.ReadIndex(path)
	if err != nil {
		return nil, err
	}
	groups, unplanned := index.Split(run.starts(), n)
	all := newSurvey()
	masker, err := index.Survey(append(groups, unplanned), func(f *journal.File) { all.add(newCostModel(run, f), f) })
	if err != nil {
		return nil, err
	}
	return func(use func(rows) error) error {
		for _, group := range groups {
			f, err := index.Read(group)
			if err != nil {
				return err
			}
			derived := deriveEpisodes(newCostModel(run, f), all, f, group)
			derived.mask(masker)
			if err := use(derived); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// starts names a scenario's episodes, in the order of the rows.
func (r *Run) starts() (starts []journal.Start) {
	for _, arm := range r.Arms {
		for trial := range r.Trials {
			starts = append(starts, arm.Start(trial))
		}
	}
	return starts
}

// JournalOf is Journal for a caller that needs only some episodes. The others may lack their events.
func JournalOf(dir string, n int, episodes []journal.Start) (*journal.File, error) {
	if path := JournalPath(dir, n); journal.Size(path) > 2*groupBytes {
		if index, err := journal.ReadIndex(path); err == nil {
			if f, err := index.Read(episodes); err == nil {
				return f, nil
			}
		}
	}
	return Journal(dir, n)
}
