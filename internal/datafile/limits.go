package datafile

import (
	"bytes"
	"io"
)

// The limits on a file, which docs/scenarios.md states.
const (
	// MaxText is the most bytes in one text, such as a message or an image in base64.
	MaxText     = 32 << 20
	maxDepth    = 200       // lists and mappings within one another
	maxAliased  = 64 << 20  // the bytes that aliases may add to a file
	maxExpanded = 512 << 20 // of a compressed file that is read whole
)

func tooLong(path string, line int) error {
	return errorAt(path, line, "this text is longer than the limit of %d MB; shorten it, or close its quotes", MaxText>>20)
}

func tooDeep(path string, line int) error {
	return errorAt(path, line, "values are nested deeper than the limit of %d levels; flatten them", maxDepth)
}

// A jsonGuard passes JSON on to a decoder, and counts its lines. It stops at the
// first byte beyond a limit, so the rest of a huge text is never read.
type jsonGuard struct {
	path string
	r    io.Reader
	err  error

	lines, depth    int
	quoted, escaped bool
	length          int // of the open string, as it is written

	nonFinite map[byte]literal // what to accept besides JSON, by its first byte
	open      literal          // the rest of the one that is being replaced
}

func (g *jsonGuard) Read(p []byte) (int, error) {
	if g.err != nil {
		return 0, g.err
	}
	n, err := g.r.Read(p)
	for i := 0; i < n; i++ {
		if g.quoted {
			var length int
			length, g.escaped = stringEnd(p[i:n], g.escaped, bytes.IndexByte)
			passed := min(length, MaxText-g.length)
			g.length, g.lines, i = g.length+passed, g.lines+countLines(p[i:i+passed]), i+passed
			if passed < length {
				g.err = tooLong(g.path, 1+g.lines)
				return i, g.err
			}
			g.quoted = i == n
			continue
		}
		switch b := p[i]; {
		case g.open.written != "" || b == 'N' || b == 'I':
			if p[i], g.err = g.replace(b); g.err != nil {
				return i, g.err
			}
		case b == '"':
			g.quoted, g.length = true, 0
		case b == '[' || b == '{':
			if g.depth++; g.depth > maxDepth {
				g.err = tooDeep(g.path, 1+g.lines)
				return i, g.err
			}
		case b == ']' || b == '}':
			g.depth--
		case b == '\n':
			g.lines++
		}
	}
	g.err = err
	return n, err
}
