package runner

import (
	"slices"
	"sort"

	"ctxbench/agents"
	"ctxbench/agents/llm"
	"ctxbench/internal/evidence"
	"ctxbench/results/journal"
)

// losses holds, for each piece of evidence, the last edit that took a message
// with it out of the view. A fork's override those of its parent.
type losses struct {
	under *losses
	last  map[int]journal.Loss
}

func (l *losses) of(piece int) *journal.Loss {
	if l == nil {
		return nil
	}
	if loss, ok := l.last[piece]; ok {
		return &loss
	}
	return l.under.of(piece)
}

// noteLosses follows an edit. One that holds for a single request is made anew
// for each, so what it hides was lost when it was first hidden.
func (h *host) noteLosses(e agents.Edited) {
	removes := e.Removes()
	for i, s := range e.Splices {
		var holders []holder
		if e.Once && i == 0 { // the next request hides most of these messages again
			holders = h.scanned.holders(h.finder, e.Views[0], s.Start, s.End)
		} else {
			holders = appendHolders(nil, h.finder, e.Replaced(i), 0)
		}
		for _, held := range holders {
			if !removes(held.message) {
				continue
			}
			for _, piece := range held.pieces {
				if e.Once {
					h.hiding = append(h.hiding, piece)
				}
				if _, hidden := slices.BinarySearch(h.hidden, piece); e.Once && hidden {
					continue
				}
				if h.losses.last == nil {
					h.losses.last = map[int]journal.Loss{}
				}
				h.losses.last[piece] = journal.Loss{Step: h.thread.Step, Branch: h.thread.Branch, Why: s.Why}
			}
		}
	}
}

// A holder is a message that holds evidence.
type holder struct {
	message *llm.Message
	index   int
	pieces  []int
}

// appendHolders appends those among the messages from start on.
func appendHolders(holders []holder, f *evidence.Finder, messages []*llm.Message, start int) []holder {
	for i := start; i < len(messages); i++ {
		if pieces := f.In(messages[i]); len(pieces) > 0 {
			holders = append(holders, holder{messages[i], i, pieces})
		}
	}
	return holders
}

// A scannedView is the first messages of a view, and the holders among them. Copies are independent.
type scannedView struct {
	messages []*llm.Message
	found    []holder
}

// holders returns those in view[start:end]. It scans only the messages that it has not seen at their places.
func (s *scannedView) holders(f *evidence.Finder, view []*llm.Message, start, end int) []holder {
	before := func(index int) int {
		return sort.Search(len(s.found), func(i int) bool { return s.found[i].index >= index })
	}
	if same := agents.CommonPrefix(s.messages, view); same < end {
		s.messages, s.found = view[:end], appendHolders(slices.Clip(s.found[:before(same)]), f, view[:end], same)
	}
	return s.found[before(start):before(end)]
}
