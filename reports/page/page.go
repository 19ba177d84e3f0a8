package page

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"

	"ctxbench/internal/display"
	"ctxbench/internal/plainjson"
	"ctxbench/reports/explain"
)

//go:embed assets
var assets embed.FS

var (
	style = asset("page.css", "explorer.css")
	// Each block keeps its names to itself.
	script = asset("dom.js") + "{\n" + asset("summary.js") + "}\n{\n" +
		asset("data.js", "address.js", "controls.js", "messages.js", "makeup.js", "lists.js", "probe.js", "conversation.js", "main.js") + "}\n"
	layout = template.Must(template.New("page").Funcs(functions).Parse(asset("page.html.tmpl", "explorer.html.tmpl")))
)

var functions = template.FuncMap{
	"plain": plain, "image": image, "base64": base64.StdEncoding.EncodeToString, "explain": func(dir string) string { return explain.Command("", dir) },
}

// policy is the content security policy: the page runs its own script and style, and fetches nothing.
var policy = "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; " +
	"style-src " + digest(style) + "; script-src " + digest(script)

// A document is what the layout is filled with.
type document struct {
	Content
	Policy   string
	Style    template.CSS
	Script   template.JS
	Explorer *explorer // nil without runs
	Private  bool      // it holds the text of a private task
}

// Write writes the page.
func Write(w io.Writer, c Content) error { return write(w, c, defaultLimits) }

func write(w io.Writer, c Content, l limits) error {
	d := document{Content: c, Policy: policy, Style: template.CSS(style), Script: template.JS(script)}
	var drawing errgroup.Group
	if c.Draw != nil {
		drawing.Go(func() error { return c.Draw(&d.Content) })
	}
	var err error
	if len(c.Runs) > 0 {
		d.Explorer, err = newExplorer(c, l)
		d.Private = err == nil && d.Explorer.private
	}
	if err := cmp.Or(drawing.Wait(), err); err != nil {
		return err
	}
	if d.Explorer != nil {
		d.Warnings = append(d.Warnings, d.Explorer.damaged...)
	}
	if c.Warn != nil {
		for _, warning := range d.Warnings {
			c.Warn(warning)
		}
	}
	return layout.Execute(w, d)
}

// pack returns v as compressed JSON in base 64, so that no text in it can be taken for markup.
func pack(v any) (template.HTML, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	if err := plainjson.NewEncoder(zipper).Encode(v); err != nil {
		return "", err
	}
	err := zipper.Close()
	return template.HTML(base64.StdEncoding.EncodeToString(packed.Bytes())), err
}

// asset joins embedded files. It normalises line ends, as a browser does before it hashes them.
func asset(names ...string) string {
	var all []byte
	for _, name := range names {
		data, err := assets.ReadFile("assets/" + name)
		if err != nil {
			panic(err)
		}
		all = append(all, data...)
	}
	return strings.ReplaceAll(string(all), "\r\n", "\n")
}

func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// image returns an attribute with the address of a figure. As an image, an SVG can run and fetch nothing.
func image(attribute string, svg []byte) template.HTMLAttr {
	return template.HTMLAttr(attribute + `="data:image/svg+xml;base64,` + base64.StdEncoding.EncodeToString(svg) + `"`)
}

func plain(text string) string {
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = display.Plain(line)
	}
	return strings.Join(lines, "\n")
}
