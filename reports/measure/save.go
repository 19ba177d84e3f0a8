package measure

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"path/filepath"

	"ctxbench/internal/atomicfile"
	"ctxbench/internal/plainjson"
)

// The name and the format of the file that Save writes.
const (
	SummaryFile = "summary.json"
	Version     = 1
)

// Save writes summary.json into dir. The same rows give the same bytes.
func (s *Summary) Save(dir string) error {
	return atomicfile.Write(filepath.Join(dir, SummaryFile), s.encode)
}

// encode writes indented JSON, one scenario at a time, since encoding all at once takes more memory than the run did.
func (s *Summary) encode(out io.Writer) error {
	var buffer bytes.Buffer
	encoder := plainjson.NewEncoder(&buffer)
	encoder.SetIndent("", "  ")
	head := *s
	head.Scenarios = []Scenario{}
	if err := encoder.Encode(&head); err != nil {
		return err
	}
	w := bufio.NewWriter(out)
	fmt.Fprintf(w, "%s", bytes.TrimSuffix(buffer.Bytes(), []byte("]\n}\n"))) // leaves the list of scenarios open
	encoder.SetIndent("    ", "  ")
	comma := ""
	for i := range s.Scenarios {
		buffer.Reset()
		if err := encoder.Encode(&s.Scenarios[i]); err != nil {
			return err
		}
		fmt.Fprintf(w, "%s\n    %s", comma, bytes.TrimSpace(buffer.Bytes()))
		comma = ","
	}
	fmt.Fprint(w, "\n  ]\n}\n")
	return w.Flush()
}
