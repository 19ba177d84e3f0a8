package atomicfile_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"ctxbench/internal/atomicfile"
)

func TestAFailedWriteLeavesOnlyTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for _, c := range []struct {
		text    string
		failure error
	}{{"old", nil}, {"half of the new", io.ErrShortWrite}} {
		err := atomicfile.Write(path, func(w io.Writer) error {
			_, err := io.WriteString(w, c.text)
			return errors.Join(err, c.failure)
		})
		data, _ := os.ReadFile(path)
		files, _ := filepath.Glob(path + "*")
		if !errors.Is(err, c.failure) || string(data) != "old" || len(files) != 1 {
			t.Errorf("writing %q gave %v, and left %q in %v", c.text, err, data, files)
		}
	}
}
