package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func newApproval() resource.Resource {
	return ruleResource{
		typeName: "approval",
		kind:     rule.KindApproval,
		description: "Approves exact revisions for a wave that has `approval = true`, so that review and merge are the audit trail. " +
			"Every other gate still applies, and it releases no held change.",
		arguments: map[string]schema.Attribute{
			"wave": schema.StringAttribute{Required: true, MarkdownDescription: "Name of the wave."},
			"source": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "The chart or repository that the revisions are of: a chart's name, the end of a repository's URL, or both, as in `charts.example.com/dns`. " +
					"Without it, a version approves nothing if the wave deploys more than one chart.",
			},
			"revisions": schema.ListAttribute{
				ElementType:         types.StringType,
				Required:            true,
				MarkdownDescription: "Up to 50 exact chart versions, whole commit IDs or `sha256:` digests. A change that is not to one of these still waits.",
			},
			"reason": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "One line for the summary and the history, of up to 200 characters.",
			},
		},
	}
}
