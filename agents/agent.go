package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ctxbench/agents/llm"
)

// ErrMaxSteps is returned when the model keeps calling tools and never answers.
var ErrMaxSteps = errors.New("the model did not answer within the step limit")

// Config is what stays the same throughout an episode.
type Config struct {
	Strategy Strategy
	System   string
	Tools    []llm.Tool
	Budget   int
	Window   int
	MaxSteps int // the most requests for one reply
	Counter  *llm.Counter

	// HasEmbedder is set if an embedding model was named. The mock that stands in for one does not count.
	HasEmbedder bool
	// Use runs one of Tools. If it is nil, none is available.
	Use func(context.Context, llm.ToolCall) (*llm.Message, error)
	// ReadingWindow is set where another model takes Summarize and Recall calls.
	ReadingWindow *int
	// Reasoning says what goes back to the model. ReadingReasoning is for Summarize
	// and Recall calls, and is zero if another model takes them.
	Reasoning, ReadingReasoning llm.ReasoningRule
	// CompactOnOverflow has the strategy compact, and tries a request once more.
	CompactOnOverflow bool
	// Timer, if set, gets the strategy's own time.
	Timer *Timer
}

// An Agent is one thread of a conversation. It is for one goroutine; its forks
// may run at the same time as one another, while it waits.
type Agent struct {
	config Config
	host   Host
	forked bool
	caches caches
	history
}

// New returns an agent in the state that its past events, if any, lead to.
func New(c Config, host Host, past ...Event) *Agent {
	a := &Agent{config: c, host: host, caches: caches{}, history: newHistory(c.Counter)}
	for _, e := range past {
		a.apply(e)
	}
	return a
}

// Fork returns an independent copy. Nothing that it does changes a.
func (a *Agent) Fork(host Host) *Agent {
	fork := *a
	fork.host, fork.forked, fork.state = host, true, a.clipped()
	fork.caches = a.caches.fork()
	return &fork
}

// ForkWith is Fork, with another configuration. The counter must be the same.
func (a *Agent) ForkWith(c Config, host Host) *Agent {
	fork := a.Fork(host)
	fork.config = c
	return fork
}

// Add adds a message, and prepares no request for it.
func (a *Agent) Add(m *llm.Message) { a.record(Heard{m}) }

// Prepare returns the next request, for a caller that sends it itself and passes the reply to React.
func (a *Agent) Prepare(ctx context.Context) (Call, error) {
	call, err := a.prepare(ctx, a.thread(ForTurn))
	call.Purpose = Turn
	return call, err
}

// React adds the model's reply, and lets the strategy react to it. It returns the ids of the calls that the strategy left unanswered.
func (a *Agent) React(ctx context.Context, said *llm.Message) (edit Edit, unanswered []string, err error) {
	a.record(Said{said})
	edit, _, err = a.consult(ctx, a.config.Strategy.React, a.thread(ForTurn))
	if err == nil && edit.Once {
		err = invalid("no request is being prepared in React, so its splices cannot be for one request only")
	}
	return edit, a.draft().Unanswered(), err
}

// Hear adds a message of the scenario. An assistant's message is a scripted
// reply: its request is prepared and measured, and not sent.
func (a *Agent) Hear(ctx context.Context, m *llm.Message) error {
	if m.Role == llm.Assistant {
		if _, err := a.request(ctx, Turn, m); err != nil {
			return err
		}
	}
	a.Add(m)
	return nil
}

// Reply asks the model until it answers, and returns the answer.
func (a *Agent) Reply(ctx context.Context, purpose Purpose) (string, error) {
	for range a.config.MaxSteps {
		if answer, answered, err := a.Step(ctx, purpose); answered || err != nil {
			return answer, err
		}
	}
	return "", ErrMaxSteps
}

// Step asks the model once, and has its calls answered: by the strategy, or else by the tools.
func (a *Agent) Step(ctx context.Context, purpose Purpose) (answer string, answered bool, err error) {
	reply, err := a.request(ctx, purpose, nil)
	if err != nil {
		return "", false, err
	}
	said := a.message(reply, 0)
	edit, unanswered, err := a.React(ctx, said)
	if err != nil {
		return "", false, err
	}
	for _, id := range unanswered {
		result := llm.ToolCall{ID: id}.Result("Error: this tool is not available here. Answer from the conversation.")
		if i := slices.IndexFunc(said.Calls, func(c llm.ToolCall) bool { return c.ID == id }); i >= 0 && a.config.Use != nil {
			if result, err = a.config.Use(ctx, said.Calls[i]); err != nil {
				return "", false, err
			}
		}
		a.record(Said{result})
	}
	if len(reply.Calls) > 0 || edit.Again {
		return "", false, nil
	}
	return reply.Content, true, nil
}

// Compact lets the strategy edit the view though no request follows. Sizes
// that it sees include room for that many more tokens.
func (a *Agent) Compact(ctx context.Context, reason Reason, room int) error {
	t := a.thread(reason)
	t.room = room
	_, err := a.prepare(ctx, t)
	return err
}

// Discard goes back to before the last reply, or to before the whole last turn.
func (a *Agent) Discard(turn bool) { a.record(Discarded{Turn: turn}) }

// Restart replaces the whole history, and what the strategy remembers of it. No request is made for a reply among the messages.
func (a *Agent) Restart(messages []*llm.Message) {
	a.record(Discarded{All: true})
	for _, m := range messages {
		a.Add(m)
	}
}

func (a *Agent) request(ctx context.Context, purpose Purpose, scripted *llm.Message) (llm.Reply, error) {
	for mayCompact := a.config.CompactOnOverflow; ; mayCompact = false {
		t := a.thread(ForTurn)
		t.Scripted = scripted != nil
		call, err := a.prepare(ctx, t)
		if err != nil {
			return llm.Reply{}, err
		}
		call.Purpose, call.Scripted = purpose, scripted
		reply, overflow := a.host.Call(ctx, call)
		if !mayCompact || !errors.Is(overflow, llm.ErrOverflow) {
			return reply, overflow
		}
		compacted, err := a.prepare(ctx, a.thread(ForOverflow))
		if err != nil || compacted.Prompt.Tokens >= call.Prompt.Tokens {
			return reply, cmp.Or(err, overflow)
		}
	}
}

// prepare has the strategy prepare a request, then validates, renders and counts it.
func (a *Agent) prepare(ctx context.Context, t Thread) (Call, error) {
	edit, next, err := a.consult(ctx, a.config.Strategy.Prepare, t)
	if err != nil {
		return Call{}, err
	}
	tools := slices.Concat(a.config.Tools, edit.Tools)
	if err := validateTools(tools); err != nil {
		return Call{}, err
	}
	prompt, err := next.draft.Finish(llm.Paragraphs(a.config.System, edit.System), edit.Note, tools)
	if err != nil {
		return Call{}, invalid("%v", err)
	}
	intent := a.intent(next.view)
	intent.Guide, intent.Note = edit.System, edit.Note
	return Call{Prompt: prompt.WithReasoning(a.config.Reasoning), View: next.view, Note: edit.Note, Discards: a.discards, Intent: intent}, nil
}

// intent returns what the agent can declare about a request that shows a view.
func (a *Agent) intent(view []*llm.Message) llm.Intent {
	c := &a.config
	return llm.Intent{
		Budget: cmp.Or(c.Budget, c.Window), System: c.System, Tools: c.Tools,
		Log: a.log, Task: a.task, Question: a.question, View: view,
	}
}

// shown is the view of one request, and its rendering.
type shown struct {
	view  []*llm.Message
	draft llm.Draft
}

// consult runs one of the strategy's methods and applies its edit. It returns what the next request shows.
func (a *Agent) consult(ctx context.Context, method func(context.Context, Thread, Model) (Edit, error), t Thread) (Edit, shown, error) {
	model := &meter{agent: a, room: t.room}
	start := time.Now()
	edit, err := method(ctx, t, model)
	a.config.Timer.add(time.Since(start) - model.waited)
	if model.failed != nil {
		return edit, shown{}, model.failed
	}
	if err != nil {
		return edit, shown{}, fmt.Errorf("the strategy failed: %w", err)
	}
	if uses(edit, t.View, model.refusals) {
		edit = Edit{Tools: edit.Tools}
	}
	rest := edit
	if n := edit.lasting(); edit.Once && n > 0 { // the lasting splices are an event of their own
		lasting := edit
		lasting.Splices, lasting.Once, lasting.Searched = edit.Splices[:n], false, false
		if _, err := a.applyEdit(t, lasting); err != nil {
			return edit, shown{}, err
		}
		t.View, t.drafts, rest.Splices, rest.Memo = a.view, a.drafts, edit.Splices[n:], nil
	}
	next, err := a.applyEdit(t, rest)
	return edit, next, err
}

// applyEdit validates, applies and records an edit whose splices all last, or none.
func (a *Agent) applyEdit(t Thread, edit Edit) (shown, error) {
	record, err := validate(t, edit)
	if err != nil || len(record.Splices) == 0 && record.Memo == nil && !record.Searched {
		return shown{a.view, a.draft()}, err
	}
	record.Before = a.size(a.draft(), edit)
	a.apply(record)
	next := shown{a.view, a.draft()}
	if record.Once {
		next.view, next.draft = t.render(record.Splices)
	}
	record.After = a.size(next.draft, edit)
	a.host.Record(record)
	return next, nil
}

func (a *Agent) size(d llm.Draft, e Edit) int {
	p, _ := d.Finish(llm.Paragraphs(a.config.System, e.System), "", slices.Concat(a.config.Tools, e.Tools))
	return p.WithReasoning(a.config.Reasoning).Tokens
}

func (a *Agent) record(e Event) {
	a.apply(e)
	a.host.Record(e)
}

func (a *Agent) thread(reason Reason) Thread {
	s, c := a.clipped(), a.config
	return Thread{
		ReadingWindow: *cmp.Or(c.ReadingWindow, &c.Window),
		Log:           s.log, View: s.view, Memo: s.memo, Task: s.task, Question: s.question,
		Budget: c.Budget, Window: c.Window, Counter: c.Counter, HasEmbedder: c.HasEmbedder, Reason: reason, Forked: a.forked,
		system: c.System, tools: c.Tools, drafts: s.drafts, reasoning: c.Reasoning, caches: a.caches, renderings: new(renderings),
	}
}
