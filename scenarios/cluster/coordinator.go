package cluster

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ctxbench/agents/llm/guard"
	"ctxbench/internal/display"
	"ctxbench/internal/version"
	"ctxbench/results"
	"ctxbench/results/journal"
	"ctxbench/scenarios/cluster/store"
	"ctxbench/scenarios/run"
	"ctxbench/scenarios/runner"
)

// A coordinator is the run.Executor that has workers play a run, and collects their journals into its folder.
type coordinator struct {
	config   Config
	plan     *run.Plan
	isNew    bool
	store    *store.Store
	temporal *connection
	logf     func(format string, args ...any)
}

// Open connects to Temporal and the store. It gives a new run its id there.
func (c *coordinator) Open(ctx context.Context, p *run.Plan) (err error) {
	c.plan, c.isNew, c.logf = p, p.Run.Cluster == nil, p.Config.Monitor.Logf
	if c.isNew {
		p.Run.Cluster = &results.Cluster{ID: p.Run.Started.Format("20060102-150405-") + strings.ToLower(rand.Text()[:8]), Build: version.Build()}
	} else if p.Run.Cluster.Build != version.Build() {
		p.Run.Cluster.Build = ""
	}
	if c.store, err = store.Open(ctx, c.config.Store, p.Run.Cluster.ID, c.config.StoreTTL); err == nil {
		c.temporal, err = dial(ctx, c.config, c.logf)
	}
	return err
}

// Close ends the connections. The workflow stays as it is.
func (c *coordinator) Close() (err error) {
	if c.store != nil {
		err = c.store.Close()
	}
	if c.temporal != nil {
		err = errors.Join(err, c.temporal.Close())
	}
	return err
}

// Play has the workers play what the store lacks, and collects what there is, however that ends.
func (c *coordinator) Play(ctx context.Context, dir string, done func()) error {
	plan, run := c.plan.Runner, c.plan.Run
	workflow, err := c.begin(ctx, dir, plan, run)
	if err != nil {
		return err
	}
	plan.Cap = guard.NewSharedCap(0, 0, c.store.Ledger()) // for the bill
	defer workflow.Close()
	c.warnOfModels()
	shown := 0
	stopped := workflow.Wait(ctx, func(n int) {
		for ; shown < min(n, run.Episodes()); shown++ {
			done()
		}
	}, c.checkStore)
	ctx = context.WithoutCancel(ctx)
	if errors.Is(stopped, errStillOpen) {
		c.logf("warning: %v", stopped) // an interruption would hide it
	}
	return errors.Join(c.collect(ctx, dir, stopped), run.Save(dir))
}

// collect copies the journals into the folder, notes in the run what it may lack, and returns why the run is incomplete, if it is.
func (c *coordinator) collect(ctx context.Context, dir string, stopped error) error {
	state, over := c.plan.Run.Cluster, !errors.Is(stopped, errStillOpen)
	err := c.store.Collect(ctx, dir, c.plan.Run, c.plan.Runner.Counter)
	if err == nil {
		_, err = c.store.Get(ctx) // an emptied store looks like one in which nothing was played
	}
	switch {
	case errors.Is(err, store.ErrNoRun):
		state.Lost, err = over, errRunLost
		c.plan.WarnOfBill(run.StoreLostRun)
	case err != nil:
		c.logf("warning: the run's folder lacks some of what the workers did: %v", err)
	default:
		if state.Collected = over; over && c.lacksCalls(ctx, dir) {
			c.plan.WarnOfBill("the workers' store lost some of the run, so the bill may lack calls that were paid for")
		}
		if stopped == nil {
			err = c.finish(ctx, c.plan.Run)
		}
	}
	return cmp.Or(stopped, err)
}

// lacksCalls reports whether the ledger has counted more in answered calls than the folder holds, or is gone.
func (c *coordinator) lacksCalls(ctx context.Context, dir string) bool {
	counted, err := c.store.Ledger().Balance(ctx)
	if err != nil || counted.Spent.Tokens == 0 {
		return errors.Is(err, store.ErrNoRun)
	}
	spent, lost, err := c.plan.Runner.Spending(dir, c.plan.Run)
	return err == nil && counted.Spent.Tokens-counted.Lost.Tokens > spent.Tokens-lost.Tokens
}

func (c *coordinator) warnOfModels() {
	models := c.plan.Models()
	if slices.ContainsFunc(models, func(m run.Model) bool { return !m.IsMock() }) {
		c.logf("Each worker sends to its own server, with its own key.")
	}
	if slices.ContainsFunc(models, func(m run.Model) bool { return m.RequestsPerMinute+m.TokensPerMinute > 0 }) {
		c.logf("warning: --rpm and --tpm do not reach the workers; give them to each bench worker")
	}
}

// checkStore fails if the store has lost the run. A store that does not answer may yet come back.
func (c *coordinator) checkStore(ctx context.Context) error {
	if _, err := c.store.Ledger().Balance(ctx); errors.Is(err, store.ErrNoRun) {
		return errRunLost
	}
	return nil
}

var errRunLost = errors.New("the store has lost the run, so its spending cannot be counted")

// finish checks that the store has the end of every episode, as the workflow has.
func (c *coordinator) finish(ctx context.Context, run *results.Run) error {
	statuses, err := c.statuses(ctx, run)
	if err != nil {
		return err
	}
	if ended := slices.DeleteFunc(statuses, func(s journal.Status) bool { return s == "" }); len(ended) < run.Episodes() {
		return fmt.Errorf("the store has lost the end of %s that workers played", display.Plural(run.Episodes()-len(ended), "episode"))
	} else if slices.Contains(ended, journal.Error) {
		return nil
	}
	return c.store.Finish(ctx)
}

// begin returns the run's workflow: the one that is open, if nothing has changed, or else a new one.
func (c *coordinator) begin(ctx context.Context, dir string, plan *runner.Plan, run *results.Run) (*openWorkflow, error) {
	now, err := json.Marshal(describe(c.plan, c.config.Queue))
	if err != nil {
		return nil, err
	}
	before, err := c.store.Get(ctx)
	lost := errors.Is(err, store.ErrNoRun)
	if err != nil && !lost {
		return nil, err
	}
	var was struct{ Queue string }
	_ = json.Unmarshal(before, &was) // one that cannot be read is replaced
	open, err := c.temporal.attach(ctx, cmp.Or(was.Queue, c.config.Queue), run.Cluster.ID)
	switch {
	case err != nil:
		return nil, err
	case open != nil && bytes.Equal(before, now):
		c.logf("The run is still open, and is watched again.")
		return open, nil
	case open != nil && lost:
		open.Close()
		return nil, fmt.Errorf("the run is open in Temporal, and this store does not hold it; name the right --store, or cancel the workflow %s", open)
	case open != nil:
		c.logf("The run is still open with other settings, and is started again.")
		err = open.Cancel()
		if open.Close(); err != nil {
			return nil, err
		}
	}
	if run.Cluster.Lost = lost && !c.isNew; run.Cluster.Lost { // the folder need not show what workers have spent
		return nil, errors.Join(errors.New("the store no longer holds this run, so workers could pay for it again; name the right --store, or add --local"), run.Save(dir))
	}
	spent, unanswered, err := plan.Spending(dir, run)
	if err != nil {
		return nil, err
	}
	if err := c.store.Begin(ctx); err != nil {
		return nil, err
	}
	if err := cmp.Or(c.store.Carry(ctx, spent, unanswered), c.store.Put(ctx, now)); err != nil {
		return nil, err
	}
	if !c.isNew {
		if err := c.store.Restore(ctx, dir, run, plan.Counter); err != nil {
			return nil, err
		}
	}
	job := workflowInput{Episodes: run.Episodes(), Takeover: c.config.Takeover}
	if !c.isNew && run.Cluster.Build == version.Build() { // otherwise only an episode's journal shows which build played it
		if job.Skip, err = c.finished(ctx, run); err != nil {
			return nil, err
		}
	}
	run.Cluster.Collected = false
	if err := run.Save(dir); err != nil {
		return nil, err
	}
	return c.temporal.Start(ctx, run.Cluster.ID, job)
}

// finished returns the episodes that have ended without an error.
func (c *coordinator) finished(ctx context.Context, run *results.Run) (done episodeSet, _ error) {
	statuses, err := c.statuses(ctx, run)
	for i, status := range statuses {
		if status != "" && status != journal.Error {
			done.Add(i)
		}
	}
	return done, err
}

func (c *coordinator) statuses(ctx context.Context, run *results.Run) ([]journal.Status, error) {
	episodes := make([]store.Episode, run.Episodes())
	for i := range episodes {
		episodes[i] = episodeAt(run, i)
	}
	return c.store.Statuses(ctx, episodes)
}

// episodeAt numbers a run's episodes in the order in which one machine plays them.
func episodeAt(run *results.Run, i int) store.Episode {
	arms := len(run.Arms)
	return store.Episode{Scenario: i / arms / run.Trials, Trial: i / arms % run.Trials, Arm: i % arms}
}
