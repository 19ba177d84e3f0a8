package cli

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"ctxbench/internal/display"
	"ctxbench/reports"
	"ctxbench/scenarios/run"
)

// printResult prints a run's table or a teacher's funnel, writes the reports, and prints the bill.
func (f *runFlags) printResult(cmd *cobra.Command, r *run.Result, log *progress) (err error) {
	saved := r.Dir
	switch {
	case r.Bill == nil: // there are no rows, and the run's error says why
		return nil
	case r.Funnel != nil:
		err = r.Funnel.Print(cmd.OutOrStdout())
	case r.Run.Source == "":
		saved, err = f.writeReports(cmd, cmd.OutOrStdout(), r.Dir, log.warningsIn(cmd.OutOrStdout())...)
	}
	if r.Run.HoldsLogs {
		log.printf("\nThe run folder holds the logs' full text, with any secrets. The report and the Parquet files mask what looks like a credential.")
	}
	if err == nil {
		log.printf("\n%s\nSaved %s", billText(r, f.config.Reuse != ""), saved)
	}
	return err
}

// writeReports returns the path to open first. The table does not repeat the warnings that are printed.
func (f *runFlags) writeReports(cmd *cobra.Command, table io.Writer, dir string, printed ...string) (string, error) {
	summary, err := reports.Summarize(dir)
	if err != nil {
		return "", err
	}
	summary.Details, summary.Describe, summary.Log, summary.Printed = f.details, describeStrategy, cmd.ErrOrStderr(), printed
	if err := cmp.Or(summary.Save(dir), summary.WriteTable(table)); err != nil || f.noReport {
		return dir, err
	}
	return filepath.Join(dir, reports.ReportFile), summary.WriteReport(dir)
}

func billText(r *run.Result, reusing bool) string {
	b := r.Bill
	var text strings.Builder
	add := func(applies bool, format string, args ...any) {
		if applies {
			fmt.Fprintf(&text, format, args...)
		}
	}
	add(true, "Sent %s and %d tokens", display.Plural(b.Calls, "call"), b.Tokens)
	add(b.OnlyMock && !r.Run.Replayed(), " to the mock")
	add(r.Run.Replayed(), " to the replay")
	if b.CostUSD != nil {
		add(!b.OnlyMock, ", for %s", display.Dollars(*b.CostUSD))
		add(b.OnlyMock && *b.CostUSD > 0, ", which is free; at --price those calls would cost %s", display.Dollars(*b.CostUSD))
	}
	add(b.JudgeTokens > 0, "; %d of the tokens were a judge's", b.JudgeTokens)
	add(b.EmbedCalls > 0, "; %d of the calls were for embeddings", b.EmbedCalls)
	add(r.Run.Regrade != nil, "; that is the whole run, with every grading")
	add(b.Retries > 0, "; %d attempts were retried", b.Retries)
	add(reusing, "; %s reused", display.Plural(b.ReusedCalls, "call"))
	add(r.Lost.Calls > 0, ".\n%s got no reply, and may have been billed up to %d tokens more", display.Plural(r.Lost.Calls, "attempt"), r.Lost.Tokens)
	add(r.Lost.Cost > 0, ", or %s", dollars(r.Lost.Cost))
	add(r.Run.BillMayBeShort(), ".\nThat bill may be short: the run may have made calls that its journal lacks")
	return text.String() + "."
}
