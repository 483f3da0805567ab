package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func newFreeze() resource.Resource {
	return ruleResource{
		typeName: "freeze",
		kind:     rule.KindFreeze,
		description: "Stops the syncs of rollouts for a time. Repairs, timeouts and rollbacks go on, and `argosync release --through-freeze` ships an urgent fix. " +
			"It needs the agent.",
		arguments: map[string]schema.Attribute{
			"from": schema.StringAttribute{
				Required:            true,
				MarkdownDescription: "When the freeze begins, in the form of RFC 3339, such as `\"2026-12-23T00:00:00Z\"`.",
			},
			"until": schema.StringAttribute{
				Required:            true,
				MarkdownDescription: "When it ends, in the same form.",
			},
			"waves": schema.ListAttribute{
				ElementType:         types.StringType,
				Optional:            true,
				MarkdownDescription: "Names of the waves that it covers. Default: every Application of the target.",
			},
			"reason": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "One line for summaries and statuses, of up to 200 characters.",
			},
		},
	}
}
