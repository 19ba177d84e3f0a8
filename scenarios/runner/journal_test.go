package runner_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ctxbench/agents/llm"
	"ctxbench/results"
	"ctxbench/results/journal"
	"ctxbench/strategies"
)

// The cache is checked against the definition, applied by brute force to the
// requests that the journal gives back.
func TestJournalRebuildsRequestsAndPricesThem(t *testing.T) {
	counter := llm.DefaultCounter()
	long := "- {user: Read this., assistant: " + strings.Repeat("A long and dull page. ", 200) + "}\n"
	steps := fact + long + chat(8) + probe + probe + long + "- user: Thanks.\n- retry: true\n" + chat(8) + probe + probe
	cachedSomewhere := false
	for _, spec := range strategies.All {
		got := play(t, setup{strategy: spec.Name}, steps)
		f, err := journal.Read(results.JournalPath(got.dir, 0))
		must(t, err)

		var sent []string
		var main, forks [][]*llm.Message
		var priced float64
		calls := slices.DeleteFunc(f.Attempts[0].Events, func(e journal.Event) bool { return e.Call == nil })
		for i, e := range calls {
			messages, tools := f.Messages(e.Call.Request.MessageIDs()), f.Tools(e.Call.Request)
			if e.Call.Sent {
				sent = append(sent, render(messages))
			}
			earlier, shared := main, 0
			if e.Branch != journal.Main {
				earlier = slices.Concat(main, forks)
			}
			for _, other := range earlier {
				n := 0
				for n < min(len(other), len(messages)) && render(other[n:n+1]) == render(messages[n:n+1]) {
					n++
				}
				shared = max(shared, counter.Request(messages[:n], tools)-3)
			}
			if shared < 1024 {
				shared = 0
			}
			row := got.calls[i]
			if int(row.PromptTokens) != counter.Request(messages, tools) || int(row.CachedTokens) != shared {
				t.Fatalf("%s: call %d has %d tokens, %d cached; want %d and %d", spec.Name, i, row.PromptTokens, row.CachedTokens, counter.Request(messages, tools), shared)
			}
			if cachedSomewhere = cachedSomewhere || shared > 0; e.Branch == journal.Main {
				main, priced = append(main, messages), priced+float64(row.PromptTokens)-0.9*float64(shared)
			} else {
				forks = append(forks, messages)
			}
		}
		if !slices.Equal(sent, got.seen) || math.Abs(priced-got.episode.PricedTokens) > 1e-6 {
			t.Errorf("%s: rebuilt %d of %d requests; priced %g, want %g", spec.Name, len(sent), len(got.seen), got.episode.PricedTokens, priced)
		}
	}
	if !cachedSomewhere {
		t.Error("nothing was cached")
	}
}

func TestJournalGrowsWithTheText(t *testing.T) {
	size := func(turns int) int64 {
		return journal.Size(results.JournalPath(play(t, setup{strategy: "full"}, fact+chat(turns)+probe).dir, 0))
	}
	if small, large := size(50), size(500); large > 11*small {
		t.Errorf("ten times the turns took the journal from %d to %d bytes", small, large)
	}
}

func TestADamagedJournalIsNotedAndATornOneIsNot(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plain.jsonl")
	whole := content(t, play(t, setup{strategy: "acm"}, fact+chat(12)+probe).dir, 0)

	must(t, os.WriteFile(path, whole[:len(whole)-9], 0o600))
	f, err := journal.Read(path)
	if err != nil || f.Damage != nil || f.Attempts[0].End.Finished {
		t.Errorf("a torn end gave %v", err)
	}
	lines := strings.SplitAfter(string(whole), "\n")
	must(t, os.WriteFile(path, []byte(strings.Join(slices.Delete(lines, 2, 12), "")), 0o600))
	if f, err := journal.Read(path); f != nil || !errors.As(err, new(*journal.DamageError)) {
		t.Errorf("missing records gave %v", err)
	}
	if f, err := journal.ReadPartial(path); err != nil || f.Damage == nil || slices.ContainsFunc(f.Attempts, func(e *journal.Episode) bool { return e.End.Finished }) {
		t.Errorf("missing records gave %v", err)
	}
}
