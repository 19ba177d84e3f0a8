package playback

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"ctxbench/agents/llm"
	"ctxbench/agents/llm/provider"
	"ctxbench/agents/llm/wire"
	"ctxbench/agents/proxy"
	"ctxbench/internal/atomicfile"
	"ctxbench/internal/plainjson"
)

// A Writer writes the file. It appends each call as it ends, so that the file can be replayed
// after a crash, and Close sorts it. It is safe for concurrent use.
type Writer struct {
	header  header
	counter *llm.Counter

	mu      sync.Mutex
	file    *os.File // nil once it is closed
	calls   []*written
	history *history
	masker  *masker
	counts  map[rivals]*wordCount
	steps   map[string]int // of each conversation
	openers map[string]int // how many conversations opened with each Inputs
	begun   int            // requests
}

// A written is an entry, and what Close needs to write it again.
type written struct {
	*entry
	words []word
	count *wordCount
}

// rivals identifies the calls that one request could be matched with.
type rivals struct {
	api     provider.API
	purpose llm.Purpose
	parent  string // its Inputs
}

// Create starts the file in a run folder.
func Create(dir string, s Settings) (*Writer, error) {
	counter, err := llm.CounterFor(s.Encoding)
	if err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(dir, FileName))
	if err != nil {
		return nil, err
	}
	w := &Writer{
		header: header{format, s}, counter: counter, file: file, history: newHistory(), masker: newMasker(),
		counts: map[rivals]*wordCount{}, steps: map[string]int{}, openers: map[string]int{},
	}
	if err := plainjson.NewEncoder(file).Encode(w.header); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return w, nil
}

// Wrap returns a Recorder that gives each call to w as well as to r.
func (w *Writer) Wrap(r proxy.Recorder) proxy.Recorder { return recorder{r, w} }

type recorder struct {
	proxy.Recorder
	writer *Writer
}

func (r recorder) Begin(request *proxy.Request) (proxy.Exchange, error) {
	r.writer.mu.Lock()
	r.writer.begun++
	order := r.writer.begun
	r.writer.mu.Unlock()
	inner, err := r.Recorder.Begin(request)
	if err != nil {
		return nil, err
	}
	return exchange{inner, r.writer, order}, nil
}

type exchange struct {
	proxy.Exchange
	writer *Writer
	order  int
}

func (x exchange) Called(c *proxy.Call) error {
	return errors.Join(x.Exchange.Called(c), x.writer.add(c, x.order))
}

func (w *Writer) add(c *proxy.Call, order int) error {
	if c.Parsed == nil || c.Purpose == llm.Preflight { // a replay has no server to test
		return nil
	}
	r := newRequest(c.Request, w.counter)
	e := &entry{API: r.API, Purpose: r.purpose, Request: r.fingerprint}

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		return os.ErrClosed
	}
	w.masker.learn(c, r)
	reply := e.setOutcome(c, r, w.masker.mask)
	next := w.place(e, r, order)
	if reply != nil {
		w.history.add(e, r, reply)
	}
	key := rivals{e.API, e.Purpose, cmp.Or(e.parent, &entry{}).Request.Inputs}
	if w.counts[key] == nil {
		w.counts[key] = &wordCount{}
	}
	call := &written{e, r.words(next), w.counts[key]}
	call.count.add(call.words)
	e.Request.Words = call.count.rarest(call.words)
	w.calls = append(w.calls, call)
	return plainjson.NewEncoder(w.file).Encode(e)
}

// setOutcome stores what came of a call. It returns the reply as the program got it, or nil.
func (e *entry) setOutcome(c *proxy.Call, r *request, mask func(string) string) (reply *llm.Message) {
	switch {
	case c.Failure != "":
	case r.API == wire.Embeddings:
		e.Vectors = storedVectors(r, c.Response)
	default:
		if e.Reply = storedReply(c.Response, mask); e.message() == nil || c.Message == nil {
			e.Reply = nil
			break
		}
		reply = c.Message.Message
		for _, call := range reply.Calls {
			if !r.offers(call.Name) {
				e.Unoffered = append(e.Unoffered, call.Name)
			}
		}
	}
	switch {
	case e.Reply != nil || len(e.Vectors) > 0:
		e.Usage = usageOf(c.Usage)
	case c.Overflow:
		e.Failure = overflow
	default:
		e.Failure = otherFailure
	}
	return reply
}

// place puts an entry in its conversation. It returns the index of the request's first new message.
func (w *Writer) place(e *entry, r *request, order int) int {
	parents, next := w.history.echoed(r)
	if parents == nil {
		parents = w.history.quoted(r)
		slices.Reverse(parents)
	}
	if parents == nil {
		w.openers[e.Request.Inputs]++
		e.Order, e.Conversation = order, fmt.Sprintf("%s-%d", e.Request.Inputs, w.openers[e.Request.Inputs])
	} else {
		// Preferring a reply that nothing has continued is what keeps identical conversations apart.
		e.parent = parents[max(0, slices.IndexFunc(parents, func(p *entry) bool { return p.Step == parents[0].Step && !p.continued() }))]
		e.parent.children = append(e.parent.children, e)
		e.After, e.Conversation = e.parent.Step, e.parent.Conversation
	}
	w.steps[e.Conversation]++
	e.Step = w.steps[e.Conversation]
	return next
}

func (e *entry) continued() bool {
	return slices.ContainsFunc(e.children, func(child *entry) bool { return child.Failure == "" })
}

// Close writes the file again: sorted, with the words that tell its requests apart best, and
// without any credential that only a later call revealed.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		return nil
	}
	path, err := w.file.Name(), w.file.Close()
	if w.file = nil; err != nil {
		return err
	}
	slices.SortFunc(w.calls, func(a, b *written) int { return cmp.Compare(a.Order, b.Order) })
	openings := 0
	for _, call := range w.calls {
		if call.parent == nil { // so that a step more in one conversation does not renumber the others
			openings++
			call.Order = openings
		}
	}
	slices.SortFunc(w.calls, func(a, b *written) int {
		return cmp.Or(cmp.Compare(a.Conversation, b.Conversation), cmp.Compare(a.Step, b.Step))
	})
	return atomicfile.Write(path, func(out io.Writer) error {
		encoder := plainjson.NewEncoder(out)
		err := encoder.Encode(w.header)
		for _, call := range w.calls {
			if call.Request.Words = call.count.rarest(call.words); call.Reply != nil {
				call.Reply = storedReply(call.Reply, w.masker.mask)
			}
			err = cmp.Or(err, encoder.Encode(call.entry))
		}
		return err
	})
}
