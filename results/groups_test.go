package results_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"ctxbench/agents/llm/guard"
	"ctxbench/results"
	"ctxbench/results/journal"
	"ctxbench/scenarios/run"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// compare derives each scenario's rows from its whole journal and from the smallest groups. It returns the
// first scenario's rows, and the most groups that any had.
func compare(t *testing.T, dir string) (first results.Derived, most int) {
	t.Helper()
	plan, err := results.ReadRun(dir)
	must(t, err)
	for n := range plan.Scenarios() {
		whole, _, err := results.DeriveBy(dir, plan, n, 1<<40)
		must(t, err)
		grouped, groups, err := results.DeriveBy(dir, plan, n, 1)
		must(t, err)
		if len(whole.Calls) == 0 || !reflect.DeepEqual(whole, grouped) {
			t.Errorf("scenario %d: %d groups give other rows than the whole journal, which has %d calls", n, groups, len(whole.Calls))
		}
		if most = max(most, groups); n == 0 {
			first = grouped
		}
	}
	return first, most
}

func wantGroups(t *testing.T, dir string) results.Derived {
	t.Helper()
	rows, groups := compare(t, dir)
	if groups < 2 {
		t.Error("the journals were read whole")
	}
	return rows
}

func TestGroupsGiveTheRowsOfStoredRuns(t *testing.T) {
	for _, format := range []string{"format1", "format2"} {
		wantGroups(t, filepath.Join("..", "cmd", "bench", "cli", "testdata", format, "run"))
	}
}

func TestGroupsGiveTheRowsOfSeveralStrategiesAndTrials(t *testing.T) {
	played, err := run.Play(t.Context(), run.Config{
		Sources: []string{"facts:length=4k:scenarios=2"}, Sample: 4, Strategies: []string{"full", "window", "archive-recall", "rag"},
		Budgets: []int{1000}, Trials: 3, Out: filepath.Join(t.TempDir(), "run"),
	})
	must(t, err)
	wantGroups(t, played.Dir)
}

const password = "x7Kq92mZp4Lw81Rt"

// resumed plays a run that is stopped and resumed. Its server counts differently at each request, and only
// one of its replies shows that the password is one.
func resumed(t *testing.T) (dir string, judge *run.Model) {
	t.Helper()
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		n, reply := requests.Add(1), "yes "+password
		if bytes.Contains(body, []byte(`"model":"judge"`)) {
			reply = "yes"
		} else if n == 5 {
			reply = "password=" + password
		}
		fmt.Fprintf(w, `{"choices":[{"message":{"role":"assistant","content":%q},"finish_reason":"stop"}],"usage":{"prompt_tokens":%d,"completion_tokens":5}}`,
			reply, int64(len(body)/4)+20*n)
	}))
	t.Cleanup(server.Close)
	model := run.Model{Name: "served", Server: run.Server{BaseURL: server.URL}, Pricing: "gpt-4o", SkipTruncationCheck: true}
	config := run.Config{
		Sources: []string{"facts:length=2k:scenarios=1"}, Sample: 3, Strategies: []string{"full", "window"}, Budgets: []int{1000}, Trials: 3,
		Models: []run.Model{model}, Limits: run.Limits{MaxTokens: 16_000, Concurrency: 1}, Out: filepath.Join(t.TempDir(), "run"),
	}
	if _, err := run.Play(t.Context(), config); !errors.Is(err, guard.ErrCapped) {
		t.Fatalf("want a stop at the cap, got %v", err)
	}
	wantGroups(t, config.Out)
	config.Limits = run.Limits{}
	_, err := run.Resume(t.Context(), config.Out, config)
	must(t, err)
	model.Name = "judge"
	return config.Out, &model
}

func TestGroupsGiveTheRowsOfAResumedAndRegradedRun(t *testing.T) {
	dir, judge := resumed(t)
	for _, p := range wantGroups(t, dir).Probes {
		if strings.Contains(*p.Answer, password) {
			t.Errorf("trial %d of %s shows the password", p.Trial, p.Strategy)
		}
	}
	_, err := run.Regrade(t.Context(), dir, run.RegradeConfig{Grading: run.Grading{Judge: judge}})
	must(t, err)
	wantGroups(t, dir)
}

func TestGroupsGiveNoRowsOfADamagedJournal(t *testing.T) {
	dir, _ := resumed(t)
	path := results.JournalPath(dir, 0)
	plan, err := results.ReadRun(dir)
	must(t, err)
	sound, err := os.ReadFile(path)
	must(t, err)
	for _, kind := range []string{`{"line":`, `{"message":`, `{"episode":`} {
		at := bytes.LastIndex(sound, []byte("\n"+kind)) + 1 + len(kind)
		must(t, os.WriteFile(path, slices.Concat(sound[:at], []byte("1?"), sound[at:]), 0o600))
		if _, _, err := results.DeriveBy(dir, plan, 0, 1); !errors.As(err, new(*journal.DamageError)) {
			t.Errorf("damage after %s went unnoticed", kind)
		}
	}
}
