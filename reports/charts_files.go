package reports

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"ctxbench/internal/atomicfile"
	"ctxbench/reports/chart"
	"ctxbench/reports/measure"
	"ctxbench/reports/page"
)

// FontVariable is the environment variable that names a font file for the charts.
const FontVariable = "BENCH_FONT"

// writeCharts writes the charts' files, and adds them to the page.
func (s *Summary) writeCharts(dir string, content *page.Content) error {
	fonts, err := chart.NewFonts(os.Getenv(FontVariable), chart.SystemFolders())
	if err != nil {
		return fmt.Errorf("%s: %w", FontVariable, err)
	}
	stale := []string{"length"} // which earlier versions drew
	for _, kind := range chartKinds {
		stale = append(stale, kind.name, kind.taskName)
	}
	for _, section := range s.Sections {
		if err := s.drawSection(section, fonts, dir, content); err != nil {
			return err
		}
	}
	for _, name := range stale {
		if !slices.ContainsFunc(content.Figures, func(f page.Figure) bool { return f.Name == name }) {
			if err := writeChart(filepath.Join(dir, name), chart.Files{}); err != nil {
				return err
			}
		}
	}
	if missing := fonts.Missing(); missing != "" {
		content.Warnings = append(content.Warnings, fmt.Sprintf("The PNG and PDF charts have boxes for %.20s, which no installed font has. "+
			"Install one, such as fonts-nanum for Korean, or set %s to a font file.", missing, FontVariable))
	}
	return nil
}

func (s *Summary) drawSection(figures *measure.Section, fonts *chart.Fonts, dir string, content *page.Content) error {
	p, first := newPlotter(&section{Section: figures, summary: &s.Summary}), len(content.Figures)
	if p.rows == nil {
		return nil
	}
	for _, kind := range chartKinds {
		d, name := kind.draw(p).explainSpans(), cmp.Or(when(figures.Tasks, kind.taskName), kind.name)
		if d.Panels == nil {
			continue
		}
		files, err := d.Draw(fonts)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if err := writeChart(filepath.Join(dir, name), files); err != nil {
			return err
		}
		content.Figures = append(content.Figures, page.Figure{
			Name: name, Title: d.title, Main: len(content.Figures) == first, SVG: files.SVG, Wide: files.Wide, PDF: files.PDF,
			Caption: d.caption + when(p.anyRow((*measure.Row).Incomplete), " The results are incomplete."),
			Alt:     "Chart of " + join(" against ", d.Y.Title, d.X.Title) + ", for " + few(p.rowAxis().Names) + ".",
		})
	}
	content.Warnings = append(content.Warnings, p.warnings...)
	return nil
}

// writeChart writes a chart's files, and removes those that it does not have.
func writeChart(path string, files chart.Files) error {
	for extension, data := range map[string][]byte{".png": files.PNG, ".svg": files.SVG, ".pdf": files.PDF} {
		if data == nil {
			if err := os.Remove(path + extension); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		} else if err := atomicfile.Write(path+extension, func(w io.Writer) error { _, err := w.Write(data); return err }); err != nil {
			return err
		}
	}
	return nil
}
