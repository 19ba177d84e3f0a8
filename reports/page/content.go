// Package page owns report.html: one file that works offline. It lays out the
// findings, tables and figures that it is given, and adds the probe browser and
// the timelines from the run folders.
package page

// Content is what a page shows. All of its strings are plain text.
type Content struct {
	Title    string
	Heading  string   // what was run
	Verdict  []string // paragraphs, which open the page
	Main     []Table  // stand beside the main figures
	Cautions []string // what qualifies the figures
	Tables   []Table  // these and the rest open on demand
	Notes    []string
	Commands []string // that made the runs
	Warnings []string // above the figures
	Figures  []Figure
	Runs     []Run

	// Draw, unless it is nil, adds Figures and Warnings while the runs are read.
	Draw func(*Content) error
	// Warn, unless it is nil, gets each of the page's warnings.
	Warn func(string)

	IncludePrivate bool // the text of private tasks, which is otherwise left out
	NoMask         bool // credentials are shown
}

// A Table has a cell of each column in every row.
type Table struct {
	Title, Foot        string
	Groups             []Group // optional; together they span the columns
	Heads              []string
	Rows               []Row
	Legend, Strategies []Term
	CSV, LaTeX         string
}

// A Group is a heading over neighbouring columns. Its name may be empty.
type Group struct {
	Name    string
	Columns int
}

// A Row is one strategy's.
type Row struct {
	Label, Note string
	Chosen      bool
	Cells       []Cell
}

// A Cell is a figure, with its interval in small print.
type Cell struct {
	Text, Interval string
	Value          *float64 // to sort by
	Best           bool
}

// A Term is a column or a mark, with its meaning.
type Term struct{ Name, Meaning string }

// A Figure is a chart, drawn for a white background. The page adapts it to a dark one.
type Figure struct {
	Name    string // its file's name without the extension
	Title   string // the question that it answers
	Caption string
	Alt     string
	Main    bool // it stands on the first screen
	SVG     []byte
	Wide    []byte // optional: an SVG for a wide screen
	PDF     []byte
}

// A Run is a run folder whose probes and timelines the page offers. The page
// reads its run.json, probes.parquet and journal.
type Run struct {
	Dir   string
	Label string            // set when there are several
	Names map[string]string // the display names of its strategies
}
