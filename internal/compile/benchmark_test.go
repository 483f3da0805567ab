package compile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/compile/bundle"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
)

// BenchmarkCompile does what the CLI does, from YAML to YAML, for one set with a chain of n
// resource dependencies. That is as deep as n edges can go, and gives each object a patch.
// So many patches draw the warning about large sources.
func BenchmarkCompile(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			var text strings.Builder
			text.WriteString(plainSet)
			for i := range n {
				fmt.Fprintf(&text, "---\napiVersion: argosync.io/v1alpha1\nkind: ResourceDependency\nmetadata:\n  name: r%05d\n"+
					"spec:\n  resource: Job/job-%05d\n  requires: [Job/job-%05[1]d]\n", i, i+1)
			}
			inputs := []yamlfile.Input{{Name: "in", Data: []byte(text.String())}}
			b.ReportAllocs()
			for b.Loop() {
				result, problems := bundle.Compile(inputs, compile.Options{})
				if problems.HasError() || strings.Count(result.YAML(), "sync-wave") != n+1 {
					b.Fatalf("some object has no wave: %v", problems)
				}
			}
		})
	}
}
