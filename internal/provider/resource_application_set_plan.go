package provider

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// ModifyPlan derives every planned value from the configuration and the prior state. The server only adds diagnostics.
func (r *applicationSet) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	var plan, state *applicationSetModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...)
	if resp.Diagnostics.Append(req.State.Get(ctx, &state)...); resp.Diagnostics.HasError() || plan == nil && state == nil {
		return
	}
	if plan == nil {
		problems, err := r.checkDestroy(ctx, *state)
		resp.Diagnostics.Append(diagnose(append(problems, deferred(state.Name.ValueString(), nil, err)...))...)
		return
	}
	result, problems := plan.compileSet()
	plan.HandEdits = textList(nil)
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
		problems = append(problems, r.checkChange(ctx, result, *plan, state)...)
	} else if result == nil && !problems.HasError() {
		problems = deferred("this set", inManifest, errUnknownInputs)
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
		problems = starterChange(state.applied(), want)
	}
	if r.client == nil {
		return append(problems, deferred(want.Name(), inManifest, errUnknownSettings)...)
	}
	if project := want.Template().Text("spec", "project"); strings.Contains(project, "{{") && !r.client.Core() {
		problems.Errorf(problem.At("manifest", "spec", "template", "spec", "project"), "Templated project",
			"The Argo CD API refuses a set whose project is a template, as %q is. Name one project, or set core = true in the provider block.", project)
		return problems
	}

	if state == nil && r.isUnlisted(ctx, want) {
		return r.preflightAtPlan(ctx, plan.propose(result, nil, nil))
	}
	live, refusals, err := r.inspect(ctx, want, state)
	if err != nil || refusals.HasError() {
		return slices.Concat(problems, refusals, deferred(want.Name(), inManifest, err))
	}
	return append(problems, r.preflightAtPlan(ctx, plan.propose(result, live, state))...)
}

func (m applicationSetModel) propose(result *compile.Result, live document.Document, state *applicationSetModel) proposal {
	p := proposal{result: result, live: live, at: inManifest, releaseHeld: m.ReleaseHeld, deletionProtection: m.DeletionProtection}
	if state != nil {
		previous := *state
		p.previous, _ = previous.compileSet()
	}
	return p
}

// checkDestroy enforces deletion_protection as the state has it, since a destroy has no configuration.
func (r *applicationSet) checkDestroy(ctx context.Context, state applicationSetModel) (problem.List, error) {
	if r.client == nil {
		return nil, errUnknownSettings
	}
	applications, err := r.client.SetApplications(ctx, state.Namespace.ValueString(), state.Name.ValueString())
	if err != nil || len(applications) == 0 {
		return nil, err
	}
	var names []string
	for _, application := range documents(applications) {
		names = append(names, application.Name())
	}
	var problems problem.List
	if name := state.Name.ValueString(); state.DeletionProtection.ValueBool() {
		problems.Errorf(nil, "Destroy would delete Applications",
			"%s has deletion_protection, and destroying it deletes %s. Apply deletion_protection = false first, or use a removed block to forget the set and keep it.",
			name, problem.Enumerate(names))
	} else {
		problems.Warnf(nil, "Applications of "+name+" are deleted", "Destroying %s removes %s. %s", name, problem.Enumerate(names), fateOfDeleted(state.applied()))
	}
	return problems, nil
}

// inspect returns the live set, or nil, and the reasons why this resource must not write it.
func (r *applicationSet) inspect(ctx context.Context, want document.Document, state *applicationSetModel) (document.Document, problem.List, error) {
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
	case live.Annotation(compile.AttachmentAnnotation) != "":
		return nil, serverProblem(inManifest, errAttached), nil
	case state == nil && live.Annotation(createAnnotation) != createUnfinished:
		return nil, alreadyExists(live.Namespace(), live.Name()), nil
	case state != nil && live.Namespace() != state.Namespace.ValueString():
		// Either the set has gone, or the manifest has lost a namespace that is not Argo CD's own.
		if _, err := r.client.GetSet(ctx, state.Namespace.ValueString(), want.Name()); err != nil {
			return nil, nil, err
		}
		return nil, renamed(*state), nil
	}
	return live, r.checkFinalizers(ctx, want, live), nil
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
