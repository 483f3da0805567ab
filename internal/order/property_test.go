package order_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/corpus"
	"github.com/argosync/terraform-provider-argosync/dev/seeded"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
	"github.com/argosync/terraform-provider-argosync/internal/order"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestRandomGraphsGetTheLowestWavesInAnyOrder(t *testing.T) {
	seeded.Run(t, 300, func(r *rand.Rand) {
		var manifests, rules []string
		want := map[string]int{}
		names := r.Perm(1 + r.IntN(25))
		for i, name := range names {
			lowest, annotations := 0, []string(nil)
			if r.IntN(5) == 0 {
				lowest = r.IntN(9) - 4
				annotations = []string{wave(lowest)}
			}
			var references []string
			for _, required := range names[:i] {
				if r.IntN(5) > 0 {
					continue
				}
				// The lowest wave above all requirements both respects every edge and leaves no wave to spare.
				lowest = max(lowest, want[fmt.Sprint("Job o", required)]+1)
				if reference := fmt.Sprint(seeded.Pick(r, "o", "Job/o", "batch/Job//o"), required); r.IntN(2) == 0 {
					references = append(references, reference)
				} else {
					rules = append(rules, dependency(fmt.Sprint("o", name), reference))
				}
			}
			want[fmt.Sprint("Job o", name)] = lowest
			manifests = append(manifests, manifest(fmt.Sprint("batch/v1 Job o", name), strings.Join(references, ","), annotations...))
		}
		for range 2 {
			ruleText := strings.Join(seeded.Shuffled(r, rules), "")
			result, problems := run(strings.Join(seeded.Shuffled(r, manifests), ""), ruleText, "")
			if result == nil {
				t.Fatal(problems)
			}
			if got := wavesOf(t, result.Texts[0]); !maps.Equal(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
			if again, problems := run(result.Texts[0], ruleText, ""); problems != nil || again.Texts[0] != result.Texts[0] {
				t.Fatalf("a second run changes the output: %v", problems)
			}
		}
	})
}

func TestCorpusComesThroughUnchangedButForWaves(t *testing.T) {
	paths := corpus.Files(t, "workloads")
	added := regexp.MustCompile(`(?m)^ +(annotations:|` + regexp.QuoteMeta(order.SyncWaveAnnotation) + `: "\d+")\n`)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if result, problems := run(string(data), "", ""); problems != nil || result.Texts[0] != string(data) {
			t.Errorf("%s changes with no dependency: %v", path, problems)
		}
		file, _ := yamlfile.Read(yamlfile.Input{Data: data})
		objects, _ := file.Objects()
		reference := func(i int) string { return rule.Reference(order.ObjectOf(objects[i]).Object).String() }
		chain := ""
		for i := 1; i < len(objects); i++ {
			chain += dependency(reference(i), reference(i-1))
		}
		result, problems := run(string(data), chain, "")
		if problems != nil {
			t.Fatal(problems)
		}
		if added.ReplaceAllString(result.Texts[0], "") != added.ReplaceAllString(string(data), "") {
			t.Errorf("%s changes in more than its waves", path)
		}
		if last := slices.Max(slices.Collect(maps.Values(wavesOf(t, result.Texts[0])))); last != len(objects)-1 {
			t.Errorf("%s: a chain of %d objects ends in wave %d", path, len(objects), last)
		}
	}
}

// BenchmarkOrder orders n objects in one chain, which is as deep as n edges can go.
func BenchmarkOrder(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			var text strings.Builder
			text.WriteString(manifest("batch/v1 Job job-00000", ""))
			for i := 1; i < n; i++ {
				text.WriteString(manifest(fmt.Sprintf("batch/v1 Job job-%05d", i), fmt.Sprintf("Job/job-%05d", i-1)))
			}
			b.ReportAllocs()
			for b.Loop() {
				if _, problems := run(text.String(), "", ""); problems != nil {
					b.Fatal(problems)
				}
			}
		})
	}
}
