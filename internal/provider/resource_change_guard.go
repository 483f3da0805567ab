package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func newChangeGuard() resource.Resource {
	return ruleResource{
		typeName:    "change_guard",
		kind:        rule.KindChangeGuard,
		description: "Holds an automatic change for a person if it would act on certain objects, or delete too many. It needs the agent.",
		arguments: map[string]schema.Attribute{
			"hold": schema.DynamicAttribute{
				Optional: true,
				MarkdownDescription: "List of objects that only a person may act on. Each is an object with:\n" +
					"  - `group`, `kind`, `namespace`, `name` (String) Globs that pick the objects. One left out matches anything.\n" +
					"  - `actions` (List of String) Any of `create`, `update` and `delete`. Default: all three.",
			},
			"max_deletions": schema.Int64Attribute{
				Optional:            true,
				MarkdownDescription: "How many objects of one Application a change may delete, with [those that go with them](../guides/guards.md#what-counts-as-a-deletion). `0` holds every deletion. Default: no limit.",
			},
		},
	}
}
