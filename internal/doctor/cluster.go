package doctor

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// readCluster stops at a cluster that does not answer, so that not every check waits for it in turn.
func (e *examination) readCluster(ctx context.Context) {
	if e.cluster, e.clusterErr = kube.Connect(e.Cluster); e.clusterErr != nil {
		e.fleetErr = e.clusterErr
		return
	}
	e.fleet, e.fleetErr = e.readFleet(ctx)
	_, answered := errors.AsType[*apierrors.StatusError](e.fleetErr)
	if e.fleetErr != nil && (!answered || apierrors.IsUnauthorized(e.fleetErr)) {
		e.cluster, e.clusterErr = nil, e.fleetErr
		return
	}
	e.leases = e.readLeases(ctx)
	e.now = e.cluster.Now()
	coverage := kube.Coverage{Selector: e.Selector}
	if shard, found := e.leases.of(e.Shard); found && e.Shard != "" && e.Selector == "" {
		coverage = shard.Coverage
	}
	e.own = list.Where(e.fleet.governed, func(t *target) bool { return coverage.Covers(&t.Meta) })
}

func (e *examination) checkCluster(ctx context.Context) []Result {
	if e.fleetErr != nil {
		return []Result{Fault.saying("%v", e.fleetErr).fixedBy(e.howToList())}
	}
	applications := 0
	for _, t := range e.fleet.governed {
		applications += len(t.applications)
	}
	results := []Result{OK.saying("Kubernetes has %s with a policy for the agent, and so %s",
		problem.Count(len(e.fleet.governed), "target"), problem.Count(applications, "governed Application"))}

	// Every Argo CD has the project default, and the agent holds what it finds no project for.
	ctx, cancel := e.call(ctx)
	defer cancel()
	namespace := e.Cluster.ArgoCDNamespace
	switch projects, err := e.cluster.Dynamic.Resource(kube.Projects).Namespace(namespace).List(ctx, metav1.ListOptions{Limit: 1}); {
	case err != nil:
		return append(results, Fault.saying("cannot list appprojects: %v", err).fixedBy(e.howToGetRights()))
	case len(projects.Items) == 0:
		return append(results, Fault.saying("namespace %s has no AppProject, so Argo CD does not run there", namespace).
			fixedBy("give the agent and this command Argo CD's namespace as --argocd-namespace"))
	}
	return results
}

func (e *examination) howToList() string {
	switch {
	case apierrors.IsForbidden(e.fleetErr):
		return e.howToGetRights()
	case apierrors.IsNotFound(e.fleetErr):
		return "this cluster lacks Argo CD's custom resource definitions: pick the one that runs Argo CD with --context, or install Argo CD"
	case e.InPod:
		return "check that the Pod has its ServiceAccount's token, and that no network policy keeps it from the Kubernetes API"
	}
	return "point KUBECONFIG or --context at the cluster that runs Argo CD, and renew its credentials if they have expired"
}

func (e *examination) howToGetRights() string {
	if e.InPod {
		return reinstallRoles
	}
	return fmt.Sprintf("ask for the ClusterRole argosync-viewer and the Role of that name in namespace %s, or %s", e.Cluster.Namespace, e.runInPod())
}

// withoutCluster is the result of a check that needs the Kubernetes API.
func withoutCluster(what string) Result {
	return NotChecked.saying("%s, since Kubernetes cannot be asked", what).fixedBy("fix the fault under cluster, and run this again")
}
