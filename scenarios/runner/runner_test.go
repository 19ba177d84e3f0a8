package runner_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"ctxbench/agents"
	"ctxbench/agents/llm"
	"ctxbench/agents/llm/mock"
	"ctxbench/results"
	"ctxbench/scenarios"
	"ctxbench/scenarios/env"
	"ctxbench/scenarios/env/corpus"
	"ctxbench/scenarios/runner"
	"ctxbench/strategies"
	"ctxbench/strategies/strategytest"
)

// A model notes its requests, and lets the mock answer those that reply leaves alone.
type model struct {
	reply func(last string) (string, error)
	fixed *llm.Reply
	seeds []int64
	mu    sync.Mutex
	seen  []string
}

func render(messages []*llm.Message) string {
	var text strings.Builder
	for _, m := range messages {
		fmt.Fprintf(&text, "<%s %s> %s %v\n", m.Role, m.CallID, m.Content, m.Calls)
	}
	return text.String()
}

func (m *model) Complete(ctx context.Context, r llm.Request) (llm.Reply, error) {
	m.mu.Lock()
	m.seen, m.seeds = append(m.seen, render(r.Messages)), append(m.seeds, r.Seed)
	m.mu.Unlock()
	if m.fixed != nil {
		return *m.fixed, nil
	}
	if m.reply != nil {
		if text, err := m.reply(r.Messages[len(r.Messages)-1].Content); text != "" || err != nil {
			return llm.Reply{Content: text}, err
		}
	}
	return mock.Model{}.Complete(ctx, r)
}

// summaries makes every summary the same text.
func summaries(text string, err error) *model {
	return &model{reply: func(last string) (string, error) {
		if strings.Contains(last, "Summarise") {
			return text, err
		}
		return "", nil
	}}
}

type prepare func(agents.Thread) agents.Edit

func (p prepare) Prepare(_ context.Context, t agents.Thread, _ agents.Model) (agents.Edit, error) {
	return p(t), nil
}

func (prepare) React(context.Context, agents.Thread, agents.Model) (agents.Edit, error) {
	return agents.Edit{}, nil
}

type setup struct {
	strategy string
	own      agents.Strategy
	model    *model
	window   int
	replay   *scenarios.Scenario // in place of the steps
	recover  bool
}

type played struct {
	dir     string
	episode results.Episode
	calls   []results.Call
	probes  []results.Probe
	seen    []string
}

func play(t *testing.T, s setup, steps string) played {
	t.Helper()
	path, dir := filepath.Join(t.TempDir(), "s.yaml"), t.TempDir()
	must(t, os.WriteFile(path, []byte("steps:\n"+steps), 0o600))
	arm := runner.Arm{Name: results.Arm{Model: "m", Strategy: s.strategy}, Strategy: s.own}
	if s.own == nil {
		strategy, usesBudget, err := strategytest.Open(s.strategy)
		must(t, err)
		if arm.Strategy = strategy; usesBudget {
			arm.Name.Budget = 700
		}
	}
	if s.model == nil {
		s.model = &model{}
	}
	arm.Model = &runner.Model{Name: "m", Client: s.model, Window: s.window, Temperature: new(0.0), ReplyTokens: 256}
	arm.Summarizer = arm.Model
	plan := runner.Plan{
		Suites: []scenarios.Suite{{Name: "suite", All: scenarios.ReadFile(path)}}, Arms: []runner.Arm{arm}, Trials: 1,
		Counter: llm.DefaultCounter(), MaxSteps: 8, CompactOnOverflow: s.recover,
		Instruction: runner.DefaultInstruction, Concurrency: 1,
		Tools: env.Setup{Allow: env.Low, Sources: []env.Source{&corpus.Source{Sizes: corpus.DefaultSizes, Encoding: "o200k_base"}}},
	}
	if s.replay != nil {
		plan.Suites[0].All = func(yield func(*scenarios.Scenario, error) bool) { yield(s.replay, nil) }
	}
	run, err := plan.Survey(t.Context())
	must(t, err)
	must(t, results.Create(dir, run))
	must(t, plan.Run(t.Context(), dir, run, func() {}))
	must(t, results.Build(dir, run))
	return played{dir, all(t, results.Episodes(dir))[0], all(t, results.Calls(dir)), all(t, results.Probes(dir)), s.model.seen}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func all[T any](t *testing.T, rows iter.Seq2[T, error]) (list []T) {
	for row, err := range rows {
		must(t, err)
		list = append(list, row)
	}
	return list
}

const (
	fact  = "- {user: The staging database listens on port 5433., assistant: Noted.}\n"
	probe = "- {ask: 'Which port does the staging database listen on?', expect: '5433'}\n"
)

// chat returns turns of about 70 tokens each.
func chat(turns int) string {
	var steps strings.Builder
	for i := range turns {
		fmt.Fprintf(&steps, "- {user: Walk me through shelf %d., assistant: %s}\n", i, strings.Repeat("Boxes stand there. ", 14))
	}
	return steps.String()
}

func TestCauses(t *testing.T) {
	quoted := strings.Replace(probe, "}", ", evidence: listens on port 5433}", 1)
	paraphrased := "- {ask: 'Where do test clients connect?', expect: '5433'}\n"
	wrong := &model{reply: func(string) (string, error) { return "Port 80.", nil }}
	for name, c := range map[string]struct {
		setup
		ask, want string
	}{
		"correct":               {setup{strategy: "full"}, probe, "correct kept"},
		"misread":               {setup{strategy: "full", model: wrong}, probe, "misread kept"},
		"no evidence":           {setup{strategy: "full"}, "- {ask: 'Who won?', expect: Zed}\n", "unknown"},
		"dropped":               {setup{strategy: "none"}, probe, "dropped lost at 1: kept the current turn only"},
		"summary loses a value": {setup{strategy: "prune-summarize", model: summaries("Shelves.", nil)}, probe, "rewritten lost at 5: summarised the oldest half"},
		"summary keeps a value": {setup{strategy: "prune-summarize", model: summaries("5433.", nil)}, paraphrased, "misread kept"},
		"summary of a quote":    {setup{strategy: "prune-summarize", model: summaries("Shelves.", nil)}, quoted, "rewritten lost unverified at 5: summarised the oldest half"},
		"recalled":              {setup{strategy: "archive-recall", model: summaries("Shelves.", nil)}, probe, "correct kept"},
		"recall misses":         {setup{strategy: "archive-recall", model: summaries("Shelves.", nil)}, paraphrased, "not_retrieved lost at 5: summarised the oldest half"},
		"a guess":               {setup{strategy: "none", model: &model{reply: func(string) (string, error) { return "5433", nil }}}, probe, "correct lost"},
	} {
		p := play(t, c.setup, fact+chat(12)+c.ask).probes[0]
		got := p.Cause
		if p.EvidenceKept != nil {
			got += map[bool]string{true: " kept", false: " lost"}[*p.EvidenceKept] + map[bool]string{true: " unverified"}[*p.EvidenceUnverified]
		}
		if p.LostStep != nil {
			got += fmt.Sprintf(" at %d: %s", *p.LostStep, *p.LostEdit)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheQuestionIsNotItsOwnEvidence(t *testing.T) {
	p := play(t, setup{strategy: "none"}, fact+"- {ask: 'Is the port 5433 or 80?', expect: '5433'}\n").probes[0]
	if *p.EvidenceKept {
		t.Error("the evidence was found in the question")
	}
}

func TestOverflowScoresZero(t *testing.T) {
	got := play(t, setup{strategy: "full", window: 500}, fact+probe+chat(12)+probe)
	early, late := got.probes[0], got.probes[1]
	if e := got.episode; e.Status != "overflow" || !e.Finished || e.PeakTokens <= 500 || !*early.Correct || late.Cause != "overflow" || *late.Score != 0 || *late.EvidenceKept {
		t.Errorf("got %+v\n%+v", e, got.probes)
	}
}

func TestCompactingOnOverflow(t *testing.T) {
	for strategy, want := range map[string]string{"prune-summarize:threshold=100:summary=32": "ok", "full": "overflow"} {
		s := setup{strategy: strategy, window: 600}
		without := play(t, s, fact+chat(12)+probe).episode
		s.recover = true
		if with := play(t, s, fact+chat(12)+probe).episode; without.Status != "overflow" || with.Status != want {
			t.Errorf("%s: %s without the option, %s with it", strategy, without.Status, with.Status)
		}
	}
}

func TestAnErrorIsNeverAWrongAnswer(t *testing.T) {
	down := errors.New("the server is down")
	failing := &model{reply: func(last string) (string, error) {
		if strings.HasSuffix(last, "Why?") {
			return "", down
		}
		return "", nil
	}}
	got := play(t, setup{strategy: "full", model: failing}, fact+"- {ask: 'Why?', expect: '5433'}\n"+probe)
	if p := got.probes[0]; p.Score != nil || p.EvidenceKept != nil || p.Cause != "error" || !*got.probes[1].Correct || got.episode.Status != "error" {
		t.Errorf("got %+v\n%+v", got.episode, got.probes)
	}

	for want, s := range map[string]setup{
		"the server is down": {strategy: "prune-summarize", model: summaries("", down)},
		"runner_test.go:":    {own: prepare(func(t agents.Thread) agents.Edit { return agents.Edit{Note: t.View[9].Content} })},
		"current question":   {own: prepare(func(t agents.Thread) agents.Edit { return agents.Edit{Splices: agents.Become(t.View, nil, "")} })},
	} {
		got := play(t, s, fact+chat(12)+probe)
		if e := got.episode; e.Status != "error" || e.Finished || !strings.Contains(*e.Error, want) || got.probes[0].Score != nil {
			t.Errorf("%s: got %+v\n%+v", want, e, got.probes)
		}
	}
}

// mainThread returns what was measured outside the forks.
func mainThread(p played) (sizes []int64) {
	for _, c := range p.calls {
		if c.Probe == nil {
			sizes = append(sizes, c.PromptTokens, c.CachedTokens, c.CompletionTokens)
		}
	}
	return sizes
}

func TestProbesAndReopenLeaveNoTrace(t *testing.T) {
	const live, other = "- user: Which port does the staging database listen on?\n", "- {ask: 'What colour is the van?', unanswerable: true}\n"
	steps := []string{fact, chat(11), live, "- regenerate: true\n", chat(3), "- compact: true\n", live, "- retry: true\n", chat(2)}
	for _, spec := range strategies.All {
		s := setup{strategy: spec.Name}
		plain := play(t, s, strings.Join(steps, "")+probe)
		if reopened := play(t, s, strings.Join(steps, "- reopen: true\n")+"- reopen: true\n"+probe); !slices.Equal(plain.seen, reopened.seen) {
			t.Errorf("%s: reopen changed a request", spec.Name)
		}
		probed := play(t, s, strings.Join(steps, other+probe)+probe)
		if !slices.Equal(mainThread(plain), mainThread(probed)) || plain.episode.Compactions != probed.episode.Compactions {
			t.Errorf("%s: probes changed the main thread", spec.Name)
		}
		for _, request := range probed.seen {
			if strings.Count(request, runner.DefaultInstruction) > 1 {
				t.Fatalf("%s: one probe saw another:\n%s", spec.Name, request)
			}
		}
	}
}

func TestAGroupOfProbesIsCompactedOnce(t *testing.T) {
	got := play(t, setup{strategy: "prune-summarize"}, fact+chat(4)+strings.Repeat(probe, 5))
	var made []string
	for _, c := range got.calls {
		if c.Purpose == "summarize" {
			made = append(made, *c.Probe)
		}
	}
	if !slices.Equal(made, []string{results.BeforeProbes}) {
		t.Errorf("summaries were made in %v", made)
	}
}

func TestWhatIsDiscardedLeavesEveryArchive(t *testing.T) {
	steps := "- {user: Pick the van's colour., assistant: The van's colour is mauve.}\n- {regenerate: true, assistant: Later.}\n" +
		chat(12) + `- {ask: "What is the van's colour?", unanswerable: true}` + "\n"
	for _, spec := range strategies.All {
		got := play(t, setup{strategy: spec.Name}, steps)
		if strings.Contains(strings.Join(got.seen, ""), "mauve") {
			t.Errorf("%s sent a discarded reply", spec.Name)
		}
		if !strings.Contains(string(content(t, got.dir, 0)), "mauve") {
			t.Errorf("%s: the journal lost it", spec.Name)
		}
	}
}
