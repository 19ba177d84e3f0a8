package runner

import (
	"slices"
	"strings"

	"ctxbench/results"
	"ctxbench/results/journal"
	"ctxbench/scenarios"
)

// The rules that can take the place of each probe's own.
const (
	Words = "words"
	F1    = "locomo-f1"
	Own   = "own" // puts each probe's own rule back
)

// A Grading scores answers from the journal alone, in place of the grade that
// each got as it was played. It has either a rule or a judge.
type Grading struct {
	Rule string

	Judge    *Model
	Label    string                // the judge's name in the rows
	Prompt   scenarios.JudgePrompt // replaces the built-in one, unless it is empty
	Evidence bool                  // the judge also settles unverified evidence
}

// Grader describes the grading for run.json.
func (g *Grading) Grader() *results.Grader {
	switch {
	case g == nil:
		return nil
	case g.Judge != nil:
		id := results.ShortHash([]any{g.Label, g.Judge.Identity, g.Judge.ReasoningTokens, scenarios.JudgeRules + string(g.Prompt)})
		name := results.JudgePrefix + g.Label
		if g.Prompt != "" { // reports and the gate compare scores only if their graders have the same name
			name += " (prompt " + results.ShortHash(g.Prompt) + ")"
		}
		return &results.Grader{ID: id, Name: name}
	case g.Rule == Own:
		return &results.Grader{ID: Own + scenarios.Revision}
	case g.Rule == Words:
		return &results.Grader{ID: Words + scenarios.Revision, Name: scenarios.WholeWords.Name()}
	}
	return &results.Grader{ID: g.Rule, Name: scenarios.LoCoMoF1.Name()}
}

// probe returns a question as the grading sees it.
func (g *Grading) probe(q journal.Question) *scenarios.Probe {
	p := &scenarios.Probe{
		ID: q.ID, Category: q.Category, Question: q.Text, Expect: q.Expect, Reject: q.Reject,
		Unanswerable: q.Unanswerable, Grader: scenarios.Grader(q.Rule),
	}
	switch {
	case p.Grader.Itemized(): // no other rule can score it
	case g.Rule == F1:
		p.Grader = scenarios.LoCoMoF1
	case g.Rule == Words && p.Grader != scenarios.LongMemEval && p.Grader != scenarios.Judged: // those stay labelled as a proxy
		p.Grader = scenarios.WholeWords
	}
	return p
}

// byRule grades a reply without a judge. No words can be matched against a rubric.
func byRule(p *scenarios.Probe, rubric bool, reply string) journal.Grade {
	grade := journal.Grade{Grader: p.Grader.Name(), Unscored: rubric || p.Grader == scenarios.ByPatch}
	if !rubric && !p.Grader.ReadsWorkspace() {
		grade.Score, grade.Correct = p.Grade(reply)
	}
	return grade
}

// needsJudge returns a warning if a suite's scenario needs a judge, and does not get the one that the user may expect.
func (g *Grading) needsJudge(suite string, s *scenarios.Scenario) []string {
	for p := range s.Probes() {
		switch none := g == nil || g.Judge == nil; {
		case p.Grader.Itemized() && none:
			return []string{"the rubrics of " + suite + " have no score without a judge; add --judge MODEL, or give it to bench regrade later"}
		case p.Grader.Itemized() && g.Judge.Mock:
			return []string{"the mock cannot judge the rubrics of " + suite + ", so their scores mean nothing; name a real --judge, or give it to bench regrade later"}
		case p.Rubric() && !none && g.Prompt != "":
			return []string{"the rubrics and set answers of " + suite + " are judged with the built-in prompts, not with --judge-prompt"}
		case p.Grader == scenarios.AnswerSet && none:
			return []string{"the set answers of " + suite + " will have no score without a judge; add --judge MODEL, or give it to bench regrade later"}
		}
	}
	return nil
}

// A storedAnswer is an answer in a journal, with its position there.
type storedAnswer struct {
	file     *journal.File
	episode  int
	question journal.Question
	answer   *journal.Answer
}

// due returns the answers, of each episode's last attempt, that lack a complete grade from this grading.
func (g *Grading) due(f *journal.File) []storedAnswer {
	questions := map[int]journal.Question{}
	for _, q := range f.Questions {
		questions[q.Step] = q
	}
	id := g.Grader().ID
	var due []storedAnswer
	for i, attempt := range f.Attempts {
		if f.Episode(attempt.Start) != attempt {
			continue
		}
		for _, e := range attempt.Events {
			if e.Answer == nil || !e.Answer.Gradable() || !results.Regradable(questions[e.Step]) {
				continue
			}
			has, settles := e.Answer.Standing(), g.Evidence && e.Answer.Doubt != nil
			if has.By != id || has.Error != "" || has.EvidenceError != "" || settles != (has.Evidence != "") {
				due = append(due, storedAnswer{f, i + 1, questions[e.Step], e.Answer})
			}
		}
	}
	return due
}

// grade grades one answer, and calls judge for whatever needs a verdict.
func (g *Grading) grade(s storedAnswer, judge scenarios.Judge) journal.Grade {
	p, reply, grader := g.probe(s.question), s.answer.Reply(), g.Grader()
	if g.Judge == nil {
		grade := byRule(p, s.question.Rubric, reply)
		grade.By = grader.ID
		return grade
	}
	grade := journal.Grade{By: grader.ID, Grader: grader.Name}
	if score, err := g.score(s, p, judge); err != nil {
		grade.Error = "the judge: " + err.Error()
	} else {
		grade.Score, grade.Correct = score, score == 1
	}
	if g.Evidence && s.answer.Doubt != nil {
		switch score, err := judge.Score(p.EvidenceCase(s.unverified())); {
		case err != nil:
			grade.EvidenceError = "the judge, on the evidence: " + err.Error()
		case score == 1:
			grade.Evidence = journal.FoundKept
		default:
			grade.Evidence = journal.FoundLost
		}
	}
	return grade
}

// score has the judge score an answer.
func (g *Grading) score(s storedAnswer, p *scenarios.Probe, judge scenarios.Judge) (float64, error) {
	switch reply := s.answer.Reply(); {
	case p.Grader.Itemized():
		return p.ScoreItems(reply, judge)
	case strings.TrimSpace(reply) == "":
		return 0, nil
	case g.Prompt.Covers(p):
		return judge.Score(g.Prompt.Case(p, reply))
	case s.file.Task != nil:
		return judge.Score(p.TaskCase(reply))
	default:
		return judge.Score(p.AnswerCase(reply))
	}
}

// unverified returns the unverified pieces of evidence, and the summaries that were visible.
func (s storedAnswer) unverified() (passages, summaries []string) {
	for i, piece := range s.question.Evidence {
		if slices.Contains(s.answer.Doubt.Evidence, i) {
			passages = append(passages, piece)
		}
	}
	for _, m := range s.file.Messages(s.answer.Doubt.Summaries) {
		summaries = append(summaries, m.Text())
	}
	return passages, summaries
}
