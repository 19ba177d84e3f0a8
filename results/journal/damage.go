package journal

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/segmentio/encoding/json"

	"ctxbench/agents/llm"
)

// Records are numbered by their position, so none after a damaged line can be trusted to refer to the
// right text. A paid call therefore carries a copy of its reply, and can be salvaged on its own.

// A Reply is a paid call's copy of its reply.
type Reply struct {
	Content   string         `json:"content,omitempty"`
	Calls     []llm.ToolCall `json:"calls,omitempty"`
	Reasoning *llm.Reasoning `json:"reasoning,omitempty"`
	Phase     string         `json:"phase,omitempty"`
	Vectors   []string       `json:"vectors,omitempty"` // see CopyOfVectors
}

// SalvagedReply returns the message or the vectors of one of File.Salvaged.
func (c *Call) SalvagedReply() (*llm.Message, [][]float32) {
	if r := c.Copy; r.Vectors == nil {
		return &llm.Message{Role: llm.Assistant, Content: r.Content, Calls: r.Calls, Reasoning: r.Reasoning, Phase: r.Phase}, nil
	}
	return nil, c.found
}

// A DamageError is a line of a journal that cannot be read.
type DamageError struct {
	Name string
	Line int
}

func (e *DamageError) Error() string { return fmt.Sprintf("%s is damaged at line %d", e.Name, e.Line) }

// damagedSuffix ends the name of the file that keeps what was cut from a damaged journal.
const damagedSuffix = ".damaged"

// Read reads a file. A last line that was cut short is left out. Any other damage is a *DamageError.
func Read(path string) (*File, error) {
	f, err := ReadPartial(path)
	if err == nil && f.Damage != nil {
		return nil, f.Damage
	}
	return f, err
}

// ReadPartial is Read for a caller that keeps what it can of a damaged file. It reads up to the damage:
// the episodes that it cuts short are errors, and the paid calls after it are Salvaged.
// A compressed file has none, and its damage begins with the chunk that holds it.
func ReadPartial(path string) (*File, error) {
	path = Stored(path)
	f, err := readLog(fileSource(path), nil)
	var after remains
	if damage, ok := errors.AsType[*DamageError](err); ok {
		f.markDamaged(damage)
		if err = nil; !isCompressed(path) {
			after, err = readRemains(path, f.whole)
		}
	}
	if err != nil {
		return nil, err
	}
	earlier, err := readRemains(plainName(path)+damagedSuffix, 0)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	findVectors(slices.Concat(after.calls, earlier.calls), f.lines, after.lines, earlier.lines)
	f.salvage(after.calls)
	f.salvage(earlier.calls)
	f.Unsalvaged = slices.DeleteFunc(after.calls, func(c *Call) bool { return c.Copy != nil || c.Reused })
	return f, nil
}

func (f *File) markDamaged(damage *DamageError) {
	f.Damage = damage
	clear(f.inFlight) // their outcomes follow the damage
	for _, e := range f.Attempts {
		if e.End.Error == Stopped {
			e.End.Error = fmt.Sprintf("its journal is damaged at line %d", damage.Line)
		}
	}
}

// remains are the records after some damage that hold without their numbers.
type remains struct {
	calls []*Call // the usable ones, the last of each key
	lines []string
}

func readRemains(path string, offset int64) (left remains, err error) {
	in, err := os.Open(path)
	if err != nil {
		return left, err
	}
	defer in.Close()
	calls := map[string]*Call{}
	for lines := bufio.NewReader(readFrom(in, offset)); err == nil; {
		var line []byte
		var r record
		switch line, err = lines.ReadBytes('\n'); {
		case !isSound(line) || json.Unmarshal(line, &r) != nil:
		case r.Line != nil:
			left.lines = append(left.lines, *r.Line)
		case r.Call != nil && r.Call.Usage != nil && r.Call.Usable() && !r.Call.Replayed:
			calls[r.Call.Key] = r.Call
		case r.Verdict != nil && calls[r.Verdict.Key] != nil:
			calls[r.Verdict.Key].Verdict = r.Verdict
		}
	}
	if !errors.Is(err, io.EOF) {
		return left, err
	}
	left.calls = slices.DeleteFunc(slices.Collect(maps.Values(calls)), func(c *Call) bool { return !c.Usable() })
	return left, nil
}

// salvage keeps the calls that have a copy of their reply, unless f has that reply or a usable one for the same request.
func (f *File) salvage(calls []*Call) {
	byKey := map[string][]*Call{}
	for _, c := range slices.Concat(f.calls, f.Salvaged) {
		byKey[c.Key] = append(byKey[c.Key], c)
	}
	for _, c := range calls {
		if c.Copy != nil && !slices.ContainsFunc(byKey[c.Key], func(own *Call) bool { return own.Usable() || reflect.DeepEqual(own.Copy, c.Copy) }) {
			f.Salvaged = append(f.Salvaged, c)
		}
	}
}

// Repair cuts a damaged file at its damage, so that Read accepts it. Its salvaged calls stay. A missing file is left so.
func Repair(path string) error {
	f, err := ReadPartial(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return f.repair(path)
}

// repair cuts the file that f was read from at its damage, if it has any. The rest of a plain file is kept beside it.
func (f *File) repair(path string) error {
	if f.Damage == nil {
		return nil
	}
	if path = Stored(path); !isCompressed(path) {
		if err := setAside(path, f.whole); err != nil {
			return err
		}
	}
	return cutAfter(path, f.whole)
}

func setAside(path string, offset int64) error {
	in, err := os.Open(path)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(path+damagedSuffix, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, io.MultiReader(strings.NewReader("\n"), readFrom(in, offset)))
	return cmp.Or(err, out.Sync(), out.Close())
}
