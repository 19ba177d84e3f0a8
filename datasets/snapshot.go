package datasets

import (
	"iter"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"ctxbench/scenarios"
)

// A run reads its files more than once, so it keeps logs in memory, up to two limits. An agent may still be
// writing a recent one, and the run needs the same scenarios each time. The others are only slow to read.
const (
	recently      = time.Hour
	recentBytes   = 256 << 20 // of recent files
	olderBytes    = 256 << 20 // of the scenarios of older ones
	wholeLogBytes = 32 << 20  // the largest older file that is read whole, and so can be kept
)

// snapshots counts what is kept in memory. The zero value is ready to use.
type snapshots struct {
	recent int64
	older  atomic.Int64
}

// A source is a file of scenarios.
type source struct {
	read      iter.Seq2[*scenarios.Scenario, error]
	size      int64
	whole     bool // it is read to its end before its first scenario is used
	recent    bool // and so kept for good
	snapshots *snapshots

	mu     sync.Mutex
	result func() ([]*scenarios.Scenario, error) // waits for the reading that has started; nil if there is none
	uses   int
}

func (s *snapshots) open(f Format, path string) *source {
	file := &source{read: f.Read(path), snapshots: s}
	if info, err := os.Stat(path); err == nil && isLog(f) {
		file.size = info.Size()
		if file.recent = time.Since(info.ModTime()) <= recently && s.recent+file.size <= recentBytes; file.recent {
			s.recent += file.size
		}
		file.whole = file.recent || file.size <= wholeLogBytes
	}
	return file
}

// start begins to read the whole file, unless that has begun. It returns a function that waits for the end.
func (s *source) start() func() ([]*scenarios.Scenario, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.result == nil {
		result := sync.OnceValues(func() (list []*scenarios.Scenario, _ error) {
			for scenario, err := range s.read {
				if err != nil {
					return list, err
				}
				list = append(list, scenario)
			}
			return list, nil
		})
		s.result = result
		go func() { _, _ = result() }()
	}
	return s.result
}

func (s *source) all(yield func(*scenarios.Scenario, error) bool) {
	if !s.whole {
		s.read(yield)
		return
	}
	list, err := s.start()()
	s.keepIfRoom(list)
	for _, scenario := range list {
		own := *scenario // a folder renames it
		if own.Warnings = slices.Clip(own.Warnings); !yield(&own, nil) {
			return
		}
	}
	if err != nil {
		yield(nil, err)
	}
}

// keepIfRoom keeps an older file only for its second use, since most runs read it to outline it and then to play it.
func (s *source) keepIfRoom(list []*scenarios.Scenario) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.uses++; !s.recent && (s.uses > 1 || s.snapshots.older.Add(memoryOf(list)) > olderBytes) {
		s.result = nil
	}
}

// memoryOf estimates the bytes that scenarios hold.
func memoryOf(list []*scenarios.Scenario) int64 {
	const overhead = 400 // of a step or a message
	n := 0
	for _, s := range list {
		n += len(s.System) + overhead*len(s.Steps)
		for _, tool := range s.Tools {
			n += len(tool.Description) + len(tool.Parameters)
		}
		for _, m := range s.Messages() {
			n += overhead + m.Bytes()
		}
	}
	return int64(n)
}

func isLog(f Format) bool {
	return slices.ContainsFunc(replayFormats, func(log Format) bool { return log.Name == f.Name })
}
