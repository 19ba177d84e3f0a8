package journal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"ctxbench/agents/llm"
	"ctxbench/internal/plainjson"
)

// A Writer appends to one scenario's file. It is safe for concurrent use.
// After a write fails it writes nothing more, and Flush reports the failure.
type Writer struct {
	mu       sync.Mutex
	log      Log
	forMerge bool         // it will be merged into a journal
	buffer   bytes.Buffer // whole lines
	encoder  *json.Encoder
	err      error
	counter  *llm.Counter

	version       int  // of the file
	irreplaceable bool // some event is

	// These keep no text in memory, so that an episode's is freed when it ends.
	lines    map[digest]int
	known    identities     // a view's messages, by identity
	rendered map[digest]int // a request's messages, by content
	toolsets map[string]int

	count   count
	scratch []byte
}

// count is how many records of each kind the file holds.
type count struct{ lines, messages, toolsets, calls, episodes int }

func toolsKey(tools []llm.Tool) string {
	var key strings.Builder
	for _, t := range tools {
		key.WriteString(t.Name + "\x00" + t.Description + "\x00" + string(t.Parameters) + "\x00")
	}
	return key.String()
}

// newWriter appends to what a log holds.
func newWriter(log Log, past *File, h Header, counter *llm.Counter) *Writer {
	w := &Writer{
		log: log, counter: counter, version: past.Version, irreplaceable: past.irreplaceable,
		lines: map[digest]int{}, known: identities{}, rendered: map[digest]int{}, toolsets: map[string]int{},
	}
	w.encoder = plainjson.NewEncoder(&w.buffer)
	if w.follow(past); past.whole == 0 {
		h.Version, w.version = Version, Version
		w.write(record{Header: &h})
	}
	return w
}

// follow continues the numbering of a file's records.
func (w *Writer) follow(f *File) {
	w.count = count{len(f.lines) - 1, len(f.messages) - 1, len(f.toolsets) - 1, len(f.calls) - 1, len(f.Attempts)}
	for id := 1; id < len(f.lines); id++ {
		w.lines[digestOf(f.lines[id])] = id
	}
	for id, tokens := range f.tokens {
		if tokens > 0 {
			w.rendered[w.contentOf(f.messages[id])] = id
		}
	}
	for id, set := range f.toolsets {
		w.toolsets[toolsKey(set.Tools)] = id
	}
}

// Flush hands what was written to the system, so that it outlives the process.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.drain(); w.err != nil {
		return fmt.Errorf("writing the journal: %w", w.err)
	}
	return nil
}

func (w *Writer) drain() {
	if w.err == nil && w.buffer.Len() > 0 {
		w.err = w.log.Append(w.buffer.Bytes())
		w.buffer.Reset()
	}
}

// Close flushes the log, and closes it.
func (w *Writer) Close() error { return cmp.Or(w.Flush(), w.log.Close()) }

// Finish is Close for a file that Open returned. It then compresses the file, unless it holds something irreplaceable.
func (w *Writer) Finish() error {
	log, isFile := w.log.(*fileLog)
	if !isFile || !w.compressible() {
		return w.Close()
	}
	err := w.Flush()
	if log.file != nil {
		err = cmp.Or(err, log.file.Close()) // only the compressed form needs a sync
	}
	if err != nil || isCompressed(Stored(log.path)) {
		return err
	}
	return compress(log.path)
}

func (w *Writer) compressible() bool { return w.version > 1 && !w.irreplaceable }

// Read reads back all that has been written. The messages of the result keep
// their numbers if they are written again.
func (w *Writer) Read() (*File, error) {
	if err := w.Flush(); err != nil {
		return nil, err
	}
	f, err := readLog(w.log, nil)
	if err != nil {
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for id, m := range f.messages {
		w.known.set(m, id)
	}
	return f, nil
}

func (w *Writer) write(r record) {
	w.irreplaceable = w.irreplaceable || r.irreplaceable()
	start := w.buffer.Len()
	if w.err = cmp.Or(w.err, w.encoder.Encode(&r)); w.err != nil {
		w.buffer.Reset()
		return
	}
	w.buffer.Truncate(w.buffer.Len() - len(plainEnd))
	w.buffer.Write(appendChecksum(w.buffer.AvailableBuffer(), w.buffer.Bytes()[start:]))
	if w.buffer.Len() >= 64<<10 {
		w.drain()
	}
}

// text stores a text's lines, and returns their numbers. In that list, -n stands for the n numbers after the one before it.
func (w *Writer) text(s string) []int {
	if s == "" {
		return []int{}
	}
	ids, last := make([]int, 0, strings.Count(s, "\n")+1), 0
	for line := range strings.SplitSeq(s, "\n") {
		id := w.line(line)
		switch end := len(ids) - 1; {
		case end < 0 || id != last+1 || w.version == 1:
			ids = append(ids, id)
		case ids[end] < 0:
			ids[end]--
		default:
			ids = append(ids, -1)
		}
		last = id
	}
	return ids
}

func (w *Writer) line(s string) int {
	key := digestOf(s)
	id, ok := w.lines[key]
	if !ok {
		w.count.lines++
		id = w.count.lines
		w.lines[key] = id
		w.write(record{Line: new(s)})
	}
	return id
}

func (w *Writer) store(m *llm.Message, tokens int) int {
	stored := message{
		Role: m.Role, Lines: w.text(m.Content), Name: m.Name, CallID: m.CallID,
		Kind: m.Kind, Date: m.Date, Instruction: w.text(m.Instruction), Images: m.Images, ImageSizes: m.ImageSizes, Phase: m.Phase, Tokens: tokens,
	}
	stored.JoinSizes = make([]int, 0, 3*len(m.Joins))
	for _, j := range m.Joins {
		stored.JoinSizes = append(stored.JoinSizes, j.Bytes, j.Tokens, j.Images)
	}
	if r := m.Reasoning; r != nil {
		stored.Reasoning = &reasoning{*r, w.text(r.Text), w.text(r.Data)}
		stored.Reasoning.Text, stored.Reasoning.Data = "", ""
	}
	for _, p := range m.Parts {
		stored.Parts = append(stored.Parts, messagePart{p.Type, w.text(p.Text)})
	}
	for _, call := range m.Calls {
		stored.Calls = append(stored.Calls, toolCall{call.ID, call.Name, w.text(call.Arguments), call.Extra})
	}
	for _, source := range m.From {
		stored.From = append(stored.From, w.identify(source))
	}
	w.write(record{Message: &stored})
	w.count.messages++
	return w.count.messages
}

// identify returns the number of a message of a view.
func (w *Writer) identify(m *llm.Message) int {
	id, ok := w.known.get(m)
	if !ok {
		id = w.store(m, 0)
		w.known.set(m, id)
	}
	return id
}

// intern returns the number of a rendered message.
func (w *Writer) intern(m *llm.Message) int {
	if m == nil {
		return 0
	}
	key := w.contentOf(m)
	id, ok := w.rendered[key]
	if !ok {
		id = w.store(m, w.counter.Rendered(m))
		w.rendered[key] = id
	}
	return id
}

func (w *Writer) internTools(tools []llm.Tool) int {
	if len(tools) == 0 {
		return 0
	}
	key := toolsKey(tools)
	if w.toolsets[key] == 0 {
		w.write(record{Toolset: &toolset{slices.Clone(tools), w.counter.Tools(tools)}})
		w.count.toolsets++
		w.toolsets[key] = w.count.toolsets
	}
	return w.toolsets[key]
}
