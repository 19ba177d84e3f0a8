package journal

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/segmentio/encoding/json" // several times as fast as the standard one, and every run reads all that it wrote

	"ctxbench/agents/llm"
)

// A File is one scenario's journal, read whole or by an Index.
type File struct {
	Header
	Attempts   []*Episode   // every start, in order; Attempts[n-1] is episode n
	Damage     *DamageError // nil unless ReadPartial could read only a part
	Salvaged   []*Call      // paid calls from after some damage; only their own fields hold
	Unsalvaged []*Call      // those after Damage that have no copy of their reply

	// Each of these is indexed by number, so its first element is empty.
	lines    []string
	messages []*llm.Message
	tokens   []int
	toolsets []toolset
	calls    []*Call // nil for those of the episodes that an Index left out

	prefixes int                  // how many there are
	inFlight map[[3]int][]Sending // by episode, step and branch
	answers  map[[2]int]*Answer   // by episode and step
	whole    int64                // the bytes of its whole lines

	irreplaceable bool // some event is

	stored []storedMessage // while an Index reads it, to build messages from

	// While it is read, so that messages with the same lines share one string:
	texts   map[string]string
	scratch []byte
	joining []string
}

// An Episode is one attempt at an episode.
type Episode struct {
	Start
	Build string // identifies the program that played it
	// Events are ordered by step, and within a step main thread first. So their
	// order does not depend on how forks were scheduled.
	Events []Event
	// Judging is the calls that graded its answers, by step. They are not among Events.
	Judging []Event
	End     End
}

// Stopped is the error of an episode that has no end in its file.
const Stopped = "the run was stopped"

func newFile() *File {
	return &File{
		lines: []string{""}, messages: []*llm.Message{nil}, tokens: []int{0},
		toolsets: []toolset{{}}, calls: []*Call{{}}, inFlight: map[[3]int][]Sending{},
		answers: map[[2]int]*Answer{}, texts: map[string]string{},
	}
}

// readLog shows each valid record to seen, unless that is nil, before a later one can change it.
// With a *DamageError it also returns what came before the damage.
func readLog(log Source, seen func(record)) (*File, error) {
	f := newFile()
	defer f.finishReading()
	var r record
	err := f.readLines(log, func(line []byte) error {
		r = record{}
		err := f.add(line, &r)
		if err == nil && seen != nil {
			seen(r)
		}
		return err
	})
	if _, damaged := errors.AsType[*DamageError](err); err != nil && !damaged {
		return nil, err
	}
	return f, err
}

// readLines gives each whole line to add, and counts the bytes of those that it accepts.
func (f *File) readLines(log Source, add func(line []byte) error) error {
	in, err := log.Open()
	if err != nil {
		return err
	}
	defer in.Close()
	lines := bufio.NewReaderSize(in, 64<<10)
	for n := 1; ; n++ {
		line, err := nextLine(lines)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && !isSound(line) {
			err = errDamaged
		} else if err == nil {
			err = add(line)
		}
		if errors.Is(err, errDamaged) {
			return &DamageError{nameOf(log), n}
		} else if err != nil {
			return fmt.Errorf("%s:%d: %w", nameOf(log), n, err)
		}
		f.whole += int64(len(line))
	}
}

// nextLine returns a line that holds until the next read.
func nextLine(in *bufio.Reader) ([]byte, error) {
	line, err := in.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, err
	}
	line = slices.Clone(line)
	rest, err := in.ReadBytes('\n')
	return append(line, rest...), err
}

func (f *File) finishReading() {
	f.texts, f.stored = nil, nil
	for _, e := range f.Attempts {
		slices.SortStableFunc(e.Events, byPlace)
		slices.SortStableFunc(e.Judging, byPlace)
	}
}

func byPlace(a, b Event) int {
	return cmp.Or(cmp.Compare(a.Step, b.Step), cmp.Compare(a.Branch, b.Branch))
}

// Episode returns the last attempt at an episode, or nil.
func (f *File) Episode(s Start) *Episode {
	for _, e := range slices.Backward(f.Attempts) {
		if e.Start == s {
			return e
		}
	}
	return nil
}

// Calls yields every call of every attempt.
func (f *File) Calls() iter.Seq2[*Episode, Event] {
	return func(yield func(*Episode, Event) bool) {
		for _, attempt := range f.Attempts {
			for _, events := range [][]Event{attempt.Events, attempt.Judging} {
				for _, e := range events {
					if e.Call != nil && !yield(attempt, e) {
						return
					}
				}
			}
		}
	}
}

// InFlight returns the attempts that were sent, and have no recorded outcome.
func (f *File) InFlight() []Sending { return slices.Concat(slices.Collect(maps.Values(f.inFlight))...) }

// Message returns a message by its number. Number 0 is nil.
func (f *File) Message(id int) *llm.Message { return f.messages[id] }

// Tokens returns the count of a request's message, by its number. It is 0 for a message of a view.
func (f *File) Tokens(id int) int { return f.tokens[id] }

// Messages returns messages by their numbers.
func (f *File) Messages(ids []int) []*llm.Message {
	var messages []*llm.Message
	for _, id := range ids {
		messages = append(messages, f.messages[id])
	}
	return messages
}

// Tools returns the tools that a request offered.
func (f *File) Tools(r Request) []llm.Tool { return f.toolsets[r.Tools].Tools }

var errDamaged = errors.New("a record cannot be read, or refers to one that is missing")

func (f *File) add(line []byte, r *record) error {
	if json.Unmarshal(line, r) != nil || (r.Header != nil) != (f.whole == 0) {
		return errDamaged
	}
	switch {
	case r.Header != nil:
		if f.Header = *r.Header; f.Version < 1 || f.Version > Version {
			return fmt.Errorf("this journal has format %d and this bench reads %d; use a newer bench", f.Version, Version)
		}
	case r.Line != nil:
		f.lines = append(f.lines, *r.Line)
	case r.Toolset != nil:
		f.toolsets = append(f.toolsets, *r.Toolset)
	case r.Message != nil:
		return f.addMessage(r.Message)
	case r.Start != nil:
		f.Attempts = append(f.Attempts, &Episode{Start: r.Start.Start, Build: r.Start.Build, End: End{Status: Error, Error: Stopped}})
	default:
		return f.addEvent(r.Event)
	}
	return nil
}

func (f *File) addMessage(m *message) error {
	read, ok := f.build(m)
	if !ok {
		return errDamaged
	}
	f.messages, f.tokens = append(f.messages, read), append(f.tokens, m.Tokens)
	return nil
}

// hasMessages reports whether messages exist. It builds those that an Index has put off.
func (f *File) hasMessages(ids ...int) bool {
	if !within(f.messages, ids...) {
		return false
	}
	for _, id := range ids {
		if id == 0 || f.messages[id] != nil {
			continue
		}
		m, ok := f.stored[id].decode(id)
		if !ok {
			return false
		}
		if f.messages[id], ok = f.build(m); !ok {
			return false
		}
		f.tokens[id] = m.Tokens
	}
	return true
}

// build returns a message with those that it was made from.
func (f *File) build(m *message) (*llm.Message, bool) {
	read, ok := f.join(m)
	if !ok || !f.hasMessages(m.From...) {
		return nil, false
	}
	read.From = f.Messages(m.From)
	return read, true
}

// join returns a message with its texts, and reports whether it is sound.
func (f *File) join(m *message) (*llm.Message, bool) {
	whole := true
	text := func(ids []int) string {
		joined, ok := f.text(ids)
		whole = whole && ok
		return joined
	}
	read := &llm.Message{
		Role: m.Role, Content: text(m.Lines), Name: m.Name, CallID: m.CallID,
		Kind: m.Kind, Date: m.Date, Instruction: text(m.Instruction), Images: m.Images, ImageSizes: m.ImageSizes, Joins: m.Joins, Phase: m.Phase,
	}
	read.Joins = slices.Grow(read.Joins, len(m.JoinSizes)/3)
	for n := m.JoinSizes; len(n) >= 3; n = n[3:] {
		read.Joins = append(read.Joins, llm.Join{Bytes: n[0], Tokens: n[1], Images: n[2]})
	}
	if r := m.Reasoning; r != nil {
		read.Reasoning = new(r.Reasoning)
		read.Reasoning.Text, read.Reasoning.Data = text(r.TextLines), text(r.DataLines)
	}
	for _, p := range m.Parts {
		read.Parts = append(read.Parts, llm.Part{Type: p.Type, Text: text(p.Lines)})
	}
	for _, call := range m.Calls {
		read.Calls = append(read.Calls, llm.ToolCall{ID: call.ID, Name: call.Name, Arguments: text(call.Arguments), Extra: call.Extra})
	}
	return read, whole && read.Consistent()
}

// text is the reverse of Writer.text. It reports whether all the lines exist.
func (f *File) text(ids []int) (string, bool) {
	if len(ids) == 1 && within(f.lines, ids[0]) {
		return f.lines[ids[0]], true
	}
	key := f.scratch[:0]
	for _, id := range ids {
		key = binary.AppendVarint(key, int64(id))
	}
	f.scratch = key
	if text, known := f.texts[string(key)]; known {
		return text, true
	}
	lines, next := f.joining[:0], 0
	for _, id := range ids {
		from, to := id, id+1
		if id < 0 {
			from, to = next, next-id
		}
		if to <= from || to > len(f.lines) {
			return "", false
		}
		lines, next = append(lines, f.lines[from:to]...), to
	}
	text := strings.Join(lines, "\n")
	f.joining, f.texts[string(key)] = lines, text
	return text, true
}

func (f *File) addEvent(e Event) error {
	if !within(f.Attempts, e.Episode-1) || !f.hasMessages(e.Heard, e.Said) {
		return errDamaged
	}
	f.irreplaceable = f.irreplaceable || e.irreplaceable()
	episode := f.Attempts[e.Episode-1]
	thread := [3]int{e.Episode, e.Step, int(e.Branch)}
	switch {
	case e.Sending != nil:
		f.inFlight[thread] = append(f.inFlight[thread], *e.Sending)
		return nil
	case e.End != nil:
		episode.End = *e.End
		return nil
	case e.Edit != nil:
		if slices.ContainsFunc(e.Edit.Splices, func(s Splice) bool { return !f.hasMessages(s.With...) }) {
			return errDamaged
		}
	case e.Call != nil:
		if !f.hasMessages(e.Call.Reply) || !within(f.lines, e.Call.Vectors...) || !f.resolve(&e.Call.Request) {
			return errDamaged
		}
		f.calls = append(f.calls, e.Call)
		if e.Branch == Grading {
			episode.Judging = append(episode.Judging, e)
			f.clearInFlight(thread, e.Call)
			return nil
		}
		delete(f.inFlight, thread)
	case e.Use != nil:
		if e.Use.Result == 0 || !f.hasMessages(e.Use.Result) {
			return errDamaged
		}
	case e.Answer != nil:
		if d := e.Answer.Doubt; d != nil && (!f.hasMessages(d.Summaries...) || slices.Contains(d.Summaries, 0)) {
			return errDamaged
		}
		f.answers[[2]int{e.Episode, e.Step}] = e.Answer
	case e.Grade != nil:
		answer := f.answers[[2]int{e.Episode, e.Step}]
		if answer == nil {
			return errDamaged
		}
		*answer = answer.Regraded(*e.Grade)
		return nil
	case e.Verdict != nil:
		if !f.hasCall(e.Verdict.Call) {
			return errDamaged
		}
		f.calls[e.Verdict.Call].Verdict = e.Verdict
		return nil
	}
	episode.Events = append(episode.Events, e)
	return nil
}

// clearInFlight removes a call's own attempts from those in flight. A grading's thread
// outlives its process, so it may hold others that a crash left.
func (f *File) clearInFlight(thread [3]int, c *Call) {
	if sendings := f.inFlight[thread]; !c.Replayed && !c.Reused {
		f.inFlight[thread] = sendings[:max(0, len(sendings)-len(c.Retries)-1)]
	}
}

func (f *File) hasCall(id int) bool { return within(f.calls, id) && f.calls[id] != nil }

func within[T any](list []T, ids ...int) bool {
	return !slices.ContainsFunc(ids, func(id int) bool { return id < 0 || id >= len(list) })
}
