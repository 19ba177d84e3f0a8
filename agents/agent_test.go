package agents_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"ctxbench/agents"
	"ctxbench/agents/llm"
	"ctxbench/agents/llm/mock"
)

func TestScriptedReplyIsMeasuredAndNotReactedTo(t *testing.T) {
	a, h, s := start(t, user("q"))
	s.prepare = func(th agents.Thread, _ agents.Model) (agents.Edit, error) {
		equal(t, "Scripted", th.Scripted, true)
		return agents.Edit{}, nil
	}
	s.react = func(agents.Thread, agents.Model) (agents.Edit, error) { return agents.Edit{}, errors.New("reacted") }
	scripted := assistant("a")
	hear(t, a, scripted)
	equal(t, "calls", len(h.calls), 1)
	equal(t, "the scripted reply", h.calls[0].Scripted, scripted)
	equal(t, "the request", h.shown(), "S|q")
}

func TestAdditionsHoldForOneRequest(t *testing.T) {
	a, h, s := start(t, user("q1"), assistant("a1"), user("q2"))
	edit := splicing(0, 2)
	edit.Once, edit.System, edit.Note, edit.Tools = true, "more", "[note]", []llm.Tool{{Name: "extra"}}
	size := 0
	s.prepare = func(th agents.Thread, _ agents.Model) (agents.Edit, error) {
		size, s.prepare = th.Size(edit), nil
		return edit, nil
	}
	reply(t, a)
	equal(t, "the request", h.shown(), "S\n\nmore|q2\n\n[note]")
	equal(t, "tools", len(h.calls[1].Prompt.Tools), 2)
	equal(t, "Size", size, h.calls[1].Prompt.Tokens)
	equal(t, "Compaction", h.edits()[0].Compaction, false)

	hear(t, a, user("q3"))
	reply(t, a)
	equal(t, "the next request", h.shown(), "S|q1|a1|q2|Fine.|q3")
	equal(t, "its tools", len(h.calls[2].Prompt.Tools), 1)
}

func TestLastingEditIsRecordedAndSparesTheLog(t *testing.T) {
	first := user("a long first question")
	a, h, s := start(t, first, assistant("a1"), user("q2"))
	s.prepare = once(splicing(0, 2, &llm.Message{Role: llm.User, Kind: llm.Summary, Content: "gist"}))
	s.react = func(th agents.Thread, _ agents.Model) (agents.Edit, error) {
		equal(t, "the log", len(th.Log), 4)
		equal(t, "the view", len(th.View), 3)
		equal(t, "the summary's sources", slices.Equal(th.View[0].From, th.Log[:2]), true)
		return agents.Edit{}, nil
	}
	reply(t, a)
	e := h.edits()[0]
	equal(t, "Compaction", e.Compaction, true)
	equal(t, "replaced", len(e.Replaced(0)), 2)
	equal(t, "the first is removed", e.Replaced(0)[0] == first && e.Removes()(first), true)
	equal(t, "After", e.After, h.calls[1].Prompt.Tokens)
	equal(t, "it shrank", e.Before > e.After, true)
}

func TestAMessageMayChangeAfterItWasSized(t *testing.T) {
	a, h, s := start(t, user("q1"), assistant("a1"), user("q2"))
	s.prepare = func(th agents.Thread, _ agents.Model) (agents.Edit, error) {
		m := user(strings.Repeat("long ", 200))
		edit := agents.Edit{Once: true, Splices: []agents.Splice{{Start: 0, End: 1, With: []*llm.Message{m}}}}
		long := th.Size(edit)
		m.Content = "short"
		equal(t, "the tokens saved", long-th.Size(edit), 200)
		return edit, nil
	}
	reply(t, a)
	equal(t, "what was sent", h.calls[1].Prompt.Messages()[1].Content, "short")
}

func TestMovedMessageIsNotRemoved(t *testing.T) {
	q1, a1, q2 := user("q1"), assistant("a1"), user("q2")
	a, h, s := start(t, q1, a1, q2)
	s.prepare = once(splicing(0, 3, q2, a1, q1))
	reply(t, a)
	e := h.edits()[0]
	equal(t, "a removal", e.Compaction || slices.ContainsFunc(e.Replaced(0), e.Removes()), false)
}

func TestInvalidEditFailsAndIsNotRepaired(t *testing.T) {
	calls := []llm.ToolCall{{ID: "one", Name: "search"}, {ID: "two", Name: "search"}}
	question := user("the question")
	history := []*llm.Message{
		{Role: llm.User, Kind: llm.Task, Content: "the task"}, {Role: llm.Assistant, Calls: calls},
		calls[0].Result("r1"), calls[1].Result("r2"), question,
	}
	for name, test := range map[string]struct {
		edit agents.Edit
		want string
	}{
		"past the end":       {splicing(2, 9), "splices 2:9 in a view of 5"},
		"backwards":          {splicing(3, 2), "splices 3:2"},
		"negative":           {splicing(-1, 0), "splices -1:0"},
		"task dropped":       {splicing(0, 1), `"the task"`},
		"question dropped":   {splicing(4, 5), `"the question"`},
		"question rewritten": {splicing(4, 5, question.Rewrite("the")), `"the question"`},
		"call dropped":       {splicing(1, 2), `result of tool call "one" does not follow`},
		"one result dropped": {splicing(3, 4), `tool call "two" has no result`},
		"result twice":       {splicing(3, 3, calls[0].Result("again")), `result of tool call "one"`},
		"text among results": {splicing(3, 3, user("x")), `tool call "two" has no result`},
		"nil message":        {splicing(1, 1, nil), "nil"},
		"unknown role":       {splicing(1, 1, &llm.Message{Role: "robot"}), "no known role"},
		"a user's call":      {splicing(1, 1, &llm.Message{Role: llm.User, Calls: calls}), "tool calls"},
		"tool twice":         {agents.Edit{Tools: []llm.Tool{search}}, `"search"`},
		"bad memo":           {agents.Edit{Memo: func() {}}, "memo"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, test.edit.Once = range []bool{false, true} {
				a, h, s := start(t, history...)
				s.prepare, h.calls = once(test.edit), nil
				_, err := a.Reply(ctx, agents.Turn)
				if !errors.Is(err, agents.ErrStrategy) || !strings.Contains(err.Error(), test.want) {
					t.Errorf("got %v, want ErrStrategy with %q", err, test.want)
				}
				equal(t, "requests", len(h.calls), 0)
			}
		})
	}
}

func TestSwallowedModelErrorStillFails(t *testing.T) {
	a, h, s := start(t, user("q1"), assistant("a1"), user("q2"))
	h.err, h.calls = errors.New("down"), nil
	s.prepare = func(_ agents.Thread, m agents.Model) (agents.Edit, error) {
		for range 2 {
			_, _, _ = m.Complete(ctx, agents.Request{Purpose: agents.Summarize, Messages: []*llm.Message{user("x")}})
		}
		return splicing(0, 2), nil
	}
	if _, err := a.Reply(ctx, agents.Turn); !errors.Is(err, h.err) {
		t.Errorf("got %v, want the model's error", err)
	}
	equal(t, "requests", len(h.calls), 1)
	equal(t, "edits", len(h.edits()), 0)
}

func TestStrategysOwnCallIsValidated(t *testing.T) {
	for _, r := range []agents.Request{
		{Purpose: agents.Turn},
		{Purpose: agents.Summarize, Messages: []*llm.Message{llm.ToolCall{ID: "x"}.Result("orphan")}},
	} {
		a, h, s := start(t, user("q"))
		s.prepare = func(_ agents.Thread, m agents.Model) (agents.Edit, error) {
			_, _, err := m.Complete(ctx, r)
			return agents.Edit{}, err
		}
		_, err := a.Reply(ctx, agents.Turn)
		equal(t, "ErrStrategy", errors.Is(err, agents.ErrStrategy), true)
		equal(t, "requests", len(h.calls), 0)
	}
}

func TestStrategysErrorEndsTheReply(t *testing.T) {
	a, _, s := start(t, user("q"))
	broken := errors.New("broken")
	s.react = func(agents.Thread, agents.Model) (agents.Edit, error) { return agents.Edit{}, broken }
	_, err := a.Reply(ctx, agents.Turn)
	equal(t, "the error is passed on", errors.Is(err, broken), true)
}

func TestStepCapEndsAnAgentThatNeverAnswers(t *testing.T) {
	a, h, _ := start(t, user("q"))
	sameIDs := llm.Reply{Calls: []llm.ToolCall{{ID: "0", Name: "search"}, {ID: "0", Name: "search"}}}
	h.replies = slices.Repeat([]llm.Reply{sameIDs}, 9)
	_, err := a.Reply(ctx, agents.Turn)
	equal(t, "the error", err, agents.ErrMaxSteps)
	equal(t, "requests", len(h.calls), 3)
	equal(t, "calls answered by the harness", strings.Count(h.shown(), "not available"), 4)
	equal(t, "the request is portable", mock.Check(llm.Request{Messages: h.calls[2].Prompt.Messages()}), nil)
}

func TestStepCapEndsAStrategyThatAlwaysAsksAgain(t *testing.T) {
	a, h, s := start(t, user("q"))
	s.react = func(agents.Thread, agents.Model) (agents.Edit, error) { return agents.Edit{Again: true}, nil }
	_, err := a.Reply(ctx, agents.Turn)
	equal(t, "the error", err, agents.ErrMaxSteps)
	equal(t, "requests", len(h.calls), 3)
}

func TestRegenerateUndoesTheReplyAndItsEdits(t *testing.T) {
	a, h, s := start(t, user("q1"), assistant("a1"), user("q2"))
	edit := splicing(0, 2)
	edit.Memo = 7
	s.prepare = once(edit)
	h.replies = []llm.Reply{{Calls: []llm.ToolCall{{Name: "search"}}}}
	reply(t, a)
	a.Discard(false)
	s.prepare = func(th agents.Thread, _ agents.Model) (agents.Edit, error) {
		equal(t, "the log", len(th.Log), 3)
		equal(t, "the memo", string(th.Memo), "")
		return agents.Edit{}, nil
	}
	reply(t, a)
	equal(t, "the request", h.shown(), "S|q1|a1|q2")
	equal(t, "Discards", h.calls[len(h.calls)-1].Discards, 1)
}

func TestRegenerateKeepsScriptedResultsAndRetryDoesNot(t *testing.T) {
	call, question := llm.ToolCall{ID: "one", Name: "search"}, user("q2")
	a, h, _ := start(t, user("q1"), assistant("a1"), question, &llm.Message{Role: llm.Assistant, Calls: []llm.ToolCall{call}}, call.Result("r"), assistant("a2"))
	a.Discard(false)
	reply(t, a)
	equal(t, "regenerated", h.shown(), "S|q1|a1|q2||r")
	for range 2 {
		a.Discard(true)
		hear(t, a, question)
		reply(t, a)
		equal(t, "retried", h.shown(), "S|q1|a1|q2")
	}
}

func TestForksDoNotShareWhatTheyAdd(t *testing.T) {
	for turns := range 6 { // whatever spare capacity the slices have
		a, h, _ := start(t)
		want := "S|"
		for range turns {
			hear(t, a, user("q"), assistant("a"))
			want += "q|a|"
		}
		events := len(h.events)
		hosts := []*host{{}, {}, h}
		threads := []*agents.Agent{a.Fork(hosts[0]), a.Fork(hosts[1]), a}
		questions := []string{"first", "second", "main"}
		for i, thread := range threads {
			equal(t, "the main thread's events", len(h.events), events)
			hear(t, thread, user(questions[i]))
		}
		for i, thread := range threads {
			reply(t, thread)
			equal(t, "the request", hosts[i].shown(), want+questions[i])
		}
	}
}

func TestEventsRebuildTheState(t *testing.T) {
	a, h, s := start(t, user("q1"), assistant("a1"), user("q2"))
	edit := splicing(0, 2)
	edit.Memo = 7
	s.prepare = once(edit)
	reply(t, a)
	hear(t, a, user("q3"), assistant("a3"))
	a.Discard(false)

	rebuilt, memo := &host{}, 0
	s.prepare = func(th agents.Thread, _ agents.Model) (agents.Edit, error) { return agents.Edit{}, th.ReadMemo(&memo) }
	reply(t, agents.New(config(s), rebuilt, h.events...))
	equal(t, "the request", rebuilt.shown(), "S|q2|Fine.|q3")
	equal(t, "the memo", memo, 7)
	equal(t, "Discards", rebuilt.calls[0].Discards, 1)
}

func TestCompactSendsNothingAndAllowsForRoom(t *testing.T) {
	a, h, s := start(t, user("q"))
	var sizes []int
	s.prepare = func(th agents.Thread, _ agents.Model) (agents.Edit, error) {
		equal(t, "the reason", th.Reason, agents.BeforeProbes)
		sizes = append(sizes, th.Size(agents.Edit{}))
		return agents.Edit{}, nil
	}
	equal(t, "the errors", errors.Join(a.Compact(ctx, agents.BeforeProbes, 0), a.Compact(ctx, agents.BeforeProbes, 40)), nil)
	equal(t, "the room", sizes[1]-sizes[0], 40)
	equal(t, "requests", len(h.calls), 0)
}

func TestBecomeTouchesOnlyWhatDiffers(t *testing.T) {
	a, b, c, x := user("a"), user("b"), user("c"), user("x")
	from := []*llm.Message{a, b, c}
	equal(t, "splices for the same view", len(agents.Become(from, from, "")), 0)
	for _, test := range []struct {
		to         []*llm.Message
		start, end int
	}{
		{[]*llm.Message{a, x, c}, 1, 2}, {[]*llm.Message{b, c}, 0, 1}, {[]*llm.Message{a, b, c, c}, 3, 3}, {nil, 0, 3},
	} {
		splices := agents.Become(from, test.to, "")
		equal(t, "the range", [2]int{splices[0].Start, splices[0].End}, [2]int{test.start, test.end})
		equal(t, "the view is reached", slices.Equal(agents.Thread{View: from}.After(splices), test.to), true)
	}
}
