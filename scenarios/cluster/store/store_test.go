package store_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"ctxbench/agents/llm"
	"ctxbench/datasets/redischat/redistest"
	"ctxbench/results"
	"ctxbench/results/journal"
	"ctxbench/scenarios/cluster/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func want(t *testing.T, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Fatalf("got %v, want %v", err, target)
	}
}

func begin(t *testing.T, host, id string, ttl time.Duration) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), "redis://"+host, id, ttl)
	must(t, err)
	t.Cleanup(func() { s.Close() })
	must(t, s.Begin(t.Context()))
	return s
}

func start(t *testing.T) (*redistest.Server, *store.Store) {
	t.Helper()
	t.Parallel()
	server := redistest.Start(t)
	return server, begin(t, server.Host, "r", 0)
}

func claim(t *testing.T, s *store.Store, trial int) *store.Log {
	t.Helper()
	log, err := s.Claim(t.Context(), 0, 0, trial)
	must(t, err)
	return log
}

func text(t *testing.T, log journal.Log) string {
	t.Helper()
	in, err := log.Open()
	must(t, err)
	data, err := io.ReadAll(in)
	must(t, err)
	return string(data)
}

const firstList = "ctxbench:r:journal:0:0:0"

func TestALogReadsBackOverManyPagesOfBoundedElements(t *testing.T) {
	server, s := start(t)
	log, written := claim(t, s, 0), strings.Repeat("é", 200_000)+"\n"
	must(t, log.Append([]byte(written)))
	for i := range 300 {
		line := fmt.Sprintln(i)
		must(t, log.Append([]byte(line)))
		if written += line; i > 115 && i < 125 && text(t, log) != written { // around the end of a page
			t.Fatalf("it differs after %d lines", i)
		}
	}
	if text(t, claim(t, s, 0)) != written {
		t.Error("the next owner read something else")
	}
	for _, element := range server.LRange(t.Context(), firstList, 0, -1).Val() {
		if len(element) > 64<<10 {
			t.Errorf("an element has %d bytes", len(element))
		}
	}
}

func TestAClaimFencesOffTheEarlierOwner(t *testing.T) {
	_, s := start(t)
	first := claim(t, s, 0)
	must(t, first.Append([]byte("a\n")))
	must(t, first.End(journal.Error))
	second := claim(t, s, 0)
	want(t, first.Append([]byte("late\n")), store.ErrFenced)
	want(t, first.End(journal.OK), store.ErrFenced)
	must(t, second.Append([]byte("b\n")))
	if ended, err := s.Statuses(t.Context(), []store.Episode{second.Episode}); text(t, second) != "a\nb\n" || ended[0] != "" || err != nil {
		t.Errorf("%q, ended as %q, %v", text(t, second), ended, err)
	}
}

func TestAnAppendOutlastsAnOutageAndIsNotDoubled(t *testing.T) {
	server, _ := start(t)
	link := newLink(t, server.Host)
	log := claim(t, begin(t, link.host, "r", 0), 0)
	must(t, log.Append([]byte("a\n")))
	link.drop.Store(7) // the server runs it each time
	must(t, log.Append([]byte("b\n")))
	must(t, log.Append([]byte("c\n")))
	if got := text(t, log); got != "a\nb\nc\n" || link.drop.Load() > 0 {
		t.Errorf("%q, with %d replies still to drop", got, link.drop.Load())
	}
}

func TestAnAppendFollowsAFailover(t *testing.T) {
	old, _ := start(t)
	link, promoted := newLink(t, old.Host), redistest.Start(t)
	log := claim(t, begin(t, link.host, "r", 0), 0)
	must(t, log.Append([]byte("a\n")))
	for _, key := range old.Keys(t.Context(), "*").Val() {
		promoted.Must("restore", key, 0, old.Must("dump", key))
	}
	host, port, _ := strings.Cut(promoted.Host, ":")
	old.Must("replicaof", host, port)
	link.server.Store(&promoted.Host)
	must(t, log.Append([]byte("b\n")))
	if got := text(t, log); got != "a\nb\n" {
		t.Errorf("got %q", got)
	}
}

func TestAServerThatHasNeverAnsweredIsNotWaitedFor(t *testing.T) {
	server, _ := start(t)
	link := newLink(t, server.Host)
	link.drop.Store(7)
	_, err := store.Open(t.Context(), "redis://"+link.host, "r", 0)
	want(t, err, store.ErrServer)
}

func TestALostListIsNeverReadOrWrittenAsIfItWereWhole(t *testing.T) {
	server, s := start(t)
	fill := func() *store.Log {
		log := claim(t, s, 0)
		for range 200 {
			must(t, log.Append([]byte("a\n")))
		}
		return log
	}
	log := fill()
	in, err := log.Open()
	must(t, err)
	_, err = in.Read(make([]byte, 1))
	must(t, err)
	server.Must("del", firstList)
	want(t, log.Append([]byte("b\n")), store.ErrLost)
	fill()
	_, err = io.ReadAll(in)
	want(t, err, store.ErrLost)

	server.Must("lpop", firstList, 3)
	if got := text(t, claim(t, s, 0)); got != "" {
		t.Errorf("a list without its start gave %d bytes", len(got))
	}
}

func TestOnlyAFinishedRunExpires(t *testing.T) {
	server, neighbour := start(t)
	ctx := t.Context()
	expiring := func() (n int) {
		for _, key := range server.Keys(ctx, "*").Val() {
			if server.TTL(ctx, key).Val() > 0 {
				n++
			}
		}
		return n
	}
	s := begin(t, server.Host, "*", time.Hour)
	_, err := s.Get(ctx)
	want(t, err, store.ErrNoRun)
	for _, run := range []*store.Store{s, neighbour} {
		must(t, run.Put(ctx, []byte("plan")))
		must(t, claim(t, run, 0).End(journal.OK))
	}
	must(t, neighbour.Finish(ctx))
	before := expiring()
	must(t, s.Finish(ctx))
	finished := expiring()
	must(t, s.Begin(ctx))
	if got, err := s.Get(ctx); before != 0 || finished != int(server.DBSize(ctx).Val())/2 || expiring() != 0 || string(got) != "plan" {
		t.Errorf("keys that expire: %d, then %d, then %d; read %q, %v", before, finished, expiring(), got, err)
	}
}

func TestNoErrorHoldsAPassword(t *testing.T) {
	server, _ := start(t)
	for _, url := range []string{
		"redis://reader:hunter2-wrong@" + server.Host, server.URL(), "redis://:hunter2@127.0.0.1:" + redistest.FreePort(t), "redis://:hunter2/x@" + server.Host,
	} {
		s, err := store.Open(t.Context(), url, "r", 0)
		if err == nil {
			err = errors.Join(s.Begin(t.Context()), s.Close())
		}
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", url, err)
		}
	}
}

func TestCollectKeepsWhatTheFolderHasAndNamesWhatIsLost(t *testing.T) {
	server, s := start(t)
	ctx, dir, counter := t.Context(), t.TempDir(), llm.DefaultCounter()
	run := &results.Run{Trials: 3, Arms: []results.Arm{{Model: "m"}}, Suites: []results.Suite{{Scenarios: make([]results.Scenario, 2)}}}
	must(t, results.Create(dir, run))
	play := func(trial int) {
		log := claim(t, s, trial)
		w, _, err := journal.OpenEpisodeLog(log, journal.Header{Scenario: "s"}, counter)
		must(t, err)
		w.Start(run.Arms[0].Start(trial), "").Write(journal.Event{End: &journal.End{Status: journal.OK}})
		must(t, w.Close())
		must(t, log.End(journal.OK))
	}
	collected := func() (trials []int) {
		f, err := results.Journal(dir, 0)
		must(t, err)
		for _, e := range f.Attempts {
			trials = append(trials, e.Trial)
		}
		return slices.Sorted(slices.Values(trials))
	}
	play(0)
	must(t, s.Collect(ctx, dir, run, counter))
	play(1)
	play(2)
	server.Must("del", firstList, "ctxbench:r:journal:0:0:1")
	want(t, s.Collect(ctx, dir, run, counter), store.ErrLost)
	statuses, err := s.Statuses(ctx, []store.Episode{{Trial: 1}, {Trial: 2}, {Scenario: 1}})
	if !slices.Equal(collected(), []int{0, 2}) || !slices.Equal(statuses, []journal.Status{"", journal.OK, ""}) {
		t.Errorf("the folder has trials %v, and the store says %q, %v", collected(), statuses, err)
	}
	play(1)
	must(t, s.Collect(ctx, dir, run, counter))
	if _, err := os.Stat(results.JournalPath(dir, 1)); !slices.Equal(collected(), []int{0, 1, 2}) || err == nil {
		t.Errorf("the folder has trials %v, and of an unplayed scenario: %v", collected(), err)
	}
}
