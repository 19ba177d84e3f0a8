package reports_test

import (
	"strings"
	"testing"

	"ctxbench/reports/internal/testrun"
	"ctxbench/results"
)

// Arm n's prompts have 4000/(n+1) tokens and more, so full passes this budget, and later arms cost less.
func within(budget int, strategies ...string) []results.Arm {
	arms := []results.Arm{testrun.Full}
	for _, name := range strategies {
		arms = append(arms, results.Arm{Model: "m", Strategy: name, Budget: budget})
	}
	return arms
}

func TestTheVerdictChoosesAmongThoseThatFit(t *testing.T) {
	says(t, brief(t, summarize(t, within(3000, "a", "b", "c"), testrun.Times(8, "RRRR", "RDDD", "RRRD", "RRDD")...)),
		"Choose b: within the budget of 3000 tokens, it answers the most questions (75%), for $", "Its lead over the next strategy, c (50%), is significant.",
		"If prompts of 4.70k tokens are acceptable, full answers 100% for $", "Cheapest that fits: c answers 50%", "Rule out a: another row")
	says(t, brief(t, summarize(t, within(8000, "a"), testrun.Times(8, "RR", "RD")...)), "Choose full: it answers the most questions (100%)")
	says(t, brief(t, summarize(t, within(100, "a"), testrun.Times(8, "RR", "RD")...)), "No strategy keeps to the budget of 100 tokens.")
	says(t, brief(t, summarize(t, within(3000, "a"), testrun.Times(8, "RR", "DD")...)), "Nothing can be chosen")
	says(t, brief(t, summarize(t, within(3000, "a", "b"), testrun.Times(8, "RR", "RD", "RR!")...)), "Choose a: it alone keeps to")
	says(t, brief(t, summarize(t, within(3000, "a", "b"), testrun.Times(8, "RR", "RD", "RD")...)), "Choose b:", "Equal to it, at no less cost: a.")
}

func TestTheVerdictSaysWhenALeadMayBeChance(t *testing.T) {
	says(t, brief(t, summarize(t, within(3000, "a", "b"), testrun.Times(3, "RR", "RR", "RD")...)),
		"Its lead over b may be chance on 3 scenarios: b answers 50%", "About 6 would settle that.", "-50pt~")
	says(t, brief(t, summarize(t, within(3000, "a", "b"), testrun.Times(1, "RR", "RR", "RD")...)), "may be chance on 1 scenario:", "-50pt?")
}

func mocked(arms []results.Arm) []results.Arm {
	for i := range arms {
		arms[i].Model, arms[i].Mock = "mock", true
	}
	return arms
}

func TestTheMockIsRankedOnEvidenceAndUnverifiedEvidenceIsNotCalledLost(t *testing.T) {
	text := brief(t, summarize(t, mocked(within(3000, "a", "b", "c")), testrun.Times(8, "RRR", "RUU", "MMD", "RDD")...))
	says(t, text, "Choose b: within the budget of 3000 tokens, it keeps the most evidence (67%)", "Unchecked summaries may keep more: a.", "The mock matches keywords")
	lacks(t, text, "Beaten")
}

func TestWhatHoldsByConstructionHasNoTestAndNoInterval(t *testing.T) {
	s := summarize(t, mocked(within(3000, "none")), testrun.Times(3, "RR", "DD")...)
	if d := s.Rows[1].Change.EvidenceKept; s.Rows[0].Intervals.EvidenceKept != nil || d.P != nil || !d.Significant || d.Mean != -1 {
		t.Errorf("full's interval is %v, and the difference %+v", s.Rows[0].Intervals.EvidenceKept, d)
	}
	lucky := summarize(t, within(3000, "a"), testrun.Times(3, "RR", "RR")...)
	if lucky.Rows[1].Intervals.EvidenceKept == nil || lucky.Rows[0].Intervals.Recall == nil {
		t.Error("a share that is 100% only in this sample has no interval")
	}
}

func TestOneStrategysFailureLeavesTheOthers(t *testing.T) {
	for name, script := range map[string]string{"episodes": "x", "probes": "EE"} {
		s := summarize(t, within(3000, "a", "broken"), testrun.Times(1, "RR", "RD", script)...)
		says(t, brief(t, s), "Choose a:", "full 100% ", "Failed: broken is left out, as errors took 100% of its data.")
		if r := s.Rows[2]; r.Strategy != "broken" || r.Errors == 0 || r.Recall != nil || *s.Rows[1].Recall != 0.5 {
			t.Errorf("%s: %+v", name, r)
		}
		says(t, written(t, s.WriteCSV), ",broken,")
	}
	failedBaseline := testrun.Suite([]string{"x", "RD", "RR"})
	failedBaseline[0].Questions = "aa"
	says(t, brief(t, summarize(t, within(3000, "a", "b"), failedBaseline...)), "Choose b:", "vs a", "Failed: full is left out")
}

func TestAStoppedEpisodeIsUnfinishedAndNoError(t *testing.T) {
	s := summarize(t, testrun.Pair, testrun.Suite([]string{"RR", "RR"}, []string{"RR", "R^"})...)
	if r := s.Rows[1]; r.Errors != 0 || r.MissingEpisodes != 1 || r.StoppedEpisodes != 1 {
		t.Errorf("%+v", r.Counts)
	}
	if text := table(t, s); strings.Contains(text, "Failed") || !strings.Contains(text, "Unfinished, as the run was stopped: window 1 episode.") {
		t.Error(text)
	}
}

func TestAShareOfTheSurvivorsIsMarked(t *testing.T) {
	says(t, table(t, summarize(t, testrun.Pair, testrun.Times(2, "RRMEM", "RRMME")...)), "full 67%* 100%*", "4 of 10 probe-trials dropped for every strategy")
}

func TestOddAnswersAndAnIdleACMAreNoted(t *testing.T) {
	arms := []results.Arm{testrun.Full, {Model: "m", Strategy: "acm:force=true"}, {Model: "m", Strategy: "acm"}}
	says(t, table(t, summarize(t, arms, testrun.Times(2, "RC", "00", "RRt")...)),
		"cut off at --reply-tokens: full 2.", "empty: acm:force=true 4.", "never called a tool under acm:force=true.")
}

func TestGainsAndLossesThatCancelAreNotTheSame(t *testing.T) {
	s := summarize(t, testrun.Pair, testrun.Suite([]string{"RR", "RD"}, []string{"RD", "RR"})...)
	says(t, table(t, s), " 0pt~")
	says(t, table(t, summarize(t, testrun.Pair, testrun.Suite([]string{"RR", "RR"}, []string{"RD", "RD"})...)), " = ")
}

func TestHalvesRoundAwayFromZero(t *testing.T) {
	right := func(n int) string { return strings.Repeat("R", n) + strings.Repeat("D", 40-n) }
	says(t, table(t, summarize(t, testrun.Pair, testrun.Times(1, right(27), right(23))...)), "full 68%", "window 58%")
	says(t, table(t, summarize(t, testrun.Pair, testrun.Times(1, right(25), right(20))...)), "full 63%", "-13pt?")
}

func TestUnverifiedEvidenceIsNotEqualToVerified(t *testing.T) {
	text := brief(t, summarize(t, mocked(within(8000, "a")), testrun.Times(3, "RR", "UU")...))
	says(t, text, "Choose full:", "Unchecked summaries may keep more: a.")
	lacks(t, text, "Equal")
}

func TestTheVerdictAndTheTableAgreeOnSignificance(t *testing.T) {
	arms := append(within(8000, "a"), within(100, "b", "c")[1:]...)
	says(t, brief(t, summarize(t, arms, testrun.Times(6, "RR", "RD", "RD", "RD")...)), "Its lead over a 8000 may be chance", "-50pt~")
}

func TestSettingAnArmAsideKeepsLabelsAndComparisons(t *testing.T) {
	s := summarize(t, append(within(3000, "w"), within(8000, "w")[1]), testrun.Times(2, "RR", "RD", "x")...)
	says(t, brief(t, s), "Failed: w 8000 is left out", "w 3000 50%")
	check(t, s.WriteReport(t.TempDir()))

	folder := func(script string) string {
		return testrun.Folder(t, within(3000, "a", "b"), testrun.Times(4, "RR", script, "x")...)
	}
	text := brief(t, compare(t, "", folder("RR"), folder("DD")))
	says(t, text, "The largest change that 4 scenarios cannot settle: a [", "(recall -100pt~)")
	lacks(t, text, "Choose")

	stopped := testrun.Suite([]string{"RR", "x"}, []string{"RR", "x"}, []string{"RR", "-"}, []string{"RR", "-"})
	says(t, brief(t, summarize(t, testrun.Pair, stopped...)), "full answers 100%", "Failed: window is left out")
}

func TestAStrategyThatGetsNothingRightIsNoAlternative(t *testing.T) {
	text := brief(t, summarize(t, within(3000, "a"), testrun.Times(4, "DD", "DD")...))
	says(t, text, "Nothing can be chosen")
	lacks(t, text, "are acceptable")
}
