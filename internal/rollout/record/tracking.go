package record

import "time"

// WaveRevision is where a wave stands with one chart or repository, under a class that finishes a revision before it
// takes a newer one. Each member keeps a copy, and the one with the highest Number counts.
type WaveRevision struct {
	Number int `json:"number"`
	// Trying is the revision that the members deploy, and Passed the last that the wave has passed.
	Trying Revision `json:"trying,omitzero"`
	Passed Revision `json:"passed,omitzero"`
	// Failed is the last revision that has failed here, or was rolled back.
	Failed string `json:"spoilt,omitempty"`
	// Apart is true while the Applications follow different repositories, branches or versions, so that no wave can hand one on.
	Apart bool `json:"apart,omitempty"`
}

// Revision is a chart version or a commit, with a time at which it was the newest. Nothing else puts commits in order.
type Revision struct {
	Name     string    `json:"name"`
	NewestAt time.Time `json:"newestAt"`
	// Over names the waves that have not passed it, because they were empty when it was handed on.
	Over []string `json:"over,omitempty"`
}

// Tracking is how one Application keeps up with its wave's revision of a chart or a repository.
type Tracking struct {
	WaveRevision
	// Place names the group and the wave whose WaveRevision it is. It is empty in a record of version 2.
	Place string `json:"place,omitempty"`
	// SyncedAt is when it last deployed something else than Trying, or began to keep this.
	SyncedAt time.Time `json:"syncedAt"`
	// Unaffected has the last few commits that have nothing to deploy over its baseline, abbreviated.
	Unaffected []string `json:"unaffected,omitempty"`
	// Settled is the last desired revision that it had nothing to deploy of, or only what has failed or was rolled back.
	// Unsettled is true once it has had something to deploy since.
	Settled   Revision `json:"settled,omitzero"`
	Unsettled bool     `json:"unsettled,omitempty"`

	// Commits has the verdict on the way from the baseline to Trying, where a class inspects commits.
	Commits Commits `json:"commits,omitzero"`
	// InspectedCommit is the last that such a verdict has found automatic files in, and AutomaticFiles is their ID.
	// A split may deploy those files at an earlier commit, so the ID is what tells that a sync is of that commit.
	InspectedCommit string `json:"inspected,omitempty"`
	AutomaticFiles  string `json:"files,omitempty"`
}
