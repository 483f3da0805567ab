package provider

import (
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func newRolloutClass() resource.Resource {
	return ruleResource{
		typeName:    "rollout_class",
		kind:        rule.KindRolloutClass,
		description: "Says which kinds of change deploy automatically, and in which waves.",
		arguments: map[string]schema.Attribute{
			"changes": schema.ListAttribute{
				ElementType: types.StringType,
				Optional:    true,
				MarkdownDescription: "Kinds of change that the class covers. Required unless `paths` is set. " +
					"If several classes cover a change, the most specific one applies. A change that no class covers waits for a person.\n" +
					"  - `create`: an Application's first deployment.\n" +
					"  - `chart_version`: the resolved version of a Helm or OCI chart.\n" +
					"  - `values`: Helm values, parameters or value files, or a new commit of a `ref` source.\n" +
					"  - `image`: only `kustomize.images`, or only the inline Helm keys in `image_keys`.\n" +
					"  - `manifests`: a new commit of a Git path source, or its Kustomize or directory options.\n" +
					"  - `source`: the repository, path, chart name, destination or project.\n" +
					"  - `render`: other content from the same inputs, such as a republished chart, an unlocked dependency or a random Secret. A class covers it only by naming it.\n" +
					"  - `remove`: the deletion of an Application that its set no longer generates. See [Removals](../guides/removals.md).\n" +
					"  - `any`: every kind except `render`. Argo CD cannot tell the kinds apart, so any other choice needs the agent.",
			},
			"inspect_commits": schema.BoolAttribute{
				Optional: true,
				MarkdownDescription: "Classify a Git commit by the files that it changes: a dependency bump in `Chart.yaml` is `chart_version`, an edit of a value file is `values`, " +
					"and a new tag is `image`. The agent then reads the repository. See [Commits](../guides/commits.md). Default: a commit is one change.",
			},
			"paths": schema.ListAttribute{
				ElementType: types.StringType,
				Optional:    true,
				MarkdownDescription: "Globs such as `**/dashboards/*.json`, from the root of the repository. The class covers every change to those files, whatever its kind. " +
					"It implies `inspect_commits`.",
			},
			"sync": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "`automatic` (default) or `manual`. A manual class holds its changes until a person syncs them, or sends them through its waves with `argosync release`.",
			},
			"on_mixed": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "What happens when a held change is pending too. `hold` (default) waits for a person. " +
					"`split` deploys this class's change alone, and the held change stays held. For example, it deploys a new chart with the old values.",
			},
			"image_keys": schema.ListAttribute{
				ElementType: types.StringType,
				Optional:    true,
				MarkdownDescription: "Dotted Helm keys that count as an `image` change, at any depth. Default: `" +
					strings.Join(rule.DefaultImageKeys, "`, `") + "`.",
			},
			"degraded_grace": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "How long an Application may be Degraded after one of these changes before it counts as failed. Until then, the rollout waits for it. " +
					"`\"0s\"` fails at once. The agent obeys it, and so does an apply with `wait`. Default: `\"1m\"`.",
			},
			"removal_grace": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "How long an Application stays after its set has stopped generating it. If it is generated again in that time, nothing has happened. " +
					"Needs the agent. Default: `\"5m\"`.",
			},
			"max_removals": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "How many Applications may be removed at once: a count, or a percentage of the set. If more are, each of them waits for a person. " +
					"A percentage always allows three. Needs the agent. Default: `\"50%\"`.",
			},
			"group_by": schema.ListAttribute{
				ElementType: types.StringType,
				Optional:    true,
				MarkdownDescription: "Labels that divide the Applications into groups. Each group has its own waves, soaks, `max_update` and halts. " +
					"Every Application must have the labels, and the classes of a target that have waves must agree. Needs `waves` and the agent.",
			},
			"on_failure": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "What happens when a rollout fails. `halt` (default) stops it. `rollback` also rolls back each Application of the group that deployed the change, " +
					"starting with the last wave. It tries that once. Without waves, it rolls back only the Application that failed. `rollback` needs the agent.",
			},
			"on_newer": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "What happens when a newer chart version or commit comes during a rollout. `restart` (default) begins again at the first wave. " +
					"With `finish`, each wave finishes its revision, and then takes the newest that the wave before has passed. " +
					"`finish` needs `waves` and the agent. Where commits are inspected, all automatic classes that can claim their files must have it.",
			},
			"waves": schema.DynamicAttribute{
				Optional: true,
				MarkdownDescription: "List of waves, in order. Each Application must match exactly one; a last wave with no selector takes the rest. Each is an object with:\n" +
					"  - `name` (String, required) Name of the wave.\n" +
					selectorKeys +
					"  - `max_update` (String) How many Applications update at once: a count or a percentage. `\"0\"` holds the wave. Default: all.\n" +
					"  - `soak` (String) How long the wave stays Healthy before the next starts, such as `\"10m\"`. Needs the agent.\n" +
					"  - `checks` (List of String) Names of [checks](../guides/checks.md) that each Application must pass after its sync. Needs the agent.\n" +
					"  - `max_failures` (String) How many Applications the rollout may continue without, if they have failed, cannot be compared or are on a cluster that does not answer. " +
					"A count, or a percentage that is rounded down. At least one Application of the wave must always succeed. Default: none. Needs the agent.\n" +
					"  - `approval` (Boolean) Wait for `argosync approve` before this wave. Needs the agent.",
			},
		},
	}
}
