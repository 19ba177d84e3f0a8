package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"ctxbench/agents/llm/pricing"
	"ctxbench/internal/paths"
	"ctxbench/internal/suggest"
	"ctxbench/reports"
	"ctxbench/results"
)

var reportForms = map[string]func(*reports.Summary, io.Writer) error{
	"text":     (*reports.Summary).WriteTable,
	"markdown": (*reports.Summary).WriteMarkdown,
	"latex":    (*reports.Summary).WriteLaTeX,
	"csv":      (*reports.Summary).WriteCSV,
	"json":     (*reports.Summary).WriteJSON,
}

const detailsUsage = "print every row, table and note, and not only one screen"

type reportFlags struct {
	format, baseline, out                      string
	details, suites, noReport, private, noMask bool
	names                                      []string
	choice                                     pricing.Choice
}

func reportCommand() *cobra.Command {
	var f reportFlags
	cmd := &cobra.Command{
		Use:   "report DIR...",
		Short: "Rebuild a run's table, charts and page, or set several runs side by side",
		Example: `  bench report results/runs/ID
  bench report results/runs/ID --format latex --name Ours=./mine.py --no-report
  bench report results/runs/ID --pricing claude-sonnet-5-5
  bench report before after --baseline acm --out comparison`,
		RunE: func(cmd *cobra.Command, dirs []string) error { return f.report(cmd, dirs) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.format, "format", "text", "what to print: text, markdown, latex, csv or json")
	flags.Var(one("S", &f.baseline, word), "baseline", "the strategy, or a row's label, that each row is compared with, at its own budget (default the run's own)")
	flags.StringVar(&f.out, "out", "", "the `DIR` for summary.json, the charts and the page (default the run's own, for one run under its own pricing)")
	flags.Var(one("MODEL", &f.choice.Model, checked(checkPricing)), "pricing", "model the costs again, under this model's prices and cache rule; nothing is called")
	flags.Var(one("IN,CACHED,OUT[,WRITE]", &f.choice.Price, parsePrice), "price", priceUsage)
	flags.Var(one("RULE", &f.choice.Cache, optional(pricing.ParseRule)), "cache", cacheUsage)
	flags.Var(repeated("NAME=S", &f.names, word), "name", "show a strategy under another name; may be repeated")
	flags.BoolVar(&f.details, "details", false, detailsUsage)
	flags.BoolVar(&f.suites, "suites", false, "print the details, with whole tables for each suite")
	flags.BoolVar(&f.noReport, "no-report", false, "only print: write no summary.json, chart or page")
	flags.BoolVar(&f.private, "include-private", false, "put the text of private tasks in the page, which must then not be published")
	addNoMask(flags, &f.noMask)
	return cmd
}

func (f reportFlags) report(cmd *cobra.Command, dirs []string) error {
	write, known := reportForms[f.format]
	switch {
	case !known:
		return suggest.Unknown("format", f.format, slices.Sorted(maps.Keys(reportForms)))
	case len(dirs) == 0:
		return errors.New("name a run's folder: bench report DIR")
	case f.noReport && f.out != "":
		return errors.New("--no-report writes nothing, so --out has no use")
	case f.noReport && f.private:
		return errors.New("--no-report writes no page, so --include-private has no use")
	}
	if err := checkReportFolder(f.out); err != nil {
		return err
	}
	for _, dir := range dirs {
		if err := recoverRecording(cmd, dir); err != nil {
			return err
		}
		if err := refreshRows(dir, cmd.ErrOrStderr()); err != nil {
			return err
		}
	}
	summary, err := reports.Compare(dirs, f.baseline, f.choice)
	if err != nil {
		return err
	}
	if err := rename(summary, f.names); err != nil {
		return err
	}
	summary.IncludePrivate, summary.NoMask, summary.Details, summary.Suites = f.private, f.noMask, f.details, f.suites
	out := cmd.OutOrStdout()
	if f.format == "json" { // it has its own escapes
		out = raw(out)
	}
	if err := write(summary, out); err != nil || f.noReport {
		return err
	}
	if f.out == "" && (len(dirs) > 1 || f.choice != pricing.Choice{}) { // a run's folder holds only its own figures
		fmt.Fprintln(cmd.ErrOrStderr(), "\nNothing was saved. For the charts and the page, add --out DIR.")
		return nil
	}
	return saveReport(summary, cmp.Or(f.out, dirs[0]), cmd.ErrOrStderr())
}

func saveReport(summary *reports.Summary, dir string, stderr io.Writer) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if results.HasJournal(dir) {
		unlock, err := results.Lock(dir)
		if err != nil {
			return err
		}
		defer unlock()
	}
	summary.Log, summary.Describe = stderr, describeStrategy
	if err := cmp.Or(summary.Save(dir), summary.WriteReport(dir)); err != nil {
		return err
	}
	fmt.Fprintln(stderr, "\nSaved", filepath.Join(dir, reports.ReportFile))
	return nil
}

// checkReportFolder accepts a folder that is missing, is empty or holds an earlier report.
func checkReportFolder(dir string) error {
	switch {
	case dir == "":
		return nil
	case paths.Exists(filepath.Join(dir, results.RunFile)):
		return fmt.Errorf("--out: %s holds a run, which is never overwritten; choose another folder", dir)
	case paths.Exists(filepath.Join(dir, reports.SummaryFile)) && paths.Exists(filepath.Join(dir, reports.ReportFile)):
		return nil
	}
	return results.CheckFree(dir)
}

// refreshRows derives a run's Parquet files again if one is missing, damaged or older than the journal.
// It never does so from a journal that has lost a file, since the rows are then the only record.
func refreshRows(dir string, stderr io.Writer) error {
	run, err := results.ReadMeasured(dir)
	if err != nil {
		return err
	}
	stale, lost := results.RowsAreStale(dir, run), warnOfLostJournals(dir, run, stderr)
	switch {
	case !stale:
		return nil
	case lost == nil:
	case results.HasTable(dir, results.EpisodesFile) && results.HasTable(dir, results.ProbesFile):
		fmt.Fprintln(stderr, "warning: the rows of", dir, "may be behind its journal, and are not rebuilt until bench resume has repaired it")
		return nil
	default:
		return fmt.Errorf("%s lacks a Parquet file, which cannot be rebuilt without %s; restore either, or run bench resume", dir, lost[0])
	}
	unlock, err := results.Lock(dir)
	if err != nil {
		return err
	}
	defer unlock()
	fmt.Fprintln(stderr, "Rebuilding the rows of", dir, "from its journal")
	return results.Build(dir, run)
}

// warnOfLostJournals names the journal files that lack what the rows have, and returns them.
func warnOfLostJournals(dir string, run *results.Run, stderr io.Writer) []string {
	lost := results.LostJournals(dir, run)
	for _, name := range lost {
		fmt.Fprintln(stderr, "warning:", filepath.Join(dir, name), "is missing or damaged")
	}
	return lost
}
