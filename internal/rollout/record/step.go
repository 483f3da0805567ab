package record

import "time"

// Step is where a wave stands with one chart or repository, under a class that finishes a revision before it takes a newer one.
// Each member keeps a copy, and the one with the highest Number counts.
type Step struct {
	Number int `json:"number"`
	// Trying is the revision that the members deploy, and Passed the last that the wave has passed.
	Trying Revision `json:"trying,omitzero"`
	Passed Revision `json:"passed,omitzero"`
	// Spoilt is the last revision that has failed here, or was rolled back.
	Spoilt string `json:"spoilt,omitempty"`
	// Apart is true while the Applications follow different repositories, branches or versions, so that no wave can hand one on.
	Apart bool `json:"apart,omitempty"`
}

// Revision is a chart version or a commit, with a time at which it was the newest. Nothing else puts commits in order.
type Revision struct {
	Name     string    `json:"name"`
	NewestAt time.Time `json:"newestAt"`
}

// Footing is one Application's place in a Step.
type Footing struct {
	Step
	// SyncedAt is when it last deployed something else than Trying, or began to keep this.
	SyncedAt time.Time `json:"syncedAt"`
	// Unaffected has the last few commits that render the same as its baseline, abbreviated.
	Unaffected []string `json:"unaffected,omitempty"`
}
