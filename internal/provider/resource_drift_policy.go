package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func newDriftPolicy() resource.Resource {
	return ruleResource{
		typeName:    "drift_policy",
		kind:        rule.KindDriftPolicy,
		description: "Says what happens when the cluster differs from what was last deployed.",
		arguments: map[string]schema.Attribute{
			"mode": schema.StringAttribute{
				Required: true,
				MarkdownDescription: "`correct` repairs drift, and `warn` only reports it. Both need the agent, " +
					"unless you [choose Argo CD's self-heal](../guides/drift.md#argo-cds-self-heal) for `correct`.",
			},
			"exclude": schema.DynamicAttribute{
				Optional: true,
				MarkdownDescription: "List of objects whose drift is left alone. Changes to them in Git are still deployed. Each is an object with:\n" +
					"  - `group`, `kind`, `namespace`, `name` (String) Globs that pick the objects. One left out matches anything.\n" +
					"  - `labels` (Map of String) Labels that the objects must all have.",
			},
			"ignore": schema.DynamicAttribute{
				Optional: true,
				MarkdownDescription: "List of fields that argosync never changes: it doesn't repair them, and a sync leaves their live value. " +
					"Each is an object that sets at least one of the last three keys:\n" +
					"  - `group`, `kind` (String) Globs that pick the objects. One left out matches anything.\n" +
					"  - `namespace`, `name` (String) Exact values that narrow them.\n" +
					"  - `json_pointers` (List of String) Fields, such as `/spec/replicas`.\n" +
					"  - `jq_path_expressions` (List of String) Fields as jq paths.\n" +
					"  - `managed_fields_managers` (List of String) Field managers whose fields are all ignored.\n\n" +
					"  Argo CD treats a custom resource's list as one value, so plan warns about a path into its items. Ignore the whole list, or use `exclude`.",
			},
		},
	}
}
