package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"ctxbench/internal/process"
)

const grace = 3 * time.Second // for a command to end after Ctrl-C

// Run runs a command to its end, and then ends the processes that it left. They also end if this process is killed.
// When ctx ends they are interrupted, and killed a little later or at a second Ctrl-C. The exit status is
// nil if the command did not start or was interrupted. Any but 0 comes with an error.
func Run(ctx context.Context, args, env []string, stdin io.Reader, output io.Writer) (status *int, err error) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)

	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = env, output, output
	// A pipe, since a process outside the terminal's group would be stopped on reading from it.
	input, err := cmd.StdinPipe()
	var group *process.Group
	if err == nil {
		group, err = process.Start(cmd)
	}
	if err != nil {
		return nil, fmt.Errorf("the command did not start: %w", err)
	}
	go func() {
		_, _ = io.Copy(input, stdin)
		_ = input.Close()
	}()
	ended := make(chan error, 1)
	go func() { ended <- group.Wait() }()

	select {
	case err := <-ended:
		if status = new(exitStatus(cmd.ProcessState)); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
			return status, fmt.Errorf("the command failed: %w", err)
		}
		return status, nil
	case <-signals:
	case <-ctx.Done():
	}
	process.Signal(cmd.Process, syscall.SIGINT)
	first, deadline := time.Now(), time.After(grace)
	for {
		select {
		case <-ended:
			return nil, errors.New("interrupted")
		case <-signals:
			if time.Since(first) > process.RepeatedSignal {
				process.Signal(cmd.Process, syscall.SIGKILL)
			}
		case <-deadline:
			process.Signal(cmd.Process, syscall.SIGKILL)
		}
	}
}

// exitStatus is as a shell gives it: 128 and the signal's number, if a signal ended the process.
func exitStatus(s *os.ProcessState) int {
	if wait, ok := s.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return 128 + int(wait.Signal())
	}
	return s.ExitCode()
}
