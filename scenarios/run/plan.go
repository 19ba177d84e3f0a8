package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"ctxbench/agents/llm"
	"ctxbench/agents/llm/guard"
	"ctxbench/internal/version"
	"ctxbench/results"
	"ctxbench/scenarios"
	"ctxbench/scenarios/run/estimate"
	"ctxbench/scenarios/runner"
)

// A Plan is a Config whose data, strategies and models have all been checked. It can be played once.
type Plan struct {
	Config Config       // with the defaults filled in
	Run    *results.Run // what Play saves as run.json
	Runner *runner.Plan

	models   modelSet
	proxied  Server       // of a recording or a proxy, which have no models in advance
	previous *results.Run // run.json as it was, if the run is being resumed
	student  *results.Run // the run that is taught from, if any
	dir      string       // the run's folder, once it has one
	damaged  []string     // its journal files that Play must repair
	closers  []func()
	warnings warningLog
}

// Prepare reads and checks all that a Config names, and starts its outside
// strategies. It sends no request and writes nothing. Close the plan after use.
func Prepare(ctx context.Context, c Config) (*Plan, error) {
	if c.Out != "" {
		if err := results.CheckFree(c.Out); err != nil {
			return nil, err
		}
	}
	p := &Plan{Config: c}
	if err := p.build(ctx); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Close ends the programs that the plan started, and unlocks its folder.
func (p *Plan) Close() {
	for _, closer := range slices.Backward(p.closers) {
		closer()
	}
	p.closers = nil
}

func (p *Plan) closeLater(c io.Closer) { p.closers = append(p.closers, func() { _ = c.Close() }) }

// Models lists each of the plan's models once, by label, with its defaults filled in.
func (p *Plan) Models() (models []Model) {
	for _, label := range p.models.labels() {
		models = append(models, *p.models[label])
	}
	return models
}

// Remotes lists the plan's models that are not on this machine.
func (p *Plan) Remotes() []Remote {
	remotes := p.models.remotes()
	if p.Config.Cluster.Executor != nil {
		for i, r := range remotes {
			remotes[i] = Remote{Label: r.Label}
		}
	}
	return remotes
}

// Estimate plays the plan on the mock, and returns what Play would send. It sends nothing.
func (p *Plan) Estimate(ctx context.Context) (*estimate.Estimate, error) {
	rest := *p.Runner
	if p.previous != nil {
		rest.Reuse = p.dir
	}
	return estimate.Of(ctx, &rest, p.Run, p.previous != nil)
}

// build is the one place where a Config becomes a runner.Plan and a run.json.
func (p *Plan) build(ctx context.Context) (err error) {
	c := &p.Config
	if err := new(c.WithDefaults()).validate(); err != nil {
		return err
	}
	if c.Teaching != nil {
		if p.student, err = ReadStudent(c.Teaching.StudentDir); err != nil {
			return err
		}
	}
	suites, err := c.chosenSuites(ctx)
	if err != nil {
		return err
	}
	c.fillDefaults(suites, cmp.Or(p.previous, p.student))
	p.warnings.logf = c.Monitor.Logf
	if err := p.gatherModels(); err != nil {
		return err
	}
	var reused *results.Run
	if c.Reuse != "" {
		if reused, err = results.ReadRun(c.Reuse); err != nil {
			return fmt.Errorf("--reuse: %w", err)
		}
	}
	if earlier := cmp.Or(p.previous, reused, p.student); earlier != nil {
		p.models.inheritSettings(earlier.Settings.Models, p.warnings.add)
	}
	p.setMockWindows(cmp.Or(p.previous, p.student))
	settings := p.settings()
	var prompt scenarios.JudgePrompt
	if prompt, settings.JudgePrompt, err = c.Grading.prompt(); err != nil {
		return err
	}
	r := &runner.Plan{
		Suites: suites, Trials: c.Trials, Seed: c.Seed, MaxSteps: settings.MaxSteps, TaskSteps: c.MaxSteps, Instruction: c.Instruction,
		CompactOnOverflow: c.CompactOnOverflow, Concurrency: c.Limits.Concurrency, Build: version.Build(), Reuse: c.Reuse, Warn: p.warnings.add,
		Cap: cmp.Or(c.Cluster.Cap, guard.NewCap(c.Limits.MaxTokens, c.Limits.MaxCost)),
	}
	p.Runner = r
	if r.Counter, err = llm.CounterFor(c.Encoding); err != nil {
		return err
	}
	models, err := connector{c.Limits, r.Cap, r.Counter, c.Monitor.Logf, !c.DryRun && c.Cluster.Executor == nil}.connect(p.models)
	if err != nil {
		return err
	}
	r.Grading, r.Teacher = gradingOf(settings, prompt, models), models[settings.Teacher]
	if r.Arms, err = p.arms(ctx, &settings, models); err != nil {
		return err
	}
	if r.Tools, err = p.toolSetup(); err != nil {
		return err
	}
	if err := p.survey(ctx, settings); err != nil {
		return err
	}
	if c.Teaching != nil {
		p.keepNames(p.student)
		if err := p.planLessons(); err != nil {
			return err
		}
	}
	return p.inherit(reused)
}

// survey reads every scenario once, and sets p.Run.
func (p *Plan) survey(ctx context.Context, settings results.Settings) error {
	run, err := p.Runner.Survey(ctx)
	if err != nil {
		return err
	}
	if run.Scenarios() == 0 {
		return errors.New("no scenario passes both --only and --category; loosen one of them")
	}
	if p.Runner.LongAnswers {
		p.raiseReplyCaps(settings)
	}
	run.Started, run.Versions = time.Now().UTC().Truncate(time.Second), version.All()
	run.Encoding, run.Settings = settings.Encoding, settings
	p.models.setPricings(run)
	for _, w := range run.Warnings {
		p.Config.Monitor.Logf("warning: %s", w.Text)
	}
	p.Run = run
	return nil
}

func (p *Plan) gatherModels() (err error) {
	c := &p.Config
	played := cmp.Or(p.student, p.previous) // the run whose grading c.Grading repeats
	if played != nil && played.Regrade != nil {
		c.Grading = c.Grading.forRegrade(played)
	}
	p.models, err = newModelSet(append(present(c.Summarizer), c.Models...), present(c.Embedder, c.Grading.Judge))
	if err != nil {
		return err
	}
	if label := c.Embedder.label(); label != "" && !slices.Contains(labelsOf(append(present(c.Summarizer, c.Grading.Judge), c.Models...)), label) {
		p.models[label].embeds = true
	}
	if c.Teaching == nil {
		return nil
	}
	return p.addTeacher()
}

// settings returns the Config's settings that affect results. openStrategy adds the hashes of files.
func (p *Plan) settings() results.Settings {
	c := &p.Config
	s := results.Settings{
		Limit: c.Limit, Only: c.Only, Categories: c.Categories, Sample: c.Sample,
		Strategies: c.Strategies, Budgets: c.Budgets, Trials: c.Trials, Seed: c.Seed,
		Encoding: c.Encoding, Instruction: c.Instruction, MaxSteps: cmp.Or(c.MaxSteps, defaultMaxSteps), CompactOnOverflow: c.CompactOnOverflow,
		Prompts: map[string]string{}, Programs: map[string]string{}, Models: map[string]results.ModelSettings{},
		Compared: labelsOf(c.Models), Summarizer: c.Summarizer.label(), Embedder: c.Embedder.label(),
		Grader: c.Grading.Rule, Judge: c.Grading.Judge.label(), JudgeEvidence: c.Grading.Evidence,
	}
	for label, m := range p.models {
		s.Models[label] = m.settings()
	}
	if t := c.Teaching; t != nil {
		s.Teacher, s.Kinds, s.Attempts = t.Teacher.label(), t.Kinds, t.Attempts
	}
	return s
}

// gradingOf returns nil if each probe keeps its own rule.
func gradingOf(s results.Settings, prompt scenarios.JudgePrompt, models map[string]*runner.Model) *runner.Grading {
	if s.Grader == "" && s.Judge == "" {
		return nil
	}
	return &runner.Grading{Rule: s.Grader, Judge: models[s.Judge], Label: strings.TrimSuffix(s.Judge, judgeSuffix), Prompt: prompt, Evidence: s.JudgeEvidence}
}
