package page

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ctxbench/agents/llm"
	"ctxbench/results"
	"ctxbench/results/journal"
)

const remark = "The same words, in every episode."

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder writes a run of two strategies, on suites a and b of three scenarios each.
func folder(t *testing.T) string {
	t.Helper()
	run := &results.Run{Trials: 1, Arms: []results.Arm{{Model: "m", Strategy: "full"}, {Model: "m", Strategy: "other"}}}
	var headers []journal.Header
	for _, name := range []string{"a", "b"} {
		suite := results.Suite{Name: name}
		for i := range 3 {
			s := results.Scenario{Name: fmt.Sprint(name, i), Probes: 1}
			suite.Scenarios = append(suite.Scenarios, s)
			headers = append(headers, journal.Header{Suite: name, Scenario: s.Name, Questions: []journal.Question{{Step: 1, ID: "q", Text: "Why?"}}})
		}
		run.Suites = append(run.Suites, suite)
	}
	dir := t.TempDir()
	check(t, results.Create(dir, run))
	for n, h := range headers {
		w, _, err := journal.Open(results.JournalPath(dir, n), h, llm.DefaultCounter())
		check(t, err)
		for _, arm := range run.Arms {
			main := w.Start(arm.Start(0), "")
			main.Write(journal.Event{Heard: main.Message(&llm.Message{Role: llm.User, Content: remark})})
			main.Fork(journal.ProbeFork, 1).Write(journal.Event{Answer: &journal.Answer{Cause: journal.Unknown}})
			main.Write(journal.Event{End: &journal.End{Status: journal.OK, Finished: true}})
		}
		check(t, w.Close())
	}
	check(t, results.Build(dir, run))
	return dir
}

func written(t *testing.T, c Content, l limits) string {
	t.Helper()
	var html strings.Builder
	check(t, write(&html, c, l))
	return html.String()
}

// unpacked returns the JSON of a page's index, and then of each transcript.
func unpacked(t *testing.T, html string) []string {
	t.Helper()
	var parts []string
	for _, match := range regexp.MustCompile(`type="text/plain" id="[^"]+">([^<]*)<`).FindAllStringSubmatch(html, -1) {
		zipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(match[1])))
		check(t, err)
		data, err := io.ReadAll(zipped)
		check(t, err)
		parts = append(parts, string(data))
	}
	return parts
}

func TestASmallRunIsWholeAndHoldsEachMessageOnce(t *testing.T) {
	c := Content{Runs: []Run{{Dir: folder(t)}}}
	html := written(t, c, defaultLimits)
	parts := unpacked(t, html)
	if len(parts) != 7 || strings.Contains(html, `id="sample"`) {
		t.Fatalf("%d transcripts of 6, or a note on a sample", len(parts)-1)
	}
	if lines, messages := strings.Count(parts[1], remark), strings.Count(parts[1], `"role"`); lines != 1 || messages != 1 {
		t.Errorf("the text is stored %d times, in %d messages", lines, messages)
	}
	if html != written(t, c, defaultLimits) {
		t.Error("the same run gave another page")
	}
}

func TestALargeRunIsSampledOverItsSuites(t *testing.T) {
	dir := folder(t)
	for _, n := range []int{2, 4, 5} { // a journal that is left out is not read
		check(t, os.WriteFile(results.JournalPath(dir, n), []byte("damaged\n"), 0o600))
	}
	l := defaultLimits
	l.journalBytes, l.rows = 3*journalSize(dir, 0), 10
	html := written(t, Content{Runs: []Run{{Dir: dir}}}, l)
	for _, want := range []string{"transcripts of 3 of 6 scenarios", "lists 5 of them", "bench explain " + dir} {
		if !strings.Contains(html, want) {
			t.Errorf("the page does not say %q", want)
		}
	}
	parts := unpacked(t, html)
	var x index
	check(t, json.Unmarshal([]byte(parts[0]), &x))
	var names []string
	for _, s := range x.Sources {
		names = append(names, s.Name.Text)
	}
	if !slices.Equal(names, []string{"a0", "b0", "a1", "b1", "a2"}) || len(x.Rows) != 10 || len(parts) != 4 {
		t.Errorf("scenarios %v, %d rows, %d transcripts", names, len(x.Rows), len(parts)-1)
	}
}

func TestAHugeFirstScenarioIsSkipped(t *testing.T) {
	dir := folder(t)
	check(t, os.Truncate(results.JournalPath(dir, 0), 200_000))
	l := defaultLimits
	l.journalBytes = 100_000
	html := written(t, Content{Runs: []Run{{Dir: dir}}}, l)
	if !strings.Contains(html, "transcripts of 5 of 6") || strings.Contains(html, `id="transcript-0"`) || !strings.Contains(html, `id="transcript-5"`) {
		t.Error("want every transcript but the first, each at its scenario's place")
	}
	if got := l.listed([]source{{rows: l.rows + 1}, {n: 1, rows: 1}}); len(got) != 1 || got[0].n != 1 {
		t.Errorf("listed %v", got)
	}
}

func TestAJournalTooLargeForMemoryHasNoTranscript(t *testing.T) {
	dir := folder(t)
	check(t, os.Truncate(results.JournalPath(dir, 0), 200_000))
	l := defaultLimits
	l.largestJournal = 100_000
	if html := written(t, Content{Runs: []Run{{Dir: dir}}}, l); !strings.Contains(html, "transcripts of 5 of 6") || strings.Contains(html, `id="transcript-0"`) {
		t.Error("want every transcript but the first")
	}
}

func TestATranscriptWithNoRoomGivesWayToSmallerOnes(t *testing.T) {
	runs, err := readRuns([]Run{{Dir: folder(t)}}, false)
	check(t, err)
	listed := interleave(runs)
	check(t, os.Remove(results.JournalPath(runs[0].Dir, listed[1].n))) // which leaves the smallest of transcripts
	l, firstTwo := defaultLimits, func(place int) bool { return place < 2 }
	all, _, err := l.transcripts(listed, firstTwo, false)
	check(t, err)
	l.transcriptBytes = len(all[1])
	kept, _, err := l.transcripts(listed, firstTwo, false)
	check(t, err)
	if len(kept) != 1 || kept[1] == "" {
		t.Errorf("kept %v", kept)
	}
}

func TestArmsHaveTheirDisplayNames(t *testing.T) {
	dir := folder(t)
	var x index
	html := written(t, Content{Runs: []Run{{Dir: dir, Label: "old"}, {Dir: dir, Label: "new", Names: map[string]string{"other": "Ours"}}}}, defaultLimits)
	check(t, json.Unmarshal([]byte(unpacked(t, html)[0]), &x))
	if last := x.Arms[x.Episodes[len(x.Episodes)-1].Arm]; x.Arms[1].Label != "other [old]" || last.Label != "Ours [new]" || last.Flags != " -s other" {
		t.Errorf("the arms are %+v", x.Arms)
	}
}

func TestContentStaysText(t *testing.T) {
	const s = "\"><script>x</script>\u202e\x1b"
	texts, terms := []string{s}, []Term{{s, s}}
	tables := []Table{{
		Title: s, Foot: s, Groups: []Group{{s, 1}}, Heads: texts, Rows: []Row{{Label: s, Note: s, Cells: []Cell{{Text: s, Interval: s}}}},
		Legend: terms, Strategies: terms, CSV: s[:20], LaTeX: s[:20],
	}}
	html := written(t, Content{
		Title: s, Heading: s, Verdict: texts, Cautions: texts, Notes: texts, Commands: texts, Warnings: texts, Main: tables, Tables: tables,
		Figures: []Figure{{Name: s, Title: s, Caption: s, Alt: s, SVG: []byte(s)}, {Main: true, Title: s, PDF: []byte(s)}},
	}, defaultLimits)
	if strings.Count(html, "<script") != 1 || strings.ContainsAny(html, "\u202e\x1b") {
		t.Error("markup or a control character got through")
	}
}
