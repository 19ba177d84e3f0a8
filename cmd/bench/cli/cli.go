// Package cli owns the bench command: it turns flags and the config file into the typed
// settings of scenarios/run, scenarios/cluster and reports, and prints the results.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ctxbench/internal/display"
	"ctxbench/internal/process"
	"ctxbench/internal/secret"
	"ctxbench/internal/suggest"
)

// The exit statuses.
const (
	exitUsage       = 2
	exitIncomplete  = 3
	exitInterrupted = 130
)

// An exit is an error with a status other than that of bad usage or input.
type exit struct {
	status int
	error
}

// heapFloor is never touched. The collector runs whenever the heap has doubled, so it lets that much more garbage build up in a small heap.
var heapFloor []byte //nolint:unused // it only has to be alive

// Exit runs the command with this process's arguments and streams, and exits with its status.
func Exit() {
	heapFloor = make([]byte, 32<<20)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C ends the process at once.
	context.AfterFunc(ctx, func() { time.AfterFunc(process.RepeatedSignal, stop) })
	os.Exit(Main(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// Main runs the command and returns its exit status. Results go to stdout;
// progress and errors go to stderr.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := rootCommand()
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean the process's own
	root.SetIn(stdin)
	stdout, stderr = &display.Writer{Raw: stdout}, &display.Writer{Raw: stderr} // names and errors may hold anything
	root.SetOut(stdout)
	root.SetErr(stderr)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(stderr, "bench:", secret.Mask(strings.TrimSpace(err.Error()))) // it may quote a log
	if ctx.Err() != nil {
		return exitInterrupted
	}
	if e, ok := errors.AsType[exit](err); ok {
		return e.status
	}
	return exitUsage
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "bench",
		Short:         "Compare ways of managing an LLM's context: what each keeps, and at what cost",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		runCommand(), tuneCommand(), resumeCommand(), recordCommand(), serveCommand(), regradeCommand(), teachCommand(), workerCommand(),
		reportCommand(), explainCommand(), gateCommand(), exportCommand(),
		validateCommand(), listCommand(), datasetsCommand(), initCommand(), versionCommand(),
	)
	addCompletions(root)
	groupFlags(root)
	root.SetFlagErrorFunc(flagError)
	return root
}

// raw returns a command's stream without its filter, for data and for what controls the terminal on purpose.
func raw(stream io.Writer) io.Writer {
	if w, ok := stream.(*display.Writer); ok {
		return w.Raw
	}
	return stream
}

// addNoMask adds the flag of every command that shows or exports a journal's text.
func addNoMask(flags *pflag.FlagSet, noMask *bool) {
	flags.BoolVar(noMask, "no-mask", false, "keep what looks like a credential, in place of "+secret.Redacted)
}

func flagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if near := suggest.Nearest(unknown.GetSpecifiedName(), flagNames(cmd.Flags())); near != "" && unknown.GetSpecifiedShortnames() == "" {
			return fmt.Errorf("%w; did you mean --%s?", err, near)
		}
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	}
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return fmt.Errorf("--%s: %w", bad.GetFlag().Name, bad.Unwrap())
	}
	return err
}

func flagNames(flags *pflag.FlagSet) []string {
	var names []string
	flags.VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	return names
}
