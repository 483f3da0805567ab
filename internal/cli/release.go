package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

type releaseOptions struct {
	operate.ReleaseOptions
	cluster  clusterFlags
	selector string
	reason   reasonFlag
	dryRun   bool
}

func newReleaseCommand() *cobra.Command {
	var o releaseOptions
	command := &cobra.Command{
		Use:   "release (SET | APP | -l SELECTOR)",
		Short: "Send what is held through the waves",
		Long: `Lists the changes that wait for a person, and has the agent ship exactly those, with the soaks, checks and
approvals of one class's waves. A later change of an Application voids its release, and an unrelated commit does not.
That includes held removals: it lists their objects, and the agent deletes them. To see the fields that will change, run 'argosync diff APP'.`,
		Example: `  argosync release web --dry-run
  argosync release web --revision 5d6e7f8 --reason CHG-1234
  argosync release -l addon=dns
  argosync release web-eu3 --keep-objects
  argosync release web --through-freeze --reason "fix for the checkout outage"`,
		Args: cobra.MaximumNArgs(1),
		RunE: o.run,
	}
	o.cluster.addTo(command)
	o.cluster.addKindTo(command)
	o.reason.addTo(command)
	flags := command.Flags()
	flags.StringVarP(&o.selector, "selector", "l", "", "only Applications with these labels, their own or their set's")
	flags.StringVar(&o.Revision, "revision", "", "release only if each Application gets this commit or chart version")
	flags.StringVar(&o.Expected, "change", "", "release only if this is still the ID that --dry-run prints")
	flags.StringVar(&o.Class, "class", "", "the class whose waves to take (default the most careful)")
	flags.BoolVar(&o.ThroughFreeze, "through-freeze", false, "also ship what a freeze stops; needs --reason")
	flags.BoolVar(&o.KeepsObjects, "keep-objects", false, "release only removals, and delete only their Applications")
	flags.BoolVar(&o.dryRun, "dry-run", false, "show what would ship, and release nothing")
	return command
}

func (o *releaseOptions) check(args []string) (err error) {
	if strings.TrimSpace(o.selector) != "" {
		if o.Selector, err = labels.Parse(o.selector); err != nil {
			return fmt.Errorf("--selector %q: %w. Write one such as addon=dns", o.selector, err)
		}
	}
	switch {
	case len(args) == 0 && o.Selector == nil:
		return errors.New("name a set or an Application, or pass --selector")
	case o.KeepsObjects && (o.Revision != "" || o.Class != "" || o.ThroughFreeze):
		return errors.New("--keep-objects deploys and deletes no object, so it takes no --revision, --class or --through-freeze")
	case o.ThroughFreeze && !o.dryRun && strings.TrimSpace(o.reason.String()) == "":
		return errors.New("--through-freeze goes on the record: say why with --reason")
	}
	return nil
}

func (o *releaseOptions) run(command *cobra.Command, args []string) error {
	if err := o.check(args); err != nil {
		return exitError{err, exitUsage}
	}
	s, err := o.cluster.open(command.Context())
	if err != nil {
		return err
	}
	scopes, err := o.cluster.scopes(s, args)
	if err != nil {
		return err
	}
	plans, err := operate.PlanReleases(scopes, o.ReleaseOptions)
	if err != nil {
		return err
	}
	for _, plan := range plans {
		if o.dryRun {
			err = printLines(command.OutOrStdout(), releaseLines("Would release", plan))
		} else if err = s.Release(command.Context(), plan, o.reason.String()); err == nil {
			err = o.cluster.confirm(command, s, &plan.Scope, releaseLines("Released", plan)...)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", plan.Scope.Ref, err)
		}
	}
	if o.dryRun {
		return printLines(command.OutOrStdout(), []string{"To release exactly this, pass --change " + operate.ReleaseID(plans)})
	}
	return nil
}

func releaseLines(verb string, plan operate.ReleasePlan) []string {
	heading := verb + " in " + plan.Scope.Ref.Name.Name
	if plan.Class != nil {
		heading += fmt.Sprintf(", through the waves of class %s", plan.Class.Name)
	}
	lines := []string{heading + ":"}
	for _, part := range plan.Parts {
		line := "  " + part.Application
		if part.Wave != "" {
			line += " (" + part.Wave + ")"
		}
		if part.Deleted.Count > 0 {
			part.Summary = "remove, with " + problem.Count(part.Deleted.Count, "object")
		}
		if line += ": " + part.Summary; part.Objection != "" {
			line += "; overrules: " + part.Objection
		}
		lines = append(append(lines, line), deletedLines(part.Deleted.Objects, part.Deleted.Count-len(part.Deleted.Objects))...)
	}
	return append(lines, plan.Obstacles()...)
}

// deletedLines lists the objects that go with an Application.
func deletedLines(objects []manifest.Object, more int) (lines []string) {
	for _, object := range objects {
		lines = append(lines, "    - "+object.String())
	}
	if more > 0 {
		lines = append(lines, fmt.Sprintf("    - and %d more", more))
	}
	return lines
}
