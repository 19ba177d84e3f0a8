package store_test

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ctxbench/agents/llm"
	"ctxbench/agents/llm/guard"
	"ctxbench/scenarios/cluster/store"
)

// A seller bills 1,000 tokens for each request, at a dollar for a million.
type seller struct {
	served atomic.Int64
	during func()
}

func (s *seller) Complete(_ context.Context, r llm.Request) (llm.Reply, error) {
	if s.served.Add(1); s.during != nil {
		s.during()
	}
	return llm.Reply{Usage: llm.Usage{Prompt: &r.Tokens, Completion: &r.MaxTokens}}, nil
}

func (s *seller) under(c *guard.Cap) func(context.Context) error {
	m := &guard.Model{Model: s, Limiter: guard.NewLimiter(4, 0, 0), Meter: c.Meter(llm.Price{Rates: llm.Rates{In: 1, Out: 1}}, llm.DefaultCounter()), Timeout: time.Minute}
	return func(ctx context.Context) error {
		_, err := m.Complete(ctx, llm.Request{Tokens: 900, MaxTokens: 100})
		return err
	}
}

func balance(t *testing.T, s *store.Store) guard.Balance {
	t.Helper()
	b, err := s.Ledger().Balance(t.Context())
	must(t, err)
	return b
}

func TestACapHoldsOverAllWorkers(t *testing.T) {
	server, _ := start(t)
	for name, limit := range map[string]guard.Amount{"tokens": {Tokens: 50_500}, "cost": {Cost: 0.0505}} {
		var workers sync.WaitGroup
		model := &seller{}
		for range 3 {
			call := model.under(guard.NewSharedCap(limit.Tokens, limit.Cost, begin(t, server.Host, name, 0).Ledger()))
			for range 4 {
				workers.Go(func() {
					var err error
					for err == nil {
						err = call(t.Context())
					}
					if !errors.Is(err, guard.ErrCapped) {
						t.Error(err)
					}
				})
			}
		}
		workers.Wait()
		b := balance(t, begin(t, server.Host, name, 0))
		if model.served.Load() != 50 || b.Spent.Tokens != 50_000 || math.Abs(b.Spent.Cost-0.05) > 1e-9 || b.Held != (guard.Amount{}) {
			t.Errorf("%s: %d were served, and the ledger has %+v", name, model.served.Load(), b)
		}
	}
}

func TestADeadWorkersHoldCountsAsLostUntilItIsSettled(t *testing.T) {
	_, s := start(t)
	ctx, ledger, model := t.Context(), s.Ledger(), &seller{}
	hold := guard.Hold{ID: "dead", Need: guard.Amount{Calls: 1, Tokens: 1500}, Limit: guard.Amount{Tokens: 2000}, For: 200 * time.Millisecond}
	for range 2 {
		if granted, _, err := ledger.Reserve(ctx, hold); !granted {
			t.Fatal("refused: ", err)
		}
	}
	call := model.under(guard.NewSharedCap(2000, 0, ledger))
	want(t, call(ctx), guard.ErrCapped)
	if b := balance(t, s); b != (guard.Balance{Spent: hold.Need, Lost: hold.Need}) || model.served.Load() != 0 {
		t.Errorf("after its deadline: %+v", b)
	}
	late := guard.Settlement{ID: "dead", Spent: guard.Amount{Calls: 1, Tokens: 300}}
	must(t, ledger.Settle(ctx, late))
	must(t, ledger.Settle(ctx, late))
	if b := balance(t, s); b != (guard.Balance{Spent: late.Spent}) {
		t.Errorf("after a late word: %+v", b)
	}
	must(t, call(ctx))
}

func TestNothingIsSentOrForgottenWhileTheLedgerIsOutOfReach(t *testing.T) {
	server, s := start(t)
	link := newLink(t, server.Host)
	model := &seller{during: func() { server.Must("acl", "setuser", "default", "-@scripting") }}
	call := model.under(guard.NewSharedCap(0, 0, begin(t, link.host+"?max_retries=1", "r", 0).Ledger()))
	must(t, call(t.Context()))
	want(t, call(t.Context()), guard.ErrLedger)

	server.Must("acl", "setuser", "default", "+@all")
	model.during = nil
	link.drop.Store(1)
	must(t, call(t.Context()))
	if b := balance(t, s); b.Spent.Tokens != 2000 || b.Held.Calls != 0 {
		t.Errorf("two calls left %+v", b)
	}

	server.Must("del", "ctxbench:r:ledger")
	want(t, call(t.Context()), store.ErrNoRun)
	server.ShutdownNoSave(t.Context())
	want(t, call(t.Context()), guard.ErrLedger)
	if model.served.Load() != 2 {
		t.Errorf("%d were served", model.served.Load())
	}
}

func TestCarryOnlyRaises(t *testing.T) {
	_, s := start(t)
	spent, lost := guard.Amount{Calls: 3, Tokens: 900, Cost: 0.25}, guard.Amount{Calls: 1, Tokens: 100}
	must(t, s.Carry(t.Context(), spent, lost))
	must(t, s.Carry(t.Context(), lost, guard.Amount{}))
	if b := balance(t, s); b != (guard.Balance{Spent: spent, Lost: lost}) {
		t.Errorf("%+v", b)
	}
}
