package e2e

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// drop has the list generator lose some Applications.
func (s *stack) drop(envs ...string) {
	s.t.Helper()
	s.Envs = slices.DeleteFunc(slices.Clone(s.Envs), func(env string) bool { return slices.Contains(envs, env) })
	s.apply()
}

// useGitFiles generates an Application for each file envs/ID.yaml of the stack's repository that a selector takes.
func (s *stack) useGitFiles(selector string) {
	s.Generators = fmt.Sprintf(`{git: {repoURL: %q, revision: main, files: [{path: "envs/*.yaml"}]}, selector: {%s}}`, s.RepoURL(s.Name), selector)
}

func (s *stack) commitEnvs(envs ...string) {
	s.t.Helper()
	files := map[string]string{"README.md": "envs\n"}
	for _, env := range envs {
		files["envs/"+env+".yaml"] = fmt.Sprintf("{id: %s, env: %s, tier: web}\n", env, waveOf(env))
	}
	s.MustCommit(s.t, s.Name, files)
}

// notifySet has the set's controller look at the repository, as a webhook would.
func (s *stack) notifySet() {
	s.t.Helper()
	s.edit(sandbox.ApplicationSets, s.Namespace, s.Name, `{"metadata": {"annotations": {"argocd.argoproj.io/application-set-refresh": "true"}}}`)
}

// announceLoss notifies the set until an Application is known to be leaving. The controller drops a request that comes while it serves another.
func (s *stack) announceLoss(env string) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error {
		if s.isGone(env) == nil || s.status(env).Removal != nil {
			return nil
		}
		s.notifySet()
		return fmt.Errorf("%s is still generated", env)
	})
}

// untouched returns a check that the ConfigMaps and Deployments with some names are the ones that are live now.
func (s *stack) untouched(names ...string) func() error {
	s.t.Helper()
	var checks []func() error
	for _, name := range names {
		checks = append(checks, s.follow(configMaps, s.Name, name), s.follow(deployments, s.Name, name))
	}
	return func() (err error) {
		for _, check := range checks {
			err = errors.Join(err, check())
		}
		return err
	}
}

func (s *stack) objectsOf(envs ...string) (names []string) {
	for _, env := range envs {
		names = append(names, s.Name+"-"+env)
	}
	return names
}

// isRemoved checks that an Application is gone with its objects.
func (s *stack) isRemoved(env string) func() error {
	return func() error {
		if s.Get(s.t, deployments, s.Name+"/"+s.Name+"-"+env) != nil {
			return fmt.Errorf("%s has its Deployment; its status is %+v", env, s.status(env))
		}
		return s.isGone(env)
	}
}

func removalClass(settings string) string {
	return ruleOf("RolloutClass", "removals", "changes: [remove], "+settings)
}

func TestMistypedSelectorIsHeldAndSaysSo(t *testing.T) {
	s := newStack(t, "dev", "staging", "prod1", "prod2")
	s.commitEnvs(s.Envs...)
	s.useGitFiles("matchLabels: {tier: web}")
	s.Rules = []string{chartClass(), removalClass("removalGrace: 0s")}
	s.deploy()
	intact, idle := s.untouched(s.objectsOf(s.Envs...)...), s.syncsNothing()

	s.useGitFiles("matchLabels: {tier: wbe}")
	s.apply()
	for _, env := range s.Envs {
		s.awaitWhile(intact, func() error {
			return s.is(env, status.RemovalHeld, "4 of 4 Applications", "max_removals is 50%", "Deployment "+s.Name+"/"+s.Name+"-"+env)
		})
	}
	s.prints("status "+s.Name, "0 of 4 rolled out", "4 no longer generated", "remove (held)")
	s.prints("release "+s.Name+" --dry-run", "remove, with 2 objects", "- ConfigMap "+s.Name+"/"+s.Name+"-prod2")
	s.prints("diff "+s.app("dev"), "These objects go with the Application", "Deployment "+s.Name+"/"+s.Name+"-dev")
	s.expectExit(4, "RemovalHeld", "wait", s.Name)
	s.stays(intact)

	t.Log("Once the generator has them back, nothing has happened")
	s.useGitFiles("matchLabels: {tier: web}")
	s.apply()
	s.awaitAll(status.UpToDate)
	s.prints("history "+s.Name, "Withdrawn  remove", "NoLongerGenerated", "GeneratedAgain")
	must(t, errors.Join(intact(), idle()))
}

func TestDeleteHookRunsAsItWasDeployed(t *testing.T) {
	const hook = `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}-farewell", annotations: {argocd.argoproj.io/hook: PostDelete}},
  data: {says: "{{ .Chart.Version }} {{ .Values.message }} {{ .Values.added | default "nothing" }}"}}`
	s := newStack(t, "dev", "prod", "prod2")
	s.publish("2.0.0", chartWith("farewell.yaml", hook))
	s.Version, s.Rules = "2.*", []string{ruleOf("RolloutClass", "new", "changes: [create]"), removalClass("removalGrace: 0s")}
	s.deploy()
	s.publish("2.1.0", chartWith("farewell.yaml", hook))
	s.Version, s.Values = ">=2.1.0", "message: held, added: held"
	s.apply()
	s.await("prod", status.ManualChange)

	s.drop("prod")
	sandboxtest.Eventually(t, s.isRemoved("prod"))
	if got := s.field(configMaps, s.Name+"-prod-farewell", "data", "says"); got != "2.0.0 first nothing" {
		t.Errorf("the hook says %q", got)
	}

	t.Log("The set generates one again that is being deleted")
	name := s.Name + "-prod2"
	s.edit(configMaps, s.Name, name, `{"metadata": {"finalizers": ["example.com/slow"]}}`)
	s.drop("prod2")
	sandboxtest.Eventually(t, func() error {
		if s.field(configMaps, name, "metadata", "deletionTimestamp") == "" {
			return errors.New("the deletion has not begun")
		}
		return nil
	})
	s.Envs = []string{"dev", "prod2", "staging"}
	s.apply()
	sandboxtest.Eventually(t, func() error {
		if s.isGone("staging") == nil {
			return errors.New("the set has not come to its last Application")
		}
		return nil
	})
	s.edit(configMaps, s.Name, name, `{"metadata": {"finalizers": null}}`)
	sandboxtest.Eventually(t, func() error { return containsAll(s.field(configMaps, name+"-farewell", "data", "says"), "2.") })
	if got := s.field(configMaps, name+"-farewell", "data", "says"); got != "2.0.0 first nothing" {
		t.Errorf("its hook says %q", got)
	}
}

func TestCommitOfOnlyADeleteHookIsAChange(t *testing.T) {
	// Argo CD 2.14 takes a file that starts with a brace for JSON.
	const hook = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: farewell, annotations: {argocd.argoproj.io/hook: PostDelete}}, data: {says: %s}}"
	s := newStack(t, "prod")
	s.commit("web/settings.yaml", "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}")
	s.commit("web/farewell.yaml", fmt.Sprintf(hook, "first"))
	s.Sources = fmt.Sprintf("source: {repoURL: %q, targetRevision: main, path: web}", s.RepoURL(s.Name))
	s.Rules = []string{ruleOf("RolloutClass", "new", "changes: [create]"), removalClass("removalGrace: 0s")}
	s.deploy()
	s.commit("web/farewell.yaml", fmt.Sprintf(hook, "released"))
	s.notify("prod")
	s.await("prod", status.ManualChange)
	s.argosync(t, "release", s.Name)
	s.await("prod", status.UpToDate)

	s.commit("web/farewell.yaml", fmt.Sprintf(hook, "unseen"))
	s.drop("prod")
	sandboxtest.Eventually(t, func() error { return s.isGone("prod") })
	if got := s.field(configMaps, "farewell", "data", "says"); got != "released" {
		t.Errorf("the hook says %q", got)
	}
}

func TestGeneratorErrorIsNoRemoval(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.commitEnvs(s.Envs...)
	s.useGitFiles("")
	s.Rules = []string{chartClass(), removalClass("removalGrace: 0s")}
	s.deploy()
	intact := s.untouched(s.objectsOf(s.Envs...)...)

	s.MustCommit(t, s.Name, map[string]string{"envs/dev.yaml": "{id: [\n"}, "envs/prod.yaml")
	s.notifySet()
	s.prints("status "+s.Name, "Argo CD cannot generate it")
	s.stays(func() error { return errors.Join(intact(), s.is("prod", status.UpToDate)) })

	s.commitEnvs("dev")
	s.notifySet()
	s.edit(sandbox.ApplicationSets, s.Namespace, s.Name, `{"metadata": {"labels": {"nudged": "true"}}}`) // The first request is still there.
	sandboxtest.Eventually(t, s.isRemoved("prod"))
	must(t, s.runs("dev", "1.0.0", "first"))
}

func TestRemovalTakesTheWaves(t *testing.T) {
	s := newStack(t, "dev", "staging", "prod1", "prod2")
	agent := s.ownAgent()
	s.Project = `'{{if .id}}default{{end}}'`
	s.Rules = []string{
		chartClass(),
		removalClass(`removalGrace: 1s, waves: [{name: dev, matchLabels: {env: dev}, soak: 3s}, {name: staging, matchLabels: {env: staging}}, ` +
			`{name: prod, matchLabels: {env: prod}, approval: true}]`),
	}
	s.deploy()
	all, prod := s.untouched(s.objectsOf(s.Envs...)...), s.untouched(s.objectsOf("prod1", "prod2")...)

	t.Log("Nothing is deleted while the agent is down, or under a pause")
	s.argosync(t, "pause", s.Name)
	agent.Kill()
	s.drop("dev", "staging", "prod1")
	s.stays(all)
	must(t, agent.Start())
	s.settles(all, "dev", status.Paused, "no longer generated", "ConfigMap")

	s.argosync(t, "resume", s.Name)
	s.awaitWhile(s.untouched(s.objectsOf("staging")...), s.isRemoved("dev"))
	s.awaitWhile(prod, s.isRemoved("staging"))
	s.settles(prod, "prod1", status.AwaitingApproval)
	s.prints("approve "+s.Name+" --wave prod", "remove, with ConfigMap")
	s.awaitWhile(s.untouched(s.objectsOf("prod2")...), s.isRemoved("prod1"))
	s.prints("history "+s.Name, "Finished  remove", "Approved", "Deleted", "asking Argo CD to delete ConfigMap")
}

func TestGuardHoldsARemovalAndKeepObjectsDeletesNone(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.Rules = []string{chartClass(), removalClass("removalGrace: 0s"), ruleOf("ChangeGuard", "data", "hold: [{kind: ConfigMap, actions: [delete]}]")}
	s.deploy()
	all, kept := s.untouched(s.objectsOf(s.Envs...)...), s.untouched(s.objectsOf("prod")...)
	s.drop("dev", "prod")
	s.settles(all, "dev", status.Guarded, `guard "data"`)
	s.await("prod", status.Guarded)

	s.argosync(t, "release", s.app("prod"), "--keep-objects")
	s.awaitWhile(all, func() error { return s.isGone("prod") })
	s.prints("release "+s.Name, "overrules", `guard "data"`)
	s.awaitWhile(kept, s.isRemoved("dev"))
	s.stays(kept)
}

func TestNamespaceOutlastsTheRemovalsOfItsTenants(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.MovedTo = s.Name + "-shared"
	s.MustCommit(t, s.Name, map[string]string{
		"dev/namespace.yaml": "apiVersion: v1\nkind: Namespace\nmetadata: {name: " + s.MovedTo + "}\n",
		"prod/data.yaml":     "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: data}\n",
	})
	s.Sources = fmt.Sprintf(`source: {repoURL: %q, targetRevision: main, path: "{{.id}}"}`, s.RepoURL(s.Name))
	s.Rules = []string{chartClass(), removalClass("removalGrace: 0s, waves: [{name: dev, matchLabels: {env: dev}}, " +
		"{name: staging, matchLabels: {env: staging}}, {name: prod, matchLabels: {env: prod}}]")}
	s.deploy()
	intact := s.follow(configMaps, s.MovedTo, "data")

	s.argosync(t, "pause", s.app("prod"))
	s.drop("dev", "prod")
	s.settles(intact, "dev", status.StillNeeded, s.Name+"-prod deploys to Namespace "+s.MovedTo+", and goes first")
	s.argosync(t, "resume", s.app("prod"))
	sandboxtest.Eventually(t, func() error { return errors.Join(s.isGone("prod"), s.isGone("dev")) })
}

func TestNamespaceStaysForATenantFromElsewhereAndForWhatThatKeeps(t *testing.T) {
	s := newStack(t, "dev", "prod")
	shared := s.Name + "-shared"
	s.MustCommit(t, s.Name, map[string]string{
		"dev/namespace.yaml": "apiVersion: v1\nkind: Namespace\nmetadata: {name: " + shared + "}\n",
		"prod/data.yaml":     "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: data, namespace: " + shared + "}\n",
	})
	s.Sources = fmt.Sprintf(`source: {repoURL: %q, targetRevision: main, path: "{{.id}}"}`, s.RepoURL(s.Name))
	s.Rules = []string{chartClass(), removalClass("removalGrace: 0s")}
	s.deploy()
	intact := s.follow(configMaps, shared, "data")

	s.drop("dev")
	s.settles(intact, "dev", status.StillNeeded, s.Name+"-prod deploys to Namespace "+shared)

	s.argosync(t, "pause", s.app("prod"))
	s.drop("prod")
	s.await("prod", status.Paused, "no longer generated")
	s.argosync(t, "release", s.app("prod"), "--keep-objects")
	s.argosync(t, "resume", s.app("prod"))
	s.settles(intact, "prod", status.StillNeeded, "would delete Namespace "+shared, s.Name+"-dev --keep-objects")
	s.argosync(t, "release", s.app("dev"), "--keep-objects")
	s.awaitWhile(intact, func() error { return errors.Join(s.isGone("dev"), s.isGone("prod")) })
	s.stays(intact)
}

func TestRemovalListsNoObjectThatHasLostItsTracking(t *testing.T) {
	s := newStack(t, "dev", "prod")
	if s.Release() == "2.14" {
		t.Skip("this release tracks by a label, which nothing tells from a chart's own")
	}
	s.Rules = []string{chartClass()}
	s.deploy()
	name := s.Name + "-prod"
	s.edit(configMaps, s.Name, name, `{"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": null}}}`)
	intact := s.follow(configMaps, s.Name, name)

	s.drop("prod")
	s.await("prod", status.RemovalHeld, "its removal deletes Deployment "+s.Name+"/"+name+";")
	s.argosync(t, "release", s.Name)
	s.awaitWhile(intact, s.isRemoved("prod"))
}

func TestRemovalWaitsWhileItsSetCannotMakeAnApplication(t *testing.T) {
	s := newStack(t, "dev", "prod")
	s.Rules = []string{chartClass(), removalClass("removalGrace: 0s")}
	s.deploy()
	intact := s.untouched(s.objectsOf("prod")...)

	s.Envs, s.Project = []string{"dev", "prod2"}, `"{{if eq .id \"prod2\"}}mistyped{{else}}default{{end}}"`
	s.apply()
	s.settles(intact, "prod", status.Guarded, "the set "+s.Name+" has an error")

	s.drop("prod2")
	sandboxtest.Eventually(t, s.isRemoved("prod"))
}

func TestRemovalNeedsNoProgressiveSyncs(t *testing.T) {
	t.Parallel()
	w := newWorld(t, sandboxtest.New(t, sandbox.Options{DisableProgressiveSyncs: true}))
	w.startAgent(t)
	s := w.stack(t, "dev", "prod")
	s.commitEnvs(s.Envs...)
	s.useGitFiles("")
	s.Rules = []string{chartClass()}
	s.deploy()
	all, kept := s.untouched(s.objectsOf(s.Envs...)...), s.untouched(s.objectsOf("dev")...)

	s.MustCommit(t, s.Name, nil, "envs/prod.yaml")
	s.announceLoss("prod")
	s.settles(all, "prod", status.RemovalHeld, "no automatic class covers remove")
	s.argosync(t, "release", s.Name)
	s.awaitWhile(kept, s.isRemoved("prod"))
	s.prints("history "+s.Name, "1 Application, no automatic class", "Deleted")
}

func TestRemovalIsFoundWithoutAnAccount(t *testing.T) {
	s := newStack(t, "dev", "prod")
	agent := s.ownAgent()
	s.commitEnvs(s.Envs...)
	s.useGitFiles("")
	s.Rules = []string{chartClass(), removalClass("removalGrace: 0s")}
	s.deploy()
	agent.Kill()
	agent.Setenv("ARGOCD_SERVER", "")
	must(t, agent.Start())

	s.MustCommit(t, s.Name, nil, "envs/prod.yaml")
	kept := s.untouched(s.objectsOf("dev")...)
	s.announceLoss("prod")
	s.awaitWhile(kept, s.isRemoved("prod"))
}

func TestDeletedClusterSecretLeavesNothingStuck(t *testing.T) {
	s := newStack(t, "dev")
	cluster := s.NewCluster(t)
	s.edit(secrets, sandbox.Namespace, "cluster-"+cluster.Name, fmt.Sprintf(`{"metadata": {"labels": {"test": %q}}}`, s.Name))
	s.Generators = fmt.Sprintf(`{matrix: {generators: [{clusters: {selector: {matchLabels: {test: %s}}}}, {list: {elements: [{id: dev, env: dev}]}}]}}`, s.Name)
	s.Destination, s.SyncPolicy = `server: "{{.server}}"`, "syncOptions: [CreateNamespace=true]"
	s.Rules = []string{chartClass(), removalClass("removalGrace: 0s"), ruleOf("ChangeGuard", "data", "maxDeletions: 0")}
	s.deploy()

	saved := s.Get(t, secrets, "cluster-"+cluster.Name)
	must(t, s.Kube().CoreV1().Secrets(sandbox.Namespace).Delete(t.Context(), saved.GetName(), metav1.DeleteOptions{}))
	sandboxtest.Eventually(t, func() error { return s.isGone("dev") })
	s.prints("history "+s.Name, "Finished  remove", "no longer has its cluster")
	_, err := cluster.Kube().AppsV1().Deployments(s.Name).Get(t.Context(), s.Name+"-dev", metav1.GetOptions{})
	must(t, err)

	saved.SetResourceVersion("") // The cluster's own clean-up deletes it.
	saved.SetLabels(nil)
	_, err = s.Dynamic().Resource(secrets).Namespace(sandbox.Namespace).Create(t.Context(), saved, metav1.CreateOptions{})
	must(t, err)
}
