package replay

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"ctxbench/agents/llm"
)

// An action is a reply, with the decoded arguments of each of its calls.
type action struct {
	*llm.Message
	arguments []any
}

func actionOf(reply *llm.Message) *action {
	a := &action{Message: reply}
	for _, call := range reply.Calls {
		a.arguments = append(a.arguments, arguments(call))
	}
	return a
}

// texts returns the arguments of the calls, or else what the reply writes. A callID that is not "" selects one call.
func (a *action) texts(callID string) (texts []string) {
	if len(a.Calls) == 0 {
		return writtenAction(a.Content)
	}
	for i, call := range a.Calls {
		if callID == "" || call.ID == callID {
			texts = appendValues(texts, a.arguments[i])
		}
	}
	return texts
}

// writtenAction returns a reply's shell blocks, or else its last fenced block,
// or else all of it. Other blocks are code that the agent quotes as it thinks.
func writtenAction(content string) []string {
	var commands []string
	for _, block := range llm.Fenced.FindAllStringSubmatch(content, -1) {
		if content = block[2]; llm.Shell.MatchString(block[1]) {
			commands = append(commands, content)
		}
	}
	if commands == nil {
		return []string{content}
	}
	return commands
}

// arguments decodes a call's arguments. What is not JSON is one string.
func arguments(call llm.ToolCall) any {
	var decoded any
	decoder := json.NewDecoder(strings.NewReader(call.Arguments))
	decoder.UseNumber()
	if decoder.Decode(&decoded) != nil {
		return call.Arguments
	}
	return decoded
}

// appendValues appends the texts and numbers in v, without the keys, which come from the tool's schema.
func appendValues(values []string, v any) []string {
	switch v := v.(type) {
	case string:
		values = append(values, v)
	case json.Number:
		values = append(values, v.String())
	case []any:
		for _, item := range v {
			values = appendValues(values, item)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			values = appendValues(values, v[key])
		}
	}
	return values
}
