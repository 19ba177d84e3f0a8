package replay

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"

	"ctxbench/agents/llm"
	"ctxbench/internal/datafile"
	"ctxbench/scenarios"
)

// claudeBookkeeping are the types of record that no model sees.
var claudeBookkeeping = strings.Fields(`summary progress file-history-snapshot file-history-delta queue-operation custom-title ai-title tag
	last-prompt agent-name agent-color agent-setting pr-link permission-mode mode worktree-state attribution-snapshot task-summary
	speculation-accept bridge-session saved_hook_context`)

// claudeInjected is how Claude Code begins text of its own in a user message. A command that runs
// locally begins with its name; one that prompts the model begins with <command-message>, and is a request.
var claudeInjected = regexp.MustCompile(`^\s*(<(system-reminder|task-notification|teammate-message|command-name|local-command-\w+|bash-\w+|ide_\w+|[\w-]+-hook)[ >]|\[Request interrupted by user)`)

// IsClaudeCode reports whether a record is one of a session of Claude Code.
func IsClaudeCode(first *datafile.Mapping) bool {
	if slices.Contains(first.Keys(), "parentUuid") || first.Has("uuid") && first.Has("sessionId") {
		return first.Get("message").IsMapping() || first.Has("type") && !first.Has("message")
	}
	return first.Has("type") && !first.Has("message") && !first.Has("messages") &&
		(first.Has("sessionId") || slices.Contains(claudeBookkeeping, textOf(first, "type")) && (first.Has("leafUuid") || first.Has("messageId") || first.Has("operation")))
}

// ReadClaudeCode reads a session, and each sub-agent in its file, as a conversation.
func ReadClaudeCode(path string) iter.Seq2[*scenarios.Scenario, error] {
	return readRuns(path, func(yield func(datafile.Node, *reader) bool) {
		log := claudeLog{byUUID: map[string]*claudeLine{}, last: map[claudeAgent]*claudeLine{}}
		session := ""
		for record, err := range datafile.LogRecords(path) {
			if err != nil {
				r := &reader{}
				r.Fail(err)
				yield(record, r)
				return
			}
			log.add(record)
			if session == "" {
				session = record.Find("sessionId")
			}
		}
		hasMain := slices.ContainsFunc(log.trees, func(t *claudeTree) bool { return !t.sidechain })
		for _, tree := range log.trees {
			if len(tree.replies) == 0 {
				continue
			}
			c := claudeReader{read: map[string][]*llm.Message{}}
			c.Session = session
			if c.unknown, log.unknown = log.unknown, (unknownKinds{}); tree.sidechain && hasMain {
				c.Name = stem(path) + "/agent-" + cmp.Or(tree.id, tree.lines[0].uuid[:min(8, len(tree.lines[0].uuid))])
			}
			if c.conversation(tree); !yield(tree.lines[0].body, &c.reader) {
				return
			}
		}
	})
}

// A claudeReader makes a run of one conversation.
type claudeReader struct {
	sessionReader
	read map[string][]*llm.Message // the messages that each line added, by its uuid
}

func (c *claudeReader) conversation(tree *claudeTree) {
	branch := tree.branch()
	for _, line := range tree.lines {
		if !branch[line] {
			continue
		}
		before := len(c.Messages)
		if line.reply != nil {
			c.replyLine(line.reply, c.Open(line.body))
		} else {
			c.otherLine(line)
		}
		c.read[line.uuid] = slices.Clone(c.Messages[before:])
	}
	for _, reply := range tree.replies {
		if reply.message != nil {
			c.SetCall(reply.message, reply.call)
		} else {
			c.Abandoned = append(c.Abandoned, reply.call)
		}
	}
	c.Warnings = append(c.Warnings, c.unknown.warnings()...)
}

// replyLine adds a line's new blocks to its reply.
func (c *claudeReader) replyLine(reply *claudeReply, m *datafile.Mapping) {
	if reply.message == nil {
		reply.message = &llm.Message{Role: llm.Assistant}
		c.Messages = append(c.Messages, reply.message)
	}
	for _, block := range m.Get("content").Items() {
		if !slices.ContainsFunc(reply.blocks, block.Equal) {
			part := &llm.Message{Role: llm.Assistant}
			c.content(part, block)
			c.normalizeCalls(part, m)
			part.Content, reply.blocks = strings.TrimSpace(part.Content), append(reply.blocks, block)
			appendMessage(reply.message, part)
		}
	}
}

// otherLine adds a line that is no reply. System records are for the person, apart from those read here.
func (c *claudeReader) otherLine(line *claudeLine) {
	switch line.kind {
	case "user":
		content := c.Open(line.body).Get("content")
		switch {
		case line.summary:
			history := []*llm.Message{summaryMessage("")}
			c.content(history[0], content)
			for _, uuid := range line.preserved {
				history = append(history, c.read[uuid]...)
			}
			c.Restart(history...)
		case line.meta:
			c.Messages = append(c.Messages, c.userMessages(content, anyText)...)
		default:
			c.Messages = append(c.Messages, c.userMessages(content, claudeInjected)...)
		}
	case "attachment":
		c.attachment(line.body)
	case "local_command":
		c.observe(line.body.Find("content"))
	case "microcompact_boundary":
		c.clearResults(line.body.Mapping().Get("microcompactMetadata").Mapping().Texts("compactedToolIds"))
	}
}

// clearResults follows Claude Code's removal of old tool results.
func (c *claudeReader) clearResults(callIDs []string) {
	if len(callIDs) == 0 {
		return
	}
	history := c.history()
	for i, m := range history {
		if m.Role == llm.ToolResult && slices.Contains(callIDs, m.CallID) {
			history[i] = llm.ToolCall{ID: m.CallID}.Result("[cleared]")
		}
	}
	c.Restart(history...)
}
