package provider

import (
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/mapvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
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
			"server_addr": setting("Host and port of the Argo CD API server, such as `argocd.example.com:443`. Environment: `ARGOCD_SERVER`.", hostAndPort),
			"auth_token":  secretSetting("API token. It wins over `username` and `password`. Environment: `ARGOCD_AUTH_TOKEN`.", oneLine),
			"username":    setting("Local account to log in as. Environment: `ARGOCD_AUTH_USERNAME`.", oneLine),
			"password":    secretSetting("Password of that account. Environment: `ARGOCD_AUTH_PASSWORD`.", oneLine),

			"use_local_config": switchSetting("Take the address and the token from `argocd login`, and renew an SSO token. `server_addr` and `auth_token` win where set."),
			"config_path":      setting("File that `use_local_config` reads. Default: the `argocd` CLI's own. Environment: `ARGOCD_CONFIG_PATH`.", oneLine),
			"context":          setting("Context of that file. Default: its current one. Environment: `ARGOCD_CONTEXT`.", oneLine),

			"plain_text":       switchSetting("Connect without TLS."),
			"insecure":         switchSetting("Do not verify the server's certificate. Environment: `ARGOCD_INSECURE`."),
			"cert_file":        setting("PEM file of certificate authorities to trust beside the system's.", oneLine),
			"client_cert_file": setting("PEM file of a client certificate.", oneLine, stringvalidator.AlsoRequires(path.MatchRoot("client_cert_key"))),
			"client_cert_key":  setting("PEM file of that certificate's key.", oneLine, stringvalidator.AlsoRequires(path.MatchRoot("client_cert_file"))),

			"grpc_web":           switchSetting("Accepted so that a copied block works. It changes nothing: every call is HTTP/1.1, which passes proxies that lack gRPC."),
			"grpc_web_root_path": setting("Path that Argo CD is served under, such as `argo-cd`.", oneLine),
			"user_agent":         setting("`User-Agent` of each request.", oneLine),
			"headers": schema.SetAttribute{
				ElementType: types.StringType, Optional: true, Sensitive: true,
				Validators:          []validator.Set{setvalidator.NoNullValues(), setvalidator.ValueStringsAre(httpHeader)},
				MarkdownDescription: "Extra HTTP headers, each as `Name: value`.",
			},
			"request_timeout": setting("Time limit of each call, such as `30s`. Default: `1m`.", positiveDuration),
			"render_diff":     switchSetting("Have plan show the objects and fields that a new revision would change. Default: `true`."),

			"port_forward":                switchSetting("Reach an `argocd-server` pod through the Kubernetes API. A token or a login is still needed."),
			"port_forward_with_namespace": setting("Like `port_forward`, for a pod in this namespace in place of `argocd`.", oneLine),
			"core": switchSetting("Use the Kubernetes API in place of Argo CD's. Writes are then compare-and-swap, and a set may template its `project`. " +
				"A manifest with no namespace goes to that of the kubeconfig context, or to `argocd` if that is unset or `default`."),
		},
		Blocks: map[string]schema.Block{"kubernetes": kubernetesBlock()},
	}
}

var atMostOne = []validator.List{listvalidator.SizeAtMost(1)}

func kubernetesBlock() schema.Block {
	return schema.ListNestedBlock{
		MarkdownDescription: "Overrides of the kubeconfig, for `core` and port-forwarding.",
		Validators:          atMostOne,
		NestedObject: schema.NestedBlockObject{
			Attributes: map[string]schema.Attribute{
				"config_path":              setting("Kubeconfig file. Default: `KUBECONFIG`, then `~/.kube/config`.", oneLine),
				"config_context":           setting("Context to use. Environment: `KUBE_CTX`.", oneLine),
				"config_context_auth_info": setting("Kubeconfig user to use in place of the context's. Environment: `KUBE_CTX_AUTH_INFO`.", oneLine),
				"config_context_cluster":   setting("Kubeconfig cluster to use in place of the context's. Environment: `KUBE_CTX_CLUSTER`.", oneLine),
				"host":                     setting("URL of the Kubernetes API. Environment: `KUBE_HOST`.", oneLine),
				"insecure":                 switchSetting("Do not verify its certificate. Environment: `KUBE_INSECURE`."),
				"cluster_ca_certificate":   setting("Certificate authorities to trust, as PEM. Environment: `KUBE_CLUSTER_CA_CERT_DATA`.", pemData),
				"username":                 setting("User for basic authentication. Environment: `KUBE_USER`.", oneLine),
				"password":                 secretSetting("Password for basic authentication. Environment: `KUBE_PASSWORD`.", oneLine),
				"token":                    secretSetting("Bearer token. Environment: `KUBE_TOKEN`.", oneLine),
				"client_certificate":       setting("Client certificate, as PEM. Environment: `KUBE_CLIENT_CERT_DATA`.", pemData),
				"client_key":               secretSetting("Its key, as PEM. Environment: `KUBE_CLIENT_KEY_DATA`.", pemData),
			},
			Blocks: map[string]schema.Block{"exec": execBlock()},
		},
	}
}

func execBlock() schema.Block {
	required := func(description string) schema.Attribute {
		return schema.StringAttribute{Required: true, Validators: []validator.String{stringvalidator.LengthAtLeast(1), oneLine}, MarkdownDescription: description}
	}
	return schema.ListNestedBlock{
		MarkdownDescription: "A credential plugin, such as `aws eks get-token`.",
		Validators:          atMostOne,
		NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
			"api_version": required("Version of its output, such as `client.authentication.k8s.io/v1beta1`."),
			"command":     required("Program to run."),
			"args": schema.ListAttribute{
				ElementType: types.StringType, Optional: true, Validators: []validator.List{listvalidator.NoNullValues()},
				MarkdownDescription: "Its arguments.",
			},
			"env": schema.MapAttribute{
				ElementType: types.StringType, Optional: true, Validators: []validator.Map{mapvalidator.NoNullValues()},
				MarkdownDescription: "Extra environment variables.",
			},
		}},
	}
}

func setting(description string, validators ...validator.String) schema.Attribute {
	return schema.StringAttribute{Optional: true, Validators: validators, MarkdownDescription: description}
}

func secretSetting(description string, validators ...validator.String) schema.Attribute {
	return schema.StringAttribute{Optional: true, Sensitive: true, Validators: validators, MarkdownDescription: description}
}

func switchSetting(description string) schema.Attribute {
	return schema.BoolAttribute{Optional: true, MarkdownDescription: description}
}
