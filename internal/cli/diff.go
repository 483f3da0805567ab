package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/decide"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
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
	status, reported := policy.ParseStatus(members[0].Mirror)
	if !reported || status.Policy != named.PolicyDigest {
		return fmt.Errorf("the agent has not reported on %s: check with 'argosync status' that it runs", named.named)
	}
	if o.drift && (named.Policy == nil || named.Policy.Drift == nil) {
		return fmt.Errorf("the agent does not look for drift in %s: add a drift policy to its rules", named.Ref)
	}
	report := o.compare(command.Context(), members[0], status)
	if o.output.value == "json" {
		return printJSON(command.OutOrStdout(), report)
	}
	_, err = io.WriteString(command.OutOrStdout(), report.text(o.drift))
	return err
}

func (o *diffOptions) compare(ctx context.Context, member decide.Member, status policy.Status) diffReport {
	report := diffReport{Version: reportVersion, Namespace: member.Name.Namespace, Application: member.Name.Name, Objects: []objectDiff{}}
	if !o.drift {
		report.Pending = status.Pending
	} else if status.DriftUnchecked {
		report.Note = "The agent cannot check for drift at present, so there may be more: see 'argosync status'."
	}
	if o.drift && len(status.Drift) == 0 || !o.drift && len(status.Pending) == 0 {
		return report
	}
	resources, err := o.managedResources(ctx, member)
	if err != nil {
		report.Note = "Fields are not shown: " + err.Error()
	}
	if !o.drift {
		for _, resource := range resources {
			if diff, differs := pendingDiff(resource); differs {
				report.Objects = append(report.Objects, diff)
			}
		}
		return report
	}
	atBaseline := member.Record.Baseline != nil && member.Record.Baseline.Equal(member.Target)
	for _, drifted := range status.Drift {
		diff := objectDiff{Object: drifted.Object, Change: objectChanged}
		if i := slices.IndexFunc(resources, func(r argocd.ManagedResource) bool { return rule.Object(r.ResourceKey) == drifted.Object }); i >= 0 {
			diff = driftDiff(resources[i], atBaseline)
		} else if err == nil {
			diff.Change = objectRemoved
		}
		report.Objects = append(report.Objects, diff)
	}
	return report
}

func (o *diffOptions) managedResources(ctx context.Context, member decide.Member) ([]argocd.ManagedResource, error) {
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
