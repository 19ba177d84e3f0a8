// Package results owns a run folder: run.json, and the Parquet rows that are
// derived from the journal and from nothing else.
package results

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"ctxbench/agents/llm"
	"ctxbench/agents/llm/pricing"
	"ctxbench/internal/atomicfile"
	"ctxbench/internal/paths"
	"ctxbench/internal/plainjson"
	"ctxbench/internal/secret"
	"ctxbench/results/journal"
)

// Version is the format of run.json and of the folder. In format 1, no journal is compressed.
const Version = 2

// The files of a run folder.
const (
	RunFile      = "run.json"
	EpisodesFile = "episodes.parquet"
	CallsFile    = "calls.parquet"
	ProbesFile   = "probes.parquet"
	PhasesFile   = "phases.parquet"
	journalDir   = "journal"
)

// A Run is run.json: what was planned, and with what. It holds no secret.
type Run struct {
	Format   int               `json:"format"`
	Started  time.Time         `json:"started"`
	Dir      string            `json:"dir,omitempty"` // where this file was last saved
	Versions map[string]string `json:"versions"`      // of bench, Go and the libraries that affect numbers

	Suites []Suite `json:"suites"`
	Arms   []Arm   `json:"arms"`
	// Baseline names what reports compare the arms with, unless they are told otherwise.
	Baseline string `json:"baseline,omitempty"`
	// Names are the display names of strategies.
	Names map[string]string `json:"names,omitempty"`
	// Pricings model what the episodes would cost live. Repricing, if set, takes their place without being stored.
	Pricings  Pricings  `json:"pricings,omitzero"`
	Repricing *Pricings `json:"-"`
	// Served holds, for each real model, how its own provider caches and counts.
	Served map[string]pricing.Pricing `json:"served,omitempty"`
	// Prices are what the run's own calls are billed at, for the models that have one.
	Prices       map[string]llm.Price `json:"prices,omitempty"`
	CacheWeights map[string]float64   `json:"cache_weights,omitempty"`
	Trials       int                  `json:"trials"`
	Seed         int64                `json:"seed"`
	Encoding     string               `json:"encoding"`

	Settings Settings  `json:"settings"`
	Warnings []Warning `json:"warnings,omitempty"`
	// Losses are the paid calls that the journal has lost. They count toward the caps, and are in no row.
	Losses []JournalLoss `json:"losses,omitempty"`
	// FirstLabels holds, for a strategy whose file was renamed, the label that its reply keys use.
	FirstLabels map[string]string `json:"first_labels,omitempty"`
	// Flags are those of the command line, from which the run is resumed.
	Flags map[string][]string `json:"flags"`
	// Grader is nil where each answer keeps the score that it got as it was played.
	Grader *Grader `json:"grader,omitempty"`
	// Regrade is the flags of the last regrade, whose grader a resumed run keeps.
	Regrade map[string][]string `json:"regrade,omitzero"`
	// FailedJudge holds, by label, the judge of a regrade that has not taken effect.
	FailedJudge map[string]ModelSettings `json:"failed_judge,omitempty"`
	// Source is set by bench teach: the run folder whose episodes a teacher edited.
	Source string `json:"source,omitempty"`
	// HoldsLogs says that some scenario is an agent's log, whose text the journal then holds.
	HoldsLogs bool `json:"holds_logs,omitempty"`
	// Recording is set by bench record.
	Recording *Recording `json:"recording,omitempty"`
	// NoMask, which is not stored, shows and exports credentials as the journal has them.
	NoMask bool `json:"-"`
	// Backup, which is not stored, is the copy that was read in place of a damaged run.json.
	Backup string `json:"-"`
	// Cluster is set while workers play the run.
	Cluster *Cluster `json:"spread,omitempty"`
}

// A Cluster names a run in Temporal and in the store.
type Cluster struct {
	ID    string `json:"id"`
	Build string `json:"build,omitempty"` // the build of every coordinator so far, or "" if they differ
	// Collected says that the folder holds all that the workers did, and that none is playing.
	Collected bool `json:"collected,omitempty"`
	// Lost says that the store no longer held the run when it was last asked, and that no worker is playing.
	Lost bool `json:"lost,omitempty"`
}

// A Suite is the scenarios that were chosen from one source.
type Suite struct {
	Name      string     `json:"name"`
	Scenarios []Scenario `json:"scenarios"`
}

// A Scenario names a scenario as it was played.
type Scenario struct {
	Name   string   `json:"name"`
	Probes int      `json:"probes"`
	SHA256 string   `json:"sha256"`
	Hashes Hashes   `json:"parts"`
	Models []string `json:"models,omitempty"` // that its log names
	Origin Origin   `json:"origin,omitzero"`  // set if it had other names in a reused run

	Repeats map[string][]pricing.Repeat `json:"-"` // in its log, by model
}

// An Origin is the names from which a scenario's seeds, and so its reply keys, are derived.
type Origin struct {
	Suite    string `json:"suite"`
	Scenario string `json:"scenario"`
}

// Origins returns the origin of each scenario, counted through all suites.
func (r *Run) Origins() (origins []Origin) {
	for _, suite := range r.Suites {
		for _, s := range suite.Scenarios {
			origins = append(origins, cmp.Or(s.Origin, Origin{suite.Name, s.Name}))
		}
	}
	return origins
}

// LoggedModels returns the number of scenarios whose logs name each model.
func (r *Run) LoggedModels() map[string]int {
	models := map[string]int{}
	for _, suite := range r.Suites {
		for _, s := range suite.Scenarios {
			for _, name := range s.Models {
				models[name]++
			}
		}
	}
	return models
}

// FirstLabel returns a strategy's label as its reply keys have it.
func (r *Run) FirstLabel(strategy string) string { return cmp.Or(r.FirstLabels[strategy], strategy) }

// Hashes tell what changed in a scenario between two runs. The system
// prompt and the tools include the user's own.
type Hashes struct {
	System string `json:"system"`
	Tools  string `json:"tools"`
	Text   string `json:"text"` // the steps and the probes
}

// ShortHash returns eight hex digits of the hash of v's JSON.
func ShortHash(v any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(v) // plain data, into a hash
	return hex.EncodeToString(hash.Sum(nil)[:4])
}

// An Arm is one model, strategy and budget: what is compared.
type Arm struct {
	Model    string `json:"model"`
	Strategy string `json:"strategy"`
	Budget   int    `json:"budget,omitempty"` // 0 where it is ignored
	Mock     bool   `json:"mock,omitempty"`
}

// Start names one of the arm's episodes in a scenario's journal. Trials count from 0.
func (a Arm) Start(trial int) journal.Start {
	return journal.Start{Model: a.Model, Strategy: a.Strategy, Budget: a.Budget, Trial: trial}
}

// Scenarios returns the number of scenarios in all suites.
func (r *Run) Scenarios() int {
	n := 0
	for _, s := range r.Suites {
		n += len(s.Scenarios)
	}
	return n
}

// Episodes returns the number of episodes in the plan.
func (r *Run) Episodes() int { return r.Scenarios() * len(r.Arms) * r.Trials }

// EndOf returns how an episode ended. One that another build played is not finished for this run.
func (r *Run) EndOf(e *journal.Episode) journal.End {
	if e.Build != r.Versions["build"] {
		return journal.End{Status: journal.Error, Error: "another build of bench played it"}
	}
	return e.End
}

// CacheWeight returns what a cached prompt token of a model weighs in priced tokens.
func (r *Run) CacheWeight(model string) float64 {
	if w, ok := r.CacheWeights[model]; ok {
		return w
	}
	if p := r.Prices[model]; p.In > 0 && r.Pricings.Source == "" { // a run without pricings has only the user's prices
		return p.Cached / p.In
	}
	return DefaultCacheWeight
}

// WeighCache sets a model's cache weight from a price that the user gave, if any. A list price must not move priced tokens.
func (r *Run) WeighCache(model string, price *llm.Price) {
	if price != nil && price.In > 0 {
		if r.CacheWeights == nil {
			r.CacheWeights = map[string]float64{}
		}
		r.CacheWeights[model] = price.Cached / price.In
	}
}

// JournalPath returns the journal of a run's nth scenario, from 0, counted through all suites.
func JournalPath(dir string, n int) string {
	return journal.Stored(filepath.Join(dir, journalName(n)))
}

// journalName is relative to the run's folder, and is the same whether or not the file is compressed.
func journalName(n int) string { return filepath.Join(journalDir, fmt.Sprintf("%06d.jsonl", n)) }

// Create makes a run folder. It refuses a folder that holds anything already.
func Create(dir string, r *Run) error {
	if err := CheckFree(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(dir, journalDir), 0o777); err != nil { // if two processes race, one fails here
		return err
	}
	return r.Save(dir)
}

// Save writes run.json.
func (r *Run) Save(dir string) error {
	r.Format, r.Dir = Version, paths.Abs(dir)
	if HasJournal(dir) {
		if err := WriteJSON(backupPath(dir), r); err != nil {
			return err
		}
	}
	return WriteJSON(filepath.Join(dir, RunFile), r)
}

// backupPath returns the copy of run.json, without which one damaged file would cost all the journals.
func backupPath(dir string) string {
	return filepath.Join(dir, journalDir, RunFile+".bak")
}

// Lock keeps other processes from writing a run, until unlock or the end of this one.
func Lock(dir string) (unlock func(), err error) {
	lock := flock.New(filepath.Join(dir, journalDir, "lock"))
	if got, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !got {
		return nil, fmt.Errorf("another process, or a plan that is not closed, is writing %s; wait for it, or stop it first", dir)
	}
	return func() { _ = lock.Unlock() }, nil
}

// Journal reads the journal of a run's nth scenario. One that the run has not reached is empty.
// For a damaged one, the error wraps a *journal.DamageError.
func Journal(dir string, n int) (*journal.File, error) {
	f, err := PartialJournal(dir, n)
	if err == nil && f.Damage != nil {
		return nil, fmt.Errorf("%w; %s", f.Damage, Remedy(dir))
	}
	return f, err
}

// PartialJournal is Journal for a caller that wants what is left of a damaged one. It derives no figure from it.
func PartialJournal(dir string, n int) (*journal.File, error) {
	f, err := journal.ReadPartial(JournalPath(dir, n))
	if errors.Is(err, fs.ErrNotExist) {
		return &journal.File{}, nil
	}
	return f, err
}

// Remedy says what to do about a journal file that has lost something.
func Remedy(dir string) string {
	if run, err := ReadRun(dir); err == nil && run.IsRecording() {
		return "restore that file from a copy"
	}
	return "restore that file from a copy, or play what it has lost again with bench resume " + dir
}

// Rows derives the rows of one scenario's journal, as Build would write them.
func (r *Run) Rows(f *journal.File) ([]Episode, []Call, []Probe) {
	all := derive(r, f)
	return all.episodes, all.calls, all.probes
}

// CheckFree reports an error unless dir is missing or empty.
func CheckFree(dir string) error {
	entries, err := os.ReadDir(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == RunFile }):
		if run, err := ReadRun(dir); err == nil && run.IsRecording() {
			return fmt.Errorf("%s holds a recording, which is never overwritten or resumed; name a new folder with --out", dir)
		}
		return fmt.Errorf("%s holds a run, and a run never overwrites; continue it with bench resume, or name a new folder with --out", dir)
	case len(entries) > 0:
		return fmt.Errorf("%s is not empty, and a run never overwrites; name a new folder with --out", dir)
	case err != nil:
		return fmt.Errorf("%w; name a new folder with --out", err)
	}
	return nil
}

// ReadRun reads a folder's run.json.
func ReadRun(dir string) (*Run, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		if parent := filepath.Dir(dir); paths.Exists(filepath.Join(parent, RunFile)) {
			return nil, fmt.Errorf("%s is a file; give the run's folder: %s", dir, parent)
		}
		return nil, fmt.Errorf("%s is a file; give the run's folder", dir)
	}
	path := filepath.Join(dir, RunFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a run folder: it has no %s", dir, RunFile)
	} else if err != nil {
		return nil, err
	}
	var r Run
	if backup, err := os.ReadFile(backupPath(dir)); err == nil && !json.Valid(data) {
		data, r.Backup = backup, backupPath(dir)
	}
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if r.Format < 1 || r.Format > Version {
		return nil, fmt.Errorf("%s has format %d and this bench reads %d; use a newer bench", path, r.Format, Version)
	}
	r.followMove(dir)
	for i, w := range r.Warnings { // earlier versions stored them unmasked
		r.Warnings[i].Text = secret.Mask(w.Text)
	}
	return &r, nil
}

// ReadMeasured is ReadRun for a caller that will use the scores. It refuses a folder made by bench teach.
func ReadMeasured(dir string) (*Run, error) {
	r, err := ReadRun(dir)
	if err == nil && r.Source != "" {
		return nil, fmt.Errorf("%s was made by bench teach, so its scores come from a teacher's edits and measure no strategy; use the student's run, %q", dir, r.Source)
	}
	return r, err
}

// WriteJSON writes v to a file, indented and atomically.
func WriteJSON(path string, v any) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		encoder := plainjson.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(v)
	})
}
