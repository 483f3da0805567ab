package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// leases are the agents that the caller may see.
type leases struct {
	agents []kube.Agent
	// partial is true where the caller may only get a Lease by its name, as the agent may. Other shards may then run.
	partial bool
	err     error
}

func (e *examination) readLeases(ctx context.Context) leases {
	ctx, cancel := e.call(ctx)
	defer cancel()
	agents, err := e.cluster.Agents(ctx)
	if !apierrors.IsForbidden(err) {
		return leases{agents: agents, err: err}
	}
	own, err := e.cluster.Agent(ctx, e.Shard)
	switch {
	case apierrors.IsNotFound(err):
		return leases{partial: true}
	case err != nil:
		return leases{err: err}
	}
	return leases{agents: []kube.Agent{own}, partial: true}
}

func (l leases) of(shard string) (kube.Agent, bool) {
	if i := slices.IndexFunc(l.agents, func(a kube.Agent) bool { return a.Lease == kube.LeaseOf(shard) }); i >= 0 {
		return l.agents[i], true
	}
	return kube.Agent{}, false
}

func (l leases) running() []kube.Agent {
	return slices.DeleteFunc(slices.Clone(l.agents), func(a kube.Agent) bool { return !a.Running })
}

// covering names the Leases of the running agents that govern the target.
func (l leases) covering(t *target) []string {
	var names []string
	for _, agent := range l.agents {
		if agent.Running && agent.Covers(&t.Meta) {
			names = append(names, agent.Lease)
		}
	}
	return names
}

func (e *examination) checkAgent(ctx context.Context) []Result {
	switch {
	case e.cluster == nil:
		return []Result{withoutCluster("whether an agent runs")}
	case e.leases.err != nil:
		return []Result{NotChecked.saying("whether an agent runs: %v", e.leases.err).fixedBy(e.howToGetRights())}
	}
	results := append(e.judgeLeaders(), e.checkPods(ctx)...)
	if e.fleetErr != nil {
		return append(results, withoutFleet("whether each target has an agent"))
	}
	return slices.Concat(results, e.judgeCoverage(), e.judgeClaims(), e.judgeAcknowledgements())
}

func (e *examination) judgeLeaders() []Result {
	var results []Result
	for _, agent := range e.leases.agents {
		if agent.Running {
			results = append(results, OK.saying("%s is led by %s%s", agent.Lease, agent.Holder, describeCoverage(agent.Coverage)))
			continue
		}
		missed := slices.ContainsFunc(e.fleet.governed, func(t *target) bool { return agent.Covers(&t.Meta) && len(e.leases.covering(t)) == 0 })
		isOwn := e.InPod && agent.Lease == kube.LeaseOf(e.Shard)
		results = append(results, faultIf(missed || isOwn).
			saying("%s has had no leader since %s", agent.Lease, agent.Renewed.UTC().Format(time.RFC3339)).
			fixedBy(fmt.Sprintf("find why with: %s; or if you have retired it, run: %s",
				e.kubectl("logs deploy/%s", agent.Lease), e.kubectl("delete lease %s", agent.Lease))))
	}

	_, found := e.leases.of(e.Shard)
	switch isExpected := e.InPod || e.Shard != ""; {
	case isExpected && !found:
		results = append(results, Fault.saying("there is no Lease %s in namespace %s, so that agent has never led", kube.LeaseOf(e.Shard), e.Cluster.Namespace).
			fixedBy("find why with: "+e.kubectl("logs deploy/%s", kube.LeaseOf(e.Shard))))
	case len(e.leases.agents) == 0:
		results = append(results, faultIf(len(e.fleet.governed) > 0).saying("no agent has run in namespace %s", e.Cluster.Namespace).
			fixedBy("install the agent if a rule needs it, or pass its namespace as --namespace; if it is installed, find why with: "+e.kubectl("describe deployments")))
	}
	return results
}

func describeCoverage(coverage kube.Coverage) string {
	var text string
	if coverage.Selector != "" {
		text += ", for the labels " + coverage.Selector
	}
	if len(coverage.Namespaces) > 0 {
		text += ", in " + strings.Join(coverage.Namespaces, ", ")
	}
	return text
}

// checkPods finds why a Pod does not start. It adds nothing for a caller who may not list them, as the agent may not.
func (e *examination) checkPods(ctx context.Context) []Result {
	ctx, cancel := e.call(ctx)
	defer cancel()
	pods, err := e.cluster.Core.CoreV1().Pods(e.Cluster.Namespace).List(ctx, metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=argosync"})
	if apierrors.IsForbidden(err) {
		return nil
	} else if err != nil {
		return []Result{NotChecked.saying("whether the agent's Pods run: %v", err).fixedBy("run this again")}
	}
	var results []Result
	for _, pod := range pods.Items {
		if trouble := troubleOf(pod); trouble != "" {
			results = append(results, faultIf(len(e.leases.running()) == 0).saying("Pod %s does not run: %s", pod.Name, trouble).
				fixedBy(cmp.Or(podFixes[trouble], "correct what it reports")+"; see: "+e.kubectl("describe pod %s", pod.Name)))
		}
	}
	return results
}

var podFixes = map[string]string{
	"ErrImagePull":     "push the image, and check its name and the pull secret",
	"ImagePullBackOff": "push the image, and check its name and the pull secret",
	"OOMKilled":        "raise its memory limit and GOMEMLIMIT, or shard the fleet",
	"CrashLoopBackOff": "correct the error that ends its log",
}

// troubleOf gives Kubernetes' one word for why a Pod does not run, or "" if it does or is only starting.
func troubleOf(pod corev1.Pod) string {
	if pod.DeletionTimestamp != nil {
		return ""
	}
	for _, container := range pod.Status.ContainerStatuses {
		waiting, last := container.State.Waiting, container.LastTerminationState.Terminated
		switch {
		case waiting == nil || waiting.Reason == "ContainerCreating" || waiting.Reason == "PodInitializing":
		case last != nil && last.Reason == "OOMKilled":
			return last.Reason
		default:
			return waiting.Reason
		}
	}
	if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Reason == corev1.PodReasonUnschedulable }) {
		return corev1.PodReasonUnschedulable
	}
	return ""
}

func (e *examination) judgeCoverage() []Result {
	governed := e.fleet.governed
	uncovered := list.Where(governed, func(t *target) bool { return len(e.leases.covering(t)) == 0 })
	contested := list.Where(governed, func(t *target) bool { return len(e.leases.covering(t)) > 1 })
	const fromOutside = "run argosync doctor outside the Pod, with the role argosync-viewer"
	var results []Result
	switch {
	case len(uncovered) == 0:
	case e.leases.partial && len(e.leases.running()) > 0:
		results = append(results, NotChecked.saying("whether another shard governs %s: this account may not list the Leases", namesOf(uncovered)).fixedBy(fromOutside))
	case e.leases.partial: // The missing leader is the fault.
	default:
		results = append(results, Fault.saying("no running agent governs %s", namesOf(uncovered)).
			fixedBy("start the agent; with shards, see that one's --selector and --watch-namespace match each target's own labels and namespace"))
	}
	if len(contested) > 0 {
		results = append(results, Fault.saying("several shards govern %s, and undo each other's work: %s has %s",
			namesOf(contested), contested[0].name, strings.Join(e.leases.covering(contested[0]), " and ")).
			fixedBy("give the shards selectors that exclude each other, such as team=a and team!=a"))
	}
	switch {
	case len(governed) == 0 || len(uncovered)+len(contested) > 0:
		return results
	case e.leases.partial:
		return []Result{OK.saying("it governs every target; a second shard would show only outside the Pod")}
	}
	return []Result{OK.saying("each target has exactly one agent")}
}

// judgeAcknowledgements finds an agent that leads, and does not get round to its targets.
func (e *examination) judgeAcknowledgements() []Result {
	unread := list.Where(e.own, func(t *target) bool { return len(e.leases.covering(t)) > 0 && !t.isAcknowledged() })
	if len(unread) == 0 {
		return nil
	}
	return []Result{Warning.saying("the agent has not acknowledged the policy of %s", namesOf(unread)).
		fixedBy("that takes a moment after an apply or a start; if it lasts, find why with: " + e.kubectl("logs %s", e.deployment()))}
}

// judgeClaims finds the targets that an agent here covers, and leaves to one in another namespace.
func (e *examination) judgeClaims() (results []Result) {
	byNamespace := map[string][]string{}
	for _, t := range e.fleet.governed {
		if claim := status.ClaimOn(&t.Meta); claim.IsForeignTo(e.Cluster.Namespace) && len(e.leases.covering(t)) > 0 {
			byNamespace[claim.Namespace] = append(byNamespace[claim.Namespace], t.name)
		}
	}
	for _, other := range slices.Sorted(maps.Keys(byNamespace)) {
		names := byNamespace[other]
		results = append(results, Fault.saying("the agent in namespace %s governs %s, so the one in namespace %s leaves that alone", other, problem.Enumerate(names), e.Cluster.Namespace).
			fixedBy(fmt.Sprintf("remove one agent, or part them with --selector or --watch-namespace. To hand a target over, run: argosync resume %s --take-over -n %s", names[0], e.Cluster.Namespace)))
	}
	return results
}
