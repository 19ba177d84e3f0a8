// Package memo caches the results of pure functions of text, in bounded memory.
//
// It has its own hash table because lookups are the hottest path of a run, often
// one for each word. General-purpose concurrent maps and LRU caches make a whole
// run measurably slower.
package memo

import (
	"strings"
	"sync"
	"sync/atomic"
)

const (
	entryCost = 100 // the rough size in bytes of an entry beside its text
	minSlots  = 64
)

// Func returns f with a cache for about limit bytes of input text, which is emptied
// when it is full. The result is safe for concurrent use, and callers must not
// change the values that it returns. The values are not counted, and the garbage
// collector doubles the total, so a process may grow by several times the limit.
//
// The cache lives as long as the process, and Release can empty it.
func Func[V any](limit int64, f func(string) V) func(string) V {
	get, _ := Resizable(limit, f)
	return get
}

// Resizable is like Func, and also returns a function that changes the limit.
func Resizable[V any](limit int64, f func(string) V) (get func(string) V, setLimit func(int64)) {
	c := newCache(limit, f)
	OnRelease(c.release)
	return c.get, func(limit int64) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.limit = limit
	}
}

// Local is like Func, but its cache is garbage collected with the returned function.
func Local[V any](limit int64, f func(string) V) func(string) V { return newCache(limit, f).get }

type cache[V any] struct {
	f     func(string) V
	table atomic.Pointer[table[V]]
	mu    sync.Mutex

	size, limit int64
}

func newCache[V any](limit int64, f func(string) V) *cache[V] {
	c := &cache[V]{f: f, limit: limit}
	c.clearIfOver(-1)
	return c
}

func (c *cache[V]) get(text string) V {
	k := keyOf(text)
	if s, found := c.table.Load().find(k); found {
		return s.value
	}
	v := c.f(strings.Clone(text)) // a substring in v would keep its whole parent alive
	c.mu.Lock()
	defer c.mu.Unlock()
	c.size += int64(len(text)) + entryCost
	c.clearIfOver(c.limit)
	if t := c.table.Load(); t.needsGrowth() {
		c.table.Store(t.doubled())
	}
	c.table.Load().put(k, v)
	return v
}

func (c *cache[V]) clearIfOver(size int64) {
	if c.size > size {
		c.table.Store(newTable[V](minSlots))
		c.size = 0
	}
}

func (c *cache[V]) release(over int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.clearIfOver(over)
}

// A table is an open-addressing hash table with one writer and lock-free readers.
// A map with a lock would make the cores contend at every word.
type table[V any] struct {
	slots []slot[V] // a power of two, and never all full
	used  int
}

// A slot is written once.
type slot[V any] struct {
	high  atomic.Uint64 // 0 while it is free, and set last
	low   uint64
	value V
}

func newTable[V any](slots int) *table[V] { return &table[V]{slots: make([]slot[V], slots)} }

// find returns a key's slot, or else a free one.
func (t *table[V]) find(k key) (s *slot[V], found bool) {
	for i := k.low; ; i++ {
		s = &t.slots[i&uint64(len(t.slots)-1)]
		if high := s.high.Load(); high == 0 || high == k.high && s.low == k.low {
			return s, high != 0
		}
	}
}

func (t *table[V]) put(k key, v V) {
	if s, found := t.find(k); !found {
		s.low, s.value = k.low, v
		s.high.Store(k.high)
		t.used++
	}
}

func (t *table[V]) needsGrowth() bool { return 3*t.used >= 2*len(t.slots) }

func (t *table[V]) doubled() *table[V] {
	larger := newTable[V](2 * len(t.slots))
	for i := range t.slots {
		if s := &t.slots[i]; s.high.Load() != 0 {
			larger.put(key{s.high.Load(), s.low}, s.value)
		}
	}
	return larger
}
