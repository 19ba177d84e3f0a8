package search

import (
	"iter"
	"math"
)

// BestFirst yields hits in the order of Rank. It overwrites the slice, so it can be iterated
// only once. It uses a heap, so taking a few of many costs far less than a sort.
func BestFirst(hits []Hit) iter.Seq[Hit] {
	return func(yield func(Hit) bool) {
		for i := len(hits)/2 - 1; i >= 0; i-- {
			siftDown(hits, i)
		}
		for len(hits) > 0 && yield(hits[0]) {
			last := len(hits) - 1
			hits[0], hits = hits[last], hits[:last]
			siftDown(hits, 0)
		}
	}
}

// siftDown moves heap[i] down until no better hit is below it.
func siftDown(heap []Hit, i int) {
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].Beats(heap[child]) {
			child++
		}
		if !heap[child].Beats(heap[i]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}

// Beats reports whether a hit ranks before another.
func (h Hit) Beats(other Hit) bool {
	return h.Score > other.Score || h.Score == other.Score && h.Index > other.Index
}

// Best yields the scores that pass a test, in the order of Rank. The test may grow stricter between them.
// It ranks a batch at a time, down to a floor that a sample suggests, so most scores are only compared with that.
func Best(scores []float64, test func(index int) bool) iter.Seq[Hit] {
	const step, rank = 16, 24
	return func(yield func(Hit) bool) {
		hits := make([]Hit, 0, 2*step*rank)
		ceiling, lowest := Hit{Score: math.Inf(1)}, Hit{Score: math.Inf(-1)}
		between := func(floor Hit, step int) []Hit {
			hits = hits[:0]
			for i := 0; i < len(scores); i += step {
				if hit := (Hit{i, scores[i]}); !floor.Beats(hit) && test(i) && ceiling.Beats(hit) {
					hits = append(hits, hit)
				}
			}
			return hits
		}
		for ceiling != lowest {
			floor, n := lowest, 0
			for hit := range BestFirst(between(lowest, step)) {
				if n++; n == rank {
					floor = hit
					break
				}
			}
			for hit := range BestFirst(between(floor, 1)) {
				if test(hit.Index) && !yield(hit) {
					return
				}
			}
			ceiling = floor
		}
	}
}
