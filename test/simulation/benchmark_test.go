package simulation_test

import (
	"fmt"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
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

// BenchmarkDecideRemovals is a pass with no memory over one set with one destination, in which half of the Applications
// are leaving. The others have always been there, or are new and take over their objects.
func BenchmarkDecideRemovals(b *testing.B) {
	const n = 5000
	for kind, want := range map[string]status.Reason{"dropped": status.UpToDate, "renamed": status.ComparingRenders} {
		b.Run(kind, func(b *testing.B) {
			var names []string
			for i := range n {
				names = append(names, fmt.Sprintf("prod%04d", i))
			}
			w := newWorld(b, "agentRemoves: true, "+removalClass("removalGrace: 5m"), names...)
			w.useGenerator()
			w.deployAll()
			input := w.input()
			for i := range input.Target.Members {
				m := &input.Target.Members[i]
				m.Desired.Destination.Name, m.Objects = "the only cluster", nil
				switch object := (manifest.Object{Kind: "ConfigMap", Namespace: "web", Name: fmt.Sprint(i / 2)}); {
				case i%2 == 0:
					m.Probe, m.Deletion = "a probe", &observed.Deletion{Finalizers: []string{deletesObjects}, Objects: []manifest.Object{object}}
					m.Record.Removal = &record.Removal{UID: m.UID, Probe: m.Probe, Since: input.Now}
				case kind == "renamed":
					m.Objects, m.Shared = hashesOf(object), []observed.SharedObject{{Kind: object.Kind, Name: object.Name, Owner: names[i-1]}}
					m.History, m.Operation, m.Synced, m.Record = nil, nil, false, record.Record{}
					m.StatusText, m.UID = "", "a new one"+m.UID
				default:
					m.Record.Baseline = new(m.Desired)
				}
			}
			b.ReportAllocs()
			for b.Loop() {
				counts := map[status.Reason]int{}
				for _, d := range new(agent).decide(input).Decisions {
					if d.Status.Removal == nil {
						counts[d.Status.Reason]++
					}
				}
				if counts[want] != n/2 {
					b.Fatalf("those that stay are %v", counts)
				}
			}
		})
	}
}
