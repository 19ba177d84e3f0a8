package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"ctxbench/internal/display"
	"ctxbench/results"
	"ctxbench/results/journal"
	"ctxbench/results/record"
)

// Resume continues the run in dir, and retries its errors. See PrepareResume and Plan.Play.
func Resume(ctx context.Context, dir string, c Config) (*Result, error) {
	p, err := PrepareResume(ctx, dir, c)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	return p.Play(ctx)
}

// PrepareResume is Prepare for the run in dir, which it locks. A request that has been answered is never sent again.
//
// The Config must be the run's own, except for its limits, prices and keys; Out is ignored.
// After a regrade, its Grading must be that of the regrade.
func PrepareResume(ctx context.Context, dir string, c Config) (*Plan, error) {
	old, unlock, err := lockRun(dir, ReadPlayable)
	if err != nil {
		return nil, err
	}
	p := &Plan{Config: c, previous: old, dir: dir, closers: []func(){unlock}}
	if err := p.resume(ctx); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// lockRun locks a run's folder, and returns its run.json as the last holder of the lock left it.
func lockRun(dir string, read func(string) (*results.Run, error)) (run *results.Run, unlock func(), err error) {
	if _, err := read(dir); err != nil {
		return nil, nil, err
	}
	if !results.HasJournal(dir) {
		return nil, nil, fmt.Errorf("%s has no journal, which is where the answers are read from", dir)
	}
	if unlock, err = results.Lock(dir); err != nil {
		return nil, nil, err
	}
	if run, err = read(dir); err != nil {
		unlock()
	}
	return run, unlock, err
}

func (p *Plan) resume(ctx context.Context) error {
	old, c := p.previous, &p.Config
	onWorkers := c.Cluster.Executor != nil
	uncollected := !onWorkers && old.Cluster != nil && !old.Cluster.Collected
	if uncollected && !old.Cluster.Lost {
		return fmt.Errorf("workers may still be playing %s; resume it without --local, and press Ctrl-C to collect what they have done", p.dir)
	}
	if err := p.build(ctx); errors.Is(err, errNoSource) {
		return fmt.Errorf("%w. If it was renamed, start a new run with --reuse %s", err, p.dir)
	} else if err != nil {
		return err
	}
	if changed := cmp.Or(old.Settings.Change(p.Run.Settings), old.DataChange(p.Run)); changed != "" {
		return fmt.Errorf("%s cannot be resumed: %s. Put that back, or start a new run with --reuse %[1]s", p.dir, changed)
	}
	p.Run.Started, p.Run.Flags, p.Run.Regrade = old.Started, old.Flags, old.Regrade
	p.Run.Pricings.KeepListPrices(old.Pricings)
	for _, w := range old.Warnings {
		if w.Kind == results.OfHistory || w.Kind == results.OfBill {
			p.Run.Warn(w.Kind, w.Text)
		}
	}
	if uncollected {
		p.WarnOfBill(StoreLostRun)
	}
	if onWorkers {
		p.Run.Cluster = old.Cluster
	}
	if p.Run.Losses, p.Run.FailedJudge = old.Losses, old.FailedJudge; old.Regrade != nil || old.FailedJudge != nil {
		keepJudgesPrices(old, p.Run)
	}
	if onWorkers { // the store has the journals
		return nil
	}
	return p.noteLosses()
}

// noteLosses warns of the journal files that are damaged or missing, and keeps their spending for the caps.
func (p *Plan) noteLosses() error {
	losses, err := results.JournalLosses(p.dir, p.previous)
	for _, loss := range losses {
		if loss.Line > 0 {
			p.damaged = append(p.damaged, filepath.Join(p.dir, loss.File))
		}
		switch lost := lostPayments(loss, p.Run.Settings); {
		case slices.ContainsFunc(p.Run.Losses, loss.Repeats):
		case lost.Calls > 0:
			p.Run.Losses = append(p.Run.Losses, loss)
			p.warnings.add("%s has lost %s, of %d tokens. They are paid for again; the first payment counts toward the caps, and is not in the bill",
				loss.Name, display.Plural(lost.Calls, "paid call"), lost.Bill.Tokens())
		case loss.Missing && p.pays():
			p.WarnOfBill(loss.File + " is missing. Any calls that were paid for in it are paid for again, and are in neither the bill nor the caps")
		default:
			p.Config.Monitor.Logf("%s is missing or damaged, so its episodes are played again, with the replies that can still be read.", loss.Name)
		}
	}
	return err
}

// repair cuts the damaged journals at once, so that the rows can be derived however early the run stops.
// Their losses must be in run.json by then.
func (p *Plan) repair() (err error) {
	for _, path := range p.damaged {
		err = cmp.Or(err, journal.Repair(path))
	}
	return err
}

// pays reports whether the plan has a model that is not the mock.
func (p *Plan) pays() bool {
	return slices.ContainsFunc(p.Models(), func(m Model) bool { return !m.IsMock() })
}

// lostPayments sums the calls to real models that a journal has lost.
func lostPayments(loss results.JournalLoss, s results.Settings) (sum results.Spending) {
	for label, lost := range loss.Calls {
		if !s.IsMock(label) {
			sum = results.Spending{Calls: sum.Calls + lost.Calls, Bill: sum.Bill.Plus(lost.Bill)}
		}
	}
	return sum
}

// keepJudgesPrices keeps the prices of a regraded run's judges, since the calls of all of them are in its bill.
func keepJudgesPrices(old, now *results.Run) {
	isMock := old.Settings.IsMock
	if !slices.ContainsFunc(slices.Collect(maps.Keys(now.Prices)), func(label string) bool { return !isMock(label) }) {
		clear(now.Prices) // only mocks are priced, and they take their old prices below
	}
	for label, price := range old.Prices {
		if _, given := now.Prices[label]; !given || isMock(label) { // a later judge does not make a priced mock free
			now.Prices[label] = price
		}
	}
}

// ReadPlayable reads the run.json of a run whose episodes can be played again, which a recording's cannot.
func ReadPlayable(dir string) (*results.Run, error) {
	run, err := results.ReadRun(dir)
	if err != nil {
		return nil, err
	}
	return run, record.Resumable(run)
}
