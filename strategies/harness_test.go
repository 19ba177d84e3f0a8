package strategies_test

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ctxbench/agents"
	"ctxbench/agents/llm"
	"ctxbench/agents/llm/mock"
	"ctxbench/strategies/strategytest"
)

const system = "You are the team's assistant."

var (
	ctx      = context.Background()
	counter  = llm.DefaultCounter()
	readFile = llm.Tool{Name: "read_file", Description: "Read a file.", Parameters: []byte(llm.NoParameters)}
)

// A tester is a *testing.T or a *rapid.T.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// A model stands in for the provider.
type model func(agents.Call) (llm.Reply, error)

// A chat is an agent and its host. It holds every request to the rules that
// bind all strategies, whatever the test is about.
type chat struct {
	t      tester
	config agents.Config
	agent  *agents.Agent
	model  model

	calls          []agents.Call
	events         []agents.Event
	task, question *llm.Message
	ids            int
}

func open(t tester, strategy string, budget int, changes ...func(*agents.Config)) *chat {
	t.Helper()
	s, usesBudget, err := strategytest.Open(strategy)
	if err != nil {
		t.Fatalf("%v", err)
	}
	c := &chat{t: t, model: plain}
	c.config = agents.Config{Strategy: s, System: system, Tools: []llm.Tool{readFile}, MaxSteps: 6, Counter: counter}
	if usesBudget {
		c.config.Budget = budget
	}
	for _, change := range changes {
		change(&c.config)
	}
	c.agent = agents.New(c.config, c)
	return c
}

func window(tokens int) func(*agents.Config) {
	return func(c *agents.Config) { c.Window = tokens }
}

func (c *chat) Record(e agents.Event) { c.events = append(c.events, e) }

func (c *chat) Embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	for _, text := range texts {
		vectors = append(vectors, mock.Embedding(text, mock.Dimensions))
	}
	return vectors, nil
}

func (c *chat) Call(_ context.Context, call agents.Call) (llm.Reply, error) {
	c.check(call)
	c.calls = append(c.calls, call)
	if call.Scripted != nil {
		return llm.Reply{}, nil
	}
	return c.model(call)
}

func (c *chat) check(call agents.Call) {
	messages := call.Prompt.Messages()
	if err := mock.Check(llm.Request{Messages: messages, Tools: call.Prompt.Tools}); err != nil {
		c.t.Fatalf("a %s request: %v", call.Purpose, err)
	}
	if want := counter.Request(messages, call.Prompt.Tools); call.Prompt.Tokens != want {
		c.t.Fatalf("a %s request is counted as %d tokens, and has %d", call.Purpose, call.Prompt.Tokens, want)
	}
	if reads(call) {
		if call.MaxTokens <= 0 {
			c.t.Fatalf("a %s request has no cap on its reply", call.Purpose)
		}
		return
	}
	if messages[0].Role != llm.System || !strings.HasPrefix(messages[0].Content, c.config.System) {
		c.t.Fatalf("a %s request lacks the system prompt", call.Purpose)
	}
	for _, pinned := range []*llm.Message{c.task, c.question} {
		if pinned != nil && !slices.ContainsFunc(messages, func(m *llm.Message) bool { return strings.Contains(m.Content, pinned.Content) }) {
			c.t.Fatalf("a %s request lacks %.60q", call.Purpose, pinned.Content)
		}
	}
}

// reads reports whether a call shows the model a record, and not the conversation.
func reads(call agents.Call) bool {
	return call.Purpose == agents.Summarize || call.Purpose == agents.Recall
}

// fork returns a fork whose calls and events are its own.
func (c *chat) fork() *chat {
	f := *c
	f.calls, f.events = nil, nil
	f.agent = c.agent.Fork(&f)
	return &f
}

// reopened returns a chat that knows only the events of c.
func (c *chat) reopened() *chat {
	f := c.fork()
	f.agent = agents.New(c.config, f, c.events...)
	return f
}

func (c *chat) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatalf("%v", err)
	}
}

func (c *chat) tryHear(messages ...*llm.Message) error {
	for _, m := range messages {
		if m.FromPerson() {
			c.question = m
		}
		if m.Kind == llm.Task {
			c.task = m
		}
		if err := c.agent.Hear(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

func (c *chat) hear(messages ...*llm.Message) {
	c.t.Helper()
	c.must(c.tryHear(messages...))
}

// turns plays scripted turns, each of about that many tokens.
func (c *chat) turns(n, tokens int) {
	c.t.Helper()
	for range n {
		c.ids++
		c.hear(user(fmt.Sprintf("Memo%d. %s", c.ids, filler(tokens))), assistant("Noted."))
	}
}

// step returns a message that calls a tool once for each result, and the results.
func (c *chat) step(results ...string) []*llm.Message {
	messages := []*llm.Message{assistant("")}
	for _, content := range results {
		c.ids++
		call := llm.ToolCall{ID: fmt.Sprint("call-", c.ids), Name: readFile.Name}
		messages[0].Calls = append(messages[0].Calls, call)
		messages = append(messages, call.Result(content))
	}
	return messages
}

// ask returns the model's answer to a question.
func (c *chat) ask(question string) string {
	c.t.Helper()
	c.hear(user(question))
	return c.reply()
}

func (c *chat) reply() string {
	c.t.Helper()
	answer, err := c.agent.Reply(ctx, agents.Turn)
	c.must(err)
	return answer
}

func (c *chat) compact() {
	c.t.Helper()
	c.must(c.agent.Compact(ctx, agents.ForCompact, 0))
}

// beforeProbes returns the fork on which a group of probes would be asked.
func (c *chat) beforeProbes(question string) *chat {
	c.t.Helper()
	group := c.fork()
	c.must(group.agent.Compact(ctx, agents.BeforeProbes, counter.Message(user(question))))
	return group
}

// replies has the model give these replies to the agent, in order, and then plain ones.
func (c *chat) replies(replies ...llm.Reply) {
	c.on(agents.Turn, func(call agents.Call) (llm.Reply, error) {
		if len(replies) == 0 {
			return plain(call)
		}
		next := replies[0]
		replies = replies[1:]
		return next, nil
	})
}

// on hands the calls of one purpose to another model.
func (c *chat) on(purpose agents.Purpose, m model) {
	other := c.model
	c.model = func(call agents.Call) (llm.Reply, error) {
		if call.Purpose == purpose {
			return m(call)
		}
		return other(call)
	}
}

func (c *chat) made(purpose agents.Purpose) []agents.Call {
	return slices.DeleteFunc(slices.Clone(c.calls), func(call agents.Call) bool { return call.Purpose != purpose })
}

func (c *chat) last() agents.Call { return c.calls[len(c.calls)-1] }

func (c *chat) edits(test func(agents.Edited) bool) (found []agents.Edited) {
	for _, event := range c.events {
		if e, ok := event.(agents.Edited); ok && test(e) {
			found = append(found, e)
		}
	}
	return found
}

func compaction(e agents.Edited) bool { return e.Compaction }
func searched(e agents.Edited) bool   { return e.Searched }

func (c *chat) shows(call agents.Call, texts ...string) {
	c.t.Helper()
	for _, s := range texts {
		if !strings.Contains(textOf(call), s) {
			c.t.Fatalf("the %s request lacks %q:\n%.3000s", call.Purpose, s, textOf(call))
		}
	}
}

func (c *chat) hides(call agents.Call, texts ...string) {
	c.t.Helper()
	for _, s := range texts {
		if strings.Contains(textOf(call), s) {
			c.t.Fatalf("the %s request holds %q:\n%.3000s", call.Purpose, s, textOf(call))
		}
	}
}

func (c *chat) equal(what string, got, want any) {
	c.t.Helper()
	if got != want {
		c.t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (c *chat) atMost(what string, got, limit int) {
	c.t.Helper()
	if got > limit {
		c.t.Fatalf("%s: got %d, want at most %d", what, got, limit)
	}
}

// textOf returns all that a request says.
func textOf(call agents.Call) string {
	var b strings.Builder
	for _, m := range call.Prompt.Messages() {
		b.WriteString(string(m.Role) + m.CallID + "> " + m.Content + "\n")
		for _, c := range m.Calls {
			b.WriteString(c.ID + " " + c.Name + c.Arguments + "\n")
		}
	}
	return b.String()
}

func ofKind(view []*llm.Message, k llm.Kind) []*llm.Message {
	return slices.DeleteFunc(slices.Clone(view), func(m *llm.Message) bool { return m.Kind != k })
}

func user(s string) *llm.Message      { return &llm.Message{Role: llm.User, Content: s} }
func assistant(s string) *llm.Message { return &llm.Message{Role: llm.Assistant, Content: s} }
func task(s string) *llm.Message      { return &llm.Message{Role: llm.User, Kind: llm.Task, Content: s} }

// observed returns an observation that arrives as a user message.
func observed(s string) *llm.Message {
	return &llm.Message{Role: llm.User, Kind: llm.Observation, Content: s}
}

func dated(date string, m *llm.Message) *llm.Message {
	m.Date = date
	return m
}

// filler returns a text of exactly that many tokens.
func filler(tokens int) string { return strings.TrimSpace(strings.Repeat("word ", tokens)) }

func says(s string) llm.Reply { return llm.Reply{Content: s} }

func calling(name, arguments string) llm.Reply {
	return llm.Reply{Calls: []llm.ToolCall{{Name: name, Arguments: arguments}}}
}

func always(r llm.Reply) model { return func(agents.Call) (llm.Reply, error) { return r, nil } }

// plain calls no tool, and writes summaries that keep nothing.
func plain(call agents.Call) (llm.Reply, error) {
	if reads(call) {
		return says("Gist."), nil
	}
	return says("Fine."), nil
}
