package datafile

import (
	"archive/zip"
	"fmt"
	"iter"
	"os"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// evalExtension is that of Inspect's logs: zip archives with a JSON file for each sample.
const evalExtension = ".eval"

func evalSamples(path string, f *os.File) iter.Seq2[Node, error] {
	return func(yield func(Node, error) bool) {
		entries, err := sampleEntries(f)
		if err != nil {
			yield(Node{}, errorAt(path, 1, "this is not a whole zip archive (%w); copy it again when Inspect has finished", err))
			return
		}
		for _, entry := range entries {
			if sample, err := readEntry(path+"/"+entry.Name, entry); !yield(sample, err) || err != nil {
				return
			}
		}
	}
}

// sampleEntries returns the samples' files. Of two with one name, the later replaces the earlier.
func sampleEntries(f *os.File) (entries []*zip.File, err error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(f, info.Size())
	if err != nil {
		return nil, err
	}
	archive.RegisterDecompressor(zstd.ZipMethodWinZip, zstd.ZipDecompressor())
	latest := map[string]*zip.File{}
	for _, entry := range archive.File {
		latest[entry.Name] = entry
	}
	for _, entry := range archive.File {
		if latest[entry.Name] == entry && strings.HasPrefix(entry.Name, "samples/") && strings.HasSuffix(entry.Name, ".json") {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

func readEntry(name string, entry *zip.File) (Node, error) {
	r, err := entry.Open()
	if err != nil {
		return Node{}, fmt.Errorf("%s: %w", name, err)
	}
	defer func() { _ = r.Close() }()
	for value, err := range jsonValues(name, r, true) {
		return value, err
	}
	return Node{}, errorAt(name, 1, "this sample is empty; run it again")
}

// ReplaceTexts passes every single value in n through replace, in place. Keys stay.
func (n Node) ReplaceTexts(replace func(string) string) {
	if n.n == nil {
		return
	}
	if n.n.kind < listKind {
		n.n.raw, n.n.form = replace(n.n.text()), owned
	}
	for i := range n.n.content {
		if !n.IsMapping() || i%2 == 1 {
			Node{n: &n.n.content[i]}.ReplaceTexts(replace)
		}
	}
}
