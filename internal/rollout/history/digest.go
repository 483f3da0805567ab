package history

import (
	"hash/maphash"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Digest is another once Advance could make anything else of the facts. It is only good within one run of the program.
func (facts Facts) Digest(seed maphash.Seed) uint64 {
	var hash maphash.Hash
	hash.SetSeed(seed)
	for _, journal := range []record.Journal{facts.Journal, facts.JournalOfAll} {
		if len(journal) > 0 {
			maphash.WriteComparable(&hash, journal[len(journal)-1].ID)
		}
	}
	for i := range facts.Leaving {
		maphash.WriteComparable(&hash, facts.Leaving[i].Removal)
	}
	for i := range facts.Members {
		m := &facts.Members[i]
		maphash.WriteComparable(&hash, m.State)
		maphash.WriteComparable(&hash, [2]int{len(m.Synced), len(m.Undoing)})
		for _, c := range m.Pending {
			maphash.WriteComparable(&hash, c.Key)
			maphash.WriteComparable(&hash, [2]string{c.Class, c.Summary})
			maphash.WriteComparable(&hash, [3]bool{c.Deferred, c.Rejected, c.Stop != ""})
		}
		for _, c := range m.Held {
			maphash.WriteComparable(&hash, c.Key)
			maphash.WriteComparable(&hash, c.Summary)
		}
		for _, drifted := range m.Drift {
			maphash.WriteComparable(&hash, drifted.Object)
		}
		for _, source := range m.Desired {
			maphash.WriteComparable(&hash, source.Revision)
		}
	}
	return hash.Sum64()
}
