package provider

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// A replacement destroys first: it deletes a set's Applications, or leaves an attachment's target without rules.
// The plan of its create is refused, because the object exists. That takes an answer from Argo CD, which an
// unknown value or an outage prevents. This file finds a replacement without asking.

// inStateKey marks the private state of a resource that is planned from a prior state. Terraform
// hands that to the plan of the create, if -replace or replace_triggered_by makes it plan one.
const inStateKey = "in_state"

// creatingKey marks the private state of a planned create. Terraform drops that once it has created the
// resource, but first hands it to the destroy, if the create is part of a replacement.
const creatingKey = "creating"

// checkReplaced refuses the create of a replacement that was asked for, and marks any other plan.
func checkReplaced(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if !req.State.Raw.IsNull() {
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, inStateKey, []byte("true"))...)
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, creatingKey, nil)...)
		return
	}
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, creatingKey, []byte("true"))...)
	if mark, _ := req.Private.GetKey(ctx, inStateKey); len(mark) > 0 && !resp.Diagnostics.HasError() {
		resp.Diagnostics.Append(diagnose(problem.Failure(nil, "Resource cannot be replaced",
			"%s Remove -replace or replace_triggered_by: an apply makes every change in place.", harmOfReplacing))...)
	}
}

// checkDestroyed refuses the destroy of a replacement that no plan could find, as when a tainted resource's name is unknown.
func checkDestroyed(ctx context.Context, req resource.DeleteRequest) problem.List {
	if mark, _ := req.Private.GetKey(ctx, creatingKey); len(mark) == 0 {
		return nil
	}
	return problem.Failure(nil, "Resource cannot be replaced", "%s Nothing was destroyed. Run `terraform untaint`: an apply makes every change in place.", harmOfReplacing)
}

// forget takes a resource out of the state, so that the next plan of it is a plain create.
func forget(ctx context.Context, resp *resource.ReadResponse) {
	resp.State.RemoveResource(ctx)
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, inStateKey, nil)...)
}

const harmOfReplacing = "Terraform would destroy it first, which deletes a set's Applications, leaves an attachment's target without rules, and drains an enrolled cluster."

// claims finds the replacements that a taint or a new address brings: one command has an object in its state,
// and plans an unchecked create of it too. The two come in any order. It is safe for concurrent use.
type claims struct {
	mu sync.Mutex
	// Each has the namespaces of the objects of one kind and name. That of a create may be empty.
	stored, created map[claimKey][]string
}

type claimKey struct {
	kind, name string
}

func newClaims() *claims {
	return &claims{stored: map[claimKey][]string{}, created: map[claimKey][]string{}}
}

// store notes an object that a resource in the state stands for.
func (c *claims) store(object observed.Ref) problem.List {
	return c.add(c.stored, object.Kind(), object.Name)
}

// create notes an object whose create is planned, although it may exist.
func (c *claims) create(object observed.Ref) problem.List {
	return c.add(c.created, object.Kind(), object.Name)
}

// addLabels notes those of a cluster, which stands where an object has its namespace.
func (c *claims) addLabels(to map[claimKey][]string, cluster string, labels map[string]string) problem.List {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if problems := c.add(to, "cluster label", observed.Name{Namespace: cluster, Name: key}); problems != nil {
			return problems
		}
	}
	return nil
}

func (c *claims) add(to map[claimKey][]string, kind string, object observed.Name) problem.List {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := claimKey{kind, object.Name}
	to[key] = append(to[key], object.Namespace)
	for _, namespace := range c.stored[key] {
		if slices.Contains(c.created[key], namespace) || slices.Contains(c.created[key], "") {
			return problem.Failure(nil, "Resource cannot be replaced",
				"The state has a resource for the %s %s/%s, and this plan creates one for it too. %s If it has a new address, add a moved block; "+
					"if it is tainted, run `terraform untaint`. If you mean another object, write its namespace.", key.kind, namespace, key.name, harmOfReplacing)
		}
	}
	return nil
}
