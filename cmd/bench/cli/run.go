package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"ctxbench/agents/llm/guard"
	"ctxbench/reports/measure"
	"ctxbench/results"
	"ctxbench/scenarios/cluster"
	"ctxbench/scenarios/run"
	"ctxbench/scenarios/runner"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [SUITE|FILE|FOLDER ...]",
		Short: "Play scenarios through the strategies, and compare them",
		Long:  "Play scenarios through the strategies, and compare them.\nWith no argument it plays the built-in suites on the mock model, and adds pager to the default strategies.",
		Example: `  bench run
  bench run locomo10.json --budget 4k
  bench run my-agent-logs/
  bench run facts -s full,window,acm --model NAME --base-url http://localhost:8000/v1`,
	}
	f := newRunFlags().offerAll(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := recoverLogs(cmd, args); err != nil {
			return err
		}
		log := newProgress(cmd.ErrOrStderr())
		plan, err := f.prepare(cmd.Context(), args, log)
		if err != nil {
			return err
		}
		defer plan.Close()
		return f.start(cmd, plan, log)
	}
	return cmd
}

// prepare returns the plan of a new run, for this machine or for workers.
func (f *runFlags) prepare(ctx context.Context, args []string, log *progress) (*run.Plan, error) {
	config, err := f.resolve(args)
	if err != nil {
		return nil, err
	}
	var plan *run.Plan
	if config.Monitor = log.monitor(); slices.ContainsFunc(clusterFlags, f.given) {
		plan, err = cluster.Prepare(ctx, f.cluster, config)
	} else {
		plan, err = run.Prepare(ctx, config)
	}
	if err != nil {
		return nil, err
	}
	if err := f.setBaseline(plan.Run, ""); err != nil {
		plan.Close()
		return nil, err
	}
	return plan, nil
}

// setBaseline gives a planned run its baseline and display names, and checks them. Only the command line replaces a stored one.
func (f *runFlags) setBaseline(planned *results.Run, stored string) error {
	if planned.Source != "" { // bench teach compares nothing
		return nil
	}
	planned.Names = f.names
	if err := checkNames(planned); err != nil {
		return err
	}
	if planned.Baseline = f.baseline; stored != "" && !f.offered.Changed("baseline") {
		planned.Baseline = stored
	}
	return measure.CheckBaseline(planned)
}

// start estimates a new plan, or gets it approved and plays it.
func (f *runFlags) start(cmd *cobra.Command, plan *run.Plan, log *progress) error {
	estimate := func(w io.Writer) error { return printEstimate(cmd.Context(), w, plan) }
	if plan.Config.DryRun {
		return estimate(cmd.OutOrStdout())
	}
	if err := f.approve(cmd, plan.Remotes(), estimate); err != nil {
		return err
	}
	return f.play(cmd, plan, log)
}

// play plays a plan, and prints its results however it ends.
func (f *runFlags) play(cmd *cobra.Command, plan *run.Plan, log *progress) error {
	plan.Run.Flags = f.stored(plan.Run.Settings)
	result, err := plan.Play(cmd.Context())
	if log.finish(); result == nil {
		return err
	}
	err = errors.Join(err, f.printResult(cmd, result, log))
	if result.Bill != nil && cmd.Name() == "resume" && !result.Run.BillMayBeShort() {
		log.printf("That bill is the whole run's, with all that was sent before this resume.")
	}
	if err == nil {
		return nil
	}
	if plan.Config.Teaching != nil {
		err = fmt.Errorf("the dataset is incomplete: %w", err)
	}
	switch {
	case errors.Is(err, runner.ErrNoRoom): // the same settings would fail again
	case errors.Is(err, runner.ErrPreflight):
		err = fmt.Errorf("%w\nTo change a setting, start a new run. After a change to the server: %s", err, resumeAdvice(result, plan.Config.Limits, err))
	default:
		err = fmt.Errorf("%w\nTo continue: %s", err, resumeAdvice(result, plan.Config.Limits, err))
	}
	return exit{exitIncomplete, err}
}

func resumeAdvice(r *run.Result, limits run.Limits, err error) string {
	dir := shellescape.Quote(r.Dir)
	advice := "bench resume " + dir
	if r.Run.Cluster != nil && r.Run.Cluster.Lost {
		advice += " --local"
	}
	if errors.Is(err, guard.ErrCapped) && limits.MaxTokens > 0 {
		advice += " --max-tokens MORE"
	}
	if errors.Is(err, guard.ErrCapped) && limits.MaxCost > 0 {
		advice += " --max-cost MORE"
	}
	for _, name := range redactedFlags(r.Run.Flags) {
		advice += " --" + name + " ..."
	}
	if len(r.Run.Settings.Programs) > 0 && errors.Is(err, measure.ErrFailedEpisodes) {
		advice += "\nIf you change a strategy's program, start a new run instead. With --reuse " + dir + " it pays for no request twice."
	}
	return advice
}
