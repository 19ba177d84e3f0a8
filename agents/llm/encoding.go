package llm

import (
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dlclark/regexp2"
	"github.com/pkoukk/tiktoken-go"
	loader "github.com/pkoukk/tiktoken-go-loader"
)

func init() {
	tiktoken.SetBpeLoader(loader.NewOfflineLoader()) // so that no use of tiktoken-go downloads
}

// The terms of the encodings' patterns for splitting text into pieces, as OpenAI defines them.
const (
	wordStart = `[^\r\n\p{L}\p{N}]?`
	capital   = `[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`
	small     = `[\p{Ll}\p{Lm}\p{Lo}\p{M}]`
	clitic    = `(?i:'s|'t|'re|'ve|'m|'ll|'d)`
	nonWord   = `\p{N}{1,3}| ?[^\s\p{L}\p{N}]+`
	blanks    = `\s*[\r\n]+|\s+(?!\S)|\s+`
)

var splitRules = map[string]string{
	"o200k_base": wordStart + capital + `*` + small + `+` + clitic + `?|` + wordStart + capital + `+` + small + `*` + clitic + `?|` +
		nonWord + `[\r\n/]*|` + blanks,
	"cl100k_base": clitic + `|` + wordStart + `\p{L}+|` + nonWord + `[\r\n]*|` + blanks,
}

// An encoding counts tokens with tiktoken-go.
//
// Building its encoder for a whole vocabulary takes about 0.1 s, as much as the rest of
// a short run. But most pieces of text are one token, and merging any other piece needs
// only the tokens that occur within it. So each such piece gets a small encoder of its
// own, until those have cost about as much as the whole one.
type encoding struct {
	*vocabulary
	splitter *regexp2.Regexp
	whole    func() *tiktoken.Tiktoken
	merged   atomic.Int64 // bytes of pieces that were not one token
}

const (
	smallEncoderLimit = 48 << 10 // of encoding.merged
	longestToken      = 128      // bytes, in any of the encodings
)

func loadEncoding(name string) *encoding {
	v := loadVocabulary(name)
	return &encoding{
		vocabulary: v, splitter: regexp2.MustCompile(splitRules[name], regexp2.None),
		whole: sync.OnceValue(func() *tiktoken.Tiktoken { return pieceEncoder(v.ranks()) }),
	}
}

// pieceEncoder returns an encoder that takes any text as one piece.
func pieceEncoder(ranks map[string]int) *tiktoken.Tiktoken {
	core, err := tiktoken.NewCoreBPE(ranks, nil, `(?s).+`)
	if err != nil {
		panic(err)
	}
	return tiktoken.NewTiktoken(core, nil, nil)
}

func (e *encoding) count(s string) (n int) {
	for match, _ := e.splitter.FindStringMatch(s); match != nil; match, _ = e.splitter.FindNextMatch(match) { // it has no timeout, so it cannot fail
		n += e.countPiece(match.String())
	}
	return n
}

func (e *encoding) countPiece(piece string) int {
	if _, ok := e.rank(piece); ok {
		return 1
	}
	if e.merged.Add(int64(len(piece))) > smallEncoderLimit {
		return len(e.whole().EncodeOrdinary(piece))
	}
	within := map[string]int{}
	for i := range len(piece) {
		for j := i + 1; j <= min(len(piece), i+longestToken); j++ {
			if rank, ok := e.rank(piece[i:j]); ok {
				within[piece[i:j]] = rank
			}
		}
	}
	return len(pieceEncoder(within).EncodeOrdinary(piece))
}

// DecodeEmbedderTokens returns the text of tokens in cl100k_base, which all of OpenAI's embedders use.
func DecodeEmbedderTokens(ids []int) string {
	return strings.ToValidUTF8(embedderEncoding().whole().Decode(ids), "") // a list may end within a character
}

var embedderEncoding = sync.OnceValue(func() *encoding { return loadEncoding("cl100k_base") })
