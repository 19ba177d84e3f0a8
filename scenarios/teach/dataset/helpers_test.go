package dataset_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/parquet-go/parquet-go"

	"ctxbench/agents/llm"
	"ctxbench/results"
	"ctxbench/results/journal"
	"ctxbench/scenarios"
	"ctxbench/scenarios/env"
	"ctxbench/scenarios/env/corpus"
	"ctxbench/scenarios/runner"
	"ctxbench/scenarios/teach"
	"ctxbench/scenarios/teach/dataset"
	"ctxbench/strategies/strategytest"
)

const (
	teachersPrompt = "For the teacher's eyes only."
	reasoning      = "My searches go in circles, so I compress."
	documentText   = "The keeper was born in Holmby <by the sea>."
)

var (
	search = calls("search", `{"query":"keeper"}`)
	right  = llm.Reply{Content: "Answer: Holmby"}
	wrong  = llm.Reply{Content: "Answer: Vestre"}
	outage = llm.Reply{Content: "outage"} // the student fails in its place
	stop   = llm.Reply{Content: "stop"}   // the run stops in its place
)

func calls(tool, arguments string) llm.Reply {
	return llm.Reply{Calls: []llm.ToolCall{{ID: "from-the-server", Name: tool, Arguments: arguments}}}
}

// A story is a task, and what the teacher and the student do with it.
type story struct {
	name, question string
	decision       string // none makes the teacher fail
	rejected       []string
	replies        []llm.Reply // the student's, after the edit
	private        bool
}

func (s story) text() string {
	if s.question != "" {
		return s.question
	}
	return "Where was the keeper born? (" + s.name + ")"
}

// A class plays stories one at a time, as the prefix source and as every model.
type class struct {
	stories map[string]story
	kind    string
	mu      sync.Mutex
	left    []llm.Reply
	turns   []llm.Request // that the student got
}

func (c *class) Prefix(ctx context.Context, scene *runner.EpisodeStart) (*runner.Prefix, error) {
	s := c.stories[scene.Scenario.Name]
	if _, err := scene.Ask(ctx, teachersPrompt, &llm.Message{Role: llm.User, Content: teachersPrompt}); err != nil || s.decision == "" {
		return nil, errors.Join(err, errors.New("the teacher is down"))
	}
	c.left = s.replies
	l := journal.Lesson{Kind: c.kind, Source: journal.Start{Model: "student", Strategy: "full", Trial: scene.Trial}, Decision: s.decision}
	for _, reason := range s.rejected {
		l.Attempts = append(l.Attempts, journal.Attempt{Reply: "bad", Rejected: reason, Detail: "why"})
	}
	var prefix *runner.Prefix
	switch s.decision {
	case teach.Play:
		prefix = &runner.Prefix{}
	case teach.Compress:
		l.Step, l.Reasoning, l.Tool, l.Arguments = 2, reasoning, "manage_context", "{}"
		l.Attempts = append(l.Attempts, journal.Attempt{Reply: "good"})
		edit := calls(l.Tool, l.Arguments)
		edit.Content = reasoning
		prefix = &runner.Prefix{Turns: []runner.GivenReply{{Reply: search}, {Reply: search}, {Reply: edit}}}
	}
	scene.Record(l)
	return prefix, nil
}

func (c *class) Complete(_ context.Context, r llm.Request) (llm.Reply, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(r.Tools) == 0 {
		return llm.Reply{Content: "Nothing is known yet."}, nil
	}
	reply := c.left[0]
	c.left, c.turns = c.left[1:], append(c.turns, r)
	switch reply.Content {
	case outage.Content:
		return llm.Reply{}, errors.New("the student is down")
	case stop.Content:
		return llm.Reply{}, llm.ErrStop
	}
	return reply, nil
}

type judge func() (llm.Reply, error)

func (j judge) Complete(context.Context, llm.Request) (llm.Reply, error) { return j() }

type school struct {
	dir   string
	run   *results.Run
	plan  *runner.Plan
	class *class // the first arm's
}

// newSchool plans a suite for each list of stories, under an arm for each kind.
func newSchool(t *testing.T, kinds []string, trials int, suites ...[]story) *school {
	t.Helper()
	source := &corpus.Source{Sizes: corpus.DefaultSizes, Encoding: "o200k_base"}
	t.Cleanup(func() { must(t, source.Close()) })
	s := &school{dir: t.TempDir(), plan: &runner.Plan{
		Trials: trials, Counter: llm.DefaultCounter(), Concurrency: 1, Tools: env.Setup{Allow: env.Low, Sources: []env.Source{source}},
	}}
	byName := map[string]story{}
	documents := &scenarios.Corpus{Documents: []scenarios.Document{{ID: "d1", Title: "Keeper", Text: documentText}}}
	for i, stories := range suites {
		for _, story := range stories {
			byName[story.name] = story
		}
		s.plan.Suites = append(s.plan.Suites, scenarios.Suite{Name: fmt.Sprint("suite", i), All: func(yield func(*scenarios.Scenario, error) bool) {
			for _, story := range stories {
				task := &scenarios.Task{MaxSteps: 10, Corpus: documents, Private: story.private}
				if !yield(scenarios.NewTask(story.name, task, &scenarios.Probe{Question: story.text(), Expect: []string{"Holmby"}}), nil) {
					return
				}
			}
		}})
	}
	for i, kind := range kinds {
		c := &class{stories: byName, kind: kind}
		strategy, _, err := strategytest.Open("acm")
		must(t, err)
		model := &runner.Model{Name: "student", Client: c, ReplyTokens: 256}
		name := results.Arm{Model: "student", Strategy: fmt.Sprint("arm", i), Budget: 4000}
		s.plan.Arms = append(s.plan.Arms, runner.Arm{Name: name, Model: model, Summarizer: model, Strategy: strategy, PrefixSource: c})
		if i == 0 {
			s.class, s.plan.Teacher = c, model
		}
	}
	return s
}

func (s *school) play(t *testing.T) *school {
	t.Helper()
	var err error
	s.run, err = s.plan.Survey(t.Context())
	must(t, err)
	must(t, results.Create(s.dir, s.run))
	if err := s.plan.Run(t.Context(), s.dir, s.run, func() {}); !errors.Is(err, llm.ErrStop) {
		must(t, err)
	}
	return s
}

func play(t *testing.T, stories ...story) *school {
	t.Helper()
	return newSchool(t, []string{teach.Injection}, 1, stories).play(t)
}

func (s *school) write(t *testing.T, o dataset.Options) *dataset.Funnel {
	t.Helper()
	o.Teacher = "teacher"
	f, err := dataset.Write(s.dir, s.run, o)
	must(t, err)
	return f
}

func (s *school) text(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	must(t, err)
	return string(data)
}

func (s *school) annotations(t *testing.T) []dataset.Annotation {
	t.Helper()
	rows, err := parquet.ReadFile[dataset.Annotation](filepath.Join(s.dir, dataset.AnnotationsFile))
	must(t, err)
	return rows
}

// An example has only the keys that a fine-tuning service knows.
type example struct {
	Messages []message
	Tools    []struct {
		Type     string
		Function llm.Tool
	}
}

type message struct {
	Role    llm.Role
	Content *string
	CallID  string `json:"tool_call_id"`
	Weight  *int
	Calls   []struct {
		ID, Type string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

func (m message) read() *llm.Message {
	read := &llm.Message{Role: m.Role, Content: *m.Content, CallID: m.CallID}
	for _, c := range m.Calls {
		read.Calls = append(read.Calls, llm.ToolCall{ID: c.ID, Name: c.Function.Name, Arguments: c.Function.Arguments})
	}
	return read
}

func (s *school) examples(t *testing.T, name string) []example {
	t.Helper()
	var all []example
	for line := range strings.Lines(s.text(t, name)) {
		decoder := json.NewDecoder(strings.NewReader(line))
		decoder.DisallowUnknownFields()
		var x example
		must(t, decoder.Decode(&x))
		all = append(all, x)
	}
	return all
}

func printed(t *testing.T, f *dataset.Funnel) string {
	t.Helper()
	var out bytes.Buffer
	must(t, f.Print(&out))
	return out.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// same compares two values by their JSON.
func same(t *testing.T, what string, got, want any) {
	t.Helper()
	g, err := json.Marshal(got)
	must(t, err)
	w, err := json.Marshal(want)
	must(t, err)
	if !bytes.Equal(g, w) {
		t.Errorf("%s:\n got %s\nwant %s", what, g, w)
	}
}

func holds(t *testing.T, text, part string, want bool) {
	t.Helper()
	if strings.Contains(text, part) != want {
		t.Errorf("holding %q is not %v of:\n%s", part, want, text)
	}
}
