// Package provider has argosync's Terraform schemas and lifecycles, in a file for each resource, data source and function.
// It turns Terraform's values into plain ones, and problems into diagnostics. Package compile works out what to write,
// and package apply checks and writes it.
//
// It is the only package that may import Terraform's libraries. It may import apply, operate, argocd and the pure packages.
package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/argosync/terraform-provider-argosync/internal/apply"
	"github.com/argosync/terraform-provider-argosync/internal/argocd"
	"github.com/argosync/terraform-provider-argosync/internal/argocd/official"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// schemaVersion is the format of every resource's state. A resource that changes its own needs a higher one, and an upgrader.
const schemaVersion = 1

type argosyncProvider struct {
	version string
}

var _ provider.ProviderWithListResources = (*argosyncProvider)(nil)

// New returns the constructor that a provider server needs.
func New(version string) func() provider.Provider {
	return func() provider.Provider { return &argosyncProvider{version: version} }
}

func (p *argosyncProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "argosync", p.version
}

func (p *argosyncProvider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = providerSchema()
}

// Configure makes no call, so that rules and argosync_compiled work with no server.
func (p *argosyncProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	if !req.Config.Raw.IsFullyKnown() {
		resp.ResourceData = newConnection(nil) // No server: the environment might name another one than the settings will.
		return
	}
	var model providerModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &model)...); resp.Diagnostics.HasError() {
		return
	}
	config, err := argocd.ConfigFromEnv()
	if err != nil {
		resp.Diagnostics.AddError("Invalid environment variable", problem.Sentence(err))
		return
	}
	config.UserAgent, config.Resolve = "terraform-provider-argosync/"+p.version, official.Resolve
	config.ForProvider = true
	resp.Diagnostics.Append(model.override(ctx, &config)...)
	server := apply.NewServer(argocd.New(config), apply.Log{Info: tflog.Info, Warn: tflog.Warn})
	server.RendersDiffs = model.RenderDiff == nil || *model.RenderDiff
	shared := newConnection(server)
	resp.ResourceData, resp.DataSourceData, resp.ListResourceData = shared, shared, shared
}

func (p *argosyncProvider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		newRolloutClass,
		newApplicationDependency,
		newResourceDependency,
		newTerminationRule,
		newDriftPolicy,
		newChangeGuard,
		newCheck,
		newFreeze,
		newApproval,
		newApplicationSet,
		newAttachment,
		newEnrollment,
	}
}

func (p *argosyncProvider) ListResources(context.Context) []func() list.ListResource {
	return []func() list.ListResource{newApplicationSetList}
}

func (p *argosyncProvider) Functions(context.Context) []func() function.Function {
	return []func() function.Function{newCompileFunction, newOrderFunction}
}

func (p *argosyncProvider) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{newCompiled, newStatus}
}
