package compile_test

import (
	"fmt"
	"testing"
)

func TestIgnoringInsideACustomResourcesListWarns(t *testing.T) {
	const warning = "Warning: rules[0]: Ignored field is inside a list"
	expect := func(warns bool, entry string) {
		t.Helper()
		want := ""
		if warns {
			want = warning
		}
		t.Run(entry, func(t *testing.T) {
			expectProblem(t, want, inputOf(plainSet, driftRule("d", "mode: correct, ignore: [{"+entry+"}]")))
		})
	}
	for pointer, warns := range map[string]bool{
		"/spec/routes/0/weight": true, "/spec/routes/12": true,
		"/spec/routes": false, "/spec/v1": false, "/metadata/labels/0": false, "/status/conditions/0": false,
	} {
		expect(warns, fmt.Sprintf("kind: Route, jsonPointers: [%q]", pointer))
	}
	for expression, warns := range map[string]bool{
		".spec.routes[].weight":                           true,
		".spec.routes[-1].weight":                         true,
		".spec.routes[1:]":                                true,
		`.spec.routes[]? | select(.name == "a").weight`:   true,
		".spec.paused, .spec.routes[0].weight":            true,
		"(.spec.a // .spec.b) | .[].weight":               true,
		".. | .weight?":                                   true,
		".spec.routes | first | .weight":                  true,
		".spec.routes":                                    false,
		`.spec["routes"]`:                                 false,
		".spec.first // .spec.last":                       false,
		".spec | select(.routes[0].weight > 0) | .paused": false,
		".spec.template.metadata.annotations[]":           false,
	} {
		expect(warns, fmt.Sprintf("kind: Route, jqPathExpressions: [%q]", expression))
	}
	expect(false, "kind: Deployment, jsonPointers: [/spec/template/spec/containers/0/image]")
	expect(false, "group: admissionregistration.k8s.io, jqPathExpressions: ['.webhooks[].clientConfig']")

	second := driftRule("d", "mode: warn, ignore: [{kind: Route, jsonPointers: [/spec/paused]}, {kind: Route, jsonPointers: [/spec/a, /spec/routes/0/weight]}]")
	expectProblem(t, warning+`...policy "d", ignore[1] (Route)...with "/spec/routes/0/weight", and...one value...Ignore the whole list...exclude...name their group`,
		inputOf(plainSet, second))
}
