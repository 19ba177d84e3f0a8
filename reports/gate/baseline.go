package gate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"ctxbench/internal/atomicfile"
	"ctxbench/internal/display"
	"ctxbench/internal/plainjson"
	"ctxbench/internal/textfile"
	"ctxbench/results"
)

// Version is the format of the baseline file. Format 1, which is still read, has no pricings and no dollars.
const Version = 2

// A baseline is a file of JSON lines: the format, the conditions, the options, the
// pricings, the rows in order, and their number.
type baseline struct {
	conditions settings         // a run is compared only if it has the same
	options    settings         // may differ
	pricings   results.Pricings // a run's calls to the same models are priced by these
	rows       []row
}

type (
	formatLine struct {
		Format int `json:"ctxbench_baseline"`
	}
	conditionsLine struct {
		Conditions settings `json:"conditions"`
	}
	optionsLine struct {
		Options settings `json:"options"`
	}
	pricingsLine struct {
		Pricings results.Pricings `json:"pricings"`
	}
	endLine struct {
		Rows int `json:"rows"`
	}
)

var (
	// formatPattern finds the format on the first line, or just inside a merge conflict there.
	formatPattern = regexp.MustCompile(`^\s*(?:<{7}.*\n)?\{\s*"ctxbench_baseline"\s*:\s*(\d+)`)
	conflict      = regexp.MustCompile(`(?m)^(<{7}|={7}|>{7})`)
)

func (b *baseline) write(path string) error {
	lines := []any{formatLine{Version}, conditionsLine{b.conditions}, optionsLine{b.options}, pricingsLine{b.pricings}}
	for _, r := range slices.SortedFunc(slices.Values(b.rows), func(a, b row) int { return a.compare(b.key) }) {
		lines = append(lines, r)
	}
	lines = append(lines, endLine{len(b.rows)})
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) (err error) {
		encoder := plainjson.NewEncoder(w)
		for _, line := range lines {
			err = cmp.Or(err, encoder.Encode(line))
		}
		return err
	})
}

// readBaseline returns the baseline to compare with or to replace. It is empty if there is none, or if it is
// damaged and all of it is to be replaced.
func (o Options) readBaseline() (*baseline, error) {
	info, err := os.Stat(o.Baseline)
	absent := errors.Is(err, fs.ErrNotExist)
	switch {
	case o.Baseline == "", o.Update && (absent || err == nil && info.Mode().IsRegular() && info.Size() == 0):
		return &baseline{}, nil
	case absent:
		return nil, fmt.Errorf("there is no baseline at %s; write it from a good run with --update", o.Baseline)
	}
	data, err := textfile.Read(o.Baseline)
	if err = cmp.Or(err, checkFormat(o.Baseline, data)); err != nil {
		return nil, err
	}
	b, line, err := parse(data)
	if err != nil && (!o.Update || len(o.Only.Strategies)+len(o.Only.Suites) > 0) {
		return nil, fmt.Errorf("%s:%d: %w; restore the file, or write all of it again with --update, without -s and --suite", o.Baseline, line, err)
	}
	return cmp.Or(b, &baseline{}), nil
}

func checkFormat(path string, data []byte) error {
	found := formatPattern.FindSubmatch(data)
	if found == nil {
		return fmt.Errorf("%s:1: this is not a baseline; name one that bench gate --update wrote, or a new file", path)
	}
	if format := string(found[1]); format != "1" && format != strconv.Itoa(Version) {
		return fmt.Errorf("%s:1: it has format %s and this bench reads up to %d; use a newer bench", path, format, Version)
	}
	return nil
}

// parse returns a baseline, or an error and its line.
func parse(data []byte) (*baseline, int, error) {
	if at := conflict.FindIndex(data); at != nil {
		return nil, textfile.Line(data, at[0]), errors.New("this is a merge conflict")
	}
	var lines []string
	var numbers []int
	for i, line := range strings.Split(string(data), "\n") {
		if strings.TrimSpace(line) != "" {
			lines, numbers = append(lines, line), append(numbers, i+1)
		}
	}
	var (
		conditions conditionsLine
		options    optionsLine
		pricings   pricingsLine
		end        endLine
	)
	head := []any{&formatLine{}, &conditions, &options}
	if string(formatPattern.FindSubmatch(data)[1]) != "1" {
		head = append(head, &pricings)
	}
	last := len(lines) - 1
	if last <= len(head) || decode(lines[last], &end) != nil {
		return nil, numbers[last], errors.New("the baseline is cut short, or its end is damaged")
	}
	rows, seen := make([]row, last-len(head)), map[key]bool{}
	for i, line := range lines[:last] {
		var err error
		if i < len(head) {
			err = decode(line, head[i])
		} else {
			r := &rows[i-len(head)]
			err = cmp.Or(decode(line, r), r.check(seen))
		}
		if err != nil {
			return nil, numbers[i], fmt.Errorf("this line is damaged: %w", err)
		}
	}
	if end.Rows != len(rows) {
		return nil, numbers[last], fmt.Errorf("the baseline should have %s, and has %d", display.Plural(end.Rows, "row"), len(rows))
	}
	return &baseline{conditions.Conditions, options.Options, pricings.Pricings, rows}, 0, nil
}

// retiredKeys are in the rows of older baselines, and are ignored.
var retiredKeys = []string{"edited", "code", "no_evidence", "no_evidence_correct", "no_evidence_score"}

// decode reads a line that must have a value for each field of v, and nothing else.
func decode(line string, v any) error {
	var given, wanted map[string]json.RawMessage
	if err := cmp.Or(json.Unmarshal([]byte(line), &given), json.Unmarshal([]byte(line), v)); err != nil {
		return err
	}
	whole, err := json.Marshal(v)
	if err = cmp.Or(err, json.Unmarshal(whole, &wanted)); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if given[name] == nil || bytes.Equal(given[name], []byte("null")) {
			return fmt.Errorf("it lacks %q", name)
		}
	}
	for _, name := range retiredKeys {
		delete(given, name)
	}
	if len(given) != len(wanted) {
		return errors.New("it has an unknown key")
	}
	return nil
}

// check returns an error for a duplicate or impossible row, and adds it to seen.
func (r *row) check(seen map[key]bool) error {
	if seen[r.key] {
		return errors.New("its scenario and strategy come twice")
	}
	seen[r.key] = true
	if (r.Cost == nil) != (r.ProbeCost == nil) {
		return errors.New("it has only one of its two costs")
	}
	for _, m := range metrics {
		if c := m.of(r); c.Sum < 0 || c.N < 0 || m.unit == share && c.Sum > float64(c.N) {
			return fmt.Errorf("its figure for %s is impossible", m.name)
		}
	}
	return nil
}

func (b *baseline) armsOfRows() []arm { return distinct(b.rows, func(r row) arm { return r.arm }) }
