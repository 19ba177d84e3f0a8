package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
)

const (
	tableWidth = 100
	minLabel   = 15 // the width that the columns must leave for labels
	maxHead    = 28
	maxGroup   = 28
)

// maxRows keeps the main table within one screen.
const maxRows = 10

// WriteTable writes the verdict and the main table for a terminal: plain text, at most 100 columns wide.
func (s *Summary) WriteTable(w io.Writer) error {
	d, all := s.document(s.Suites), s.Details || s.Suites
	var b strings.Builder
	writeLines(&b, append([]string{d.title}, d.heading...))
	b.WriteString(when(len(d.verdict) > 0, "\n"))
	writeLines(&b, d.verdict)
	for _, g := range d.main {
		if more := len(g.Rows) - maxRows; more > 1 && !all {
			g = g.shortened(maxRows)
			g.Title += fmt.Sprintf("; --details shows %d more rows", more)
		}
		if l := layoutOf(g); l.label+sum(l.columns) > tableWidth || l.label < g.labelWidth() { // the details have these too
			g.Columns = slices.DeleteFunc(slices.Clone(g.Columns), func(c column) bool { return c.Versus })
		}
		writeGrid(&b, g)
	}
	writeLines(&b, slices.Concat(d.cautions, s.storedWarnings(s.Printed...)))
	if all {
		for _, g := range d.details {
			writeGrid(&b, g)
		}
		b.WriteString("\n")
		writeLines(&b, d.notes)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func writeLines(b *strings.Builder, lines []string) {
	for _, line := range lines {
		writeWrapped(b, line, "  ")
	}
}

func writeGrid(b *strings.Builder, g grid) {
	layoutOf(g).write(b, g)
	writeLines(b, nonEmpty(append([]string{g.legendText()}, g.Foot...)))
}

// A layout is the widths of the labels and of each column, with the gap before it.
type layout struct {
	label   int
	columns []int
}

// layoutOf lines up a grid. Where the page is too narrow it closes the gaps, and
// then gives long labels a line of their own.
func layoutOf(g grid) layout {
	l := layout{g.labelWidth(), make([]int, len(g.Columns))}
	for i, c := range g.Columns {
		gap := 1 + one(c.Words || i > 0 && c.Group != g.Columns[i-1].Group)
		l.columns[i] = gap + min(width(c.Head), maxHead)
		for _, cell := range c.Cells {
			l.columns[i] = max(l.columns[i], gap+width(g.text(cell)))
		}
	}
	first := 0
	for _, group := range g.Groups() {
		l.columns[first] += max(0, 2+min(width(group.Name), maxGroup)-sum(l.columns[first:first+group.Columns]))
		first += group.Columns
	}
	if l.label+sum(l.columns)+len(l.columns) <= tableWidth {
		for i := range l.columns {
			l.columns[i]++
		}
	}
	l.label = min(l.label, max(minLabel, tableWidth-sum(l.columns)))
	return l
}

func (g grid) labelWidth() (most int) {
	for _, r := range g.Rows {
		most = max(most, width(r.Label))
	}
	return most
}

// write writes a grid, in several parts if its columns do not fit side by side.
func (l layout) write(b *strings.Builder, g grid) {
	for first := 0; first < len(g.Columns); {
		end := first + 1
		for end < len(g.Columns) && l.label+sum(l.columns[first:end+1]) <= tableWidth {
			end++
		}
		if start := slices.IndexFunc(g.Columns, func(c column) bool { return end < len(g.Columns) && c.Group == g.Columns[end].Group }); start > first {
			end = start // keep a group whole
		}
		layout{l.label, l.columns[first:end]}.writePart(b, grid{Title: g.Title, Rows: g.Rows, Categories: g.Categories, Columns: g.Columns[first:end]})
		g.Title = ""
		first = end
	}
}

func (l layout) writePart(b *strings.Builder, g grid) {
	b.WriteString("\n")
	if g.Title != "" {
		writeWrapped(b, g.Title, "")
	}
	if g.Groups() != nil {
		l.writeLine(b, "", l.groups(g))
	}
	var heads strings.Builder
	for i, c := range g.Columns {
		heads.WriteString(right(cut(c.Head, maxHead), l.columns[i]))
	}
	l.writeLine(b, "", heads.String())
	for row, r := range g.Rows {
		var cells strings.Builder
		for i, c := range g.Columns {
			if text := g.text(c.Cells[row]); c.Words {
				cells.WriteString("  " + text)
			} else {
				cells.WriteString(right(text, l.columns[i]))
			}
		}
		l.writeLine(b, r.Label, cells.String())
	}
}

// groups returns the line that names each run of columns.
func (l layout) groups(g grid) string {
	var line strings.Builder
	widths := l.columns
	for _, group := range g.Groups() {
		span := sum(widths[:group.Columns])
		name := cut(group.Name, max(1, span-2))
		if rule := span - 3 - width(name); name != "" && rule > 0 {
			name += " " + strings.Repeat("─", rule)
		}
		line.WriteString(right(name, span))
		widths = widths[group.Columns:]
	}
	return line.String()
}

func (l layout) writeLine(b *strings.Builder, label, rest string) {
	if width(label) > l.label {
		writeWrapped(b, label, "  ")
		label = ""
	}
	b.WriteString(strings.TrimRight(label+strings.Repeat(" ", l.label-width(label))+rest, " ") + "\n")
}

// writeWrapped breaks text at spaces, and within a word that is longer than a line.
func writeWrapped(b *strings.Builder, text, indent string) {
	for width(text) > tableWidth {
		end := len(prefix(text, tableWidth))
		if space := strings.LastIndex(text[:end+1], " "); space > len(indent) {
			end = space
		}
		b.WriteString(text[:end] + "\n")
		text = indent + strings.TrimLeft(text[end:], " ")
	}
	b.WriteString(text + "\n")
}

func width(s string) int { return uniseg.StringWidth(s) }

func right(s string, n int) string { return strings.Repeat(" ", max(0, n-width(s))) + s }

// cut shortens s to n columns, and shows that it did.
func cut(s string, n int) string {
	if width(s) <= n {
		return s
	}
	return prefix(s, n-1) + "…"
}

// prefix returns the whole characters of s that fit in n columns.
func prefix(s string, n int) string {
	for g := uniseg.NewGraphemes(s); g.Next(); {
		if n -= g.Width(); n < 0 {
			start, _ := g.Positions()
			return s[:start]
		}
	}
	return s
}

func sum(ns []int) int {
	total := 0
	for _, n := range ns {
		total += n
	}
	return total
}
