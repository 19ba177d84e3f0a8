package runner

import (
	"maps"
	"slices"
	"strings"

	"ctxbench/agents/llm"
	"ctxbench/internal/evidence"
	"ctxbench/results/journal"
	"ctxbench/scenarios"
)

// pieceOf returns a piece of the evidence of the probe at a step.
func pieceOf(p *scenarios.Probe, e scenarios.Evidence, step int) evidence.Piece {
	if e.Quote {
		return evidence.Quoted(e.Text, p.Expect)
	}
	if !e.Line {
		step = 0
	}
	return evidence.Piece{Text: e.Text, Check: step, Passage: e.Passage}
}

func newFinder(s *scenarios.Scenario) *evidence.Finder {
	var pieces []evidence.Piece
	script := make(evidence.Script, len(s.Steps))
	for i, step := range s.Steps {
		if script[i] = step.Messages; step.Probe != nil {
			for _, e := range step.Probe.Evidence {
				pieces = append(pieces, pieceOf(step.Probe, e, i))
			}
		}
	}
	return evidence.NewFinder(pieces, script)
}

// inspect checks a probe's evidence against the main thread's last request.
func (h *host) inspect(p *scenarios.Probe) {
	h.searched = false // no search was for this
	answer := h.trace(p, nil)
	if answer.Kept {
		answer.Cause = journal.Correct
	}
	h.thread.Write(journal.Event{Answer: &answer})
}

// trace checks a probe's evidence against its last request, and returns the
// answer's record with the cause that it has if it is wrong.
func (h *host) trace(p *scenarios.Probe, question *llm.Message) journal.Answer {
	if len(p.CheckedEvidence()) == 0 {
		return journal.Answer{Cause: journal.Unknown}
	}
	a := journal.Answer{Cause: journal.Misread, Kept: true}
	request := h.lastRequest(question)
	visible, unverified, missed := h.visible(request), true, false
	surest := []journal.Cause{journal.Misread, journal.NotRetrieved, journal.Rewritten, journal.Dropped}
	kept := 0
	for i, e := range p.Evidence {
		piece := h.finder.Number(pieceOf(p, e, h.thread.Step))
		if visible[piece] {
			kept++
			continue
		}
		cause, loss := journal.Dropped, h.losses.of(piece)
		if h.unseen(piece) {
			cause, loss = journal.NotRetrieved, nil
		} else if h.finder.DrawnFrom(h.last.View, llm.Summary, piece) || len(h.finder.Remains(request, piece)) > 0 {
			cause = journal.Rewritten
		}
		if slices.Index(surest, cause) > slices.Index(surest, a.Cause) { // the surer loss is the one to name
			if a.Cause, a.Loss = cause, loss; loss != nil {
				loss.Evidence = i
			}
		}
		// A model that read the right archive may have recalled a quotation in its own words.
		sought := h.searched && !h.unseen(piece) && (loss == nil || loss.Step <= h.searchedAt)
		missed = missed || sought && (!e.Quote || !h.finder.DrawnFrom(h.last.View, llm.Recalled, piece))
		names := func(m *llm.Message) bool { return m.Kind == llm.Summary && strings.Contains(m.Content, e.Text) }
		reworded := e.Quote || e.Line && slices.ContainsFunc(h.last.View, names)
		a.Kept, unverified = false, unverified && reworded && cause == journal.Rewritten
	}
	share := float64(kept) / float64(len(p.Evidence))
	a.Unverified, a.Share = !a.Kept && unverified, &share
	if missed {
		a.Cause = journal.NotRetrieved
	}
	return a
}

// unseen reports whether no tool has shown a task's agent a piece. Its own guess at one is no evidence.
func (h *host) unseen(piece int) bool { return h.toolSession != nil && !h.toolSession.shown[piece] }

// doubt adds to an answer what a judge would need to settle its unverified evidence, and an estimate of the verdict.
func (h *host) doubt(a *journal.Answer, p *scenarios.Probe, question *llm.Message) {
	request := h.lastRequest(question)
	visible, pieces := h.visible(request), map[int]bool{}
	var remains, sources []*llm.Message
	a.Doubt = &journal.Doubt{}
	for i, e := range p.Evidence {
		piece := h.finder.Number(pieceOf(p, e, h.thread.Step))
		if pieces[piece] = true; !visible[piece] {
			a.Doubt.Evidence = append(a.Doubt.Evidence, i)
			remains = append(remains, h.finder.Remains(request, piece)...)
		}
	}
	for _, m := range h.last.View {
		if m.Kind == llm.Summary || m.Kind == llm.Recalled || slices.Contains(remains, m) {
			a.Doubt.Summaries, sources = append(a.Doubt.Summaries, h.thread.Message(m)), append(sources, m)
		} else if slices.ContainsFunc(h.finder.In(m), func(piece int) bool { return pieces[piece] }) && !slices.Contains(request.Own, m) {
			sources = append(sources, m)
		}
	}
	if len(p.Expect) > 0 && !p.Rubric() {
		a.HasAnswer = new(slices.ContainsFunc(p.Expect, func(answer string) bool { return evidence.HasAnswer(sources, p.Question, answer) }))
	}
}

// lastRequest returns the last request, in which the scenario's own system prompt counts as a message.
func (h *host) lastRequest(question *llm.Message) evidence.Request {
	return evidence.Request{
		System: h.last.Prompt.System, FirstSystem: h.boilerplate,
		View: append(slices.Clip(h.last.View), &llm.Message{Role: llm.System, Content: h.scenario.System}), Own: append(slices.Clip(h.said), question),
	}
}

// visible returns the pieces in a request. In a task a piece counts only once a tool has shown it.
func (h *host) visible(r evidence.Request) map[int]bool {
	visible := h.finder.Visible(r)
	maps.DeleteFunc(visible, func(piece int, _ bool) bool { return h.unseen(piece) })
	return visible
}
