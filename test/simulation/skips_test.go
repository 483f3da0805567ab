package simulation_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

func TestASkipLetsNoEarlierFailureThrough(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		s := v.begin(t, "")
		failed := s.failIn("staging1")
		s.rollOut()
		skipped := s.failIn("staging1")
		s.tell("staging1", record.Skip)
		s.calm()
		s.expectRuns(skipped, "prod1")
		s.rollOut()
		s.join("staging2", "staging")
		s.calm()
		s.remove(s.app("staging1"))
		s.calm()

		s.desire(failed)
		s.calm()
		s.expectNeverGot(failed, "staging2", "prod1")
		s.expectNames("staging2", "failed in staging1")
	})
}

func TestARollbackAfterASkipPassesOverAnEarlierFailure(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		s := v.begin(t, "")
		s.failIn("staging1")
		s.failIn("staging1")
		s.tell("staging1", record.Skip)
		s.calm()
		s.rollBack(wholeTarget)
		s.calm()
		s.expectRuns(s.first, "dev1", "staging1", "prod1")
	})
}

func TestASkipCoversAnEarlierFailureThatIsDesiredAgain(t *testing.T) {
	inEachVariation(t, func(t *testing.T, v variation) {
		s := v.begin(t, "")
		failed := s.failIn("staging1")
		s.failIn("staging1")
		s.tell("staging1", record.Skip)
		s.calm()
		s.desire(failed)
		s.calm()
		s.expectRuns(failed, "prod1")
	})
}

func TestASkippedFailureInNoWaveWritesNoLedgerWhileIdle(t *testing.T) {
	s := variation{hasPairs: true}.begin(t, "")
	s.failIn("dev1")
	s.tell("dev1", record.Skip)
	s.calm()
	s.app("dev1").Labels = nil
	s.calm()
	before := s.ledger.Edition
	if s.calm(); s.ledger.Edition != before {
		t.Errorf("the ledger's edition went from %d to %d", before, s.ledger.Edition)
	}
}
