package manifest_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
)

func TestIsBuiltIn(t *testing.T) {
	for group, want := range map[string]bool{
		"": true, "apps": true, "networking.k8s.io": true,
		"gateway.networking.k8s.io": false, "snapshot.storage.k8s.io": false, "argoproj.io": false,
	} {
		if got := (manifest.Object{Group: group}).IsBuiltIn(); got != want {
			t.Errorf("group %q is built in: %v, want %v", group, got, want)
		}
	}
}
