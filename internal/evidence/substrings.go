package evidence

import (
	"math/bits"
	"strings"
)

// substrings finds which of many strings a text has, letter for letter. That is much faster than splitting it into words.
// Each string is listed under an anchor, which is 1, 2, 4 or 8 of its bytes. The zero value is empty.
type substrings [4]*anchors

// anchors are those of one width.
type anchors struct {
	width int
	at    map[uint64][]substring
	has   [1 << 15]bool // by anchorHash
}

type substring struct {
	text  string
	end   int // of its anchor
	piece int
}

func anchorHash(anchor uint64) uint64 { return anchor * 0x9e3779b97f4a7c15 >> 49 } // Fibonacci hashing

// mask keeps the last bytes that were shifted into an anchor.
func (a *anchors) mask() uint64 { return 1<<(8*a.width) - 1 }

// add lists s, which is not empty, under its least used anchor, since paths and lines often begin alike.
func (x *substrings) add(s string, piece int) {
	n := min(len(x), bits.Len(uint(len(s)))) - 1
	if x[n] == nil {
		x[n] = &anchors{width: 1 << n, at: map[uint64][]substring{}}
	}
	a, end := x[n], 0
	var anchor, best uint64
	for i := 0; i < len(s) && (end == 0 || len(a.at[best]) > 0); i++ {
		if anchor = (anchor<<8 | uint64(s[i])) & a.mask(); i+1 >= a.width && (end == 0 || len(a.at[anchor]) < len(a.at[best])) {
			best, end = anchor, i+1
		}
	}
	a.at[best], a.has[anchorHash(best)] = append(a.at[best], substring{s, end, piece}), true
}

// appendIn appends a piece for each place where s has its string.
func (x *substrings) appendIn(pieces []int, s string) []int {
	for _, a := range x {
		if a == nil {
			continue
		}
		shifted, mask := uint64(0), a.mask()
		for i := range len(s) {
			if shifted = shifted<<8 | uint64(s[i]); !a.has[anchorHash(shifted&mask)] {
				continue
			}
			for _, sub := range a.at[shifted&mask] {
				if start := i + 1 - sub.end; start >= 0 && strings.HasPrefix(s[start:], sub.text) {
					pieces = append(pieces, sub.piece)
				}
			}
		}
	}
	return pieces
}
