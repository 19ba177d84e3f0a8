package search

import (
	"cmp"
	"slices"
)

// An Index is an inverted index that grows a document at a time. Its segments are immutable,
// so a clone costs little. The zero Index is empty.
type Index struct {
	segments []segment // oldest first, each much larger than the next
	pending  []termPosting
	docs     int32
}

// A Posting says how often a document has a term.
type Posting struct{ Doc, Count int32 }

type termPosting struct {
	term ID
	Posting
}

// A segment has the postings of terms[i] at postings[ends[i-1]:ends[i]].
type segment struct {
	terms    []ID // sorted
	ends     []int32
	postings []Posting
	docs     int32 // in the index, up to its last
}

// Size returns about how many bytes it takes, with as much again for the documents' own lists of terms.
func (x Index) Size() (bytes int) {
	for _, s := range x.segments {
		bytes += 12*cap(s.terms) + 20*len(s.postings)
	}
	return bytes
}

// Clone returns an index that can grow apart from this one.
func (x Index) Clone() Index {
	x.segments, x.pending = slices.Clone(x.segments), slices.Clone(x.pending)
	return x
}

// Add adds the next document, by its distinct terms and their counts.
func (x *Index) Add(terms []ID, counts []int32) {
	for i, term := range terms {
		x.pending = append(x.pending, termPosting{term, Posting{x.docs, counts[i]}})
	}
	x.docs++
}

// Flush makes the documents that were added searchable. It merges segments of like size, so that there are few.
func (x *Index) Flush() {
	const ratio = 4
	if len(x.pending) == 0 {
		return
	}
	slices.SortFunc(x.pending, func(a, b termPosting) int {
		if a.term != b.term {
			return cmp.Compare(a.term, b.term)
		}
		return int(a.Doc - b.Doc)
	})
	s := segment{postings: make([]Posting, len(x.pending)), docs: x.docs}
	for i, p := range x.pending {
		if s.postings[i] = p.Posting; i+1 == len(x.pending) || x.pending[i+1].term != p.term {
			s.terms, s.ends = append(s.terms, p.term), append(s.ends, int32(i+1))
		}
	}
	for n := len(x.segments); n > 0 && len(x.segments[n-1].postings) < ratio*len(s.postings); n-- {
		s, x.segments = merge(x.segments[n-1], s), x.segments[:n-1]
	}
	x.segments, x.pending = append(x.segments, s), nil
}

// dropFrom drops the segments that have a document from n on. The index must be flushed.
func (x *Index) dropFrom(n int) {
	if int(x.docs) <= n {
		return
	}
	x.segments, x.docs = slices.DeleteFunc(x.segments, func(s segment) bool { return int(s.docs) > n }), 0
	if len(x.segments) > 0 {
		x.docs = x.segments[len(x.segments)-1].docs
	}
}

func (s segment) at(i int) []Posting {
	if i == 0 {
		return s.postings[:s.ends[0]]
	}
	return s.postings[s.ends[i-1]:s.ends[i]]
}

func merge(a, b segment) segment {
	most := len(a.terms) + len(b.terms)
	s := segment{make([]ID, 0, most), make([]int32, 0, most), make([]Posting, 0, len(a.postings)+len(b.postings)), b.docs}
	for i, j := 0, 0; i < len(a.terms) || j < len(b.terms); {
		var term ID
		if j == len(b.terms) || i < len(a.terms) && a.terms[i] <= b.terms[j] {
			term, s.postings = a.terms[i], append(s.postings, a.at(i)...)
			i++
		} else {
			term = b.terms[j]
		}
		if j < len(b.terms) && b.terms[j] == term {
			s.postings = append(s.postings, b.at(j)...)
			j++
		}
		s.terms, s.ends = append(s.terms, term), append(s.ends, int32(len(s.postings)))
	}
	return s
}

// Postings are those of one term, in the order of their documents, in several parts.
type Postings [][]Posting

// Find returns the postings of a term.
func (x Index) Find(term ID) (found Postings) {
	for _, s := range x.segments {
		if i, ok := slices.BinarySearch(s.terms, term); ok {
			found = append(found, s.at(i))
		}
	}
	return found
}

// Len returns the number of documents.
func (p Postings) Len() (n int) {
	for _, part := range p {
		n += len(part)
	}
	return n
}

// before returns the postings of the first n documents.
func (p Postings) before(n int) Postings {
	for i, part := range p {
		end, _ := slices.BinarySearchFunc(part, int32(n), func(p Posting, n int32) int { return int(p.Doc - n) })
		p[i] = part[:end]
	}
	return p
}
