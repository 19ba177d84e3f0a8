package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"ctxbench/internal/secret"
	"ctxbench/scenarios/run"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress shows a bar on a terminal, and elsewhere a plain line now and then.
type progress struct {
	mu       sync.Mutex
	out      io.Writer
	bar      *progressbar.ProgressBar
	shown    time.Time
	warnings []string // that it has printed
}

func newProgress(out io.Writer) *progress { return &progress{out: out} }

func (p *progress) monitor() run.Monitor { return run.Monitor{Logf: p.printf, Progress: p.update} }

// printf writes a line above the bar. A warning or an error may quote a log, so it is masked.
func (p *progress) printf(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear()
		defer func() { _ = p.bar.RenderBlank() }()
	}
	line := secret.Mask(fmt.Sprintf(format, args...))
	if text, ok := strings.CutPrefix(line, "warning: "); ok {
		p.warnings = append(p.warnings, text)
	}
	fmt.Fprintln(p.out, line)
}

// warningsIn returns the warnings that the reader of a stream has had. A table that goes elsewhere must carry its own.
func (p *progress) warningsIn(stream io.Writer) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !sameFile(raw(stream), raw(p.out)) {
		return nil
	}
	return slices.Clone(p.warnings)
}

func sameFile(a, b io.Writer) bool {
	stat := func(w io.Writer) (info os.FileInfo) {
		if f, ok := w.(*os.File); ok {
			info, _ = f.Stat() // nil is the same as no file
		}
		return info
	}
	return isTerminal(a) && isTerminal(b) || os.SameFile(stat(a), stat(b))
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func (p *progress) update(done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case done == 0 && isTerminal(raw(p.out)):
		p.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(raw(p.out)), progressbar.OptionShowCount(),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetRenderBlankState(true))
	case done == 0:
		p.shown = time.Now()
	case p.bar != nil:
		_ = p.bar.Set(done)
	case time.Since(p.shown) > 5*time.Second:
		p.shown = time.Now()
		fmt.Fprintf(p.out, "%d of %d episodes done\n", done, total)
	}
}

func (p *progress) finish() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	p.bar = nil
}
