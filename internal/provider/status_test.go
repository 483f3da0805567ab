package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestStatusGivesReportsOnThePresentPolicy(t *testing.T) {
	f := newFleet(t)
	compiled, problems := compile.Target(f.manual("dev", "prod", "stale"), nil, compile.Options{Enforcement: compile.Agent})
	if compiled == nil {
		t.Fatal(problems)
	}
	f.argo.MustApply(t, compiled.Document.YAML()+"---\n"+with(f.standalone("solo"), "spec.syncPolicy", nil).YAML())
	digest := policy.Digest(policy.TextOf(compiled.Document))
	mirror := func(report status.Status) string {
		report.Version = status.Version
		patch := document.Document{}
		patch.Set(report.Encode(), "metadata", "annotations", policy.StatusAnnotation)
		return string(patch.JSON())
	}
	f.patch(mirror(status.Status{Policy: digest}))
	for env, report := range map[string]status.Status{
		"dev":   {Policy: digest, Wave: "dev", State: status.Settled, Reason: status.UpToDate},
		"stale": {Policy: "earlier", State: status.Settled, Reason: status.UpToDate},
		"prod": {
			Policy: digest, Wave: "prod", State: status.Held, Reason: status.AwaitingApproval, Explanation: status.Explanation{Message: "prod awaits approval"},
			Group: "addon=dns", LeftBehind: true,
			Pending: []status.PendingChange{{Kinds: []rule.Change{rule.ChangeChartVersion}, Summary: "chart 1.0.0 -> 1.1.0", Held: true}},
			Drift:   []status.DriftedObject{{Object: manifest.Object{Group: "apps", Kind: "Deployment", Name: "api"}, Action: status.DriftReported}},
		},
	} {
		f.awaitField(env, "OutOfSync", "status", "sync", "status")
		f.patchObject(sandbox.Applications, f.name+"-"+env, mirror(report))
	}

	config := f.provider() + strings.Replace(example(t, "data-sources/argosync_status/data-source.tf"), `name = "web"`, fmt.Sprintf("name = %q", f.name), 1)
	one := `data "argosync_status" %q { target = { kind = "Application", name = "%s-%[1]s" } }` + "\n"
	var checks []resource.TestCheckFunc
	for key, want := range map[string]string{
		"web.acknowledged": "true", "web.settled": "false", "web.drifted": "true", "web.applications.%": "3",
		"web.@prod.wave": "prod", "web.@prod.reason": "AwaitingApproval", "web.@prod.message": "prod awaits approval", "web.@prod.sync": "OutOfSync",
		"web.@prod.pending.0.kinds.0": "chart_version", "web.@prod.pending.0.held": "true", "web.@prod.drift.0.name": "api",
		"web.@prod.group": "addon=dns", "web.@prod.left_behind": "true", "web.@dev.left_behind": "false",
		"web.@stale.state": "Unknown", "web.@stale.reason": "NotReported",
		"dev.settled": "true", "dev.drifted": "false", "dev.@dev.pending.#": "0",
		"solo.acknowledged": "false", "solo.settled": "false", "solo.@solo.reason": "NoPolicy",
	} {
		source, attribute, _ := strings.Cut(strings.Replace(key, "@", "applications."+f.name+"-", 1), ".")
		checks = append(checks, resource.TestCheckResourceAttr("data.argosync_status."+source, attribute, want))
	}
	f.run(
		resource.TestStep{Config: f.provider() + fmt.Sprintf(one, "missing", f.name), ExpectError: saying("Target does not exist", "target =")},
		resource.TestStep{Config: config + fmt.Sprintf(one, "dev", f.name) + fmt.Sprintf(one, "solo", f.name), Check: resource.ComposeAggregateTestCheckFunc(checks...)},
	)
}
