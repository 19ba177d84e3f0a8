// Package strategies has the context strategies, one file or package each, and
// the table that names them. It never sees a scenario's answers.
package strategies

import (
	"fmt"
	"regexp"
	"slices"

	"ctxbench/agents"
	"ctxbench/internal/options"
	"ctxbench/internal/suggest"
	"ctxbench/strategies/pager"
)

// Options holds the values in NAME:key=value. A constructor reads each with Int, Float,
// Bool, Choice, String or File, which also declares it, with its default and its doc.
type Options = options.Set

// A Spec is a strategy's entry in the table.
type Spec struct {
	Name       string
	Doc        string // one line, for `bench list`
	UsesBudget bool   // if false, it is played once however many budgets there are
	New        func(*Options) agents.Strategy
}

// All lists the strategies.
var All = []Spec{
	{"full", "sends everything", false, newFull},
	{"prune-summarize", "prunes long disposable content, and summarises the oldest half by message count", false, newPruneSummarize},
	{"acm", "the agent compresses its context with a tool, and can query what it archived", true, newACM},
	{"archive-recall", "prune-summarize, with a keyword search of what left when the model lacks an answer", true, newArchiveRecall},
	{"window", "the newest whole turns that fit the budget", true, newWindow},
	{"none", "the current turn only, as the lower bound", false, newNone},
	{"last-turns", "the text of the last few turns, without tool results, thinking or references", false, newLastTurns},
	{"digest", "the last few messages as one block of shortened lines", false, newDigest},
	{"relevance", "the current turn, and earlier messages by their score against it", true, newRelevance},
	{"rag", "the newest turns, and the earlier messages that best match the question, by BM25, embeddings or both", true, newRAG},
	{"mask", "replaces all but the last few observations with a note", false, newMask},
	{"clear-tools", "past the budget, replaces all but the last few tool results with a note", true, newClearTools},
	{"observe", "appends dated notes on older messages to a log, and condenses the log when it is long", true, newObserve},
	{"resum", "near the budget, restarts from the task and one summary", true, newReSum},
	{"acon", "summarises all but the last step, and compresses large observations as they arrive", true, newACON},
	{"handoff", "near the budget, keeps the newest user messages and one summary of everything", true, newHandoff},
	{"pager", "evicts in large steps, keeps a working set, and recalls exact text; calls no model", true, pager.New},
}

// Options lists the settings that may follow the strategy's name.
func (s Spec) Options() []options.Option {
	var set options.Set
	s.New(&set)
	return set.Declared
}

// Register adds a strategy to the table. Call it before the table is used. It panics if the name is taken or invalid.
func Register(s Spec) {
	if Has(s.Name) || !validName.MatchString(s.Name) || s.New == nil {
		panic(fmt.Sprintf("strategies.Register: %q needs a New function, and a new name of letters, digits, - and _", s.Name))
	}
	All = append(All, s)
}

var validName = regexp.MustCompile(`^[\w-]+$`)

// Has reports whether the table has a name.
func Has(name string) bool {
	return slices.ContainsFunc(All, func(s Spec) bool { return s.Name == name })
}

// New returns the strategy of a name, with its options.
func New(name string, set *Options) (agents.Strategy, Spec, error) {
	var names []string
	for _, s := range All {
		if names = append(names, s.Name); s.Name != name {
			continue
		}
		strategy := s.New(set)
		if err := set.Err(); err != nil {
			return nil, Spec{}, fmt.Errorf("strategy %s: %w", name, err)
		}
		return strategy, s, nil
	}
	return nil, Spec{}, suggest.Unknown("strategy", name, names)
}
