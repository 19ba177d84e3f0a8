package replay

import (
	"cmp"
	"slices"

	"ctxbench/agents/llm"
	"ctxbench/internal/datafile"
)

const claudeCompaction = "compact_boundary"

// A claudeLine is a record of Claude Code's log that has a place in its tree.
type claudeLine struct {
	parent *claudeLine
	tree   *claudeTree
	uuid   string
	kind   string        // the type, or a system record's subtype
	body   datafile.Node // the message, the attachment, or a whole system record
	meta   bool          // Claude Code wrote this user message
	// summary marks the message that follows a compaction.
	summary   bool
	preserved []string     // of a compaction and its summary: the uuids of the lines that it kept
	reply     *claudeReply // shared by the lines of one reply; nil for all other lines
}

// A claudeTree is one conversation with all its branches, in the file's order.
type claudeTree struct {
	claudeAgent
	lines   []*claudeLine
	users   int // how many of them are a user's or a tool's
	replies []*claudeReply
	byID    map[string]*claudeReply
}

// A claudeReply is one request's reply, which the log splits into a line for each block.
type claudeReply struct {
	call    llm.LoggedCall
	users   int             // the tree's count at its last line
	message *llm.Message    // nil if it was abandoned
	blocks  []datafile.Node // those in message
}

// A claudeAgent is the main agent or a sub-agent. Old logs give sub-agents no id.
type claudeAgent struct {
	sidechain bool
	id        string
}

// A claudeLog sorts the records of a file into conversations.
type claudeLog struct {
	trees   []*claudeTree
	byUUID  map[string]*claudeLine
	last    map[claudeAgent]*claudeLine
	unknown unknownKinds
}

func (l *claudeLog) add(record datafile.Node) {
	m := record.Mapping()
	line := &claudeLine{uuid: textOf(m, "uuid"), kind: textOf(m, "type")}
	if l.byUUID[line.uuid] != nil { // a resumed session wrote it again
		return
	}
	switch line.kind {
	case "user":
		line.body, line.meta, line.summary = m.Get("message"), isSet(m, "isMeta"), isSet(m, "isCompactSummary")
	case "assistant":
		if message := m.Get("message").Mapping(); textOf(message, "model") != "<synthetic>" && !isSet(m, "isApiErrorMessage") {
			line.body = m.Get("message")
		}
	case "attachment":
		line.body = m.Get("attachment")
	case "system":
		line.body, line.kind = record, textOf(m, "subtype")
	default:
		if !slices.Contains(claudeBookkeeping, line.kind) {
			l.unknown.add(record, cmp.Or(line.kind, "no type"))
		}
		if line.uuid == "" {
			return
		}
	}
	if l.link(line, m); line.kind == "user" {
		line.tree.users++
	} else if line.kind == "assistant" && !line.body.Absent() {
		line.reply = line.tree.replyOf(m)
	}
}

// replyOf returns the reply that a line is part of. Each line repeats the usage, which may grow as the reply
// streams. Some gateways give all replies one id, so another prompt size after a user's line is another reply.
func (t *claudeTree) replyOf(m *datafile.Mapping) *claudeReply {
	message := m.Get("message").Mapping()
	call := loggedCall(message.Get("usage"), textOf(message, "model"), textOf(m, "timestamp"))
	call.ID = cmp.Or(textOf(message, "id"), textOf(m, "requestId"))
	reply := t.byID[call.ID]
	if reply == nil || call.ID == "" || reply.users < t.users && reply.call.Bill.Prompt != call.Bill.Prompt && min(reply.call.Bill.Prompt, call.Bill.Prompt) > 0 {
		reply = &claudeReply{call: call}
		t.replies, t.byID[call.ID] = append(t.replies, reply), reply
	}
	if old := reply.call; call.Bill.Prompt+call.Bill.Completion > old.Bill.Prompt+old.Bill.Completion {
		call.Time = old.Time
		reply.call = call
	}
	reply.users = t.users
	return reply
}

// link gives a line its parent and its conversation. Claude Code does not log every message, so a line whose
// parent is missing follows its agent's last one. Only a null parent, or another agent's, starts a conversation.
func (l *claudeLog) link(line *claudeLine, m *datafile.Mapping) {
	var agent claudeAgent
	if isSet(m, "isSidechain") {
		agent = claudeAgent{true, textOf(m, "agentId")}
	}
	parent := cmp.Or(textOf(m, "parentUuid"), textOf(m, "logicalParentUuid"))
	if line.kind == claudeCompaction {
		if line.preserved = l.preserved(m.Get("compactMetadata")); len(line.preserved) > 0 {
			parent = line.preserved[len(line.preserved)-1]
		}
	}
	if root := parent == "" && line.kind != claudeCompaction && slices.Contains(m.Keys(), "parentUuid"); !root {
		line.parent = cmp.Or(l.byUUID[parent], l.last[agent])
	}
	if line.parent != nil && line.parent.tree.claudeAgent == agent {
		line.tree = line.parent.tree
	} else {
		line.parent, line.tree = nil, &claudeTree{claudeAgent: agent, byID: map[string]*claudeReply{}}
		l.trees = append(l.trees, line.tree)
	}
	line.tree.lines, l.last[agent] = append(line.tree.lines, line), line
	if line.uuid != "" {
		l.byUUID[line.uuid] = line
	}
	if before := line.parent; before != nil && before.kind == claudeCompaction && line.kind == "user" {
		line.summary, line.preserved = true, before.preserved
		if n := len(line.preserved); n > 0 { // what follows the last of them now follows the compaction
			l.byUUID[line.preserved[n-1]] = line
		}
	}
}

// preserved returns the uuids of the recent lines that a compaction kept. Older versions give only the first and the last.
func (l *claudeLog) preserved(metadata datafile.Node) []string {
	if uuids := metadata.Mapping().Get("preservedMessages").Mapping().Texts("uuids"); len(uuids) > 0 {
		return uuids
	}
	head, tail := l.byUUID[metadata.Find("preservedSegment.headUuid")], l.byUUID[metadata.Find("preservedSegment.tailUuid")]
	if head == nil || tail == nil {
		return nil
	}
	var uuids []string
	for _, line := range head.tree.lines[slices.Index(head.tree.lines, head):] {
		if uuids = append(uuids, line.uuid); line == tail {
			return uuids
		}
	}
	return nil
}

// branch returns the lines that led to the last reply. Parallel tool calls fork the
// tree too, so the branch includes all lines of its replies, and the results and injected text below them.
func (t *claudeTree) branch() map[*claudeLine]bool {
	var last *claudeLine
	for _, line := range t.lines {
		if line.reply != nil {
			last = line
		}
	}
	kept, replies := map[*claudeLine]bool{}, map[*claudeReply]bool{}
	for line := last; line != nil; line = line.parent {
		kept[line], replies[line.reply] = true, true
	}
	for _, line := range t.lines {
		if line.reply != nil {
			kept[line] = replies[line.reply]
		} else if !kept[line] {
			kept[line] = kept[line.parent] && line.followsCall()
		}
	}
	return kept
}

// followsCall reports whether a line is one that running a tool adds. Any other line starts a branch.
func (l *claudeLine) followsCall() bool {
	switch l.kind {
	case "progress":
		return true
	case "user", "attachment":
		return l.isResult() || (l.meta || l.kind == "attachment") && l.parent != nil && l.parent.followsCall()
	}
	return false
}

func (l *claudeLine) isResult() bool {
	return slices.ContainsFunc(l.body.Mapping().Get("content").Items(), func(block datafile.Node) bool {
		return block.IsMapping() && textOf(block.Mapping(), "type") == "tool_result"
	})
}
