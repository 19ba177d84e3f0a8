package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"ctxbench/agents/llm"
)

// A Source is a journal's lines, wherever they are kept.
type Source interface {
	// Open returns all that has been appended, from the first line.
	Open() (io.ReadCloser, error)
}

// A Log is where a Writer keeps its lines: a file, or a list on a server.
type Log interface {
	Source
	// Append adds whole lines, which outlive the process once it returns. It does not keep the slice.
	Append(lines []byte) error
	Close() error
}

// A fileSource is the name of a file, plain or compressed.
type fileSource string

func (s fileSource) String() string { return string(s) }

func (s fileSource) Open() (io.ReadCloser, error) {
	file, err := os.Open(string(s))
	if err != nil || !isCompressed(string(s)) {
		return file, err
	}
	return newDecompressor(file), nil
}

// A fileLog leaves its file as it is until the first Append.
type fileLog struct {
	path  string   // of the plain form
	whole int64    // the bytes of the whole lines that it had
	file  *os.File // nil until then
}

func (l *fileLog) String() string               { return l.path }
func (l *fileLog) Open() (io.ReadCloser, error) { return fileSource(Stored(l.path)).Open() }

func (l *fileLog) Append(lines []byte) (err error) {
	if l.file == nil {
		if err := cutAfter(l.path, l.whole); err != nil {
			return err
		}
		if l.file, err = os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND, 0); err != nil {
			return err
		}
	}
	_, err = l.file.Write(lines)
	return err
}

func (l *fileLog) Close() error {
	if l.file == nil {
		return nil
	}
	return cmp.Or(l.file.Sync(), l.file.Close())
}

// cutAfter leaves a plain file of a journal's first n bytes of lines.
func cutAfter(path string, n int64) error {
	if path = Stored(path); isCompressed(path) {
		return expand(path, n)
	}
	if err := removeCompressed(path); err != nil {
		return err
	}
	return os.Truncate(path, n)
}

func nameOf(s Source) string {
	if named, ok := s.(fmt.Stringer); ok {
		return named.String()
	}
	return "an episode's journal"
}

// Open starts a file, or appends after the last whole line of one that exists. It also returns what the file held.
// A damaged file is repaired. A sound one is changed, and made plain, only when something is written.
func Open(path string, h Header, counter *llm.Counter) (*Writer, *File, error) {
	path = plainName(path)
	past, err := ReadPartial(path)
	if errors.Is(err, fs.ErrNotExist) {
		past, err = newFile(), os.WriteFile(path, nil, 0o666)
	} else if err == nil {
		err = past.repair(path)
	}
	if err != nil {
		return nil, nil, err
	}
	return newWriter(&fileLog{path: path, whole: past.whole}, past, h, counter), past, nil
}

// ReadSource is Read for any source.
func ReadSource(s Source) (*File, error) { return readLog(s, nil) }

// OpenEpisodeLog starts or resumes a log that holds some of a scenario's
// episodes, and that Merge will join to the others. It also returns what the log held.
func OpenEpisodeLog(log Log, h Header, counter *llm.Counter) (*Writer, *File, error) {
	past, err := readLog(log, nil)
	if err == nil && past.whole > 0 {
		err = past.checkScenario(h, log)
	}
	if err != nil {
		return nil, nil, cmp.Or(err, log.Close())
	}
	w := newWriter(log, past, h, counter)
	w.forMerge = true
	return w, past, nil
}

func (h Header) checkScenario(want Header, in Source) error {
	if h.Suite != want.Suite || h.Scenario != want.Scenario {
		return fmt.Errorf("%s is of scenario %q in %q, and not of %q in %q", nameOf(in), h.Scenario, h.Suite, want.Scenario, want.Suite)
	}
	return nil
}
