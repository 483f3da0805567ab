package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestWaitsForCRDsFromASetThatDoesNotExistYet(t *testing.T) {
	widgets := newStack(t, "dev")
	operator := widgets.stack(t, "dev")
	group := widgets.Name + ".example.com"
	source := "source: {repoURL: %q, path: app, targetRevision: main}"

	widgets.commit("app/widget.yaml", fmt.Sprintf("---\n{apiVersion: %s/v1, kind: Widget, metadata: {name: first}}", group))
	widgets.Sources, widgets.SyncPolicy = fmt.Sprintf(source, widgets.RepoURL(widgets.Name)), "automated: {}"
	widgets.Rules = []string{ruleOf("ApplicationDependency", "crds", "requires: [{applicationSet: "+operator.Name+"}], sameLabels: [env]")}
	widgets.apply()
	widgets.await("dev", status.RequirementNotMet, "requires set "+operator.Name+" with env=dev, and no Application matches")

	// The operator's set has no rules, and Argo CD syncs it by itself.
	operator.commit("app/crd.yaml", "---\n"+strings.NewReplacer("argoproj.io", group, "rollouts", "widgets", "Rollout", "Widget", "v1alpha1", "v1").Replace(rolloutCRD))
	operator.Sources, operator.SyncPolicy = fmt.Sprintf(source, operator.RepoURL(operator.Name)), "automated: {}"
	operator.apply()
	widgets.await("dev", status.UpToDate)
	widgets.expectOrder("dev")
	if retries := widgets.result("dev", "retryCount"); retries != "<nil>" {
		t.Errorf("the sync took %s retries, so it began too early", retries)
	}
	must(t, containsAll(widgets.argosync(t, "status", widgets.Name, "-o", "dot"), operator.Name+"-dev", "->"))
}

func TestBrokenDatabaseHoldsOnlyItsOwnCluster(t *testing.T) {
	api := newStack(t, "a", "b")
	db := api.stack(t, "a", "b")
	db.Values, db.SyncPolicy = `image: "{{if eq .id `+"`a`"+`}}stuck{{else}}db{{end}}"`, "automated: {}"
	api.SyncPolicy = "automated: {}"
	api.Rules = []string{ruleOf("ApplicationDependency", "db", "requires: [{applicationSet: "+db.Name+"}], sameLabels: [env]")}
	api.apply()
	db.apply()
	api.await("b", status.UpToDate)
	api.await("a", status.RequirementNotMet, db.Name+"-a, which is Progressing")
	api.expectOrder("b")
}

func TestAnnotationOrdersApplicationsAndShowsACycle(t *testing.T) {
	s := newStack(t, "api", "db", "web")
	requires := func(api, db, web string) {
		s.Annotations = fmt.Sprintf(`argosync.io/depends-on: '{{get (dict "api" %q "db" %q "web" %q) .id}}'`, api, db, web)
		s.apply()
	}
	s.SyncPolicy = "automated: {}"
	requires(s.Name+"-db", s.Name+"-web", s.Name+"-api")
	s.await("api", status.DependencyCycle, s.Name+"-api -> "+s.Name+"-db -> "+s.Name+"-web -> "+s.Name+"-api")

	requires(s.Name+"-db", "", s.Name+"-api, ")
	s.awaitAll(status.UpToDate)
	s.expectOrder("db api web")
	must(t, containsAll(s.argosync(t, "status", s.Name, "-o", "mermaid"), "flowchart", "n1 --> n0", "n0 --> n2"))
}
