package runner

import (
	"cmp"
	"context"
	"errors"
	"time"

	"ctxbench/agents"
	"ctxbench/agents/llm"
	"ctxbench/agents/llm/chat"
	"ctxbench/agents/llm/guard"
	"ctxbench/results"
	"ctxbench/results/journal"
)

// send gets a request's reply, from the journal if it was paid for already, and
// fails it if it cannot be used or the server cut the prompt.
func (h *host) send(ctx context.Context, model *Model, c agents.Call) (llm.Reply, error) {
	request := h.request(model, c)
	call, number, err := h.obtainShared(ctx, model, c, request)
	if failure := h.watch(ctx, model, c, request, call, err); failure != nil {
		if err == nil {
			h.thread.Write(journal.Event{Verdict: &journal.Verdict{Call: number, Key: call.record.Key, Empty: true, Error: failure.Error()}})
		}
		return llm.Reply{}, failure
	}
	return call.reply(), h.checkWhole(ctx, model, request, call, number)
}

func (p paidCall) reply() llm.Reply {
	if p.message == nil {
		return llm.Reply{}
	}
	r := p.message.Reply()
	r.CutOff, r.Refused, r.Usage = p.record.CutOff, p.record.Refused, *cmp.Or(p.record.Usage, &llm.Usage{})
	return r
}

func (h *host) request(model *Model, c agents.Call) llm.Request {
	messages, tokens := c.Prompt.Messages(), c.Prompt.Tokens
	for i, m := range messages {
		if m.Images > 0 { // a replay counts them, and does not have them to send
			bare := *m
			bare.Images, messages[i], tokens = 0, &bare, tokens-m.Images*llm.ImageTokens
		}
	}
	c.Intent.Purpose, c.Intent.ReplyCap = c.Purpose, cmp.Or(c.MaxTokens, model.ReplyTokens)
	r := llm.Request{
		Messages: messages, Tools: c.Prompt.Tools, Tokens: tokens, Intent: c.Intent, Library: c.Library,
		MaxTokens: c.Intent.ReplyCap, Temperature: model.Temperature,
		Seed: seedOf(h.plan.Seed, h.origin, h.trial, c.Discards),
	}
	if c.Purpose == journal.Judge { // the same answer gets the same request in every episode
		r.Temperature, r.Seed = new(0.0), seedOf(h.plan.Seed, h.origin, 0, 0)
	}
	return r.WithReasoningTokens(model.ReasoningTokens, model.Window)
}

// obtain replays the call that has a key, or else makes it, and journals it
// before anything else can go wrong. It also returns its number in the journal.
func (h *host) obtain(ctx context.Context, model *Model, c agents.Call, r llm.Request, key string) (paidCall, int, error) {
	call, paid := h.paid[key]
	if paid {
		h.asked.Store(key, true)
	}
	if paid && call.answers(r) && h.reread(model, c, r, &call) && h.replayable(model, call) {
		number := h.journalCall(model, c, &call)
		return call, number, call.overflow()
	}
	if model.Paid && !paid && c.Purpose != journal.Check && c.Purpose != journal.Embed {
		h.warnIfDiverged()
	}
	if h.thread.Branch == journal.Grading { // no check first: a regrade calls no other model, and its first verdict shows as much
		return h.completeAsJudge(ctx, model, c, r, key)
	}
	if model.Preflight {
		if err := h.preflight(ctx); err != nil {
			return paidCall{}, 0, err
		}
	}
	if model.CacheMarks && !r.Embed && c.Purpose != journal.Check {
		r.Marks = h.marker.Marks(model.Name, c.Prompt, c.Purpose, h.thread.Branch != journal.Main)
	}
	if model.Paid {
		r.CacheKey = results.ShortHash([]any{h.arm.Name.Start(h.trial), h.origin})
	}
	return h.complete(ctx, model, c, r, key)
}

// complete sends a request, and journals the call unless the run ended before any attempt.
func (h *host) complete(ctx context.Context, model *Model, c agents.Call, r llm.Request, key string) (paidCall, int, error) {
	reply, err := model.Client.Complete(h.journalAttempts(ctx, model, r), r)
	if errors.Is(err, llm.ErrStop) {
		h.stop(err)
	}
	if err != nil && ctx.Err() != nil && reply.Attempts.Made == 0 {
		return paidCall{}, 0, err
	}
	reply.SendBack = h.bind(model, c, reply)
	call, err := h.recordOf(c, r, reply, err)
	call.record.Model, call.record.Key, call.record.MaxTokens = model.Name, key, r.MaxTokens
	number := h.journalCall(model, c, &call)
	return call, number, err
}

// journalCall completes a call's record and writes it. It returns the call's number in the journal.
func (h *host) journalCall(model *Model, c agents.Call, call *paidCall) int {
	if call.record.Copy = nil; model.Paid && !call.record.Replayed {
		call.record.Copy = call.copyOfReply()
	}
	if m := call.message; m != nil {
		if c.Purpose == agents.Summarize && c.Library == nil && !model.Mock { // a replayed reply too, which an older build may have taken for a summary
			call.record.Refused = call.record.Refused || c.RefusedBy(m.Content)
		}
		call.record.CompletionTokens = h.plan.Counter.Reply(llm.Reply{Content: m.Content, Calls: m.Calls, Reasoning: call.record.Reasoning})
	}
	call.record.Vectors, call.record.ReasoningLost = h.thread.Vectors(call.vectors), h.newlyLost(c)
	number := h.thread.Call(call.record, c.Prompt, call.message)
	h.check(h.journal.Flush())
	return number
}

func (p paidCall) copyOfReply() *journal.Reply {
	switch m := p.message; {
	case m != nil:
		return &journal.Reply{Content: m.Content, Calls: m.Calls, Reasoning: m.Reasoning, Phase: m.Phase}
	case len(p.vectors) > 0:
		return journal.CopyOfVectors(p.vectors)
	}
	return nil
}

// reread reads a stored reply by this build's rules, and reports whether it is still usable.
func (h *host) reread(model *Model, c agents.Call, r llm.Request, p *paidCall) bool {
	if !model.Paid || p.message == nil {
		return true
	}
	if answer, thinking := chat.SplitThinking(p.message.Content, p.record.CutOff); thinking != "" {
		p.message = &llm.Message{Role: llm.Assistant, Content: answer, Calls: p.message.Calls}
		p.record.Reasoning = llm.Paragraphs(p.record.Reasoning, thinking)
	}
	reply := p.reply()
	reply.Reasoning = p.record.Reasoning
	return h.checkReply(c, r, reply) == nil
}

// journalAttempts returns a context in which each attempt at a paid request is journalled before it is sent.
func (h *host) journalAttempts(ctx context.Context, model *Model, r llm.Request) context.Context {
	if !model.Paid {
		return ctx
	}
	return guard.BeforeEachAttempt(ctx, func() error {
		h.thread.Write(journal.Event{Sending: &journal.Sending{Model: model.Name, Tokens: r.Tokens, MaxTokens: r.MaxTokens}})
		err := h.journal.Flush()
		h.check(err)
		return err
	})
}

// recordOf returns the record of a model's reply or error.
func (h *host) recordOf(c agents.Call, r llm.Request, reply llm.Reply, err error) (paidCall, error) {
	a := reply.Attempts
	call := paidCall{record: journal.Call{
		Purpose: string(c.Purpose), Sent: true, Overflow: errors.Is(err, llm.ErrOverflow), Reasoning: reply.Reasoning, Unserved: reply.Unserved,
		LatencyMS: ms(a.Latency), QueuedMS: ms(a.Queued), WaitingMS: ms(a.Waiting), Retries: a.Retries, Wasted: a.Wasted, Lost: a.Lost,
	}}
	switch {
	case err != nil && reply.Usage.Prompt == nil:
	case r.Embed:
		call.vectors, call.record.Usage = reply.Vectors, &reply.Usage
	default:
		call.message = reply.Message()
		// A server may ignore a strategy's cap. Twice the cap allows for another tokenizer.
		call.record.CutOff = reply.CutOff || c.MaxTokens > 0 && h.plan.Counter.Completion(call.message) > 2*c.MaxTokens
		call.record.Usage, call.record.Refused = &reply.Usage, reply.Refused && c.Purpose == agents.Summarize
	}
	if err == nil {
		err = h.checkReply(c, r, reply)
	}
	if err != nil {
		call.record.Error = err.Error()
	}
	return call, err
}

func ms(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
