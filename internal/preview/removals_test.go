package preview_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

var removals = classRule("removals", "changes: [remove]")

// deployedBy returns Applications that each have one Service, which goes with them.
func deployedBy(set document.Document, envs string) (applications []document.Document) {
	for env := range strings.FieldsSeq(envs) {
		application := generatedBy(set, env, "Synced")
		application.Set(set.Namespace(), "metadata", "namespace")
		application.Append("resources-finalizer.argocd.argoproj.io", "metadata", "finalizers")
		application.Append(map[string]any{"kind": "Service", "namespace": "web", "name": env}, "status", "resources")
		applications = append(applications, application)
	}
	return applications
}

// leaving gives an Application the probe and the status of a held removal.
func leaving(set, application document.Document) document.Document {
	application.Set("now", "metadata", "annotations", policy.ProbeAnnotation)
	report := status.Status{Policy: policy.Digest(policy.TextOf(set)), State: status.Held, Reason: status.RemovalHeld, Removal: &status.Removal{}}
	return app{application}.reporting(report).Document
}

func under(applicationsSync string) string {
	return plainSet + "  syncPolicy: {applicationsSync: " + applicationsSync + "}\n"
}

func summariesOf(problems problem.List) string {
	var summaries []string
	for _, p := range problems {
		summaries = append(summaries, fmt.Sprint(p.Severity, ": ", p.Summary))
	}
	return strings.Join(summaries, "; ")
}

func TestForecastOfARemoval(t *testing.T) {
	const (
		goes, waits = "no longer generated is deleted after the grace", "no longer generated waits for a person"
		waves       = "changes: [remove], waves: [{name: dev, matchLabels: {env: a}%s}, {name: rest}]"
	)
	guard := ruleOf("ChangeGuard", "data", "hold: [{kind: Secret}]")
	for name, c := range map[string]struct {
		result      *compile.Result
		stays, want string
	}{
		"no rules":          {compiled(t, plainSet), "b c d e f", "deleted"},
		"own create-update": {compiled(t, under("create-update")), "b c d e f", "no longer generated stays"},
		"opted out":         {compiled(t, under("sync"), chartsOnly), "b c d e f", "deleted"},
		"uncovered":         {compiled(t, plainSet, chartsOnly), "b c d e f", waits},
		"covered":           {compiled(t, plainSet, removals), "b c d e f", goes},
		"at the limit":      {compiled(t, plainSet, removals), "d e f", goes},
		"over the limit":    {compiled(t, plainSet, removals), "e f", waits},
		"guarded":           {compiled(t, plainSet, removals, guard), "b c d e f", goes + " unless a guard objects"},
		"in a wave":         {compiled(t, plainSet, classRule("r", fmt.Sprintf(waves, ""))), "b c d e f", "dev " + goes},
		"with an approval":  {compiled(t, plainSet, classRule("r", fmt.Sprintf(waves, ", approval: true"))), "b c d e f", "dev " + waits},
	} {
		set := c.result.Document
		row := preview.Forecast(c.result, set, deployedBy(set, "a b c d e f"), deployedBy(set, c.stays))[0]
		if got := strings.TrimSpace(fmt.Sprintf("%s %s %s", row.Wave, row.Effect, row.Outlook)); row.Application != "a" || got != c.want {
			t.Errorf("%s: %s is %q, want a to be %q", name, row.Application, got, c.want)
		}
	}
}

func TestForecastOfARenameLeavesTheTakeoverToTheAgent(t *testing.T) {
	for rules, want := range map[string][2]preview.Outlook{
		"changes: [create, remove]": {"is deleted after the grace, once the new one is up", "syncs, unless it would change objects that it takes over"},
		"changes: [chart_version]":  {"waits for a person", "waits for a person, unless it only takes over objects"},
	} {
		result := compiled(t, plainSet, classRule("r", rules))
		current, expected := deployedBy(result.Document, "a"), deployedBy(result.Document, "b c")
		expected[0].Set(current[0].Get("spec", "destination"), "spec", "destination")
		expected[1].Set(map[string]any{"namespace": "elsewhere"}, "spec", "destination")
		rows := preview.Forecast(result, result.Document, current, expected)
		if got := [2]preview.Outlook{rows[0].Outlook, rows[1].Outlook}; got != want || strings.Contains(string(rows[2].Outlook), "takes over") {
			t.Errorf("%s: got %+v", rules, rows)
		}
	}
}

func TestForecastKeepsARemovalThatHasLeftWithTooManyOthers(t *testing.T) {
	result := compiled(t, plainSet, removals)
	current := deployedBy(result.Document, "a b")
	leaving(result.Document, current[0])
	if row := preview.Forecast(result, result.Document, current, current[1:])[0]; row.Outlook != preview.WaitsForPerson {
		t.Errorf("got %+v", row)
	}
}

func TestForecastCallsARemovalReleasedOnlyIfItWas(t *testing.T) {
	result := compiled(t, plainSet, classRule("r", "changes: [remove], waves: [{name: all, approval: true}]"))
	for isReleased, want := range map[bool]preview.Outlook{false: preview.WaitsForPerson, true: preview.GoesAsReleased + ", unless it comes to delete more"} {
		current := deployedBy(result.Document, "a b")
		app{leaving(result.Document, current[0])}.reporting(status.Status{
			Policy: policy.Digest(policy.TextOf(result.Document)), State: status.Waiting, Reason: status.StillNeeded,
			Pending: []status.PendingChange{{Summary: "remove"}}, Removal: &status.Removal{Released: isReleased},
		})
		if row := preview.Forecast(result, result.Document, current, current[1:])[0]; row.Outlook != want {
			t.Errorf("got %+v, want %q", row, want)
		}
	}
}

func TestForecastOfAnApplicationThatReturns(t *testing.T) {
	result := compiled(t, plainSet, removals)
	current := deployedBy(result.Document, "a")
	leaving(result.Document, current[0])
	if row := preview.Forecast(result, result.Document, current, deployedBy(result.Document, "a"))[0]; row.Effect != preview.Returned {
		t.Errorf("got %+v", row)
	}
}

func TestForecastKnowsOfTheConsentOfADrain(t *testing.T) {
	for want, result := range map[preview.Outlook]*compile.Result{
		preview.GoesAsReleased:                              compiled(t, plainSet, chartsOnly),
		preview.GoesAsReleased + ", unless a guard objects": compiled(t, plainSet, chartsOnly, ruleOf("ChangeGuard", "data", "maxDeletions: 0")),
	} {
		current := deployedBy(result.Document, "a b")
		leaving(result.Document, current[0])
		current[0].Set("true", "metadata", "annotations", policy.DrainAnnotation)
		if row := preview.Forecast(result, result.Document, current, current[1:])[0]; row.Outlook != want {
			t.Errorf("got %+v, want %q", row, want)
		}
	}
}

func TestPlanListsNoObjectsThatAPersonHasKept(t *testing.T) {
	set := compiled(t, plainSet, removals).Document
	applications := deployedBy(set, "kept released")
	for i, isKept := range []bool{true, false} { // The second has no object while it waits for an heir, which the write may drop.
		app{leaving(set, applications[i])}.reporting(status.Status{Removal: &status.Removal{Released: true, KeepsObjects: isKept}})
	}
	if got, want := preview.ObjectsOf(applications), "\n\n  released has Service web/released"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPlanSaysWhatGoesWithARemoval(t *testing.T) {
	const effect, objects = "Warning: Effect on web; ", "\n\n  prod has Service web/prod"
	for name, c := range map[string]struct {
		manifest             string
		rules                []string
		isProtected, hasLeft bool
		want, ends           string
	}{
		"by Argo CD":   {manifest: plainSet, want: "Warning: Applications of web are deleted", ends: objects},
		"by the agent": {manifest: plainSet, rules: []string{removals}, want: "Warning: Applications of web are removed", ends: objects},
		"by nobody":    {manifest: under("create-update"), want: "Warning: Applications of web are left behind", ends: "until someone does."},
		"protected":    {manifest: plainSet, rules: []string{removals}, isProtected: true, want: "Error: Apply would delete Applications", ends: "deletion_protection = false."},
		"protected, and it has left before": {
			manifest: plainSet, rules: []string{removals}, isProtected: true, hasLeft: true, want: "Warning: Applications of web are removed", ends: objects,
		},
	} {
		live := compiled(t, c.manifest, c.rules...).Document
		current := deployedBy(live, "dev prod")
		if c.hasLeft {
			leaving(live, current[1])
		}
		next := compiled(t, strings.Replace(c.manifest, ", {env: prod}", "", 1), c.rules...)
		problems := preview.Proposal{Result: next, Live: live, DeletionProtection: c.isProtected}.Report(current, current[:1])
		if summariesOf(problems) != effect+c.want || !strings.HasSuffix(problems[1].Detail, c.ends) {
			t.Errorf("%s: got %v", name, problems)
		}
	}
}

func TestHandingRemovalsBackReleasesThem(t *testing.T) {
	live := compiled(t, plainSet, chartsOnly).Document
	current := deployedBy(live, "deleting dev dropped held returned")
	leaving(live, current[0]).Set("2030-01-01T00:00:00Z", "metadata", "deletionTimestamp")
	leaving(live, current[3])
	leaving(live, current[4]).Delete("metadata", "annotations", policy.ProbeAnnotation)
	expected := []document.Document{current[1], current[4]}
	for name, c := range map[string]struct {
		next     *compile.Result
		expected []document.Document
		want     []string
	}{
		"no rules":                  {compiled(t, plainSet), expected, []string{"dropped", "held"}},
		"no rules, and no forecast": {compiled(t, plainSet), nil, []string{"held"}},
		"opted out":                 {compiled(t, under("sync"), chartsOnly), expected, []string{"dropped", "held"}},
		"own create-update":         {compiled(t, under("create-update")), expected, nil},
		"the same rules":            {compiled(t, plainSet, chartsOnly), expected, nil},
	} {
		var got []string
		for _, release := range preview.Releases(live, c.next.Document, current, c.expected) {
			if release.Change == "remove" {
				got = append(got, release.Application)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: it removes %v, want %v", name, got, c.want)
		}
	}
}

func TestLiftingTheHoldOnAConsentedRemovalReleasesIt(t *testing.T) {
	set := func(isProtected bool, rules ...string) document.Document {
		result, _ := compile.Compile(compile.Input{Manifest: plainSet, Rules: append(rules, chartsOnly), Options: compile.Options{Protected: isProtected}})
		return result.Document
	}
	guard := ruleOf("ChangeGuard", "data", "hold: [{kind: Service}]")
	plain, guarded, protected := set(false), set(false, guard), set(true)
	for name, c := range map[string]struct {
		live, next            document.Document
		isDrained, isReleased bool
		want                  string
	}{
		"a drain loses its protection":    {live: protected, next: plain, isDrained: true, want: "[a (remove)]"},
		"a drain loses its guard":         {live: guarded, next: plain, isDrained: true, want: "[a (remove)]"},
		"a release loses its guard":       {live: guarded, next: plain, isReleased: true, want: "[a (remove)]"},
		"a drain stays protected":         {live: set(true, guard), next: protected, isDrained: true, want: "[]"},
		"a drain keeps its guard":         {live: guarded, next: guarded, isDrained: true, want: "[]"},
		"nobody has consented, protected": {live: protected, next: plain, want: "[]"},
		"nobody has consented, guarded":   {live: guarded, next: plain, want: "[]"},
	} {
		current := deployedBy(c.live, "a")
		app{leaving(c.live, current[0])}.reporting(status.Status{
			Policy: policy.Digest(policy.TextOf(c.live)), State: status.Held, Reason: status.Guarded,
			Pending: []status.PendingChange{{Summary: "remove", Kinds: []rule.Change{rule.ChangeRemove}}}, Removal: &status.Removal{Released: c.isReleased},
		})
		if c.isDrained {
			current[0].Set("true", "metadata", "annotations", policy.DrainAnnotation)
		}
		if got := fmt.Sprint(preview.Releases(c.live, c.next, current, nil)); got != c.want {
			t.Errorf("%s: it releases %s, want %s", name, got, c.want)
		}
	}
}

func TestPlanSaysThatObjectsWhichExistHoldANewApplication(t *testing.T) {
	for rules, want := range map[string]bool{classRule("r", "changes: [create]"): true, chartsOnly: false} {
		result := compiled(t, plainSet, rules)
		problems := preview.Proposal{Result: result, Live: result.Document}.Report(nil, deployedBy(result.Document, "a"))
		if strings.Contains(problems[0].Detail, "exist already") != want {
			t.Errorf("%s: %s", rules, problems[0].Detail)
		}
	}
}
