package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"ctxbench/agents"
	"ctxbench/agents/llm"
	"ctxbench/agents/llm/embedding"
	"ctxbench/results/journal"
)

// A host is the agents.Host of one thread: it sends its requests, journals its
// events, and follows where the evidence goes.
type host struct {
	*episode
	thread   *journal.Thread
	losses   *losses
	embedded *embedding.Cache

	place        string         // names the thread, whichever probes were chosen
	sent         map[string]int // how often each request has gone out here
	digest       digest
	sharedDigest digest // for the keys that leave out the arm

	boilerplate    *llm.Message // the first request's system message, which holds no evidence yet
	scanned        scannedView  // as far as Once edits have hidden it
	hiding, hidden []int        // pieces of evidence that a Once edit hides from the next request, and (sorted) from the last

	last       agents.Call    // the agent's newest request
	said       []*llm.Message // in a fork, the model's own replies
	searched   bool
	searchedAt int  // the step of the last search
	cutOff     bool // the agent's newest reply reached its cap
}

// fork returns the host of a fork at a probe's step.
func (h *host) fork(b journal.Branch, step int) *host {
	return &host{
		episode: h.episode, thread: h.thread.Fork(b, step), place: placeOf(b, h.scenario.Steps[step].Probe.ID),
		losses: &losses{under: h.losses}, boilerplate: h.boilerplate, scanned: h.scanned, hidden: h.hidden, embedded: h.forkVectors(b),
	}
}

func (h *host) Call(ctx context.Context, c agents.Call) (llm.Reply, error) {
	model := h.arm.Model
	switch c.Purpose {
	case agents.Turn, agents.Probe:
		slices.Sort(h.hiding)
		h.last, h.hidden, h.hiding = c, h.hiding, nil
		h.boilerplate = cmp.Or(h.boilerplate, c.Prompt.System, &llm.Message{})
	case llm.Embed:
		return h.embed(ctx, c, c.Embedding())
	case agents.Summarize, agents.Recall:
		model = h.arm.Summarizer
	case journal.Teach:
		model = h.plan.Teacher
	}
	record := journal.Call{Purpose: string(c.Purpose), Scripted: c.Scripted != nil}
	if model.Window > 0 && c.Prompt.Tokens > model.Window {
		err := fmt.Errorf("%w: %d tokens, and room for %d", llm.ErrOverflow, c.Prompt.Tokens, model.Window)
		record.Error, record.Overflow = err.Error(), true
		h.thread.Call(record, c.Prompt, nil)
		return llm.Reply{}, err
	}
	if record.Scripted {
		record.CompletionTokens, record.ReasoningLost = h.plan.Counter.Completion(c.Scripted), h.newlyLost(c)
		h.thread.Call(record, c.Prompt, nil)
		return llm.Reply{}, nil
	}
	g, given, err := h.prefix.take(c)
	reply := g.Reply
	switch {
	case err != nil:
	case g.Overflow != "":
		record.Given, record.Error, record.Overflow, err = true, g.Overflow, true, overflowed(g.Overflow)
		h.thread.Call(record, c.Prompt, nil)
	case given:
		said := reply.Message()
		record.Given, record.CutOff, record.CompletionTokens = true, reply.CutOff, h.plan.Counter.Completion(said)
		record.Refused = reply.Refused
		h.thread.Call(record, c.Prompt, said)
	default:
		reply, err = h.send(ctx, model, c)
	}
	if c.Purpose == agents.Turn {
		h.cutOff = reply.CutOff
	}
	return reply, err
}

func (h *host) Record(event agents.Event) {
	switch e := event.(type) {
	case agents.Said:
		h.said = append(h.said, e.Message)
	case agents.Edited:
		if e.Searched {
			h.searched, h.searchedAt = true, h.thread.Step
		}
		h.noteLosses(e)
		h.prefix.note(e)
	}
	h.thread.Write(encode(h.thread, event))
}
