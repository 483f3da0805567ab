package agent

import (
	"os"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func guide(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("../../templates/guides/" + name + ".md.tmpl")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryReasonIsExplainedUnderItsState(t *testing.T) {
	for state, reasons := range status.Reasons {
		_, section, _ := strings.Cut(guide(t, "reasons"), "\n## "+string(state)+"\n")
		section, _, _ = strings.Cut(section, "\n## ")
		for _, reason := range reasons {
			if !strings.Contains(section, "| `"+string(reason)+"` |") {
				t.Errorf("the guide has no %s under %s", reason, state)
			}
		}
	}
}

func TestEveryMetricIsExplained(t *testing.T) {
	m, target := newMetrics(), observed.Ref{}
	m.report(target, []decide.Decision{{}}, 0)
	m.count(target, decide.Transition{Kind: decide.Started, Purpose: record.Rollout})
	m.count(target, decide.Transition{Kind: decide.Terminated})
	m.argoRequests.WithLabelValues("", "")
	families, err := m.registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	text, own := guide(t, "operating"), 0
	for _, family := range families {
		if strings.HasPrefix(family.GetName(), "argosync_") {
			if own++; !strings.Contains(text, "| `"+family.GetName()+"`") {
				t.Errorf("the guide has no %s", family.GetName())
			}
		}
	}
	if listed := strings.Count(text, "\n| `argosync_"); listed != own {
		t.Errorf("the guide lists %d metrics, and there are %d", listed, own)
	}
}
