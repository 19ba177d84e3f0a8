package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"ctxbench/results"
	"ctxbench/scenarios/cluster"
	"ctxbench/scenarios/run"
)

func resumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume DIR",
		Short: "Continue a run that was stopped, and retry its errors",
		Long: "Continue a run that was stopped, and retry its errors. No finished call is sent again.\n" +
			"The run keeps its flags. Caps, rates, retries, prices and keys may change; what affects results may not.",
		Example: "  bench resume results/runs/20260101-120000-abcd --max-cost 20",
		Args:    cobra.ExactArgs(1),
	}
	r := &resumeFlags{runFlags: newRunFlags().offerAll(cmd.Flags())}
	cmd.Flags().BoolVar(&r.local, "local", false, "from now on, play on this machine a run that workers began")
	r.teach = bindTeach(r.runFlags)
	for _, name := range append(slices.Clone(teachOnlyFlags), "out") {
		cmd.Flags().Lookup(name).Hidden = true
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return r.resume(cmd, args[0]) }
	return cmd
}

type resumeFlags struct {
	*runFlags
	teach *teachFlags // for a folder of bench teach
	local bool
}

func (f *resumeFlags) resume(cmd *cobra.Command, dir string) error {
	warnOfBackup(cmd, dir)
	old, err := run.ReadPlayable(dir)
	if err != nil {
		return err
	}
	onWorkers := slices.ContainsFunc(clusterFlags, f.offered.Changed) || old.Cluster != nil && !f.local
	config, err := f.configOf(dir, old)
	if err != nil {
		return err
	}
	log := newProgress(cmd.ErrOrStderr())
	var plan *run.Plan
	if config.Monitor = log.monitor(); onWorkers {
		plan, err = cluster.PrepareResume(cmd.Context(), dir, f.cluster, config)
	} else {
		plan, err = run.PrepareResume(cmd.Context(), dir, config)
	}
	if err != nil {
		return err
	}
	defer plan.Close()
	if err := f.setBaseline(plan.Run, old.Baseline); err != nil {
		return err
	}
	switch {
	case config.DryRun:
	case old.Versions["build"] == plan.Run.Versions["build"]: // it was approved when it began
		printRemotes(cmd.ErrOrStderr(), plan.Remotes())
		return f.play(cmd, plan, log)
	default:
		log.printf("bench has changed since this run, so finished episodes are played again. Only requests that differ are sent.")
	}
	return f.start(cmd, plan, log)
}

// configOf returns a run's config, with this command line's flags in place of the stored ones.
func (f *resumeFlags) configOf(dir string, old *results.Run) (c run.Config, _ error) {
	typed := f.offered.Changed
	switch i := slices.IndexFunc(teachOnlyFlags, typed); {
	case typed("out"):
		return c, errors.New("resume writes into the run's own folder; leave --out out")
	case f.local && slices.ContainsFunc(clusterFlags, typed):
		return c, errors.New("with --local the run cannot be handed to workers; leave out --temporal and its flags")
	case old.Regrade != nil && (typed("judge") || typed("judge-prompt") || typed("judge-evidence")):
		return c, fmt.Errorf("%s keeps the grader that bench regrade gave it; change that with bench regrade", dir)
	case old.Source != "":
		return f.teach.restore(old)
	case i >= 0:
		return c, fmt.Errorf("--%s is for a folder of bench teach; leave it out", teachOnlyFlags[i])
	}
	return f.restoreRun(old, old.Flags)
}
