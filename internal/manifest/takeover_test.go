package manifest_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
)

func TestATakeoverMayChangeOnlyTheOwner(t *testing.T) {
	const tracked = "metadata: {annotations: {argocd.argoproj.io/tracking-id: "
	for name, c := range map[string]struct {
		live, predicted string
		want            bool
	}{
		"nothing":               {"data: {a: b}", "data: {a: b}", false},
		"the tracking ID":       {tracked + "old}}", tracked + "new}}", false},
		"the installation":      {"metadata: {annotations: {argocd.argoproj.io/installation-id: a}}", "metadata: {annotations: {argocd.argoproj.io/installation-id: b}}", false},
		"the usual label":       {"metadata: {labels: {app.kubernetes.io/instance: old}}", "metadata: {labels: {app.kubernetes.io/instance: new}}", false},
		"a label of one's own":  {"metadata: {labels: {owner: old}}", "metadata: {labels: {owner: new}}", false},
		"a stranger's label":    {"metadata: {labels: {owner: other}}", "metadata: {labels: {owner: new}}", true},
		"a new label":           {"metadata: {labels: {a: b}}", "metadata: {labels: {a: b, c: old}}", true},
		"another annotation":    {"metadata: {annotations: {owner: old}}", "metadata: {annotations: {owner: new}}", true},
		"the name in a Pod":     {"spec: {template: {metadata: {labels: {owner: old}}}}", "spec: {template: {metadata: {labels: {owner: new}}}}", true},
		"the owner and a value": {tracked + "old}}, data: {a: b}", tracked + "new}}, data: {a: c}", true},
		"it is created":         {"", "data: {a: b}", true},
		"it is pruned":          {"data: {a: b}", "", true},
	} {
		live, predicted := parse(t, c.live), parse(t, c.predicted)
		r := manifest.Resource{Live: live, Normalized: live, Desired: predicted, Predicted: predicted}
		if got := r.ChangesMoreThanOwner([]string{"old"}); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
