// Package atomicfile replaces a file so that a crash leaves all of the old one, or all of the new.
package atomicfile

import (
	"cmp"
	"io"
	"os"
)

// Write fills a temporary file, syncs it, and renames it to path. After an error, path is as it was.
func Write(path string, write func(io.Writer) error) error {
	f, err := os.Create(path + ".tmp")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := cmp.Or(write(f), f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
