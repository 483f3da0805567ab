package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/klog/v2"

	"github.com/argosync/terraform-provider-argosync/internal/agent"
	"github.com/argosync/terraform-provider-argosync/internal/endpoint"
	"github.com/argosync/terraform-provider-argosync/internal/git"
	"github.com/argosync/terraform-provider-argosync/internal/kube"
)

// gcPercent trades some CPU for memory. Most of the agent's heap is its cache, and Go's default reserves as much again.
const gcPercent = 30

// ballast is heap that is never touched, and so takes no memory. Without it, a small agent spends 40% of its CPU on collecting.
const ballast = 32 << 20

const maxGitCacheMiB = 1 << 20

type agentOptions struct {
	agent.Options
	cluster             clusterFlags
	argo                argoFlags
	selector            string
	gitCacheMiB         int
	logFormat, logLevel choice
}

func newAgentCommand() *cobra.Command {
	o := agentOptions{logFormat: choiceOf("text", "json"), logLevel: choiceOf("info", "debug", "warn", "error")}
	command := &cobra.Command{
		Use:   "agent",
		Short: "Enforce the rules that Argo CD cannot",
		Long: `Runs the controller that starts, ends and repairs syncs for every set and Application with a policy.
It writes through Kubernetes, and reads renders, diffs and health from the Argo CD API that
ARGOCD_SERVER, ARGOCD_AUTH_TOKEN and ARGOCD_INSECURE describe. Replicas elect one leader.`,
		Example: `  argosync agent
  argosync agent --listen :8080 --log-format json
  argosync agent --shard payments --selector team=payments`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return o.run(command) },
	}
	o.cluster.addTo(command)
	o.argo.addTo(command)
	flags := command.Flags()
	flags.StringVar(&o.CredentialsDir, "argocd-credentials", "", "folder with the files token (or username and password) and ca.crt; a replaced one is picked up")
	flags.IntVar(&o.Streams, "argocd-streams", agent.DefaultStreams, "how many Applications with a pending change are watched for edits by a stream; the rest are polled in turn")
	flags.StringVar(&o.Git.CredentialsDir, "git-credentials", "", "folder with read-only Git credentials, each a folder with the keys of a repo-creds Secret")
	flags.IntVar(&o.gitCacheMiB, "git-cache-mib", git.DefaultLimit>>20, "memory for fetched commits, and so the size of the largest repository")
	flags.StringVar(&o.EndpointsFile, "endpoints", "", "YAML file of the addresses that checks may read, as NAME: {url, ...} with any credentials and headers; it need not exist, and an edit is picked up")
	flags.StringVarP(&o.selector, "selector", "l", "", "govern only the sets and standalone Applications with these labels")
	flags.StringVar(&o.Shard, "shard", "", "name of this shard, which gets a Lease of its own")
	flags.DurationVar(&o.LeaseDuration, "lease-duration", agent.DefaultLeaseDuration, "how long a standby waits for a leader that has died")
	flags.DurationVar(&o.cluster.Timeout, "request-timeout", kube.DefaultTimeout, "the longest wait for Argo CD, Kubernetes, Git or an endpoint before asking again")
	flags.StringVar(&o.Listen, "listen", "", "address for /metrics, /healthz and /readyz (default none)")
	flags.Var(&o.logFormat, "log-format", "text or json")
	flags.Var(&o.logLevel, "log-level", "debug, info, warn or error")
	return command
}

func (o agentOptions) run(command *cobra.Command) error {
	var err error
	if o.Selector, err = labels.Parse(o.selector); err != nil {
		return exitError{fmt.Errorf("--selector %q: %w. Write one such as team=payments", o.selector, err), exitUsage}
	}
	switch {
	case o.Streams < 0:
		return exitError{fmt.Errorf("--argocd-streams %d is negative: write 0 to only poll", o.Streams), exitUsage}
	case o.gitCacheMiB < 1 || o.gitCacheMiB > maxGitCacheMiB:
		return exitError{fmt.Errorf("--git-cache-mib %d is out of range: write 1 to %d", o.gitCacheMiB, maxGitCacheMiB), exitUsage}
	case o.Shard != "" && len(validation.IsDNS1123Label(o.Shard)) > 0:
		return exitError{fmt.Errorf("--shard %q cannot be part of a Lease's name: use lower-case letters, digits and '-'", o.Shard), exitUsage}
	case o.Shard == "" && o.selector != "":
		return exitError{errors.New("--selector needs --shard, or agents with different selectors would take turns at one Lease"), exitUsage}
	case o.cluster.Timeout < time.Second || o.cluster.Timeout > kube.DefaultTimeout:
		return exitError{fmt.Errorf("--request-timeout %s is out of range: write 1s to %s", o.cluster.Timeout, kube.DefaultTimeout), exitUsage}
	case o.LeaseDuration < 2*time.Second:
		return exitError{fmt.Errorf("--lease-duration %s is too short: use 2s or more", o.LeaseDuration), exitUsage}
	}

	o.Git.Limit = o.gitCacheMiB << 20
	if err := git.CheckCredentials(o.Git.CredentialsDir); err != nil {
		return exitError{fmt.Errorf("--git-credentials: %w", err), exitUsage}
	}

	if _, err := endpoint.NewFile(o.EndpointsFile).Names(); err != nil {
		return exitError{fmt.Errorf("--endpoints: %w", err), exitUsage}
	}

	var level slog.Level
	if err := level.UnmarshalText([]byte(o.logLevel.value)); err != nil {
		return err
	}
	o.Log = slog.New(slog.NewTextHandler(command.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
	if o.logFormat.value == "json" {
		o.Log = slog.New(slog.NewJSONHandler(command.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
	}
	klog.SetSlogLogger(o.Log)
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
		defer runtime.KeepAlive(make([]byte, ballast))
	}

	if o.ArgoCD, err = o.argo.config(); err != nil {
		return err
	}
	if o.Cluster, err = kube.Connect(o.cluster.Options); err != nil {
		return err
	}
	o.Version = command.Root().Version
	return agent.Run(command.Context(), o.Options)
}
