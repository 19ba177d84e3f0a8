package results

import (
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"ctxbench/internal/secret"
	"ctxbench/results/journal"
)

// maskedKey is in the metadata of a Parquet file whose text is masked. Those of earlier versions are not.
const maskedKey = "ctxbench.masked"

// mask replaces the credentials in the rows' text. It runs after every figure has been derived.
func (r rows) mask(m *secret.Masker) {
	for i := range r.episodes {
		r.episodes[i].Error = maskOptional(m, r.episodes[i].Error)
	}
	for i := range r.calls {
		r.calls[i].Error = maskOptional(m, r.calls[i].Error)
	}
	for i := range r.probes {
		r.probes[i].mask(m)
	}
}

func (p *Probe) mask(m *secret.Masker) {
	p.Question = m.Mask(p.Question)
	for _, column := range []**string{&p.Expected, &p.Answer, &p.LostEdit, &p.Error} {
		*column = maskOptional(m, *column)
	}
}

func (p *Probe) isMasked() bool {
	return slices.ContainsFunc([]*string{&p.Question, p.Expected, p.Answer, p.LostEdit, p.Error}, func(text *string) bool {
		return text != nil && strings.Contains(*text, secret.Redacted)
	})
}

// maskOptional returns a copy, since the text belongs to the journal.
func maskOptional(m *secret.Masker, text *string) *string {
	if text == nil {
		return nil
	}
	return new(m.Mask(*text))
}

// ShownProbes is Probes for a caller that shows or exports their text. With NoMask it restores that text from the journal.
func ShownProbes(dir string, run *Run) iter.Seq2[Probe, error] {
	return func(yield func(Probe, error) bool) {
		stored := hasMetadata(filepath.Join(dir, ProbesFile), maskedKey)
		var scenario Origin
		var convert func(*Probe) error // for that scenario
		for row, err := range Probes(dir) {
			if err == nil && (run.NoMask && stored && row.isMasked() || !run.NoMask && !stored) {
				if at := (Origin{row.Suite, row.Scenario}); convert == nil || at != scenario {
					scenario = at
					convert, err = run.converter(dir, at)
				}
				if err == nil {
					err = convert(&row)
				}
			}
			if !yield(row, err) || err != nil {
				return
			}
		}
	}
}

// converter returns the function that masks a scenario's rows, or with NoMask restores them.
func (r *Run) converter(dir string, scenario Origin) (func(*Probe) error, error) {
	if !r.NoMask {
		f, err := PartialJournal(dir, r.indexOf(scenario)) // the rows can be masked even without one
		if err != nil {
			return nil, err
		}
		masker := f.Masker()
		return func(row *Probe) error { row.mask(masker); return nil }, nil
	}
	f, err := Journal(dir, r.indexOf(scenario))
	if err != nil {
		return nil, err
	}
	type place struct {
		journal.Start
		step int64
	}
	plain := map[place]Probe{}
	for _, row := range derive(r, f).probes {
		plain[place{row.Start(), row.Step}] = row
	}
	return func(row *Probe) error {
		p, ok := plain[place{row.Start(), row.Step}]
		if !ok {
			return fmt.Errorf("%s has no journal of %s, so its masked text cannot be restored", dir, row.Scenario)
		}
		row.Question, row.Expected, row.Answer, row.LostEdit, row.Error = p.Question, p.Expected, p.Answer, p.LostEdit, p.Error
		return nil
	}, nil
}

// indexOf returns a scenario's number, counted through all suites. No journal has the number of one that the run lacks.
func (r *Run) indexOf(scenario Origin) (n int) {
	for _, suite := range r.Suites {
		for _, s := range suite.Scenarios {
			if (Origin{suite.Name, s.Name}) == scenario {
				return n
			}
			n++
		}
	}
	return n
}
