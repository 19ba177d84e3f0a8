package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"ctxbench/results"
	"ctxbench/results/journal"
)

func TestRegradeNeedsOnlyTheJournalAndKeepsEarlierScores(t *testing.T) {
	path := file(t, "s.yaml", judgedSteps+"- {user: Bye., assistant: Bye.}\n- {ask: 'What is two and two?', expect: Not mentioned, evidence: [Imogen]}\n")
	dir := run(t, 0, path, "-s=full,none")
	first := all(t, results.Probes(dir))
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	old := read(t, results.JournalPath(dir, 0))
	s := judgeSaying(t, func(*request) string { return "no" })
	bench(t, judgeFlags(s, "regrade", dir)...).want(t, 0, "report.html")
	for i, p := range all(t, results.Probes(dir)) {
		want := map[string]string{"full": "misread", "none": "dropped"}[p.Strategy]
		if *p.Score != 0 || p.Cause != want || (p.LostStep != nil) != (want == "dropped") || p.EarlierScores["whole-words v2"] != *first[i].Score {
			t.Errorf("%+v", p)
		}
	}
	if first[5].Cause != "correct" || len(s.requests()) != 6 || !strings.HasPrefix(read(t, results.JournalPath(dir, 0)), old) {
		t.Errorf("%d requests; %+v", len(s.requests()), first[5])
	}
	if !strings.Contains(read(t, dir, results.RunFile), `"judge": "umpire"`) {
		t.Error("run.json does not name the judge")
	}

	bench(t, "regrade", dir, "--grader=locomo-f1", "--no-report").want(t, 0)
	bench(t, "regrade", dir, "--grader=own", "--no-report").want(t, 0)
	for i, p := range all(t, results.Probes(dir)) {
		earlier := p.EarlierScores
		if p.EarlierScores = first[i].EarlierScores; len(earlier) != 2 || !reflect.DeepEqual(p, first[i]) {
			t.Errorf("%+v with %v, want %+v", p, earlier, first[i])
		}
	}
	bench(t, judgeFlags(s, "regrade", dir, "--no-report")...).want(t, 0)
	if got, want := judgedTokens(t, dir), promptTokensOf(s.requests())+6; len(s.requests()) != 6 || got != want {
		t.Errorf("the same judge again: %d requests, %d tokens for %d", len(s.requests()), got, want)
	}
}

func TestACappedRegradeMixesNoGradersAndPaysOnce(t *testing.T) {
	s := newServer(t, nil)
	dir := run(t, 0, "facts:length=4k:scenarios=3", "-s=full,window", "--budget=1k")
	total := len(all(t, results.Probes(dir)))
	args := judgeFlags(s, "regrade", dir, "--no-report", "--price=1,1,1")
	estimate := func(calls int) {
		t.Helper()
		if out := bench(t, append(args, "--dry-run")...).want(t, 0); !strings.Contains(out.stdout, fmt.Sprintf(" %d calls", calls)) {
			t.Errorf("want %d calls: %s", calls, out.stdout)
		}
	}
	estimate(total)
	bench(t, append(args, "--max-tokens=2000")...).want(t, 3, "at the cap")
	for _, p := range all(t, results.Probes(dir)) {
		if p.Score == nil || strings.HasPrefix(p.Grader, "judge") {
			t.Errorf("%+v", p)
		}
	}
	scored := len(verdictRequests(s))
	if scored == 0 || judgedTokens(t, dir) == 0 || judgedTokens(t, dir) > 2000 {
		t.Fatalf("%d requests and %d tokens", scored, judgedTokens(t, dir))
	}
	estimate(total - scored)
	bench(t, append(args, "--max-tokens=2000")...).want(t, 3, "at the cap")
	bench(t, "resume", dir).want(t, 0, ", for $")
	bench(t, args...).want(t, 0, ", for $")
	bench(t, "resume", dir, "--judge=other").want(t, 2, "bench regrade")
	bench(t, "resume", dir).want(t, 0)
	if n := len(verdictRequests(s)); n != total {
		t.Errorf("%d requests for %d answers", n, total)
	}
}

// A crash leaves run.json naming a grader that the journal has not heard of.
func TestAnAnswerThatTheRunsGraderNeverReachedHasNoScore(t *testing.T) {
	dir := run(t, 0, file(t, "s.yaml", judgedSteps), "-s=full")
	before := read(t, results.JournalPath(dir, 0))
	bench(t, "regrade", dir, "--grader=locomo-f1", "--no-report").want(t, 0)
	overwrite(t, results.JournalPath(dir, 0), before)
	if err := os.Remove(filepath.Join(dir, results.ProbesFile)); err != nil {
		t.Fatal(err)
	}
	bench(t, "report", dir, "--no-report").want(t, 0)
	for _, p := range all(t, results.Probes(dir)) {
		if p.Score != nil || p.Cause != string(journal.Failed) || p.Grader != "locomo-f1" {
			t.Errorf("%+v", p)
		}
	}
}

func TestAnotherBuildCanRegradeAndThenResume(t *testing.T) {
	s := newServer(t, nil)
	dir := run(t, 0, s.flags(file(t, "s.yaml", judgedSteps), "-s=full")...)
	plan, err := results.ReadRun(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{filepath.Join(dir, results.RunFile), results.JournalPath(dir, 0)} {
		older := regexp.MustCompile(`,"crc":"\w+"`).ReplaceAllString(strings.ReplaceAll(read(t, path), plan.Versions["build"], "older"), "")
		if err := os.WriteFile(path, []byte(older), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	other, played := newServer(t, nil), len(s.requests())
	config := file(t, "c.yaml", fmt.Sprintf("judge: served\nmodels:\n  served: {name: big, base-url: %q}\n", other.URL+"/v1"))
	bench(t, "regrade", dir, "--grader=locomo-f1", "--no-report").want(t, 0)
	bench(t, "regrade", dir, "-c", config, "--no-report").want(t, 0)
	judged := rows(t, dir)
	bench(t, "resume", dir).want(t, 0, "bench has changed")
	sameRows(t, rows(t, dir), judged)
	if len(s.requests()) != played || len(other.requests()) != 2 || other.requests()[0].Model != "big" {
		t.Errorf("%d more requests to the agent's server, and %d to the judge's", len(s.requests())-played, len(other.requests()))
	}
}

func TestRegradeRefusesWithoutTouchingTheRun(t *testing.T) {
	dir := run(t, 0, file(t, "s.yaml", judgedSteps), "-s=full")
	before := read(t, dir, results.RunFile)
	bench(t, "regrade", dir).want(t, 2, "name a grader")
	bench(t, "regrade", dir, "--grader=word").want(t, 2, "words")
	bench(t, "regrade", dir, "--grader=words", "--judge=mock").want(t, 2, "takes the place")
	bench(t, "regrade", dir, "--judge=mock", "--max-cost=1").want(t, 2, "--price")
	bench(t, "regrade", t.TempDir(), "--grader=words").want(t, 2, "not a run folder")
	unlock, err := results.Lock(dir)
	if err != nil {
		t.Fatal(err)
	}
	bench(t, "regrade", dir, "--grader=words").want(t, 2, "another process")
	unlock()
	if err := os.Remove(results.JournalPath(dir, 0)); err != nil {
		t.Fatal(err)
	}
	bench(t, "regrade", dir, "--grader=words").want(t, 2, "restore")
	if read(t, dir, results.RunFile) != before {
		t.Error("run.json changed")
	}
}
