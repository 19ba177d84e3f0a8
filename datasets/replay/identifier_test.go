package replay

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWordsAndTokensEndWhereTheirRulesSay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"a", "_", ".", " ", "é", "語", "\xff"})).Draw(t, "text"), "")
		if !slices.Equal(slices.Collect(wordsOf(s)), strings.FieldsFunc(s, endsWord)) ||
			!slices.Equal(slices.Collect(fields(s, &endsTokenByte)), strings.FieldsFunc(s, endsToken)) {
			t.Fatalf("%q is split otherwise", s)
		}
	})
}
