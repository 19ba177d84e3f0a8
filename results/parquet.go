package results

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"

	"ctxbench/internal/atomicfile"
	"ctxbench/internal/parallel"
)

// A Parquet file has its own format, in its metadata.
const versionKey, tableVersion = "ctxbench.format", 1

// Build derives a run's Parquet files from its journal, a few scenarios
// at a time. Their text has been through JSON, so it is valid UTF-8. Credentials in it are masked.
func Build(dir string, run *Run) error {
	return WriteTable(dir, EpisodesFile, func(episodes *parquet.GenericWriter[Episode]) error {
		return WriteTable(dir, CallsFile, func(calls *parquet.GenericWriter[Call]) error {
			return WriteTable(dir, ProbesFile, func(probes *parquet.GenericWriter[Probe]) error {
				probes.SetKeyValueMetadata(maskedKey, "true")
				return WriteTable(dir, PhasesFile, func(phases *parquet.GenericWriter[Phases]) error {
					return eachScenario(dir, run, func(r rows) error {
						return cmp.Or(write(episodes, r.episodes), write(calls, r.calls), write(probes, r.probes), write(phases, r.phases))
					})
				})
			})
		})
	})
}

func eachScenario(dir string, run *Run, use func(rows) error) error {
	read := func(n int) (rowSource, error) { return scenarioRows(dir, run, n, groupBytes) }
	for source, err := range parallel.Map(run.Scenarios(), read) {
		if err == nil {
			err = source(use)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// WriteTable writes a Parquet file atomically, with the format in its metadata.
func WriteTable[T any](dir, name string, fill func(*parquet.GenericWriter[T]) error) error {
	return atomicfile.Write(filepath.Join(dir, name), func(out io.Writer) error {
		w := parquet.NewGenericWriter[T](out, compression, parquet.MaxRowsPerRowGroup(50_000),
			parquet.KeyValueMetadata(versionKey, strconv.Itoa(tableVersion)))
		return cmp.Or(fill(w), w.Close())
	})
}

func write[T any](w *parquet.GenericWriter[T], rows []T) error {
	_, err := w.Write(rows)
	return err
}

// Episodes yields the rows of a run's episodes.parquet. In all the files rows
// are ordered by suite, scenario, arm and trial, as run.json lists them.
func Episodes(dir string) iter.Seq2[Episode, error] { return table[Episode](dir, EpisodesFile) }

// PricedEpisodes is Episodes, under the run's Repricing if it has one. That needs the journal
// that the rows came from, and changes no file.
func PricedEpisodes(dir string, run *Run) iter.Seq2[Episode, error] {
	if run.Repricing == nil {
		return Episodes(dir)
	}
	return func(yield func(Episode, error) bool) {
		derived, stop := iter.Pull2(derivedEpisodes(dir, run))
		defer stop()
		for stored, err := range Episodes(dir) {
			e, failure, found := derived()
			if err = cmp.Or(err, failure); err == nil && (!found || !sameEnd(e, stored)) { // a file that was cut short reads like a stopped run's
				err = fmt.Errorf("%s lacks episodes that the rows have; %s", JournalPath(dir, run.indexOf(Origin{stored.Suite, stored.Scenario})), Remedy(dir))
			}
			if !yield(e, err) || err != nil {
				return
			}
		}
		if _, err, found := derived(); found {
			yield(Episode{}, cmp.Or(err, fmt.Errorf("%s of %s is behind the journal; delete it, and bench report rebuilds it", EpisodesFile, dir)))
		}
	}
}

func sameEnd(a, b Episode) bool {
	return a.Suite == b.Suite && a.Scenario == b.Scenario && a.Start() == b.Start() && a.Status == b.Status
}

// derivedEpisodes yields the episodes that Build would write.
func derivedEpisodes(dir string, run *Run) iter.Seq2[Episode, error] {
	return func(yield func(Episode, error) bool) {
		stopped := errors.New("stopped")
		err := fmt.Errorf("%s has no journal, so it cannot be priced again", dir)
		if HasJournal(dir) {
			err = eachScenario(dir, run, func(r rows) error {
				if slices.ContainsFunc(r.episodes, func(e Episode) bool { return !yield(e, nil) }) {
					return stopped
				}
				return nil
			})
		}
		if err != nil && !errors.Is(err, stopped) {
			yield(Episode{}, err)
		}
	}
}

// Calls yields the rows of a run's calls.parquet.
func Calls(dir string) iter.Seq2[Call, error] { return table[Call](dir, CallsFile) }

// Probes yields the rows of a run's probes.parquet.
func Probes(dir string) iter.Seq2[Probe, error] { return table[Probe](dir, ProbesFile) }

func table[T any](dir, name string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		path := filepath.Join(dir, name)
		err := withTable(path, func(file *parquet.File) error {
			return scan(file, func(row T) bool { return yield(row, nil) })
		})
		if err != nil && HasJournal(dir) {
			err = fmt.Errorf("%w; bench report %s rebuilds it from the journal once it is deleted", err, dir)
		}
		if err != nil {
			var none T
			yield(none, fmt.Errorf("reading %s: %w", path, err))
		}
	}
}

// withTable keeps a Parquet file open while use runs.
func withTable(path string, use func(*parquet.File) error) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	file, err := parquet.OpenFile(in, info.Size())
	if err != nil {
		return err
	}
	return use(file)
}

// HasTable reports whether one of a run's Parquet files can be opened.
func HasTable(dir, name string) bool { return hasMetadata(filepath.Join(dir, name), versionKey) }

func hasMetadata(path, key string) (has bool) {
	_ = withTable(path, func(file *parquet.File) error { // reading its rows reports the error
		_, has = file.Lookup(key)
		return nil
	})
	return has
}

func scan[T any](file *parquet.File, use func(T) bool) error {
	if version, _ := file.Lookup(versionKey); version != strconv.Itoa(tableVersion) {
		return fmt.Errorf("it has format %q and this bench reads %d", version, tableVersion)
	}
	reader := parquet.NewGenericReader[T](file)
	defer reader.Close()
	for {
		batch := make([]T, 512) // new each time: rows hold pointers into it
		n, err := reader.Read(batch)
		for _, row := range batch[:n] {
			if !use(row) {
				return nil
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
