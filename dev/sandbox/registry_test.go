package sandbox_test

import (
	"fmt"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
)

func TestPushedChartsDeploy(t *testing.T) {
	t.Parallel()
	s := sandboxtest.Shared(t)
	attached, err := sandbox.Attach(s.Dir())
	if err != nil {
		t.Fatal(err)
	}
	sources := map[string]func(name string) string{
		"helm": func(name string) string { return fmt.Sprintf("repoURL: %q, chart: %s", s.HelmOCIURL(), name) },
	}
	if s.Release() != "2.14" {
		sources["native"] = func(name string) string { return fmt.Sprintf("repoURL: %q, path: .", s.OCIURL(name)) }
	}
	for form, source := range sources {
		t.Run(form, func(t *testing.T) {
			t.Parallel()
			name := sandboxtest.Name(t)
			push := func(version, message string) {
				t.Helper()
				if err := attached.PushChart(t.Context(), name, version, chartSaying(message)); err != nil {
					t.Fatal(err)
				}
			}
			expectDeploys := func(version, message string) {
				t.Helper()
				hardRefreshUntilOutOfSync(t, s, name)
				s.Sync(t, name)
				waitForData(t, s, name+"/"+name, "message", message)
				waitForData(t, s, name+"/"+name, "chartVersion", version)
				s.WaitHealthy(t, name)
			}
			push("1.0.0", "older")
			push("1.1.0", "newer")
			s.MustApply(t, application(name, fmt.Sprintf(`{%s, targetRevision: "1.*"}`, source(name))))
			expectDeploys("1.1.0", "newer")

			push("1.1.0", "replaced")
			expectDeploys("1.1.0", "replaced")
		})
	}
}
