// Command bench measures argosync against baselines from the same run, and prints a Markdown table.
// Run it from the root of the repository, after `make build`. Arguments pick parts: size, pure, ledger, terraform, plan, rollout, fleet, removals, dashboard, drift, git.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
)

const (
	cliPath      = "bin/argosync"
	providerPath = "bin/terraform-provider-argosync"
	// repeats is how many runs a median is taken of.
	repeats = 3
)

type part struct {
	name    string
	measure func(context.Context) error
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, wanted []string) error {
	parts := []part{
		{"size", measureSize},
		{"pure", measurePure},
		{"ledger", measureLedger},
		{"terraform", measureTerraform},
		{"plan", measurePlans},
		{"rollout", measureRollouts},
		{"fleet", measureFleet},
		{"removals", measureRemovals},
		{"dashboard", measureDashboard},
		{"drift", measureDrift},
		{"git", measureGit},
	}
	for _, name := range wanted {
		if !slices.ContainsFunc(parts, func(p part) bool { return p.name == name }) {
			return fmt.Errorf("there is no part %q: choose from size, pure, ledger, terraform, plan, rollout, fleet, removals, dashboard, drift and git", name)
		}
	}
	fmt.Printf("%d cores, %s/%s, Argo CD %s\n\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, sandbox.Options{}.Release())
	fmt.Print("| Work | Measured | Baseline | Goal | Met |\n| --- | --- | --- | --- | --- |\n")
	for _, p := range parts {
		if len(wanted) == 0 || slices.Contains(wanted, p.name) {
			if err := p.measure(ctx); err != nil {
				return fmt.Errorf("%s: %w", p.name, err)
			}
		}
	}
	return nil
}

// row is a line of the table. One without a goal is there for comparison.
type row struct {
	work, measured, baseline, goal string
	met                            bool
}

func (r row) print() {
	verdict := map[bool]string{true: "yes", false: "**no**"}[r.met]
	if r.goal == "" {
		verdict = ""
	}
	fmt.Printf("| %s | %s | %s | %s | %s |\n", r.work, r.measured, r.baseline, r.goal, verdict)
}

func median[T time.Duration | float64](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.1f s", d.Seconds()) }

func thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}

func withSandbox(ctx context.Context, options sandbox.Options, use func(*sandbox.Sandbox) error) error {
	s, err := sandbox.Start(ctx, options)
	if err != nil {
		return err
	}
	return errors.Join(use(s), s.Stop())
}

// await polls until check returns nil, and otherwise reports its last error.
func await(ctx context.Context, interval time.Duration, check func() error) error {
	var last error
	if err := wait.PollUntilContextTimeout(ctx, interval, 15*time.Minute, true, func(context.Context) (bool, error) {
		last = check()
		return last == nil, nil
	}); err != nil {
		return errors.Join(err, last)
	}
	return nil
}
