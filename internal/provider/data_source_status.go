package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

type statusSource struct {
	connection
}

var _ datasource.DataSourceWithConfigure = (*statusSource)(nil)

type statusModel struct {
	Target       referenceModel               `tfsdk:"target"`
	Acknowledged bool                         `tfsdk:"acknowledged"`
	Settled      bool                         `tfsdk:"settled"`
	Drifted      bool                         `tfsdk:"drifted"`
	Applications map[string]applicationStatus `tfsdk:"applications"`
}

type applicationStatus struct {
	Group      string          `tfsdk:"group"`
	Wave       string          `tfsdk:"wave"`
	State      string          `tfsdk:"state"`
	Reason     string          `tfsdk:"reason"`
	Message    string          `tfsdk:"message"`
	LeftBehind bool            `tfsdk:"left_behind"`
	Sync       string          `tfsdk:"sync"`
	Health     string          `tfsdk:"health"`
	Pending    []pendingChange `tfsdk:"pending"`
	Drift      []driftedObject `tfsdk:"drift"`
}

type pendingChange struct {
	Kinds   []rule.Change `tfsdk:"kinds"`
	Summary string        `tfsdk:"summary"`
	Held    bool          `tfsdk:"held"`
}

type driftedObject struct {
	Group     string `tfsdk:"group"`
	Kind      string `tfsdk:"kind"`
	Namespace string `tfsdk:"namespace"`
	Name      string `tfsdk:"name"`
	Action    string `tfsdk:"action"`
}

func newStatus() datasource.DataSource { return &statusSource{} }

func (*statusSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_status"
}

func (d *statusSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.configure(req.ProviderData)
}

func (d *statusSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	model := statusModel{Applications: map[string]applicationStatus{}}
	if resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("target"), &model.Target)...); resp.Diagnostics.HasError() {
		return
	}
	if d.server == nil {
		resp.Diagnostics.AddError("Provider settings are unknown",
			"The provider block depends on values that are not known yet. Give this data source depends_on, so that it is read at apply.")
		return
	}
	target, applications, problems := d.server.Read(ctx, model.Target.ref())
	if resp.Diagnostics.Append(diagnose(problems)...); problems.HasError() {
		return
	}
	model.Acknowledged = status.Acknowledged(target)
	model.Settled = model.Acknowledged
	for _, application := range applications {
		s := statusUnder(target, application)
		model.Applications[application.Name()] = s
		model.Settled = model.Settled && s.State == string(status.Settled)
		model.Drifted = model.Drifted || len(s.Drift) > 0
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

// statusUnder gives the same report as `argosync status`, with the words that the schema has for a missing one.
func statusUnder(target, application document.Document) applicationStatus {
	text := policy.TextOf(target)
	report := status.Read(observed.ApplicationOf(application), policy.Digest(text))
	unknown := func(reason status.Reason, message string) status.Answer {
		return status.Answer{State: "Unknown", Reason: reason, Explanation: status.Explanation{Message: message}}
	}
	switch {
	case text == "":
		report = unknown("NoPolicy", "No rule of the target needs the agent, so it reports nothing.")
	case !report.Reported:
		report = unknown("NotReported", "No agent has reported under the present policy.")
	}
	s := applicationStatus{
		Group: report.Group, Wave: report.Wave, LeftBehind: report.LeftBehind,
		State: string(report.State), Reason: string(report.Reason), Message: report.Message,
		Sync: application.Text("status", "sync", "status"), Health: application.Text("status", "health", "status"),
		Pending: []pendingChange{}, Drift: []driftedObject{},
	}
	for _, change := range report.Pending {
		s.Pending = append(s.Pending, pendingChange{Kinds: change.Kinds, Summary: change.Summary, Held: change.Held})
	}
	for _, object := range report.Drift {
		s.Drift = append(s.Drift, driftedObject{Group: object.Group, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name, Action: string(object.Action)})
	}
	return s
}
