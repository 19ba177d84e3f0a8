package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"ctxbench/internal/display"
	"ctxbench/results"
	"ctxbench/results/export"
)

func exportCommand() *cobra.Command {
	var out string
	var noMask bool
	cmd := &cobra.Command{
		Use:   "export DIR --out FOLDER",
		Short: "Write a run's answers for the official scorer of LoCoMo, BEAM, LongMemEval, BrowseComp-Plus or SWE-bench",
		Long: "Write a run's answers as an official scorer reads them: LoCoMo's and BEAM's answers, LongMemEval's hypotheses, BrowseComp-Plus's\n" +
			"folder of runs for search tasks, or SWE-bench's predictions. There is one for each suite, model, strategy, budget and trial.",
		Example: "  bench export results/runs/ID --out hypotheses",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || out == "" {
				return errors.New("name one run folder and where to write, as in: bench export DIR --out FOLDER")
			}
			if err := recoverRecording(cmd, args[0]); err != nil {
				return err
			}
			return exportRun(args[0], out, noMask, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "the `FOLDER` to write to; no file in it is overwritten")
	addNoMask(cmd.Flags(), &noMask)
	return cmd
}

func exportRun(dir, out string, noMask bool, stdout, stderr io.Writer) error {
	run, err := results.ReadMeasured(dir)
	if err != nil {
		return err
	}
	run.NoMask = noMask
	warnOfLostJournals(dir, run, stderr)
	missing, err := export.Write(dir, run, out, stdout, stderr)
	if missing > 0 {
		return exit{exitIncomplete, fmt.Errorf("the files lack %s, and the scorer averages over what it is given; finish the run with bench resume, or repeat it without --sample, and export to a new folder",
			display.Plural(missing, "answer"))}
	}
	return err
}
