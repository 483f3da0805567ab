package preview_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/document"
	"github.com/argosync/terraform-provider-argosync/internal/preview"
)

// generatedBy returns an Application as the set would make it.
func generatedBy(set document.Document, env, syncStatus string) document.Document {
	application := set.Template().Clone()
	application["kind"] = document.KindApplication
	application.Set(env, "metadata", "name")
	application.Set(env, "metadata", "labels", "env")
	application.Set(syncStatus, "status", "sync", "status")
	return application
}

func TestForecastSaysWhatSyncs(t *testing.T) {
	for _, c := range []struct{ before, after, newPath, want string }{
		{"", "", "", "dev unchanged; new created syncs; old deleted; prod unchanged"},
		{"", "", "moved", "dev changed syncs; new created syncs; old deleted; prod changed syncs"},
		{"", "manual", "moved", "dev changed waits for a person; new created waits for a person; old deleted; prod changed waits for a person"},
		{"manual", "", "", "dev unchanged; new created syncs; old deleted; prod out of sync syncs"},
		{"", "waves", "moved", "old deleted; dev dev changed syncs; new rest created waits for a person; prod rest changed waits for a person"},
		{"", "charts", "moved", "dev changed syncs if an automatic class claims the change; new created waits for a person; old deleted; " +
			"prod changed syncs if an automatic class claims the change"},
	} {
		set := parse(t, plainSet)
		before := attached(t, set, c.before)
		if c.newPath != "" {
			set.Sources()[0]["path"] = c.newPath
		}
		after := attached(t, set, c.after)
		live, next := before.Document, after.Document
		current := []document.Document{generatedBy(live, "dev", "Synced"), generatedBy(live, "old", "Synced"), generatedBy(live, "prod", "OutOfSync")}
		expected := []document.Document{generatedBy(next, "prod", ""), generatedBy(next, "new", ""), generatedBy(next, "dev", "")}
		var lines []string
		for _, row := range preview.Forecast(after, live, current, expected) {
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprintf("%s %s %s %s", row.Application, row.Wave, row.Effect, row.Outlook)), " "))
		}
		if got := strings.Join(lines, "; "); got != c.want {
			t.Errorf("from %q to %q:\n got %s\nwant %s", c.before, c.after, got, c.want)
		}
	}
}

func TestHeldByArgoCD(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"manual", "", "[dev (not Synced) prod (not Synced)]"},
		{"manual", "waves", "[dev (not Synced)]"},
		{"waves", "", "[dev (not Synced) prod (not Synced)]"},
		{"waves", "waves retry", "[]"},
		{"waves", "manual", "[]"},
		{"retry", "", "[]"},
	} {
		before := attached(t, parse(t, plainSet), c.before)
		after := attached(t, parse(t, plainSet), c.after)
		live := before.Document
		applications := []document.Document{generatedBy(live, "dev", "OutOfSync"), generatedBy(live, "done", "Synced"), generatedBy(live, "prod", "OutOfSync")}
		if got := fmt.Sprint(preview.HeldByArgoCD(before, after.Document, applications)); got != c.want {
			t.Errorf("from %q to %q: got %s, want %s", c.before, c.after, got, c.want)
		}
	}
}
