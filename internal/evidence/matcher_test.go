package evidence

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ctxbench/internal/text"
)

func TestAnExactMatcherAgreesWithAPlainSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := exactMatcher{anySpacing: rapid.Bool().Draw(t, "any spacing")}
		phrases := rapid.SliceOfN(rapid.StringMatching(`[aAé .]{0,3}|[aé ]{4,12}`), 0, 6).Draw(t, "phrases")
		s := strings.Join(rapid.SliceOf(rapid.SampledFrom(append([]string{"\n", " ", "a", "A"}, phrases...))).Draw(t, "text"), "")
		var want []int
		for n, phrase := range phrases {
			m.add(phrase, n)
			if text.Contains(text.Words(s), text.Words(phrase)) && strings.Contains(m.form(s), m.form(phrase)) {
				want = append(want, n)
			}
		}
		if got := m.in(s); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
