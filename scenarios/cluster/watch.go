package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"ctxbench/agents/llm/guard"
)

const (
	watchEvery  = 500 * time.Millisecond
	idleWarning = 4 * pollEvery // with no episode in play for this long, there is probably no worker
	cancelWait  = 2*guard.Grace + 2*time.Second
)

// errStillOpen is a workflow that this process failed to end.
var errStillOpen = errors.New("the run's workflow may still be open, and its workers may go on")

func workflowID(pool, run string) string { return pool + "/" + run }

// describe returns the queue of a workflow that is open, or "", and whether a worker is playing one of its episodes.
func (c *connection) describe(ctx context.Context, id string) (queue string, busy bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	described, err := c.temporal.DescribeWorkflow(ctx, id, "")
	if _, gone := errors.AsType[*serviceerror.NotFound](err); gone {
		return "", false, nil
	} else if err != nil {
		return "", false, err
	}
	d := described.RawResponse
	info := d.WorkflowExecutionInfo
	if info.Status != enums.WORKFLOW_EXECUTION_STATUS_RUNNING && info.Status != enums.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW {
		return "", false, nil
	}
	return info.TaskQueue, slices.ContainsFunc(d.PendingActivities, func(a *workflowpb.PendingActivityInfo) bool {
		return a.State != enums.PENDING_ACTIVITY_STATE_SCHEDULED
	}), nil
}

// An openWorkflow is a workflow that this process watches. Closing it leaves the workflow as it is.
type openWorkflow struct {
	*connection
	id   string
	host worker.Worker
}

// attach returns the workflow of a run that was started for a pool of workers, or nil if none is open.
func (c *connection) attach(ctx context.Context, pool, run string) (*openWorkflow, error) {
	id := workflowID(pool, run)
	queue, _, err := c.describe(ctx, id)
	if err != nil || queue == "" {
		return nil, err
	}
	return c.host(id, queue)
}

// Start starts a run's workflow, on a queue of its own.
func (c *connection) Start(ctx context.Context, run string, job workflowInput) (*openWorkflow, error) {
	id := workflowID(c.config.Queue, run)
	options := client.StartWorkflowOptions{ID: id, TaskQueue: id + "/" + rand.Text()[:8], WorkflowExecutionErrorWhenAlreadyStarted: true}
	r, err := c.host(id, options.TaskQueue)
	if err != nil {
		return nil, err
	}
	if _, err := c.temporal.ExecuteWorkflow(context.WithoutCancel(ctx), options, workflowName, job); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (c *connection) host(id, queue string) (*openWorkflow, error) {
	r := &openWorkflow{c, id, c.newWorker(queue, worker.Options{LocalActivityWorkerOnly: true})}
	return r, r.host.Start()
}

// String returns the workflow's id.
func (r *openWorkflow) String() string { return r.id }

// Close stops watching.
func (r *openWorkflow) Close() { r.host.Stop() }

// Wait shows what the workers do until the run ends. It cancels the run when
// ctx ends, or when a worker has failed and no other is left. While no worker
// plays, it calls checkStore, and ends with its error.
func (r *openWorkflow) Wait(ctx context.Context, progress func(done int), checkStore func(context.Context) error) error {
	watching, ended := context.WithCancel(ctx)
	defer ended()
	defer context.AfterFunc(ctx, func() { // said now, since the next signal leaves no time for it
		r.printf("Stopping the workers. After a second Ctrl-C they may go on spending; stop them then with: temporal workflow terminate --address %s --namespace %s --workflow-id %s",
			r.config.Address, r.config.Namespace, r.id)
	})()
	var final runStatus
	result := make(chan error, 1)
	go func() {
		result <- r.result(watching, &final)
		ended()
	}()
	w := watch{openWorkflow: r, progress: progress, checkStore: checkStore, seen: map[string]workerNote{}, active: time.Now()}
	for pause(watching, watchEvery) {
		if err := w.poll(watching); err != nil {
			return errors.Join(err, r.Cancel())
		}
	}
	switch err := <-result; {
	case ctx.Err() != nil:
		return errors.Join(ctx.Err(), r.Cancel())
	case err != nil:
		return errors.Join(fmt.Errorf("the run's workflow did not finish: %w", err), r.Cancel())
	}
	if w.show(final); final.Stop != nil {
		return &runStop{final.Stop.Kind, printable(final.Stop.Text)}
	}
	return nil
}

// result waits for the workflow's end, through any outage of Temporal.
func (r *openWorkflow) result(ctx context.Context, status *runStatus) error {
	for {
		err := r.temporal.GetWorkflow(ctx, r.id, "").Get(ctx, status)
		_, down := errors.AsType[*serviceerror.Unavailable](err)
		_, late := errors.AsType[*serviceerror.DeadlineExceeded](err)
		if !down && !late && !errors.Is(err, context.DeadlineExceeded) || !pause(ctx, pollEvery) {
			return err
		}
	}
}

// Cancel ends the workflow. It gives the workers a few seconds to journal the replies that they wait for.
func (r *openWorkflow) Cancel() error {
	ctx, cancel := context.WithTimeout(context.Background(), cancelWait)
	defer cancel()
	if r.temporal.CancelWorkflow(ctx, r.id, "") == nil {
		_ = r.result(ctx, nil)
	}
	ctx, cancel = context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	err := r.temporal.TerminateWorkflow(ctx, r.id, "", "its workers did not stop in time")
	if _, over := errors.AsType[*serviceerror.NotFound](err); err != nil && !over {
		return fmt.Errorf("%w: %s: %w", errStillOpen, r, err)
	}
	return nil
}

// A watch is the state of one Wait.
type watch struct {
	*openWorkflow
	progress   func(done int)
	checkStore func(context.Context) error
	seen       map[string]workerNote
	done       int
	active     time.Time // when a worker last did something
	warned     bool
}

// poll returns an error if the run cannot continue.
func (w *watch) poll(ctx context.Context) error {
	status, err := w.status(ctx)
	busy := err == nil && w.show(status)
	if !busy {
		var unreachable error
		if _, busy, unreachable = w.describe(ctx, w.id); unreachable != nil && ctx.Err() == nil {
			w.warn("warning: Temporal does not answer, and is tried again: %v", unreachable)
		}
	}
	in := func(state workerState) int {
		return slices.IndexFunc(status.Notes, func(n workerNote) bool { return n.State == state })
	}
	switch {
	case busy:
		w.active, w.warned = time.Now(), false
	case err != nil || time.Since(w.active) < idleWarning:
	case in(failed) >= 0 && in(checking) < 0 && (in(joined) < 0 || time.Since(w.active) > 2*maxRetryWait): // one that joined may have been killed
		n := status.Notes[in(failed)]
		return errors.New(printable(fmt.Sprintf("no worker is left. The worker %s: %s", n.Worker, n.Why)))
	default:
		if err := w.checkStore(ctx); err != nil {
			return err
		}
		w.warn("No worker is polling for this run; one that is playing another run joins when that is over. To add one, with your store and model server: bench worker --temporal %s --namespace %s --task-queue %s --store URL --base-url URL",
			w.config.Address, w.config.Namespace, w.config.Queue)
	}
	return nil
}

func (w *watch) warn(format string, args ...any) {
	if !w.warned {
		w.printf(format, args...)
	}
	w.warned = true
}

func (r *openWorkflow) status(ctx context.Context) (status runStatus, _ error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	answer, err := r.temporal.QueryWorkflow(ctx, r.id, "", statusQuery)
	if err == nil {
		err = answer.Get(&status)
	}
	return status, err
}

// show logs what is new in a status, and reports whether anything was.
func (w *watch) show(status runStatus) (news bool) {
	for _, n := range status.Notes {
		if w.seen[n.Worker] != n {
			w.seen[n.Worker], news = n, true
			w.printf("%s.", printable(strings.TrimRight(fmt.Sprintf("The worker %s %s: %s", n.Worker, n.State, n.Why), ":. ")))
		}
	}
	if status.Done > w.done {
		w.done, news = status.Done, true
		w.progress(w.done)
	}
	return news
}

// printable removes terminal control characters from another machine's text.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
