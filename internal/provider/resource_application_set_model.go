package provider

import (
	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/apply"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

type applicationSetModel struct {
	targetModel
	Manifest           types.String   `tfsdk:"manifest"`
	ReleaseHeld        types.Bool     `tfsdk:"release_held"`
	DeletionProtection types.Bool     `tfsdk:"deletion_protection"`
	Wait               types.Bool     `tfsdk:"wait"`
	Timeouts           timeouts.Value `tfsdk:"timeouts"`

	ID        types.String `tfsdk:"id"`
	Name      types.String `tfsdk:"name"`
	Namespace types.String `tfsdk:"namespace"`
	HandEdits types.List   `tfsdk:"hand_edits"`
}

func (m *applicationSetModel) compileSet() (*compile.Result, problem.List) {
	return m.compile(m.Manifest, m.DeletionProtection, document.KindApplicationSet)
}

// wanted returns what a plan asks for. state is nil for a create.
func (m applicationSetModel) wanted(result *compile.Result, state *applicationSetModel) apply.Set {
	set := apply.Set{Result: result, ReleaseHeld: consentOf(m.ReleaseHeld), DeletionProtection: m.DeletionProtection.ValueBool(), Wait: m.Wait.ValueBool()}
	if state != nil {
		last := state.applied()
		set.Last = &last
	}
	return set
}

// applied returns what a state stands for, and leaves the state as it is.
func (m applicationSetModel) applied() apply.AppliedSet {
	applied := apply.AppliedSet{
		Name:               m.ref().Name,
		DeletionProtection: m.DeletionProtection.ValueBool(),
	}
	if applied.Result, _ = m.compileSet(); applied.Result != nil {
		applied.Document = applied.Result.Document
	} else { // An imported manifest, or one from an older release, may not compile.
		applied.Document, _ = document.Parse(m.Manifest.ValueString())
	}
	return applied
}

func (m *applicationSetModel) identify(namespace, name string) {
	m.ID, m.Namespace, m.Name = types.StringValue(namespace+"/"+name), types.StringValue(namespace), types.StringValue(name)
}

// ref leaves empty the parts that are not known.
func (m applicationSetModel) ref() observed.Ref {
	return observed.Ref{Name: observed.Name{Namespace: m.Namespace.ValueString(), Name: m.Name.ValueString()}, IsSet: true}
}

// identifyByManifest makes known as much of a new set's identity as its manifest gives, whatever else is unknown.
func (m *applicationSetModel) identifyByManifest(result *compile.Result) {
	var set document.Document
	if result != nil {
		set = result.Document
	} else if !m.Manifest.IsUnknown() {
		set, _ = document.Parse(m.Manifest.ValueString()) // The compiler reports its problems.
	}
	switch {
	case set.Name() == "":
	case set.Namespace() == "":
		m.Name = types.StringValue(set.Name())
	default:
		m.identify(set.Namespace(), set.Name())
	}
}
