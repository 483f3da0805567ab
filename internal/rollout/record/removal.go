package record

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Turnover is about an Application that its set no longer generates, or that takes the place of such a one.
type Turnover struct {
	Removal *Removal `json:"removal,omitempty"`
	// Returned is true from when it is generated again until it is known to have all its objects.
	Returned bool      `json:"returned,omitempty"`
	Takeover *Takeover `json:"takeover,omitempty"`
}

// Removal is the pending deletion of an Application.
type Removal struct {
	// UID and Probe are those of the Application that the set's controller has left alone.
	UID   string `json:"uid"`
	Probe string `json:"probe"`
	// Since is when the agent found that out. GeneratedAt is when it last knew otherwise, if it did.
	Since       time.Time `json:"since"`
	GeneratedAt time.Time `json:"generatedAt,omitzero"`
	// RenewedAt is when it last came to delete more, or lost the Successor that it waited for. The grace and an approval count from then.
	RenewedAt time.Time `json:"renewedAt,omitzero"`
	Successor string    `json:"successor,omitempty"`
	// TooMany is set once more than max_removals have been pending beside it.
	// It stays, so that to release some of them lets none of the others go.
	TooMany Share `json:"tooMany,omitzero"`

	Effect Effect `json:"effect,omitzero"`
	// Objections are what a release has to overrule.
	Objections []Objection `json:"objections,omitempty"`
	// IsHeld is true while it waits for a release, and IsFrozen while a freeze covers it.
	IsHeld   bool `json:"held,omitempty"`
	IsFrozen bool `json:"frozen,omitempty"`
	// Approval is the one that its wave asks for, if any.
	Approval *PendingApproval `json:"approval,omitempty"`

	// Ahead is the nearest earlier wave that has had a removal beside this one, and AheadEndedAt is when it had none left.
	Ahead        string    `json:"ahead,omitempty"`
	AheadEndedAt time.Time `json:"aheadEndedAt,omitzero"`
	// StartedAt is set just before the agent deletes the Application.
	StartedAt time.Time `json:"startedAt,omitzero"`
}

// ID is what consent is bound to. An Application that comes back and leaves again has another.
func (r *Removal) ID() string { return document.Digest(r.UID, r.Probe, r.Since.Unix()) }

// Share is a part of a set's Applications.
type Share struct {
	Count int `json:"count"`
	Of    int `json:"of"`
}

// MaxListed bounds the objects that an Effect names.
const MaxListed = 200

// Effect is what goes with an Application. It is zero until the agent has looked.
type Effect struct {
	IsKnown bool `json:"known,omitempty"`
	// Objects has the first of them, and Count says how many there are.
	Objects []manifest.Object `json:"objects,omitempty"`
	Count   int               `json:"count,omitempty"`
	// Heirs are the Applications that have taken over some of its objects, or will. AwaitsHeirs is true until they have.
	// BeforeHeirs counts the objects that it had when the first one came.
	Heirs       []string `json:"heirs,omitempty"`
	AwaitsHeirs bool     `json:"awaitsHeirs,omitempty"`
	BeforeHeirs int      `json:"beforeHeirs,omitempty"`
	// ClusterIsGone is true if Argo CD no longer knows its cluster.
	ClusterIsGone bool `json:"clusterIsGone,omitempty"`
}

// Describe reads like "Deployment shop/web and Service shop/web", or "no object".
func (e Effect) Describe() string {
	const named = 3
	var names []string
	for _, object := range e.Objects[:min(named, len(e.Objects))] {
		names = append(names, object.String())
	}
	switch {
	case e.Count > len(names):
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), e.Count-len(names))
	case e.Count > 0:
		return problem.Enumerate(names)
	case !e.IsKnown:
		return "what it has deployed"
	case e.ClusterIsGone:
		return "no object, since Argo CD no longer has its cluster"
	case e.AwaitsHeirs:
		return "no object, once " + problem.Enumerate(e.Heirs) + map[bool]string{true: " has", false: " have"}[len(e.Heirs) == 1] + " taken them over"
	case len(e.Heirs) > 0:
		return "no object, since it has none of its own"
	}
	return "no object"
}

// Objection is something that keeps a removal for a person.
type Objection struct {
	// ID stays the same while only the text of an error varies.
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Takeover is the first deployment of an Application whose objects exist, and belong to others that are no longer generated.
type Takeover struct {
	From []string `json:"from"`
	// Of is the TakeoverID of the inputs that have been compared with those objects. It is empty until some are.
	Of string `json:"of,omitempty"`
	// Changes says what they would change there. It is empty if that is nothing.
	Changes string `json:"changes,omitempty"`
}

// TakeoverID stands for the IDs of some inputs.
func TakeoverID(ids []string) string { return document.Digest(ids) }

// RemovalRelease is a person's consent to exact removals.
type RemovalRelease struct {
	Stamp
	ReleaseOptions
	// KeepsObjects has only the Applications deleted.
	KeepsObjects bool `json:"keepsObjects,omitempty"`
	// Seen is by the name of each Application.
	Seen map[string]SeenRemoval `json:"seen"`
}

// SeenRemoval is what a person has been shown of a Removal.
type SeenRemoval struct {
	ID string `json:"id"`
	// Objections has their IDs, and Objects is the Effect's Count.
	Objections []string `json:"objections,omitempty"`
	Objects    int      `json:"objects,omitempty"`
}

// Seen returns what a release of the removal is bound to.
func (r *Removal) Seen() SeenRemoval {
	seen := SeenRemoval{ID: r.ID(), Objects: r.Effect.Count}
	for _, objection := range r.Objections {
		seen.Objections = append(seen.Objections, objection.ID)
	}
	return seen
}

// ReleaseOf returns the release that is in force for an Application's removal, or nil. One is void once more would be deleted than was shown.
func (c *Commands) ReleaseOf(application string, r *Removal) *RemovalRelease {
	i := slices.IndexFunc(c.Removals, func(release RemovalRelease) bool {
		seen, covers := release.Seen[application]
		return covers && seen.ID == r.ID() && (release.KeepsObjects || r.Effect.Count <= seen.Objects)
	})
	if i < 0 {
		return nil
	}
	return &c.Removals[i]
}

// AddRemovals replaces what earlier releases have said of the same Applications.
func (c *Commands) AddRemovals(release RemovalRelease) {
	c.keepRemovals(func(application string) bool {
		_, isReplaced := release.Seen[application]
		return !isReplaced
	})
	c.Removals = append(c.Removals, release)
}

func (c *Commands) keepRemovals(keeps func(application string) bool) {
	c.Removals = keepSeen(c.Removals, func(r *RemovalRelease) *map[string]SeenRemoval { return &r.Seen }, keeps)
}
