package decide

import (
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/explain"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/pending"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// A gate is one condition that an automatic sync must meet. It returns why its subject must wait, or nil. It changes
// nothing: what would end the wait, such as a refresh or a later pass, it returns among the answer's needs.
//
// The gates come in stages, and a stage is reached only when those of the one before are open. Within a stage, they are
// in the order in which they give the reason for a wait.
type gate[Subject any] func(*survey, Subject) *explain.Why

var (
	// applicationGates are asked once, whatever is pending, and under auto-sync too.
	// A pause comes after all that needs a fix, so that it hides none.
	applicationGates = []gate[*app]{
		failureGate, errorGate, clusterGate, cycleGate, placementGate, pauseGate, comparisonGate, takeoverGate, baselineGate, commitGate, startGate,
	}
	// changeGates are asked for each automatic change, and each class that claims it. Other changes may go on without it.
	changeGates = []gate[claimed]{
		haltGate, verdictGate, revisionGate, earlierWaveGate, evidenceGate, proofGate, rerenderGate, soakGate, checkGate, freezeGate, approvalGate,
	}
	// syncGates are asked about the sync of the changes that have come through, even while another sync runs that it may supersede.
	syncGates = []gate[*candidate]{repeatGate, requirementGate, guardGate, windowGate, maxUpdateGate, generatedGate}
	// contentGates are asked about what that sync deploys, once no other runs.
	contentGates = []gate[*candidate]{renderCheckGate}
	// lastGates are asked last, since their evidence is good only for a moment.
	lastGates = []gate[*candidate]{answerGate, treeGate}
)

// claimed is one change of an Application's under one of its classes.
type claimed struct {
	*app
	change *pending.Item
	class  *rule.RolloutClass
}

// wavesBefore returns the waves that the change has to wait for.
func (c claimed) wavesBefore(s *survey) []*waves.Wave { return s.Before(&c.Member, c.change, c.class) }

// candidate is a sync that could start.
type candidate struct {
	*app
	inputs change.Inputs
	// changes is empty for the undo of a withdrawn change.
	changes pending.Items
	summary string
	// guards is what they say of it, if it has changes.
	guards rolloutVerdict
}

// ask returns the answer of the first gate that is closed, or nil.
// It has the needs of every closed gate, so that their waits run side by side.
func ask[Subject any](gates []gate[Subject], s *survey, subject Subject) *explain.Why {
	var first *explain.Why
	for _, g := range gates {
		if wait := g(s, subject); first == nil {
			first = wait
		} else if wait != nil && len(wait.Needs) > 0 {
			first = first.Needing(wait.Needs...)
		}
	}
	return first
}
