package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/git"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/preview/diff"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// reviewTimeout bounds the renders and the fetches of one review together.
const reviewTimeout = 10 * time.Minute

// review needs only the Argo CD API, so a pull request's job gets by without a kubeconfig.
func (o *diffOptions) review(command *cobra.Command, argument string) error {
	ctx, cancel := context.WithTimeout(command.Context(), reviewTimeout)
	defer cancel()
	repositories, err := o.git.open(ctx)
	if err != nil {
		return err
	}
	client, err := o.argo.client()
	if err != nil {
		return err
	}
	defer client.Close()
	name := observed.ParseName(argument, o.cluster.ArgoCDNamespace)
	reviewer, err := fetchTarget(ctx, client, name, operate.Kind(o.cluster.kind.value))
	if err != nil {
		return err
	}
	reviewer.Render, reviewer.Cluster, reviewer.Git, reviewer.Now = client.Renders, client.Cluster, repositories, time.Now()
	reviewer.ShowValues = o.showValues
	reviewer.SkipsRepeats = func() (bool, error) { return client.SkipsRepeatedValueFiles(ctx) }
	origin, err := o.revision.OriginIn(reviewer.Applications)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	review := preview.Review{Version: operate.ReportVersion, Namespace: name.Namespace, Name: name.Name, Revision: o.revision.Name}
	if !origin.IsChart() {
		if review.Commit, review.Notes, err = resolve(repositories, origin.RepoURL, o.revision.Name); err != nil {
			return err
		}
	}
	if review, err = reviewer.Review(ctx, review, o.revision, origin); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	switch out := command.OutOrStdout(); o.output.value {
	case "json":
		err = printJSON(out, review)
	case "markdown":
		err = printLines(out, reviewMarkdown(review))
	default:
		err = printLines(out, reviewLines(review))
	}
	if i := slices.IndexFunc(review.Differences, func(d diff.Difference) bool { return d.Failed }); err == nil && i >= 0 {
		return fmt.Errorf("%s does not render at %s: the output has the cause", review.Differences[i].Applications[0], o.revision.Name)
	}
	return err
}

var (
	wholeCommit = regexp.MustCompile(`^[0-9a-f]{40}$`)
	anyCommit   = regexp.MustCompile(`^[0-9a-f]{7,40}$`)
)

// resolve asks the repository itself, since Argo CD would answer from a cache that may lack the latest push.
func resolve(repositories git.Reader, url, revision string) (commit string, notes []string, _ error) {
	if wholeCommit.MatchString(revision) {
		return revision, nil, nil
	}
	commit, err := repositories.Resolve(url, revision)
	switch {
	case err == nil || anyCommit.MatchString(revision):
		return commit, nil, nil
	case errors.Is(err, git.ErrNoSuchRef):
		return "", nil, fmt.Errorf("%w: push it first, or correct --revision", err)
	}
	return "", []string{fmt.Sprintf("Argo CD has resolved %s, and may have missed a push of the last few minutes. Give a commit ID to be sure.", revision)}, nil
}

// fetchTarget returns a Reviewer with a set's Applications, or the one Application of that name, and the document that has their rules.
func fetchTarget(ctx context.Context, client *argocd.Client, name observed.Name, kind operate.Kind) (r preview.Reviewer, _ error) {
	all, err := client.ListApplications(ctx, name.Namespace)
	if err != nil {
		return r, err
	}
	var ofSet, named []document.Document
	for _, object := range all {
		switch application := document.Document(object); {
		case application.Get("metadata", "deletionTimestamp") != nil, status.IsLeaving(application):
		case kind != operate.Application && observed.ApplicationOf(application).Set == name.Name:
			ofSet = append(ofSet, application)
		case kind != operate.Set && application.Name() == name.Name:
			named = append(named, application)
		}
	}
	applications := slices.Concat(ofSet, named)
	switch {
	case len(applications) == 0:
		return r, fmt.Errorf("there is no Application %s and no set of that name that has any, or the account may not see them. "+
			"Write namespace/name for one outside %s", name, name.Namespace)
	case len(ofSet) > 0 && len(named) > 0:
		return r, fmt.Errorf("both a set and an Application are named %s: add --kind set or --kind application", name)
	}
	r.Target, r.Applications = applications[0], applications
	set := observed.ApplicationOf(r.Target).Set
	if set != "" && len(named) > 0 {
		for _, object := range all {
			if sibling := observed.ApplicationOf(object); sibling.Set == set && !sibling.Deleting && sibling.Name.Name != name.Name {
				r.Siblings = append(r.Siblings, object)
			}
		}
	}
	// Where the agent starts the syncs, each Application has all the rules, so the account need not read sets.
	if set == "" || policy.StarterOf(r.Target) == policy.StarterAgent {
		return r, nil
	}
	if r.Target, err = client.GetSet(ctx, name.Namespace, set); err != nil {
		return r, fmt.Errorf("cannot read the steps of the set %s: %w", set, err)
	}
	return r, nil
}
