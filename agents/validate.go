package agents

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"ctxbench/agents/llm"
	"ctxbench/internal/secret"
)

// ErrStrategy marks a request that a strategy broke. It is never repaired.
var ErrStrategy = errors.New("the strategy's edit is invalid")

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrStrategy, fmt.Sprintf(format, args...))
}

// validate checks an edit's splices against the thread, and returns its record.
// Rendering checks the pairing of calls and results.
func validate(t Thread, e Edit) (Edited, error) {
	view := t.View
	record := Edited{Once: e.Once, Searched: e.Searched, Reason: t.Reason, Views: [][]*llm.Message{view}}
	for _, s := range e.Splices {
		if s.Start < 0 || s.End < s.Start || s.End > len(view) {
			return record, invalid("it splices %d:%d in a view of %d messages", s.Start, s.End, len(view))
		}
		if slices.ContainsFunc(s.With, malformed) {
			return record, invalid("it inserts a message that is nil, has no known role, or has tool calls without being the assistant's")
		}
		s.With = withSources(s.With, view[s.Start:s.End])
		view, _ = splice(view, []Splice{s})
		record.Splices, record.Views = append(record.Splices, s), append(record.Views, view)
	}
	removes := record.Removes()
	for i := range record.Splices {
		replaced := record.Replaced(i)
		for _, m := range []*llm.Message{t.Task, t.Question} {
			if m != nil && !slices.Contains(view, m) && slices.Contains(replaced, m) {
				return record, invalid("it removes the task or the current question (%.60q), which must stay as it is", secret.Mask(m.Content))
			}
		}
		record.Compaction = record.Compaction || !e.Once && !e.Again &&
			slices.ContainsFunc(replaced, func(m *llm.Message) bool { return m.Kind != llm.Recalled && removes(m) })
	}
	if e.Memo != nil {
		var err error
		if record.Memo, err = json.Marshal(e.Memo); err != nil {
			return record, invalid("its memo cannot be stored: %v", err)
		}
	}
	return record, nil
}

func malformed(m *llm.Message) bool {
	return m == nil || m.Role != llm.User && m.Role != llm.Assistant && m.Role != llm.ToolResult && m.Role != llm.System ||
		len(m.Calls) > 0 && m.Role != llm.Assistant
}

// withSources gives each new summary that names no source the messages that it replaces.
func withSources(with, replaced []*llm.Message) []*llm.Message {
	with = slices.Clone(with)
	for i, m := range with {
		if m.Kind == llm.Summary && m.From == nil && !slices.Contains(replaced, m) {
			sourced := *m
			sourced.From = slices.DeleteFunc(slices.Clone(replaced), func(r *llm.Message) bool { return slices.Contains(with, r) })
			with[i] = &sourced
		}
	}
	return with
}

// validateTools refuses a name that two of the offered tools share.
func validateTools(tools []llm.Tool) error {
	for i, t := range tools {
		if slices.ContainsFunc(tools[:i], func(o llm.Tool) bool { return o.Name == t.Name }) {
			return invalid("it offers the tool %q, which is offered already; rename the agent's own tool, or turn the strategy's off", t.Name)
		}
	}
	return nil
}
