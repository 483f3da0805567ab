package provider

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

func providerSchema() schema.Schema {
	return schema.Schema{
		MarkdownDescription: "Rollouts scoped by kind of change, dependencies, sync termination and drift control for stock Argo CD.",
		Attributes: map[string]schema.Attribute{
			"server_addr": setting("Host and port of the Argo CD API server, such as `argocd.example.com:443`. Environment: `ARGOCD_SERVER`.",
				stringvalidator.RegexMatches(hostAndPort, "must be a host and port; for http:// set plain_text, and for a path set grpc_web_root_path")),
			"auth_token": secretSetting("API token. It wins over `username` and `password`. Environment: `ARGOCD_AUTH_TOKEN`."),
			"username":   setting("Local account to log in as. Environment: `ARGOCD_AUTH_USERNAME`."),
			"password":   secretSetting("Password of that account. Environment: `ARGOCD_AUTH_PASSWORD`."),

			"use_local_config": switchSetting("Take the address and the token from `argocd login`, and renew an SSO token. `server_addr` and `auth_token` win where set."),
			"config_path":      setting("File that `use_local_config` reads. Default: the `argocd` CLI's own. Environment: `ARGOCD_CONFIG_PATH`."),
			"context":          setting("Context of that file. Default: its current one. Environment: `ARGOCD_CONTEXT`."),

			"plain_text":       switchSetting("Connect without TLS."),
			"insecure":         switchSetting("Do not verify the server's certificate. Environment: `ARGOCD_INSECURE`."),
			"cert_file":        setting("PEM file of certificate authorities to trust beside the system's."),
			"client_cert_file": setting("PEM file of a client certificate.", stringvalidator.AlsoRequires(path.MatchRoot("client_cert_key"))),
			"client_cert_key":  setting("PEM file of that certificate's key.", stringvalidator.AlsoRequires(path.MatchRoot("client_cert_file"))),

			"grpc_web":           switchSetting("Accepted so that a copied block works. It changes nothing: every call is HTTP/1.1, which passes proxies that lack gRPC."),
			"grpc_web_root_path": setting("Path that Argo CD is served under, such as `argo-cd`."),
			"user_agent":         setting("`User-Agent` of each request."),
			"headers": schema.SetAttribute{
				ElementType: types.StringType, Optional: true, Sensitive: true,
				MarkdownDescription: "Extra HTTP headers, each as `Name: value`.",
			},
			"request_timeout": setting("Time limit of each call, such as `30s`. Default: `1m`.", positiveDuration{}),

			"port_forward":                switchSetting("Reach an `argocd-server` pod through the Kubernetes API. A token or a login is still needed."),
			"port_forward_with_namespace": setting("Like `port_forward`, for a pod in this namespace in place of `argocd`."),
			"core": switchSetting("Use the Kubernetes API in place of Argo CD's. Writes are then compare-and-swap, and a set may template its `project`. " +
				"A manifest with no namespace goes to that of the kubeconfig context, or to `argocd` if that is unset or `default`."),
		},
		Blocks: map[string]schema.Block{"kubernetes": kubernetesBlock()},
	}
}

func kubernetesBlock() schema.Block {
	atMostOne := []validator.List{listvalidator.SizeAtMost(1)}
	return schema.ListNestedBlock{
		MarkdownDescription: "Overrides of the kubeconfig, for `core` and port-forwarding.",
		Validators:          atMostOne,
		NestedObject: schema.NestedBlockObject{
			Attributes: map[string]schema.Attribute{
				"config_path":              setting("Kubeconfig file. Default: `KUBECONFIG`, then `~/.kube/config`."),
				"config_context":           setting("Context to use. Environment: `KUBE_CTX`."),
				"config_context_auth_info": setting("Kubeconfig user to use in place of the context's. Environment: `KUBE_CTX_AUTH_INFO`."),
				"config_context_cluster":   setting("Kubeconfig cluster to use in place of the context's. Environment: `KUBE_CTX_CLUSTER`."),
				"host":                     setting("URL of the Kubernetes API. Environment: `KUBE_HOST`."),
				"insecure":                 switchSetting("Do not verify its certificate. Environment: `KUBE_INSECURE`."),
				"cluster_ca_certificate":   setting("Certificate authorities to trust, as PEM. Environment: `KUBE_CLUSTER_CA_CERT_DATA`."),
				"username":                 setting("User for basic authentication. Environment: `KUBE_USER`."),
				"password":                 secretSetting("Password for basic authentication. Environment: `KUBE_PASSWORD`."),
				"token":                    secretSetting("Bearer token. Environment: `KUBE_TOKEN`."),
				"client_certificate":       setting("Client certificate, as PEM. Environment: `KUBE_CLIENT_CERT_DATA`."),
				"client_key":               secretSetting("Its key, as PEM. Environment: `KUBE_CLIENT_KEY_DATA`."),
			},
			Blocks: map[string]schema.Block{"exec": schema.ListNestedBlock{
				MarkdownDescription: "A credential plugin, such as `aws eks get-token`.",
				Validators:          atMostOne,
				NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
					"api_version": schema.StringAttribute{Required: true, MarkdownDescription: "Version of its output, such as `client.authentication.k8s.io/v1beta1`."},
					"command":     schema.StringAttribute{Required: true, MarkdownDescription: "Program to run."},
					"args":        schema.ListAttribute{ElementType: types.StringType, Optional: true, MarkdownDescription: "Its arguments."},
					"env":         schema.MapAttribute{ElementType: types.StringType, Optional: true, MarkdownDescription: "Extra environment variables."},
				}},
			}},
		},
	}
}

func setting(description string, validators ...validator.String) schema.Attribute {
	return schema.StringAttribute{Optional: true, Validators: validators, MarkdownDescription: description}
}

func secretSetting(description string) schema.Attribute {
	return schema.StringAttribute{Optional: true, Sensitive: true, MarkdownDescription: description}
}

func switchSetting(description string) schema.Attribute {
	return schema.BoolAttribute{Optional: true, MarkdownDescription: description}
}

var hostAndPort = regexp.MustCompile(`^[^/\s]*/?$`)

type positiveDuration struct{}

func (positiveDuration) Description(context.Context) string { return "a duration above zero" }

func (d positiveDuration) MarkdownDescription(ctx context.Context) string { return d.Description(ctx) }

func (d positiveDuration) ValidateString(ctx context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	if req.ConfigValue.IsNull() || req.ConfigValue.IsUnknown() {
		return
	}
	if duration, err := time.ParseDuration(req.ConfigValue.ValueString()); err != nil || duration <= 0 {
		resp.Diagnostics.AddAttributeError(req.Path, "Invalid duration", fmt.Sprintf(`%s is not %s. Write one such as "30s".`, req.ConfigValue, d.Description(ctx)))
	}
}
