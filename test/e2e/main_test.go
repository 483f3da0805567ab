package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/cli"
)

// TestMain doubles as the CLI when it is run under that name, so that -race covers the agent too.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "argosync" {
		os.Exit(cli.Main("test"))
	}
	sandboxtest.MainWith(m, sandbox.Options{}.WithQuickRollingSync())
}

// world is a sandbox with the CLI installed.
type world struct {
	*sandboxtest.Sandbox
	program string
	// agent is the one that governs a stack unless the stack has its own.
	agent *sandbox.Agent
}

// ownShardLabel takes a target away from the shared agent.
const ownShardLabel = "shard"

var shared struct {
	sync.Mutex
	world *world
}

// sharedWorld has one agent for all the tests that leave it alone.
func sharedWorld(t *testing.T) *world {
	t.Helper()
	s := sandboxtest.Shared(t)
	shared.Lock()
	defer shared.Unlock()
	if shared.world == nil {
		w := newWorld(t, s)
		w.setMetricsURL(t, s.ChartURL()) // Plan wants the name before a test has a Prometheus for it.
		w.agent = w.runAgent(t, "--shard=shared", "--selector=!"+ownShardLabel, "--endpoints="+w.endpointsFile())
		shared.world = w
	}
	t.Cleanup(func() {
		if err := shared.world.agent.Err(); err != nil {
			t.Error(err)
		}
	})
	return shared.world
}

func newWorld(t *testing.T, s *sandboxtest.Sandbox) *world {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	dir, err := os.MkdirTemp(s.Dir(), "cli") //nolint:usetesting // It outlives the test that happens to make it.
	must(t, err)
	w := &world{Sandbox: s, program: filepath.Join(dir, "argosync")}
	must(t, os.Symlink(self, w.program))
	return w
}

func (w *world) endpointsFile() string {
	return filepath.Join(filepath.Dir(w.program), "endpoints.yaml")
}

// setMetricsURL points the shared agent's one endpoint somewhere.
func (w *world) setMetricsURL(t *testing.T, url string) {
	t.Helper()
	next := w.endpointsFile() + ".next"
	must(t, os.WriteFile(next, fmt.Appendf(nil, "metrics: {url: %q}\n", url), 0o600))
	must(t, os.Rename(next, w.endpointsFile()))
}

func (w *world) runAgent(t *testing.T, flags ...string) *sandbox.Agent {
	t.Helper()
	agent, err := w.StartAgent(t.Context(), w.program, append([]string{"--listen=127.0.0.1:0", "--log-level=debug"}, flags...)...)
	must(t, err)
	return agent
}

// startAgent runs an agent until the test ends, and fails the test if it has crashed by then.
func (w *world) startAgent(t *testing.T, flags ...string) *sandbox.Agent {
	t.Helper()
	agent := w.runAgent(t, flags...)
	t.Cleanup(func() {
		if err := agent.Err(); err != nil && !strings.Contains(err.Error(), "signal: killed") {
			t.Error(err)
		}
		agent.Kill()
	})
	return agent
}

// result is what a command has printed.
type result struct {
	stdout, stderr string
	code           int
}

func (w *world) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, w.program, args...)
	cmd.Env = w.Env()
	return cmd
}

func (w *world) try(t *testing.T, args ...string) result {
	t.Helper()
	return run(t, w.command(t.Context(), args...))
}

func run(t *testing.T, cmd *exec.Cmd) result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err, exit := cmd.Run(), new(exec.ExitError); err != nil && !errors.As(err, &exit) {
		t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// argosync runs a command that must succeed, and returns its output.
func (w *world) argosync(t *testing.T, args ...string) string {
	t.Helper()
	r := w.try(t, args...)
	if r.code != 0 {
		t.Fatalf("argosync %s exits with %d:\n%s%s", strings.Join(args, " "), r.code, r.stdout, r.stderr)
	}
	return r.stdout
}

// awaitMetric waits for a line that has all the parts.
func awaitMetric(t *testing.T, agent *sandbox.Agent, parts ...string) {
	t.Helper()
	sandboxtest.Eventually(t, func() error {
		text, err := agent.Get(t.Context(), "/metrics")
		for line := range strings.Lines(text) {
			if containsAll(line, parts...) == nil {
				return nil
			}
		}
		return errors.Join(fmt.Errorf("no metric has %q", parts), err)
	})
}

func containsAll(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("%q is missing from:\n%s", part, text)
		}
	}
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
