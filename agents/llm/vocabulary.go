package llm

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"hash/maphash"

	"github.com/pkoukk/tiktoken-go-loader/assets"
)

// A vocabulary is an encoding's tokens. It has its own hash table, since every
// command loads one, and filling a map takes a tenth of the time of a short run.
type vocabulary struct {
	text  []byte   // the tokens, in the order of their ranks
	ends  []uint32 // the token of rank n is text[ends[n]:ends[n+1]]
	slots []uint32 // open addressing: a rank plus one, or 0
}

const mostTokens, vocabularySlots = 200_000, 1 << 19

var vocabularySeed = maphash.MakeSeed()

// loadVocabulary reads the offline loader's table. It panics on failure, as that is embedded.
func loadVocabulary(name string) *vocabulary {
	table, err := assets.Assets.Open(name + ".tiktoken")
	if err != nil {
		panic(err)
	}
	defer table.Close()
	v := &vocabulary{make([]byte, 0, 8*mostTokens), make([]uint32, 1, mostTokens+1), make([]uint32, vocabularySlots)}
	for lines := bufio.NewScanner(table); lines.Scan(); {
		line := lines.Bytes()
		if v.text, err = base64.StdEncoding.AppendDecode(v.text, line[:bytes.IndexByte(line, ' ')]); err != nil {
			panic(err)
		}
		v.ends = append(v.ends, uint32(len(v.text)))
	}
	for rank := range v.size() {
		i := maphash.Bytes(vocabularySeed, v.token(rank))
		for v.slots[i%vocabularySlots] != 0 {
			i++
		}
		v.slots[i%vocabularySlots] = uint32(rank + 1)
	}
	return v
}

func (v *vocabulary) size() int { return len(v.ends) - 1 }

func (v *vocabulary) token(rank int) []byte { return v.text[v.ends[rank]:v.ends[rank+1]] }

func (v *vocabulary) rank(token string) (rank int, ok bool) {
	for i := maphash.String(vocabularySeed, token); ; i++ {
		if rank = int(v.slots[i%vocabularySlots]) - 1; rank < 0 || string(v.token(rank)) == token {
			return rank, rank >= 0
		}
	}
}

// ranks returns the vocabulary as tiktoken-go takes it.
func (v *vocabulary) ranks() map[string]int {
	ranks, text := make(map[string]int, v.size()), string(v.text) // one allocation holds every key
	for rank := range v.size() {
		ranks[text[v.ends[rank]:v.ends[rank+1]]] = rank
	}
	return ranks
}
