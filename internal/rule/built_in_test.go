package rule_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestIsBuiltIn(t *testing.T) {
	for group, want := range map[string]bool{
		"": true, "apps": true, "networking.k8s.io": true,
		"gateway.networking.k8s.io": false, "snapshot.storage.k8s.io": false, "argoproj.io": false,
	} {
		if got := (rule.Object{Group: group}).IsBuiltIn(); got != want {
			t.Errorf("group %q is built in: %v, want %v", group, got, want)
		}
	}
}

func TestMayMatchCustom(t *testing.T) {
	for pattern, want := range map[rule.ObjectPattern]bool{
		{Group: "apps"}:                                false,
		{Group: "{apps,batch}", Kind: "*"}:             false,
		{Kind: "Deployment"}:                           false,
		{Group: "*", Kind: "{Deployment,StatefulSet}"}: false,
		{}:                             true,
		{Kind: "Rollout"}:              true,
		{Kind: "{Deployment,Rollout}"}: true,
		{Kind: "*Set"}:                 true,
		{Group: "*.k8s.io"}:            true,
		{Group: "serving.knative.dev", Kind: "Service"}: true,
	} {
		if got := pattern.MayMatchCustom(); got != want {
			t.Errorf("%#v may match a custom resource: %v, want %v", pattern, got, want)
		}
	}
}
