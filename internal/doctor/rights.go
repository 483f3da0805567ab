package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const reinstallRoles = "apply the agent's roles and bindings again, from deploy/rbac.yaml, the chart or the module"

// scope is where the agent needs a right.
type scope int

const (
	inWatched scope = iota
	inArgoCD
	inOwn
)

// rights are those of deploy/rbac.yaml.
var rights = []struct {
	scope           scope
	group, resource string
	verbs           []string
}{
	{inWatched, "argoproj.io", "applications", []string{"get", "list", "watch", "patch", "delete"}},
	{inWatched, "argoproj.io", "applicationsets", []string{"list", "watch", "patch"}},
	{inArgoCD, "argoproj.io", "appprojects", []string{"list", "watch"}},
	{inWatched, "", "events", []string{"create", "patch"}},
	{inOwn, "", "configmaps", []string{"list", "watch", "create", "update", "delete"}},
	{inOwn, "coordination.k8s.io", "leases", []string{"get", "create", "update"}},
}

type access = authorizationv1.ResourceAttributes

func (e *examination) checkRights(ctx context.Context) []Result {
	if e.cluster == nil {
		return []Result{withoutCluster("the agent's rights")}
	}
	results := e.reviewRights(ctx)
	const fix = "correct the role, the quota or the admission rule that refuses the write"
	return append(results, e.evidence(results, hasReason(status.WriteFailed), fix)...)
}

func (e *examination) reviewRights(ctx context.Context) []Result {
	user := fmt.Sprintf("system:serviceaccount:%s:%s", e.Cluster.Namespace, e.ServiceAccount)
	caller := e.caller(ctx)
	isCaller := e.InPod || caller == user
	if isCaller {
		user = cmp.Or(caller, "the agent")
	}
	type verdict struct {
		allowed bool
		err     error
	}
	needed := e.neededAccess()
	verdicts := inParallel(needed, func(a access) (v verdict) {
		v.allowed, v.err = e.review(ctx, a, user, isCaller)
		return v
	})
	var denied []access
	var failure error
	for i, v := range verdicts {
		if failure = cmp.Or(failure, v.err); v.err == nil && !v.allowed {
			denied = append(denied, needed[i])
		}
	}

	var results []Result
	if len(denied) > 0 {
		fix := reinstallRoles
		if !isCaller {
			fix += "; if the agent has another ServiceAccount, pass it as --service-account"
		}
		// Rules that Argo CD enforces by itself need no agent, and so no roles.
		hasAgent := isCaller || len(e.leases.agents) > 0 || len(e.fleet.governed) > 0
		results = append(results, faultIf(hasAgent).saying("%s may not %s", user, describeAccess(denied)).fixedBy(fix))
	}
	switch {
	case apierrors.IsForbidden(failure) && !isCaller:
		return append(results, NotChecked.saying("the agent's rights, since you may not create subjectaccessreviews").fixedBy(e.runInPod()))
	case failure != nil:
		return append(results, NotChecked.saying("the agent's rights: %v", failure).fixedBy("run this again"))
	case len(denied) > 0:
		return results
	}
	return []Result{OK.saying("%s has all %d rights that it needs", user, len(needed))}
}

// caller is empty on a cluster that does not say.
func (e *examination) caller(ctx context.Context) string {
	ctx, cancel := e.call(ctx)
	defer cancel()
	review, err := e.cluster.Core.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return ""
	}
	return review.Status.UserInfo.Username
}

func (e *examination) review(ctx context.Context, a access, user string, isCaller bool) (bool, error) {
	ctx, cancel := e.call(ctx)
	defer cancel()
	client := e.cluster.Core.AuthorizationV1()
	if isCaller {
		spec := authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &a}
		review, err := client.SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{Spec: spec}, metav1.CreateOptions{})
		return err == nil && review.Status.Allowed, err
	}
	groups := []string{"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + e.Cluster.Namespace}
	spec := authorizationv1.SubjectAccessReviewSpec{ResourceAttributes: &a, User: user, Groups: groups}
	review, err := client.SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{Spec: spec}, metav1.CreateOptions{})
	return err == nil && review.Status.Allowed, err
}

func (e *examination) neededAccess() []access {
	namespaces := map[scope][]string{inWatched: e.watchedByAgents(), inArgoCD: {e.Cluster.ArgoCDNamespace}, inOwn: {e.Cluster.Namespace}}
	var needed []access
	for _, right := range rights {
		for _, namespace := range namespaces[right.scope] {
			for _, verb := range right.verbs {
				needed = append(needed, access{Namespace: namespace, Group: right.group, Resource: right.resource, Verb: verb})
			}
		}
	}
	return needed
}

// watchedByAgents goes by the Leases where the flags say nothing, since an agent that watches some namespaces may have only Roles.
func (e *examination) watchedByAgents() []string {
	namespaces := slices.Clone(e.Cluster.Watched)
	if len(namespaces) == 0 && !e.InPod {
		agents := e.leases.running()
		if shard, found := e.leases.of(e.Shard); found && e.Shard != "" {
			agents = append(agents[:0], shard)
		}
		for _, agent := range agents {
			if len(agent.Namespaces) == 0 {
				return []string{metav1.NamespaceAll}
			}
			namespaces = append(namespaces, agent.Namespaces...)
		}
	}
	if len(namespaces) == 0 {
		return []string{metav1.NamespaceAll}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// describeAccess reads like "list, watch appprojects in namespace argocd, nor create events in all namespaces".
func describeAccess(denied []access) string {
	var phrases, verbs []string
	for i, a := range denied {
		verbs = append(verbs, a.Verb)
		if i+1 < len(denied) && denied[i+1].Resource == a.Resource && denied[i+1].Namespace == a.Namespace {
			continue
		}
		place := "namespace " + a.Namespace
		if a.Namespace == metav1.NamespaceAll {
			place = "all namespaces"
		}
		phrases, verbs = append(phrases, fmt.Sprintf("%s %s in %s", strings.Join(verbs, ", "), a.Resource, place)), nil
	}
	return strings.Join(phrases, ", nor ")
}
