package tune

import (
	"fmt"
	"slices"

	"ctxbench/reports/measure"
	"ctxbench/reports/stats"
	"ctxbench/results"
	"ctxbench/results/journal"
	"ctxbench/scenarios/run"
)

// Evidence is the one kind of check outside logs.
const Evidence = "evidence"

// The values of Figures.Flaw.
const (
	Overflowed = "overflowed the context window"
	UsedMock   = "had the mock answer the strategy's own calls"
)

// A unit is what candidates' costs are compared in.
type unit struct {
	name string
	has  func(measure.Totals) bool
	cost measure.Func
}

// unitOf returns the cost that the report of a run leads with. A question bears its share of ingestion, as in the report's cheapest.
func unitOf(row measure.Row) *unit {
	priced := func(t measure.Totals) bool { return t.Modelled != nil }
	switch {
	case row.Questions != nil && row.Questions.Cost != nil:
		has := func(t measure.Totals) bool { return t.Phases != nil && t.Phases.QuestionCost != nil }
		return &unit{"modelled dollars per question, with its share of ingestion and no prompt cache", has, func(t measure.Totals) stats.Cluster {
			return plus(measure.QuestionCost(t), stats.Cluster{Sum: *t.Phases.IngestionCost})
		}}
	case row.Questions != nil:
		has := func(t measure.Totals) bool { return t.Phases != nil }
		return &unit{"tokens per question, with its share of ingestion", has, func(t measure.Totals) stats.Cluster {
			return plus(measure.QuestionTokens(t), stats.Cluster{Sum: float64(t.Phases.IngestionTokens)})
		}}
	case slices.ContainsFunc(row.Sample, priced):
		return &unit{"modelled dollars per conversation", priced, measure.AllModelledCost}
	}
	return &unit{"tokens per conversation", func(measure.Totals) bool { return true }, measure.AllTokens}
}

// readOutcomes returns those of a played part, by arm and then by session. The first part sets the unit.
func (p *Plan) readOutcomes(r *run.Result, from, to int) ([][]outcome, error) {
	summary, err := measure.Read(r.Dir)
	if err != nil {
		return nil, err
	}
	if summary.SetAside != nil {
		return nil, fmt.Errorf("%s failed too often to be compared", summary.SetAside[0].Strategy)
	}
	usedMock, err := armsThatUsedMock(r)
	if err != nil {
		return nil, err
	}
	if p.unit == nil {
		p.unit = unitOf(summary.WholeRun()[full])
	}
	all := make([][]outcome, len(r.Run.Arms))
	for arm := range all {
		all[arm] = make([]outcome, to-from)
	}
	for _, s := range summary.Scenarios {
		if !s.Compared {
			continue
		}
		costed := !slices.ContainsFunc(s.Arms, func(t measure.Totals) bool { return !p.unit.has(t) })
		if !costed {
			p.uncosted++
		}
		for arm, t := range s.Arms {
			o := &all[arm][p.split.of[place{s.Suite, s.Name}]-from]
			if o.add(t, s.Single()); costed {
				o.cost = plus(o.cost, p.unit.cost(t))
			}
			if usedMock[arm] {
				o.flaw = UsedMock
			}
		}
	}
	return all, nil
}

// add adds all of a scenario's totals but its cost.
func (o *outcome) add(t measure.Totals, singleRequest bool) {
	if o.kept == nil {
		o.kept = map[string]stats.Cluster{}
	}
	peak := t.MaxPeak
	if t.ProbeTrials() > t.ReuseChecks {
		o.kept[Evidence] = plus(o.kept[Evidence], measure.EvidenceKept(t))
	} else { // a log, whose peak the report gives in the provider's tokens
		peak = int64(*measure.Sample{t}.Mean(measure.ModelledPeak))
		for _, kind := range measure.CheckKinds {
			o.kept[kind] = plus(o.kept[kind], measure.Within(measure.Checks{Kind: kind}.Subset(), measure.EvidenceKept)(t))
		}
	}
	if singleRequest { // no strategy can change it, so the report leaves it out too
		peak = 0
	}
	o.checks, o.peak = o.checks+t.WithEvidence/t.Episodes, max(o.peak, peak)
	if t.OverflowedEpisodes > 0 {
		o.flaw = Overflowed
	}
}

func plus(a, b stats.Cluster) stats.Cluster { return stats.Cluster{Sum: a.Sum + b.Sum, N: a.N + b.N} }

// armsThatUsedMock finds the arms whose summaries, decisions or embeddings were the mock's, and so say nothing of a model's.
func armsThatUsedMock(r *run.Result) (map[int]bool, error) {
	used := map[int]bool{}
	for c, err := range results.Calls(r.Dir) {
		if err != nil {
			return nil, err
		}
		own := c.Purpose == journal.Summarize || c.Purpose == journal.Recall || c.Purpose == journal.Decide || c.Purpose == journal.Embed
		if own && c.SentTo != nil && r.Run.Settings.IsMock(*c.SentTo) {
			used[slices.IndexFunc(r.Run.Arms, c.Of)] = true
		}
	}
	return used, nil
}
