package journal

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"
)

// A vector is stored as a line of text: its little-endian float32s in base64.
// So it reads back exactly, and a file holds it once however many calls return it.

// Vectors stores vectors, and returns the numbers of their lines.
func (t *Thread) Vectors(vectors [][]float32) []int {
	t.w.mu.Lock()
	defer t.w.mu.Unlock()
	var ids []int
	for _, v := range vectors {
		ids = append(ids, t.w.text(encodeVector(v))...)
	}
	return ids
}

// Vectors returns what an embed call got, or nil if one of its lines holds no vector.
func (f *File) Vectors(c *Call) [][]float32 {
	return decodeVectors(c.Vectors, func(id int) string { return f.lines[id] })
}

// CopyOfVectors returns an embed call's Copy. It holds only hashes, by which their lines are found in a damaged file.
func CopyOfVectors(vectors [][]float32) *Reply {
	r := &Reply{}
	for _, v := range vectors {
		r.Vectors = append(r.Vectors, hashOfLine(encodeVector(v)))
	}
	return r
}

// findVectors gives each embed call the vectors that its Copy names. One whose lines are not all there loses its Copy.
func findVectors(calls []*Call, lines ...[]string) {
	calls = slices.DeleteFunc(slices.Clone(calls), func(c *Call) bool { return c.Copy == nil || c.Copy.Vectors == nil })
	if len(calls) == 0 {
		return
	}
	byHash := map[string]string{}
	for _, line := range slices.Concat(lines...) {
		byHash[hashOfLine(line)] = line
	}
	for _, c := range calls {
		if c.found = decodeVectors(c.Copy.Vectors, func(hash string) string { return byHash[hash] }); c.found == nil {
			c.Copy = nil
		}
	}
}

func hashOfLine(line string) string {
	sum := sha256.Sum256([]byte(line))
	return base64.RawStdEncoding.EncodeToString(sum[:9])
}

func encodeVector(v []float32) string {
	data := make([]byte, 0, 4*len(v))
	for _, x := range v {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(x))
	}
	return base64.StdEncoding.EncodeToString(data)
}

func decodeVectors[K any](keys []K, line func(K) string) (vectors [][]float32) {
	for _, key := range keys {
		data, err := base64.StdEncoding.DecodeString(line(key))
		if err != nil || len(data) == 0 || len(data)%4 != 0 {
			return nil
		}
		v := make([]float32, len(data)/4)
		for i := range v {
			v[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
		}
		vectors = append(vectors, v)
	}
	return vectors
}
