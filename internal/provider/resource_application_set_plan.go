package provider

import (
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

const deferredChecks = "Apply checks that the name is free, that each Application is in one wave, " +
	"that no held change would ship, that Argo CD knows every field, and that progressive syncs are on."

// ValidateConfig checks the manifest alone, since `terraform validate` does not know the rules.
func (*applicationSet) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config applicationSetModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); resp.Diagnostics.HasError() || config.Manifest.IsUnknown() || config.Manifest.IsNull() {
		return
	}
	var problems problem.List
	_, syntax := document.Parse(config.Manifest.ValueString())
	problems.Nest(problem.At("manifest"), syntax)
	resp.Diagnostics.Append(diagnose(problems)...)
}

// ModifyPlan derives every planned value from the configuration and the prior state. The server only adds diagnostics.
func (r *applicationSet) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var plan applicationSetModel
	var state *applicationSetModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() {
		return
	}
	result, problems := plan.compileSet()
	plan.setHandEdits(nil)
	switch {
	case state != nil:
		plan.ID, plan.Name, plan.Namespace = state.ID, state.Name, state.Namespace
	case result != nil && result.Document.Namespace() != "":
		plan.identify(result.Document.Namespace(), result.Document.Name())
	case result != nil:
		plan.Name = types.StringValue(result.Document.Name())
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
	if result != nil && !resp.Plan.Raw.Equal(req.State.Raw) {
		problems = append(problems, r.checkChange(ctx, result, plan, state)...)
	}
	resp.Diagnostics.Append(diagnose(problems)...)
}

func (r *applicationSet) checkChange(ctx context.Context, result *compile.Result, plan applicationSetModel, state *applicationSetModel) problem.List {
	var problems problem.List
	want := result.Document
	if state != nil {
		if want.Name() != state.Name.ValueString() || want.Namespace() != "" && want.Namespace() != state.Namespace.ValueString() {
			return renamed(*state)
		}
		if before := compile.StarterOf(state.applied()); before != result.Starter {
			problems.Warnf(problem.At("rules"), "Who starts syncs changes",
				"Syncs of %s are started by %s now, and by %s after this apply.", want.Name(), before, result.Starter)
		}
	}
	if r.client == nil {
		problems.Warnf(nil, "Checks wait for apply", "The provider's settings are not known yet, so plan cannot ask Argo CD about %s. %s", want.Name(), deferredChecks)
		return problems
	}
	if project := want.Template().Text("spec", "project"); strings.Contains(project, "{{") && !r.client.Core() {
		problems.Errorf(problem.At("manifest", "spec", "template", "spec", "project"), "Templated project",
			"The Argo CD API refuses a set whose project is a template, as %q is. Name one project, or set core = true in the provider block.", project)
		return problems
	}

	_, found, err := r.inspect(ctx, result, plan, state)
	if err == nil && !found.HasError() && !r.client.Core() {
		var applications []argocd.Object
		applications, err = r.client.Generate(ctx, want)
		found = append(found, result.CheckPlacement(documents(applications))...)
	}
	switch {
	case errors.Is(err, argocd.ErrUnauthenticated):
		found = append(found, serverProblem(err)...)
	case err != nil:
		// This apply may be what creates the server, the project or the repository's credentials.
		found.Warnf(nil, "Checks wait for apply", "Plan cannot check %s. %s\n\n%s", want.Name(), sentence(err), deferredChecks)
	}
	return append(problems, found...)
}

// inspect returns the live set, or nil, and the reasons why it must not be written.
func (r *applicationSet) inspect(ctx context.Context, result *compile.Result, plan applicationSetModel, state *applicationSetModel) (document.Document, problem.List, error) {
	want := result.Document
	object, err := r.client.GetSet(ctx, want.Namespace(), want.Name())
	if err != nil && !errors.Is(err, argocd.ErrNotFound) {
		return nil, nil, err
	}
	live := document.Document(object)
	switch {
	case state == nil && live == nil:
		return nil, nil, nil
	case live.Get("metadata", "deletionTimestamp") != nil:
		return nil, failure(problem.At("manifest"), "Set is being deleted", "Argo CD is still deleting %s. Apply again when it has gone.", want.Name()), nil
	case state == nil && live.Annotation(createAnnotation) != createUnfinished:
		return nil, alreadyExists(live.Namespace(), live.Name()), nil
	case state != nil && live.Namespace() != state.Namespace.ValueString():
		// Either the set has gone, or the manifest has lost a namespace that is not Argo CD's own.
		if _, err := r.client.GetSet(ctx, state.Namespace.ValueString(), want.Name()); err != nil {
			return nil, nil, err
		}
		return nil, renamed(*state), nil
	}
	problems, err := r.checkReleases(ctx, live, want, plan.ReleaseHeld)
	return live, problems, err
}

func renamed(state applicationSetModel) problem.List {
	return failure(problem.At("manifest", "metadata"), "A set cannot be renamed",
		"This resource owns %s, and the manifest has another name or namespace. Replacing a set would delete its Applications. "+
			"Restore both, or add a second resource and remove this one once its Applications may go.", state.ID.ValueString())
}

func alreadyExists(namespace, name string) problem.List {
	return failure(problem.At("manifest", "metadata", "name"), "Set already exists",
		"Argo CD already has the ApplicationSet %s/%s, and argosync neither overwrites nor replaces a set. To own it, import it with the ID \"%[1]s/%[2]s\". "+
			"If its resource has a new address, add a moved block; if it is tainted, run `terraform untaint`. Otherwise choose another name.", namespace, name)
}

func unknownSettings() problem.List {
	return failure(nil, "Provider settings are unknown",
		"The provider block depends on values that are not known yet. Apply what it depends on first, with -target.")
}
