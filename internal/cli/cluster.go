package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/git"
	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/operate"
)

// clusterCommands work through the Kubernetes API, and need neither Terraform nor its state.
func clusterCommands() []*cobra.Command {
	return []*cobra.Command{
		newAgentCommand(), newStatusCommand(), newDiffCommand(), newApproveCommand(),
		newPauseCommand(), newResumeCommand(), newRetryCommand(), newRollbackCommand(),
		newReleaseCommand(), newSkipCommand(), newUnskipCommand(), newHistoryCommand(), newWaitCommand(), newDashboardCommand(), newDoctorCommand(),
	}
}

type clusterFlags struct {
	kube.Options
	kind choice
}

func (f *clusterFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.Kubeconfig, "kubeconfig", "", "kubeconfig file (default $KUBECONFIG, ~/.kube/config, or the Pod's account)")
	flags.StringVar(&f.Context, "context", "", "kubeconfig context")
	flags.StringVarP(&f.Namespace, "namespace", "n", "argosync", "namespace of the agent and its records")
	flags.StringVar(&f.ArgoCDNamespace, "argocd-namespace", "argocd", "namespace of Argo CD")
	flags.StringSliceVar(&f.Watched, "watch-namespace", nil, "look only at Applications and sets in these namespaces (default all)")
}

// addKindTo is for a command whose argument may name either kind.
func (f *clusterFlags) addKindTo(command *cobra.Command) {
	f.kind = choice{allowed: []string{string(operate.Set), string(operate.Application)}}
	command.Flags().Var(&f.kind, "kind", "which is meant where both have the name: set or application")
}

// argoFlags add to what the environment says about the Argo CD API.
type argoFlags struct {
	plainText  bool
	rootPath   string
	serverName string
}

func (f *argoFlags) addTo(command *cobra.Command) {
	command.Flags().BoolVar(&f.plainText, "argocd-plain-text", false, "speak HTTP without TLS, to an argocd-server that runs with --insecure")
	command.Flags().StringVar(&f.rootPath, "argocd-root-path", "", "path under which Argo CD is served, as in its --rootpath")
	command.Flags().StringVar(&f.serverName, "argocd-server-name", "", "name to expect in Argo CD's certificate, if that does not have the host of ARGOCD_SERVER")
}

func (f *argoFlags) config() (argocd.Config, error) {
	config, err := argocd.ConfigFromEnv()
	config.PlainText, config.GRPCWebRootPath, config.ServerName = f.plainText, f.rootPath, f.serverName
	return config, err
}

func (f *argoFlags) client() (*argocd.Client, error) {
	config, err := f.config()
	if err != nil {
		return nil, err
	}
	if !config.Configured() || !config.HasAccount() {
		return nil, errors.New("set ARGOCD_SERVER and ARGOCD_AUTH_TOKEN")
	}
	if err := config.CheckAddress(); err != nil {
		return nil, err
	}
	return argocd.New(config), nil
}

// gitFlags are for a command that may read a repository.
type gitFlags struct{ credentials string }

func (f *gitFlags) addTo(command *cobra.Command) {
	command.Flags().StringVar(&f.credentials, "git-credentials", "", "folder with read-only Git credentials, as for the agent")
}

func (f *gitFlags) open(ctx context.Context) (git.Reader, error) {
	if err := git.CheckCredentials(f.credentials); err != nil {
		return git.Reader{}, exitError{fmt.Errorf("--git-credentials: %w", err), exitUsage}
	}
	return git.NewCache(git.Options{CredentialsDir: f.credentials, Limit: git.DefaultLimit}).Reader(ctx), nil
}

func (f *clusterFlags) open(ctx context.Context) (*operate.Session, error) {
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	cluster, err := kube.Connect(f.Options)
	if err != nil {
		return nil, err
	}
	return operate.Open(ctx, cluster)
}

// openAt also finds the set or the Application that an argument names.
func (f *clusterFlags) openAt(ctx context.Context, name string) (*operate.Session, operate.Scope, error) {
	s, err := f.open(ctx)
	if err != nil {
		return nil, operate.Scope{}, err
	}
	scope, err := s.Find(name, operate.Kind(f.kind.value))
	return s, scope, err
}

// scopes returns what the argument names or, without one, every governed target.
func (f *clusterFlags) scopes(s *operate.Session, args []string) ([]operate.Scope, error) {
	if len(args) == 0 {
		return s.All(), nil
	}
	scope, err := s.Find(args[0], operate.Kind(f.kind.value))
	return []operate.Scope{scope}, err
}

// confirm reports a stored command, and warns if nobody is there to carry it out. The scope is nil for everything.
func (f *clusterFlags) confirm(command *cobra.Command, s *operate.Session, scope *operate.Scope, lines ...string) error {
	if runs, err := s.AgentRuns(command.Context(), scope); err != nil {
		command.PrintErrf("Warning: the command is stored, but it is not known whether an agent runs to carry it out: %v\n", err)
	} else if !runs {
		command.PrintErrf("Warning: no agent runs for this in namespace %s. The command is stored, and takes effect when one does.\n", f.Namespace)
	}
	return printLines(command.OutOrStdout(), lines)
}
