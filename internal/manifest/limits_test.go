package manifest_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
)

func TestAHugeExponentIsNotWrittenOut(t *testing.T) {
	live := manifest.NewLive(parse(t, `data: {size: "1000"}`))
	for size, want := range map[string]bool{"1e3": true, "1k": true, "1000000m": true, "1Ki": false, "1e999999999": false, "1e-999999999": false} {
		if got := live.Has(parse(t, `data: {size: "`+size+`"}`), manifest.Resource{}); got != want {
			t.Errorf("%s equals 1000: %t", size, got)
		}
	}
}
