package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argosync/terraform-provider-argosync/internal/kube"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// pageSize bounds how many whole objects are in memory: in the Pod, the doctor shares the agent's limit.
const pageSize = 100

// fleet is the little that the checks need of the sets and Applications.
type fleet struct {
	governed []*target
	// rolling are the sets that rely on RollingSync, with a policy or without.
	rolling []*target
}

// target is a set or a standalone Application.
type target struct {
	observed.Meta
	// name is as short as it can be for a reader in Argo CD's namespace.
	name string
	// rules is nil without a policy, and with one that cannot be read.
	rules    *policy.Policy
	rulesErr error
	// report is empty until an agent has read the present policy.
	report       status.Status
	applications []application

	// project is the one under which the agent asks what a set generates.
	project          string
	hasRolloutStatus bool
	// autoSync is true where nothing but RollingSync keeps the template's auto-sync from the Applications.
	autoSync bool
}

type application struct {
	observed.Name
	created      time.Time
	autoSync     bool
	repositories []string
	report       status.Status
}

func (e *examination) readFleet(ctx context.Context) (fleet, error) {
	var f fleet
	sets := map[string]*target{}
	namespaces := e.Cluster.Watched
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	for _, namespace := range namespaces {
		err := e.each(ctx, kube.ApplicationSets, namespace, func(object document.Document) {
			set := e.targetOf(observed.SetOf(object).Meta)
			set.project = observed.NamingOf(object).Template().Text("spec", "project")
			set.hasRolloutStatus = len(object.List("status", "applicationStatus")) > 0
			set.autoSync = object.AutoSync() != nil && !mayDifferFromTemplate(object)
			if sets[set.UID] = set; set.Policy != "" {
				f.governed = append(f.governed, set)
			}
			if reliesOnRollingSync(object) {
				f.rolling = append(f.rolling, set)
			}
		})
		if err != nil {
			return fleet{}, err
		}
		err = e.each(ctx, kube.Applications, namespace, func(object document.Document) {
			a := observed.ApplicationOf(object)
			owner := sets[a.SetUID]
			if a.Policy != "" {
				owner = e.targetOf(a.Meta)
				f.governed = append(f.governed, owner)
			}
			if owner != nil && !a.Deleting {
				created, _ := time.Parse(time.RFC3339, object.Text("metadata", "creationTimestamp")) // The server writes it.
				owner.add(a, created)
			}
		})
		if err != nil {
			return fleet{}, err
		}
	}
	isDeleting := func(t *target) bool { return t.Deleting }
	return fleet{slices.DeleteFunc(f.governed, isDeleting), slices.DeleteFunc(f.rolling, isDeleting)}, nil
}

func (e *examination) each(ctx context.Context, resource schema.GroupVersionResource, namespace string, visit func(document.Document)) error {
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		ctx, cancel := e.call(ctx)
		page, err := e.cluster.Dynamic.Resource(resource).Namespace(namespace).List(ctx, options)
		cancel()
		if err != nil {
			return fmt.Errorf("cannot list %s: %w", resource.Resource, err)
		}
		for _, item := range page.Items {
			visit(item.Object)
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return nil
		}
	}
}

func (e *examination) targetOf(meta observed.Meta) *target {
	t := &target{Meta: meta, name: meta.Name.From(e.Cluster.ArgoCDNamespace)}
	if meta.Policy != "" {
		t.rules, t.rulesErr = policy.Decode(meta.Policy)
		t.report = t.current(meta.StatusText)
	}
	return t
}

// current reads a status, unless that is about an earlier policy.
func (t *target) current(text string) status.Status {
	if report, found := status.Parse(text); found && report.Policy == policy.Digest(t.Policy) {
		return report
	}
	return status.Status{}
}

func (t *target) add(a *observed.Application, created time.Time) {
	member := application{Name: a.Name, created: created, autoSync: a.AutoSync, report: t.current(a.StatusText)}
	member.report.Pending, member.report.Notices = nil, nil
	for _, source := range a.Desired.Sources {
		if !source.IsChart() {
			member.repositories = append(member.repositories, source.RepoURL)
		}
	}
	t.applications = append(t.applications, member)
}

func (t *target) isAcknowledged() bool { return t.report.Policy != "" }

func namesOf(targets []*target) string {
	names := make([]string, len(targets))
	for i, t := range targets {
		names[i] = t.name
	}
	return problem.Enumerate(names)
}

// withoutFleet is the result of a check that needs the sets and Applications.
func withoutFleet(what string) Result {
	return NotChecked.saying("%s, since the sets and Applications cannot be listed", what).fixedBy("fix the fault under cluster, and run this again")
}
