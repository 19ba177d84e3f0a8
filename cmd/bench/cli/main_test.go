//go:build unix

package cli_test

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"ctxbench/cmd/bench/cli"
)

// TestMain lets the test binary stand in for bench, where a test needs a process.
func TestMain(m *testing.M) {
	if os.Getenv("BE_BENCH") == "" {
		os.Setenv("NO_PROXY", "*")
		os.Unsetenv("OPENAI_API_KEY")
		os.Exit(runWithOwnCache(m))
	}
	if limit, err := strconv.ParseUint(os.Getenv("LARGEST_FILE"), 10, 64); err == nil {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: limit, Max: limit}); err != nil {
			panic(err)
		}
	}
	cli.Exit()
}

// runWithOwnCache keeps the tests' search indexes out of the user's cache.
func runWithOwnCache(m *testing.M) int {
	cache, err := os.MkdirTemp("", "bench-cache-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	os.Setenv("XDG_CACHE_HOME", cache)
	return m.Run()
}

type process struct {
	*exec.Cmd
	stdout, stderr strings.Builder
}

func start(t *testing.T, env string, args ...string) *process {
	t.Helper()
	p := &process{Cmd: exec.CommandContext(t.Context(), os.Args[0], args...)}
	p.Env, p.Stdout, p.Stderr = append(os.Environ(), "BE_BENCH=1", env), &p.stdout, &p.stderr
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *process) wait() outcome {
	_ = p.Wait()
	return outcome{p.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String()}
}
