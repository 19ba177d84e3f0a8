package run

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"strings"
	"sync"

	"ctxbench/agents/llm/guard"
	"ctxbench/reports/measure"
	"ctxbench/results"
	"ctxbench/scenarios/teach/dataset"
)

// A Result is a run folder that has been written, perhaps in part.
type Result struct {
	Dir    string
	Run    *results.Run
	Bill   *measure.Bill   // nil if the rows could not be written
	Lost   guard.Amount    // the most that attempts without a reply may have been billed
	Funnel *dataset.Funnel // only with Config.Teaching
}

// ClusterHooks let package cluster play a plan on many machines.
type ClusterHooks struct {
	Executor Executor          // on a coordinator
	Cap      *guard.Cap        // on a worker: the cap that all workers share
	Programs map[string]string // on a worker: the program to start for each outside strategy
}

// An Executor plays a plan's episodes outside this process.
type Executor interface {
	// Open connects, and may add to p.Run, which is saved next. The plan closes the executor.
	Open(ctx context.Context, p *Plan) error
	// Play leaves the journals in dir, and calls done after each episode.
	Play(ctx context.Context, dir string, done func()) error
	Close() error
}

// Play prepares a run and plays it. See Plan.Play.
func Play(ctx context.Context, c Config) (*Result, error) {
	p, err := Prepare(ctx, c)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	return p.Play(ctx)
}

// Play plays the episodes that the run's folder lacks, and writes the rows however the run ends.
//
// The result is nil if no folder was made. A result with an error is an incomplete run, which can be
// resumed: an episode failed, a cap was reached (guard.ErrCapped), or ctx ended (ErrInterrupted).
func (p *Plan) Play(ctx context.Context) (*Result, error) {
	c := &p.Config
	if c.DryRun {
		return nil, errors.New("a dry run can only be estimated")
	}
	if err := p.begin(ctx); err != nil {
		if p.previous == nil {
			return nil, err
		}
		return &Result{Dir: p.dir, Run: p.Run}, err
	}
	c.Monitor.Logf("Playing %s, into %s", p.Run.Size(), p.dir)
	count := c.Monitor.counter(p.Run.Episodes())
	var stopped error
	if e := c.Cluster.Executor; e != nil {
		stopped = e.Play(ctx, p.dir, func() { count(1) })
	} else {
		stopped = p.Runner.Run(ctx, p.dir, p.Run, func() { count(1) })
	}
	p.Runner.Suites = nil // this frees any logs that they keep, before the rows and the report are made
	r := &Result{Dir: p.dir, Run: p.Run, Lost: p.Runner.Cap.Lost()}
	p.warnings.addTo(p.Run)
	err := r.finish(interruption(ctx, stopped), c.Monitor)
	if c.Teaching != nil && r.Bill != nil {
		err = errors.Join(err, p.writeDataset(r))
	}
	return r, err
}

// begin saves run.json, in a new folder unless the plan has one.
func (p *Plan) begin(ctx context.Context) error {
	if e := p.Config.Cluster.Executor; e != nil {
		p.closeLater(e)
		if err := e.Open(ctx, p); err != nil {
			return err
		}
	}
	if p.warnings.addTo(p.Run); p.dir != "" {
		if err := p.Run.Save(p.dir); err != nil {
			return err
		}
		return p.repair()
	}
	dir, unlock, err := createFolder(p.Config.Out, p.Run)
	if err == nil {
		p.dir, p.closers = dir, append(p.closers, unlock)
	}
	return err
}

// createFolder makes a new run's folder, and locks it.
func createFolder(out string, run *results.Run) (dir string, unlock func(), err error) {
	dir = cmp.Or(out, DefaultFolder(run))
	if err = results.Create(dir, run); err == nil {
		unlock, err = results.Lock(dir)
	}
	return dir, unlock, err
}

// DefaultFolder returns a new name for a run's folder.
func DefaultFolder(run *results.Run) string {
	return filepath.Join("results", "runs", run.Started.Format("20060102-150405-")+strings.ToLower(rand.Text()[:4]))
}

// ErrInterrupted is a run whose context ended.
var ErrInterrupted = errors.New("interrupted")

func interruption(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	return err
}

// finish derives the rows, the bill and its warnings from the journal. It returns why the run is incomplete, if it is.
func (r *Result) finish(stopped error, m Monitor) (err error) {
	if err = results.Build(r.Dir, r.Run); err == nil {
		r.Bill, err = measure.ReadBill(r.Dir, r.Run)
	}
	if err != nil {
		return errors.Join(stopped, err)
	}
	warnings := r.Bill.Warnings()
	for _, w := range warnings {
		m.Logf("warning: %s", w)
	}
	r.Run.SetWarnings(results.OfCalls, warnings)
	return errors.Join(cmp.Or(stopped, r.Bill.Failure()), r.Run.Save(r.Dir))
}

// counter reports the start of the work, and returns a function that reports more of it as done.
func (m Monitor) counter(total int) func(more int) {
	var mu sync.Mutex
	done := 0
	m.Progress(done, total)
	return func(more int) {
		mu.Lock()
		defer mu.Unlock()
		done += more
		m.Progress(done, total)
	}
}
