package search

import (
	"cmp"
	"math"
	"slices"

	"ctxbench/internal/memo"
)

// The usual constants of BM25.
const (
	k1 = 1.2
	b  = 0.75
)

// A Hit is a document that shares a term with the query.
type Hit struct {
	Index int     // among the documents
	Score float64 // above 0
}

// Rank returns the documents that share a term with the query, best first by
// BM25. Of two that score the same, the later comes first. A term that the
// query repeats counts once.
func Rank(query string, docs []string) (hits []Hit) {
	c := Corpus{bags: make([]*bag, 0, len(docs))}
	for _, doc := range docs {
		c.Add(doc)
	}
	for i, score := range c.Scores(query, len(docs), nil) {
		if score > 0 {
			hits = append(hits, Hit{i, score})
		}
	}
	slices.SortFunc(hits, func(x, y Hit) int { return cmp.Or(cmp.Compare(y.Score, x.Score), y.Index-x.Index) })
	return hits
}

// A Corpus is a growing list of documents. The zero Corpus is empty.
type Corpus struct {
	bags    []*bag
	lengths []int // of the documents up to each one
	index   Index // of the first documents; the others are read one by one

	searches, lasting int // see updateIndex
	scores            []float64
}

// Clone returns a corpus that can grow apart from this one.
func (c Corpus) Clone() Corpus {
	return Corpus{bags: slices.Clip(c.bags), lengths: slices.Clip(c.lengths), index: c.index.Clone(), lasting: c.lasting}
}

// Size returns about how many bytes its index takes.
func (c *Corpus) Size() int { return c.index.Size() }

// Add adds a document.
func (c *Corpus) Add(doc string) {
	d := bagOf(doc)
	c.bags, c.lengths = append(c.bags, d), append(c.lengths, c.length(len(c.bags))+d.length)
}

// Truncate keeps the first n documents.
func (c *Corpus) Truncate(n int) {
	c.bags, c.lengths = slices.Clip(c.bags[:n]), slices.Clip(c.lengths[:n])
	c.lasting = min(c.lasting, n)
	c.index.dropFrom(n)
}

func (c *Corpus) length(docs int) int {
	if docs == 0 {
		return 0
	}
	return c.lengths[docs-1]
}

// updateIndex indexes, every few searches, the documents that have lasted since the time before. That costs several searches.
func (c *Corpus) updateIndex() {
	const every = 16
	if c.searches++; c.searches%every > 0 {
		return
	}
	for _, d := range c.bags[c.index.docs:c.lasting] {
		c.index.Add(d.ids, d.counts)
	}
	c.index.Flush()
	c.lasting = len(c.bags)
}

// Scores returns the BM25 score of each of the first n documents. Those that are skipped count as empty.
// The result holds until the next call.
func (c *Corpus) Scores(query string, n int, skipped []int) []float64 {
	c.updateIndex()
	c.scores = append(c.scores[:0], make([]float64, n)...)
	scores, total := c.scores, c.length(n)
	for _, i := range skipped {
		total -= c.bags[i].length
	}
	for _, id := range bagOf(query).ids {
		var rest []Posting
		for i := int(c.index.docs); i < n; i++ {
			if count := c.bags[i].count(id); count > 0 {
				rest = append(rest, Posting{int32(i), int32(count)})
			}
		}
		found := append(c.index.Find(id).before(n), rest)
		frequency := found.Len()
		for _, i := range skipped {
			frequency -= min(1, c.bags[i].count(id))
		}
		weight := IDF(frequency, n)
		for _, part := range found {
			for _, p := range part {
				scores[p.Doc] += BM25(weight, int(p.Count), float64((c.lengths[p.Doc]-c.length(int(p.Doc)))*n)/float64(total))
			}
		}
	}
	for _, i := range skipped {
		scores[i] = 0
	}
	return scores
}

// BM25 returns what a term of some weight adds to the score of a document that
// has it count times, and whose length is relative to the mean.
func BM25(weight float64, count int, length float64) float64 {
	// The conversions prevent fused multiply-add, so that scores are the same on every processor.
	damping := float64(k1 * (1 - b + float64(b*length)))
	return weight * float64(count) * (k1 + 1) / (float64(count) + damping)
}

// IDF returns the weight, always above 0, of a term that n of total documents hold.
func IDF(n, total int) float64 {
	return math.Log(1 + (float64(total-n)+0.5)/(float64(n)+0.5))
}

// A bag is the terms of a text without their order.
type bag struct {
	ids    []ID // distinct and sorted
	counts []int32
	length int
	filter uint64 // bit id%64 is set for each id, which rules most terms out at once
}

var bagOf = memo.Func(6<<20, func(s string) *bag {
	words := terms(s)
	ids := make([]ID, len(words))
	for i, w := range words {
		ids[i] = IDOf(w)
	}
	slices.Sort(ids)
	d := &bag{length: len(ids)}
	d.ids, d.counts = CountSorted(ids)
	for _, id := range d.ids {
		d.filter |= 1 << (id % 64)
	}
	return d
})

// CountSorted returns the distinct terms of a sorted slice, and the count of each. It overwrites the slice.
func CountSorted(sorted []ID) (distinct []ID, counts []int32) {
	distinct, counts = sorted[:0], make([]int32, 0, len(sorted))
	for _, id := range sorted {
		if len(distinct) == 0 || id != distinct[len(distinct)-1] {
			distinct, counts = append(distinct, id), append(counts, 0)
		}
		counts[len(counts)-1]++
	}
	return slices.Clone(distinct), slices.Clone(counts) // without spare capacity, since they are cached
}

func (d *bag) count(id ID) int {
	if d.filter&(1<<(id%64)) == 0 {
		return 0
	}
	if i, ok := slices.BinarySearch(d.ids, id); ok {
		return int(d.counts[i])
	}
	return 0
}
