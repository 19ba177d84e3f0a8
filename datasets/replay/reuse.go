package replay

import (
	"fmt"
	"iter"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"ctxbench/agents/llm"
	"ctxbench/scenarios"
)

var (
	// keywords come before a name that they declare, and so does a method's receiver in Go.
	keywords = strings.Split("def|defp|class|func|function|fn|fun|type|struct|enum|trait|interface|defmodule|export const|#define", "|")
	// declaration ends just before the name that it declares.
	declaration = regexp.MustCompile(`\b(` + strings.Join(keywords, "|") + `|func \([^()]*\)) +$`)
	// publicPath is a path or address that is the same on every machine.
	publicPath = regexp.MustCompile(`^(usr|bin|dev|etc|proc)/|^(package|tsconfig)\.json$|^(README|CHANGELOG|AGENTS|CLAUDE)\.md$|^(setup|__init__|conftest)\.py$|^pyproject\.toml$|^requirements\.txt$`)
)

// reuseChecks returns a check for each identifier that a reply's action uses, that the agent first saw in an
// observation, and that the last step does not hold. An identifier is checked once in a history.
func (h *history) reuseChecks(reply *llm.Message, ids map[string]bool) []*scenarios.Probe {
	var checks []*scenarios.Probe
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		if h.reused[id] || inParts(reply, id) || !h.needed(id, ids[id]) {
			continue
		}
		id = strings.Clone(id) // or it would keep its whole argument alive
		h.reused[id] = true
		checks = append(checks, &scenarios.Probe{
			Category: scenarios.Reuse, Question: fmt.Sprintf("Could the agent still see %s when it used it?", id),
			Expect: []string{id}, Evidence: []scenarios.Evidence{{Text: id, Line: true}},
		})
	}
	return checks
}

// needed reports whether the agent could have an identifier only from an earlier step. A model knows public names
// without seeing them, so a symbol counts only if an observation declares it.
func (h *history) needed(id string, isSymbol bool) bool {
	found := h.withIdentifier(id)
	if e := earliest(found); e == nil || e.source != observed {
		return false
	}
	if isSymbol {
		for e := range found {
			if e.source == observed && declares(e.text, id) {
				return !strings.HasPrefix(id, "__")
			}
		}
		return false
	}
	if isFile(id) && earliest(h.withIdentifier(path.Join(path.Base(path.Dir(id)), path.Base(id)))) == nil { // the last step or the task names the file
		return false
	}
	return !publicPath.MatchString(id)
}

func (h *history) withIdentifier(id string) iter.Seq[*entry] {
	return h.older(h.candidates(slices.Collect(wordsOf(id))), func(s string) bool { return holds(s, id) })
}

func declares(s, name string) bool {
	const margin = 60 // bytes, enough for a keyword and a receiver
	for {
		before, after, found := strings.Cut(s, name)
		if !found {
			return false
		}
		if s = after; (after == "" || endsWord(rune(after[0]))) && endsInDeclaration(before[max(0, len(before)-margin):]) {
			return true
		}
	}
}

func endsInDeclaration(s string) bool {
	head := strings.TrimRight(s, " ")
	ends := func(suffix string) bool { return strings.HasSuffix(head, suffix) }
	return head != s && (ends(")") || slices.ContainsFunc(keywords, ends)) && declaration.MatchString(s) // which is slow
}

// inParts reports whether a reply fetched the identifier for itself.
func inParts(m *llm.Message, id string) bool {
	return slices.ContainsFunc(m.Parts, func(p llm.Part) bool { return p.Type != llm.Thinking && holds(p.Text, id) })
}
