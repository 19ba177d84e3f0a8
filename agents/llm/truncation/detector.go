// Package truncation detects whether a server read all of a prompt.
//
// Some servers drop part of a long prompt and answer as if nothing happened. Their count of its
// tokens comes from a tokenizer and a chat template that we do not know, so an unexpected count
// only makes a request suspect, and the sum of its parts' counts decides. Where a server has no
// usable count, the model is asked to repeat markers that were put in the prompt.
package truncation

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"ctxbench/agents/llm"
)

// ErrTruncated is a prompt of which the server read only a part.
var ErrTruncated = errors.New("silent truncation")

// A Method is how a request was judged.
type Method string

// The methods. They are stored in journals.
const (
	Expected  Method = ""          // its count or its size raised no doubt
	BySum     Method = "sum"       // its parts were counted
	ByMarker  Method = "marker"    // the server has no usable count
	Unchecked Method = "unchecked" // nor does the model repeat markers
)

// A Sender sends one of a check's requests, which has Messages, Tools, Tokens and MaxTokens set. It must not call Judge.
type Sender func(llm.Request) (llm.Reply, error)

// A Detector judges the requests to one model. It is safe for concurrent use.
type Detector struct {
	Counter *llm.Counter // the one that gave Request.Tokens
	// CountsOnly leaves a request Unchecked where markers would be needed.
	CountsOnly bool

	checking sync.Mutex // held during a check, whose result may decide the requests that wait
	mu       sync.Mutex // guards the rest
	counts   counts
	markers  markers
}

// ExpectToolTokens gives the size of the hidden prompt that the model's provider adds to a request with tools. Another
// server may add none under the same model's name, so this only saves checks, and never decides one.
func (d *Detector) ExpectToolTokens(n int) {
	d.update(func() { d.counts.toolTokens = n })
}

// Observe records the server's count of a baseline request, or of one that was found whole BySum.
func (d *Detector) Observe(r llm.Request, theirs int) {
	d.update(func() { d.counts.addWhole(r, theirs) })
}

// Restore records that an earlier process passed a request. Of one passed BySum, call Observe too.
func (d *Detector) Restore(how Method, ours, theirs int) {
	d.update(func() {
		switch how {
		case ByMarker:
			d.markers.inUse, d.markers.whole = true, max(d.markers.whole, ours)
		case Unchecked:
			d.markers.inUse, d.markers.useless = true, true
		default:
			d.counts.longest = max(d.counts.longest, theirs)
		}
	})
}

func (d *Detector) update(f func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f()
}

// Judge takes a request and the server's count of it, which is 0 if there is none. It returns
// nil, an error that wraps ErrTruncated, or the error of a failed check, which decides nothing.
func (d *Detector) Judge(r llm.Request, theirs int, send Sender) (Method, error) {
	if how, known, err := d.known(r, theirs); known {
		return how, err
	}
	d.checking.Lock()
	defer d.checking.Unlock()
	for {
		how, known, err := d.known(r, theirs)
		if known {
			return how, err
		}
		if how == ByMarker {
			err = d.checkMarkers(r, send)
		} else {
			known, err = d.checkCount(r, theirs, send)
		}
		switch {
		case err != nil && !errors.Is(err, ErrTruncated):
			return how, fmt.Errorf("checking that the server read the whole prompt: %w", err)
		case err != nil || known:
			return how, err
		}
	}
}

// known judges a request by what earlier ones showed. If that is not enough, it returns the method of the check.
func (d *Detector) known(r llm.Request, theirs int) (how Method, known bool, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if r.Tokens < minWindow/2 {
		d.counts.checkToolTokens(r, theirs)
	}
	switch m := d.markers; {
	case max(r.Tokens, theirs-min(len(r.Tools), 1)*d.counts.toolTokens) < minTokens:
		return Expected, true, nil
	case theirs > 0 && !m.inUse:
		if d.counts.pass(r, theirs) {
			return Expected, true, nil
		}
		if d.counts.knownCut(r, theirs) {
			return BySum, true, cutByCount(r, theirs)
		}
		return BySum, false, nil
	case r.Tokens < minMarked:
		return Expected, true, nil
	case m.useless || d.CountsOnly:
		return Unchecked, true, nil
	case r.Tokens <= m.whole:
		return ByMarker, true, nil
	case m.cut > 0 && margin*float64(r.Tokens) >= float64(m.cut):
		return ByMarker, true, cutByMarker(r)
	}
	return ByMarker, false, nil
}

// checkCount reports whether it decided the request. If not, it has learnt what lets Judge try again.
func (d *Detector) checkCount(r llm.Request, theirs int, send Sender) (decided bool, err error) {
	count := func(messages []*llm.Message, tools []llm.Tool) (int, error) {
		reply, err := send(llm.Request{Messages: messages, Tools: tools, Tokens: d.Counter.Request(messages, tools), MaxTokens: CountReply})
		if err == nil && (reply.Usage.Prompt == nil || *reply.Usage.Prompt <= 0) {
			err = errors.New("the server gave no count of prompt tokens")
		}
		if err != nil {
			return 0, err
		}
		return *reply.Usage.Prompt, nil
	}
	var calibrate bool
	var perMessage float64
	if d.update(func() {
		calibrate, perMessage = d.counts.needsTemplate(d.counts.sizeOf(r)), *cmp.Or(d.counts.perMessage, new(0.0))
	}); calibrate {
		n, err := count(Template(), nil)
		if err == nil {
			d.Observe(llm.Request{Messages: Template()}, n)
		}
		return false, err
	}
	found, err := sumOfParts(d.Counter, r, theirs, perMessage, count)
	if err != nil {
		return false, err
	}
	cut := found.stalled || fallsShort(theirs, found.lowerBound)
	if cut && !found.constant { // or else the count leaves out what the server has cached
		uncached, err := count(withNewStart(r.Messages), r.Tools)
		if err != nil {
			return false, err
		}
		found.constant = fallsShort(theirs+slack, float64(uncached))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case found.constant:
		d.markers.inUse = true
		return false, nil
	case cut:
		d.counts.addCut(r, theirs, found)
		return true, cutByCount(r, theirs)
	}
	d.counts.addWhole(r, theirs)
	return true, nil
}

func cutByCount(r llm.Request, theirs int) error {
	return fmt.Errorf("%w: the server read %d tokens of a prompt that has %d by our count", ErrTruncated, theirs, r.Tokens)
}
