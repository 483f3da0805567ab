package doctor

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// The releases of Argo CD that the tests run on.
const testedReleases = "2.14, 3.1 and 3.6"

var oldestTested, newestTested = version.MajorMinor(2, 14), version.MajorMinor(3, 6)

var deployments = schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}

func (e *examination) checkVersions(ctx context.Context) []Result {
	results := []Result{OK.saying("the CLI is %s", e.Version)}
	running := e.leases.running()
	for _, agent := range running {
		results = append(results, judgeAgentVersion(agent, e.Version))
	}
	if len(running) == 0 {
		results = append(results, NotChecked.saying("the agent's version, which only a running leader states").fixedBy("see the result under agent"))
	}
	results = append(results, e.checkArgoCDVersion(ctx))
	if e.fleetErr != nil {
		return append(results, withoutFleet("whether the agent can read every policy"))
	}
	if names, message := e.reported(hasReason(status.UnreadableRecord)); names != "" {
		results = append(results, Fault.saying("the agent says of %s: %s", names, message).fixedBy("upgrade the agent, or delete that ConfigMap"))
	}
	return append(results, judgePolicies(e.own, e.InPod)...)
}

func judgeAgentVersion(agent kube.Agent, cli string) Result {
	if strings.TrimPrefix(agent.Version, "v") != strings.TrimPrefix(cli, "v") {
		return Warning.saying("%s is %s, and the CLI is %s", agent.Lease, agent.Version, cli).
			fixedBy("upgrade the older of the two, since an older release cannot read what a newer one stores")
	}
	return OK.saying("%s is %s", agent.Lease, agent.Version)
}

func (e *examination) checkArgoCDVersion(ctx context.Context) Result {
	if e.greeting.Version != "" {
		return judgeArgoCDVersion(e.greeting.Version)
	}
	if tag := e.serverImageTag(ctx); tag != "" {
		result := judgeArgoCDVersion(tag)
		result.Message += " (by the tag of argocd-server's image)"
		return result
	}
	unknown := NotChecked.saying("Argo CD's version, which its API tells")
	if e.InPod || e.ArgoCD.ServerAddr != "" {
		return unknown.fixedBy("see the result under argocd-api")
	}
	return unknown.fixedBy("set ARGOCD_SERVER, or " + e.runInPod())
}

// serverImageTag is empty for a caller who may not read Argo CD's Deployments, as the agent may not.
func (e *examination) serverImageTag(ctx context.Context) string {
	if e.cluster == nil || e.InPod {
		return ""
	}
	ctx, cancel := e.call(ctx)
	defer cancel()
	options := metav1.ListOptions{LabelSelector: "app.kubernetes.io/part-of=argocd,app.kubernetes.io/component=server"}
	list, err := e.cluster.Dynamic.Resource(deployments).Namespace(e.Cluster.ArgoCDNamespace).List(ctx, options)
	if err != nil || len(list.Items) != 1 {
		return ""
	}
	for _, container := range document.Document(list.Items[0].Object).Objects("spec", "template", "spec", "containers") {
		image, _, _ := strings.Cut(container.Text("image"), "@")
		if _, tag, found := strings.Cut(image, "/argocd:"); found {
			return tag
		}
	}
	return ""
}

func judgeArgoCDVersion(text string) Result {
	parsed, err := version.ParseGeneric(text)
	if err != nil {
		return NotChecked.saying("Argo CD's version, since %q is not one", text).fixedBy("see that it is one of " + testedReleases + ", or between them")
	}
	switch release := version.MajorMinor(parsed.Major(), parsed.Minor()); {
	case release.LessThan(oldestTested):
		return Fault.saying("Argo CD is %s, and argosync needs %s or later", parsed, oldestTested).fixedBy("upgrade Argo CD; " + testedReleases + " are tested")
	case newestTested.LessThan(release):
		return Warning.saying("Argo CD is %s, which is newer than the tested %s", parsed, testedReleases).
			fixedBy("look for a newer argosync, and until then watch a rollout of a set that does not matter")
	}
	return OK.saying("Argo CD is %s", parsed)
}

// judgePolicies takes the agent's word where it has one. In the Pod, this program is the agent's, and reads what that does.
func judgePolicies(targets []*target, inPod bool) []Result {
	var refused, tooNew []*target
	for _, t := range targets {
		if t.report.Reason == status.UnreadablePolicy || t.rulesErr != nil && inPod {
			refused = append(refused, t)
		} else if t.rulesErr != nil {
			tooNew = append(tooNew, t)
		}
	}
	var results []Result
	if len(refused) > 0 {
		result := Fault.saying("the agent cannot read the policy of %s, so nothing rolls out there", namesOf(refused))
		if err := refused[0].rulesErr; err != nil {
			result.Message += ": " + err.Error()
		}
		results = append(results, result.fixedBy("upgrade the agent to the provider's release; if the policy was edited by hand, apply the rules again"))
	}
	if len(tooNew) > 0 {
		results = append(results, Warning.saying("this CLI cannot read the policy of %s, so it leaves out their repositories and endpoints: %v",
			namesOf(tooNew), tooNew[0].rulesErr).fixedBy("upgrade the CLI and the agent to the provider's release"))
	}
	return results
}
