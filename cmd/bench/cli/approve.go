package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"ctxbench/scenarios/run"
	"ctxbench/scenarios/run/estimate"

	"github.com/spf13/cobra"
)

// approve lets requests go to a remote server only after their estimate, and with a cap or the user's consent.
func (f *runFlags) approve(cmd *cobra.Command, remotes []run.Remote, forecast func(io.Writer) error) error {
	if len(remotes) == 0 {
		return nil
	}
	stderr := cmd.ErrOrStderr()
	printRemotes(stderr, remotes)
	if err := forecast(stderr); errors.Is(err, estimate.ErrLibrary) {
		fmt.Fprintf(stderr, "There is no estimate: %v.\n", estimate.ErrLibrary)
	} else if err != nil {
		return err
	}
	if f.yes || f.config.Limits.MaxTokens > 0 || f.config.Limits.MaxCost > 0 {
		return nil
	}
	if isTerminal(cmd.InOrStdin()) {
		fmt.Fprint(stderr, "Continue with no cap? [y/N] ")
		answer := make(chan string, 1)
		go func() {
			line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
			answer <- strings.ToLower(strings.TrimSpace(line))
		}()
		select {
		case <-cmd.Context().Done():
		case line := <-answer:
			if line == "y" || line == "yes" {
				return nil
			}
		}
	}
	if remotes[0].Origin == "" {
		return errors.New("nothing was sent: each worker chooses its own server, which may charge, so the run needs --max-cost, --max-tokens or --yes")
	}
	return errors.New("nothing was sent: a run on a remote server needs --max-cost, --max-tokens or --yes")
}

func printRemotes(w io.Writer, remotes []run.Remote) {
	for _, r := range remotes {
		key := "no key"
		if r.KeyEnv != "" {
			key = "the key in " + r.KeyEnv
		}
		if r.Origin != "" {
			fmt.Fprintf(w, "%s is at %s, with %s.\n", r.Label, r.Origin, key)
		}
	}
}
