package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

func (*statusSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	type attributes = map[string]schema.Attribute
	text := func(description string) schema.Attribute {
		return schema.StringAttribute{Computed: true, MarkdownDescription: description}
	}
	truth := func(description string) schema.Attribute {
		return schema.BoolAttribute{Computed: true, MarkdownDescription: description}
	}
	list := func(description string, item attributes) schema.Attribute {
		return schema.ListNestedAttribute{Computed: true, MarkdownDescription: description, NestedObject: schema.NestedAttributeObject{Attributes: item}}
	}
	application := attributes{
		"group":       text("Its group under `group_by`, such as `addon=dns`, or empty."),
		"left_behind": truth("Whether rollouts go on without it, by `max_failures` or because someone has skipped it."),
		"wave":        text("Name of its wave, or empty."),
		"state":       text("`Settled`, `Waiting`, `Held`, `Rolling` or `Failed`. It is `Unknown` without a report on the present policy."),
		"reason":      text("Why, in one word, such as `AwaitingApproval`. An `Unknown` state has `NoPolicy` or `NotReported`."),
		"message":     text("Why, in a sentence."),
		"sync":        text("Argo CD's sync status, such as `OutOfSync`. It needs no agent."),
		"health":      text("Argo CD's health status, such as `Healthy`. It needs no agent."),
		"pending": list("How its target differs from what was last deployed.", attributes{
			"kinds":   schema.ListAttribute{ElementType: types.StringType, Computed: true, MarkdownDescription: "Kinds of change, such as `chart_version`."},
			"summary": text("The change in a few words, without Helm values."),
			"held":    truth("Whether only a person can release it."),
		}),
		"drift": list("Live objects that differ from what was last deployed.", attributes{
			"group":     text("API group, which is empty for the core one."),
			"kind":      text("Kind of the object."),
			"namespace": text("Its namespace, if it has one."),
			"name":      text("Its name."),
			"action":    text("`Reported`, `Repairing`, or `Contested` when something keeps undoing the repair."),
		}),
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads what the agent reports about the Applications of a set, or about one Application, for `check` blocks and outputs. " +
			"The reports are annotations that anyone who may edit an Application can write, so let them inform and never authorise.",
		Attributes: attributes{
			"target": schema.SingleNestedAttribute{
				Required:            true,
				MarkdownDescription: "The set or the Application to read.",
				Attributes: attributes{
					"kind":      schema.StringAttribute{Required: true, Validators: kindValidators, MarkdownDescription: kindDescription},
					"name":      schema.StringAttribute{Required: true, Validators: nameValidators, MarkdownDescription: nameDescription},
					"namespace": schema.StringAttribute{Optional: true, Validators: nameValidators, MarkdownDescription: namespaceDescription},
				},
			},
			"acknowledged": truth("Whether an agent has read the target's present policy."),
			"settled":      truth("Whether the policy is acknowledged and every Application is `Settled`."),
			"drifted":      truth("Whether the agent reports drift for any Application. It is false with no agent, so check `acknowledged` too."),
			"applications": schema.MapNestedAttribute{
				Computed:            true,
				MarkdownDescription: "Each Application, by name.",
				NestedObject:        schema.NestedAttributeObject{Attributes: application},
			},
		},
	}
}
