package dataset

import (
	"crypto/sha256"
	"encoding/binary"
	"io"
	"strings"
	"unicode"

	"ctxbench/internal/atomicfile"
)

// The sides of the split.
const (
	train = "train"
	test  = "test"
)

type task struct {
	suite, name string
	split       string // empty if the run has not reached it
	private     bool
}

// splitOf returns a task's side, which depends on no other task. A larger share only moves tasks to the test side.
// The hash, its prefix included, must never change, or a later round would test on what was trained.
func splitOf(question string, o Options) string {
	sum := sha256.Sum256([]byte("0 " + strings.Join(strings.Fields(strings.ToLower(question)), " ")))
	if float64(binary.BigEndian.Uint32(sum[:]))/(1<<32) < o.TestShare {
		return test
	}
	return train
}

// sidesByName returns the side of each name. It is empty where suites share the name and may differ on its side.
func (b *builder) sidesByName() map[string]string {
	sides := map[string]string{}
	for _, t := range b.tasks {
		if earlier, seen := sides[t.name]; seen && earlier != t.split {
			t.split = ""
		}
		sides[t.name] = t.split
	}
	return sides
}

// names returns those that select a side's tasks and no others. Tasks with no
// example are among them, as a test of the rescued ones alone would be biased.
func (b *builder) names(split string) []string {
	var names []string
	sides := b.sidesByName()
	for _, t := range b.tasks {
		if sides[t.name] == split {
			names = append(names, t.name)
			delete(sides, t.name)
		}
	}
	return names
}

// writeNames writes a glob for each name, one a line.
func writeNames(path string, names []string) error {
	var text strings.Builder
	for _, name := range names {
		for _, r := range name {
			if unicode.IsControl(r) {
				r = '?'
			} else if strings.ContainsRune(`*?[\`, r) {
				text.WriteByte('\\')
			}
			text.WriteRune(r)
		}
		text.WriteByte('\n')
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text.String())
		return err
	})
}
