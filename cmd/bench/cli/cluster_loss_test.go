//go:build unix

package cli_test

import (
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"

	"ctxbench/datasets/redischat/redistest"
	"ctxbench/results"
)

// pair has two episodes of one request each.
func pair(t *testing.T) []string {
	return []string{twoChats(t), "-s", "full", "--model=served", "--base-url", nowhere(t), "--no-truncation-check"}
}

// losing starts a worker whose nth request deletes some of a run's keys.
func (p pool) losing(dir string, nth int64, keys ...string) *server {
	var seen atomic.Int64
	s := newServer(p.t, func(http.ResponseWriter, *request) bool {
		if seen.Add(1) == nth {
			for _, key := range keys {
				p.redis.Del(p.t.Context(), "ctxbench:"+p.id(dir)+":"+key)
			}
		}
		return false
	})
	p.worker("", "--base-url", s.URL, "--concurrency=1")
	return s
}

func lostLedger(t *testing.T, p pool) {
	dir := newDir(t)
	s := p.losing(dir, 1, "ledger")
	p.run(dir, pair(t)...).want(t, 3, "the store has lost the run")
	p.resume(dir).want(t, 0)
	if sent := len(s.requests()); sent != 2 {
		t.Errorf("%d requests for two episodes", sent)
	}
}

func lostEpisode(t *testing.T, p pool) {
	dir := newDir(t)
	p.losing(dir, 2, "statuses", "journal:0:0:0")
	args := pair(t)
	p.run(dir, args...).want(t, 3, "lost the end of 1 episode")
	p.resume(dir).want(t, 0, "may be short")
	sameRows(t, rows(t, dir), rows(t, run(t, 0, append(args, "--base-url", newServer(t, nil).URL)...)))
}

func lostAfterCollecting(t *testing.T, p pool) {
	dir, s := newDir(t), newServer(t, nil)
	p.worker("", "--base-url", s.URL)
	p.run(dir, append(pair(t), "--trials=2")...).want(t, 0)
	want, sent := rows(t, dir), len(s.requests())
	for _, key := range []string{"journal:0:0:0", "journal:0:0:1", "journal:1:0:1"} {
		if p.redis.Del(t.Context(), "ctxbench:"+p.id(dir)+":"+key).Val() != 1 {
			t.Fatalf("the store has no %s", key)
		}
	}
	before, _ := os.Stat(results.JournalPath(dir, 1))
	p.resume(dir).want(t, 0, "the whole run's")
	if after, err := os.Stat(results.JournalPath(dir, 1)); err != nil || !after.ModTime().Equal(before.ModTime()) {
		t.Errorf("a journal with nothing new was written again: %v", err)
	}
	if sameRows(t, rows(t, dir), want); len(s.requests()) != sent {
		t.Errorf("%d requests were paid for again", len(s.requests())-sent)
	}
}

func lostBeforeCollecting(t *testing.T, p pool) {
	dir := newDir(t)
	p.run(dir, pair(t)...).await(t, "own key").kill()
	s := newServer(t, nil)
	p.worker("", "--base-url", s.URL).await(t, "is over")
	p.redis.Del(t.Context(), p.keys(dir)...)
	p.resume(dir).want(t, 3, "no longer holds this run", "bench resume "+dir+" --local")
	wantShortBill(t, dir, s)
}

// wantShortBill finishes on this machine a run whose store has lost it.
func wantShortBill(t *testing.T, dir string, s *server) {
	t.Helper()
	for range 2 {
		if o := bench(t, "resume", dir, "--local", "--base-url", s.URL+"/v1").want(t, 0, "may be short"); strings.Contains(o.stderr, "whole run's") {
			t.Errorf("after %d requests: %s", len(s.requests()), o.stderr)
		}
	}
	wantPhrases(t, bench(t, "report", dir, "--no-report").stdout, "store lost the run")
}

func lostWhilePlaying(t *testing.T, p pool) {
	dir := newDir(t)
	s := p.losing(dir, 2, "run", "ledger", "statuses", "journal:0:0:0", "journal:1:0:0")
	p.run(dir, pair(t)...).want(t, 3, "the store has lost the run", "may be short", "bench resume "+dir+" --local")
	wantShortBill(t, dir, s)
}

// stuck returns a coordinator whose worker waits for a reply that never comes.
func (p pool) stuck(dir string) *running {
	s := newServer(p.t, func(_ http.ResponseWriter, r *request) bool { <-r.gone; return true })
	p.worker("", "--base-url", s.URL)
	coordinator := p.run(dir, pair(p.t)...)
	eventually(p.t, "a request", func() bool { return len(s.requests()) > 0 })
	return coordinator
}

func repeatedSignal(t *testing.T, p pool) {
	dir := newDir(t)
	coordinator := p.stuck(dir)
	for range 10 {
		_ = coordinator.cmd.Process.Signal(os.Interrupt)
		time.Sleep(time.Millisecond)
	}
	coordinator.want(t, 130, "interrupted", "To continue")
}

func secondInterrupt(t *testing.T, p pool) {
	dir := newDir(t)
	coordinator := p.stuck(dir)
	eventually(t, "its end", func() bool { return coordinator.cmd.Process.Signal(os.Interrupt) != nil })
	coordinator.want(t, -1, "may go on", "--workflow-id "+p.queue+"/"+p.id(dir))
}

func lostWhileWaiting(t *testing.T, p pool) {
	dir := newDir(t)
	coordinator := p.run(dir, pair(t)...).await(t, "own key")
	p.redis.Del(t.Context(), p.keys(dir)...)
	coordinator.want(t, 3, "the store has lost the run")
}

func cutOffWorker(t *testing.T, p pool) {
	p.redis.Must("acl", "setuser", p.queue, "on", ">"+redistest.Password, "~ctxbench:*", "+@all")
	var cut sync.Once
	s := newServer(t, func(http.ResponseWriter, *request) bool {
		cut.Do(func() { p.redis.Must("acl", "setuser", p.queue, "-@all") })
		return false
	})
	p.worker(storePassword, "--store", "redis://"+p.queue+"@"+p.redis.Host, "--base-url", s.URL, "--concurrency=1")
	coordinator := p.run(newDir(t), pair(t)...).await(t, "has left: it cannot write to the store")
	p.redis.Must("acl", "setuser", p.queue, "+@all")
	coordinator.want(t, 0, "1 attempt got no reply")
	if sent := len(s.requests()); sent != 3 {
		t.Errorf("%d requests, want 2 and the one whose reply could not be kept", sent)
	}
}

func anotherQueue(t *testing.T, p pool) {
	dir, other := newDir(t), p.pool(t)
	p.run(dir, pair(t)...).await(t, "own key").kill()
	other.worker("", "--base-url", newServer(t, nil).URL)
	p.resume(dir, "--task-queue", other.queue).want(t, 0)
	first, err := p.temporal.DescribeWorkflow(t.Context(), p.queue+"/"+p.id(dir), "")
	if err != nil || first.RawResponse.WorkflowExecutionInfo.Status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		t.Errorf("the first queue's workers could still play the run: %v", err)
	}
}

func misleadingServer(t *testing.T, p pool) {
	p.worker("", "--base-url", newServer(t, failing(401, "Ask the store redis://hub; add credit")).URL)
	p.run(newDir(t), pair(t)...).want(t, 3, "is taken out: HTTP 401", "no worker is left")
}
