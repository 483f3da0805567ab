package bookkeeping

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/waves"
)

func TestTheBoundOnVerdictsDropsNoNeededOne(t *testing.T) {
	for seed := range uint64(50) {
		random, target, stored := rand.New(rand.NewPCG(seed, 0)), &waves.Target{}, ledger.Empty()
		var needed, failures, rejections []string
		odds := 3 + random.IntN(10) // With 3, each is needed.
		for n := range maxVerdicts - 20 + random.IntN(300) {
			inputs := change.Inputs{Sources: []change.Source{{Chart: "web", Revision: fmt.Sprint(n)}}}
			v := ledger.Verdict{ID: fmt.Sprint(n), Marks: []string{inputs.Sources[0].Mark()}, Rejected: random.IntN(2) == 0}
			m := &waves.Member{}
			m.Syncs, m.Results = &record.Syncs{}, &record.Results{}
			switch draw := random.IntN(odds); {
			case draw == 0:
				v.Current, needed = true, append(needed, v.ID)
			case draw == 1:
				m.Syncs.Baseline, needed = &inputs, append(needed, v.ID)
			case draw == 2:
				m.Results.Earlier, needed = []record.Deployment{{Inputs: inputs}}, append(needed, v.ID)
			case v.Rejected:
				rejections = append(rejections, v.ID)
			default:
				failures = append(failures, v.ID)
			}
			stored.Verdicts, target.Members = append(stored.Verdicts, v), append(target.Members, m)
		}
		spare := slices.Concat(failures, rejections)
		want := slices.Concat(needed, spare[min(len(spare), max(0, len(stored.Verdicts)-maxVerdicts)):])

		b, before := &Book{Ledger: new(*stored)}, stored.IDs()
		b.trimVerdicts(target)
		if got := b.IDs(); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("seed %d: it keeps %v, want %v", seed, got, want)
		}
		if !slices.Equal(stored.IDs(), before) {
			t.Errorf("seed %d: the stored ledger was edited", seed)
		}
	}
}
