//go:build unix

package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"ctxbench/agents/llm"
	"ctxbench/datasets/redischat/redistest"
	"ctxbench/internal/providertest"
	"ctxbench/results"
)

func TestManyMachines(t *testing.T) {
	t.Parallel()
	s := startServices(t)
	var tests sync.WaitGroup // they mostly wait, so more run at once than there are cores
	for name, test := range map[string]func(*testing.T, pool){
		"a worker and the coordinator are killed": killedWorkerAndCoordinator,
		"a cap holds over all workers":            capOverWorkers,
		"empty answers stop the run":              emptyOnWorkers,
		"a refused setting stops the run":         preflightOnWorkers,
		"a bad key takes one worker out":          badWorkers,
		"no worker is left":                       noWorkerLeft,
		"errors and billing":                      errorsAndBilling,
		"interrupted and ended here":              interruptedAndLocal,
		"versions and data and programs":          refusals,
		"a forged description":                    forgedDescription,
		"the store loses the ledger":              lostLedger,
		"the store loses an episode":              lostEpisode,
		"the store loses what the folder has":     lostAfterCollecting,
		"the store loses the run":                 lostBeforeCollecting,
		"the store is emptied during the run":     lostWhilePlaying,
		"a repeated signal counts once":           repeatedSignal,
		"a second Ctrl-C":                         secondInterrupt,
		"resumed on another queue":                anotherQueue,
		"one worker cannot reach the store":       cutOffWorker,
		"the store is emptied with no worker":     lostWhileWaiting,
		"what a server says decides nothing":      misleadingServer,
	} {
		tests.Go(func() { t.Run(name, func(t *testing.T) { test(t, s.pool(t)) }) })
	}
	tests.Wait()
}

// sweep has 12 episodes. Its coordinator names no server that exists.
var sweep = []string{"facts:length=3k:scenarios=3", "-s", "full,prune-summarize", "--budget=1k", "--trials=2", "--model=served"}

func sweepAt(url string, args ...string) []string {
	return slices.Concat(sweep, []string{"--base-url", url}, args)
}

func nowhere(t *testing.T) string { return "http://127.0.0.1:" + redistest.FreePort(t) + "/v1" }

// onOneMachine returns the rows of the sweep, and the requests that it makes.
func onOneMachine(t *testing.T, args ...string) ([]string, []request) {
	s := newServer(t, nil)
	return rows(t, run(t, 0, sweepAt(s.URL, args...)...)), s.requests()
}

func killedWorkerAndCoordinator(t *testing.T, p pool) {
	want, calls := onOneMachine(t, "--judge=served")
	dir, open := newDir(t), make(chan struct{})
	var servers []*server
	var workers []*running
	var stuck atomic.Int64
	for i := range 3 {
		var seen atomic.Int64
		s := newServer(t, func(_ http.ResponseWriter, r *request) bool {
			if seen.Add(1) == 3 { // each worker stands in the middle of an episode
				stuck.Add(1)
				select {
				case <-open:
				case <-r.gone:
				}
			}
			return false
		})
		servers = append(servers, s)
		workers = append(workers, p.worker(fmt.Sprint("OWN_KEY=key-of-worker-", i), "--base-url", s.URL, "--key-env=OWN_KEY", "--concurrency=1"))
	}
	coordinator := p.run(dir, sweepAt(nowhere(t), "--judge=served", "--key-env=UNSET_KEY", "--store-ttl=1h")...)
	eventually(t, "all three to play", func() bool { return stuck.Load() == 3 || coordinator.over() })
	workers[0].kill()
	coordinator.kill()
	bench(t, "resume", dir, "--local").want(t, 2, "may still be playing")
	coordinator = p.resume(dir).await(t, "watched again")
	for _, key := range p.keys(dir) {
		if p.redis.TTL(t.Context(), key).Val() > 0 {
			t.Errorf("%s expires while the run is played", key)
		}
	}
	close(open)
	coordinator.want(t, 0, "1 attempt got no reply", "the whole run's")

	sameRows(t, rows(t, dir), want)
	sent := 0
	for i, s := range servers {
		sent += len(s.requests())
		for _, r := range s.requests() {
			if got := r.header.Get("Authorization"); got != fmt.Sprint("Bearer key-of-worker-", i) {
				t.Fatalf("server %d got %q", i, got)
			}
		}
	}
	if sent != len(calls)+1 {
		t.Errorf("%d requests, want %d and the one that was cut off", sent, len(calls))
	}
	stored := p.stored(dir)
	if !strings.Contains(stored, "bench-episode") || !strings.Contains(stored, "ctxbench journal") {
		t.Error("the history or the journals were not read")
	}
	for _, secret := range []string{"key-of-worker", redistest.Password, servers[1].URL} {
		if strings.Contains(stored, secret) {
			t.Errorf("%s is stored", secret)
		}
	}
	for _, key := range p.keys(dir) {
		if p.redis.TTL(t.Context(), key).Val() <= 0 {
			t.Errorf("%s has no TTL", key)
		}
	}
}

func promptTokens(requests []request) (sum int) {
	for _, r := range requests {
		sum += r.tokens
	}
	return sum
}

func emptyOnWorkers(t *testing.T, p pool) {
	s := newServer(t, func(w http.ResponseWriter, r *request) bool { r.answer(w, llm.Reply{}); return true })
	p.worker("", "--base-url", s.URL, "--concurrency=2")
	dir := newDir(t)
	p.run(dir, sweepAt(nowhere(t))...).want(t, 3, "keeps failing", "chat template")
	scored := slices.ContainsFunc(all(t, results.Probes(dir)), func(p results.Probe) bool { return p.Score != nil })
	if scored || len(s.requests()) > 30 {
		t.Errorf("%d requests; an answer has a score: %v", len(s.requests()), scored)
	}
}

func preflightOnWorkers(t *testing.T, p pool) {
	s := providertest.New(t, providertest.Options{})
	for range 2 {
		p.worker("TEST_KEY=test-key", "--base-url", s.URL+"/v1", "--provider=openai", "--api=chat", "--key-env=TEST_KEY", "--concurrency=2")
	}
	args := []string{"facts:length=3k:scenarios=2", "-s=full,acm", "--model=gpt-6.1-sol", "--provider=openai", "--api=chat", "--base-url", nowhere(t)}
	if p.run(newDir(t), args...).want(t, 3, "preflight", "--api responses"); len(s.Ledger()) > 0 {
		t.Errorf("%d requests were paid for", len(s.Ledger()))
	}
}

func capOverWorkers(t *testing.T, p pool) {
	want, calls := onOneMachine(t)
	var a, b *server
	var first sync.Once
	both := func(http.ResponseWriter, *request) bool {
		if len(a.requests())+len(b.requests()) > 2 { // past the baseline, which the other waits for
			first.Do(func() {
				eventually(t, "both to play", func() bool { return len(a.requests()) > 0 && len(b.requests()) > 0 })
			})
		}
		return false
	}
	a, b = newServer(t, both), newServer(t, both)
	p.worker("", "--base-url", a.URL, "--concurrency=2")
	p.worker("", "--config", file(t, "worker.yaml", fmt.Sprintf("concurrency: 2\nmodels: {served: {base-url: %q}}", b.URL)))
	dir, limit := newDir(t), promptTokens(calls)*4/5
	p.run(dir, sweepAt(nowhere(t), fmt.Sprint("--max-tokens=", limit))...).want(t, 3, "at the cap", "--max-tokens MORE")
	if spent := promptTokens(a.requests()) + promptTokens(b.requests()); spent > limit || spent < limit/2 {
		t.Errorf("%d tokens were sent under a cap of %d", spent, limit)
	}
	if first := all(t, results.Episodes(dir))[:4]; slices.ContainsFunc(first, func(e results.Episode) bool { return e.Status != "ok" }) {
		t.Errorf("the first scenario is not whole: %+v", first)
	}
	p.resume(dir, "--max-tokens=100m").want(t, 0, "the whole run's")
	sameRows(t, rows(t, dir), want)
	if sent := len(a.requests()) + len(b.requests()); sent != len(calls) {
		t.Errorf("%d requests, want %d", sent, len(calls))
	}
}

func failing(status int, message string) func(http.ResponseWriter, *request) bool {
	return func(w http.ResponseWriter, _ *request) bool {
		http.Error(w, fmt.Sprintf(`{"error":{"message":%q}}`, message), status)
		return true
	}
}

func badWorkers(t *testing.T, p pool) {
	dir, open := newDir(t), make(chan struct{})
	good := newServer(t, func(_ http.ResponseWriter, r *request) bool {
		select {
		case <-open:
		case <-r.gone:
		}
		return false
	})
	p.worker("", "--base-url", good.URL, "--concurrency=1")
	coordinator := p.run(dir, sweepAt(nowhere(t), "--no-truncation-check")...).await(t, "has joined")
	p.worker("OPENAI_API_KEY=a-wrong-key-123", "--base-url", newServer(t, failing(401, "Bad key a-wrong-key-123.")).URL)
	p.worker("", "--base-url", nowhere(t), "--retries=0")
	coordinator.await(t, "is taken out: HTTP 401", "no reply from")
	close(open)
	coordinator.want(t, 0)
	if episodes := all(t, results.Episodes(dir)); len(episodes) != 12 || slices.ContainsFunc(episodes, func(e results.Episode) bool { return e.Status != "ok" }) {
		t.Errorf("got %+v", episodes)
	}
	if strings.Contains(p.stored(dir)+coordinator.said(), "a-wrong-key") {
		t.Error("the key crossed the network")
	}
}

func noWorkerLeft(t *testing.T, p pool) {
	p.worker("", "--base-url", newServer(t, failing(401, "Bad key.")).URL)
	p.run(newDir(t), sweepAt(nowhere(t))...).want(t, 3, "no worker is left", "HTTP 401", "bench resume")
}

func errorsAndBilling(t *testing.T, p pool) {
	var status atomic.Int64
	s := newServer(t, func(w http.ResponseWriter, r *request) bool {
		return status.Load() != 0 && failing(int(status.Load()), "No.")(w, r)
	})
	p.worker("", "--base-url", s.URL)
	dir := newDir(t)
	status.Store(http.StatusPaymentRequired)
	p.run(dir, twoChats(t), "-s", "full", "--model=served", "--base-url", nowhere(t), "--no-truncation-check", "--store-ttl=1h").want(t, 3, "add credit")
	status.Store(http.StatusBadRequest)
	before := len(s.requests())
	p.resume(dir).want(t, 3, "2 episodes ended in an error")
	if sent := len(s.requests()) - before; sent != 2 {
		t.Errorf("%d requests for two episodes that failed", sent)
	}
	if p.redis.TTL(t.Context(), p.keys(dir)[0]).Val() > 0 {
		t.Error("a run with errors expires")
	}
	status.Store(0)
	p.resume(dir).want(t, 0)
	p.redis.Del(t.Context(), p.keys(dir)...)
	p.resume(dir).want(t, 3, "no longer holds this run", "--local")
	bench(t, "resume", dir, "--local").want(t, 0, "the whole run's")
}

func interruptedAndLocal(t *testing.T, p pool) {
	want, calls := onOneMachine(t)
	var seen atomic.Int64
	dir, open := newDir(t), make(chan struct{})
	s := newServer(t, func(_ http.ResponseWriter, r *request) bool {
		if seen.Add(1) == int64(len(calls)/2) {
			select {
			case <-open:
			case <-r.gone:
			}
		}
		return false
	})
	coordinator := p.run(dir, sweepAt(s.URL)...).await(t, "No worker is polling")
	p.worker("", "--base-url", s.URL, "--concurrency=1")
	eventually(t, "half the requests", func() bool { return seen.Load() == int64(len(calls)/2) })
	_ = coordinator.cmd.Process.Signal(os.Interrupt)
	close(open)
	coordinator.want(t, 130, "bench resume "+dir)
	if !slices.ContainsFunc(all(t, results.Episodes(dir)), func(e results.Episode) bool { return e.Status == "ok" }) {
		t.Error("what was done was not collected")
	}
	bench(t, "resume", dir, "--local").want(t, 0)
	bench(t, "resume", dir).want(t, 0, "the whole run's")
	sameRows(t, rows(t, dir), want)
	if len(s.requests()) != len(calls) {
		t.Errorf("%d requests, want %d", len(s.requests()), len(calls))
	}
	bench(t, "resume", dir, "--temporal", p.address).want(t, 2, "cannot be handed to workers")
}

func TestBadSettingsForManyMachines(t *testing.T) {
	t.Parallel()
	closed := "127.0.0.1:" + redistest.FreePort(t)
	temporal, store := "--temporal="+closed, "--store=redis://:"+redistest.Password+"@"+closed
	for want, args := range map[string][]string{
		"need both":             {"run", temporal},
		"both --temporal":       {"worker"},
		"not HOST:PORT":         {"run", "--temporal=http://" + closed, store},
		"cannot be read":        {"run", temporal, "--store=redis://:" + redistest.Password + "/x@" + closed},
		"Temporal is at":        {"run", "--temporal=hub.invalid:1", store, "--offline", "--dry-run"},
		"the store is at":       {"run", temporal, "--store=redis://hub.invalid:1", "--offline", "--dry-run"},
		"--reuse reads":         {"run", temporal, store, "--reuse=."},
		"from no server":        {"run", "redis://" + closed, temporal, store},
		"too short":             {"run", temporal, store, "--takeover=1ms"},
		"the store redis://127": {"run", "facts:length=2k:scenarios=1", temporal, store, "--out", newDir(t)},
		"UNSET_KEY is not set":  {"worker", temporal, store, "--base-url=http://" + closed, "--key-env=UNSET_KEY"},
		"a folder that is here": {"worker", temporal, store, "--map=/data"},
		"plays on one machine":  {"teach", ".", temporal},
	} {
		noPassword(t, bench(t, args...).want(t, 2, want))
	}
	if o := bench(t, "run", twoChats(t), "-s=full", "--model=served", temporal, store).want(t, 2, "each worker chooses", "--yes"); strings.Contains(o.stderr, "openai") {
		t.Error(o.stderr)
	}
}
