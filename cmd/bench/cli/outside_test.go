//go:build unix

package cli_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"ctxbench/internal/providertest"
	"ctxbench/results"
)

const chatWithAQuestion = `
name: %s
steps:
  - {user: The %[1]s port is 5433., assistant: Noted.}
  - {user: Thanks., assistant: Welcome.}
  - {ask: Which port is the %[1]s port?, expect: "5433"}
`

func twoChats(t *testing.T) string {
	return file(t, "chats.yaml", fmt.Sprintf(chatWithAQuestion+"---", "calm")+fmt.Sprintf(chatWithAQuestion, "risky"))
}

// program writes a strategy in sh, which runs a script for each request and then leaves the view alone.
func program(t *testing.T, ready, script string) string {
	t.Helper()
	path := file(t, "my strategy", `#!/bin/sh
read -r start
echo '{"type":"ready","protocol":1`+ready+`}'
n=0
while read -r line; do
	n=$((n+1))
	edit=
	`+script+`
	echo "{\"type\":\"edit\",\"request\":$n$edit}"
done
`)
	if err := os.Chmod(path, 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAProgramThatChangesNothingGivesTheRowsOfFull(t *testing.T) {
	t.Parallel()
	seen := t.TempDir()
	path := program(t, `,"log":true`, `printf '%s\n' "$line" >>`+seen+`/$$`)
	source := "facts:length=2k:scenarios=2"
	got, want := rows(t, run(t, 0, source, "-s", path, "--trials", "2")), rows(t, run(t, 0, source, "-s", "full", "--trials", "2"))
	for i := range got {
		got[i] = strings.Replace(got[i], path, "full", 1)
	}
	sameRows(t, got, want)

	processes, _ := filepath.Glob(seen + "/*")
	if len(processes) == 0 || len(processes) > runtime.GOMAXPROCS(0) {
		t.Fatalf("%d processes served the run", len(processes))
	}
	for _, p := range processes {
		sent := map[string]bool{}
		for _, id := range regexp.MustCompile(`\{"id":\d+,"role"`).FindAllString(read(t, p), -1) {
			if sent[id] {
				t.Fatalf("%s crossed twice", id)
			}
			sent[id] = true
		}
	}
}

func TestTheMockDoesNotTakeAProgramsNoteForTheQuestion(t *testing.T) {
	t.Parallel()
	for _, note := range []string{"This is request 12.", "Is anything unclear?"} {
		for _, p := range all(t, results.Probes(run(t, 0, twoChats(t), "-s", program(t, "", `edit=',"note":"`+note+`"'`)))) {
			if !*p.Correct {
				t.Errorf("with the note %q it answered %q", note, *p.Answer)
			}
		}
	}
}

func TestAFailingProgramFailsItsEpisodeAndLeavesNoProcess(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, want string }{
		"crash":          {`echo "index out of range" >&2; exit 7`, "exit status 7.*\nindex out of range"},
		"quiet exit":     {`exit`, "ended without an answer"},
		"hang":           {`echo "waiting for a lock" >&2; wait`, "--strategy-timeout\nwaiting for a lock"},
		"stray print":    {`echo "got here"`, `printed "got here"`},
		"stray JSON":     {`echo '{"role":"user"}'`, `printed .*role`},
		"empty line":     {`echo`, `printed ""`},
		"its own error":  {`echo '{"type":"error","error":"no such key"}'`, "no such key"},
		"misspelt field": {`edit=',"veiw":[]'`, `unknown field "veiw"`},
		"stale edit":     {`n=$((n-1))`, "is open"},
		"unknown id":     {`edit=',"view":[999]'`, "message 999"},
		"no question":    {`edit=',"view":[]'`, "current question"},
		"new role":       {`edit=',"view":[{"role":"human"}]'`, `role "human"`},
		"nameless tool":  {`edit=',"tools":[{}]'`, "needs a name"},
		"bad purpose":    {`echo '{"type":"complete","purpose":"judge","view":[{"role":"user","content":"hi"}]}'; read -r x`, "its purpose must be"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pid := filepath.Join(t.TempDir(), "pid")
			path := program(t, "", `case "$line" in *risky*) sleep 600 & echo $! >'`+pid+`'; `+c.script+`;; esac`)
			args := []string{twoChats(t), "-s", path, "--concurrency", "1"}
			if name == "hang" {
				args = append(args, "--strategy-timeout", "3s")
			}
			episodes := all(t, results.Episodes(run(t, 3, args...)))
			if calm, risky := episodes[0], episodes[1]; calm.Status != "ok" || risky.Status != "error" {
				t.Fatalf("the episodes ended %s and %s", calm.Status, risky.Status)
			} else if !regexp.MustCompile(c.want).MatchString(*risky.Error) {
				t.Errorf("the error does not match %q: %s", c.want, *risky.Error)
			}
			// A zombie is dead, and only waits for init.
			if stat, err := os.ReadFile("/proc/" + strings.TrimSpace(read(t, pid)) + "/cmdline"); err == nil && len(stat) > 0 {
				t.Errorf("the program's own child still runs: %q", stat)
			}
		})
	}
}

func TestKillingBenchEndsWhatAProgramStarted(t *testing.T) {
	t.Parallel()
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	p := start(t, "", "run", twoChats(t), "--concurrency", "1", "-s", program(t, "", `sleep 3600 >'`+pipe+`' & wait`), "--out", newDir(t))
	held, err := os.Open(pipe) // waits for sleep to open it
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	_ = p.Process.Kill()
	p.wait()
	if _, err := io.ReadAll(held); err != nil { // waits for sleep to end
		t.Fatal(err)
	}
}

func TestAProgramsModelCallsAreMeteredAndCapped(t *testing.T) {
	t.Parallel()
	path := program(t, "", `echo '{"type":"complete","view":[{"role":"user","content":"Summarise: the sky is blue."}],"max_tokens":50}'; read -r reply
	echo '{"type":"embed","texts":["sky"]}'; read -r reply`)
	purposes := map[string]int{}
	for _, c := range all(t, results.Calls(run(t, 0, twoChats(t), "-s", path))) {
		if c.Sent {
			purposes[c.Purpose]++
		}
	}
	if purposes["summarize"] != 8 || purposes["embed"] == 0 { // two turns, the group of probes and the probe, twice
		t.Errorf("calls sent: %v", purposes)
	}
	bench(t, "run", twoChats(t), "-s", path, "--max-tokens", "100", "--out", newDir(t)).want(t, 3, "--max-tokens")
}

func TestABadStrategyIsRefusedBeforeAnyEpisode(t *testing.T) {
	t.Parallel()
	newer := program(t, "", "")
	if err := os.WriteFile(newer, []byte("#!/bin/sh\necho '{\"type\":\"ready\",\"protocol\":2,\"more\":1}'"), 0o700); err != nil {
		t.Fatal(err)
	}
	for strategy, want := range map[string]string{
		"resum:prompt=":             "names no file",
		"mask:keep=5,":              "remove the comma",
		"./absent.py":               "is no file",
		t.TempDir():                 "is a folder",
		file(t, "plain", "echo hi"): "chmod +x",
		newer:                       "speaks protocol 2",
		program(t, `,"options":["keep"]`, "") + ":kepe=1": `did you mean "keep"`,
	} {
		bench(t, "run", "facts", "-s", strategy, "--out", newDir(t)).want(t, 2, want)
	}
}

func TestAChangedProgramIsRefusedOnResume(t *testing.T) {
	t.Parallel()
	path := program(t, `,"files":["prompt.txt"]`, "")
	module := filepath.Join(filepath.Dir(path), "prompt.txt")
	if err := os.WriteFile(module, []byte("Be brief."), 0o600); err != nil {
		t.Fatal(err)
	}
	dir := newDir(t)
	// The path is relative to where the run began, which is not where it is resumed.
	first := exec.Command(os.Args[0], "run", twoChats(t), "-s", "./"+filepath.Base(path), "--no-report", "--out", dir)
	first.Dir, first.Env = filepath.Dir(path), append(os.Environ(), "BE_BENCH=1")
	if out, err := first.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, changed := range []string{path, module} {
		bench(t, "resume", dir).want(t, 0)
		was := read(t, changed)
		for i, text := range []string{was + "\n", was} {
			if err := os.WriteFile(changed, []byte(text), 0o700); err != nil {
				t.Fatal(err)
			}
			if i == 0 {
				bench(t, "resume", dir).want(t, 2, "cannot be resumed", "my strategy")
			}
		}
	}
}

func TestPathsInAConfigsStrategiesAreRelativeToIt(t *testing.T) {
	t.Parallel()
	dir := filepath.Dir(program(t, "", ""))
	for name, text := range map[string]string{"p.txt": "Keep ports.", "bench.yaml": "strategy: [./my strategy, 'resum:prompt=p.txt']"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	run(t, 0, twoChats(t), "-c", filepath.Join(dir, "bench.yaml"))
}

func TestAProgramGetsNoCopyOfAKey(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "sk-for-the-harness")
	t.Setenv("LLM_KEY", "sk-for-the-harness")
	t.Setenv("GATEWAY", "gw-0123456789abcdef")
	path := file(t, "env.py", `import os, sys
print([name for name in ("LLM_KEY", "GATEWAY", "PATH") if name in os.environ], file=sys.stderr)
os.execv(os.environ["STRATEGY"], ["strategy"])
`)
	t.Setenv("STRATEGY", program(t, "", ""))
	flags := []string{"-s", path, "--budget=1k", "--base-url", providertest.New(t, providertest.Options{}).URL + "/v1", "--header", "X-Auth: gw-0123456789abcdef", "--no-report"}
	bench(t, slices.Concat([]string{"run", twoChats(t), "--model=m", "--dry-run"}, flags)...).want(t, 0, "['PATH']")
	if o := bench(t, slices.Concat([]string{"record", "--out", newDir(t)}, flags, []string{"--", "true"})...); !strings.Contains(o.stderr, "['PATH']") {
		t.Error(o.stderr)
	}
}

func TestAProgramGetsNoKey(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "sk-for-the-harness")
	t.Setenv("MY_SETTING", "mine")
	path := program(t, "", `echo "[$OPENAI_API_KEY] [$MY_SETTING]" >&2`)
	bench(t, "run", twoChats(t), "-s", path, "--no-report", "--out", newDir(t)).want(t, 0, "[bench-record] [mine]")
}

func TestTheAdviceOnChangingAProgramFollowsOnlyFailedEpisodes(t *testing.T) {
	t.Parallel()
	const advice = "If you change a strategy's program"
	bench(t, "run", twoChats(t), "-s", program(t, "", "exit 1"), "--no-report", "--out", newDir(t)).want(t, 3, advice)
	capped := newServer(t, nil).flags("run", twoChats(t), "-s", program(t, "", ""), "--max-tokens=10", "--no-report", "--out", newDir(t))
	if o := bench(t, capped...).want(t, 3, "at the cap"); strings.Contains(o.stderr, advice) {
		t.Error(o.stderr)
	}
}
