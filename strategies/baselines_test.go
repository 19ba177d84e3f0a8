package strategies_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"ctxbench/agents"
	"ctxbench/agents/llm"
	"ctxbench/strategies/strategytest"
)

// steps plays steps whose observations are user messages of about that many tokens.
func (c *chat) steps(n, tokens int) {
	c.t.Helper()
	for range n {
		c.ids++
		c.hear(assistant(fmt.Sprintf("Action%d.", c.ids)), observed(fmt.Sprintf("Output%d.\n%s\n", c.ids, filler(tokens))))
	}
}

func TestLastTurnsKeepsOnlyWhatWasSaid(t *testing.T) {
	c := open(t, "last-turns", 0)
	c.turns(5, 5)
	c.hear(user("Read it."))
	c.hear(c.step("Old result.")...)
	c.hear(&llm.Message{Role: llm.Assistant, Content: "It is fine.", Parts: []llm.Part{{Type: llm.Thinking, Text: "Musing."}}})
	c.hear(user("Read it again."))
	c.hear(c.step("New result.")...)
	c.reply()
	c.shows(c.last(), "Memo3.", "Read it.", "It is fine.", "New result.")
	c.hides(c.last(), "Memo2.", "Old result.", "Musing.")
}

func TestDigestShortensTheLastMessages(t *testing.T) {
	c := open(t, "digest", 0)
	c.turns(4, 5)
	c.hear(user(strings.Repeat("가", 201)), assistant("Two\nlines."))
	c.ask("And now?")
	c.equal("messages", len(c.last().View), 2)
	c.shows(c.last(), "assistant: Noted.\nuser: Memo4.", "user: "+strings.Repeat("가", 200)+"…\nassistant: Two lines.")
	c.hides(c.last(), "Memo3.")
}

func TestMaskCutsInSteps(t *testing.T) {
	for strategy, masked := range map[string]int{"mask": 15, "mask:step=10": 10, "mask:keep=30": 0} {
		c := open(t, strategy, 0)
		c.hear(task("Fix the build."))
		c.steps(25, 5)
		c.reply()
		c.equal(strategy, strings.Count(textOf(c.last()), "lines left out: 2]"), masked)
		c.shows(c.last(), "Action1.", fmt.Sprintf("Output%d.", masked+1))
		c.hides(c.last(), fmt.Sprintf("Output%d.", masked))
	}
}

func TestRetrievalChoosesAgainForEachQuestion(t *testing.T) {
	for _, strategy := range []string{"rag", "relevance"} {
		c := open(t, strategy, 400)
		c.hear(dated("1 May", user("Hello. "+filler(500))), dated("1 May", assistant("The port is 5433.")))
		c.hear(dated("2 May", user("The owner is Mina. "+filler(100))), assistant("Noted."))
		c.turns(20, 60)
		c.ask("Which port?")
		c.shows(c.last(), "user> [Date: 1 May]\nassistant> The port is 5433.", "Memo20.")
		c.hides(c.last(), "Mina")
		c.ask("Who is the owner?")
		c.shows(c.last(), "Mina")
		c.atMost("the request", c.last().Prompt.Tokens, 400)
		c.equal("compactions", len(c.edits(compaction)), 0)
	}
}

func TestRAGKeepsTheNewestTurnsBesideBetterMatches(t *testing.T) {
	for strategy, want := range map[string]bool{"rag": true, "rag:recent=0": false} {
		c := open(t, strategy, 600)
		for range 30 {
			c.hear(user("The port. "+filler(40)), assistant("Noted."))
		}
		c.turns(1, 80)
		c.ask("Which port?")
		c.equal(strategy, strings.Contains(textOf(c.last()), "Memo1."), want)
	}
}

func TestRelevanceTreatsAnOversizedMessageByItsScore(t *testing.T) {
	ask := func(strategy string) *chat {
		c := open(t, strategy, 300)
		c.hear(user("The port is 5433.\nAside. "+filler(600)), assistant("Noted."))
		c.hear(user("Unrelated. "+filler(600)), assistant("Noted."))
		c.ask("Which port?")
		c.shows(c.last(), "5433")
		c.hides(c.last(), "Unrelated.")
		return c
	}
	whole, cut := ask("relevance"), ask("relevance:whole=2")
	whole.shows(whole.last(), "Aside.")
	cut.hides(cut.last(), "Aside.")
	cut.atMost("the request", cut.last().Prompt.Tokens, 300)
}

func TestReSumRestartsWithNoTail(t *testing.T) {
	c := open(t, "resum", 1000)
	c.hear(task("Fix the build."))
	c.steps(4, 230)
	c.equal("summaries below the threshold", len(c.made(agents.Summarize)), 0)
	c.reply()
	c.equal("messages", len(c.last().View), 2)
	c.shows(c.made(agents.Summarize)[0], "Fix the build.", "Output1.", "Output4.")
	c.steps(5, 230)
	c.shows(c.made(agents.Summarize)[1], "Gist.", "Output5.")
}

func TestACONKeepsTheLastStep(t *testing.T) {
	c := open(t, "acon", 1000)
	c.hear(task("Fix the build."))
	c.steps(4, 180)
	c.reply()
	c.shows(c.made(agents.Summarize)[0], "Output3.", "Reasoning", "Completed")
	c.shows(c.last(), "Gist.", "Action4.", "Output4.")
	c.hides(c.last(), "Output3.")
}

func TestACONTriesOnceToCompressALargeObservation(t *testing.T) {
	for reply, want := range map[string]string{"Gist.": "Gist.", "": "Large."} {
		c := open(t, "acon", 8192)
		c.on(agents.Summarize, always(says(reply)))
		c.hear(task("Fix the build."))
		c.hear(c.step("Small. "+filler(1000), "Large. "+filler(1100))...)
		c.steps(2, 5)
		c.equal("calls", len(c.made(agents.Summarize)), 1)
		c.shows(c.last(), "Small.", want)
	}
}

func TestHandoffKeepsTheNewestUserMessages(t *testing.T) {
	c := open(t, "handoff", 1000)
	for i := range 4 {
		c.hear(user(fmt.Sprintf("Ask%d. %s", i, filler(100))), assistant("Reply. "+filler(120)))
	}
	c.ask("And now?")
	c.shows(c.made(agents.Summarize)[0], "Ask0.", "Ask3.", "Reply.")
	c.shows(c.last(), "Ask2.", "Ask3.", "Gist.\n\nAnd now?")
	c.hides(c.last(), "Ask1.", "Reply.")
}

func TestPromptIsReplacedFromAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{"mine.txt": "Keep every port.\n", "empty.txt": "\n"} {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"prune-summarize", "archive-recall", "acm", "resum", "acon", "handoff"} {
		c := open(t, name+":prompt=mine.txt", 8192)
		c.turns(3, 100)
		c.compact()
		c.shows(c.made(agents.Summarize)[0], "Keep every port.")
		for _, bad := range []string{"empty.txt", "absent.txt"} {
			if _, _, err := strategytest.Open(name + ":prompt=" + bad); err == nil || !strings.Contains(err.Error(), bad) {
				t.Errorf("%s with %s: %v", name, bad, err)
			}
		}
	}
}

func TestDigestLeavesTheTaskCacheable(t *testing.T) {
	c := open(t, "digest:messages=3", 0)
	c.hear(task("Fix the build."))
	c.steps(5, 5)
	c.reply()
	c.equal("the task's message", c.last().Prompt.Messages()[1].Content, "Fix the build.")
	c.shows(c.last(), "shortened:\n\nuser: Output3.", "assistant: Action4.", "Output5.")
	c.hides(c.last(), "Action3.")
}

func TestAnAnsweredQuestionIsNotAskedAgain(t *testing.T) {
	for strategy, want := range map[string]string{
		"resum":   "Write a poem.\n\nSummary of the earlier conversation:\n\nGist.\n\nWhich port?",
		"handoff": "Write a poem.\n\nSummary of the earlier conversation:\n\nGist.\n\nWhich port?",
		"acon":    "Gist.\n\nWrite a poem.\nassistant> Roses.\nuser> Which port?",
	} {
		c := open(t, strategy, 8192)
		c.turns(2, 5)
		c.hear(user("Write a poem."), assistant("Roses."))
		c.compact()
		c.ask("Which port?")
		c.shows(c.last(), want)
	}
}

func TestAHistoryWithinTheBudgetIsSummarisedInOneRequest(t *testing.T) {
	for _, strategy := range []string{"resum", "handoff"} {
		c := open(t, strategy, 8192)
		c.turns(40, 200)
		c.equal("requests", len(c.made(agents.Summarize)), 1)
		c.atMost("the request", c.made(agents.Summarize)[0].Prompt.Tokens, 8192)
	}
}

func TestALongGuidelineLeavesRoomForTheRecord(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("long.txt", []byte(filler(3000)), 0o600); err != nil {
		t.Fatal(err)
	}
	c := open(t, "resum:prompt=long.txt", 4096)
	c.turns(15, 200)
	c.compact()
	c.atMost("requests", len(c.made(agents.Summarize)), 3)
}

func TestACONCompressesAnObservationForItsPurpose(t *testing.T) {
	c := open(t, "acon", 8192)
	c.turns(1, 5)
	c.hear(user("Find the port."))
	c.hear(c.step("Small.", "Large. "+filler(1100))...)
	c.ask("Who is the owner?")
	c.shows(c.made(agents.Summarize)[0], "Find the port.", "read_file(", "Large.")
	c.hides(c.made(agents.Summarize)[0], "Memo1.", "Small.", "owner")
	c.compact()
	c.shows(c.made(agents.Summarize)[1], "tool: Gist.")
	c.hides(c.made(agents.Summarize)[1], "Earlier summary")
}
