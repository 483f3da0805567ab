package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func newResourceDependency() resource.Resource {
	return ruleResource{
		typeName:    "resource_dependency",
		kind:        rule.KindResourceDependency,
		description: "Makes one object of an Application wait for others during a sync.",
		arguments: map[string]schema.Attribute{
			"resource": schema.StringAttribute{
				Required: true,
				MarkdownDescription: "The object that waits, as `Kind/name` or `[[[group/]kind/]namespace/]name`, such as `apps/Deployment//api`. " +
					"An empty group or kind matches any, and an empty namespace is the dependent's own.",
			},
			"requires": schema.ListAttribute{
				ElementType:         types.StringType,
				Required:            true,
				MarkdownDescription: "The objects that must be Healthy first, written the same way.",
			},
		},
	}
}
