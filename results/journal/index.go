package journal

import (
	"bytes"
	"maps"
	"slices"

	"github.com/segmentio/encoding/json"

	"ctxbench/internal/secret"
)

// An Index reads a journal a few episodes at a time. It holds what they share: the lines, and the messages as they
// are stored. It reads only a sound file in the layout that a Writer gives it. After any error, Read says what is wrong.
type Index struct {
	log      Source
	shared   *File           // it has no messages or events
	messages []storedMessage // by number
	sizes    map[Start]int64 // the bytes of the events of all attempts
}

type storedMessage struct {
	record []byte
	lines  int // how many it can refer to
}

var lineStart, messageStart = []byte(`{"line":`), []byte(`{"message":`)

// ReadIndex reads what the episodes of a file share.
func ReadIndex(path string) (*Index, error) {
	f := newFile()
	x := &Index{log: fileSource(Stored(path)), shared: f, messages: []storedMessage{{}}, sizes: map[Start]int64{}}
	return x, f.readLines(x.log, func(line []byte) error {
		if episode, _ := peekEvent(line); episode > 0 && episode <= len(f.Attempts) {
			x.sizes[f.Attempts[episode-1].Start] += int64(len(line))
			return nil
		}
		if bytes.HasPrefix(line, messageStart) {
			x.messages = append(x.messages, storedMessage{slices.Clone(line), len(f.lines)})
			return nil
		}
		var r record
		if err := f.add(line, &r); err != nil {
			return err
		}
		if r.Message != nil || r.Episode != 0 || (r.Line != nil) != bytes.HasPrefix(line, lineStart) {
			return errDamaged
		}
		return nil
	})
}

// peekEvent returns the episode of an event's line, or 0 for another line, and whether the event is a call.
func peekEvent(line []byte) (episode int, isCall bool) {
	episode, line = cutNumber(line, `{"episode":`)
	_, line = cutNumber(line, `,"step":`)
	_, line = cutNumber(line, `,"branch":`)
	return episode, bytes.HasPrefix(line, []byte(`,"call":`))
}

// cutNumber returns the number after a prefix, and what follows it. Without the prefix, it cuts nothing.
func cutNumber(line []byte, prefix string) (n int, rest []byte) {
	rest, found := bytes.CutPrefix(line, []byte(prefix))
	for ; found && len(rest) > 0 && '0' <= rest[0] && rest[0] <= '9'; rest = rest[1:] {
		n = 10*n + int(rest[0]-'0')
	}
	return n, rest
}

// Split divides episodes into about n groups of the same size, in order. The file's other episodes form one more.
func (x *Index) Split(episodes []Start, n int) (groups [][]Start, others []Start) {
	var total, before int64
	left := maps.Clone(x.sizes)
	for _, s := range episodes {
		total += x.sizes[s]
		delete(left, s)
	}
	for _, s := range episodes {
		if groups == nil || x.sizes[s] > 0 && before*int64(n) >= total*int64(len(groups)) {
			groups = append(groups, nil)
		}
		groups[len(groups)-1], before = append(groups[len(groups)-1], s), before+x.sizes[s]
	}
	return groups, slices.Collect(maps.Keys(left))
}

// Read reads every attempt at some episodes. The other attempts are listed without their events or ends,
// and a message that only they refer to is nil.
func (x *Index) Read(episodes []Start) (*File, error) {
	f := newFile()
	defer f.finishReading()
	f.stored = x.messages
	kept := map[Start]bool{}
	for _, s := range episodes {
		kept[s] = true
	}
	var r record
	return f, f.readLines(x.log, func(line []byte) error {
		switch episode, isCall := peekEvent(line); {
		case f.whole >= x.shared.whole: // it was appended since
		case episode > 0 && episode <= len(f.Attempts) && !kept[f.Attempts[episode-1].Start]:
			if isCall {
				f.calls = append(f.calls, nil)
			}
		case bytes.HasPrefix(line, lineStart) && len(f.lines) < len(x.shared.lines):
			f.lines = slices.Clip(x.shared.lines[:len(f.lines)+1])
		case bytes.HasPrefix(line, messageStart) && len(f.messages) < len(x.messages):
			f.messages, f.tokens = append(f.messages, nil), append(f.tokens, 0)
		default:
			r = record{}
			return f.add(line, &r)
		}
		return nil
	})
}

// decode returns the message that has a number.
func (s storedMessage) decode(id int) (m *message, ok bool) {
	var r record
	if json.Unmarshal(s.record, &r) != nil || r.Message == nil {
		return nil, false
	}
	return r.Message, !slices.ContainsFunc(r.Message.From, func(from int) bool { return from < 0 || from >= id })
}

// Survey shows each group of episodes to use. If they are all of the file's, it has checked every record,
// and returns a masker that knows the same credentials as that of the whole File.
func (x *Index) Survey(groups [][]Start, use func(*File)) (*secret.Masker, error) {
	var withCredentials []string
	seen := map[digest]bool{}
	note := func(text *string) {
		if key := digestOf(*text); !seen[key] {
			if seen[key] = true; secret.Mask(*text) != *text {
				withCredentials = append(withCredentials, *text)
			}
		}
	}
	for id := 1; id < len(x.messages); id++ { // no event may refer to some of them
		alone := File{lines: x.shared.lines[:x.messages[id].lines], texts: map[string]string{}}
		stored, ok := x.messages[id].decode(id)
		if !ok {
			return nil, errDamaged
		}
		m, ok := alone.join(stored)
		if !ok {
			return nil, errDamaged
		}
		alone.messages = append(alone.messages, m)
		alone.eachText(note)
	}
	for _, group := range groups {
		f, err := x.Read(group)
		if err != nil {
			return nil, err
		}
		f.eachText(note)
		use(f)
	}
	return secret.NewMasker(slices.Values(withCredentials)), nil
}
