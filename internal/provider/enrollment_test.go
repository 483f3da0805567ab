package provider_test

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// addOns has three sets for the clusters with one label. Each requires the one before it.
type addOns struct {
	*fleet
	cluster *sandbox.Cluster
	// sets is the workspace of the sets, and enrollment that of the cluster.
	sets, enrollment *workspace
}

var secretsResource = corev1.SchemeGroupVersion.WithResource("secrets")

var addOnNames = []string{"network", "balancer", "ingress"}

func newAddOns(t *testing.T, f *fleet) *addOns {
	t.Helper()
	a := &addOns{fleet: f, cluster: f.argo.NewCluster(t)}
	f.runAgent()
	a.sets, a.enrollment = newWorkspace(t, a.setsConfig(`enforcement = "agent"`)), newWorkspace(t, a.enrollmentConfig("2m"))
	a.sets.apply()
	t.Cleanup(func() {
		for _, name := range addOnNames {
			_ = f.argo.Dynamic().Resource(sandbox.ApplicationSets).Namespace(sandbox.Namespace).Delete(context.WithoutCancel(t.Context()), f.name+"-"+name, metav1.DeleteOptions{})
		}
	})
	return a
}

// setsConfig takes the arguments of the first set, which requires nothing.
func (a *addOns) setsConfig(first string) string {
	config := a.provider() + strings.ReplaceAll(creations, `"test"`, `"create"`)
	for i, name := range addOnNames {
		set := with(a.governed(a.manifest()), "metadata.name", a.name+"-"+name)
		set.Set([]any{map[string]any{"clusters": map[string]any{"selector": map[string]any{"matchLabels": map[string]any{a.name: "on"}}}}}, "spec", "generators")
		set.Set(map[string]any{"name": a.name + "-" + name, "labels": map[string]any{"cluster": "{{ .name }}"}}, "spec", "template", "metadata")
		set = with(with(set, "spec.template.spec.destination.server", "{{ .server }}"), syncPolicy+".syncOptions", []any{"CreateNamespace=true"})
		arguments := first
		if i > 0 {
			arguments = fmt.Sprintf("rules = [argosync_rollout_class.create.rule, argosync_application_dependency.%s.rule]", name)
			config += fmt.Sprintf("resource \"argosync_application_dependency\" %q {\nname = %[1]q\nrequires = [{ application_set = %q }]\nsame_labels = [\"cluster\"]\n}\n",
				name, a.name+"-"+addOnNames[i-1])
		}
		config += strings.Replace(setResource(set.YAML(), arguments), `"test"`, fmt.Sprintf("%q", name), 1)
	}
	return config
}

func (a *addOns) enrollmentConfig(timeout string) string {
	return a.provider() + fmt.Sprintf("resource \"argosync_enrollment\" \"test\" {\ncluster = %q\nlabels = { %s = \"on\" }\ntimeouts {\ncreate = %q\ndelete = %[3]q\n}\n}\n",
		a.cluster.Name, a.name, timeout)
}

func (a *addOns) clusterLabels() map[string]string {
	secret, err := a.argo.Kube().CoreV1().Secrets(sandbox.Namespace).Get(a.t.Context(), "cluster-"+a.cluster.Name, metav1.GetOptions{})
	must(a.t, err)
	return secret.Labels
}

// watchDeployments returns a function that lists what has happened on the cluster so far, as in "ADDED network".
func (a *addOns) watchDeployments() func() []string {
	events, err := a.cluster.Kube().AppsV1().Deployments(a.name).Watch(a.t.Context(), metav1.ListOptions{ResourceVersion: "0"})
	must(a.t, err)
	var mu sync.Mutex
	var seen []string
	go func() {
		for event := range events.ResultChan() {
			if object, isObject := event.Object.(metav1.Object); isObject && event.Type != watch.Modified {
				mu.Lock()
				seen = append(seen, fmt.Sprint(event.Type, " ", strings.TrimPrefix(object.GetName(), a.name+"-")))
				mu.Unlock()
			}
		}
	}()
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(seen)
	}
}

func (a *addOns) setFinalizers(name, finalizers string) {
	patch := `{"metadata": {"finalizers": ` + finalizers + `}}`
	_, err := a.cluster.Kube().CoreV1().ConfigMaps(a.name).Patch(a.t.Context(), a.name+"-"+name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	must(a.t, err)
}

// hasStopped checks that an add-on's drain has ended, and that it waits as any removal would.
func (a *addOns) hasStopped(name string, reason status.Reason) error {
	application := a.argo.Application(a.t, a.name+"-"+name)
	if application == nil {
		a.t.Fatalf("%s is deleted", name)
	}
	if mark := application.GetAnnotations()[policy.DrainAnnotation]; mark != policy.DrainStopped {
		return fmt.Errorf("the drain of %s is %q", name, mark)
	}
	return a.hasReason(a.name+"-"+name, reason)
}

// interrupt presses Ctrl-C in a command once a condition holds.
func (w *workspace) interrupt(when func() error, arguments ...string) {
	w.t.Helper()
	command := w.command(arguments...)
	must(w.t, command.Start())
	sandboxtest.Eventually(w.t, when)
	must(w.t, syscall.Kill(-command.Process.Pid, syscall.SIGINT))
	if err := command.Wait(); !errorIsExit(err) {
		w.t.Fatalf("the interrupted %s ends with %v", arguments[0], err)
	}
}

func errorIsExit(err error) bool {
	_, isExit := errors.AsType[*exec.ExitError](err)
	return isExit
}

// refuses checks that a command fails with the phrases, in order.
func (w *workspace) refuses(arguments []string, phrases ...string) {
	w.t.Helper()
	if output, err := w.command(arguments...).CombinedOutput(); err == nil || !saying(phrases...).Match(output) {
		w.t.Fatalf("%s ends with %v, and does not say %q:\n%s", arguments[0], err, phrases, output)
	}
}

var (
	applyAll   = []string{"apply", "-auto-approve"}
	destroyAll = []string{"destroy", "-auto-approve"}
)

func TestEnrollmentBringsAddOnsUpAndDrainsThemInReverse(t *testing.T) {
	for name, connect := range map[string]func(*fleet){"over the API": func(*fleet) {}, "under core": (*fleet).useCore} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			connect(f)
			a := newAddOns(t, f)
			f.patchObject(secretsResource, "cluster-"+a.cluster.Name, `{"metadata": {"labels": {"team": "others"}}}`)
			happened := a.watchDeployments()
			has := func(event string) func() error {
				return func() error {
					if !slices.Contains(happened(), event) {
						return fmt.Errorf("%q is not among %q", event, happened())
					}
					return nil
				}
			}

			a.enrollment.interrupt(has("ADDED network"), applyAll...)
			a.enrollment.apply()
			for _, name := range addOnNames {
				application := document.Document(f.argo.Application(t, f.name+"-"+name).Object)
				report, _ := status.Of(application)
				equal(t, name, application.Text("status", "health", "status")+" "+string(report.Reason), "Healthy UpToDate")
			}
			a.enrollment.mustPlanNothing()

			a.setFinalizers("balancer", `["example.com/load-balancer"]`)
			a.enrollment.interrupt(func() error {
				return errors.Join(has("DELETED ingress")(), f.hasReason(f.name+"-balancer", status.Removing), f.hasReason(f.name+"-network", status.StillNeeded))
			}, destroyAll...)
			sandboxtest.Eventually(t, func() error { return a.hasStopped("network", status.RemovalGrace) })
			a.setFinalizers("balancer", "null")
			a.enrollment.run(destroyAll...)

			for _, name := range addOnNames {
				equal(t, "that "+name+" is gone", f.argo.Application(t, f.name+"-"+name) == nil, true)
			}
			sandboxtest.Eventually(t, has("DELETED network"))
			equal(t, "the order", strings.Join(happened(), ", "), "ADDED network, ADDED balancer, ADDED ingress, DELETED ingress, DELETED balancer, DELETED network")
			equal(t, "the labels", fmt.Sprint(a.clusterLabels()), "map[argocd.argoproj.io/secret-type:cluster team:others]")
		})
	}
}

func TestRelabellingReturnsOnceTheAgentHoldsWhatIsDropped(t *testing.T) {
	f := newFleet(t)
	a := newAddOns(t, f)
	a.enrollment.apply()
	a.enrollment.write("main.tf", strings.Replace(a.enrollmentConfig("3m"), `"on"`, `"off"`, 1))
	if printed := a.enrollment.run(applyAll...); !saying("loses "+a.cluster.Name, "Applications wait for a person", "no longer generated, and its removal deletes").MatchString(printed) {
		t.Errorf("the apply says:\n%s", printed)
	}
	a.enrollment.run(destroyAll...)
	for _, name := range addOnNames {
		equal(t, "that "+name+" stays, and is leaving", status.IsLeaving(f.argo.Application(t, f.name+"-"+name).Object), true)
	}
}

func TestEnrollmentIsImportedAndNamesWhatItWaitsFor(t *testing.T) {
	f := newFleet(t)
	a := newAddOns(t, f)
	w, label := a.enrollment, func(value string) {
		f.patchObject(secretsResource, "cluster-"+a.cluster.Name, fmt.Sprintf(`{"metadata": {"labels": {%q: %q}}}`, f.name, value))
	}
	label("off")
	w.refuses(applyAll, "Label is someone else's")
	label("on")
	w.refuses([]string{"import", "argosync_enrollment.test", a.cluster.Name + "#addons"}, `has no label "addons"`)
	w.run("import", "argosync_enrollment.test", a.cluster.Name+"#"+f.name)
	w.write("main.tf", a.enrollmentConfig("2m"))
	w.apply()
	w.mustPlanNothing()
	w.refuses(append(applyAll, "-replace=argosync_enrollment.test"), "Resource cannot be replaced")

	t.Log("A required set that Argo CD deletes by itself would go first")
	a.sets.write("main.tf", a.setsConfig(""))
	a.sets.apply()
	w.refuses(destroyAll, "Cluster cannot be drained in order", f.name+"-network")
	equal(t, "the label", a.clusterLabels()[f.name], "on")
	a.sets.write("main.tf", a.setsConfig(`enforcement = "agent"`))
	a.sets.apply()

	a.setFinalizers("ingress", `["example.com/load-balancer"]`)
	w.write("main.tf", strings.Replace(a.enrollmentConfig("2m"), `delete = "2m"`, `delete = "20s"`, 1))
	w.apply()
	w.refuses(destroyAll, "Drain is not finished", f.name+"-ingress waits for ConfigMap", "example.com/load-balancer")
	a.setFinalizers("ingress", "null")
	sandboxtest.Eventually(t, func() error {
		if f.argo.Application(t, f.name+"-ingress") != nil {
			return errors.New("the ingress is still there")
		}
		return errors.Join(a.hasStopped("balancer", status.RemovalHeld), a.hasStopped("network", status.RemovalGrace))
	})
	w.write("main.tf", a.enrollmentConfig("2m"))
	w.run(applyAll...)
	w.run(destroyAll...)
	equal(t, "that the network is gone", f.argo.Application(t, f.name+"-network") == nil, true)
}

func TestConsentEndsWithTheDrain(t *testing.T) {
	f := newFleet(t)
	a := newAddOns(t, f)
	w, network := a.enrollment, f.name+"-network"
	a.sets.write("main.tf", a.setsConfig("enforcement = \"agent\"\ndeletion_protection = true"))
	a.sets.apply()
	w.apply()

	w.write("main.tf", strings.NewReplacer(`"test"`, `"other"`, fmt.Sprintf("%q", a.cluster.Name), fmt.Sprintf("%q", a.cluster.Server)).Replace(a.enrollmentConfig("2m")))
	w.refuses(applyAll, "Resource cannot be replaced")
	w.write("main.tf", a.enrollmentConfig("2m"))

	w.refuses(destroyAll, "Drain waits for a person", network)
	a.sets.write("main.tf", a.setsConfig(`enforcement = "agent"`))
	a.sets.refuses(applyAll, network+" (remove)", "release_held")
	must(t, a.hasStopped("network", status.RemovalHeld))

	t.Log("The new label is one that no set selects")
	w.write("main.tf", strings.Replace(a.enrollmentConfig("2m"), `"on"`, `"off"`, 1))
	w.run(applyAll...)
	equal(t, "the mark", f.argo.Application(t, network).GetAnnotations()[policy.DrainAnnotation], "")

	f.patchObject(secretsResource, "cluster-"+a.cluster.Name, `{"metadata": {"labels": {"argocd.argoproj.io/secret-type": null}}}`)
	w.write("main.tf", a.provider())
	sandboxtest.Eventually(t, func() error {
		if printed := w.run("plan"); !saying(a.cluster.Name+" has left Argo CD", "argosync status").MatchString(printed) {
			return fmt.Errorf("the plan says:\n%s", printed)
		}
		return nil
	})
}

func TestDrainTakesWhatTheClusterHasOnAHub(t *testing.T) {
	f := newFleet(t)
	a := newAddOns(t, f)
	config := a.setsConfig(`enforcement = "agent"`)
	last := strings.LastIndex(config, "{{ .server }}")
	a.sets.write("main.tf", config[:last]+strings.Replace(config[last:], "{{ .server }}", sandbox.InCluster, 1))
	a.sets.apply()
	a.enrollment.apply()
	sandboxtest.Eventually(t, func() error { return f.hasReason(f.name+"-ingress", status.UpToDate) })

	if printed := a.enrollment.run(destroyAll...); !saying("may be deleted", f.name+"-ingress").MatchString(printed) {
		t.Errorf("the destroy says:\n%s", printed)
	}
	for _, name := range addOnNames {
		equal(t, "that "+name+" is gone", f.argo.Application(t, f.name+"-"+name) == nil, true)
	}
}

func TestSecondDestroyStillWaitsForTheApplicationsOfASet(t *testing.T) {
	f := newFleet(t)
	a := newAddOns(t, f)
	a.sets.write("main.tf", strings.ReplaceAll(a.setsConfig(`enforcement = "agent"`), "\nrules = [", "\ntimeouts { delete = \"5s\" }\nrules = ["))
	a.sets.apply()
	a.enrollment.apply()
	a.setFinalizers("ingress", `["example.com/load-balancer"]`)
	for range 2 {
		a.sets.refuses(append(destroyAll, "-target=argosync_application_set.ingress"), "has not finished", f.name+"-ingress")
	}
	a.setFinalizers("ingress", "null")
}

func TestEnrollingAgainWaitsForWhatIsStillBeingDeleted(t *testing.T) {
	f := newFleet(t)
	a := newAddOns(t, f)
	w := a.enrollment
	w.apply()
	a.setFinalizers("ingress", `["example.com/load-balancer"]`)
	w.interrupt(func() error { return f.hasReason(f.name+"-ingress", status.Removing) }, destroyAll...)

	w.write("main.tf", strings.Replace(a.enrollmentConfig("2m"), "timeouts {", "timeouts {\nupdate = \"20s\"", 1))
	w.refuses(applyAll, "Enrollment is not finished", f.name+"-ingress", "example.com/load-balancer")
	a.setFinalizers("ingress", "null")
	w.write("main.tf", a.enrollmentConfig("2m"))
	w.apply()
	sandboxtest.Eventually(t, func() error { return f.hasReason(f.name+"-ingress", status.UpToDate) })
}
