//go:build unix

package cli_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ctxbench/internal/testenv"
	"ctxbench/results"
	"ctxbench/scenarios/tune"
)

// chatsToTune have a long opening that no question needs, and then the fact that one does.
func chatsToTune(t *testing.T, n int) string {
	var chats []string
	for i := range n {
		chats = append(chats, fmt.Sprintf(`
name: chat, %d
steps:
  - {user: %s, assistant: Noted.}
  - {user: The port is 54%[1]d and the host is lima%[1]d., assistant: Noted.}
  - {user: Thanks., assistant: Welcome.}
  - {ask: Which port is it?, expect: "54%[1]d"}
  - {ask: Which host is it?, expect: lima%[1]d}
`, i, strings.Repeat("It rained all day. ", 200+10*i)))
	}
	return file(t, "chats.yaml", strings.Join(chats, "---"))
}

type tuning struct {
	outcome
	tune.Result
}

func tuned(t *testing.T, args ...string) tuning {
	t.Helper()
	dir := newDir(t)
	got := tuning{outcome: bench(t, append([]string{"tune", "--no-report", "--out", dir}, args...)...).want(t, 0)}
	if err := json.Unmarshal([]byte(read(t, dir, "tune.json")), &got.Result); err != nil || got.Format != 1 {
		t.Fatalf("tune.json has format %d: %v", got.Format, err)
	}
	got.Dir = dir
	return got
}

func (got tuning) says(t *testing.T, verdict tune.Verdict, texts ...string) tuning {
	t.Helper()
	if got.Verdict != verdict || slices.ContainsFunc(texts, func(s string) bool { return !strings.Contains(got.stdout, s) }) {
		t.Fatalf("the verdict is %s; want %s and %q in:\n%s", got.Verdict, verdict, texts, got.stdout)
	}
	return got
}

func scenariosIn(t *testing.T, dirs ...string) (names []string) {
	t.Helper()
	for _, dir := range dirs {
		r, err := results.ReadRun(dir)
		if err != nil {
			t.Fatal(err)
		}
		for _, o := range r.Origins() {
			names = append(names, o.Scenario)
		}
	}
	return names
}

func TestTuneConfirmsAChoiceOnScenariosThatItDidNotChooseOn(t *testing.T) {
	t.Parallel()
	args := []string{chatsToTune(t, 12), "-s", "none,last-turns:turns=1,9,window", "--budget", "256,4k", "--min-kept", "90%"}
	got := tuned(t, args...).says(t, tune.Confirmed, "Confirmed: ", "\n-s window --budget 256\n")
	if *got.Strategy != "window" || *got.Budget != 256 {
		t.Errorf("tune.json names %s at %d", *got.Strategy, *got.Budget)
	}
	rounds, _ := filepath.Glob(filepath.Join(got.Dir, "search", "*"))
	heldOut := scenariosIn(t, got.Dir)
	if each := slices.Sorted(slices.Values(append(scenariosIn(t, rounds...), heldOut...))); len(heldOut) != 6 || len(each) != 12 || len(slices.Compact(each)) != 12 {
		t.Errorf("the parts have %q, and %q are held out", each, heldOut)
	}
	if again := tuned(t, append(args, "--concurrency", "1")...); read(t, again.Dir, "tune.json") != read(t, got.Dir, "tune.json") {
		t.Error("the same seed gives another tune.json")
	}
	if other := tuned(t, append(args, "--seed", "1")...); slices.Equal(scenariosIn(t, other.Dir), heldOut) {
		t.Error("another seed holds out the same scenarios")
	}
	before := rows(t, got.Dir)
	bench(t, "resume", got.Dir, "--no-report").want(t, 0)
	sameRows(t, rows(t, got.Dir), before)
}

func TestTuneWithoutLimitsGivesTheFrontierOfItsOwnCandidates(t *testing.T) {
	t.Parallel()
	got := tuned(t, "facts:length=4k:scenarios=6", "--cache", "none")
	if len(got.Frontier) < 2 || !strings.Contains(got.stdout, "The frontier") || len(got.Warnings) > 0 || !strings.Contains(got.Unit, "dollars") {
		t.Errorf("the frontier is %v:\n%s", got.Frontier, got.stdout)
	}
}

func TestTuneSaysWhenItHasNoWinner(t *testing.T) {
	t.Parallel()
	chats := chatsToTune(t, 12)
	tuned(t, chats, "-s", "none,window", "--budget", "4k").says(t, tune.NothingBeatsFull, "cost less than full: none", "Nothing beats full", "\n-s full\n")
	tuned(t, chats, "-s", "window", "--budget", "256", "--limit", "4").says(t, tune.TooLittleData, "4 sessions, where it would take about", "not confirmed: -s window --budget 256", "\n-s full\n")
	tuned(t, chats, "--limit", "1").says(t, tune.TooLittleData, "1 session,")
	tuned(t, chats, "-s", "resum", "--budget", "512", "--min-kept", "0").says(t, tune.NothingBeatsFull, "had the mock answer")
	tuned(t, chats, "-s", "rag:by=embeddings:top=1", "--budget", "256").says(t, tune.NothingBeatsFull, "had the mock answer")
	if got := tuned(t, chats, "-s", "none", "--min-kept", "90%", "--max-peak-tokens", "300").says(t, tune.NothingMeetsLimits); got.Strategy != nil {
		t.Errorf("tune.json names %s", *got.Strategy)
	}
	tuned(t, "facts:length=4k:scenarios=6", "--max-peak-tokens", "2k").says(t, tune.Confirmed, "which full does not")
}

func TestTuneSweepsAProgramsOptionsAndQuotesItsChoice(t *testing.T) {
	t.Parallel()
	path := program(t, `,"options":["mode"]`, "")
	chats := chatsToTune(t, 12)
	got := tuned(t, chats, "-s", path+":mode=a,b+window", "--budget", "256").says(t, tune.Confirmed, "Searched 2 candidates")
	lines := strings.Split(strings.TrimSpace(got.stdout), "\n")
	words, err := exec.Command("sh", "-c", `printf '%s\n' `+lines[len(lines)-1]).Output()
	flags := strings.Split(strings.TrimSpace(string(words)), "\n")
	if err != nil || !slices.Equal(flags, []string{"-s", path + ":mode=a+window", "--budget", "256"}) {
		t.Fatalf("a shell reads %q: %v", flags, err)
	}
	run(t, 0, append(flags, chats)...)
	if o := bench(t, slices.Concat([]string{"record", "--no-report", "--out", newDir(t)}, flags, []string{"--", "true"})...); !strings.Contains(o.stderr, "sent no request") {
		t.Errorf("bench record does not take the flags:\n%s", o.stderr)
	}
}

func TestTunePaysOnceForASharedRequestAndHoldsOneCap(t *testing.T) {
	t.Parallel()
	args := []string{chatsToTune(t, 12), "-s", "window,window:step=0.5", "--budget", "256,4k,8k", "--min-kept", "90%", "--no-truncation-check"}
	bill := func(s *server) int {
		_, billed := s.preflightBill()
		seen := map[string]bool{}
		for _, r := range s.requests() {
			request := fmt.Sprint(r.Messages, r.Seed)
			if seen[request] {
				t.Fatalf("a request was sent twice: %.200s", request)
			}
			seen[request], billed = true, billed+r.tokens
		}
		return billed
	}
	free := newServer(t, nil)
	bench(t, free.flags(append([]string{"tune", "--dry-run"}, args...)...)...).want(t, 0)
	if bill(free) > 0 {
		t.Fatal("a dry run sent requests")
	}
	whole := tuned(t, free.flags(args...)...).says(t, tune.Confirmed)
	if calls, _ := free.preflightBill(); !strings.Contains(whole.stderr, fmt.Sprintf("sent %d calls", calls+len(free.requests()))) {
		t.Errorf("the server saw %d calls:\n%s", calls+len(free.requests()), whole.stderr)
	}

	capped, limit, dir := newServer(t, nil), bill(free)*3/4, newDir(t) // more than any one round sends
	bench(t, capped.flags(append([]string{"tune", "--out", dir, "--max-tokens", fmt.Sprint(limit)}, args...)...)...).want(t, 3, "at the cap", "--reuse "+dir)
	if bill(capped) > limit {
		t.Errorf("%d tokens were sent under a cap of %d", bill(capped), limit)
	}
	continued := tuned(t, capped.flags(append(args, "--reuse", dir)...)...)
	if bill(capped); read(t, continued.Dir, "tune.json") != read(t, whole.Dir, "tune.json") {
		t.Errorf("the continued search ends otherwise:\n%s", continued.stdout)
	}
}

func TestTuneCountsWhatAStrategyPaysToReadTheHistory(t *testing.T) {
	t.Parallel()
	// The summary makes each question small, but writing it reads the whole history, which full reads only twice.
	got := tuned(t, newServer(t, nil).flags(chatsToTune(t, 12), "-s", "resum", "--budget", "512", "--max-peak-tokens", "900", "--no-truncation-check")...)
	if saving := *got.Choosing[len(got.Choosing)-1].Saving; saving > 0.5 || saving == 0 {
		t.Errorf("the saving is %.2f:\n%s", saving, got.stdout)
	}
}

func TestTuneKeepsASessionWithItsSubAgents(t *testing.T) {
	t.Parallel()
	got := tuned(t, testenv.Data(t, "logs/claude-code"), "-s", "window:step=0.5", "--budget", "32k").says(t, tune.TooLittleData, "5 sessions", "edit ", "reuse ")
	heldOut := scenariosIn(t, got.Dir)
	agents, _ := filepath.Glob(testenv.Data(t, "logs/claude-code") + "/*/subagents/*.jsonl")
	for _, path := range agents {
		session, agent := filepath.Base(filepath.Dir(filepath.Dir(path))), strings.TrimSuffix(filepath.Base(path), ".jsonl")
		if slices.Contains(heldOut, session) != slices.Contains(heldOut, agent) {
			t.Errorf("%s is parted from its session", agent)
		}
	}
}

func TestTuneRefusesWhatItCannotSearch(t *testing.T) {
	for want, args := range map[string][]string{
		"no source is named":    {},
		"has live tasks":        {"research:scenarios=1"},
		"oracle is given":       {"facts", "-s", "oracle"},
		"name another strategy": {"facts:length=2k", "-s", "full"},
		"is not a share":        {"facts", "--min-kept", "90"},
	} {
		bench(t, append([]string{"tune", "--out", newDir(t)}, args...)...).want(t, 2, want)
	}
}
