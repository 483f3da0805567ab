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
		description: "Says how some kinds of change roll out: by themselves or by hand, and in which waves.",
		arguments: map[string]schema.Attribute{
			"changes": schema.ListAttribute{
				ElementType: types.StringType,
				Optional:    true,
				MarkdownDescription: "Kinds of change that the class claims. Required unless `paths` is set. The most specific class of a target wins, and a change that none claims is manual.\n" +
					"  - `create`: an Application's first deployment.\n" +
					"  - `chart_version`: the resolved version of a Helm or OCI chart.\n" +
					"  - `values`: Helm values, parameters or value files, or a new commit of a `ref` source.\n" +
					"  - `image`: only `kustomize.images`, or only the inline Helm keys in `image_keys`.\n" +
					"  - `manifests`: a new commit of a Git path source, or its Kustomize or directory options.\n" +
					"  - `source`: the repository, path, chart name, destination or project.\n" +
					"  - `render`: other content from the same inputs, such as a republished chart, an unlocked dependency or a random Secret. Only a class that names it claims it.\n" +
					"  - `any`: all of them but `render`. Argo CD cannot tell the others apart, so they need the agent.",
			},
			"inspect_commits": schema.BoolAttribute{
				Optional: true,
				MarkdownDescription: "Claim a Git commit by the files that it changes: a dependency bump in `Chart.yaml` is `chart_version`, an edit of a value file is `values`, " +
					"and a new tag is `image`. The agent then reads the repository. See [Commits](../guides/commits.md). Default: a commit is one change.",
			},
			"paths": schema.ListAttribute{
				ElementType: types.StringType,
				Optional:    true,
				MarkdownDescription: "Globs for files that the class claims whatever their kind, from the root of the repository, such as `**/dashboards/*.json`. " +
					"It implies `inspect_commits`.",
			},
			"sync": schema.StringAttribute{
				Optional:            true,
				MarkdownDescription: "`automatic` (default), or `manual` to hold these changes for a person's sync, or for `argosync release`, which takes them through the class's waves.",
			},
			"on_mixed": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "What happens when a held change is pending too. `hold` (default) waits for a person. " +
					"`split` ships this class's change with every held input pinned to what is deployed.",
			},
			"image_keys": schema.ListAttribute{
				ElementType: types.StringType,
				Optional:    true,
				MarkdownDescription: "Dotted Helm keys that count as an `image` change, at any depth. Default: `" +
					strings.Join(rule.DefaultImageKeys, "`, `") + "`.",
			},
			"degraded_grace": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "How long an Application may be Degraded after one of these changes before it has failed. Until then the rollout only waits for it. " +
					"`\"0s\"` fails at once. The agent obeys it, and so does an apply with `wait`. Default: `\"1m\"`.",
			},
			"group_by": schema.ListAttribute{
				ElementType: types.StringType,
				Optional:    true,
				MarkdownDescription: "Labels that divide the Applications into groups. Each group has its own waves, soaks, `max_update` and halts. " +
					"Every Application must have the labels, and the classes of a target that have waves must agree. Needs `waves` and the agent.",
			},
			"on_failure": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "What happens when a rollout fails. `halt` (default) stops it. `rollback` also returns the group's Applications that took the change, " +
					"last wave first and once. Without waves it returns only the one that failed. `rollback` needs the agent.",
			},
			"on_newer": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "What happens when a newer chart version or commit comes during a rollout. `restart` (default) begins again at the first wave. " +
					"With `finish`, each wave finishes its revision, and then takes the newest that the wave before has passed. " +
					"`finish` needs `waves` and the agent, and no class of the target may inspect commits.",
			},
			"waves": schema.DynamicAttribute{
				Optional: true,
				MarkdownDescription: "List of waves, in order. Each Application must match exactly one; a last wave with no selector takes the rest. Each is an object with:\n" +
					"  - `name` (String, required) Name of the wave.\n" +
					selectorKeys +
					"  - `max_update` (String) How many Applications update at once: a count or a percentage. `\"0\"` holds the wave. Default: all.\n" +
					"  - `soak` (String) How long the wave stays Healthy before the next starts, such as `\"10m\"`. Needs the agent.\n" +
					"  - `checks` (List of String) Names of [checks](../guides/checks.md) that each Application must pass after its sync. Needs the agent.\n" +
					"  - `max_failures` (String) How many Applications the wave may leave behind because they have failed, cannot be compared or are on a silent cluster: " +
					"a count, or a percentage that is rounded down. It never covers the whole wave. Default: none. Needs the agent.\n" +
					"  - `approval` (Boolean) Wait for `argosync approve` before this wave. Needs the agent.",
			},
		},
	}
}
