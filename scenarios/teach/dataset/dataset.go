// Package dataset owns the output of bench teach: the training examples, the
// annotations and the funnel. All are derived from the journal and from nothing else.
package dataset

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"

	"github.com/parquet-go/parquet-go"

	"ctxbench/internal/atomicfile"
	"ctxbench/results"
	"ctxbench/results/journal"
)

// The files that Write adds to a run folder.
const (
	TrainFile       = "train.jsonl"
	TestFile        = "test.jsonl"
	TRLPrefix       = "trl-" // before each of those two: the same lines, in TRL's form
	TrainTasksFile  = "train-tasks.txt"
	TestTasksFile   = "test-tasks.txt"
	AnnotationsFile = "annotations.parquet"
	FunnelFile      = "funnel.json"
)

// Options choose the examples, and say where they came from.
type Options struct {
	TestShare   float64 `json:"test_share"`        // each task's chance of being held out
	KeepFailed  bool    `json:"keep_failed"`       // also write the episodes that were graded wrong
	NoMask      bool    `json:"no_mask,omitempty"` // keep credentials in the examples and annotations
	Teacher     string  `json:"teacher"`
	MockTeacher bool    `json:"mock_teacher"`
}

// Write derives the data from a run that has been played, perhaps in part.
func Write(dir string, run *results.Run, o Options) (*Funnel, error) {
	if !(o.TestShare >= 0 && o.TestShare <= 1) {
		return nil, fmt.Errorf("the test share is %v; give a number from 0 to 1", o.TestShare)
	}
	b := &builder{run: run, options: o, sides: map[string]*splitFile{train: newSide(), test: newSide()}, kinds: map[results.Arm]string{}}
	err := b.sides[train].fill(dir, TrainFile, func() error {
		return b.sides[test].fill(dir, TestFile, func() error { return b.read(dir) })
	})
	if err != nil {
		return nil, err
	}
	funnel := b.funnel()
	return funnel, cmp.Or(
		results.WriteTable(dir, AnnotationsFile, b.writeAnnotations),
		writeNames(filepath.Join(dir, TrainTasksFile), b.names(train)),
		writeNames(filepath.Join(dir, TestTasksFile), b.names(test)),
		results.WriteJSON(filepath.Join(dir, FunnelFile), funnel),
	)
}

// A builder holds one scenario's journal at a time. Of the examples it keeps only hashes.
type builder struct {
	run     *results.Run
	options Options
	sides   map[string]*splitFile
	kinds   map[results.Arm]string // from the arms' lessons
	tasks   []task
	entries []*entry
	masked  int // the tasks that held credentials
}

// An entry is what became of one episode.
type entry struct {
	Annotation
	arm     results.Arm
	written int            // the examples that it was the first to give
	dropped map[string]int // its other replies, by reason
}

func (b *builder) read(dir string) error {
	for _, suite := range b.run.Suites {
		for _, s := range suite.Scenarios {
			f, err := results.Journal(dir, len(b.tasks))
			if err != nil {
				return err
			}
			t := task{suite: suite.Name, name: s.Name}
			if len(f.Questions) > 0 {
				t.split, t.private = splitOf(f.Questions[0].Text, b.options), f.Task != nil && f.Task.Private
			}
			b.tasks = append(b.tasks, t)
			if !b.options.NoMask && f.Mask() != nil { // after the split, which the task's text decides
				b.masked++
			}
			if err := b.add(t, f); err != nil {
				return err
			}
		}
	}
	for _, e := range b.entries { // an entry without a lesson takes its arm's kind
		e.Kind = cmp.Or(e.Kind, results.Nonzero(b.kinds[e.arm]))
	}
	return nil
}

// add adds a task's episodes, in the order of the plan.
func (b *builder) add(t task, f *journal.File) error {
	endings := endingsOf(b.run, f)
	for _, arm := range b.run.Arms {
		for trial := range b.run.Trials {
			played := f.Episode(arm.Start(trial))
			lesson := lessonOf(played)
			e := &entry{Annotation: annotate(t, arm, trial, b.options, lesson, endings[arm.Start(trial)]), arm: arm, dropped: map[string]int{}}
			b.entries = append(b.entries, e)
			if lesson != nil {
				b.kinds[arm] = lesson.Kind
			}
			if e.Rescued || e.Outcome == wrong && b.options.KeepFailed {
				if err := b.sides[t.split].writeExamples(e, f, played, lesson.Step); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (b *builder) writeAnnotations(w *parquet.GenericWriter[Annotation]) error {
	for _, e := range b.entries {
		if _, err := w.Write([]Annotation{e.Annotation}); err != nil {
			return err
		}
	}
	return nil
}

// A splitFile is the train or the test file, while it is written.
type splitFile struct {
	out, trl *bufio.Writer
	lines    map[[sha256.Size]byte]int64 // the number of each line, from 1
}

func newSide() *splitFile { return &splitFile{lines: map[[sha256.Size]byte]int64{}} }

// fill keeps the split's files open while use runs.
func (s *splitFile) fill(dir, name string, use func() error) error {
	return atomicfile.Write(filepath.Join(dir, name), func(out io.Writer) error {
		return atomicfile.Write(filepath.Join(dir, TRLPrefix+name), func(trl io.Writer) error {
			s.out, s.trl = bufio.NewWriter(out), bufio.NewWriter(trl)
			return cmp.Or(use(), s.out.Flush(), s.trl.Flush())
		})
	})
}

// writeExamples writes an example for each of the agent's replies from a step on.
func (s *splitFile) writeExamples(e *entry, f *journal.File, played *journal.Episode, from int) error {
	for _, event := range played.Events {
		c := event.Call
		if c == nil || c.Purpose != journal.Turn || event.Step < from || c.Reply == 0 || c.Failure() != "" {
			continue
		}
		x := exampleOf(f, c)
		if reason := flaw(c, x); reason != "" {
			e.dropped[reason]++
			continue
		}
		text, err := jsonLine(x)
		paired, pairErr := jsonLine(x.pair())
		if err = cmp.Or(err, pairErr); err != nil {
			return fmt.Errorf("task %s, step %d: %w", f.Scenario, event.Step, err)
		}
		sum := sha256.Sum256(text)
		if s.lines[sum] != 0 {
			e.dropped[duplicate]++
		} else {
			s.lines[sum] = int64(len(s.lines) + 1)
			e.written++
			_, _ = s.out.Write(text) // Flush reports a failure
			_, _ = s.trl.Write(paired)
		}
		e.Lines, e.LineSteps = append(e.Lines, s.lines[sum]), append(e.LineSteps, int64(event.Step))
	}
	return nil
}
