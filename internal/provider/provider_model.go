package provider

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/argocd"
)

type providerModel struct {
	ServerAddr           *string           `tfsdk:"server_addr"`
	AuthToken            *string           `tfsdk:"auth_token"`
	Username             *string           `tfsdk:"username"`
	Password             *string           `tfsdk:"password"`
	UseLocalConfig       *bool             `tfsdk:"use_local_config"`
	ConfigPath           *string           `tfsdk:"config_path"`
	Context              *string           `tfsdk:"context"`
	PlainText            *bool             `tfsdk:"plain_text"`
	Insecure             *bool             `tfsdk:"insecure"`
	CertFile             *string           `tfsdk:"cert_file"`
	ClientCertFile       *string           `tfsdk:"client_cert_file"`
	ClientCertKey        *string           `tfsdk:"client_cert_key"`
	GRPCWeb              *bool             `tfsdk:"grpc_web"`
	GRPCWebRootPath      *string           `tfsdk:"grpc_web_root_path"`
	UserAgent            *string           `tfsdk:"user_agent"`
	Headers              types.Set         `tfsdk:"headers"`
	RequestTimeout       *string           `tfsdk:"request_timeout"`
	RenderDiff           *bool             `tfsdk:"render_diff"`
	PortForward          *bool             `tfsdk:"port_forward"`
	PortForwardNamespace *string           `tfsdk:"port_forward_with_namespace"`
	Core                 *bool             `tfsdk:"core"`
	Kubernetes           []kubernetesModel `tfsdk:"kubernetes"`
}

type kubernetesModel struct {
	ConfigPath            *string     `tfsdk:"config_path"`
	ConfigContext         *string     `tfsdk:"config_context"`
	ConfigContextAuthInfo *string     `tfsdk:"config_context_auth_info"`
	ConfigContextCluster  *string     `tfsdk:"config_context_cluster"`
	Host                  *string     `tfsdk:"host"`
	Insecure              *bool       `tfsdk:"insecure"`
	ClusterCACertificate  *string     `tfsdk:"cluster_ca_certificate"`
	Username              *string     `tfsdk:"username"`
	Password              *string     `tfsdk:"password"`
	Token                 *string     `tfsdk:"token"`
	ClientCertificate     *string     `tfsdk:"client_certificate"`
	ClientKey             *string     `tfsdk:"client_key"`
	Exec                  []execModel `tfsdk:"exec"`
}

type execModel struct {
	APIVersion string            `tfsdk:"api_version"`
	Command    string            `tfsdk:"command"`
	Args       []string          `tfsdk:"args"`
	Env        map[string]string `tfsdk:"env"`
}

// override lays the provider block over the settings from the environment.
func (m providerModel) override(ctx context.Context, config *argocd.Config) diag.Diagnostics {
	assign(&config.ServerAddr, m.ServerAddr)
	assign(&config.AuthToken, m.AuthToken)
	assign(&config.Username, m.Username)
	assign(&config.Password, m.Password)
	assign(&config.UseLocalConfig, m.UseLocalConfig)
	assign(&config.ConfigPath, m.ConfigPath)
	assign(&config.Context, m.Context)
	assign(&config.PlainText, m.PlainText)
	assign(&config.Insecure, m.Insecure)
	assign(&config.CertFile, m.CertFile)
	assign(&config.ClientCertFile, m.ClientCertFile)
	assign(&config.ClientCertKey, m.ClientCertKey)
	assign(&config.GRPCWebRootPath, m.GRPCWebRootPath)
	assign(&config.UserAgent, m.UserAgent)
	assign(&config.PortForward, m.PortForward)
	assign(&config.PortForwardNamespace, m.PortForwardNamespace)
	assign(&config.Core, m.Core)
	for _, block := range m.Kubernetes {
		block.override(&config.Kubernetes)
	}

	diags := m.Headers.ElementsAs(ctx, &config.Headers, false)
	if m.RequestTimeout != nil {
		config.RequestTimeout, _ = time.ParseDuration(*m.RequestTimeout) // It has passed positiveDuration.
	}
	if len(m.Kubernetes) > 0 && !config.Core && !config.PortForward && config.PortForwardNamespace == "" {
		diags.AddAttributeWarning(path.Root("kubernetes"), "Unused kubernetes block",
			"Only core and port_forward use the Kubernetes API. Set one of them, or remove the block.")
	}
	if (m.ConfigPath != nil || m.Context != nil) && !config.UseLocalConfig {
		diags.AddWarning("Unused local config settings",
			"config_path and context choose among the logins of the argocd CLI. Set use_local_config = true, or remove them.")
	}
	return diags
}

func (m kubernetesModel) override(config *argocd.Kubernetes) {
	assign(&config.ConfigPath, m.ConfigPath)
	assign(&config.ConfigContext, m.ConfigContext)
	assign(&config.ConfigContextAuthInfo, m.ConfigContextAuthInfo)
	assign(&config.ConfigContextCluster, m.ConfigContextCluster)
	assign(&config.Host, m.Host)
	assign(&config.Insecure, m.Insecure)
	assign(&config.ClusterCACertificate, m.ClusterCACertificate)
	assign(&config.Username, m.Username)
	assign(&config.Password, m.Password)
	assign(&config.Token, m.Token)
	assign(&config.ClientCertificate, m.ClientCertificate)
	assign(&config.ClientKey, m.ClientKey)
	for _, exec := range m.Exec {
		config.Exec = (*argocd.Exec)(&exec)
	}
}

// assign overwrites a setting with an argument, unless that is null.
func assign[T any](setting, argument *T) {
	if argument != nil {
		*setting = *argument
	}
}
