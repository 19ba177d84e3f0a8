// Package runner plays episodes concurrently, asks each probe on a fork, and
// writes all that happens to the journal.
package runner

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"ctxbench/agents"
	"ctxbench/agents/llm"
	"ctxbench/agents/llm/guard"
	"ctxbench/agents/llm/truncation"
	"ctxbench/results"
	"ctxbench/scenarios"
	"ctxbench/scenarios/env"
)

// DefaultInstruction comes before every probe's question.
const DefaultInstruction = `Answer the question below from the conversation, in as few words as you can. If the conversation does not tell, reply "not mentioned".`

// rubricInstruction replaces it for a probe with a rubric, which a few words cannot meet.
const rubricInstruction = `Answer the question below from the conversation. Give the whole answer, with no preamble. If the conversation does not tell, say so.`

// A Plan is a whole run: every scenario of every suite, under every arm, in every trial.
type Plan struct {
	Suites []scenarios.Suite
	Arms   []Arm
	Trials int
	Seed   int64

	Counter           *llm.Counter
	MaxSteps          int // the most requests for one reply
	TaskSteps         int // overrides every task's step cap, unless it is 0
	Tools             env.Setup
	Instruction       string
	CompactOnOverflow bool
	Teacher           *Model   // for a PrefixSource to call
	Grading           *Grading // nil leaves each answer to its probe's own rule

	Concurrency int
	Cap         *guard.Cap // limits what the models spend; may be nil
	// Build identifies this program. An episode that another build finished is
	// played again, which costs nothing where its requests are the same.
	Build string
	Reuse string // a run folder whose replies are taken for the same requests, or ""
	// ShareReplies sends a request once, if several arms make it at the same place in a trial.
	ShareReplies bool
	// FirstLabels are as in results.Run.
	FirstLabels map[string]string
	Warn        func(format string, args ...any) // may be nil

	// LongAnswers is set by Survey if a probe has a rubric or its own instruction.
	LongAnswers bool

	callsAgent, sendsTools bool // in any scenario; Survey sets them
}

// An Arm is a model, a strategy and a budget, under the names that their rows carry.
type Arm struct {
	Name          results.Arm
	Model         *Model
	Summarizer    *Model // takes the strategy's summarize and recall calls; often Model itself
	Embedder      *Model // takes its embed calls; nil if there is none
	NamedEmbedder bool   // the user chose it
	Strategy      agents.Strategy
	Program       string       // the hash of an outside strategy
	PrefixSource  PrefixSource // nil if its episodes are played from the start
}

// A Model is a client with the settings of its requests.
type Model struct {
	Name       string
	Identity   string // everything else that affects its replies, such as its address
	Client     llm.Model
	Meter      *guard.Meter // is told what a resumed run has spent
	Mock       bool         // its replies also depend on what a strategy declares
	Paid       bool         // a request to it may cost money
	Preflight  bool         // it gets a preflight check
	CacheMarks bool         // its provider caches only at marks
	Reasoning  llm.ReasoningRule

	Window          int      // 0 if it is not known
	Temperature     *float64 // nil leaves it to the model
	ReplyTokens     int      // the cap on a reply of the agent
	ReasoningTokens int      // is added to every cap

	Truncation *truncation.Detector // nil if the server is trusted to read whole prompts
	Remedy     string               // for a server that does not

	health    health
	preflight preflightState
	judging   judgeSettings
}

// Survey reads every scenario once, so that bad input shows before anything is
// run. It returns the outline of the run, with the readers' warnings.
func (p *Plan) Survey(ctx context.Context) (*results.Run, error) {
	run := &results.Run{Trials: p.Trials, Seed: p.Seed, Grader: p.Grading.Grader()}
	for _, arm := range p.Arms {
		run.Arms = append(run.Arms, arm.Name)
	}
	var warnings, unjudged []string
	for _, suite := range p.Suites {
		warnings = append(warnings, suite.Warnings...)
		outline := results.Suite{Name: suite.Name}
		var needsJudge []string
		for s, err := range suite.All {
			if err != nil {
				return nil, err
			}
			toolset, err := p.toolsetFor(ctx, s)
			if err != nil {
				return nil, err
			}
			outline.Scenarios = append(outline.Scenarios, p.outline(s, toolset))
			warnings = append(warnings, s.Warnings...)
			run.HoldsLogs = run.HoldsLogs || slices.ContainsFunc(s.Steps, func(step scenarios.Step) bool { return step.Logged != nil })
			p.noteRequirements(s)
			for probe := range s.Probes() {
				p.LongAnswers = p.LongAnswers || probe.Grader.Itemized() || probe.Instruction != ""
			}
			if needsJudge == nil {
				needsJudge = p.Grading.needsJudge(suite.Name, s)
			}
		}
		unjudged = append(unjudged, needsJudge...)
		if len(outline.Scenarios) > 0 {
			run.Suites = append(run.Suites, outline)
		}
	}
	run.SetWarnings(results.OfData, warnings)
	run.SetWarnings(results.OfGrading, unjudged)
	return run, nil
}

// describe returns what identifies a scenario.
func (p *Plan) describe(s *scenarios.Scenario, toolset *env.Toolset) results.Scenario {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(s) // plain data, into a hash
	if toolset != nil {
		fmt.Fprint(hash, toolset.Identity, " ", p.stepCap(s.Task))
	}
	return results.Scenario{Name: s.Name, SHA256: hex.EncodeToString(hash.Sum(nil))}
}

// outline returns all that a run stores about a scenario.
func (p *Plan) outline(s *scenarios.Scenario, toolset *env.Toolset) results.Scenario {
	var tools any = s.Tools
	if toolset != nil {
		tools = []any{s.Tools, s.Task, toolset.Identity, p.stepCap(s.Task)}
	}
	d := p.describe(s, toolset)
	d.Models, d.Repeats = loggedModels(s)
	d.Hashes = results.Hashes{System: results.ShortHash(s.System), Tools: results.ShortHash(tools), Text: results.ShortHash(s.Steps)}
	for range s.Probes() {
		d.Probes++
	}
	return d
}

// seedOf returns the seed of a trial's requests. Every arm gets the same, so
// their results pair. It fits 31 bits, which every server takes.
func seedOf(run int64, from results.Origin, trial, discards int) int64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %q %q %d %d", run, from.Suite, from.Scenario, trial, discards))
	return int64(binary.BigEndian.Uint32(sum[:]) >> 1)
}
