package cli_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ctxbench/reports/measure"
	"ctxbench/results"
)

// quiz writes a history of 40 turns, 12 questions about it, and then any more steps.
func quiz(t *testing.T, more string) string {
	t.Helper()
	text := "name: quiz\nsteps:\n"
	for i := range 40 {
		text += fmt.Sprintf("  - user: The code of locker%d is %d. %s\n    assistant: Noted.\n", i, 7000+i, strings.Repeat(fmt.Sprintf("Topic%d came up again. ", i), 25))
	}
	for i := range 12 {
		text += fmt.Sprintf("  - ask: What is the code of locker%d?\n    expect: '%d'\n", 3*i, 7000+3*i)
	}
	return file(t, "quiz.yaml", text+more)
}

func figures(t *testing.T, dir string) []measure.Row {
	t.Helper()
	s, err := measure.Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	return s.Rows
}

func TestAQuestionsCostDoesNotMoveWithTheSample(t *testing.T) {
	source := quiz(t, "")
	play := func(sample string) string {
		return run(t, 0, source, "-s", "full,resum,rag:by=embeddings,window", "--budget", "3k", "--sample", sample)
	}
	dir := play("12")
	whole, one, three := figures(t, dir), figures(t, play("1")), figures(t, play("3"))
	for i, r := range whole {
		near := func(what string, got, want *float64, share float64) {
			if math.Abs(*got-*want) > share**want {
				t.Errorf("%s: %s is %v in a sample, and %v in all", r.Strategy, what, *got, *want)
			}
		}
		for _, sampled := range []*measure.QuestionFigures{one[i].Questions, three[i].Questions} {
			near("tokens", sampled.Tokens, r.Questions.Tokens, 0.02)
			near("cost", sampled.Cost, r.Questions.Cost, 0.02)
			near("ingestion", sampled.IngestionCost, r.Questions.IngestionCost, 0)
		}
		if q := three[i].Questions; i < 2 {
			near("warm cost", q.WarmCost, r.Questions.WarmCost, 0.1)
		} else if *q.WarmCost > 1.02**q.Cost { // what retrieved text shares depends on the questions
			t.Errorf("%s: the warm cost of %v has cache writes; without a cache it is %v", r.Strategy, *q.WarmCost, *q.Cost)
		}
		if one[i].Questions.WarmCost != nil {
			t.Errorf("%s has a warm cost with one question", r.Strategy)
		}
	}

	ingested, asked := map[string]float64{}, map[string]float64{}
	for _, c := range all(t, results.Calls(dir)) {
		if tokens := float64(c.PromptTokens + c.CompletionTokens); c.Probe != nil && *c.Probe != results.BeforeProbes {
			asked[c.Strategy] += tokens
		} else if c.Sent {
			ingested[c.Strategy] += tokens
		}
	}
	for i, r := range whole {
		if q := r.Questions; *q.Tokens != asked[r.Strategy]/12 || *q.IngestionTokens != ingested[r.Strategy] || (*q.IngestionCost > 0) != (i == 1 || i == 2) {
			t.Errorf("%s: %v tokens a question and %v to ingest; its calls have %v and %v", r.Strategy, *q.Tokens, *q.IngestionTokens, asked[r.Strategy]/12, ingested[r.Strategy])
		}
	}
	table := bench(t, "report", dir, "--price", "1000,0,0", "--details", "--out", newDir(t)).want(t, 0).stdout
	for _, want := range []string{fmt.Sprintf(" $%.1f", math.Floor(*whole[0].Questions.Tokens/100)/10), "wall time"} {
		if !strings.Contains(table, want) {
			t.Errorf("%q is not in\n%s", want, table)
		}
	}
	if err := errors.Join(os.Remove(filepath.Join(dir, results.PhasesFile)), os.RemoveAll(filepath.Join(dir, "journal"))); err != nil || figures(t, dir)[0].Questions != nil {
		t.Errorf("a run stored without phases has figures from them, or: %v", err)
	}
	if figures(t, run(t, 0, quiz(t, "  - user: Thanks.\n    assistant: Bye.\n"), "-s", "none"))[0].Questions != nil {
		t.Error("a conversation that goes on after its probes is reported as a question benchmark")
	}
}

func TestARunsBaselineIsPairedByBudgetAndKept(t *testing.T) {
	source := quiz(t, "")
	baselines := func(dir, want string) {
		t.Helper()
		var got []string
		for _, r := range figures(t, dir) {
			if got = append(got, r.Baseline.Strategy); r.Baseline.Budget != nil {
				got = append(got, fmt.Sprint(*r.Baseline.Budget))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("the baselines are %v, want %s", got, want)
		}
	}
	config := file(t, "bench.yaml", "baseline: window\nsample: 2\ngate:\n  baseline: ci.jsonl\n")
	dir := run(t, 0, source, "-c", config, "-s", "none,rag,window", "--budget", "1k,2k")
	baselines(dir, "window 1024 window 1024 window 2048 window 1024 window 2048")
	bench(t, "regrade", dir, "--grader", "words", "--baseline", "none", "--no-report").want(t, 0)
	bench(t, "resume", dir).want(t, 0)
	baselines(dir, "none none none none none")
	bench(t, "resume", dir, "--baseline", "rag 2048").want(t, 0)
	bench(t, "resume", dir, "--baseline", "full").want(t, 2, `baseline "full"`)
	baselines(dir, "rag 2048 rag 2048 rag 2048 rag 2048 rag 2048")

	baselines(run(t, 0, source, "-s", "oracle,mask+oracle,none", "--sample", "1"), "none none none")

	out := newDir(t)
	bench(t, "run", source, "-s", "window", "--baseline", "windw", "--out", out).want(t, 2, `did you mean "window"`)
	if _, err := os.Stat(out); err == nil {
		t.Error("a run with an unknown baseline began")
	}
	bench(t, "gate", dir, "--min-recall", "0", "-c", file(t, "bench.yaml", "baseline: ci/baseline.jsonl\n")).want(t, 2, `put it under "gate:"`)
}
