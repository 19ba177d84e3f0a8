package replay

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"ctxbench/internal/evidence"
)

// A lineRange is lines that an edit addresses by number. Its file is "" if the edit names none.
type lineRange struct {
	file        string
	first, last int
}

// A listing is an observation that shows numbered lines of a file.
type listing struct {
	file  string
	entry int
}

// listings are in order, by the base name of their file. All of them are also under that of "".
type listings map[string][]listing

// addListing indexes the newest entry under the files that its lines name, or else those that its action names.
func (h *history) addListing(a *action, callID string) {
	n := len(h.entries) - 1
	files, unnamed := map[string]bool{}, false
	for _, line := range h.entries[n].lines() {
		if line.Number > 0 {
			files[line.File], files[""], unnamed = true, true, unnamed || line.File == ""
		}
	}
	if unnamed {
		for token := range tokens(strings.Join(a.texts(callID), " ")) {
			if strings.ContainsAny(token, "./") {
				files[token] = true
			}
		}
	}
	for file := range files {
		h.listings[path.Base(file)] = append(h.listings[path.Base(file)], listing{file, n})
	}
}

// numbered returns the older lines that a range addresses: all of them if one listing has both ends, or else the ends.
func (h *history) numbered(r lineRange) [][]evidence.Line {
	first, i := h.numberedLine(r.file, r.first)
	last, j := h.numberedLine(r.file, r.last)
	if first != nil && first == last && i <= j {
		return [][]evidence.Line{first.lines()[i : j+1]}
	}
	var ends [][]evidence.Line
	if first != nil {
		ends = append(ends, first.lines()[i:i+1])
	}
	if last != nil {
		ends = append(ends, last.lines()[j:j+1])
	}
	return ends
}

// numberedLine returns the latest listing of a file's line, and the line's index in it. For a blank line it gives the
// one before. It returns nil if the last step has the number, in a listing or in the agent's own words.
func (h *history) numberedLine(file string, number int) (*entry, int) {
	for _, i := range slices.Backward(h.positions(strconv.Itoa(number))) {
		if i < h.lastStep {
			break
		}
		if h.entries[i].source == written {
			return nil, 0
		}
	}
	shown := h.listings[path.Base(file)]
	for _, l := range slices.Backward(shown[max(0, len(shown)-maxCandidates):]) {
		if !sameFile(l.file, file) {
			continue
		}
		lines := h.entries[l.entry].lines()
		for i, line := range lines {
			blank := line.Number > 0 && line.Number < number && i+1 < len(lines) && lines[i+1].Number > number && lines[i+1].Number <= line.Number+3
			if (line.Number == number || blank) && sameFile(line.File, file) {
				if l.entry >= h.lastStep {
					return nil, 0
				}
				return h.entries[l.entry], i
			}
		}
	}
	return nil, 0
}

// sameFile reports whether two paths may name one file, from different folders. "" may be any file.
func sameFile(a, b string) bool {
	a, b = "/"+strings.TrimLeft(a, "./"), "/"+strings.TrimLeft(b, "./")
	return a == "/" || b == "/" || strings.HasSuffix(a, b) || strings.HasSuffix(b, a)
}
