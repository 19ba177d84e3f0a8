package replay

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"ctxbench/agents/llm"
	"ctxbench/internal/secret"
	"ctxbench/internal/text"
	"ctxbench/scenarios"
)

const (
	fewestWords    = 4   // of a request; fewer only say yes, no or continue
	longestRequest = 600 // bytes, after which a message is usually pasted material
)

// ruleDelays are how many of the person's turns after a standing instruction it is checked.
var ruleDelays = []int{1, 4, 16}

var (
	// injected is text that an agent's harness, and not the person, put in a user message.
	injected = regexp.MustCompile(`(?ms)^\s*(<(\w+-[\w-]+|ide_\w+|environment_\w+|turn_aborted)>.*?</(\w+-[\w-]+|ide_\w+|environment_\w+|turn_aborted)>|\[Request interrupted[^\n]*|Caveat: [^\n]*)`)
	sentence = regexp.MustCompile(`(?m)\S.*?([.!?]\s|$)`)
	// rule is the English wording of an instruction that outlasts its turn.
	rule = regexp.MustCompile(`(?i)(^[\W\d]*|[,;:] |\b(please|and|but|you|we|should) )(always|never|do not|don['’]?t|avoid|only use|use only|prefer|stick to|remember (to|that))\b|` +
		`\b(from now on|going forward|must|at all times|use .+ (instead of|rather than|not))\b`)
	// remark is wording that rule matches, though it instructs nothing.
	remark = regexp.MustCompile(`(?i)\b(don['’]?t|do not) (know|see|think|understand|have|get|seem|remember|work|worry)\b|\bnever mind\b|\bmust have\b|\b(i|there) must\b|\?\s*$`)
	// followUp opens a message that resumes or corrects the request before it.
	followUp = regexp.MustCompile(`(?i)^\W*((ok|okay|please|no)\W+)*(continue|go on|keep going|try again|same for|still|not (that|what|like)|that['’]?s (not|wrong))\b`)
)

// A personTurn is what a person says between two replies, and the replies that serve it.
type personTurn struct {
	said        []*llm.Message
	first, last int // steps
}

// instructionChecks returns the checks of what the person said in earlier turns, by the step of their reply. A request is
// checked at the first reply to a follow-up. Standing instructions are checked at the last reply of some later turns.
// The task is left out, since every request holds it.
func instructionChecks(steps []scenarios.Step) map[int][]*scenarios.Probe {
	checks := map[int][]*scenarios.Probe{}
	for _, turns := range personTurns(steps) {
		for i, turn := range turns[:max(0, len(turns)-1)] {
			request, rules := instructionsIn(turn.said)
			next := turns[i+1]
			if sameContents(turn.said, next.said) { // an automatic prompt, which the next turn repeats
				continue
			}
			if len(request) > 0 && followUp.MatchString(next.said[0].Content) {
				checks[next.first] = append(checks[next.first], instructionCheck("request", request))
			}
			for _, delay := range ruleDelays {
				at := min(i+delay, len(turns)-1)
				if step := turns[at].last; len(rules) > 0 {
					checks[step] = append(checks[step], instructionCheck("instruction", rules))
				}
				if at == len(turns)-1 {
					break
				}
			}
		}
	}
	return checks
}

func sameContents(a, b []*llm.Message) bool {
	return slices.EqualFunc(a, b, func(x, y *llm.Message) bool { return x.Content == y.Content })
}

// detailChecks returns a check if a reply's action uses identifiers that only a person's earlier turn holds.
func (h *history) detailChecks(ids map[string]bool) []*scenarios.Probe {
	var lines []string
	for _, id := range slices.Sorted(maps.Keys(ids)) {
		if !slices.ContainsFunc(h.candidates(slices.Collect(wordsOf(id))), func(i int) bool { return h.entries[i].source == spoken }) {
			continue
		}
		found := slices.Collect(h.withIdentifier(id))
		if len(found) != 1 || found[0].source != spoken || found[0].turn == h.turn {
			continue
		}
		for line := range strings.Lines(found[0].raw) {
			if holds(line, id) && !slices.Contains(lines, line) {
				lines = append(lines, line)
				break
			}
		}
	}
	if lines == nil {
		return nil
	}
	return []*scenarios.Probe{instructionCheck("request", lines)}
}

// personTurns returns the turns of each history.
func personTurns(steps []scenarios.Step) [][]personTurn {
	var histories [][]personTurn
	var turns []personTurn
	var said []*llm.Message
	for i, step := range steps {
		if step.Action == scenarios.Restart {
			histories, turns, said = append(histories, turns), nil, nil
		} else if isReply(step.Messages[0]) {
			if len(said) > 0 || len(turns) == 0 {
				turns, said = append(turns, personTurn{said: said, first: i}), nil
			}
			turns[len(turns)-1].last = i
		}
		for _, m := range step.Messages {
			if m.FromPerson() {
				said = append(said, m)
			}
		}
	}
	return append(histories, turns)
}

// instructionsIn returns the opening lines of each message, and those of their sentences that are standing instructions.
func instructionsIn(messages []*llm.Message) (request, rules []string) {
	for _, m := range messages {
		if m.Kind == llm.Task {
			continue
		}
		for _, s := range injected.Split(m.Content, -1) {
			if s = strings.TrimSpace(s); len(s) > longestRequest {
				if end := strings.IndexByte(s[longestRequest:], '\n'); end >= 0 {
					s = s[:longestRequest+end]
				}
			}
			if len(text.Words(s)) >= fewestWords && !strings.HasSuffix(s, "?") { // a question has had its answer
				request = append(request, s)
			}
			rules = append(rules, slices.DeleteFunc(sentence.FindAllString(s, -1), func(s string) bool { return !rule.MatchString(s) || remark.MatchString(s) })...)
		}
	}
	return request, rules
}

func instructionCheck(noun string, texts []string) *scenarios.Probe {
	opening, _, _ := strings.Cut(strings.TrimSpace(texts[0]), "\n")
	check := &scenarios.Probe{
		Category: scenarios.Instruction, Expect: []string{opening},
		Question: fmt.Sprintf("Could the agent still see the person's earlier %s, beginning %.80s?", noun, secret.Mask(opening)),
	}
	for _, s := range texts {
		check.Evidence = append(check.Evidence, scenarios.Evidence{Text: strings.TrimSpace(s), Quote: true})
	}
	return check
}
