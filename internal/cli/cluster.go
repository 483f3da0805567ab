package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/argosync/terraform-provider-argosync/internal/agent"
	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// clusterCommands work through the Kubernetes API, and need neither Terraform nor its state.
func clusterCommands() []*cobra.Command {
	return []*cobra.Command{
		newAgentCommand(), newStatusCommand(), newDiffCommand(), newApproveCommand(),
		newPauseCommand(), newResumeCommand(), newRollbackCommand(),
	}
}

// requestTimeout bounds the first listing, and then each write.
const requestTimeout = time.Minute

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
	f.kind = choice{allowed: []string{"set", "application"}}
	command.Flags().Var(&f.kind, "kind", "which is meant where both have the name: set or application")
}

// argoFlags add to what the environment says about the Argo CD API.
type argoFlags struct {
	plainText bool
	rootPath  string
}

func (f *argoFlags) addTo(command *cobra.Command) {
	command.Flags().BoolVar(&f.plainText, "argocd-plain-text", false, "speak HTTP without TLS, to an argocd-server that runs with --insecure")
	command.Flags().StringVar(&f.rootPath, "argocd-root-path", "", "path under which Argo CD is served, as in its --rootpath")
}

func (f *argoFlags) config() (argocd.Config, error) {
	config, err := argocd.ConfigFromEnv()
	config.PlainText, config.GRPCWebRootPath = f.plainText, f.rootPath
	return config, err
}

// session is one command's view of the cluster.
type session struct {
	*kube.Cluster
	fleet *cache.Fleet
	kind  string
	// changes is signalled when the fleet has changed.
	changes chan struct{}
}

func (f *clusterFlags) open(ctx context.Context) (*session, error) {
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	cluster, err := kube.Connect(f.Options)
	if err != nil {
		return nil, err
	}
	s := &session{Cluster: cluster, kind: f.kind.value, changes: make(chan struct{}, 1)}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer time.AfterFunc(requestTimeout, func() { giveUp(fmt.Errorf("no answer within %s", requestTimeout)) }).Stop()
	s.fleet, err = cache.Watch(ctx, cluster, func(...observed.Ref) {
		select {
		case s.changes <- struct{}{}:
		default:
		}
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read the cluster: %w. Check that KUBECONFIG points at the one that runs Argo CD, and that you have the role argosync-viewer", err)
	}
	return s, nil
}

// scope is what a command's argument names: a whole target, or one Application of a set.
type scope struct {
	cache.Target
	// named is the Application or the set itself.
	named observed.Ref
}

func (s scope) isWholeTarget() bool { return s.named == s.Ref }

func (s scope) members() []decide.Member {
	if s.isWholeTarget() {
		return s.Members
	}
	return slices.DeleteFunc(slices.Clone(s.Members), func(m decide.Member) bool { return m.Name != s.named.Name })
}

// find resolves "name" or "namespace/name".
func (s *session) find(text string) (scope, error) {
	name := observed.ParseName(text, s.ArgoCDNamespace)
	set, application := observed.Ref{Name: name, IsSet: true}, observed.Ref{Name: name}
	isSet, isApplication := s.kind != "application" && s.fleet.Meta(set) != nil, s.kind != "set" && s.fleet.Meta(application) != nil
	if isSet && isApplication {
		return scope{}, fmt.Errorf("both a set and an Application are named %s: add --kind set or --kind application", name)
	}
	named := application
	if isSet {
		named = set
	}
	target, found := s.fleet.Target(named)
	switch {
	case !found || !isSet && !isApplication:
		return scope{}, fmt.Errorf("there is no %s %s. %s", cmp.Or(s.kind, "set or application"), name, s.suggest(text))
	case target.Meta.Policy == "":
		return scope{}, fmt.Errorf("the agent does not govern %s: none of its rules needs it. Set enforcement = \"agent\" to hand it over", target.Ref)
	}
	return scope{target, named}, nil
}

func (s *session) suggest(text string) string {
	var names []string
	for _, ref := range s.fleet.Governed() {
		target, _ := s.fleet.Target(ref)
		names = append(names, ref.Name.From(s.ArgoCDNamespace))
		for _, member := range target.Members {
			names = append(names, member.Name.From(s.ArgoCDNamespace))
		}
	}
	if closest, found := problem.Closest(text, slices.DeleteFunc(names, func(name string) bool { return name == text })); found {
		return fmt.Sprintf("Did you mean %q?", closest)
	}
	return "Run 'argosync status' for a list, and write namespace/name for one outside " + s.ArgoCDNamespace
}

// stamp names the user as the cluster knows them.
func (s *session) stamp(ctx context.Context) record.Stamp {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stamp := record.Stamp{By: os.Getenv("USER"), At: time.Now().UTC().Truncate(time.Second)}
	if review, err := s.Core.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{}); err == nil {
		stamp.By = review.Status.UserInfo.Username
	}
	return stamp
}

// command stores a command, and drops those for Applications that no longer exist.
func (s *session) command(ctx context.Context, target observed.Ref, edit func(*record.Commands)) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err := s.Store().EditCommands(ctx, target, func(commands *record.Commands) {
		if target != store.Everything {
			commands.Keep(func(name string) bool {
				return s.fleet.Meta(observed.Ref{Name: observed.Name{Namespace: target.Name.Namespace, Name: name}}) != nil
			})
		}
		edit(commands)
	})
	if err != nil {
		return fmt.Errorf("nothing was changed: %w. Commands need the role argosync-operator in namespace %s", err, s.Namespace)
	}
	return nil
}

// agentRuns reports whether any agent holds a Lease that has not run out.
func (s *session) agentRuns(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	leases, err := s.Core.CoordinationV1().Leases(s.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return false, fmt.Errorf("list the agent's Leases: %w", err)
	}
	for _, lease := range leases.Items {
		spec := lease.Spec
		held := spec.HolderIdentity != nil && *spec.HolderIdentity != "" && spec.RenewTime != nil && spec.LeaseDurationSeconds != nil
		if held && strings.HasPrefix(lease.Name, agent.LeaseName) && time.Since(spec.RenewTime.Time) < 2*time.Duration(*spec.LeaseDurationSeconds)*time.Second {
			return true, nil
		}
	}
	return false, nil
}

// confirm reports a stored command, and warns if nobody is there to carry it out.
func (s *session) confirm(command *cobra.Command, lines ...string) error {
	if runs, err := s.agentRuns(command.Context()); err == nil && !runs {
		command.PrintErrf("Warning: no agent runs in namespace %s. The command is stored, and takes effect when one does.\n", s.Namespace)
	}
	_, err := io.WriteString(command.OutOrStdout(), strings.Join(lines, "\n")+"\n")
	return err
}
