package results

import (
	"os"
	"path/filepath"

	"ctxbench/internal/paths"
)

// HasJournal reports whether a run folder has a journal. A copy of the rows alone has none.
func HasJournal(dir string) bool { return paths.Exists(filepath.Dir(JournalPath(dir, 0))) }

// RowsAreStale reports whether a run has a journal, and a Parquet file that is missing, cannot be opened or is older than it.
func RowsAreStale(dir string, run *Run) bool {
	if !HasJournal(dir) {
		return false
	}
	names := []string{EpisodesFile, CallsFile, ProbesFile}
	if run.Format > 1 {
		names = append(names, PhasesFile)
	}
	for _, name := range names {
		rows, err := os.Stat(filepath.Join(dir, name))
		if err != nil || !HasTable(dir, name) {
			return true
		}
		for n := range run.Scenarios() {
			if journal, err := os.Stat(JournalPath(dir, n)); err == nil && journal.ModTime().After(rows.ModTime()) {
				return true
			}
		}
	}
	return false
}

// IsOutput reports whether bench wrote a folder: it holds a run, or a report of several.
func IsOutput(dir string) bool {
	has := func(name string) bool { return paths.Exists(filepath.Join(dir, name)) }
	return has(RunFile) && (HasJournal(dir) || has(EpisodesFile)) || has("summary.json") && has("report.html")
}
