package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func newCheck() resource.Resource {
	return ruleResource{
		typeName: "check",
		kind:     rule.KindCheck,
		description: "A reading from Prometheus or an HTTP endpoint. A wave that names it in `checks` passes only on good readings for each of its Applications. " +
			"It needs the agent. See [Checks](../guides/checks.md).",
		arguments: map[string]schema.Attribute{
			"endpoint": schema.StringAttribute{
				Required:            true,
				MarkdownDescription: "A name from the agent's `--endpoints` file, never a URL.",
			},
			"prometheus": schema.DynamicAttribute{
				Optional: true,
				MarkdownDescription: "An instant query, whose every value must be within the limits. Set this or `http`. An object with:\n" +
					"  - `query` (String, required) PromQL. The quoted value of a label matcher may have [placeholders](../guides/checks.md#placeholders).\n" +
					"  - `min`, `max` (Number) The lowest and the highest good value. Set one or both.",
			},
			"http": schema.DynamicAttribute{
				Optional: true,
				MarkdownDescription: "A GET request. Set this or `prometheus`. An object with:\n" +
					"  - `path` (String, required) What is added to the endpoint's URL. It starts with `/`, and may have a query and [placeholders](../guides/checks.md#placeholders).\n" +
					"  - `status` (Number) The good status. Default: `200`.\n" +
					"  - `jq` (String) An expression that must give `true` for the JSON reply.",
			},
			"delay": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "How long after Healthy the first reading is taken. It runs beside the wave's soak, and may be `\"0s\"`. " +
					"Default: `\"5m\"` for `prometheus`, or `interval` if that is longer. For `http` there is none, and the first reading comes after one `interval`.",
			},
			"interval": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "The time between readings. At least `\"1s\"`. Default: `\"30s\"`.",
			},
			"passes": schema.Int64Attribute{
				Optional:            true,
				MarkdownDescription: "How many good readings each Application needs. Readings go on until the wave's soak is over too. Default: `3`.",
			},
			"max_failures": schema.Int64Attribute{
				Optional:            true,
				MarkdownDescription: "How many bad readings an Application may have. One more fails the check. An inconclusive reading is neither good nor bad. Default: `0`.",
			},
		},
	}
}
