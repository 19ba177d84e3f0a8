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

type fileLog struct {
	path string
	file *os.File // nil if it is only read
}

func (l fileLog) String() string { return l.path }
func (l fileLog) Close() error   { return cmp.Or(l.file.Sync(), l.file.Close()) }

func (l fileLog) Open() (io.ReadCloser, error) {
	file, err := os.Open(l.path)
	if err != nil || !isCompressed(l.path) {
		return file, err
	}
	return newDecompressor(file), nil
}

func (l fileLog) Append(lines []byte) error {
	_, err := l.file.Write(lines)
	return err
}

func nameOf(s Source) string {
	if named, ok := s.(fmt.Stringer); ok {
		return named.String()
	}
	return "an episode's journal"
}

// Open starts a file, or appends after the last whole line of one that exists, which is then in its plain form.
// It also returns what the file held.
func Open(path string, h Header, counter *llm.Counter) (*Writer, *File, error) {
	past, err := ReadPartial(path)
	if errors.Is(err, fs.ErrNotExist) {
		past, err = newFile(), nil
	} else if err == nil {
		err = past.cutAfterWhole(path)
	}
	if err != nil {
		return nil, nil, err
	}
	file, err := os.OpenFile(plainName(path), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, nil, err
	}
	return newWriter(fileLog{file.Name(), file}, past, h, counter), past, nil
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
