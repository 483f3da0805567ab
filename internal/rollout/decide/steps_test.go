package decide_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/check"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

const finish = "onNewer: finish"

func TestWaveFinishesItsRevisionAndHandsItOn(t *testing.T) {
	w := deployedWorld(t, chartsWith(finish, "soak: 10m", "soak: 10m", ""), "dev", "staging", "prod")
	w.bump("dev")
	w.settle()
	w.bump("dev")
	w.bump("dev")
	w.settle()
	w.expect("dev", status.Finishing, "wave dev finishes 2 first: wave dev soaks until")
	w.expect("prod", status.EarlierWave, "waits for wave dev")
	w.restart()
	w.wait(10 * time.Minute)
	w.expectCharts(4, 2, 1)
	w.wait(10 * time.Minute)
	w.expectCharts(4, 4, 2)
	w.wait(10 * time.Minute)
	w.expectCharts(4, 4, 4)
	if w.settle(); len(w.last.Refreshes)+len(w.last.Queries) > 0 || !w.last.Wake.IsZero() {
		t.Errorf("at rest it asks for %+v %+v %s", w.last.Refreshes, w.last.Queries, w.last.Wake)
	}
}

func TestFixDoesNotWaitForARevisionThatHasFailed(t *testing.T) {
	w := deployedWorld(t, chartsWith(finish, "", "", ""), "dev", "staging", "prod")
	w.failToSync("staging")
	w.expect("prod", status.RolloutHalted, "halted by staging")
	w.bump("dev")
	w.settle()
	w.expectStarted("dev:2 staging:2 dev:3 staging:3 prod:3")
}

func TestRolledBackRevisionIsNotTakenAgainOrHandedOn(t *testing.T) {
	w := deployedWorld(t, chartsWith(finish, "soak: 10m", "", "approval: true"), "dev", "staging", "prod")
	w.bump("dev")
	w.settle()
	w.wait(10 * time.Minute)
	w.bump("dev")
	w.settle()
	w.approve()
	w.tell("staging", record.RollBack)
	w.settle()
	w.expectCharts(3, 1, 1)
	w.wait(10 * time.Minute)
	w.approve()
	w.settle()
	w.expectStarted("dev:2 staging:2 dev:3 staging:1 staging:3 prod:3")
}

func TestStepNeverUndoesAPersonsNewerSync(t *testing.T) {
	w := deployedWorld(t, chartsWith(finish, "soak: 10m", "", ""), "dev", "prod1", "prod2")
	w.bump("dev")
	w.settle()
	w.bump("prod1")
	w.syncByHand(w.app("prod1"))
	w.settle()
	w.bump("dev")
	w.wait(10 * time.Minute)
	w.expectCharts(4, 3, 2)
}

func TestCommitThatChangesNothingInAWaveIsHandedOnByIt(t *testing.T) {
	w := deployedWorld(t, strings.Replace(chartsWith(finish, "soak: 10m", "", ""), "create, chart_version", "any", 1), "dev", "prod")
	w.commit(true)
	w.pollAll()
	w.settle()
	w.commit(false)
	w.pollAll()
	w.settle()
	w.wait(10 * time.Minute)
	w.expectSettings(2, 2)
	w.expectStarted("dev:1 prod:1")
	w.expect("prod", status.UpToDate, "")
}

func TestBadReadingsThatBlameNoChangeDoNotKeepAFixOut(t *testing.T) {
	w := deployedWorld(t, chartsWith(finish, "soak: 10m", "", ""), "dev", "prod")
	w.bump("dev")
	w.settle()
	w.setPolicy(chartsWith(finish, checked, "", "", fmt.Sprintf(errorsCheck, 0)))
	w.reads = readsAs(check.Bad, "dev", 2)
	w.settle()
	w.bump("dev")
	w.settle()
	w.expectStarted("dev:2 dev:3 prod:3")
}
