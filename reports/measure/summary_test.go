package measure_test

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"ctxbench/agents/llm"
	"ctxbench/agents/llm/pricing"
	"ctxbench/reports/internal/testrun"
	"ctxbench/reports/measure"
	"ctxbench/results"
)

func equal(t *testing.T, what string, got *float64, want float64) {
	t.Helper()
	if got == nil {
		t.Errorf("%s is null, want %v", what, want)
	} else if math.Abs(*got-want) > 1e-9 {
		t.Errorf("%s = %v, want %v", what, *got, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func compare(t *testing.T, baseline string, dirs ...string) *measure.Summary {
	t.Helper()
	s, err := measure.Compare(dirs, baseline, pricing.Choice{})
	check(t, err)
	return s
}

func summarize(t *testing.T, arms []results.Arm, scenarios ...testrun.Scenario) *measure.Summary {
	t.Helper()
	return compare(t, "", testrun.Folder(t, arms, scenarios...))
}

func TestEachMeasureHasItsOwnProbes(t *testing.T) {
	r := summarize(t, []results.Arm{testrun.Full}, testrun.New("s", "one", "aanu", [][]string{{"RURR", "HDMM", "MDRR"}})).Rows[0]
	equal(t, "recall", r.Recall, 4.0/9)
	equal(t, "score", r.Score, 3.6/9)
	equal(t, "abstention", r.Abstention, 2.0/3)
	equal(t, "evidence kept", r.EvidenceKept, 3.0/6)
	equal(t, "evidence kept at most", r.EvidenceKeptAtMost, 4.0/6)
	equal(t, "pass@1", r.PassAtK[1], 4.0/9)
	equal(t, "pass@3", r.PassAtK[3], 2.0/3)
	equal(t, "pass^2", r.PassAllK[2], 2.0/9)
	equal(t, "pass^3", r.PassAllK[3], 0)
	if r.Intervals.Recall != nil {
		t.Errorf("one scenario has the interval %v", r.Intervals.Recall)
	}
}

func TestTokensAreMeansPerEpisode(t *testing.T) {
	episodes := [][]string{{"R", "R"}, {"Rd", "R"}}
	rows := summarize(t, testrun.Pair, testrun.New("s", "one", "a", episodes), testrun.New("s", "two", "a", episodes)).Rows
	equal(t, "peak", rows[0].PeakTokens, 4050)
	equal(t, "total", rows[0].TotalTokens, 3*4060)
	equal(t, "priced", rows[0].PricedTokens, 3*4050-0.9*2*2000)
	equal(t, "decide", rows[1].DecideTokens, 2055.0/2)
	equal(t, "the change in peak", &rows[1].Change.PeakTokens.Mean, -2000)
	if *rows[0].MaxPeakTokens != 4100 || rows[1].OverBudgetEpisodes != 0 {
		t.Errorf("the highest peak is %d, and %d episodes at the budget are over it", *rows[0].MaxPeakTokens, rows[1].OverBudgetEpisodes)
	}
}

func TestBreakEven(t *testing.T) {
	// Full's prompts are 12,000 tokens, of which 4,000 are cached. The other's are 2,000 each.
	for script, want := range map[string]string{"R": "always", "Rdd": "above 0.5", "Rddd": "never"} {
		b := summarize(t, testrun.Pair, testrun.New("s", "one", "a", [][]string{{"R"}, {script}})).Rows[1].BreakEven
		got := b.Cheaper
		if b.Weight != nil {
			got += " " + strconv.FormatFloat(*b.Weight, 'g', -1, 64)
		}
		if got != want {
			t.Errorf("%s is cheaper %s, want %s", script, got, want)
		}
	}
}

func TestAScenarioThatOneArmDidNotFinishIsLeftOutForAll(t *testing.T) {
	rows := summarize(t, testrun.Pair,
		testrun.New("s", "failed", "aa", [][]string{{"DD", "DD"}, {"DD", "Dx"}}),
		testrun.New("s", "whole", "aa", [][]string{{"RR", "RR"}, {"RD", "RD"}}),
		testrun.New("s", "missing", "aa", [][]string{{"DD", "-"}, {"DD", "DD"}}),
		testrun.New("s", "never begun", "aa", [][]string{{"-", "-"}, {"-", "-"}}),
	).Rows
	equal(t, "full's recall", rows[0].Recall, 1)
	equal(t, "window's recall", rows[1].Recall, 0.5)
	equal(t, "full's peak", rows[0].PeakTokens, 4100)
	for i, want := range []struct{ errors, missing int }{{0, 3}, {1, 2}} {
		if r := rows[i]; r.Scenarios != 1 || r.LeftOutScenarios != 3 || r.Errors != want.errors || r.MissingEpisodes != want.missing {
			t.Errorf("%s: %d compared, %d left out, %+v", r.Strategy, r.Scenarios, r.LeftOutScenarios, r.Counts)
		}
	}
}

func TestAProbeTrialThatFailedForOneArmIsDroppedForAll(t *testing.T) {
	rows := summarize(t, testrun.Pair, testrun.New("s", "one", "aa", [][]string{{"RM", "RM"}, {"RE", "DR"}})).Rows
	equal(t, "full's recall", rows[0].Recall, 2.0/3)
	equal(t, "full's pass@1", rows[0].PassAtK[1], 0.5)
	equal(t, "full's pass^2, of the one probe with two trials", rows[0].PassAllK[2], 1)
	equal(t, "window's recall", rows[1].Recall, 2.0/3)
	if rows[0].Errors != 0 || rows[1].Errors != 1 || rows[0].DroppedProbes != 1 {
		t.Errorf("the counts are %+v and %+v", rows[0].Counts, rows[1].Counts)
	}
}

func TestAnOverflowScoresZeroAndSavesNothing(t *testing.T) {
	for _, episodes := range [][][]string{{{"RR"}, {"R!"}}, {{"R!"}, {"RR"}}} {
		rows := summarize(t, testrun.Pair, testrun.New("s", "one", "aa", episodes)).Rows
		equal(t, "the two recalls", new(*rows[0].Recall+*rows[1].Recall), 1.5)
		if r := rows[1]; r.Errors != 0 || r.Change.Recall == nil || r.Change.PricedTokens != nil || r.Change.TotalTokens != nil || r.BreakEven != nil {
			t.Errorf("%v: %+v", episodes, r.Change)
		}
	}
}

func TestTheBaselineIsFullOrElseTheFirstArm(t *testing.T) {
	for want, arms := range map[string][]results.Arm{"full": {testrun.Window, testrun.Full}, "window": {testrun.Window, {Model: "m", Strategy: "none"}}} {
		s := summarize(t, arms, testrun.New("s", "one", "a", [][]string{{"R"}, {"D"}}))
		for _, r := range s.Rows {
			if s.Baseline.Strategy != want || (r.Change == nil) != (r.Strategy == want) || want != "full" && r.BreakEven != nil {
				t.Errorf("the baseline is %s, want %s; %s has the change %v", s.Baseline.Strategy, want, r.Strategy, r.Change)
			}
		}
	}
}

func TestFilesThatDisagreeAreRefused(t *testing.T) {
	one := testrun.New("s", "one", "a", [][]string{{"R"}, {"R"}})
	for name, other := range map[string]string{
		"another scenario": testrun.Folder(t, testrun.Pair, testrun.New("s", "other", "a", [][]string{{"R"}, {"R"}})),
		"another arm":      testrun.Folder(t, []results.Arm{testrun.Full, {Model: "m", Strategy: "none"}}, one),
		"more trials":      testrun.Folder(t, testrun.Pair, testrun.New("s", "one", "a", [][]string{{"R", "R"}, {"R", "R"}})),
		"fewer episodes":   testrun.Folder(t, testrun.Pair, testrun.New("s", "one", "a", [][]string{{"R"}, {"-"}})),
	} {
		for _, file := range []string{results.EpisodesFile, results.ProbesFile} {
			dir := testrun.Folder(t, testrun.Pair, one)
			data, err := os.ReadFile(filepath.Join(other, file))
			check(t, cmp.Or(err, os.WriteFile(filepath.Join(dir, file), data, 0o666)))
			if _, err := measure.Read(dir); err == nil {
				t.Errorf("%s in %s was accepted", name, file)
			}
		}
	}
}

func TestADamagedFileIsNamed(t *testing.T) {
	for _, file := range []string{results.RunFile, results.EpisodesFile, results.ProbesFile} {
		dir := testrun.Folder(t, testrun.Pair, testrun.New("s", "one", "a", [][]string{{"R"}, {"R"}}))
		check(t, cmp.Or(os.Truncate(filepath.Join(dir, file), 20), os.RemoveAll(filepath.Join(dir, "journal"))))
		if _, err := measure.Read(dir); err == nil || !strings.Contains(err.Error(), file) {
			t.Errorf("a damaged %s gave %v", file, err)
		}
	}
}

func TestEachModelHasItsOwnBaseline(t *testing.T) {
	arms := []results.Arm{testrun.Full, testrun.Window, {Model: "n", Strategy: "window"}, {Model: "n", Strategy: "full"}}
	dir := testrun.Folder(t, arms, testrun.Times(2, "RRRR", "RRRD", "DDDD", "RRDD")...)
	rows := compare(t, "", dir).Rows
	equal(t, "window on m", &rows[1].Change.Recall.Mean, -0.25)
	equal(t, "window on n", &rows[2].Change.Recall.Mean, -0.5)
	if rows[3].Change != nil || rows[2].Baseline.Model != "n" || rows[2].BreakEven == nil {
		t.Errorf("%+v", rows[2:])
	}
	equal(t, "full on n, against its window", &compare(t, "window", dir).Rows[3].Change.Recall.Mean, 0.5)
	equal(t, "full on n, against full on m", &compare(t, "full on m", dir).Rows[3].Change.Recall.Mean, -0.5)
	if _, err := measure.Compare([]string{dir}, "acm", pricing.Choice{}); err == nil {
		t.Error("a baseline that was not played was accepted")
	}
}

func TestPricesGiveACostAndTheirOwnWeight(t *testing.T) {
	made := func() string { return testrun.Folder(t, testrun.Pair, testrun.Times(2, "R", "R")...) }
	priced := testrun.Changed(t, made(), func(r *results.Run) {
		r.Prices = map[string]llm.Price{"m": {Rates: llm.Rates{In: 2, Cached: 1}}, "": {Rates: llm.Rates{In: 2}}}
		r.WeighCache("m", new(r.Prices["m"]))
	})
	s := compare(t, "", made(), priced)
	equal(t, "an episode's cost", s.Rows[2].CostUSD, 4050*2/1e6)
	if r := s.Rows[2]; s.Rows[0].CostUSD != nil || r.Change.AllPricedTokens != nil || r.Change.PeakTokens == nil {
		t.Errorf("priced tokens at two weights were compared, or a cost has no price: %+v", r.Change)
	}
}

func TestRunsThatCannotBeComparedAreRefused(t *testing.T) {
	made := func() string { return testrun.Folder(t, testrun.Pair, testrun.Times(1, "R", "R")...) }
	dir := made()
	for want, other := range map[string]string{
		"given twice":       dir + "/.",
		"cl100k_base":       testrun.Changed(t, made(), func(r *results.Run) { r.Encoding = "cl100k_base" }),
		"share no scenario": testrun.Changed(t, made(), func(r *results.Run) { r.Suites[0].Scenarios[0].SHA256 = "other" }),
	} {
		if _, err := measure.Compare([]string{dir, other}, "", pricing.Choice{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRowsThatAreBehindTheJournalAreNotUsed(t *testing.T) {
	dir, later := testrun.Folder(t, testrun.Pair, testrun.Times(1, "RR", "-")...), testrun.Folder(t, testrun.Pair, testrun.Times(1, "RR", "RD")...)
	check(t, os.Rename(results.JournalPath(later, 0), results.JournalPath(dir, 0))) // as after a resume that was killed
	old := time.Now().Add(-time.Hour)
	check(t, os.Chtimes(filepath.Join(dir, results.EpisodesFile), old, old))
	equal(t, "window's recall", compare(t, "", dir).Rows[1].Recall, 0.5)

	check(t, os.Remove(filepath.Join(dir, results.ProbesFile)))
	equal(t, "window's recall, with no file of probes", compare(t, "", dir).Rows[1].Recall, 0.5)
	if _, err := os.Stat(filepath.Join(dir, results.ProbesFile)); err == nil {
		t.Error("reading the run wrote a file")
	}
}
