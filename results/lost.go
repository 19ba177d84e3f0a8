package results

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"

	"ctxbench/agents/llm"
	"ctxbench/internal/paths"
	"ctxbench/results/journal"
)

// OfBill is a warning that calls may have been paid for which are in no row. It stays.
const OfBill WarningKind = "bill"

// BillMayBeShort reports whether the run may have paid for calls that its folder lacks.
func (r *Run) BillMayBeShort() bool {
	return len(r.Losses) > 0 || r.Cluster != nil && !r.Cluster.Collected ||
		slices.ContainsFunc(r.Warnings, func(w Warning) bool { return w.Kind == OfBill })
}

// A JournalLoss is a journal file that is missing or damaged, or lacks calls that the rows have.
type JournalLoss struct {
	File string    `json:"file"`           // relative to the run's folder
	Name string    `json:"-"`              // File as it is on disk, where it may be compressed
	Line int       `json:"line,omitempty"` // of the damage
	Rows time.Time `json:"rows,omitzero"`  // when the rows that it was compared with were written
	// Missing marks a file that is gone, and from which no rows were derived, so its calls are unknown.
	Missing bool `json:"missing,omitempty"`
	// Calls are those that were answered and cannot be read from it, by model.
	Calls map[string]Spending `json:"calls,omitempty"`
}

// Repeats reports whether l is an earlier loss seen again, as after a resume that was killed.
func (l JournalLoss) Repeats(earlier JournalLoss) bool {
	return l.File == earlier.File && l.Rows.Equal(earlier.Rows) && (l.Line == 0 || l.Line == earlier.Line)
}

// Spending is a number of calls, and their bill.
type Spending struct {
	Calls int      `json:"calls"`
	Bill  llm.Bill `json:"bill"`
}

// LostJournals returns the journal files, relative to dir, from which a run's rows can no longer be derived.
// It reads the journals only if one is newer than the rows. A folder without a journal has lost none.
func LostJournals(dir string, run *Run) (files []string) {
	suspect := RowsAreStale(dir, run)
	for n := range run.Scenarios() {
		suspect = suspect || !paths.Exists(JournalPath(dir, n))
	}
	if !suspect || !HasJournal(dir) {
		return nil
	}
	losses, _ := JournalLosses(dir, run) // whatever reads the journal next reports the error
	for _, loss := range losses {
		if !loss.Missing { // the rows lack it too
			files = append(files, loss.Name)
		}
	}
	return files
}

// JournalLosses compares each journal file with the rows that were last derived from it.
func JournalLosses(dir string, run *Run) (losses []JournalLoss, err error) {
	inRows, n := answeredInRows(dir), 0
	var written time.Time
	if info, err := os.Stat(filepath.Join(dir, CallsFile)); err == nil {
		written = info.ModTime().UTC()
	}
	for _, suite := range run.Suites {
		for _, s := range suite.Scenarios {
			f, err := PartialJournal(dir, n)
			if err != nil {
				return nil, err
			}
			rows, played := inRows[[2]string{suite.Name, s.Name}]
			loss := JournalLoss{File: journalName(n), Name: filepath.Join(journalDir, filepath.Base(JournalPath(dir, n))), Rows: written, Calls: missingCalls(rows, run, f)}
			if f.Damage != nil {
				loss.Line = f.Damage.Line
			}
			// One machine opens the files in order.
			loss.Missing = !played && run.Cluster == nil && !paths.Exists(JournalPath(dir, n)) && paths.Exists(JournalPath(dir, n+1))
			if loss.Line > 0 || loss.Missing || len(loss.Calls) > 0 || played && len(f.Attempts) == 0 {
				losses = append(losses, loss)
			}
			n++
		}
	}
	return losses, nil
}

// byModel sums the calls that were answered.
type byModel map[string]Spending

func (m byModel) add(model string, sign int, b llm.Bill) {
	s := m[model]
	m[model] = Spending{s.Calls + sign, s.Bill.Plus(llm.Bill{Prompt: sign * b.Prompt, Cached: sign * b.Cached, Completion: sign * b.Completion, Written: sign * b.Written})}
}

func (m byModel) addRow(c Call, sign int) {
	if c.Sent && c.SentTo != nil && (c.Error == nil || c.ProviderPromptTokens != nil) {
		m.add(*c.SentTo, sign, llm.Bill{
			Prompt: int(*cmp.Or(c.ProviderPromptTokens, &c.PromptTokens)), Cached: int(*cmp.Or(c.ProviderCachedTokens, new(int64))),
			Completion: int(*cmp.Or(c.ProviderCompletionTokens, &c.CompletionTokens)), Written: int(*cmp.Or(c.ProviderWrittenTokens, new(int64))),
		})
	}
}

// answeredInRows has an entry for the suite and name of each scenario with rows. A Parquet file that cannot be read adds none.
func answeredInRows(dir string) map[[2]string]byModel {
	answered := map[[2]string]byModel{}
	entry := func(k Key) byModel {
		name := [2]string{k.Suite, k.Scenario}
		if answered[name] == nil {
			answered[name] = byModel{}
		}
		return answered[name]
	}
	for e, err := range Episodes(dir) {
		if err == nil {
			entry(e.Key)
		}
	}
	for c, err := range Calls(dir) {
		if err == nil {
			entry(c.Key).addRow(c, 1)
		}
	}
	return answered
}

// missingCalls subtracts a journal's calls from those of its rows. If the rows are behind it, more may be seen to follow its damage.
func missingCalls(rows byModel, run *Run, f *journal.File) byModel {
	seen := byModel{}
	for _, c := range f.Unsalvaged {
		seen.add(c.Model, 1, c.Bill())
	}
	if len(rows) == 0 {
		return seen
	}
	_, calls, _ := run.Rows(f)
	for _, c := range calls {
		rows.addRow(c, -1)
	}
	for _, c := range f.Salvaged {
		if !c.Reused {
			rows.add(c.Model, -1, c.Usage.Bill(c.Request.Tokens, c.CompletionTokens))
		}
	}
	for model, s := range rows {
		if s.Calls > seen[model].Calls {
			seen[model] = s
		}
	}
	return seen
}
