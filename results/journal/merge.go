package journal

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"

	"ctxbench/agents/llm"
	"ctxbench/internal/paths"
)

// Merge joins logs that OpenEpisodeLog wrote into one ordinary journal at path,
// atomically. Each episode must be in one log only. Nothing that the file
// held is lost: of two copies of an attempt, the longer stays. So a merge can be
// repeated, also after a log is gone. With nothing to add, it leaves the file as it is.
func Merge(path string, counter *llm.Counter, logs ...Source) error {
	path = plainName(path)
	old, err := attemptsInFile(path)
	if err != nil {
		return err
	}
	m := &merger{path: path + ".tmp", counter: counter, views: map[messageKey]int{}}
	if err := os.Remove(m.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	defer os.Remove(m.path)
	err = m.join(old, logs)
	if m.w == nil {
		return err
	}
	if err := cmp.Or(err, m.w.Close()); err != nil {
		return err
	}
	if err := os.Rename(m.path, path); err != nil {
		return err
	}
	if m.w.compressible() {
		return compress(path)
	}
	return removeCompressed(path)
}

// A rawAttempt is one attempt at an episode, with its events as they were written.
type rawAttempt struct {
	attempt
	from     *origin
	events   []Event
	calls    []int // the number that each call among them has in its origin
	finished bool
}

// attemptsInFile first repairs a damaged file. A missing file has no attempts.
func attemptsInFile(path string) ([]*rawAttempt, error) {
	if err := Repair(path); err != nil || !paths.Exists(Stored(path)) {
		return nil, err
	}
	return attemptsIn(fileSource(Stored(path)))
}

func attemptsIn(s Source) ([]*rawAttempt, error) {
	var attempts []*rawAttempt
	from, calls := &origin{source: s, ids: map[int]int{}, seen: map[messageKey]int{}}, 0
	f, err := readLog(s, func(r record) {
		if r.Start != nil {
			attempts = append(attempts, &rawAttempt{attempt: *r.Start, from: from})
		}
		if r.Episode < 1 || r.Episode > len(attempts) { // it is no event
			return
		}
		t, e := attempts[r.Episode-1], r.Event
		switch { // a verdict will change its call, and a grade its answer
		case e.Call != nil:
			calls++
			e.Call, t.calls = new(*e.Call), append(t.calls, calls)
		case e.Answer != nil:
			e.Answer = new(*e.Answer)
		case e.End != nil:
			t.finished = e.End.Status != Error
		}
		t.events = append(t.events, e)
	})
	if err != nil {
		return nil, err
	}
	from.File = f
	return attempts, nil
}

// A merger writes attempts to a new file.
type merger struct {
	path    string
	counter *llm.Counter
	w       *Writer // nil until there is something to write
	header  Header
	views   map[messageKey]int
}

func (m *merger) join(old []*rawAttempt, logs []Source) error {
	var unwritten []*rawAttempt // the file's own, until a log adds something
	for _, log := range logs {
		attempts, err := attemptsIn(log)
		if err != nil {
			return err
		}
		var earlier, others []*rawAttempt
		for _, o := range old {
			if slices.ContainsFunc(attempts, func(t *rawAttempt) bool { return t.Start == o.Start }) {
				earlier = append(earlier, o)
			} else {
				others = append(others, o)
			}
		}
		all := union(earlier, attempts)
		if old, unwritten = others, append(unwritten, all...); m.w != nil || !slices.Equal(all, earlier) {
			if err := m.write(unwritten); err != nil {
				return err
			}
			unwritten = nil
		}
	}
	if m.w == nil {
		return nil
	}
	return m.write(old)
}

// union returns each attempt once. The last of an episode is the one that counts,
// so a finished one keeps that place against others of its build.
func union(old, fresh []*rawAttempt) []*rawAttempt {
	all := slices.Clone(old)
	for _, t := range fresh {
		same := slices.IndexFunc(all, func(o *rawAttempt) bool { return o.ID != "" && o.ID == t.ID })
		last := len(all) - 1
		for last >= 0 && all[last].Start != t.Start {
			last--
		}
		switch {
		case same < 0 && last >= 0 && all[last].finished && all[last].Build == t.Build:
			all = slices.Insert(all, last, t)
		case same < 0:
			all = append(all, t)
		case len(t.events) > len(all[same].events):
			all[same] = t
		}
	}
	return all
}

func (m *merger) write(attempts []*rawAttempt) (err error) {
	for _, t := range attempts {
		if m.w == nil {
			m.header = t.from.Header
			if m.w, _, err = Open(m.path, m.header, m.counter); err != nil {
				return err
			}
		}
		if err := t.from.checkScenario(m.header, t.from.source); err != nil {
			return err
		}
		m.copy(t)
	}
	return nil
}
