package search

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func TestTerms(t *testing.T) {
	for s, want := range map[string]string{
		"Which ports is the database running on?": "port databas run",
		"I didn't set max_retries to 1.10 in May": "set max_retries 1.10 may",
		"서울에서 회의는 3시":                             "서울 회의 3 시",
		"포트는 5433입니다":                             "포트 5433",
		"it is what it is":                        "",
	} {
		if got := strings.Join(Terms(s), " "); got != want {
			t.Errorf("Terms(%q) = %q, want %q", s, got, want)
		}
	}
}

func TestRankOrder(t *testing.T) {
	docs := []string{"the red car", "a green boat", "red boats", "", "the red car", "nothing shared"}
	for query, want := range map[string][]int{
		"red boat": {2, 1, 4, 0},
		"car":      {4, 0},
		"the":      nil,
		"plane":    nil,
	} {
		var got []int
		for _, h := range Rank(query, docs) {
			got = append(got, h.Index)
		}
		if !slices.Equal(got, want) {
			t.Errorf("Rank(%q) = %v, want %v", query, got, want)
		}
	}
	if hits := Rank("red", nil); hits != nil {
		t.Errorf("no documents gave %v", hits)
	}
}

func TestRankScoresByBM25(t *testing.T) {
	// One of three documents holds the term, twice in 3 terms; the mean length is 2.
	want := math.Log(1+2.5/1.5) * 2 * 2.2 / (2 + 1.2*(0.25+0.75*1.5))
	hits := Rank("cat cats", []string{"cat dog cat", "dog", "bird dog"})
	if len(hits) != 1 || math.Abs(hits[0].Score-want) > 1e-12 {
		t.Errorf("got %v, want one score of %v", hits, want)
	}
}

func TestPassages(t *testing.T) {
	for _, want := range []string{
		"One.| Two!| Three?!| Four",
		"Use 1.10 in main.go now.| It costs $3.50.",
		"a line|\r\n\n  another",
		`She said "stop."| He did.`,
		"Dr. Lee met J. K. Smith, e.g. on Jan. 5.| It took 250 ms.| Try plan B.| It works.",
		"1. Open it.|\n2. Close it.",
		"The port is 5433.| 20 people know.",
		"포트는 5433입니다.| 맞나요?",
		"端口是5433。|对吗？|对。",
		"See https://example.com/a?b=c.d for it.",
	} {
		s, parts := strings.ReplaceAll(want, "|", ""), strings.Split(want, "|")
		for i := range parts {
			parts[i] = strings.TrimSpace(parts[i])
		}
		if got := Passages(s); !slices.Equal(got, parts) {
			t.Errorf("Passages(%q) = %q, want %q", s, got, parts)
		}
	}
}

func TestPassagesLoseOnlySpace(t *testing.T) {
	solid := func(s string) string { return strings.Join(strings.FieldsFunc(s, unicode.IsSpace), "") }
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.StringOf(rapid.RuneFrom([]rune("aJ1 .!?…。\"()\n\r\t\u00a0한"))).Draw(t, "s")
		passages := Passages(s)
		if solid(strings.Join(passages, "")) != solid(s) {
			t.Fatalf("got %q", passages)
		}
		for _, p := range passages {
			if p == "" || p != strings.TrimSpace(p) {
				t.Fatalf("got the passage %q", p)
			}
		}
	})
}

func TestExcerpt(t *testing.T) {
	s := "The port moved. Lunch is at noon.\nThe staging port, as agreed at great length last week, is 5433. Staging is slow."
	for _, c := range []struct {
		query string
		limit int
		want  string
	}{
		{"staging port", 200, "The port moved.\nThe staging port, as agreed at great length last week, is 5433.\nStaging is slow."},
		{"staging port", 65, "The staging port, as agreed at great length last week, is 5433."},
		{"staging port", 40, "The port moved.\nStaging is slow."},
		{"staging port", 5, ""},
		{"dinner", 200, ""},
	} {
		if got := Excerpt(s, c.query, func(s string) bool { return len(s) <= c.limit }); got != c.want {
			t.Errorf("%q in %d bytes: got %q, want %q", c.query, c.limit, got, c.want)
		}
	}
}

func TestExcerptFillsItsRoomInFewTries(t *testing.T) {
	s := strings.Repeat("error 123\n", 5000)
	for _, lines := range []int{1, 2, 3, 64, 1000, 4999, 5000} {
		tries := 0
		got := Excerpt(s, "error", func(s string) bool { tries++; return len(s) < 10*lines })
		if len(got) != 10*lines-1 || tries > 40 {
			t.Errorf("room for %d lines: got %d bytes in %d tries", lines, len(got), tries)
		}
	}
}

func BenchmarkRank(b *testing.B) {
	docs := make([]string, 1000)
	for i := range docs {
		docs[i] = fmt.Sprintf("On day %d the team of room %d talked about topic%d and then went out for a long lunch.", i, i%7, i%50)
	}
	for b.Loop() {
		Rank("Who talked about topic7 in room 3?", docs)
	}
}

func TestBestFirstIsASort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var hits []Hit
		for i, score := range rapid.SliceOf(rapid.IntRange(1, 9)).Draw(t, "scores") {
			hits = append(hits, Hit{i, float64(score)})
		}
		want := slices.Clone(hits)
		slices.SortStableFunc(want, func(x, y Hit) int { return int(x.Score - y.Score) })
		slices.Reverse(want)
		if got := slices.Collect(BestFirst(hits)); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestAnIndexChangesNoScore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := func(n int) (s string) {
		for range n {
			s += fmt.Sprint(" w", random.IntN(1+random.IntN(200)))
		}
		return s
	}
	var indexed Corpus
	var docs []string
	for round := range 60 {
		fork := indexed.Clone()
		for range 40 {
			fork.Add(words(9)) // this must not reach the original
			docs = append(docs, words(random.IntN(12)))
			indexed.Add(docs[len(docs)-1])
		}
		for range random.IntN(40) {
			fork.Scores("w1", 1, nil)
			indexed.Scores("w1", 1, nil)
		}
		if round%5 == 4 {
			docs = docs[:len(docs)-random.IntN(100)]
			indexed.Truncate(len(docs))
		}
		n, query := 1+random.IntN(len(docs)), words(4)
		plain, skipped := slices.Clone(docs[:n]), random.IntN(n)
		plain[skipped] = ""
		want := make([]float64, n)
		for _, hit := range Rank(query, plain) {
			want[hit.Index] = hit.Score
		}
		if got := indexed.Scores(query, n, []int{skipped}); !slices.Equal(got, want) {
			t.Fatalf("round %d: the scores of %q differ", round, query)
		}
	}
}

func TestBestIsASortOfWhatPasses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		scores, levels := make([]float64, r.IntN(3000)), 1+r.IntN(500)
		var want []Hit
		for i := range scores {
			if scores[i] = float64(r.IntN(levels) - 3); i%7 != 3 {
				want = append(want, Hit{i, scores[i]})
			}
		}
		slices.SortFunc(want, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), b.Index-a.Index) })
		if got := slices.Collect(Best(scores, func(i int) bool { return i%7 != 3 })); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
