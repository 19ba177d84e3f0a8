package reports

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"ctxbench/internal/atomicfile"
	"ctxbench/internal/display"
	"ctxbench/internal/secret"
	"ctxbench/reports/page"
)

// WriteReport writes the charts that have data into dir, and report.html, which needs no other file.
func (s *Summary) WriteReport(dir string) error {
	d := s.document(true)
	content := page.Content{
		Title: d.title, Heading: strings.ReplaceAll(join("   ", append(d.heading, s.Sources[0].Plan.Started.Format("2 Jan 2006"))...), "   ", " · "),
		Verdict: d.verdict, Cautions: slices.Concat(d.cautions, d.warnings), Notes: d.notes, IncludePrivate: s.IncludePrivate, NoMask: s.NoMask,
	}
	for _, g := range d.main {
		table := d.table(g)
		for _, r := range g.Rows {
			if name := s.Name(r.Arm); s.Describe != nil && !slices.ContainsFunc(table.Strategies, func(t page.Term) bool { return t.Name == name }) {
				table.Strategies = append(table.Strategies, page.Term{Name: name, Meaning: when(name != r.Arm.Strategy, r.Arm.Strategy+"; ") + s.Describe(r.Arm.Strategy)})
			}
		}
		content.Main = append(content.Main, table)
	}
	for _, g := range d.details {
		content.Tables = append(content.Tables, d.table(g))
	}
	for _, from := range s.Sources {
		content.Runs = append(content.Runs, page.Run{Dir: from.Dir, Label: from.Label, Names: from.Plan.Names})
		if from.Plan.Flags != nil && !from.Plan.IsRecording() {
			content.Commands = append(content.Commands, command(from.Plan.Flags))
		}
	}
	content.Warn = func(warning string) {
		fmt.Fprintln(cmp.Or[io.Writer](s.Log, os.Stderr), "warning:", display.Plain(warning))
	}
	content.Draw = func(c *page.Content) error { return s.writeCharts(dir, c) }
	return atomicfile.Write(filepath.Join(dir, ReportFile), func(w io.Writer) error { return page.Write(w, content) })
}

// command returns the flags of a run that say what was compared. It leaves out servers, and the folders of files.
func command(flags map[string][]string) string {
	words := []string{"bench", "run"}
	for _, name := range strings.Fields("suites strategy budget baseline model summarizer embedder judge context-window pricing trials seed limit only category sample") {
		for _, value := range flags[name] {
			if filepath.IsAbs(value) {
				value = filepath.Base(value)
			}
			words = append(words, when(name != "suites", "--"+name+"=")+value)
		}
	}
	return secret.Mask(shellescape.QuoteCommand(words))
}

func (d document) table(g grid) page.Table {
	t := page.Table{Title: g.Title, Foot: strings.Join(g.Foot, " "), CSV: g.csv(), LaTeX: d.latex(g)}
	for _, group := range g.Groups() {
		t.Groups = append(t.Groups, page.Group(group))
	}
	for _, term := range g.legend() {
		t.Legend = append(t.Legend, page.Term(term))
	}
	if g.hasBest() {
		t.Legend = append(t.Legend, page.Term{Name: "bold", Meaning: "the best among those that can be chosen"})
	}
	if slices.ContainsFunc(g.Columns, column.hasIntervals) {
		t.Legend = append(t.Legend, page.Term{Name: "small figures", Meaning: "95% intervals, by scenario; those of differences allow for comparing several"})
	}
	for _, c := range g.Columns {
		if !c.Words {
			t.Heads = append(t.Heads, c.Head)
		}
	}
	for i, r := range g.Rows {
		row := page.Row{Label: r.Label, Chosen: r.Chosen}
		for _, c := range g.Columns {
			if cell := c.Cells[i]; c.Words {
				row.Note = cell.Text
			} else {
				row.Cells = append(row.Cells, page.Cell{Text: cell.Text, Interval: cell.Interval, Value: cell.Value, Best: cell.Best})
			}
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func (c column) hasIntervals() bool {
	return slices.ContainsFunc(c.Cells, func(c cell) bool { return c.Interval != "" })
}

// csv returns the grid as it is shown, with the intervals in columns of their own.
func (g grid) csv() string {
	lines := [][]string{{"strategy"}}
	for _, r := range g.Rows {
		lines = append(lines, []string{spreadsheetText(r.Label)})
	}
	for _, c := range g.Columns {
		add := func(head string, of func(cell) string) {
			lines[0] = append(lines[0], spreadsheetText(head))
			for i, cell := range c.Cells {
				lines[i+1] = append(lines[i+1], of(cell))
			}
		}
		head := join(" ", c.Group, c.Head, when(c.Words, "note"))
		if add(head, func(c cell) string { return spreadsheetFigure(c.Text) }); c.hasIntervals() {
			add(head+" interval", func(c cell) string { return when(c.Interval != "", "("+c.Interval+")") })
		}
	}
	var b strings.Builder
	_ = csv.NewWriter(&b).WriteAll(lines) // a Builder cannot fail
	return b.String()
}

// spreadsheetFigure keeps a spreadsheet from reading a figure such as -5pt as a formula.
func spreadsheetFigure(text string) string {
	if _, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64); err == nil {
		return text
	}
	if rest, negative := strings.CutPrefix(text, "-"); negative {
		return "−" + rest
	}
	return spreadsheetText(strings.TrimPrefix(text, "+"))
}
