package teach

import (
	"context"
	"testing"

	"ctxbench/agents"
	"ctxbench/agents/llm"
	"ctxbench/strategies"
	"ctxbench/strategies/strategytest"
)

// A sizer is a host that notes a request's size.
type sizer struct {
	agents.Host
	tokens int
}

func (s *sizer) Record(agents.Event) {}

func (s *sizer) Call(_ context.Context, c agents.Call) (llm.Reply, error) {
	s.tokens = c.Prompt.Tokens
	return llm.Reply{Content: "Done."}, nil
}

func TestACMAddsNoMoreThanAPlaceAllowsFor(t *testing.T) {
	size := func(name string) int {
		strategy, _, err := strategytest.Open(name)
		if err != nil {
			t.Fatal(err)
		}
		host := &sizer{}
		agent := agents.New(agents.Config{Strategy: strategy, Budget: 1_000_000, Counter: llm.DefaultCounter()}, host)
		if _, _, err := agent.Step(t.Context(), agents.Turn); err != nil {
			t.Fatal(err)
		}
		return host.tokens
	}
	for _, name := range []string{"acm", "acm:query=false"} {
		strategy, _, _ := strategytest.Open(name)
		traits, _ := strategies.TraitsOfACM(strategy, llm.DefaultCounter(), 1_000_000)
		const note = 20 // at most; acm does not count its own
		if added := size(name) - size("full"); added > traits.AddedTokens+note || added < traits.AddedTokens-note {
			t.Errorf("%s adds %d tokens to a request, and says %d", name, added, traits.AddedTokens)
		}
	}
}
