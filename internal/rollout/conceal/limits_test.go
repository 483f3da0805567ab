package conceal_test

import (
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/dev/measure"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/conceal"
)

func TestOversizedValuesAreHiddenWithoutBeingParsed(t *testing.T) {
	values := "password: green\nmany: {" + strings.Repeat("q,", 300000) + "}"
	source := change.NewSource(document.Document{"helm": map[string]any{"values": values}}, "1.0.0")
	measure.AllocatesAtMost(t, 96<<20, func() {
		if got, want := conceal.New(nil, []change.Source{source}).Text("cannot use aHVudGVy for green"), "cannot use (hidden) for (hidden)"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
