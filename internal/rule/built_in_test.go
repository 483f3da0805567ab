package rule_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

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
