package record

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"ctxbench/agents/llm"
	"ctxbench/internal/atomicfile"
	"ctxbench/internal/display"
	"ctxbench/internal/plainjson"
	"ctxbench/results"
	"ctxbench/results/journal"
)

// Resumable reports an error if a run was recorded, and so has no plan to resume.
func Resumable(run *results.Run) error {
	if run.IsRecording() {
		return errors.New("a run of bench record cannot be resumed; record the command again, into a new folder")
	}
	return nil
}

// ErrNoRequest is the failure of a recording that holds no request.
var ErrNoRequest = errors.New("the command sent no request; have it take its server from OPENAI_BASE_URL or ANTHROPIC_BASE_URL")

const cutShort = "the recording was cut short, by a kill or a failed write"

// Recover derives the journals, the log and the rest of run.json from a folder's traffic, which it then
// removes. The caller holds the folder's lock. After a failure it can be called again.
func Recover(dir string, run *results.Run) error {
	counter, err := llm.CounterFor(cmp.Or(run.Encoding, llm.Encodings[0]))
	if err != nil {
		return err
	}
	t, err := readTraffic(trafficPath(dir))
	if err != nil {
		return err
	}
	failure := t.describe(run, counter)
	conversations, suite := group(t.exchanges, counter), results.Suite{Name: results.Recorded}
	for n, c := range conversations {
		if err := c.writeJournal(results.JournalPath(dir, n), run, counter, failure); err != nil {
			return err
		}
		suite.Scenarios = append(suite.Scenarios, c.scenario(counter))
	}
	run.Suites = []results.Suite{suite}
	arm := run.Arms[0]
	log := logWriter{withUsage: !arm.Mock && arm.Strategy == results.Recorded} // a strategy's requests are not the log's
	if err := atomicfile.Write(filepath.Join(dir, LogFile), func(w io.Writer) error { return log.write(w, conversations) }); err != nil {
		return err
	}
	if err := run.Save(dir); err != nil {
		return err
	}
	return os.Remove(trafficPath(dir))
}

// describe stores the command's outcome and the warnings in a run. It returns why every episode fails, or "".
func (t *traffic) describe(run *results.Run, counter *llm.Counter) (failure string) {
	for _, text := range t.warnings {
		run.Warn(results.OfHistory, text)
	}
	lost, tokens := 0, 0
	for _, x := range t.exchanges {
		for _, c := range x.calls {
			if c.outcome == nil || c.outcome.Lost {
				lost, tokens = lost+1, tokens+c.tokens(counter)
			}
		}
	}
	if lost > 0 && !run.Arms[0].Mock {
		run.Warn(results.OfHistory, fmt.Sprintf("%s got no reply, and may have been billed for %d prompt tokens and any reply; the bill leaves that out", display.Plural(lost, "call"), tokens))
	}
	if run.Recording.CutShort = t.end == nil; t.end == nil {
		run.Warn(results.OfHistory, cutShort+"; its figures cover the calls up to then")
		return cutShort
	}
	run.Recording.ExitStatus, run.Recording.Seconds = t.end.ExitStatus, t.end.Seconds
	if len(t.exchanges) == 0 {
		return cmp.Or(t.end.Failure, ErrNoRequest.Error())
	}
	return t.end.Failure
}

func (c *conversation) writeJournal(path string, run *results.Run, counter *llm.Counter, failure string) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) { // from an attempt that failed
		return err
	}
	w, _, err := journal.Open(path, journal.Header{Suite: results.Recorded, Scenario: c.name}, counter)
	if err != nil {
		return err
	}
	e := episodeWriter{thread: w.Start(run.Arms[0].Start(0), run.Versions["build"]), counter: counter}
	for _, x := range c.ordered(counter) {
		e.write(x)
	}
	end := journal.End{Status: journal.OK, Finished: true}
	if why := cmp.Or(failure, c.failure()); why != "" {
		end = journal.End{Status: journal.Error, Error: why}
	}
	e.end(end)
	return w.Close()
}

// ordered returns the exchanges in the order of arrival. If several threads have the same
// opening, the one with the largest first request comes first, so that timing does not decide.
func (c *conversation) ordered(counter *llm.Counter) []*exchange {
	if c.header != "" {
		return c.exchanges
	}
	size := map[*exchange]int{}
	for _, x := range c.exchanges {
		if size[x] = size[x.parent]; x.parent == nil {
			size[x] = x.tokens(counter)
		}
	}
	return slices.SortedStableFunc(slices.Values(c.exchanges), func(a, b *exchange) int { return cmp.Compare(size[b], size[a]) })
}

// failure returns why the conversation's figures cannot be trusted, or "".
func (c *conversation) failure() string {
	for i, x := range c.exchanges {
		isAnsweredRetry := func(later *exchange) bool {
			trimmed := later.parent == x.parent && len(x.dialogue) > 0 && len(later.dialogue) > 0 && sameKey(later.dialogue[len(later.dialogue)-1], x.dialogue[len(x.dialogue)-1])
			return later.failure == "" && (trimmed || later.repeats(x))
		}
		switch {
		case x.strategyFailure != "":
			return "the strategy failed, and a request went out unchanged: " + x.strategyFailure
		case x.failure != "" && x.reply != nil:
			return x.failure
		case x.failure != "" && !slices.ContainsFunc(c.exchanges[i+1:], isAnsweredRetry):
			return "a request failed, and no retry of it succeeded: " + x.failure
		}
	}
	return ""
}

// scenario describes a conversation by its first request, which does not depend on any reply.
func (c *conversation) scenario(counter *llm.Counter) results.Scenario {
	var system, text []string
	var tools any
	if len(c.exchanges) > 0 && c.name != results.EmbeddingsScenario {
		first := c.ordered(counter)[0]
		tools = first.schemas()
		for _, m := range first.systemMessages() {
			system = append(system, m.id.Key)
		}
		for _, m := range first.dialogue {
			text = append(text, m.id.Key)
		}
	}
	return results.Scenario{
		Name: c.name, SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(plainjson.Text([]any{system, tools, text})))),
		Hashes: results.Hashes{System: results.ShortHash(system), Tools: results.ShortHash(tools), Text: results.ShortHash(text)},
	}
}
