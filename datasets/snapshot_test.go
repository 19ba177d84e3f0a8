package datasets

import (
	"iter"
	"os"
	"path/filepath"
	"testing"
	"time"

	"ctxbench/scenarios"
)

func TestAnOlderLogIsKeptForItsSecondUseIfThereIsRoom(t *testing.T) {
	path, old := filepath.Join(t.TempDir(), "a.jsonl"), time.Now().Add(-2*recently)
	if err := os.WriteFile(path, nil, 0o600); err != nil || os.Chtimes(path, old, old) != nil {
		t.Fatal("cannot write the log", err)
	}
	for used, want := range map[int64]int{0: 2, olderBytes: 3} {
		reads, uses := 0, 0
		format := replayFormats[0]
		format.Read = func(string) iter.Seq2[*scenarios.Scenario, error] {
			return func(yield func(*scenarios.Scenario, error) bool) {
				reads++
				yield(&scenarios.Scenario{System: "Be brief."}, nil)
			}
		}
		kept := new(snapshots)
		kept.older.Store(used)
		file := kept.open(format, path)
		for range 3 {
			for range file.all {
				uses++
			}
		}
		if reads != want || uses != 3 {
			t.Errorf("with %d bytes used: %d reads for %d uses, want %d for 3", used, reads, uses, want)
		}
	}
}
