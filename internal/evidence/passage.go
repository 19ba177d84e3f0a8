package evidence

import "strings"

// minPassage is the fewest lines that show where some text stands. A shorter passage needs its neighbours.
const minPassage = 3

// A passage is lines that must be consecutive. A line with a number must have that number.
type passage struct {
	lines []Line
	piece int
	key   int  // the index of the line by which it is looked up
	whole bool // the text must have no other lines
}

// A passageMatcher finds which of many passages a text holds, in one pass.
type passageMatcher map[string][]passage

// add indexes a passage by its longest line, or by its longest inner line if it has any.
func (m passageMatcher) add(p passage) {
	from, to := 0, len(p.lines)
	if to >= minPassage {
		from, to = 1, to-1
	}
	p.key = from
	for i := from; i < to; i++ {
		if len(p.lines[i].Text) > len(p.lines[p.key].Text) {
			p.key = i
		}
	}
	m[p.lines[p.key].Text] = append(m[p.lines[p.key].Text], p)
}

// each calls found with every passage in lines, and the index at which it starts.
func (m passageMatcher) each(lines []Line, found func(p passage, start int)) {
	for i, line := range lines {
		for _, p := range m[line.Text] {
			if start := i - p.key; start >= 0 && p.begins(lines[start:]) && (!p.whole || len(lines) == len(p.lines)) {
				found(p, start)
			}
		}
	}
}

// begins reports whether lines begin with the passage. A label may come before its first line, and a mark after its last.
func (p passage) begins(lines []Line) bool {
	if len(lines) < len(p.lines) {
		return false
	}
	for i, want := range p.lines {
		got := lines[i]
		same := got.Text == want.Text || i == 0 && strings.HasSuffix(got.Text, want.Text) || i == len(p.lines)-1 && strings.HasPrefix(got.Text, want.Text)
		if !same || want.Number != 0 && got.Number != want.Number {
			return false
		}
	}
	return true
}

// in returns the pieces whose passages s holds, in ascending order.
func (m passageMatcher) in(s string) []int {
	if len(m) == 0 {
		return nil
	}
	var held []int
	m.each(Lines(s), func(p passage, _ int) { held = append(held, p.piece) })
	return sortedSet(held)
}

// addInContext adds short passages, each once for every context in which the script has it.
// One that is a single line with no number may be part of a longer line.
func (m passageMatcher) addInContext(short []passage, script Script) {
	whole, parts := passageMatcher{}, exactMatcher{}
	for _, p := range short {
		if whole.add(p); len(p.lines) == 1 && p.lines[0].Number == 0 {
			parts.add(p.lines[0].Text, p.piece)
		}
	}
	type context struct {
		piece int
		lines [minPassage]Line
	}
	added := map[context]bool{}
	for _, s := range script.texts() {
		lines := Lines(s)
		found := func(p passage, start int) {
			from := max(0, min(start-1, len(lines)-minPassage))
			c := context{piece: p.piece}
			n := copy(c.lines[:], lines[from:])
			for i := range n {
				c.lines[i] = Line{Text: c.lines[i].Text}
			}
			if copy(c.lines[start-from:], p.lines); !added[c] {
				added[c] = true
				m.add(passage{lines: c.lines[:n], piece: p.piece, whole: n < minPassage})
			}
		}
		whole.each(lines, found)
		for i, line := range lines {
			for _, piece := range parts.in(line.Text) {
				found(passage{piece: piece}, i)
			}
		}
	}
}
