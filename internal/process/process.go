// Package process starts programs in process groups, so that each can be killed with its descendants.
package process

import (
	"os"
	"os/exec"
	"syscall"
	"time"
)

// A Group is a running program with its descendants.
type Group struct {
	leader *os.Process
	ended  chan struct{}
	err    error
}

// Start starts a command. When it exits, or this process does, what it left running is killed.
func Start(cmd *exec.Cmd) (*Group, error) {
	ownGroup(cmd)
	cmd.WaitDelay = time.Second // a descendant may hold its output open
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g := &Group{leader: cmd.Process, ended: make(chan struct{})}
	unwatch := watch(g.leader)
	go func() {
		g.err = cmd.Wait()
		Signal(g.leader, syscall.SIGKILL)
		unwatch()
		close(g.ended)
	}()
	return g, nil
}

// Wait returns how the program ended, once it has.
func (g *Group) Wait() error {
	<-g.ended
	return g.err
}

// End gives the program some time to exit by itself, kills the group, and returns how the program ended.
func (g *Group) End(grace time.Duration) error {
	select {
	case <-g.ended:
	case <-time.After(grace):
		Signal(g.leader, syscall.SIGKILL)
	}
	return g.Wait()
}

// RepeatedSignal is the time within which signals count as one Ctrl-C, since timeout(1) sends two.
const RepeatedSignal = time.Second
