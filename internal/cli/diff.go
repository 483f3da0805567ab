package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/snapshot"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

type diffOptions struct {
	cluster clusterFlags
	argo    argoFlags
	output  choice
	drift   bool
}

// diffReport is what -o json prints.
type diffReport struct {
	Version     int                    `json:"version"`
	Namespace   string                 `json:"namespace"`
	Application string                 `json:"application"`
	Pending     []policy.PendingChange `json:"pending,omitempty"`
	Objects     []objectDiff           `json:"objects"`
	// Note says why objects or fields are missing.
	Note string `json:"note,omitempty"`
}

func newDiffCommand() *cobra.Command {
	o := diffOptions{output: choiceOf("text", "json")}
	command := &cobra.Command{
		Use:   "diff APP",
		Short: "Show what is pending for an Application, or how it has drifted",
		Long: `Lists the changes that are pending, and the fields that a person's sync would change.
With --drift it shows how the cluster differs from the last deployment. A Secret's values are never shown.
Fields come from the Argo CD API, which ARGOCD_SERVER and ARGOCD_AUTH_TOKEN describe.`,
		Example: `  argosync diff web-prod
  argosync diff web-prod --drift -o json`,
		Args: cobra.ExactArgs(1),
		RunE: o.run,
	}
	o.cluster.addTo(command)
	o.argo.addTo(command)
	o.cluster.kind.value = "application"
	command.Flags().BoolVar(&o.drift, "drift", false, "show drift in place of pending changes")
	command.Flags().VarP(&o.output, "output", "o", "text or json")
	return command
}

func (o *diffOptions) run(command *cobra.Command, args []string) error {
	s, err := o.cluster.open(command.Context())
	if err != nil {
		return err
	}
	named, err := s.find(args[0])
	if err != nil {
		return err
	}
	members := named.members()
	if len(members) == 0 {
		return fmt.Errorf("%s is left over from an earlier set of the same name: delete it, or wait for the set to adopt it", named.named)
	}
	current, reported := policy.ParseStatus(members[0].StatusText)
	if !reported || current.Policy != named.PolicyDigest {
		return fmt.Errorf("the agent has not reported on %s: check with 'argosync status' that it runs", named.named)
	}
	if o.drift && (named.Policy == nil || named.Policy.Drift == nil) {
		return fmt.Errorf("the agent does not look for drift in %s: add a drift policy to its rules", named.Ref)
	}
	report := o.compare(command.Context(), s, members[0], current, named.Policy)
	if o.output.value == "json" {
		return printJSON(command.OutOrStdout(), report)
	}
	_, err = io.WriteString(command.OutOrStdout(), report.text(o.drift))
	return err
}

func (o *diffOptions) compare(ctx context.Context, s *session, member decide.Member, current policy.Status, rules *policy.Policy) diffReport {
	report := diffReport{Version: reportVersion, Namespace: member.Name.Namespace, Application: member.Name.Name, Objects: []objectDiff{}}
	if !o.drift {
		report.Pending = current.Pending
	} else if current.DriftUnchecked {
		report.Note = "The agent cannot check for drift at present, so there may be more: see 'argosync status'."
	}
	if o.drift && len(current.Drift) == 0 || !o.drift && len(current.Pending) == 0 {
		return report
	}
	resources, err := o.managedResources(ctx, member)
	if o.drift {
		var found []snapshot.Drifted
		if err == nil {
			found, err = inspect(ctx, s, member, rules.Drift, resources)
		}
		report.Objects = driftDiffs(current.Drift, found)
	} else if err == nil {
		for resource := range resources {
			if diff, differs := pendingDiff(resource); differs {
				report.Objects = append(report.Objects, diff)
			}
		}
	}
	if err != nil {
		report.Note = "Fields are not shown: " + err.Error()
	}
	return report
}

// inspect compares the live objects with the snapshot as the agent does, which gives the values that a status leaves out.
func inspect(ctx context.Context, s *session, member decide.Member, drift *rule.DriftPolicy, resources iter.Seq[manifest.Resource]) ([]snapshot.Drifted, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	stored, err := s.Store().LoadSnapshot(ctx, member.Name)
	if err != nil {
		return nil, err
	}
	_, report := snapshot.Inspect(stored.Snapshot, snapshot.Deployment{Key: member.Record.Deployment, Drift: drift}, resources)
	return report.Drifted, nil
}

func driftDiffs(reported []policy.DriftedObject, found []snapshot.Drifted) []objectDiff {
	var diffs []objectDiff
	for _, drifted := range reported {
		diff := objectDiff{Object: drifted.Object, Change: objectChanged, Message: drifted.Message}
		i := slices.IndexFunc(found, func(d snapshot.Drifted) bool { return d.Object == drifted.Object })
		if drifted.Deleted || i >= 0 && found[i].Version == "" {
			diff.Change = objectRemoved
		} else if i >= 0 {
			diff.Fields = found[i].Fields
		}
		diffs = append(diffs, diff)
	}
	return diffs
}

func (o *diffOptions) managedResources(ctx context.Context, member decide.Member) (iter.Seq[manifest.Resource], error) {
	config, err := o.argo.config()
	if err != nil {
		return nil, err
	}
	if !config.Configured() {
		return nil, errors.New("set ARGOCD_SERVER and ARGOCD_AUTH_TOKEN")
	}
	client := argocd.New(config)
	defer client.Close()
	return client.ManagedResources(ctx, member.Name.Namespace, member.Name.Name)
}

func (r diffReport) text(drift bool) string {
	var lines []string
	switch {
	case drift && len(r.Objects) == 0:
		lines = append(lines, r.Application+" has no known drift.")
	case drift:
		lines = append(lines, r.Application+" differs from its last deployment (deployed -> live):")
	case len(r.Pending) == 0:
		lines = append(lines, r.Application+" has nothing pending.")
	default:
		lines = append(lines, r.Application+" has pending:")
		for _, change := range r.Pending {
			gate := "automatic"
			if change.Held {
				gate = "held"
			}
			lines = append(lines, fmt.Sprintf("  %-9s  %s", gate, change.Summary))
		}
		if len(r.Objects) > 0 {
			lines = append(lines, "", "A sync in Argo CD would make these changes:")
		}
	}
	for _, object := range r.Objects {
		lines = append(lines, object.lines()...)
	}
	if r.Note != "" {
		lines = append(lines, "", r.Note)
	}
	for i := range lines {
		lines[i] = printable(lines[i])
	}
	return strings.Join(lines, "\n") + "\n"
}
