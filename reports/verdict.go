package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"ctxbench/internal/display"
	"ctxbench/reports/measure"
	"ctxbench/reports/stats"
)

// A wording is how a report speaks of a quality.
type wording struct {
	head, help string // of its column
	most       string // follows "it"
	has        string // a format for the figure, which follows a strategy's name
}

func (s *section) wording(rows []measure.Row) wording {
	switch q := rows[0].Standing.RankedOn; {
	case q == measure.ByChecks:
		return wording{head: rows[0].Replay.Checks[0].Kind + " checks"}
	case q == measure.ByEvidence:
		return wording{"evidence", help["evidence"], "keeps the most evidence", "keeps %s"}
	case q == measure.ByScore:
		return wording{scoreName(rows) + s.caveat(rows), help["score"], "has the highest mean " + scoreName(rows), "scores %s"}
	case s.Tasks:
		return wording{"solved" + s.caveat(rows), help["solved"], "solves the most tasks", "solves %s"}
	}
	return wording{"recall" + s.caveat(rows), help["recall"], "answers the most questions", "answers %s"}
}

// verdict says what to choose and how sure that is, what costs least, and what is beaten.
func (s *section) verdict() []string {
	var lead []string
	switch r := &s.Rows[0]; {
	case r.Scenarios == 0:
		return []string{"No scenario was finished by every strategy, so there is nothing to compare."}
	case s.summary.SameArms:
		return []string{spentFinding(s.Logs), s.changes()}
	case r.Replay != nil:
		lead = append(s.replayChoices(), spentFinding(s.Logs))
	case len(s.Rows) == 1:
		return []string{s.described(r) + "."}
	case s.Tasks && s.summary.MockAgent():
		lead = []string{"This run shows only what fits and what it costs. To learn what to choose, give it a real --model."}
	case r.Standing.Quality == nil:
		lead = []string{"Nothing in this run measures what a strategy loses, so none is chosen."}
	default:
		lead = []string{s.choice(), s.alternatives()}
	}
	return append(lead, join(" ", s.cheapest(), s.beaten()))
}

func (s *section) chosen() *measure.Row {
	return measure.Best(s.Rows, func(r *measure.Row) bool { return r.Standing.Chosen })
}

func (s *section) where(test func(*measure.Row) bool) (rows []*measure.Row) {
	for i := range s.Rows {
		if test(&s.Rows[i]) {
			rows = append(rows, &s.Rows[i])
		}
	}
	return rows
}

// names lists the first few rows.
func (s *section) names(rows []*measure.Row) string {
	const most = 3
	var names []string
	for _, r := range rows {
		names = append(names, s.label(r.Arm))
	}
	if len(names) > most+1 {
		names = append(names[:most], fmt.Sprint(len(names)-most, " more"))
	}
	return series(names)
}

// described is, for example, "pager keeps 89% for $1.01 an episode".
func (s *section) described(r *measure.Row) string {
	if r.Standing.Quality == nil {
		return s.label(r.Arm) + " costs " + costText(r)
	}
	if r.Replay != nil {
		return s.label(r.Arm) + " would " + lossText(r.Replay) + ", for " + costText(r)
	}
	return s.label(r.Arm) + " " + fmt.Sprintf(s.wording(s.Rows).has, qualityCell(r).Text) + " for " + costText(r)
}

func costText(r *measure.Row) string {
	return costCell(r).Text + when(!r.Standing.InDollars, " tokens") + " " + costUnit(r) + when(r.Ingestion() > 0, " plus "+ingestionCell(r).Text+" a history")
}

func (s *section) choice() string {
	r, w := s.chosen(), s.wording(s.Rows)
	limit := "the context window"
	switch budgets := s.summary.Budgets(); {
	case len(budgets) == 1:
		limit = fmt.Sprintf("the budget of %d tokens", budgets[0])
	case len(budgets) > 1:
		limit = fmt.Sprintf("a budget of up to %d tokens", slices.Max(budgets))
	}
	misfits := s.where(func(r *measure.Row) bool { return !r.Standing.Fits })
	rivals := s.where(func(o *measure.Row) bool { return o != r && o.Standing.Ranked && o.Standing.Fits })
	switch {
	case len(misfits) == len(s.Rows):
		return "No strategy keeps to " + limit + "."
	case r == nil:
		return "Nothing can be chosen: every strategy" + when(misfits != nil, " within "+limit) + " has a verified figure of 0%" +
			when(slices.ContainsFunc(s.Rows, func(r measure.Row) bool { return r.Standing.Fits && !r.Standing.Ranked }), ", or is not ranked") + "."
	}
	why := "it " + w.most + " (" + qualityCell(r).Text + ")"
	switch {
	case rivals == nil && misfits != nil:
		why = "it alone keeps to " + limit + "; it " + fmt.Sprintf(w.has, qualityCell(r).Text)
	case misfits != nil:
		why = "within " + limit + ", " + why
	}
	return join(" ", fmt.Sprintf("Choose %s: %s, for %s.", s.label(r.Arm), why, costText(r)), s.confidence(r, rivals))
}

// confidence says how sure the choice's lead over its rivals is.
func (s *section) confidence(choice *measure.Row, rivals []*measure.Row) string {
	var ahead, tied, unsure, unverified []*measure.Row
	slices.SortStableFunc(rivals, func(a, b *measure.Row) int { return cmp.Compare(*b.Standing.Quality, *a.Standing.Quality) })
	for _, r := range rivals {
		switch d := r.Standing.Lead; {
		case d == nil || d.Mean == 0 && *r.Standing.Quality < *choice.Standing.Quality:
			unverified = append(unverified, r)
		case d.Significant:
			ahead = append(ahead, r)
		case d.Mean == 0:
			tied = append(tied, r)
		default:
			unsure = append(unsure, r)
		}
	}
	if i := slices.IndexFunc(ahead, func(r *measure.Row) bool { return r.Strategy != choice.Strategy }); i > 0 {
		ahead = ahead[i:] // another strategy says more than the same one at another budget
	}
	var lead string
	switch {
	case unsure != nil:
		next := unsure[0]
		lead = fmt.Sprintf("Its lead over %s may be chance on %s: %s.", s.names(unsure), display.Plural(choice.Scenarios, s.noun()), s.described(next)) +
			when(needed(next.Standing.Lead) != "", " About "+needed(next.Standing.Lead)+" would settle that.")
	case ahead != nil && ahead[0].Standing.Lead.Certain:
		lead = fmt.Sprintf("It loses nothing by construction, and the next, %s, keeps %s.", s.label(ahead[0].Arm), qualityCell(ahead[0]).Text)
	case ahead != nil:
		lead = fmt.Sprintf("Its lead over the next strategy, %s (%s), is significant.", s.label(ahead[0].Arm), qualityCell(ahead[0]).Text)
	}
	return join(" ", when(tied != nil, "Equal to it, at no less cost: "+s.names(tied)+"."), lead,
		when(unverified != nil, "Unchecked summaries may keep more: "+s.names(unverified)+"."))
}

// alternatives says what is best under another budget, or with a prompt cache.
func (s *section) alternatives() string {
	choice := s.chosen()
	var sentences, smaller []string
	better := measure.Best(s.Rows, func(r *measure.Row) bool {
		return !r.Standing.Fits && *r.Standing.Quality > 0 && (choice == nil || *r.Standing.Quality > *choice.Standing.Quality ||
			*r.Standing.Quality == *choice.Standing.Quality && *r.Standing.Cost < *choice.Standing.Cost)
	})
	if better != nil {
		sentences = append(sentences, fmt.Sprintf("If prompts of %s tokens are acceptable, %s%s.", maxPeakCell(better).Text, s.described(better),
			when(choice != nil && *better.Standing.Cost < *choice.Standing.Cost && better.Ingestion() <= choice.Ingestion(), ", and is the better choice")))
	}
	if choice != nil && choice.Questions != nil && choice.Questions.WarmCost != nil {
		warm := choice.Questions.WarmCost
		if r := measure.Best(s.Rows, func(r *measure.Row) bool {
			return *r.Standing.Quality >= *choice.Standing.Quality && *r.Standing.Cost > *choice.Standing.Cost && *cmp.Or(r.Questions.WarmCost, warm) < *warm
		}); r != nil {
			sentences = append(sentences, fmt.Sprintf("With a warm prompt cache %s costs less than %s: %s against %s.", s.label(r.Arm), s.label(choice.Arm), dollars(r.Questions.WarmCost), dollars(warm)))
		}
	}
	budgets := s.summary.Budgets()
	for _, budget := range slices.Backward(budgets[:max(0, len(budgets)-1)]) {
		if r := measure.Best(s.Rows, func(r *measure.Row) bool { return r.Standing.Fits && *r.MaxPeakTokens <= int64(budget) }); r != nil && r != choice {
			smaller = append(smaller, fmt.Sprintf("%s (%s)", s.label(r.Arm), qualityCell(r).Text))
		}
	}
	smaller = slices.Compact(smaller)
	return join(" ", append(sentences, when(smaller != nil, "Best within the smaller budgets: "+series(smaller)+"."))...)
}

// cheapest names the cheapest row that fits, unless that is the choice.
func (s *section) cheapest() string {
	rows := s.where(func(r *measure.Row) bool {
		return r.Standing.Fits && r.Standing.Cost != nil && (r.Standing.Ranked || r.Standing.Quality == nil)
	})
	if len(rows) < 2 {
		return ""
	}
	cost := func(r *measure.Row) float64 { // with a question's share of the ingestion
		return *r.Standing.Cost + r.Ingestion()*float64(r.Episodes)/float64(max(1, r.ProbeTrials()))
	}
	r := slices.MinFunc(rows, func(a, b *measure.Row) int { return cmp.Compare(cost(a), cost(b)) })
	among := when(slices.ContainsFunc(s.Rows, func(r measure.Row) bool { return !r.Standing.Fits }), " that fits")
	if choice := s.chosen(); choice != nil && cost(choice) == cost(r) {
		return s.label(choice.Arm) + " is also the cheapest" + among + "."
	}
	return "Cheapest" + among + ": " + s.described(r) + "."
}

func (s *section) beaten() string {
	rows := s.where(func(r *measure.Row) bool { return r.Standing.BeatenBy != nil })
	return when(rows != nil, "Rule out "+s.names(rows)+": another row does as well for no more.")
}

// changes lists the significant differences of each strategy from itself in the first run.
func (s *section) changes() string {
	var changed []string
	var largest, largestBase *measure.Row // of the changes in quality that are not significant
	for i := range s.Rows {
		r, base := &s.Rows[i], &s.Rows[s.summary.Arms[i].Baseline]
		if r.Change == nil {
			continue
		}
		if d := r.QualityChange(); d != nil && !d.Significant && d.Mean != 0 && (largest == nil || math.Abs(d.Mean) > math.Abs(largest.QualityChange().Mean)) {
			largest, largestBase = r, base
		}
		significant := func(d *stats.Difference) bool { return d != nil && d.Significant }
		parts := join(", ", when(significant(r.QualityChange()), s.changeHead()+" "+qualityChangeCell(r, base).Text),
			when(significant(costChange(r)), "cost "+costChangeCell(r, base).Text))
		changed = append(changed, when(parts != "", s.label(r.Arm)+" ("+parts+")"))
	}
	text := "No strategy differs significantly from itself in " + s.summary.BaselineLabel() + "."
	if changed = nonEmpty(changed); len(changed) > 0 {
		text = "Significant changes from " + s.summary.BaselineLabel() + ": " + few(changed) + "."
	}
	if largest != nil {
		text += fmt.Sprintf(" The largest change that %s cannot settle: %s (%s %s).", display.Plural(largest.Scenarios, s.noun()), s.label(largest.Arm),
			s.changeHead(), qualityChangeCell(largest, largestBase).Text)
	}
	return text
}

// changeHead names what Row.QualityChange measures.
func (s *section) changeHead() string {
	if s.replay() != nil {
		return "all checks"
	}
	return s.wording(s.Rows).head
}
