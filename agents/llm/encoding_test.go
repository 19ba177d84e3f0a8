package llm

import (
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	loader "github.com/pkoukk/tiktoken-go-loader"
)

func TestRanksAreThoseOfTheTable(t *testing.T) {
	for _, name := range Encodings {
		want, err := loader.NewOfflineLoader().LoadTiktokenBpe(name + ".tiktoken")
		v := loadVocabulary(name)
		for token, rank := range want {
			_, longer := want[token+"q"]
			got, _ := v.rank(token)
			if _, found := v.rank(token + "q"); got != rank || found != longer {
				t.Fatalf("%s: %q has rank %d, and not %d, or is wrongly found with a further letter", name, token, got, rank)
			}
		}
		if err != nil || !maps.Equal(v.ranks(), want) {
			t.Errorf("%s: the ranks differ from the loader's (error: %v)", name, err)
		}
		for token := range want {
			if len(token) > longestToken {
				t.Errorf("%s has a token of %d bytes", name, len(token))
			}
		}
	}
}

func TestSmallEncodersAndTheWholeOneAreExact(t *testing.T) {
	inEachEncoding(t, func(t *testing.T, name string, _ *Counter, reference func(string) int) {
		e, r := loadEncoding(name), rand.New(rand.NewPCG(7, 8))
		texts := []string{strings.Repeat(" ", 3*longestToken), strings.Repeat("=", 3*longestToken), "a\xff\xfeb"}
		for range 3000 {
			texts = append(texts, awkwardText(r, r.IntN(16)))
		}
		for _, s := range texts {
			for _, merged := range []int64{0, smallEncoderLimit} {
				e.merged.Store(merged)
				if got, want := e.count(s), reference(s); got != want {
					t.Fatalf("after %d bytes, count(%+q) = %d, want %d", merged, s, got, want)
				}
			}
		}
	})
}
