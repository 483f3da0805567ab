package simulation_test

import (
	"fmt"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// BenchmarkDecide is a pass with no memory over one set, in which every Application has a chart
// pending, values held and a requirement.
func BenchmarkDecide(b *testing.B) {
	const dependency = `, dependencies: [{name: db, application: {matchLabels: {tier: api}}, requires: [{matchLabels: {tier: db}}], sameLabels: [cluster]}]`
	for _, n := range []int{500, 5000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			var names []string
			for i := range n {
				names = append(names, fmt.Sprint([]string{"dev", "staging", "prod"}[i/2%3], i))
			}
			w := deployedWorld(b, charts("split", "", `maxUpdate: "10%", approval: true`)+dependency, names...)
			w.head.chart++
			w.commit(true)
			for i, a := range w.apps {
				a.Labels["tier"], a.Labels["cluster"] = []string{"db", "api"}[i%2], fmt.Sprint(i/2)
				w.stepComparison(a, true)
				w.stepComparison(a, true)
			}
			w.restart()
			input := w.input()
			b.ReportAllocs()
			for b.Loop() {
				if out := new(agent).decide(input); out.Decisions[n-1].Status.State != status.Waiting {
					b.Fatalf("the last Application is %+v", out.Decisions[n-1].Status)
				}
			}
		})
	}
}
