// Package ledger defines what is known of a target's changes, apart from the Applications that happen to exist: which
// have failed or were rejected, which waves have passed them, who has left a wave, and the rollouts with their approvals.
// Gates read it, and package bookkeeping works out the next one. A Ledger that has been handed out is never edited.
// Every release opens what an earlier one has stored, so a JSON name never changes.
//
// It is pure, and may import history and what that does.
package ledger

import (
	"cmp"
	"errors"
	"hash/crc32"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// Version is the format that this release writes, and the newest that it reads.
const Version = 1

// Ledger is that of one target, with all its groups.
type Ledger struct {
	Version int `json:"version"`
	// UID is the target's, and EarlierUIDs are those that it had before it was restored from a backup.
	UID         string   `json:"uid"`
	EarlierUIDs []string `json:"earlierUIDs,omitempty"`
	// Edition rises with each rollout, verdict, departure and command. The target's status.Claim has a copy, which exposes an outdated ledger.
	Edition int64 `json:"edition"`
	// Commands counts those that it has seen, up to the one with the ID LastCommand.
	Commands    int    `json:"commands,omitempty"`
	LastCommand string `json:"lastCommand,omitempty"`
	// PauseOfAll is the ID of the last command to all targets, while those are paused.
	PauseOfAll string `json:"pauseOfAll,omitempty"`
	// Loss is set from a loss of the agent's memory until a person resumes.
	Loss *Loss `json:"loss,omitempty"`

	// WipesProbes is true once the set's controller has been seen to wipe one. Only then does a probe that stays show anything by itself.
	WipesProbes bool `json:"wipesProbes,omitempty"`

	// GroupBy has the labels that the groups below go by.
	GroupBy []string `json:"groupBy,omitempty"`
	// Waves are those that the names below go by, in order.
	Waves []Wave `json:"waves,omitempty"`
	// Members are by name.
	Members map[string]Member `json:"members,omitempty"`
	// Verdicts are oldest first.
	Verdicts  []Verdict `json:"verdicts,omitempty"`
	Vacancies []Vacancy `json:"vacancies,omitempty"`
	// Passes has the names of the waves that have passed a change, by its PassKey, for as long as a later wave has it pending.
	Passes map[string][]string `json:"passes,omitempty"`
	// Proven has what each wave last ran when all of it was Healthy, checked and soaked.
	Proven []Proven `json:"proven,omitempty"`

	// Positions are in the order of their groups, waves and origins.
	Positions []Position `json:"positions,omitempty"`

	History *history.History `json:"history"`
}

// Wave is what tells a wave that is renamed from a new one.
type Wave struct {
	Name string `json:"name"`
	// Selector is a Checksum.
	Selector uint32 `json:"selector"`
	// EarlierNames may still be in the record of an Application that has not been deployed since.
	EarlierNames []string `json:"earlierNames,omitempty"`
}

// PresentName returns the name of the wave that has or had a name. If there is none, it returns that name.
func (l *Ledger) PresentName(name string) string {
	present := name
	for _, w := range l.Waves {
		if w.Name == name {
			return name
		} else if slices.Contains(w.EarlierNames, name) {
			present = w.Name
		}
	}
	return present
}

// Member is an Application as of the last pass.
type Member struct {
	// UID is a Checksum.
	UID uint32 `json:"uid"`
	// Wave is empty if it is not in exactly one. Group is the last that it had while it lacks a label for that.
	Group string `json:"group,omitempty"`
	Wave  string `json:"wave,omitempty"`
	// LeftBehind is true if its wave does not wait for it.
	LeftBehind bool `json:"leftBehind,omitempty"`
	// HasRecord is true once its record has been seen in store.
	HasRecord bool `json:"hasRecord,omitempty"`
	// Lost is true while a Loss accounts for its missing or outdated record.
	Lost bool `json:"lost,omitempty"`
}

// Checksum stands for a text, such as a UID, that would take most of a ledger's room.
func Checksum(text string) uint32 { return crc32.ChecksumIEEE([]byte(text)) }

// Loss is the finding that something which the agent has stored is gone or outdated.
type Loss struct {
	At time.Time `json:"at"`
	// What reads like "the record of web-dev is gone".
	What string `json:"what"`
	// Edition is the ledger's at that time.
	Edition int64 `json:"edition"`
}

// ID is what record.Commands.Ended has once a person has resumed.
func (l *Loss) ID() string { return document.Digest(l) }

// Vacancy says that Applications have left a wave, or are being deleted, and have not come back.
type Vacancy struct {
	Group string `json:"group,omitempty"`
	Wave  string `json:"wave"`
	// Applications has the first few, and More is true if there are others.
	Applications []string `json:"applications"`
	More         bool     `json:"more,omitempty"`
	// At is when the last one left.
	At time.Time `json:"at"`
	// Unproven has the subjects of the changes that they were rolling out.
	Unproven []change.Key `json:"unproven,omitempty"`
}

// ID is what record.Commands.Ended has once a person has let the rollouts go on without them.
func (v *Vacancy) ID() string { return document.Digest(v.Group, v.Wave, v.At) }

// Who names the Applications.
func (v *Vacancy) Who() string { return cmp.Or(problem.Enumerate(v.Applications), "Applications") }

// VacancyOf returns that of a wave, or nil.
func (l *Ledger) VacancyOf(group, wave string) *Vacancy {
	if i := slices.IndexFunc(l.Vacancies, func(v Vacancy) bool { return v.Group == group && v.Wave == wave }); i >= 0 {
		return &l.Vacancies[i]
	}
	return nil
}

// PassKey names a change in a group: a chart version or a commit by its key, and anything else by its IDs.
func PassKey(group string, key change.Key, ids []string) string {
	if key.Revision != "" {
		return group + " " + key.Mark()
	}
	return group + " " + document.Digest(ids)
}

// Proven is the revision of one chart or repository that a wave has passed last.
type Proven struct {
	Group    string `json:"group,omitempty"`
	Wave     string `json:"wave"`
	Origin   string `json:"origin"`
	Revision string `json:"revision"`
	// Settings is the SettingsOf what the wave ran then.
	Settings uint32 `json:"settings"`
}

// SettingsOf is a checksum of all that some deployments have apart from their revisions and their places.
func SettingsOf(deployments []*change.Inputs) (sum uint32) {
	seen := map[string]bool{}
	add := func(texts ...string) {
		for _, text := range texts {
			if !seen[text] {
				seen[text], sum = true, sum+Checksum(text)
			}
		}
	}
	for _, inputs := range deployments {
		add(inputs.Settings.Options...)
		for _, source := range inputs.Sources {
			add(source.RepoURL, source.Chart, source.Path, source.Inline, source.Other)
		}
	}
	return sum
}

// IDs lists all that a person can end.
func (l *Ledger) IDs() (ids []string) {
	if l.Loss != nil {
		ids = append(ids, l.Loss.ID())
	}
	for i := range l.Vacancies {
		ids = append(ids, l.Vacancies[i].ID())
	}
	for i := range l.Positions {
		if !l.Positions[i].LeftAt.IsZero() {
			ids = append(ids, l.Positions[i].ID())
		}
	}
	for i := range l.Verdicts {
		ids = append(ids, l.Verdicts[i].ID)
	}
	return ids
}

// Empty is the ledger of a target of which nothing is known.
func Empty() *Ledger { return &Ledger{Version: Version, History: &history.History{}} }

// Encode returns the stored form. Where that would be too large, it leaves out the details of past rollouts, and nothing that a gate reads.
func (l *Ledger) Encode() ([]byte, error) {
	for smaller := *l; ; {
		stored, err := record.Pack(&smaller, history.MaxBytes)
		if !errors.Is(err, record.ErrTooLarge) {
			return stored, err
		}
		if smaller.History = smaller.History.Clone(); !smaller.History.Shrink() {
			return nil, err
		}
	}
}

// Decode reads the stored form.
func Decode(stored []byte) (*Ledger, error) {
	l := Empty()
	if err := record.Unpack(stored, Version, l); err != nil {
		return nil, err
	}
	if l.History == nil {
		return nil, errors.New("it is damaged: it has no history")
	}
	if err := l.History.Check(); err != nil {
		return nil, err
	}
	return l, nil
}
