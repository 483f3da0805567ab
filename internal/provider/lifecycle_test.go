package provider_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// manual returns a set that deploys nothing, for tests that only look at the set.
func (f *fleet) manual(envs ...string) document.Document {
	return with(f.manifest(envs...), syncPolicy, nil)
}

func changedPaths(before, after document.Document) string {
	var paths []string
	for _, difference := range manifest.Differences(before, after) {
		paths = append(paths, difference.Path.String())
	}
	return strings.Join(paths, ", ")
}

func TestImportThenOneLabelChangesOnlyThatLabel(t *testing.T) {
	f := newFleet(t)
	set := with(f.manual("dev"), "metadata.labels.team", "a")
	set = with(set, "metadata.finalizers", []any{"resources-finalizer.argocd.argoproj.io"})
	set = with(set, helmValues, map[string]any{"replicas": 0, "empty": map[string]any{}, "off": false, "id": 1234567890123})
	set = with(set, "spec.preservedFields.annotations", []any{"example.com/kept"})
	set = with(set, syncPolicy+".retry.limit", 3)
	if !f.isBefore("3.2") {
		set = with(with(set, "spec.strategy.deletionOrder", "AllAtOnce"), syncPolicy+".retry.refresh", true)
	}
	f.argo.MustApply(t, set.YAML())
	before := f.live()
	f.run(
		resource.TestStep{Config: f.config(set), ExpectError: saying("Set already exists", `import it with the ID "argocd/`+f.name)},
		resource.TestStep{Config: f.config(set), ResourceName: address, ImportState: true, ImportStateId: f.name, ImportStatePersist: true},
		resource.TestStep{
			Config:           f.config(with(set, "metadata.labels.team", "b")),
			ConfigPlanChecks: plans(plancheck.ResourceActionUpdate),
			Check:            then(func() { equal(t, "what changed", changedPaths(before, f.live()), "metadata.labels.team") }),
		},
	)
}

func TestEmptyBlocksKeepTheirMeaning(t *testing.T) {
	f := newFleet(t)
	set := with(f.manifest("dev"), syncPolicy, map[string]any{"automated": map[string]any{}, "retry": map[string]any{}})
	set.Objects("spec", "generators")[0].Set("yes", "list", "template", "metadata", "labels", "from-generator")
	off := f.config(with(with(set, syncPolicy+".automated.enabled", false), chartVersion, "1.1.0"), wait)

	switchOff := resource.TestStep{Config: off, Check: then(func() { f.staysAt("1.0.0", "dev") })}
	if f.isBefore("3.1") {
		// 2.14 would store `automated: {}`, which is on.
		switchOff = resource.TestStep{Config: off, ExpectError: saying("would drop a field", "syncPolicy.automated.enabled", "Nothing was written")}
	}
	f.run(
		resource.TestStep{
			Config: f.config(set, wait),
			Check: then(func() {
				application := document.Document(f.argo.Application(t, f.name+"-dev").Object)
				equal(t, "the policy", string(application.Object("spec", "syncPolicy").JSON()), `{"automated":{},"retry":{}}`)
				equal(t, "the generator's label", application.Text("metadata", "labels", "from-generator"), "yes")
				equal(t, "dev's chart", f.deployed("dev", "chartVersion"), "1.0.0")
			}),
		},
		switchOff,
	)
}

func TestHandEditShowsInThePlanAndIsUndone(t *testing.T) {
	f := newFleet(t)
	set := with(with(f.manual("dev"), helmValues+".message", "ours"), "metadata.labels.team", "a")
	f.run(
		resource.TestStep{Config: f.config(set)},
		resource.TestStep{
			PreConfig: func() {
				f.patch(`{"metadata": {"labels": {"theirs": "x"}, "finalizers": ["resources-finalizer.argocd.argoproj.io"],
					"annotations": {"argosync.io/status": "{}", "argocd.argoproj.io/application-set-refresh": "true"}}}`)
			},
			Config: f.config(set), PlanOnly: true,
		},
		resource.TestStep{
			PreConfig: func() {
				f.patch(`{"metadata": {"labels": {"team": null}}, "spec": {"template": {"spec": {"source": {"helm": {"valuesObject": {"message": "s3cret"}}}}}}}`)
			},
			RefreshState: true, ExpectNonEmptyPlan: true,
			Check: resource.ComposeTestCheckFunc(
				resource.TestCheckResourceAttr(address, "hand_edits.#", "2"),
				resource.TestCheckResourceAttr(address, "hand_edits.0", "metadata.labels.team was removed"),
				resource.TestCheckResourceAttr(address, "hand_edits.1", helmValues+".message was changed"),
			),
		},
		resource.TestStep{
			Config: f.config(set),
			Check: then(func() {
				live := f.live()
				equal(t, "the message", live.Template().Text("spec", "source", "helm", "valuesObject", "message"), "ours")
				equal(t, "the labels", string(live.Object("metadata", "labels").JSON()), `{"team":"a","theirs":"x"}`)
				equal(t, "the finalizers", len(live.List("metadata", "finalizers")), 1)
			}),
		},
		resource.TestStep{Config: f.config(with(set, "metadata.labels", nil)), Check: f.warned("Metadata stays on the set", "metadata.labels.team", "kubectl")},
		resource.TestStep{
			PreConfig: func() {
				if err := f.argo.Dynamic().Resource(sandbox.ApplicationSets).Namespace(sandbox.Namespace).Delete(t.Context(), f.name, metav1.DeleteOptions{}); err != nil {
					t.Fatal(err)
				}
				sandboxtest.Eventually(t, func() error {
					if f.live() != nil {
						return fmt.Errorf("%s is still there", f.name)
					}
					return nil
				})
			},
			Config: f.config(set), ConfigPlanChecks: plans(plancheck.ResourceActionCreate),
		},
	)
}

func TestNullAmongHelmValuesIsAValue(t *testing.T) {
	for name, connect := range map[string]func(*fleet){"api": func(*fleet) {}, "core": (*fleet).useCore} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			connect(f)
			config := f.config(with(f.manual("dev"), helmValues, map[string]any{"message": nil, "replicas": 1}))
			stored := then(func() {
				equal(t, "the values", string(f.live().Object(strings.Split(helmValues, ".")...).JSON()), `{"message":null,"replicas":1}`)
			})
			f.run(
				resource.TestStep{Config: config, Check: stored},
				resource.TestStep{
					PreConfig: func() {
						f.patch(`{"spec": {"template": {"spec": {"source": {"helm": {"valuesObject": {"message": null}}}}}}}`)
					},
					RefreshState: true, ExpectNonEmptyPlan: true,
					Check: resource.TestCheckResourceAttr(address, "hand_edits.0", helmValues+".message was removed"),
				},
				resource.TestStep{Config: config, Check: stored},
			)
		})
	}
}

func TestSetIsNeverReplaced(t *testing.T) {
	f := newFleet(t)
	set := f.manual()
	f.run(
		resource.TestStep{Config: f.config(set)},
		resource.TestStep{Config: f.config(with(set, "metadata.name", f.name+"-2")), ExpectError: saying("cannot be renamed")},
		resource.TestStep{Config: f.config(with(set, "metadata.namespace", "team-a")), ExpectError: saying("cannot be renamed")},
		resource.TestStep{Config: f.config(with(set, "metadata.namespace", "argocd")), ConfigPlanChecks: plans(plancheck.ResourceActionUpdate)},
		resource.TestStep{Config: f.config(set), Taint: []string{address}, ExpectError: saying("neither overwrites nor replaces", "terraform untaint")},
	)
}

func TestSetThatHasGoneIsCreatedAgain(t *testing.T) {
	f := newFleet(t)
	edited := f.config(with(f.manual(), chartVersion, "1.1.0"))
	f.run(
		resource.TestStep{Config: f.config(f.manual())},
		resource.TestStep{Config: edited},
		resource.TestStep{
			PreConfig: func() {
				path := "/api/v1/applicationsets/" + f.name
				must(t, f.argo.API(t.Context(), http.MethodDelete, path, nil, nil))
				eventually(t, "the set to go", func() bool { return f.argo.API(t.Context(), http.MethodGet, path, nil, nil) != nil })
			},
			Config: edited, ConfigPlanChecks: plans(plancheck.ResourceActionCreate),
		},
	)
}

func TestSetInAnotherNamespace(t *testing.T) {
	f := newFleet(t)
	namespace := "team-" + f.name
	f.argo.CreateNamespace(t, namespace)
	set := with(f.manual(), "metadata.namespace", namespace)
	edit := resource.TestStep{
		Config: f.config(with(set, chartVersion, "1.1.0")),
		Check: then(func() {
			equal(t, "the chart", sandboxtest.Field(f.argo.ApplicationSet(t, namespace+"/"+f.name), strings.Split(chartVersion, ".")...), "1.1.0")
		}),
	}
	if f.isBefore("3.2") {
		edit = resource.TestStep{Config: edit.Config, ExpectError: saying("cannot update a set outside its own namespace", "core = true")}
	}
	f.run(
		resource.TestStep{Config: f.config(set), Check: resource.TestCheckResourceAttr(address, "id", namespace+"/"+f.name)},
		resource.TestStep{Config: f.config(f.manual()), ExpectError: saying("cannot be renamed")},
		edit,
	)
}

func TestMistakesAreExplainedAndWriteNothing(t *testing.T) {
	f := newFleet(t)
	set := f.manifest("dev", "prod")
	provider := f.provider()
	dependency := `
resource "argosync_application_dependency" %[1]q {
  name        = %[3]q
  application = { match_labels = { env = %[1]q } }
  requires    = [{ match_labels = { env = %[2]q } }]
}
`
	both := "rules = [argosync_application_dependency.dev.rule, argosync_application_dependency.prod.rule]"
	badToken := *f
	badToken.connection = f.endpoint() + "auth_token = \"not-a-token\"\n"

	var steps []resource.TestStep
	refused := func(config string, phrases ...string) {
		steps = append(steps, resource.TestStep{PreConfig: f.mustNotExist, Config: config, ExpectError: saying(phrases...)})
	}
	refused(provider+setResource("kind: [ApplicationSet"), "Invalid YAML", "manifest =", "line 1", "Correct the YAML")
	refused(f.config(with(set, "kind", "Application")), "Wrong kind", "manifest =", "manifest.kind", `"ApplicationSet"`)
	refused(f.config(with(set, "spec.template.spec.syncPolcy.automated", map[string]any{})),
		"Misspelt field", "manifest =", "spec.template.spec.syncPolcy", `Did you mean "syncPolicy"`)
	refused(f.config(with(set, "spec.fromTheFuture", true)), "would drop a field", "manifest =", "spec.fromTheFuture", "Upgrade Argo CD")
	refused(fmt.Sprintf(dependency, "dev", "prod", "a")+fmt.Sprintf(dependency, "prod", "dev", "b")+f.config(set, both),
		"Dependency cycle", "rules =", "env=dev", "env=prod", "Remove one")
	refused(fmt.Sprintf(dependency, "dev", "db", "a")+fmt.Sprintf(dependency, "prod", "dev", "a")+f.config(set, both),
		"Duplicate rule name", "rules =", `"a"`, "Rename one")
	refused(badToken.config(set), "Credentials not accepted", "auth_token", "generate-token")
	refused(f.config(with(set, "spec.template.spec.project", "{{ .env }}")), "Templated project", "manifest =", "core = true")
	refused(f.config(with(set, "spec.template.spec.project", "missing")), "Project does not exist", "manifest =", `"missing"`, "create the project")
	refused(class("chart_version")+f.config(set, useClass, `enforcement = "native"`), "needs the agent", "rules =", `enforcement = "auto"`)
	f.run(append(steps, resource.TestStep{PreConfig: f.mustNotExist, Config: provider})...)
}

func TestTwoResourcesCannotCreateOneSet(t *testing.T) {
	f := newFleet(t)
	set := f.manual()
	f.run(resource.TestStep{
		Config:      f.config(set) + strings.Replace(setResource(set.YAML()), `"test"`, `"twin"`, 1),
		ExpectError: regexp.MustCompile("Duplicate set name|Set already exists"),
	})
}
