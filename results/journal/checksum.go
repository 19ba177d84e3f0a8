package journal

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io"
)

// A line of a plain file ends with a field that holds the CRC-32 of the bytes before that field, since a changed digit
// would still be valid JSON. Lines that the first release wrote have none, and a compressed file has checksums of its own.

const (
	checksumStart, checksumEnd, plainEnd = `,"crc":"`, "\"}\n", "}\n"
	checksumLength                       = len(checksumStart) + 2*crc32.Size + len(checksumEnd)
)

// appendChecksum appends the end of a line that starts with some fields.
func appendChecksum(to, fields []byte) []byte {
	var sum [crc32.Size]byte
	binary.BigEndian.PutUint32(sum[:], crc32.ChecksumIEEE(fields))
	return append(hex.AppendEncode(append(to, checksumStart...), sum[:]), checksumEnd...)
}

// cutChecksum returns the part of a line before its checksum, or nil if it has none, and whether the line is sound.
func cutChecksum(line []byte) (fields []byte, sound bool) {
	at := len(line) - checksumLength
	if at < 0 || !bytes.HasPrefix(line[at:], []byte(checksumStart)) {
		return nil, true
	}
	var end [checksumLength]byte
	return line[:at], bytes.Equal(line[at:], appendChecksum(end[:0], line[:at]))
}

func isSound(line []byte) bool {
	_, sound := cutChecksum(line)
	return sound
}

// A checksumRemover reads lines without their checksums. A damaged line keeps its own.
type checksumRemover struct {
	lines *bufio.Reader
	ready bytes.Buffer
}

func withoutChecksums(in io.Reader) io.Reader {
	return &checksumRemover{lines: bufio.NewReaderSize(in, 64<<10)}
}

func (r *checksumRemover) Read(p []byte) (int, error) {
	for r.ready.Len() < len(p) {
		line, err := nextLine(r.lines)
		if fields, sound := cutChecksum(line); sound && fields != nil {
			line = append(fields, plainEnd...)
		}
		if r.ready.Write(line); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return 0, err
		}
	}
	return r.ready.Read(p)
}
