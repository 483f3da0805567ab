package frozen

import "github.com/argosync/terraform-provider-argosync/internal/rule"

// A gate is one condition that an automatic sync must meet. Each has a file of its own.
type gate interface {
	stage() stage
	// check returns why the subject must wait, or nil. It changes nothing: what would
	// end the wait, such as a refresh or a later pass, it returns as a follow-up.
	check(s *survey, on subject) *explanation
}

// gates are in the order in which they give the reason for a wait. A pause comes after all that needs a fix, so that it hides none.
var gates = []gate{
	failureGate{},
	errorGate{},
	clusterGate{},
	cycleGate{},
	placementGate{},
	pauseGate{},
	comparisonGate{},
	takeoverGate{},
	baselineGate{},
	commitGate{},

	haltGate{},
	stepGate{},
	earlierWaveGate{},
	evidenceGate{},
	rerenderGate{},
	soakGate{},
	checkGate{},
	freezeGate{},
	approvalGate{},

	repeatGate{},
	requirementGate{},
	guardGate{},
	windowGate{},
	maxUpdateGate{},

	renderCheckGate{},

	answerGate{},
	treeGate{},
}

// stage says what a gate is asked about. A stage is reached only when the gates of the one before are open.
type stage int

const (
	// forApplication is asked once, whatever is pending, and under auto-sync too.
	forApplication stage = iota
	// forChange is asked for each automatic change, and each class that claims it. Other changes may go on without it.
	forChange
	// forSync is asked about the sync of the changes that have come through, even while another sync runs that it may supersede.
	forSync
	// forContent is asked about what that sync deploys, once no other runs.
	forContent
	// forStart is asked last, since its evidence is good only for a moment.
	forStart
)

// subject is what a gate is asked about.
type subject struct {
	app *app
	// change and class are set at the stage forChange.
	change *pendingChange
	class  *rule.RolloutClass
	// next is set from the stage forSync on.
	next *candidate
}

// askGates returns the explanation of the first closed gate of a stage, or nil.
// It has the follow-ups of every closed gate, so that their waits run side by side.
func (s *survey) askGates(at stage, on subject) *explanation {
	var first *explanation
	for _, g := range gates {
		if g.stage() != at {
			continue
		}
		if wait := g.check(s, on); first == nil {
			first = wait
		} else if wait != nil {
			first = first.then(wait.followUps...)
		}
	}
	return first
}
