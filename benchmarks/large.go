package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// shortTurns are the flags of benchmarks/talk for about 60 tokens a turn.
var shortTurns = []string{"-user=80", "-reply=80"}

// talk returns a file that benchmarks/talk wrote. It is a program of its own, so that this one stays small.
func (h *harness) talk(flags ...string) (string, error) {
	program, err := h.build("ctxbench/benchmarks/talk")
	if err != nil {
		return "", err
	}
	file, err := os.Create(h.path("talk.json"))
	if err != nil {
		return "", err
	}
	defer file.Close()
	cmd := exec.Command(program, flags...)
	cmd.Stdout, cmd.Stderr = file, os.Stderr
	return file.Name(), cmd.Run()
}

// shortTalk is talk for so many short turns.
func (h *harness) shortTalk(turns int, flags ...string) (string, error) {
	return h.talk(slices.Concat(shortTurns, flags, []string{fmt.Sprint("-turns=", turns)})...)
}

// A mockRun is a bench run that is killed at a time limit.
type mockRun struct {
	harness *harness
	limit   time.Duration
	args    []string

	folderMB, journalMB float64 // of the last run
}

func (h *harness) mockRun(limit time.Duration, args ...string) *mockRun {
	return &mockRun{harness: h, limit: limit, args: args}
}

func (r *mockRun) job() (usage, error) {
	out := r.harness.path("run")
	defer os.RemoveAll(out)
	u, err := runWithin(r.limit, exec.Command(r.harness.bench, append([]string{"run", "--out", out}, r.args...)...))
	if err != nil {
		return u, err
	}
	if r.folderMB, err = folderMB(out); err != nil {
		return u, err
	}
	r.journalMB, err = folderMB(filepath.Join(out, "journal"))
	return u, err
}

// demonstration measures bench run with no arguments.
func demonstration(h *harness) ([]figure, error) {
	r := h.mockRun(time.Minute)
	u, err := h.medians(r.job)
	return []figure{
		{"The demonstration, with its report", u[0].String(), "at most 4 s", u[0].wall <= 4*time.Second},
		{"Its run folder", fmt.Sprintf("%.1f MB", r.folderMB), "at most 15 MB", r.folderMB <= 15},
	}, err
}

// trialGrowth measures the memory of a run with its report, for ten times the trials.
func trialGrowth(h *harness) ([]figure, error) {
	file, err := h.shortTalk(2000, "-probes=3")
	if err != nil {
		return nil, err
	}
	trials := func(n string) *mockRun { return h.mockRun(time.Minute, file, "-s=archive-recall", "--trials="+n) }
	u, err := h.medians(trials("4").job, trials("40").job)
	return []figure{ratioFigure("Peak memory, 4 to 40 trials of 2,000 turns", [2]float64{u[0].peakMB, u[1].peakMB}, "MB", 2)}, err
}

// bigResult measures the CPU for twice the size of one tool result.
func bigResult(h *harness) ([]figure, error) {
	const linear = 2.4 // the margin of maxGrowth
	var jobs []func() (usage, error)
	for _, size := range []int{1, 2e6, 4e6} {
		file, err := h.shortTalk(100, "-probes=3", fmt.Sprint("-result=", size))
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, h.mockRun(time.Minute, file, "-s=rag", "--no-report").job)
	}
	u, err := h.medians(jobs...)
	cpu := [2]float64{(u[1].cpu - u[0].cpu).Seconds(), (u[2].cpu - u[0].cpu).Seconds()}
	return []figure{ratioFigure("CPU, one tool result of 2 to 4 MB, `rag`", cpu, "s", linear)}, err
}

// search returns the measurement of a strategy that searches its history at each turn.
func search(strategy string) measurement {
	return func(h *harness) ([]figure, error) {
		file, err := h.shortTalk(20_000)
		if err != nil {
			return nil, err
		}
		u, err := h.medians(h.mockRun(2*time.Minute, file, "-s="+strategy, "--no-report").job)
		return []figure{{"`" + strategy + "` at 20,000 turns", u[0].String(), "at most 10 s", u[0].wall <= 10*time.Second}}, err
	}
}

// memoGrowth measures the journal of a strategy whose memo grows, for ten times the turns.
func memoGrowth(h *harness) ([]figure, error) {
	program, err := h.build("ctxbench/benchmarks/memo")
	if err != nil {
		return nil, err
	}
	var runs []*mockRun
	for _, turns := range []int{200, 2000} {
		file, err := h.shortTalk(turns, "-probes=2")
		if err != nil {
			return nil, err
		}
		runs = append(runs, h.mockRun(time.Minute, file, "-s="+program, "--no-report"))
	}
	_, err = h.medians(runs[0].job, runs[1].job)
	sizes := [2]float64{runs[0].journalMB, runs[1].journalMB}
	return []figure{ratioFigure("Journal, 200 to 2,000 turns with a growing memo", sizes, "MB", maxGrowth)}, err
}

// longConversation measures pager on the conversation that benchmarks/talk writes by default.
func longConversation(h *harness) ([]figure, error) {
	file, err := h.talk()
	if err != nil {
		return nil, err
	}
	u, err := h.medians(h.mockRun(90*time.Second, file, "-s=pager", "--no-report").job)
	met := u[0].wall <= time.Minute && u[0].peakMB <= 2000
	return []figure{{"`pager` on a conversation of 10 million tokens", u[0].String(), "at most 60 s and 2,000 MB", met}}, err
}
