package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/gomodule/redigo/redis"

	"ctxbench/agents/llm"
	"ctxbench/internal/redisurl"
	"ctxbench/results"
	"ctxbench/results/journal"
)

// Statuses returns how each of some episodes ended. It is "" for one that has not,
// or whose journal is gone. The server is asked a page at a time.
func (s *Store) Statuses(ctx context.Context, episodes []Episode) ([]journal.Status, error) {
	states, err := s.states(ctx, episodes)
	statuses := make([]journal.Status, len(states))
	for i, state := range states {
		if state.exists {
			statuses[i] = state.status
		}
	}
	return statuses, err
}

type state struct {
	status journal.Status
	exists bool // its list does
}

func (s *Store) states(ctx context.Context, episodes []Episode) ([]state, error) {
	var states []state
	for page := range slices.Chunk(episodes, 1000) {
		var commands []redisurl.Command
		get := redisurl.Command{"HMGET", s.prefix + "statuses"}
		for _, e := range page {
			get, commands = append(get, e.field()), append(commands, redisurl.Command{"EXISTS", list{s, ctx, e}.key()})
		}
		replies, err := s.client.Pipeline(ctx, append(commands, get)...)
		if err != nil {
			return nil, s.failure(err)
		}
		statuses, err := redis.Strings(replies[len(page)], nil)
		if err != nil {
			return nil, s.failure(err)
		}
		for i, status := range statuses {
			states = append(states, state{journal.Status(status), replies[i] == int64(1)})
		}
	}
	return states, nil
}

// Collect writes the journals of a run folder, which results.Create has made, from
// the episodes' logs. It may be called at any time and again, and keeps all that the
// folder held. If episodes have ended whose journals are in neither place, it
// collects the rest and returns ErrLost: those have no rows until they are played again.
func (s *Store) Collect(ctx context.Context, dir string, outline *results.Run, counter *llm.Counter) error {
	lost := 0
	for n := range outline.Scenarios() {
		missing, err := s.collect(ctx, dir, outline, counter, n)
		if err != nil {
			return err
		}
		lost += missing
	}
	if lost > 0 {
		return s.failure(fmt.Errorf("%w (%d of %d); bench resume plays those again", ErrLost, lost, outline.Episodes()))
	}
	return nil
}

func (s *Store) collect(ctx context.Context, dir string, outline *results.Run, counter *llm.Counter, n int) (lost int, err error) {
	episodes := episodesOf(outline, n)
	states, err := s.states(ctx, episodes)
	if err != nil {
		return 0, err
	}
	var parts []journal.Source
	var gone []journal.Start
	for i, e := range episodes {
		if states[i].exists {
			parts = append(parts, list{s, ctx, e})
		} else if states[i].status != "" {
			gone = append(gone, outline.Arms[e.Arm].Start(e.Trial))
		}
	}
	if len(parts) > 0 {
		err = journal.Merge(results.JournalPath(dir, n), counter, parts...)
	}
	if err != nil || len(gone) == 0 {
		return 0, err
	}
	f, err := results.PartialJournal(dir, n)
	if err != nil {
		return 0, err
	}
	for _, start := range gone {
		if e := f.Episode(start); e == nil || e.End.Error == journal.Stopped {
			lost++
		}
	}
	return lost, nil
}

func episodesOf(outline *results.Run, n int) (episodes []Episode) {
	for trial := range outline.Trials {
		for arm := range outline.Arms {
			episodes = append(episodes, Episode{n, arm, trial})
		}
	}
	return episodes
}

// Restore is the reverse of Collect. It copies from a run folder the logs that the store has lost, so
// that workers do not pay for them again. No worker may be playing the run.
func (s *Store) Restore(ctx context.Context, dir string, outline *results.Run, counter *llm.Counter) error {
	for n := range outline.Scenarios() {
		episodes := episodesOf(outline, n)
		states, err := s.states(ctx, episodes)
		if err != nil {
			return err
		}
		var lost []Episode
		var starts []journal.Start
		for i, e := range episodes {
			if !states[i].exists {
				lost, starts = append(lost, e), append(starts, outline.Arms[e.Arm].Start(e.Trial))
			}
		}
		if len(lost) == 0 {
			continue
		}
		claim := func(i int) (journal.Log, error) { return s.Claim(ctx, n, lost[i].Arm, lost[i].Trial) }
		if err := journal.Extract(results.JournalPath(dir, n), counter, starts, claim); err != nil {
			return err
		}
	}
	return nil
}
