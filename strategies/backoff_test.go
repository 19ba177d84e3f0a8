package strategies_test

import (
	"strings"
	"testing"

	"ctxbench/agents"
	"ctxbench/agents/llm"
)

var (
	summarizing = []string{"observe", "resum", "acon", "handoff", "prune-summarize", "archive-recall", "acm", "acm:force=true", "mask+resum"}
	cutOff      = always(llm.Reply{Content: "Half a gi", CutOff: true})
)

// failing returns a chat whose agent always wants a summary, and never gets one.
func failing(t *testing.T, strategy string) *chat {
	c := open(t, strategy, 1000)
	c.model = eager
	c.on(agents.Summarize, cutOff)
	return c
}

func TestFailingSummaryIsTriedOnceEachTimeTheHistoryDoubles(t *testing.T) {
	for _, strategy := range summarizing {
		c := failing(t, strategy)
		c.turns(100, 20)
		before := len(c.made(agents.Summarize))
		c.turns(300, 20)
		later := len(c.made(agents.Summarize)) - before
		c.atMost(strategy+": calls in two doublings", later, 4) // a try of acm's is two calls
		c.equal(strategy+" goes on trying", later > 0, true)
	}
}

func TestFailingReflectionIsTriedOnceEachTimeTheHistoryDoubles(t *testing.T) {
	c := open(t, "observe", 1000)
	reflections := 0
	c.on(agents.Summarize, func(call agents.Call) (llm.Reply, error) {
		if strings.Contains(textOf(call), "log of notes") {
			reflections++
			return cutOff(call)
		}
		return says(filler(100)), nil
	})
	c.turns(100, 100)
	reflections = 0
	c.turns(300, 100)
	c.equal("reflections in two doublings", reflections, 2)
	c.hides(c.last(), "Memo390.") // notes are still taken
}

func TestASummaryEndsTheBackoff(t *testing.T) {
	for _, strategy := range summarizing {
		c := failing(t, strategy)
		c.turns(200, 20)
		c.model = eager
		c.compact()
		c.calls = nil
		c.on(agents.Summarize, cutOff)
		c.turns(45, 20)
		c.equal(strategy+" tries again, and soon after that", len(c.made(agents.Summarize)) >= 3, true)
	}
}

func TestProbesDoNotRetryAFailingSummary(t *testing.T) {
	c := failing(t, "resum")
	c.turns(60, 20)
	probe := c.beforeProbes("And now?").fork()
	probe.replies(calling(readFile.Name, "{}"), calling(readFile.Name, "{}"))
	probe.ask("And now?")
	c.equal("a probe's own tries", len(probe.made(agents.Summarize)), 0)
}
