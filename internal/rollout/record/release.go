package record

import (
	"maps"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
)

// Releasable is what a person can release now. A request has its Digest, so a new field voids the releases that are under way.
type Releasable struct {
	// Held are the changes that wait for a person.
	Held ChangeSet `json:"held,omitzero"`
	// Claims are theirs.
	Claims []change.Claim `json:"claims,omitempty"`
	// Automatic are the others. They are listed only while a guard or a freeze may stop them.
	Automatic ChangeSet `json:"automatic,omitzero"`
	// Guarded is what a guard has said against the next sync.
	Guarded string `json:"guarded,omitempty"`
	// Unjudged is true if that is only that it cannot judge the sync.
	Unjudged bool `json:"unjudged,omitempty"`
	// Revisions are those that a sync of them would have.
	Revisions []string `json:"revisions"`
	// Deletion is released along with the changes, if there are any.
	Deletion *Deletion `json:"deletion,omitempty"`
}

// ChangeSet is some changes.
type ChangeSet struct {
	IDs     []string `json:"ids"`
	Summary string   `json:"summary"`
}

// Digest identifies what a person sees of it.
func (r *Releasable) Digest() string { return document.Digest(r) }

// Covered returns what a release of it covers.
func (r *Releasable) Covered(throughFreeze bool) ChangeSet {
	if r.Guarded == "" && !throughFreeze {
		return r.Held
	}
	summary := strings.Trim(r.Automatic.Summary+", "+r.Held.Summary, ", ")
	return ChangeSet{slices.Concat(r.Automatic.IDs, r.Held.IDs), summary}
}

// ReleaseOptions are what a person has asked of a release.
type ReleaseOptions struct {
	// Class is the one whose waves the held changes take. It is empty where no class has waves.
	Class         string `json:"class,omitempty"`
	ThroughFreeze bool   `json:"throughFreeze,omitempty"`
}

// ReleaseRequest is a command that the agent makes a Release of, once.
type ReleaseRequest struct {
	Stamp
	ReleaseOptions
	ID string `json:"id"`
	// Seen has the digest of what the person has seen of each Application, or "" if it had nothing to release.
	Seen map[string]string `json:"offers"`
}

// AddRelease replaces what earlier releases have said of the same Applications.
func (c *Commands) AddRelease(request ReleaseRequest) {
	c.keepReleases(func(application string) bool {
		_, isReplaced := request.Seen[application]
		return !isReplaced
	})
	c.Releases = append(c.Releases, request)
}

func (c *Commands) keepReleases(keeps func(application string) bool) {
	c.Releases = keepSeen(c.Releases, func(r *ReleaseRequest) *map[string]string { return &r.Seen }, keeps)
}

// keepSeen returns copies of some releases with only the Applications to keep, and leaves out those that have none left.
func keepSeen[R, S any](releases []R, seenOf func(*R) *map[string]S, keeps func(application string) bool) (kept []R) {
	for _, release := range releases {
		seen := seenOf(&release)
		*seen = maps.Clone(*seen)
		if maps.DeleteFunc(*seen, func(name string, _ S) bool { return !keeps(name) }); len(*seen) > 0 {
			kept = append(kept, release)
		}
	}
	return kept
}

// Release is a person's approval of exact changes. It stays after their sync, so that a rollback of them halts later waves.
type Release struct {
	Stamp
	ReleaseOptions
	ChangeSet
	// Revisions are those of the Releasable.
	Revisions []string `json:"revisions,omitempty"`
	// ThroughGuards is true if the person has seen a guard's Objection. An earlier release of argosync did not store its text.
	ThroughGuards bool   `json:"throughGuards,omitempty"`
	Objection     string `json:"objection,omitempty"`
	// Unjudged is that of the Releasable.
	Unjudged bool `json:"unjudged,omitempty"`
	// SameAs is the digest of later inputs that render the same.
	SameAs   string `json:"sameAs,omitempty"`
	Deployed bool   `json:"deployed,omitempty"`
	// Void is true once something else is desired. Later waves wait until that is released too.
	Void bool `json:"void,omitempty"`
	// Earlier is a deployed release that a void one has replaced. It counts again if nothing turns out to be held.
	Earlier *Release `json:"earlier,omitempty"`
}

// Covers reports whether the person has released all of some content, by its IDs.
func (r *Release) Covers(ids []string) bool { return len(list.Without(ids, r.IDs)) == 0 }

// Overrules reports whether the objection is the one that the person has seen. Where the guards
// cannot judge, it is enough that the person has seen that, since the text of an error varies.
func (r *Release) Overrules(objection string, unjudged bool) bool {
	return r.ThroughGuards && (r.Objection == "" || r.Objection == objection || r.Unjudged && unjudged)
}
