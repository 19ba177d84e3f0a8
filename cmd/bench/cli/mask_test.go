package cli_test

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"ctxbench/agents/llm"
	"ctxbench/internal/secret/secrettest"
	"ctxbench/results"
)

var planted = secrettest.Credentials(16)

// logWithCredentials is of an agent that reads each credential, and some steps later uses it with nothing around it.
func logWithCredentials(t *testing.T) string {
	messages := []any{map[string]any{"role": "user", "content": planted[0].Text + " is my key. Deploy the shop."}}
	act := func(tool string, arguments map[string]string, result string) {
		id := fmt.Sprint("c", len(messages))
		text, _ := json.Marshal(arguments)
		call := map[string]any{"id": id, "type": "function", "function": map[string]any{"name": tool, "arguments": string(text)}}
		messages = append(messages, map[string]any{"role": "assistant", "tool_calls": []any{call}}, map[string]any{"role": "tool", "tool_call_id": id, "content": result})
	}
	for i, c := range planted {
		act("read", map[string]string{"path": fmt.Sprint("conf", i)}, strings.Repeat("A line of settings.\n", 20)+c.Text+"\n")
	}
	for i, c := range planted {
		act("bash", map[string]string{"command": "login " + c.Secrets[0]}, "ok")
		act("edit", map[string]string{"path": fmt.Sprint("conf", i), "old_string": c.Text, "new_string": "removed"}, "ok")
	}
	data, _ := json.Marshal(map[string]any{"messages": append(messages, map[string]any{"role": "assistant", "content": "Done."}), "warning": "lost " + planted[4].Text})
	return file(t, "log.jsonl", string(data)+"\n")
}

var packedJSON = regexp.MustCompile(`H4sI[A-Za-z0-9+/]+=*`)

// sharedText returns the text of every file in a folder but the journal, decompressed, by name.
func sharedText(t *testing.T, dir string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || filepath.Base(filepath.Dir(path)) == "journal" {
			return err
		}
		text := read(t, path)
		if filepath.Ext(path) == ".parquet" {
			rows, err := parquet.ReadFile[any](path)
			texts[d.Name()] = fmt.Sprintf("%s", rows)
			return err
		}
		for _, packed := range packedJSON.FindAllString(text, -1) {
			unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
			if err != nil {
				return err
			}
			data, err := io.ReadAll(unzipped)
			if text += string(data); err != nil {
				return err
			}
		}
		texts[d.Name()] = text
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

func wantNoLeak(t *testing.T, texts map[string]string) {
	t.Helper()
	for name, text := range texts {
		for _, c := range planted {
			if leak := c.Leak(text); leak != "" {
				t.Errorf("%s holds %s of %q", name, leak, c.Text)
			}
		}
	}
}

func wantEveryCredential(t *testing.T, name, text string) {
	t.Helper()
	for _, c := range planted {
		if c.Leak(text) == "" {
			t.Errorf("%s lacks %q", name, c.Text)
		}
	}
}

func TestNothingThatIsSharedHoldsALogsCredentials(t *testing.T) {
	t.Parallel()
	dir, gated := newDir(t), t.TempDir()
	printed := map[string]string{}
	command := func(args ...string) string {
		o := bench(t, args...).want(t, 0)
		printed[strings.Join(args, " ")] = o.stdout + o.stderr
		return o.stdout + o.stderr
	}
	if got := command("run", logWithCredentials(t), "--out", dir, "--budget=2k", "-s=full,window,pager,prune-summarize"); strings.Count(got, "holds the logs' full text") != 1 {
		t.Errorf("the run does not say once what its folder holds:\n%s", got)
	}
	for _, format := range []string{"text", "markdown", "csv", "json"} {
		command("report", dir, "--no-report", "--format", format)
	}
	command("gate", dir, "--baseline", filepath.Join(gated, "baseline.jsonl"), "--update")
	command("gate", dir, "--baseline", filepath.Join(gated, "baseline.jsonl"), "--junit", filepath.Join(gated, "junit.xml"), "--markdown", filepath.Join(gated, "gate.md"))
	command("explain", dir, "--all")
	for _, strategy := range []string{"pager", "prune-summarize"} {
		command("explain", dir, "-s", strategy, "--timeline")
	}
	// Masking changes nothing in what a check's explanation says of steps and tokens.
	figures := regexp.MustCompile(`(?i)step \d+|[\d,]+ (tokens|messages?)`)
	quoted := 0
	for _, row := range all(t, results.Probes(dir)) {
		if row.Strategy == "window" && strings.Contains(row.Question+fmt.Sprint(*row.Expected), "REDACTED") {
			if quoted++; quoted%4 == 0 {
				args := []string{"explain", dir, row.Scenario, row.Probe, "-s=window", "--context"}
				masked, plain := command(args...), bench(t, append(args, "--no-mask")...).want(t, 0).stdout
				if got, want := fmt.Sprint(figures.FindAllString(masked, -1)), fmt.Sprint(figures.FindAllString(plain, -1)); got != want {
					t.Errorf("check %s has %s, and without masking %s", row.Probe, got, want)
				}
			}
		}
	}
	if quoted < 8 {
		t.Errorf("only %d checks quote a credential", quoted)
	}
	wantNoLeak(t, printed)
	wantNoLeak(t, sharedText(t, dir))
	wantNoLeak(t, sharedText(t, gated))

	open := newDir(t)
	bench(t, "report", dir, "--no-mask", "--out", open).want(t, 0)
	wantEveryCredential(t, "the page of --no-mask", sharedText(t, open)["report.html"])
	if read(t, open, "summary.json") != read(t, dir, "summary.json") {
		t.Error("masking changed the summary")
	}

	// Earlier versions wrote the rows unmasked.
	plan, err := results.ReadRun(dir)
	if err != nil {
		t.Fatal(err)
	}
	plan.NoMask = true
	plain := all(t, results.ShownProbes(dir, plan))
	err = results.WriteTable(dir, results.ProbesFile, func(w *parquet.GenericWriter[results.Probe]) error { _, err := w.Write(plain); return err })
	if err != nil || planted[4].Leak(sharedText(t, dir)[results.ProbesFile]) == "" {
		t.Fatalf("the rows were not restored: %v", err)
	}
	again := newDir(t)
	bench(t, "report", dir, "--out", again).want(t, 0)
	wantNoLeak(t, sharedText(t, again))
	wantNoLeak(t, map[string]string{"the list": command("explain", dir, "--all")})
}

func TestExportSaysWhichAnswersItMasked(t *testing.T) {
	t.Parallel()
	answer := "Answer: ghp_" + planted[4].Secrets[0]
	s := newServer(t, func(w http.ResponseWriter, r *request) bool {
		reply := llm.Reply{Content: "The rest is REDACTED.\nAnswer: Holmby"}
		if strings.Contains(r.body, "Which key") {
			reply.Content = answer
		}
		r.answer(w, reply)
		return true
	})
	queries := file(t, "q.jsonl", `{"query_id": "7", "query": "Which key?", "answer": "`+answer[8:]+`", "evidence_docs": [{"docid": "5"}]}
{"query_id": "8", "query": "Which town?", "answer": "Holmby", "evidence_docs": [{"docid": "5"}]}`)
	dir := run(t, 0, s.flags(queries, "--corpus", file(t, "corpus.jsonl", `{"docid": "5", "text": "A ferry."}`), "--index-dir", t.TempDir(), "-s=full")...)
	wantTaskGrades(t, dir, "whole-words v2 (proxy) 1 true", "whole-words v2 (proxy) 1 true")
	masked, plain := newDir(t), newDir(t)
	bench(t, "export", dir, "--out", masked).want(t, 0, "changed by masking", "--no-mask): 7\n")
	wantNoLeak(t, sharedText(t, masked))
	if o := bench(t, "export", dir, "--out", plain, "--no-mask").want(t, 0); strings.Contains(o.stderr, "masking") || !strings.Contains(sharedText(t, plain)["0000_7.json"], answer) {
		t.Errorf("--no-mask gave %v\n%s", sharedText(t, plain), o.stderr)
	}
	if err := os.RemoveAll(filepath.Join(dir, "journal")); err != nil {
		t.Fatal(err)
	}
	bench(t, "export", dir, "--out", newDir(t), "--no-mask").want(t, 2, "cannot be restored")
}

func TestTrainingFilesAreMasked(t *testing.T) {
	t.Parallel()
	args, system := lighthouses(t), ""
	for _, c := range planted {
		system += c.Text + "\n"
	}
	text, _ := json.Marshal(system)
	task, _, _ := strings.Cut(read(t, args[0]), "---")
	args[0] = file(t, "north.yaml", task+"system: "+string(text)+"\n")
	source := run(t, 0, newStudent(t).flags(args...)...)
	masked, o := lessons(t, 0, source, "--teacher=mock", "--test-share=0", "--yes")
	plain, _ := lessons(t, 0, source, "--teacher=mock", "--test-share=0", "--yes", "--no-mask")
	wantNoLeak(t, sharedText(t, masked))
	wantEveryCredential(t, "the examples of --no-mask", read(t, plain, "train.jsonl"))
	if !strings.Contains(o.stdout, "In 1 task, what looks like a credential") || strings.Count(read(t, masked, "train.jsonl"), "\n") != strings.Count(read(t, plain, "train.jsonl"), "\n") {
		t.Errorf("masking is not announced, or it changed the number of examples:\n%s", o.stdout)
	}
}
