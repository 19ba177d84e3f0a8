package runner_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"ctxbench/agents/llm"
	"ctxbench/agents/llm/guard"
	"ctxbench/agents/llm/mock"
	"ctxbench/agents/llm/truncation"
	"ctxbench/results"
	"ctxbench/results/journal"
	"ctxbench/scenarios"
	"ctxbench/scenarios/env"
	"ctxbench/scenarios/env/corpus"
	"ctxbench/scenarios/runner"
	"ctxbench/scenarios/suites"
	"ctxbench/strategies/strategytest"
)

var errDown = errors.New("the log is down")

// A memoryLog is one episode's log, in memory.
type memoryLog struct {
	all     *memoryLogs
	mu      sync.Mutex
	data    []byte
	appends int
	dieAt   int // the append from which on it fails, unless this is 0
}

func (p *memoryLog) Close() error                           { return nil }
func (p *memoryLog) Other(n, arm, trial int) journal.Source { return p.all.of(n, arm, trial) }

func (p *memoryLog) Open() (io.ReadCloser, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return io.NopCloser(bytes.NewReader(p.data)), nil
}

func (p *memoryLog) Append(lines []byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.appends++; p.dieAt > 0 && p.appends >= p.dieAt || !bytes.HasSuffix(lines, []byte("\n")) {
		return errDown
	}
	p.data = append(p.data, lines...)
	return nil
}

type memoryLogs struct{ sync.Map }

func (all *memoryLogs) of(n, arm, trial int) *memoryLog {
	p, _ := all.LoadOrStore([3]int{n, arm, trial}, &memoryLog{all: all})
	return p.(*memoryLog)
}

func (all *memoryLogs) merge(t *testing.T, dir string, run *results.Run) {
	t.Helper()
	for n := range run.Scenarios() {
		var sources []journal.Source
		for i := range len(run.Arms) * run.Trials {
			sources = append(sources, all.of(n, i/run.Trials, i%run.Trials))
		}
		must(t, journal.Merge(results.JournalPath(dir, n), llm.DefaultCounter(), sources...))
	}
}

// A flakyModel is the mock, or else a judge. It refuses one request in so many, by its text.
type flakyModel struct {
	judge   bool
	refuses uint32
	served  *atomic.Int64
}

func (m flakyModel) Complete(ctx context.Context, r llm.Request) (llm.Reply, error) {
	hash := crc32.ChecksumIEEE([]byte(render(r.Messages)))
	m.served.Add(1)
	switch {
	case m.refuses > 0 && hash%m.refuses == 0:
		return llm.Reply{}, errors.New("not now")
	case m.judge:
		return llm.Reply{Content: []string{"yes", "no"}[hash/64%2]}, nil
	}
	return mock.Model{}.Complete(context.WithoutCancel(ctx), r)
}

// A world makes the same plan for each machine.
type world struct {
	suites     []scenarios.Suite
	strategies []string
	refuses    uint32
	served     atomic.Int64
}

func (w *world) plan(t *testing.T) *runner.Plan {
	t.Helper()
	counter, limit := llm.DefaultCounter(), guard.NewCap(0, 0)
	named := func(name string) *runner.Model {
		m := &runner.Model{Name: name, Meter: limit.Meter(llm.Price{}, counter), Paid: true, ReplyTokens: 256}
		m.Client = &guard.Model{Model: flakyModel{name == "judge", w.refuses, &w.served}, Meter: m.Meter, Limiter: guard.NewLimiter(4, 0, 0), Timeout: 1 << 40}
		return m
	}
	search := &corpus.Source{Sizes: corpus.Sizes{Hits: 2, Snippet: 128, Document: 1024}, Encoding: "o200k_base", Dir: t.TempDir()}
	p := &runner.Plan{
		Suites: w.suites, Trials: 2, Counter: counter, MaxSteps: 8, TaskSteps: 8, Concurrency: 3, Cap: limit,
		Instruction: fmt.Sprint(runner.DefaultInstruction, w.refuses), Tools: env.Setup{Sources: []env.Source{search}, Allow: env.Medium},
		Grading: &runner.Grading{Judge: named("judge"), Label: "judge", Evidence: true},
	}
	agent, embedder := named("m"), named("embedder")
	agent.Truncation = &truncation.Detector{Counter: counter}
	for _, name := range w.strategies {
		strategy, _, err := strategytest.Open(name)
		must(t, err)
		p.Arms = append(p.Arms, runner.Arm{Name: results.Arm{Model: "m", Strategy: name, Budget: 900}, Model: agent, Summarizer: agent, Embedder: embedder, Strategy: strategy})
	}
	return p
}

func (w *world) folder(t *testing.T) (string, *results.Run) {
	t.Helper()
	dir := t.TempDir()
	run, err := w.plan(t).Survey(t.Context())
	must(t, err)
	must(t, results.Create(dir, run))
	return dir, run
}

// spread plays every episode on one of three machines: the first, and then the others in any order.
func (w *world) playOnMachines(t *testing.T, run *results.Run, logs *memoryLogs, random *rand.Rand) map[[3]int]journal.Status {
	t.Helper()
	var players []*runner.Player
	for range 3 {
		players = append(players, w.plan(t).Player(run))
		defer players[len(players)-1].Close()
	}
	var jobs sync.WaitGroup
	var mu sync.Mutex
	statuses := map[[3]int]journal.Status{}
	for _, i := range slices.Insert(slices.DeleteFunc(random.Perm(run.Episodes()), func(i int) bool { return i == 0 }), 0, 0) {
		player, n, arm, trial := players[random.IntN(3)], i/run.Trials/len(run.Arms), i/run.Trials%len(run.Arms), i%run.Trials
		jobs.Go(func() {
			status, err := player.Play(t.Context(), n, arm, trial, logs.of(n, arm, trial))
			if err != nil {
				t.Error(err)
			}
			mu.Lock()
			defer mu.Unlock()
			statuses[[3]int{n, arm, trial}] = status
		})
		if i == 0 {
			jobs.Wait()
		}
	}
	jobs.Wait()
	return statuses
}

func written(t *testing.T, steps string) scenarios.Suite {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.yaml")
	must(t, os.WriteFile(path, []byte("steps:\n"+steps), 0o600))
	return scenarios.Suite{Name: "written", All: scenarios.ReadFile(path)}
}

func generated(t *testing.T, spec string, seed int64) scenarios.Suite {
	t.Helper()
	suite, err := suites.Open(spec, seed)
	must(t, err)
	return suite
}
