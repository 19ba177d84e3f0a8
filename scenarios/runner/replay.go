package runner

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"sync"
	"time"

	"ctxbench/agents/llm"
	"ctxbench/internal/plainjson"
	"ctxbench/results"
	"ctxbench/results/journal"
)

// An unfinished episode is played again from its start, and every request that
// has been answered before gets that answer. So nothing is paid for twice, and
// no answer is ever used for a request that has changed.

// key identifies a request and its position in an episode. No two trials share one.
func (h *host) key(model *Model, r llm.Request) string {
	return h.keyUnder(h.keyLabel(), h.arm.Name.Budget, &h.digest, model, r)
}

// keyUnder returns the key that a request has under a strategy's label and a budget.
func (h *host) keyUnder(label string, budget int, d *digest, model *Model, r llm.Request) string {
	temperature := -1.0
	if r.Temperature != nil {
		temperature = *r.Temperature
	}
	head := fmt.Appendf(nil, "%q %q %d %d %q %q %d %d %g", h.arm.Name.Model, label, budget, h.trial, h.place, model.Identity, r.Seed, r.MaxTokens, temperature)
	if model.Mock { // declarations are not in the request, and change only with the program
		head = append(head, h.arm.Program...)
	}
	for _, t := range r.Tools {
		head = appendTexts(head, "tool", t.Name, t.Description, string(t.Parameters))
	}
	if r.Library != nil {
		head, r.Messages = appendTexts(head, "library", plainjson.Text(r.Library)), withoutClock(r, time.Now())
	}
	key := hex.EncodeToString(d.sum(head, r.Messages)[:12])
	if h.sent == nil {
		h.sent = map[string]int{}
	}
	h.sent[key]++
	return fmt.Sprint(key, "-", h.sent[key])
}

// A digest hashes requests. Of one that extends the last, it reads only the new messages.
type digest struct {
	head     []byte
	messages []*llm.Message
	hash     hash.Hash
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (d *digest) sum(head []byte, messages []*llm.Message) []byte {
	done := len(d.messages)
	if !bytes.Equal(head, d.head) || done > len(messages) || !slices.EqualFunc(d.messages, messages[:done], sameMessage) {
		d.head, d.hash, done = head, sha256.New(), 0
		d.hash.Write(head)
	}
	scratch := buffers.Get().(*[]byte)
	defer buffers.Put(scratch)
	for _, m := range messages[done:] {
		buffer := appendTexts((*scratch)[:0], string(m.Role), m.Content, m.Name, m.CallID)
		for _, c := range m.Calls {
			buffer = appendTexts(buffer, "call", c.ID, c.Name, c.Arguments)
		}
		if m.Reasoning != nil {
			buffer = appendTexts(buffer, "reasoning", m.Reasoning.ID())
		}
		d.hash.Write(buffer)
		*scratch = buffer
	}
	d.messages = messages
	return d.hash.Sum(nil)
}

func sameMessage(a, b *llm.Message) bool {
	return a == b || a.Role == b.Role && a.Content == b.Content && a.Name == b.Name && a.CallID == b.CallID && slices.Equal(a.Calls, b.Calls) && a.Reasoning == b.Reasoning
}

func appendTexts(buffer []byte, texts ...string) []byte {
	for _, s := range texts {
		buffer = append(binary.AppendUvarint(buffer, uint64(len(s))), s...)
	}
	return buffer
}

// A paidCall is a call that need not be sent again.
type paidCall struct {
	record  journal.Call
	message *llm.Message
	vectors [][]float32
}

// paidCalls returns the usable calls of this run's journal, and of a reused run's.
func paidCalls(own, other *journal.File) map[string]paidCall {
	paid := map[string]paidCall{}
	for _, f := range []*journal.File{other, own} {
		for _, c := range f.Salvaged { // the journal's bill lacks it, so it is written again as a new call
			call := paidCall{record: *c}
			call.message, call.vectors = c.SalvagedReply()
			call.record.Replayed, call.record.Reused = false, c.Reused || f == other
			paid[c.Key] = call
		}
		for _, e := range f.Calls() {
			// An overflow cost nothing, and another run's server may have had another window.
			if c := *e.Call; c.Usable() || f == own && c.Overflow && c.Sent && c.Key != "" && c.Purpose != journal.Judge {
				if !c.Whole() {
					c.Verdict = nil
				}
				c.Replayed, c.Reused = f == own, c.Reused || f == other
				paid[c.Key] = paidCall{c, f.Message(c.Reply), f.Vectors(&c)}
			}
		}
	}
	return paid
}

// overflowed is a recorded overflow, in the server's words.
type overflowed string

func (o overflowed) Error() string { return string(o) }
func (overflowed) Unwrap() error   { return llm.ErrOverflow }

func (p paidCall) overflow() error {
	if p.record.Overflow {
		return overflowed(p.record.Error)
	}
	return nil
}

// Models returns the plan's models by name.
func (p *Plan) Models() map[string]*Model {
	models := map[string]*Model{}
	for _, arm := range p.Arms {
		models[arm.Model.Name], models[arm.Summarizer.Name] = arm.Model, arm.Summarizer
		if arm.Embedder != nil {
			models[arm.Embedder.Name] = arm.Embedder
		}
	}
	if p.Teacher != nil {
		models[p.Teacher.Name] = p.Teacher
	}
	if g := p.Grading; g != nil && g.Judge != nil {
		models[g.Judge.Name] = g.Judge
	}
	return models
}

// restore tells each model's meter and detector of the calls that a run has made.
func (p *Plan) restore(dir string, outline *results.Run) error {
	return restoreModels(p.Models(), dir, outline)
}

func restoreModels(models map[string]*Model, dir string, outline *results.Run) error {
	for _, loss := range outline.Losses {
		for name, lost := range loss.Calls {
			if model := models[name]; model != nil {
				model.Meter.ChargeFailed(lost.Bill, 0, 0, 0)
			}
		}
	}
	for n := range outline.Scenarios() {
		f, err := results.PartialJournal(dir, n)
		if err != nil {
			return err
		}
		for _, e := range f.Calls() {
			if model := models[e.Call.Model]; model != nil && !e.Call.Replayed && !e.Call.Reused {
				model.restore(e.Call)
				model.learn(f, e.Call)
			}
		}
		for _, c := range f.Salvaged {
			if model := models[c.Model]; model != nil && !c.Reused {
				model.restore(c)
			}
		}
		for _, s := range f.InFlight() {
			if model := models[s.Model]; model != nil {
				model.Meter.ChargeFailed(llm.Bill{}, 1, s.Tokens, s.MaxTokens)
			}
		}
	}
	return nil
}

func (m *Model) restore(c *journal.Call) {
	ours := c.Request.Tokens
	if c.Request.Tools > 0 {
		ours += m.Meter.ToolTokens
	}
	switch {
	case c.Usage == nil:
	case c.Preflight(): // it shows nothing of the server's tokenizer
		m.Meter.Charge(c.Usage.Bill(ours, c.CompletionTokens), 0)
	default:
		m.Meter.Charge(c.Usage.Bill(ours, c.CompletionTokens), ours)
	}
	m.Meter.ChargeFailed(c.Wasted, c.Lost, ours, c.MaxTokens)
}
