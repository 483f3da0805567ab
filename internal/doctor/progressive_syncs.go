package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
)

// No API tells whether the ApplicationSet controller does progressive syncs, and the agent may not read its settings.
// An apply finds out by writing a set. Here the evidence is what the controller has made of those that exist.

// controllerLag is how long after it has made an Application the controller may take to report on it.
const controllerLag = 5 * time.Second

// sign is what one set shows of progressive syncs.
type sign int

const (
	noSign sign = iota
	signOfOff
	// signOfOnceOn is a rollout status alone, which Argo CD 2.14 keeps after they are turned off.
	signOfOnceOn
	signOfOn
)

// reliesOnRollingSync includes a set whose steps all hold, if auto-sync would take over without them.
func reliesOnRollingSync(set document.Document) bool {
	return policy.StarterOf(set) == policy.StarterRollingSync || len(set.Steps()) > 0 && set.AutoSync() != nil
}

func mayDifferFromTemplate(set document.Document) bool {
	isUpdated := slices.Contains([]string{"", policy.SyncAndDelete, policy.CreateAndUpdate}, set.Text(policy.ApplicationsSyncField...))
	return !isUpdated || set.Get("spec", "ignoreApplicationDifferences") != nil || strings.Contains(set.Text("spec", "templatePatch"), "automated")
}

func signOf(set *target, now time.Time) sign {
	settled := slices.ContainsFunc(set.applications, func(a application) bool { return now.Sub(a.created) > controllerLag })
	// RollingSync takes auto-sync off each Application.
	syncsItself := slices.ContainsFunc(set.applications, func(a application) bool { return a.autoSync })
	switch {
	case set.Error != "" || len(set.applications) == 0:
		return noSign
	case set.autoSync && syncsItself, !set.hasRolloutStatus && settled:
		return signOfOff
	case !set.hasRolloutStatus:
		return noSign
	case set.autoSync:
		return signOfOn
	}
	return signOfOnceOn
}

// clearsRolloutStatus is true from the oldest release that is known to do so when progressive syncs are turned off.
func clearsRolloutStatus(release string) bool {
	parsed, err := version.ParseGeneric(release)
	return err == nil && parsed.AtLeast(version.MajorMinor(3, 1).WithPatch(16))
}

func (e *examination) checkProgressiveSyncs(context.Context) []Result {
	sets := e.fleet.rolling
	showing := func(s sign) []*target { return list.Where(sets, func(t *target) bool { return signOf(t, e.now) == s }) }
	off, onceOn, on := showing(signOfOff), showing(signOfOnceOn), showing(signOfOn)
	namespace := e.Cluster.ArgoCDNamespace
	switch {
	case e.fleetErr != nil:
		return []Result{withoutFleet("whether a set relies on RollingSync")}
	case len(sets) == 0:
		return []Result{OK.saying("no set relies on RollingSync, so they may be on or off")}
	case len(off) > 0 && len(on) > 0:
		return []Result{Warning.saying("they are on for %s, but the controller does not follow the steps of %s", namesOf(on), namesOf(off)).
			fixedBy(fmt.Sprintf("that takes a moment after an edit; if it lasts, find why with: kubectl -n %s logs deploy/argocd-applicationset-controller", namespace))}
	case len(off) > 0:
		return []Result{Fault.saying("they are off, so Argo CD ignores the RollingSync steps of %s", namesOf(off)).fixedBy(fmt.Sprintf(
			`set applicationsetcontroller.enable.progressive.syncs: "true" in the ConfigMap argocd-cmd-params-cm, and run: `+
				`kubectl -n %s rollout restart deploy/argocd-applicationset-controller; or set enforcement = "agent", which does not need them`, namespace))}
	case len(on) > 0, len(onceOn) > 0 && clearsRolloutStatus(e.greeting.Version):
		return []Result{OK.saying("they are on, as needed by %s", namesOf(sets))}
	}
	why := "no such set has Applications that the controller has reported on"
	if len(onceOn) > 0 {
		why = "they have been, but an older Argo CD keeps a set's rollout status after they are turned off"
	}
	return []Result{NotChecked.saying("whether they are on, as needed by %s: %s", namesOf(sets), why).
		fixedBy(fmt.Sprintf("look for applicationsetcontroller.enable.progressive.syncs in: kubectl -n %s describe configmap argocd-cmd-params-cm", namespace))}
}
