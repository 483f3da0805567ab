package policy_test

import (
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/policy"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

func TestNeedOf(t *testing.T) {
	class := func(waves ...rule.Wave) *rule.RolloutClass { return &rule.RolloutClass{Waves: waves} }
	open, gated, closed := rule.Wave{}, rule.Wave{Approval: true}, rule.Wave{MaxUpdate: "0"}
	for name, c := range map[string]struct {
		class *rule.RolloutClass
		wave  int
		want  policy.Need
	}{
		"no class":                     {nil, policy.NoWave, policy.NeedsSync},
		"a manual class":               {&rule.RolloutClass{Sync: rule.SyncManual}, 0, policy.NeedsSync},
		"a class without waves":        {class(), 2, policy.NeedsNobody},
		"a gated class, in no wave":    {class(gated), policy.NoWave, policy.NeedsNobody},
		"before a gated wave":          {class(open, gated), 0, policy.NeedsNobody},
		"a gated wave":                 {class(open, gated), 1, policy.NeedsApproval},
		"a closed wave":                {class(closed), 0, policy.NeedsSync},
		"a wave closed by 0%":          {class(rule.Wave{MaxUpdate: "0%"}), 0, policy.NeedsSync},
		"approval opens no closed one": {class(rule.Wave{MaxUpdate: "0", Approval: true}), 0, policy.NeedsSync},
		"two waves behind a gated one": {class(gated, open, open), 2, policy.NeedsEarlierWave},
		"behind a closed wave":         {class(closed, open), 1, policy.NeedsEarlierWave},
	} {
		if got := policy.NeedOf(c.class, c.wave); got != c.want {
			t.Errorf("%s: %d, want %d", name, got, c.want)
		}
	}
}
