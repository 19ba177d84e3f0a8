package journal

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"ctxbench/agents/llm"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// finished appends an episode to the journal at path, in which a text is heard before some events.
func finished(t *testing.T, path, text string, events ...Event) {
	t.Helper()
	w, _, err := Open(path, Header{Scenario: "s"}, llm.DefaultCounter())
	must(t, err)
	thread := w.Start(Start{}, "")
	thread.Write(Event{Heard: thread.Message(&llm.Message{Role: llm.User, Content: text})})
	for _, e := range events {
		thread.Write(e)
	}
	must(t, w.Finish())
}

func heard(t *testing.T, path string) (texts []string) {
	t.Helper()
	f, err := ReadPartial(path)
	must(t, err)
	for _, e := range f.Attempts {
		if len(e.Events) > 0 {
			texts = append(texts, f.Message(e.Events[0].Heard).Content)
		}
	}
	return texts
}

func wantFiles(t *testing.T, path string, want ...string) {
	t.Helper()
	if got, _ := filepath.Glob(path + "*"); !slices.Equal(got, want) {
		t.Fatalf("the files are %v, want %v", got, want)
	}
}

func TestOnlyAJournalThatCostNothingIsCompressed(t *testing.T) {
	texts := []string{strings.Repeat("a\nb\nc\n", 50), "b\nc\n\nd\na\nb", "c"}
	for _, costly := range []Event{
		{Sending: &Sending{}}, {Use: &Use{Result: 1}}, {Call: &Call{Key: "k", Copy: &Reply{}}}, {Call: &Call{Sent: true}}, {Call: &Call{Key: "k", Reused: true}},
	} {
		path := filepath.Join(t.TempDir(), "0.jsonl")
		finished(t, path, texts[0], Event{Call: &Call{Sent: true, Key: "k"}})
		wantFiles(t, path, path+".zst")
		size := Size(path)
		finished(t, path, texts[1], costly)
		finished(t, path, texts[2])
		wantFiles(t, path, path)
		data, err := os.ReadFile(path)
		must(t, err)
		if got := heard(t, path); !slices.Equal(got, texts) || !strings.HasSuffix(string(data[:size]), `"key":"k"}}`+"\n") {
			t.Errorf("read %q; the first %d bytes of %s", got, size, data)
		}
	}
}

func TestThePlainFormCountsWhereBothExist(t *testing.T) {
	path := filepath.Join(t.TempDir(), "0.jsonl")
	finished(t, path, "a")
	old, err := os.ReadFile(path + ".zst")
	must(t, err)
	finished(t, path, "b", Event{Sending: &Sending{}})
	must(t, os.WriteFile(path+".zst", old, 0o600))
	finished(t, path+".zst", "c")
	if wantFiles(t, path, path); !slices.Equal(heard(t, path), []string{"a", "b", "c"}) {
		t.Errorf("read %q", heard(t, path))
	}
}

func TestADamagedCompressedJournalNeverGivesOtherText(t *testing.T) {
	path, text := filepath.Join(t.TempDir(), "0.jsonl"), "The code is 5433."
	finished(t, path, text)
	whole, err := os.ReadFile(path + ".zst")
	must(t, err)
	for i := range whole {
		flipped := slices.Clone(whole)
		flipped[i] ^= 1
		for _, data := range [][]byte{whole[:i], flipped} {
			must(t, os.WriteFile(path+".zst", data, 0o600))
			f, err := ReadPartial(path)
			if err != nil {
				t.Fatalf("byte %d: %v", i, err)
			}
			if got := heard(t, path); f.Damage == nil && !slices.Equal(got, []string{text}) || got != nil && !slices.Equal(got, []string{text}) {
				t.Fatalf("byte %d of %d: read %q, with damage %v", i, len(data), got, f.Damage)
			}
		}
	}
	must(t, os.WriteFile(path+".zst", whole[:len(whole)/2], 0o600))
	if finished(t, path, "again"); !slices.Equal(heard(t, path), []string{"again"}) {
		t.Errorf("read %q", heard(t, path))
	}
}

// long writes a compressed journal of many chunks, and returns what its episodes heard.
func long(t *testing.T, path string) (texts []string) {
	t.Helper()
	w, _, err := Open(path, Header{Scenario: "s"}, llm.DefaultCounter())
	must(t, err)
	for i := range 4000 {
		texts = append(texts, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, i))))
		thread := w.Start(Start{Trial: i}, "")
		thread.Write(Event{Heard: thread.Message(&llm.Message{Role: llm.User, Content: texts[i]})})
	}
	must(t, w.Finish())
	return texts
}

func TestNoChangedBitOfAPlainJournalChangesWhatIsRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "0.jsonl")
	paid := &Call{Sent: true, Key: "k", Request: Request{Tokens: 4629}, Usage: &llm.Usage{}, Copy: &Reply{Content: "It is 5433."}}
	finished(t, path, "The code is 5433.", Event{Call: paid}, Event{End: &End{Status: OK}})
	whole, err := os.ReadFile(path)
	must(t, err)
	want, err := Read(path)
	must(t, err)
	salvaged := 0
	for bit := range 8 * (len(whole) - 1) { // without its newline, the last line counts as torn
		flipped := slices.Clone(whole)
		flipped[bit/8] ^= 1 << (bit % 8)
		must(t, os.WriteFile(path, flipped, 0o600))
		f, err := ReadPartial(path)
		must(t, err)
		if f.Damage == nil && !reflect.DeepEqual(f, want) {
			t.Fatalf("unnoticed: %s", flipped)
		}
		for _, c := range f.Salvaged {
			if salvaged++; !reflect.DeepEqual(c, paid) {
				t.Fatalf("salvaged %+v from %s", c, flipped)
			}
		}
	}
	if salvaged == 0 {
		t.Error("no call was salvaged")
	}
}

func TestACompressedJournalIsReadUpToItsDamage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "0.jsonl")
	texts := long(t, path)
	whole, err := os.ReadFile(path + ".zst")
	must(t, err)
	for tenths := 1; tenths < 10; tenths++ {
		at := len(whole) * tenths / 10
		for _, data := range [][]byte{whole[:at], slices.Concat(whole[:at], make([]byte, 8), whole[at+8:])} {
			must(t, os.RemoveAll(path))
			must(t, os.WriteFile(path+".zst", data, 0o600))
			if _, err := Read(path); !errors.As(err, new(*DamageError)) {
				t.Fatalf("damage at %d tenths gave %v", tenths, err)
			}
			must(t, Repair(path))
			if got := heard(t, path); len(got) < len(texts)*(tenths-1)/10 || !slices.Equal(got, texts[:len(got)]) {
				t.Errorf("damage at %d tenths left %d texts of %d, or others", tenths, len(got), len(texts))
			}
		}
	}
}

func TestDamageToTheChecksumsLosesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "0.jsonl")
	texts := long(t, path)
	data, err := os.ReadFile(path + ".zst")
	must(t, err)
	data[8] ^= 1
	must(t, os.WriteFile(path+".zst", data, 0o600))
	if got := heard(t, path); !slices.Equal(got, texts) {
		t.Errorf("read %d texts of %d", len(got), len(texts))
	}
}

func TestAJournalIsStandardZstandardAndOpensWithoutItsChecksums(t *testing.T) {
	path := filepath.Join(t.TempDir(), "0.jsonl")
	texts := long(t, path)
	stored, err := os.ReadFile(path + ".zst")
	must(t, err)
	plain, err := zstd.DecodeTo(nil, stored)
	must(t, err)
	bare := zstd.EncodeTo(nil, plain)
	for _, data := range [][]byte{stored, bare} {
		must(t, os.WriteFile(path+".zst", data, 0o600))
		if !slices.Equal(heard(t, path), texts) || Size(path) != int64(len(plain)) {
			t.Errorf("read %d texts, and a size of %d for %d", len(heard(t, path)), Size(path), len(plain))
		}
	}
	bare[len(bare)-1] ^= 1
	must(t, os.WriteFile(path+".zst", bare, 0o600))
	if got := heard(t, path); got != nil {
		t.Errorf("%d texts were trusted that no checksum vouches for", len(got))
	}
}

func TestAFileOfFormat1StaysInIt(t *testing.T) {
	path, memo := filepath.Join(t.TempDir(), "0.jsonl"), strings.Repeat("note ", 50)
	must(t, os.WriteFile(path, []byte(`{"header":{"version":1}}`+"\n"), 0o600))
	finished(t, path, "a\nb\nc", Event{Edit: &Edit{Memo: memo}}, Event{Edit: &Edit{Memo: memo + "x"}})
	data, err := os.ReadFile(path)
	if err != nil || !strings.Contains(string(data), "[1,2,3]") || !strings.Contains(string(data), memo+"x") {
		t.Errorf("%v: %s", err, data)
	}
}

func TestAGrowingMemoIsStoredOnce(t *testing.T) {
	path, notes := filepath.Join(t.TempDir(), "0.jsonl"), ""
	var edits []Event
	for i := range 500 {
		notes += fmt.Sprintf("노트 %d says much the same as all of the others do. ", i)
		edits = append(edits, Event{Edit: &Edit{Memo: fmt.Sprint(i, notes, "|", notes, i)}})
	}
	finished(t, path, "a", edits...)
	f, err := Read(path)
	must(t, err)
	memo := ""
	for i, e := range f.Attempts[0].Events[1:] {
		if memo, _ = e.Edit.MemoAfter(memo); memo != edits[i].Edit.Memo {
			t.Fatalf("memo %d is %q", i, memo)
		}
	}
	if size := Size(path); size > 10*int64(len(memo)) {
		t.Errorf("%d bytes for a memo of %d", size, len(memo))
	}
}

func TestAnyMemoFollowsFromItsPieces(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOfN(rapid.StringOfN(rapid.SampledFrom([]rune("a가각나é")), 0, 60, -1), 1, 5).Draw(t, "parts")
		texts := rapid.SliceOf(rapid.SampledFrom(parts))
		before, memo := strings.Join(texts.Draw(t, "before"), ""), strings.Join(texts.Draw(t, "memo"), "")
		pieces := memoPieces(before, memo)
		for i := range pieces {
			pieces[i].Text = strings.ToValidUTF8(pieces[i].Text, "?") // as JSON would
		}
		if got, ok := (&Edit{MemoPieces: pieces}).MemoAfter(before); !ok || cmp.Or(got, memo) != memo {
			t.Fatalf("got %q", got)
		}
	})
}
