package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"ctxbench/agents/llm"
	"ctxbench/agents/llm/guard"
	"ctxbench/internal/display"
	"ctxbench/results"
	"ctxbench/scenarios"
	"ctxbench/scenarios/runner"
)

// judgeSuffix distinguishes a regrade's judge from a model of the same label that played the run, perhaps on another server.
const judgeSuffix = " (judge)"

// A RegradeConfig describes another grading of a run's stored answers.
type RegradeConfig struct {
	Grading Grading
	Limits  Limits
	// AllowErrors lets the regrade take effect though some answers could not be graded. Those then have no score.
	AllowErrors bool
	DryRun      bool // it will only be estimated, so the judge needs no key
	Monitor     Monitor
}

// A RegradePlan is a regrade that has been checked. It holds the run's lock until Close.
type RegradePlan struct {
	Run *results.Run // with the new grader; Grade saves it

	config RegradeConfig
	before *results.Run // which stays in force if the regrade fails
	dir    string
	runner *runner.Plan
	models modelSet
	unlock func()

	warnings warningLog
}

// Regrade scores the answers of the run in dir again, without playing them. See RegradePlan.Grade.
func Regrade(ctx context.Context, dir string, c RegradeConfig) (*Result, error) {
	p, err := PrepareRegrade(dir, c)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	return p.Grade(ctx)
}

// PrepareRegrade checks a run's folder and a grader. It sends no request and writes nothing.
func PrepareRegrade(dir string, c RegradeConfig) (*RegradePlan, error) {
	run, unlock, err := lockRun(dir, results.ReadMeasured)
	if err != nil {
		return nil, err
	}
	c.Grading, c.Limits, c.Monitor = c.Grading.forRegrade(run), c.Limits.WithDefaults(), c.Monitor.WithDefaults()
	p := &RegradePlan{Run: run, config: c, dir: dir, unlock: unlock}
	if err := p.build(); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Close unlocks the run's folder.
func (p *RegradePlan) Close() { p.unlock() }

// Remotes lists the judge, if it is not on this machine.
func (p *RegradePlan) Remotes() []Remote { return p.models.remotes() }

// forRegrade returns g with a judge whose label differs from those of the models that played the run.
func (g Grading) forRegrade(run *results.Run) Grading {
	if g.Judge != nil && run.Settings.Plays(g.Judge.label()) {
		g.Judge = g.Judge.withSuffix(judgeSuffix)
	}
	return g
}

func (p *RegradePlan) build() (err error) {
	c, run := p.config, p.Run
	if lost, err := results.JournalLosses(p.dir, run); err != nil {
		return err
	} else if lost != nil {
		return fmt.Errorf("%s of %s is missing or damaged, so its rows cannot be rebuilt; restore that file, or run bench resume first", lost[0].Name, p.dir)
	}
	if p.before, err = results.ReadRun(p.dir); err != nil {
		return err
	}
	if c.Grading.Rule == "" && c.Grading.Judge == nil {
		return errors.New("name a grader: --judge MODEL, or --grader words, locomo-f1 or own")
	}
	if err := cmp.Or(c.Grading.validate(), c.Limits.validate()); err != nil {
		return err
	}
	if p.models, err = newModelSet(nil, present(c.Grading.Judge)); err != nil {
		return err
	}
	earlier := map[string]results.ModelSettings{}
	maps.Copy(earlier, run.FailedJudge)
	maps.Copy(earlier, run.Settings.Models)
	p.models.inheritSettings(earlier, func(format string, args ...any) { c.Monitor.Logf("warning: "+format, args...) })
	r := &runner.Plan{Seed: run.Seed, FirstLabels: run.FirstLabels, Concurrency: c.Limits.Concurrency, Cap: guard.NewCap(c.Limits.MaxTokens, c.Limits.MaxCost)}
	p.warnings.logf, r.Warn = c.Monitor.Logf, p.warnings.add
	if r.Counter, err = llm.CounterFor(run.Encoding); err != nil {
		return err
	}
	models, err := connector{c.Limits, r.Cap, r.Counter, c.Monitor.Logf, !c.DryRun}.connect(p.models)
	if err != nil {
		return err
	}
	p.replaceGrader()
	p.addPrices()
	var prompt scenarios.JudgePrompt
	if prompt, run.Settings.JudgePrompt, err = c.Grading.prompt(); err != nil {
		return err
	}
	if c.Grading.Judge != nil {
		run.SetWarnings(results.OfGrading, nil)
	}
	r.Grading = gradingOf(run.Settings, prompt, models)
	p.runner, run.Grader, run.Regrade = r, r.Grading.Grader(), map[string][]string{}
	return nil
}

// replaceGrader puts the new grader into the run's settings and arms.
func (p *RegradePlan) replaceGrader() {
	s, g := &p.Run.Settings, p.config.Grading
	mockJudged := s.IsMock(s.Judge)
	if !s.Plays(s.Judge) {
		delete(s.Models, s.Judge)
	}
	s.Grader, s.Judge, s.JudgeEvidence = g.Rule, g.Judge.label(), g.Evidence
	if s.Models == nil {
		s.Models = map[string]results.ModelSettings{}
	}
	for label, m := range p.models {
		s.Models[label] = m.settings()
	}
	for i, arm := range p.Run.Arms {
		p.Run.Arms[i].Mock = s.UsesMock(arm.Model) || arm.Mock && !mockJudged // a recording's mock has the model's name
	}
}

// addPrices adds the judge's price to the run's. Beside a priced model the mock is free.
func (p *RegradePlan) addPrices() {
	prices := p.models.prices()
	for label, price := range p.Run.Prices {
		if _, given := prices[label]; !given {
			prices[label] = price
		}
	}
	for label := range p.Run.Settings.Models {
		if _, priced := prices[label]; !priced && len(prices) > 0 && p.Run.Settings.IsMock(label) {
			prices[label] = llm.Price{}
		}
	}
	p.Run.Prices = prices
}

// Estimate returns what the judge would be sent if every verdict reached its cap. The cost is 0 without a price.
func (p *RegradePlan) Estimate() (guard.Amount, error) {
	if p.config.Grading.Judge == nil {
		return guard.Amount{}, nil
	}
	calls, bill := 0, llm.Bill{}
	err := p.runner.Unpaid(p.dir, p.Run, func(r llm.Request) {
		calls, bill = calls+1, bill.Plus(llm.Bill{Prompt: r.Tokens, Completion: r.MaxTokens})
	})
	return guard.Amount{Calls: calls, Tokens: bill.Tokens(), Cost: p.Run.Prices[p.Run.Settings.Judge].Cost(bill)}, err
}

// ErrNotGraded is a regrade in which some answers could not be graded.
var ErrNotGraded = errors.New("could not be graded")

// Grade grades every answer that lacks this grader's score, and writes the rows however that ends. After an error the
// earlier scores stay in force, and a second regrade pays for no verdict twice. Otherwise they are kept beside the new ones.
func (p *RegradePlan) Grade(ctx context.Context) (*Result, error) {
	if p.config.DryRun {
		return nil, errors.New("a dry run can only be estimated")
	}
	r, monitor := &Result{Dir: p.dir, Run: p.before}, p.config.Monitor
	r.Run.FailedJudge, p.Run.FailedJudge = map[string]results.ModelSettings{}, nil // until it has succeeded
	for label, m := range p.models {
		r.Run.FailedJudge[label] = m.settings()
	}
	r.Run.Prices = p.Run.Prices // the judge's calls are in the bill either way
	if err := r.Run.Save(p.dir); err != nil {
		return r, err
	}
	monitor.Logf("Grading the answers of %s with %s", p.dir, cmp.Or(p.Run.Grader.Name, "each probe's own rule"))
	count := monitor.counter(p.Run.Episodes())
	grades, err := p.runner.Regrade(ctx, p.dir, p.Run, func() { count(len(p.Run.Arms) * p.Run.Trials) })
	p.warnings.addTo(p.Run)
	if err = interruption(ctx, err); err == nil {
		if n, first := grades.Failures(); n > 0 && !p.config.AllowErrors {
			err = fmt.Errorf("%s %w. The first: %s", display.Plural(n, "answer"), ErrNotGraded, first)
		}
	}
	if err != nil {
		err = fmt.Errorf("the earlier scores stay in force: %w", err)
	} else if err = p.Run.Save(p.dir); err == nil { // first, so that rows rebuilt after a crash hold no other grader's score
		r.Run, err = p.Run, grades.Save()
	}
	r.Lost = p.runner.Cap.Lost()
	return r, r.finish(err, monitor)
}
