package compile

import (
	"fmt"
	"strconv"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// checkHydrator refuses what the agent could never do. A hydrated Application names no revision that a sync could pin.
func (c *compiler) checkHydrator() {
	if c.manifest.Template().Get("spec", "sourceHydrator") == nil || !c.needsAgent {
		return
	}
	at := c.inTemplate("spec", "sourceHydrator")
	if c.policy.AgentSyncs() || !c.policy.Observe && len(c.driftNeeds()) > 0 {
		c.problems.Errorf(at, "The agent cannot follow a sourceHydrator",
			"These rules need the agent to sync or to repair, and it would do neither. Point source at the hydrated branch and path instead, "+
				"or use only rules that Argo CD obeys alone; enforcement = \"native\" lists the others.")
		return
	}
	c.problems.Warnf(at, "The agent cannot follow a sourceHydrator",
		"It still ends a sync at a timeout. It cannot tell what is pending, so supersede does nothing and the status says ComparisonFailed.")
}

// CheckSize warns about an Application, or a template, whose sources Argo CD would copy until Kubernetes refuses to store it.
func CheckSize(application document.Document) problem.List {
	size := 0
	for _, source := range application.Sources() {
		size += len(source.JSON())
	}
	history := document.DefaultHistoryLimit
	if given, err := strconv.Atoi(fmt.Sprint(application.Get("spec", "revisionHistoryLimit"))); err == nil {
		history = given
	}
	var problems problem.List
	if limit := document.MaxSourceBytes(history); size > limit {
		problems.Warnf(problem.At("spec"), "Inline values are too large",
			"The sources take %d KiB, and with a revisionHistoryLimit of %d the limit is %d KiB. Argo CD keeps several copies of them in the Application, "+
				"and once that outgrows etcd's 1.5 MiB a sync never ends. Move the values to a value file, or lower revisionHistoryLimit. "+
				"Patches count too, including those that resource dependencies add.", size>>10, history, limit>>10)
	}
	return problems
}
