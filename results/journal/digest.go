package journal

import (
	"encoding/binary"
	"hash/maphash"
	"weak"

	"ctxbench/agents/llm"
)

// A digest stands for a text in a table, so that the table does not keep the text in memory. With 128 bits,
// two texts of one run do not share one.
type digest [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func digestOf(text string) digest {
	return digest{maphash.String(seeds[0], text), maphash.String(seeds[1], text)}
}

// contentOf returns the digest of all that a rendered message says.
func (w *Writer) contentOf(m *llm.Message) digest {
	key := w.scratch[:0]
	numbers := func(list ...int) {
		for _, n := range list {
			key = binary.AppendUvarint(key, uint64(n))
		}
	}
	texts := func(list ...string) {
		for _, text := range list {
			numbers(len(text))
			key = append(key, text...)
		}
	}
	content := digestOf(m.Content)
	numbers(int(content[0]), int(content[1]), m.Images, len(m.Calls), len(m.Joins))
	texts(string(m.Role), m.Name, m.CallID, m.Phase, m.Reasoning.ID())
	for _, call := range m.Calls {
		texts(call.ID, call.Name, call.Arguments, call.Extra)
	}
	for _, j := range m.Joins {
		numbers(j.Bytes, j.Tokens, j.Images)
	}
	for _, size := range m.ImageSizes {
		numbers(size.X, size.Y)
	}
	w.scratch = key
	return digest{maphash.Bytes(seeds[0], key), maphash.Bytes(seeds[1], key)}
}

// identities number messages by their addresses, and do not keep them in memory. A weak pointer is slow
// to make, so the key is the address's hash, and the pointer tells whether the address was used again.
type identities map[uint64]identity

type identity struct {
	message weak.Pointer[llm.Message]
	id      int
}

func (x identities) get(m *llm.Message) (id int, ok bool) {
	known := x[maphash.Comparable(seeds[0], m)]
	return known.id, known.message.Value() == m
}

func (x identities) set(m *llm.Message, id int) {
	x[maphash.Comparable(seeds[0], m)] = identity{weak.Make(m), id}
}
