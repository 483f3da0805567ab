// Package cli holds the commands of argosync, one to a file. A command reads flags, calls another package, and prints
// the answer. What a second front end could want belongs in package operate.
//
// It may import agent, dashboard, operate, argocd, git, kube and the pure packages.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// The exit codes.
const (
	exitOK      = 0
	exitFailure = 1
	exitUsage   = 2
	// exitFinding means that the command worked and found what it was asked to fail on.
	exitFinding     = 3
	exitNeedsPerson = 4
	exitTimeout     = 5
)

// exitError ends a command with a particular exit code. It has no error where the command has printed its outcome.
type exitError struct {
	error
	code int
}

// Main runs the process's command line until it ends or is interrupted, and returns the exit code.
func Main(version string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return Run(ctx, version, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

// Run runs one command line and returns its exit code.
func Run(ctx context.Context, version string, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand(version)
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	parsed := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups())
		parsed = err == nil
		return err
	}

	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	failure := exitError{err, exitFailure}
	if !errors.As(err, &failure) && !parsed {
		failure.code = exitUsage
	}
	if failure.error != nil {
		_, _ = fmt.Fprintf(stderr, "Error: %v\n", err)
	}
	if failure.code == exitUsage {
		_, _ = fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", command.CommandPath())
	}
	return failure.code
}

func newRootCommand(version string) *cobra.Command {
	root := &cobra.Command{
		Use:   "argosync",
		Short: "Scoped rollouts, dependencies, sync timeouts and drift control for Argo CD",
		Long: `Scoped rollouts, dependencies, sync timeouts and drift control for Argo CD.

Exit codes:
  0  success
  1  the command failed
  2  the command line is wrong
  3  the command found what it was asked to fail on
  4  the rollout that it waited for needs a person
  5  the time to wait ran out`,
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(offlineCommands()...)
	root.AddCommand(clusterCommands()...)
	return root
}
