package explain

import (
	"cmp"
	"slices"
	"strings"

	"ctxbench/agents/llm"
	"ctxbench/internal/evidence"
	"ctxbench/internal/text"
	"ctxbench/results/journal"
)

// A Check holds the details of a replay's check.
type Check struct {
	First, Action int    // entries: the first that held its first piece of evidence, and the checked reply; -1 if unknown
	Line, Use     string // an excerpt of each
}

// An action is the main thread's newest request, and the entry of its reply.
type action struct {
	request *journal.Request
	entry   int
}

// check adds a check, which looks at the request before the last action.
func (b *builder) check(a *journal.Answer) {
	p := b.probes[b.at.Step]
	if p == nil || len(p.Evidence) == 0 {
		return
	}
	sought := opening(p.Question.Evidence[0])
	p.Answer, p.Request, p.Check = *a, b.action.request, &Check{First: -1, Action: -1}
	p.Entry = b.add(Entry{Kind: Asked, Title: checkTitles[p.Question.Category] + " " + p.Question.ID, Text: clip(sought, maxRunes)})
	for i := range p.Evidence {
		said := b.said[b.finder.Number(pieceOf(p.Question, i))]
		before, _ := slices.BinarySearch(said, b.action.entry)
		p.Evidence[i].Said = said[:before:before]
	}
	if said := p.Evidence[0].Said; len(said) > 0 {
		p.Check.First, p.Check.Line = said[0], b.lineWith(b.episode.Timeline[said[0]].Message, sought)
	}
	if m := b.episode.Timeline[b.action.entry].Message; p.Request != nil && m != nil {
		if p.Check.Action, p.Check.Use = b.action.entry, b.lineWith(m, sought); p.Question.Category != "reuse" {
			p.Check.Use = clip(actionText(m), 2*maxRunes)
		}
	}
	b.trace(p, &thread{shown: b.main.shown})
}

var checkTitles = map[string]string{"edit": "Edit check", "reuse": "Reuse check", "instruction": "Instruction check"}

// opening returns the first line of a piece of evidence, without a line number.
func opening(piece string) string {
	if lines := evidence.Lines(piece); len(lines) > 0 && strings.ContainsAny(piece, "\t\n") {
		return lines[0].Text
	}
	return piece
}

// actionText returns a reply without the reasoning before its calls or its shell block.
func actionText(m *llm.Message) string {
	if len(m.Calls) > 0 {
		return body(&llm.Message{Calls: m.Calls})
	}
	_, block, _ := strings.Cut(m.Content, "```bash\n")
	block, _, _ = strings.Cut(block, "\n```")
	return cmp.Or(block, body(m))
}

type lineQuery struct {
	message *llm.Message
	sought  string
}

// lineWith caches lastLineWith, since every episode has the same checks.
func (s *Scenario) lineWith(m *llm.Message, sought string) string {
	line, known := s.lines[lineQuery{m, sought}]
	if !known {
		line = lastLineWith(m, sought)
		s.lines[lineQuery{m, sought}] = line
	}
	return line
}

// lastLineWith returns the last line of a message that has some text as whole words. It takes the last because a
// command follows the reasoning about it.
func lastLineWith(m *llm.Message, sought string) string {
	for _, line := range slices.Backward(strings.Split(body(m), "\n")) {
		if strings.Contains(line, sought) && text.Contains(text.Words(line), text.Words(sought)) {
			return around(strings.TrimSpace(line), sought)
		}
	}
	return around(body(m), sought)
}

// checkText prints a check, after its heading.
func (s *printer) checkText(e *Episode, p *Probe) {
	isReuse, used := p.Question.Category == "reuse", "The reply at step %d:"
	if isReuse {
		used = "Used at step %d:"
		s.field("Reused", strings.Join(p.Question.Evidence, " | "))
	} else {
		s.field("Check", p.Question.Text)
	}
	s.outcome(p)
	if p.Check == nil {
		s.line("")
		s.line("The episode ended before this action.")
		return
	}
	if !isReuse {
		s.evidence(e, p)
	} else if p.Check.First >= 0 {
		met, said := e.Timeline[p.Check.First], p.Evidence[0].Said
		s.line("")
		s.line("First seen at step %d (%s):", met.Step, strings.ToLower(Speaker(met.Message)))
		s.block("  ", p.Check.Line)
		if n := len(said) - 1; n > 0 {
			s.line("  Seen in %s since, last at step %d.", counted(n, "message"), e.Timeline[said[n]].Step)
		}
	}
	s.loss(e, p)
	if p.Check.Action >= 0 {
		s.line("")
		s.line(used, e.Timeline[p.Check.Action].Step)
		s.block("  ", p.Check.Use)
		s.line("")
		s.line("The request before that action had %s.", size(p.Request))
	}
}
