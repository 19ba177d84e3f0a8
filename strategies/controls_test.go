package strategies_test

import (
	"strings"
	"testing"

	"ctxbench/agents"
	"ctxbench/strategies"
	"ctxbench/strategies/strategytest"
)

func TestFullNeverEdits(t *testing.T) {
	c := open(t, "full", 10)
	c.turns(20, 100)
	c.compact()
	c.ask("What now?")
	c.equal("messages", len(c.last().View), 41)
}

func TestNoneKeepsTheCurrentTurn(t *testing.T) {
	c := open(t, "none", 0)
	c.turns(3, 5)
	c.hear(user("Read both."))
	c.hear(c.step("First.")...)
	c.hear(c.step("Second.")...)
	c.reply()
	c.shows(c.last(), "First.", "Second.")
	c.hides(c.last(), "Memo")
}

func TestNoneKeepsTheTaskAndTheLastStep(t *testing.T) {
	c := open(t, "none", 0)
	c.hear(task("Fix the build."), assistant("ls"), observed("First."), assistant("make"), observed("Second."))
	c.reply()
	c.equal("messages", len(c.last().View), 3)
	c.shows(c.last(), "make", "Second.")
	c.ask("What failed?")
	c.equal("messages at a question", len(c.last().View), 2)
}

func TestWindowKeepsAsManyWholeTurnsAsFit(t *testing.T) {
	c := open(t, "window", 400)
	c.turns(10, 100)
	c.equal("messages", len(c.last().View), 5)
	c.shows(c.last(), "Memo8.")
}

func TestWindowStepDropsAShareAtOnce(t *testing.T) {
	c := open(t, "window:step=0.25", 1000)
	c.turns(60, 20)
	for _, e := range c.edits(compaction) {
		c.atMost("the budget", 1001, e.Before)
		c.atMost("what is left", e.After, 750)
		c.atMost("one turn less than the target", 750-40, e.After)
	}
	c.atMost("compactions", 2, len(c.edits(compaction)))
}

func TestWindowCutsAnOversizedObservation(t *testing.T) {
	c := open(t, "window", 300)
	c.hear(task("Fix the build."))
	c.hear(c.step("Short.", "Head. "+filler(2000))...)
	c.reply()
	c.shows(c.last(), "Short.\n", "Head.", "[cut]")
	c.equal("the request", c.last().Prompt.Tokens, 300)
}

func TestQuestionAfterAToolLoopDropsStepsAndNotTheWholeLoop(t *testing.T) {
	c := open(t, "window", 500)
	c.hear(task("Fix the build."))
	for range 9 {
		c.hear(c.step(filler(100))...)
	}
	c.hear(c.step("Newest. " + filler(100))...)
	c.ask("What failed? " + filler(150))
	c.shows(c.last(), "Newest.")
}

func TestWindowLeavesRoomForAProbeAfterAToolResult(t *testing.T) {
	const question = "What failed?"
	c := open(t, "window", 300)
	c.hear(user("Read the log."))
	c.hear(c.step("Head. " + filler(2000))...)
	probe := c.beforeProbes(question).fork()
	probe.ask(question)
	c.equal("the probe's own compactions", len(probe.edits(compaction)), 0)
	c.shows(probe.last(), "Head.")
}

func TestWindowHalvesAfterAnOverflow(t *testing.T) {
	c := open(t, "window", 8192)
	c.turns(10, 100)
	c.must(c.agent.Compact(ctx, agents.ForOverflow, 0))
	e := c.edits(compaction)[0]
	c.atMost("what is left", e.After, e.Before/2)
}

func TestOpenExplainsABadName(t *testing.T) {
	for text, want := range map[string]string{
		"windw": "window", "acm:forse=true": "force", "acm:force=maybe": "true or false",
		"window:step=1": "from 0 to 0.9", "full:step=1": "step", "acm:force": "key=value",
	} {
		if _, _, err := strategytest.Open(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Open(%q) = %v, want an error that holds %q", text, err, want)
		}
	}
}

func TestListedDefaultsAreAccepted(t *testing.T) {
	for _, spec := range strategies.All {
		for _, o := range spec.Options() {
			if _, _, err := strategytest.Open(spec.Name + ":" + o.Name + "=" + o.Default); err != nil && o.Default != "" {
				t.Error(err)
			}
		}
	}
}
