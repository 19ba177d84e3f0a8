package strategies

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"ctxbench/agents"
	"ctxbench/agents/llm"
)

type threadGiver struct {
	agents.Passive
	thread *agents.Thread
}

func (g threadGiver) Prepare(_ context.Context, t agents.Thread, _ agents.Model) (agents.Edit, error) {
	*g.thread = t
	return agents.Edit{}, nil
}

func TestCachedCandidatesEqualNewOnes(t *testing.T) {
	var cached agents.Thread
	if _, err := agents.New(agents.Config{Strategy: threadGiver{thread: &cached}, Counter: llm.DefaultCounter()}, nil).Prepare(t.Context()); err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	var all []*llm.Message
	for round := range 2000 {
		if random.IntN(10) == 0 && len(all) > 0 {
			at := len(all) - 1 - random.IntN(min(len(all), 1+random.IntN(60)))
			all = slices.Concat(all[:at], all[at+1:])
		}
		role := []llm.Role{llm.User, llm.Assistant, llm.ToolResult, llm.ToolResult}[random.IntN(4)]
		all = append(all, &llm.Message{Role: role, Content: fmt.Sprint("w", random.IntN(9), " w", random.IntN(50))})
		messages := all[:len(all)-random.IntN(min(len(all), 5))]
		got, n := candidatesOf(cached, messages)
		want, wantN := candidatesOf(agents.Thread{Counter: cached.Counter}, messages)
		if n != wantN || !slices.Equal(got.ends[:n], want.ends) || !slices.Equal(got.tokens[:n], want.tokens) ||
			!slices.Equal(got.texts.Scores("w1 w20", n, nil), want.texts.Scores("w1 w20", n, nil)) {
			t.Fatalf("round %d: the cached candidates differ", round)
		}
	}
}
