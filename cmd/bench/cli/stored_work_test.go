//go:build unix

package cli_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"ctxbench/agents/llm"
	"ctxbench/cmd/bench/cli"
	"ctxbench/results"
)

// liveChats returns two scenarios, each of which sends 22 requests.
func liveChats() string {
	var text strings.Builder
	for _, name := range []string{"north", "south"} {
		fmt.Fprintf(&text, "---\nname: %s\nsteps:\n", name)
		for i := range 20 {
			fmt.Fprintf(&text, "  - user: The %s crate %d weighs %d kilos.\n", name, i, 100+7*i)
		}
		fmt.Fprintf(&text, "  - {ask: 'What does the %s crate 1 weigh?', expect: '107'}\n  - {ask: 'What does the %[1]s crate 2 weigh?', expect: '114'}\n", name)
	}
	return text.String()
}

const liveChatCalls = 44

func (s *server) paidRun(args ...string) []string {
	return s.flags(append([]string{"run", "-s=full", "--no-report", "--no-truncation-check"}, args...)...)
}

func rewrite(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	overwrite(t, path, string(change([]byte(read(t, path)))))
}

func TestDamageCostsOnlyTheCallsThatItDestroyed(t *testing.T) {
	t.Parallel()
	wholeCalls := func(journal []byte) (n int) {
		for line := range bytes.Lines(journal) {
			if bytes.HasPrefix(line, []byte(`{"episode"`)) && bytes.Contains(line, []byte(`"copy"`)) && bytes.HasSuffix(line, []byte("\"}\n")) && !bytes.Contains(line, []byte{0}) {
				n++
			}
		}
		return n
	}
	for name, damage := range map[string]func([]byte) []byte{
		"a sector of zeros": func(b []byte) []byte { copy(b[len(b)/3:], make([]byte, 700)); return b },
		"the header":        func(b []byte) []byte { return b[bytes.IndexByte(b, '\n')+1:] },
		"a line of text": func(b []byte) []byte {
			return regexp.MustCompile(`\{"line":"The north crate 3 weighs 121 kilos.".*\n`).ReplaceAll(b, nil)
		},
		"a digit":         func(b []byte) []byte { return bytes.Replace(b, []byte("weighs 121"), []byte("weighs 921"), 1) },
		"the second half": func(b []byte) []byte { return b[:len(b)/2] },
		"everything":      func([]byte) []byte { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			s, dir := newServer(t, nil), newDir(t)
			bench(t, s.paidRun(file(t, "chats.yaml", liveChats()), "--out", dir)...).want(t, 0)
			want, journal := rows(t, dir), results.JournalPath(dir, 0)
			rewrite(t, journal, damage)
			destroyed := 1 + liveChatCalls/2 - wholeCalls([]byte(read(t, journal)))

			bench(t, "report", dir, "--no-report").want(t, 0, "000000.jsonl")
			sameRows(t, rows(t, dir), want)
			bench(t, "regrade", dir, "--grader=words").want(t, 2, "bench resume")
			if _, err := results.Journal(dir, 0); err != nil {
				bench(t, "gate", dir, "--max-peak-tokens=1m").want(t, 2, "is damaged")
			} else {
				bench(t, "gate", dir, "--max-peak-tokens=1m").want(t, 1)
			}
			o := bench(t, "resume", dir).want(t, 0, "000000.jsonl")
			if paid := len(s.requests()) + len(s.preflights) - 1 - liveChatCalls; paid != destroyed || destroyed > 0 && !strings.Contains(o.stderr, fmt.Sprintf("has lost %d paid call", destroyed)) {
				t.Errorf("%d calls were destroyed, and %d paid for again:\n%s", destroyed, paid, o.stderr)
			}
			sameRows(t, rows(t, dir), want)
			sent := len(s.requests())
			if bench(t, "resume", dir).want(t, 0); len(s.requests()) != sent {
				t.Errorf("a second resume sent %d requests", len(s.requests())-sent)
			}
		})
	}
}

func TestDamageCostsOnlyTheVectorsThatItDestroyed(t *testing.T) {
	t.Parallel()
	s := newEmbedder(t, nil)
	dir := run(t, 0, embedding(s, "--trials=2")...) // the second trial refers to the lines of the first
	reused := run(t, 0, embedding(s, "--trials=2", "--reuse", dir)...)
	resume := func(dir string, phrases ...string) int {
		t.Helper()
		before, want := len(s.requests()), rows(t, dir)
		bench(t, "resume", dir).want(t, 0, phrases...)
		sameRows(t, rows(t, dir), want)
		return len(s.requests()) - before
	}
	spoil := func(dir, pattern string) {
		rewrite(t, filepath.Join(dir, "journal", "000000.jsonl"), func(b []byte) []byte {
			all := regexp.MustCompile(pattern).FindAllIndex(b, -1)
			b[all[len(all)/2][0]+12] = 0
			return b
		})
	}
	for _, dir := range []string{dir, reused} {
		if spoil(dir, `\{"message":`); resume(dir) != 0 {
			t.Errorf("%s: vectors that the damage had spared were paid for again", dir)
		}
	}
	dir = run(t, 0, embedding(s, "--trials=2")...)
	spoil(dir, `\{"line":"[\w+/]{200}`)
	if paid := resume(dir, "has lost 2 paid calls"); paid != 2 {
		t.Errorf("one vector of two calls was destroyed, and %d were paid for again", paid)
	}
}

func TestADamagedCompressedJournalIsPlayedAgain(t *testing.T) {
	t.Parallel()
	dir := run(t, 0, "facts:length=2k:scenarios=2", "-s", "full,acm", "--budget", "1k")
	want, path := rows(t, dir), filepath.Join(dir, "journal", "000001.jsonl.zst")
	if err := os.Truncate(path, 1000); err != nil {
		t.Fatal(err)
	}
	bench(t, "report", dir, "--no-report").want(t, 0, "000001.jsonl.zst is missing or damaged")
	sameRows(t, rows(t, dir), want)
	bench(t, "resume", dir).want(t, 0)
	sameRows(t, rows(t, dir), want)
	read(t, path)
}

func TestFilesThatWereCutShortAreRebuiltOrNamed(t *testing.T) {
	t.Parallel()
	s, dir := newServer(t, nil), newDir(t)
	bench(t, s.paidRun(longMemEvalFile, "--out", dir)...).want(t, 0)
	want := rows(t, dir)
	halve := func(path string) { rewrite(t, path, func(b []byte) []byte { return b[:len(b)/2] }) }
	for _, name := range []string{results.EpisodesFile, results.CallsFile, results.PhasesFile, results.ProbesFile} {
		if halve(filepath.Join(dir, name)); name == results.ProbesFile {
			bench(t, "explain", dir).want(t, 2, "bench report "+dir)
		}
		bench(t, "report", dir, "--no-report").want(t, 0, "Rebuilding")
		sameRows(t, rows(t, dir), want)
	}
	halve(filepath.Join(dir, results.RunFile))
	for _, command := range []string{"explain", "resume"} {
		bench(t, command, dir).want(t, 0, "run.json.bak is read")
	}
	halve(results.JournalPath(dir, 1))
	bench(t, "export", dir, "--out", newDir(t)).want(t, 0, "000001.jsonl is missing or damaged")
	halve(filepath.Join(dir, results.ProbesFile))
	bench(t, "report", dir).want(t, 2, "cannot be rebuilt without")
}

// rot changes a file and keeps its time, as a failing disk does.
func rot(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	info, err := os.Stat(path)
	if err == nil {
		rewrite(t, path, change)
		err = os.Chtimes(path, info.ModTime(), info.ModTime())
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryReaderNamesDamageThatLeftTheFilesTime(t *testing.T) {
	t.Parallel()
	dir := run(t, 0, file(t, "chats.yaml", liveChats()), "-s=full")
	want, path := rows(t, dir), results.JournalPath(dir, 1)
	rot(t, path, func(b []byte) []byte { copy(b[len(b)/2:], make([]byte, 32)); return b })
	cause, remedy := path+" is damaged", "bench resume "+dir
	for _, args := range [][]string{
		{"report", dir, "--pricing=gpt-4o"}, {"explain", dir, "south", "-s=full", "--timeline"}, {"export", dir, "--out", newDir(t)}, {"gate", dir, "--max-peak-tokens=1m"},
	} {
		bench(t, args...).want(t, 2, cause, remedy)
	}
	bench(t, "report", dir).want(t, 0, "no transcript of south", cause, remedy)
	if page := read(t, filepath.Join(dir, "report.html")); !strings.Contains(page, "no transcript of south") || strings.Contains(page, "To stay small") {
		t.Error("the page does not say why it lacks a transcript")
	}
	sameRows(t, rows(t, dir), want)
	bench(t, "resume", dir).want(t, 0)
	bench(t, "report", dir, "--pricing=gpt-4o").want(t, 0)
}

func TestAJournalThatWasCutShortIsNotPricedAgain(t *testing.T) {
	t.Parallel()
	s, dir := newServer(t, nil), newDir(t)
	bench(t, s.paidRun(file(t, "chats.yaml", liveChats()), "--out", dir)...).want(t, 0)
	for _, n := range []int{1, 0} {
		for _, share := range []int{2, 1 << 30} {
			rot(t, results.JournalPath(dir, n), func(b []byte) []byte { return b[:len(b)/share] })
			bench(t, "report", dir, "--pricing=gpt-4o").want(t, 2, results.JournalPath(dir, n), "bench resume")
		}
	}
}

func TestAResumeThatStopsBeforeADamagedJournalHasABill(t *testing.T) {
	t.Parallel()
	s, dir := newServer(t, nil), newDir(t)
	bench(t, s.paidRun(file(t, "chats.yaml", liveChats()), "--out", dir)...).want(t, 0)
	for n := range 2 {
		rewrite(t, results.JournalPath(dir, n), func(b []byte) []byte { copy(b[len(b)/3:], make([]byte, 1500)); return b })
	}
	for range 2 {
		if o := bench(t, "resume", dir, "--max-tokens=100").want(t, 3, "at the cap"); strings.Contains(o.stderr, "is damaged at") {
			t.Error(o.stderr)
		}
	}
	if r, err := results.ReadRun(dir); err != nil || len(r.Losses) != 2 {
		t.Fatalf("got %+v, %v", r, err)
	}
}

func TestAJournalWithNothingToAddIsNotWritten(t *testing.T) {
	t.Parallel()
	dir := run(t, 0, file(t, "chats.yaml", liveChats()), "-s=full")
	untouched := func(args ...string) {
		t.Helper()
		path := results.JournalPath(dir, 0)
		held, err := os.Open(path) // so that no new file gets its number
		if err != nil {
			t.Fatal(err)
		}
		defer held.Close()
		before, _ := held.Stat()
		bench(t, args...).want(t, 0)
		if after, err := os.Stat(path); err != nil || !os.SameFile(before, after) || !after.ModTime().Equal(before.ModTime()) {
			t.Errorf("%v wrote %s again: %v", args, path, err)
		}
	}
	untouched("resume", dir)
	for _, regrade := range [][]string{{"regrade", dir, "--grader=locomo-f1"}, {"regrade", dir, "--judge=mock"}} {
		bench(t, regrade...).want(t, 0)
		untouched(regrade...)
		untouched("resume", dir)
	}
}

func TestLostCallsCountTowardTheCap(t *testing.T) {
	t.Parallel()
	s, dir := newServer(t, nil), newDir(t)
	bench(t, s.paidRun(file(t, "chats.yaml", liveChats()), "--reply-tokens=16", "--out", dir)...).want(t, 0)
	var spent int64
	for _, e := range all(t, results.Episodes(dir)) {
		spent += e.SentTokens
	}
	if err := os.Remove(results.JournalPath(dir, 1)); err != nil {
		t.Fatal(err)
	}
	bench(t, "resume", dir, fmt.Sprint("--max-tokens=", spent*5/4)).want(t, 3, "has lost 22 paid calls", "at the cap")
	bench(t, "resume", dir, fmt.Sprint("--max-tokens=", spent*7/4)).want(t, 0)
	wantPhrases(t, bench(t, "report", dir, "--no-report").stdout, "has lost 22 paid calls")
}

func TestARunPrintsEachWarningOnceAndEarly(t *testing.T) {
	t.Parallel()
	dir, data := newDir(t), filepath.Dir(file(t, "chats.yaml", liveChats()))
	overwrite(t, filepath.Join(data, "stray.json"), "")
	const warning = "stray.json"
	both, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer both.Close()
	cli.Main(t.Context(), []string{"run", data, "-s=full", "--no-report", "--out", dir}, strings.NewReader(""), both, both)
	before, after, _ := strings.Cut(read(t, both.Name()), "Playing ")
	if strings.Count(before, warning) != 1 || strings.Contains(after, warning) || !strings.Contains(after, "See 1 warning above.") {
		t.Error(read(t, both.Name()))
	}
	wantPhrases(t, bench(t, "report", dir, "--no-report").want(t, 0).stdout, warning)
	wantPhrases(t, bench(t, "resume", dir).want(t, 0, warning).stdout, warning) // a table that is saved alone
}

func TestAMovedProjectResumesOnANewPort(t *testing.T) {
	before, after := filepath.Join(t.TempDir(), "before"), filepath.Join(t.TempDir(), "after")
	if err := os.Rename(filepath.Dir(file(t, "chats.yaml", liveChats())), before); err != nil {
		t.Fatal(err)
	}
	t.Chdir(before)
	first, second := newServer(t, nil), newServer(t, nil)
	bench(t, first.paidRun(".", "--max-tokens=3000", "--reply-tokens=16", "--out=results/runs/a")...).want(t, 3)
	if err := os.Rename(before, after); err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	dir := filepath.Join(after, "results/runs/a")
	bench(t, "resume", dir, "--max-tokens=1m", "--base-url", second.URL+"/v1").want(t, 0, "has moved from")
	bench(t, "resume", dir).want(t, 0)
	if a, b := len(first.requests()), len(second.requests()); a == 0 || a+b != liveChatCalls {
		t.Errorf("the servers got %d and %d requests", a, b)
	}
	bench(t, "resume", dir, "--base-url", second.URL+"/other").want(t, 2, "base-url was")
}

func TestRenamedFilesAndANewPortAreReused(t *testing.T) {
	t.Parallel()
	first, second, dirs := newServer(t, nil), newServer(t, nil), []string{newDir(t), newDir(t), newDir(t)}
	strategy := func(name string) string { return "-s=resum:prompt=" + file(t, name, "Summarise.") }
	bench(t, first.paidRun(file(t, "chats.yaml", liveChats()), strategy("a.txt"), "--out", dirs[0])...).want(t, 0)
	renamed := strings.Replace(liveChats(), "name: north", "name: up", 1)
	for i, name := range []string{"v2.yaml", "v3.yaml"} {
		if o := bench(t, second.paidRun(file(t, name, renamed), strategy(name), "--reuse", dirs[i], "--out", dirs[i+1])...).want(t, 0); strings.Contains(o.stderr, "cannot be reused") {
			t.Error(o.stderr)
		}
	}
	if bench(t, "resume", dirs[2]).want(t, 0); len(second.requests()) != 0 {
		t.Errorf("%d requests were paid for again", len(second.requests()))
	}
	bench(t, second.paidRun(file(t, "v4.yaml", renamed), "--seed=1", "--dry-run", "--reuse", dirs[0])...).want(t, 0, "88 of the 88 paid replies")
}

func TestTheWarningOnChangedQuestionsCountsAllOfThem(t *testing.T) {
	t.Parallel()
	s, dir, chats := newServer(t, nil), newDir(t), file(t, "chats.yaml", liveChats())
	bench(t, s.paidRun(chats, "--only=north", "--out", dir)...).want(t, 0)
	bench(t, s.paidRun(chats, "--only=north", "--instruction=Be brief.", "--reuse", dir, "--out", newDir(t))...).
		want(t, 0, "at most 2 there, and at most 22 in all")
}

func TestAStrategyThatDoesNotRepeatItselfIsNamedBeforeItPaysAgain(t *testing.T) {
	activatePython(t)
	var failing atomic.Bool
	failing.Store(true)
	s := newServer(t, func(w http.ResponseWriter, r *request) bool {
		if !failing.Load() || !strings.Contains(r.Messages[len(r.Messages)-1].Content, "north crate 2 weigh?") {
			return false
		}
		http.Error(w, `{"error":{"message":"rejected"}}`, http.StatusBadRequest)
		return true
	})
	random := file(t, "random_hint.py", "import os, ctxbench\ndef hint(messages):\n    messages[0]['content'] += os.urandom(4).hex()\n    return messages\nctxbench.run(hint)\n")
	dir := newDir(t)
	bench(t, s.paidRun(file(t, "chats.yaml", liveChats()), "-s", random, "--out", dir)...).want(t, 3)
	failing.Store(false)
	if o := bench(t, "resume", dir).want(t, 0, "random_hint.py in north", "at most 21 there"); strings.Contains(o.stderr, "of full") {
		t.Error(o.stderr)
	}
}

func TestAFailedRegradeLeavesTheEarlierScores(t *testing.T) {
	t.Parallel()
	var failing atomic.Bool
	failing.Store(true)
	judge := newServer(t, func(w http.ResponseWriter, r *request) bool {
		if failing.Load() && strings.Contains(r.body, "south crate 2") {
			http.Error(w, `{"error":{"message":"rejected"}}`, http.StatusBadRequest)
		} else {
			r.answer(w, llm.Reply{Content: "no"})
		}
		return true
	})
	dir := run(t, 0, file(t, "chats.yaml", liveChats()), "-s=full")
	scores := func() (scores []string) {
		for _, p := range all(t, results.Probes(dir)) {
			scores = append(scores, fmt.Sprint(p.Score != nil && *p.Score == 1, p.Score == nil))
		}
		return scores
	}
	want := fmt.Sprint(scores())
	regrade := []string{"regrade", dir, "--judge=j", "--base-url", judge.URL, "--no-report", "--no-truncation-check"}
	bench(t, regrade...).want(t, 3, "the earlier scores stay in force", "1 answer could not be graded")
	bench(t, "resume", dir).want(t, 0)
	if got := fmt.Sprint(scores()); got != want || !strings.Contains(want, "true") {
		t.Errorf("the scores were %s, and are now %s", want, got)
	}
	bench(t, append(regrade, "--allow-errors")...).want(t, 3)
	if got := fmt.Sprint(scores()); got != "[false false false false false false false true]" {
		t.Errorf("with --allow-errors the scores are %s", got)
	}
	failing.Store(false)
	if bench(t, regrade...).want(t, 0); len(judge.requests()) != 4+2 {
		t.Errorf("the judge got %d requests", len(judge.requests()))
	}
}

func TestEmptyRepliesOfAnOutageAreRetried(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	var down atomic.Bool
	down.Store(true)
	s := newServer(t, func(w http.ResponseWriter, r *request) bool {
		if calls.Add(1) <= 3 || !down.Load() {
			return false
		}
		r.answer(w, llm.Reply{})
		return true
	})
	args := []string{"facts:length=4k:scenarios=1", "-s=resum", "--budget=2k"}
	dir, whole := newDir(t), newDir(t)
	bench(t, s.paidRun(append(args, "--out", dir)...)...).want(t, 3)
	down.Store(false)
	bench(t, "resume", dir).want(t, 0)
	bench(t, s.paidRun(append(args, "--out", whole)...)...).want(t, 0)
	answers := func(dir string) (texts []string) {
		for _, p := range all(t, results.Probes(dir)) {
			texts = append(texts, *p.Answer)
		}
		return texts
	}
	sameRows(t, answers(dir), answers(whole))
}

func TestEveryLossIsCountedOnce(t *testing.T) {
	t.Parallel()
	s, dir := newServer(t, nil), newDir(t)
	bench(t, s.paidRun(file(t, "chats.yaml", liveChats()), "--out", dir)...).want(t, 0)
	lose := func(names ...string) {
		for _, name := range names {
			if err := os.Remove(filepath.Join(dir, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	for range 2 {
		lose("journal/000000.jsonl")
		bench(t, "resume", dir, "--dry-run").want(t, 0)
		bench(t, "resume", dir).want(t, 0, "has lost 23 paid calls")
	}
	rewrite(t, filepath.Join(dir, results.RunFile), func(b []byte) []byte { return b[:len(b)/2] })
	if r, err := results.ReadRun(dir); err != nil || len(r.Losses) != 2 {
		t.Fatalf("got %+v, %v", r, err)
	}
	lose("journal/000000.jsonl", results.CallsFile, results.EpisodesFile, results.ProbesFile) // as after a kill
	bench(t, "resume", dir).want(t, 0, "000000.jsonl is missing. Any calls")
}

func TestAFailedRegradeContinuesOnANewPort(t *testing.T) {
	t.Parallel()
	first, second, dir := newServer(t, nil), newServer(t, nil), run(t, 0, file(t, "chats.yaml", liveChats()), "-s=full")
	regrade := []string{"regrade", dir, "--judge=j", "--no-report", "--no-truncation-check", "--base-url"}
	bench(t, append(regrade, first.URL, "--max-tokens=700")...).want(t, 3, "at the cap")
	bench(t, append(regrade, second.URL)...).want(t, 0)
	if a, b := len(first.requests()), len(second.requests()); a == 0 || a+b != 4 {
		t.Errorf("the judges got %d and %d requests", a, b)
	}
}
