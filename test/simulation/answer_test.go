package simulation_test

import (
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

func TestWhatWaitsForAnApplicationWaitsForItsCluster(t *testing.T) {
	const requires = "classes: [{name: all, changes: [any]}], dependencies: [{name: first, application: {matchLabels: {env: prod}}, requires: [{matchLabels: {env: dev}}]}]"
	for name, fields := range map[string]string{
		"a wave":               charts("hold", "", ""),
		"a dependent":          requires,
		"a wave that finishes": charts("hold, onNewer: finish", "", ""),
	} {
		t.Run(name, func(t *testing.T) {
			w := deployedWorld(t, fields, "dev", "prod")
			w.bump("dev")
			w.pollAll()
			w.settle()
			w.expectStarted("dev:2 prod:2")

			// An answer from the last rollout is still recent.
			w.silent["dev"] = true
			w.bump("dev")
			w.pollAll()
			w.settle()
			w.expect("dev", status.ClusterUnreachable, "no route")
			w.expectStarted("dev:3")

			w.silent["dev"] = false
			w.settle()
			w.expectStarted("prod:3")
		})
	}
}

func TestWaveWaitsWhileArgoCDsViewOfItsClusterIsBehind(t *testing.T) {
	w := deployedWorld(t, charts("hold", "", ""), "dev", "prod")
	w.alwaysAnswer(aboutCluster, staleView("7"))
	w.bump("dev")
	w.pollAll()
	w.settle()
	w.expect("prod", status.Refreshing, "is behind")
	w.expectStarted("dev:2")
	w.intercept = nil
	w.wait(time.Minute)
	w.expectStarted("prod:2")
}

func TestNothingIsCreatedWithoutAnAccountWhereMissingMayHideObjects(t *testing.T) {
	w := newWorld(t, charts("hold", "", ""), "dev")
	w.saysMissing, w.offline = true, true
	w.app("dev").live.apply(content{chart: 7})
	w.settle()
	w.expect("dev", status.UnknownBaseline, "no Argo CD account")
	w.expectStarted("")
}
