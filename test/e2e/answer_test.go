package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// prints waits until a command's output has all the parts, whatever its exit code.
func (s *stack) prints(command string, parts ...string) {
	s.t.Helper()
	sandboxtest.Eventually(s.t, func() error {
		r := s.try(s.t, strings.Fields(command)...)
		return containsAll(r.stdout+r.stderr, parts...)
	})
}

func TestIllHealthAndDriftShowWhileAnApplicationWaits(t *testing.T) {
	s := newStack(t, "prod1", "prod2", "prod3")
	s.Rules = []string{class("charts", "create, chart_version", "hold", ""), driftPolicy("mode: warn")}
	s.deployWithAutoscalers()
	s.awaitQuiet("prod3")
	s.Rules[0], s.Version = class("charts", "create, chart_version", "hold", "approval: true"), "2.1.0"
	s.apply()
	s.awaitAll(status.AwaitingApproval)
	s.setAutoscaler("prod2", false)
	s.editMessage("prod3")

	cause := "HorizontalPodAutoscaler " + s.Name + "/" + s.Name + "-prod2 is Degraded: " + noMetrics
	s.prints("status "+s.Name, "3 held, 1 not Healthy, 1 drifted", cause, "run: argosync approve")
	s.prints("status", cause, "Drift in "+s.Name+"-prod3")
	s.prints("status --state=unhealthy "+s.Name, cause)

	v := s.visit(t)
	v.open("/?q=" + s.Name)
	v.sees(cause, "Drift in ConfigMap", "1 unhealthy · 3 held · 1 drifted")
	v.finds(`[...document.querySelectorAll(".tile")].map(e => e.textContent).filter(text => text[0] != "0").join()`, "1Unhealthy,3Held,1Drifted")
	v.fitsAPhone()

	s.argosync(t, "pause", s.Name)
	s.awaitAll(status.Paused)
	s.prints("status "+s.app("prod2"), cause, "argosync resume")
	v.open("/set/" + s.Namespace + "/" + s.Name)
	v.sees("Paused", "Degraded", "Drifted", cause)
	v.fitsAPhone()
}

func TestVersionsShowsWhatRuns(t *testing.T) {
	s := newStack(t, "dev")
	s.SyncPolicy, s.Rules = "retry: {limit: 0}", []string{class("charts", "create, chart_version", "hold", "")}
	s.deploy()
	v := s.visit(t)
	v.open("/versions?q=" + s.Name)
	shows := func(want string) {
		t.Helper()
		v.finds(`document.querySelector("td .badge").innerText.trim().replace(/\s+/g, " ")`, want)
	}

	s.Sources = fmt.Sprintf(`source: {repoURL: "%s/", chart: %s, targetRevision: 1.0.0, helm: {valuesObject: {message: first}}}`, s.ChartURL(), s.Name)
	s.apply()
	s.await("dev", status.ManualChange)
	shows("1.0.0 Held")

	const failing = `{apiVersion: batch/v1, kind: Job, metadata: {name: "{{ .Release.Name }}-test", annotations: {argocd.argoproj.io/hook: %s}},
	  spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: test, image: fail}]}}}}`
	for _, c := range []struct{ version, phase, want string }{
		{"1.1.0", "PreSync", "1.0.0 Sync failed"},
		{"1.2.0", "PostSync", "1.2.0 Sync failed partly deployed"},
	} {
		s.publish(c.version, chartWith("test.yaml", fmt.Sprintf(failing, c.phase)))
		s.Sources, s.Version = "", c.version
		s.apply()
		s.await("dev", status.SyncFailed, "-> "+c.version+" failed")
		must(t, s.runs("dev", strings.Fields(c.want)[0], "first"))
		shows(c.want)
	}
}

func TestWaitEndsAtARequirementThatIsHeldInAnotherSet(t *testing.T) {
	api := newStack(t, "prod")
	db := api.stack(t, "prod")
	db.Rules = []string{class("all", "any", "hold", "approval: true")}
	api.SyncPolicy = "automated: {}"
	api.Rules = []string{ruleOf("ApplicationDependency", "db", "requires: [{applicationSet: "+db.Name+"}]")}
	db.apply()
	api.apply()
	db.await("prod", status.AwaitingApproval)
	api.await("prod", status.RequirementNotMet, db.Name+"-prod, which is not deployed")

	api.expectExit(4, "run: argosync approve "+db.Namespace+"/"+db.Name, "wait", api.Name, "--timeout=30s")
	db.argosync(t, "approve", db.Name, "--wave=prod")
	api.expectExit(0, "rolled out to 1 of 1", "wait", api.Name, "--timeout=4m")
}

func TestValuesThatASchemaRejectsAreNamedAndNotShown(t *testing.T) {
	s := newStack(t, "dev")
	s.commit("values.yaml", "password: From-A-File")
	s.Sources = fmt.Sprintf(`sources: [{repoURL: %q, chart: %s, targetRevision: 1.0.0, helm: {valueFiles: [$values/values.yaml], valuesObject: {message: Kq3vz8wt}}},
		{repoURL: %q, targetRevision: main, ref: values}]`, s.ChartURL(), s.Name, s.RepoURL(s.Name))
	s.Rules = []string{class("charts", "create, chart_version", "hold", "")}
	s.deploy()
	strict := sandboxtest.Chart()
	strict["values.schema.json"] = `{"required": ["region"], "properties": {"message": {"pattern": "^[a-z]+$"}, "password": {"pattern": "^[a-z]+$"}}}`
	s.publish("1.1.0", strict)
	namesTheCause := func(args ...string) {
		t.Helper()
		r := s.try(t, args...)
		output := r.stdout + r.stderr
		err := containsAll(strings.ToLower(output), "password", "does not match pattern")
		if strings.Contains(output, "From-A-File") || strings.Contains(output, "Kq3vz8wt") {
			err = errors.Join(err, errors.New("it shows a value: "+output))
		}
		if err != nil {
			t.Errorf("%s: %v", args, err)
		}
	}

	namesTheCause("diff", s.Name, "--revision", "1.1.0")
	s.Sources = strings.Replace(s.Sources, "targetRevision: 1.0.0", "targetRevision: 1.1.0", 1)
	s.apply()
	s.await("dev", status.ComparisonFailed)
	namesTheCause("status", s.Name)
	namesTheCause("status", s.app("dev"))
	namesTheCause("diff", s.app("dev"))
}

func TestReleaseNamesAPauseAndARollbackThatWaitsIsNotRolledOut(t *testing.T) {
	s := newStack(t, "dev")
	s.Project = s.Name
	s.MustApply(t, fmt.Sprintf(projectWithWindows, s.Name, ""))
	s.Rules = []string{class("charts", "create, chart_version", "hold", "")}
	s.deploy()
	s.argosync(t, "pause", s.Name)
	s.upgrade("1.1.0")
	s.await("dev", status.Paused, "1.1.0")
	s.expectExit(1, "argosync resume "+s.Namespace+"/"+s.Name, "release", s.Name)
	s.argosync(t, "resume", s.Name)
	s.awaitRuns("1.1.0", "first", "dev")
	s.await("dev", status.UpToDate)

	s.MustApply(t, fmt.Sprintf(projectWithWindows, s.Name, `{kind: deny, schedule: "* * * * *", duration: 1h, applications: ["*"]}`))
	s.argosync(t, "rollback", s.Name)
	s.await("dev", status.SyncWindowClosed)
	s.expectExit(0, "0 of 1 rolled out", "status", s.Name)
}
