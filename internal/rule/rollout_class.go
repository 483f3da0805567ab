package rule

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Change is a kind of difference between what an Application last deployed and its target.
type Change string

// The kinds of change.
const (
	ChangeCreate       Change = "create"
	ChangeChartVersion Change = "chart_version"
	ChangeValues       Change = "values"
	ChangeImage        Change = "image"
	ChangeManifests    Change = "manifests"
	ChangeSource       Change = "source"
	// ChangeRender is other content from the same inputs, such as a republished chart. Only a class
	// that names it claims it.
	ChangeRender Change = "render"
	// ChangeRemove is the deletion of an Application that its set no longer generates.
	ChangeRemove Change = "remove"
	ChangeAny    Change = "any"
)

func (c Change) String() string { return string(c) }

// Changes lists the kinds of sync that ChangeAny stands for, which leaves out ChangeRender. It covers ChangeRemove too.
var Changes = []Change{ChangeCreate, ChangeChartVersion, ChangeValues, ChangeImage, ChangeManifests, ChangeSource}

// ChangeNames lists all that a class can name in its changes.
var ChangeNames = append(slices.Clone(Changes), ChangeRender, ChangeRemove, ChangeAny)

// KindsOfRevision says what kind of change a new revision of a source with these fields is.
// One that has both a path and a ref is of two kinds.
func KindsOfRevision(repoURL, chart, path, ref string) []Change {
	switch {
	case chart != "" || strings.HasPrefix(repoURL, "oci://"):
		return []Change{ChangeChartVersion}
	case ref == "":
		return []Change{ChangeManifests}
	case path == "":
		return []Change{ChangeValues}
	}
	return []Change{ChangeManifests, ChangeValues}
}

// Sync says who starts a class's syncs.
type Sync string

// The ways to sync. Unset means automatic.
const (
	SyncAutomatic Sync = "automatic"
	SyncManual    Sync = "manual"
)

// OnMixed says what a class does when a held change is pending beside its own.
type OnMixed string

// The answers to a mixed change. Unset means hold.
const (
	MixedHold  OnMixed = "hold"
	MixedSplit OnMixed = "split"
)

// OnFailure says what a class does about a failure.
type OnFailure string

// The answers to a failure. Unset means halt.
const (
	FailureHalt     OnFailure = "halt"
	FailureRollback OnFailure = "rollback"
)

// OnNewer says what a class does when a newer revision comes during a rollout.
type OnNewer string

// The answers to a newer revision. Unset means restart.
const (
	NewerRestart OnNewer = "restart"
	NewerFinish  OnNewer = "finish"
)

// DefaultImageKeys are the inline Helm keys that count as an image unless a class lists its own.
// A key matches at any depth, so "image.tag" covers "api.image.tag".
var DefaultImageKeys = []string{"image", "image.tag", "image.digest", "image.repository", "image.registry", "imageTag"}

// DefaultDegradedGrace outlasts an autoscaler that has no metrics for its new pods yet.
const DefaultDegradedGrace = time.Minute

// RolloutClass says how some kinds of change roll out.
type RolloutClass struct {
	Meta
	Changes []Change `json:"changes,omitempty"`
	// InspectCommits has the class claim a commit by the files that it changes.
	InspectCommits bool `json:"inspectCommits,omitempty"`
	// Paths claims the files that match, whatever their kind. Each starts at the root of the repository.
	Paths     []string `json:"paths,omitempty"`
	Sync      Sync     `json:"sync,omitempty"`
	OnMixed   OnMixed  `json:"onMixed,omitempty"`
	ImageKeys []string `json:"imageKeys,omitempty"`
	Waves     []Wave   `json:"waves,omitempty"`
	// DegradedGrace is how long an Application may be Degraded before it has failed.
	DegradedGrace Duration `json:"degradedGrace,omitempty"`
	// GroupBy names labels. The Applications that agree on them roll out by themselves.
	GroupBy   []string  `json:"groupBy,omitempty"`
	OnFailure OnFailure `json:"onFailure,omitempty"`
	OnNewer   OnNewer   `json:"onNewer,omitempty"`
	// RemovalGrace is how long an Application stays after its set has stopped generating it.
	RemovalGrace Duration `json:"removalGrace,omitempty"`
	// MaxRemovals is how many may be removed at once without a person.
	MaxRemovals MaxRemovals `json:"maxRemovals,omitempty"`
}

// Wave is a group of Applications that goes before the next.
type Wave struct {
	Name string `json:"name"`
	Selector
	MaxUpdate MaxUpdate `json:"maxUpdate,omitempty"`
	// Soak is how long this wave stays Healthy before the next starts.
	Soak Duration `json:"soak,omitempty"`
	// Approval makes this wave wait for a person.
	Approval bool `json:"approval,omitempty"`
	// Checks names those that each Application must pass after its sync.
	Checks      []string    `json:"checks,omitempty"`
	MaxFailures MaxFailures `json:"maxFailures,omitempty"`
}

// Kind implements Rule.
func (*RolloutClass) Kind() Kind { return KindRolloutClass }

// IsAutomatic reports whether the class's changes ship without a person's sync.
func (c *RolloutClass) IsAutomatic() bool { return c.Sync != SyncManual }

// Grace returns DegradedGrace or its default. The class may be nil.
func (c *RolloutClass) Grace() time.Duration {
	if c == nil || c.DegradedGrace == "" {
		return DefaultDegradedGrace
	}
	return c.DegradedGrace.Value()
}

// WaveSelectors has the parsed selector of each wave.
type WaveSelectors []labels.Selector

// SelectorsOf parses the selectors once, for placing many Applications.
func SelectorsOf(waves []Wave) WaveSelectors {
	selectors := make(WaveSelectors, len(waves))
	for i, wave := range waves {
		selectors[i] = wave.Parsed()
	}
	return selectors
}

// Matching returns the positions of the waves that take an Application with these labels.
// A wave with no selector takes only what no other does.
func (s WaveSelectors) Matching(set labels.Set) []int {
	var matched []int
	for i, selector := range s {
		if selector.Matches(set) && (!selector.Empty() || len(matched) == 0) {
			matched = append(matched, i)
		}
	}
	return matched
}

func (c *RolloutClass) validate(problems *problem.List) {
	c.validatePaths(problems)
	if len(c.Changes) == 0 && len(c.Paths) == 0 {
		problems.Errorf(problem.At("changes"), "Missing changes",
			"A class must cover at least one kind of change. List some, such as [\"chart_version\"] or [\"any\"].")
	}
	for i, change := range c.Changes {
		validateOneOf(problems, problem.At("changes").Index(i), change, ChangeNames...)
	}
	if c.Sync != "" {
		validateOneOf(problems, problem.At("sync"), c.Sync, SyncAutomatic, SyncManual)
	}
	if c.OnMixed != "" {
		validateOneOf(problems, problem.At("on_mixed"), c.OnMixed, MixedHold, MixedSplit)
	}
	if len(c.ImageKeys) > 0 && !slices.Contains(c.Changes, ChangeImage) {
		problems.Errorf(problem.At("image_keys"), "Unused image_keys",
			"This class does not cover image changes. Add \"image\" to changes, or move image_keys to the class that has it.")
	}
	if i := slices.Index(c.ImageKeys, ""); i >= 0 {
		problems.Errorf(problem.At("image_keys").Index(i), "Empty image key", "Write a dotted Helm key, such as \"image.tag\".")
	}
	c.DegradedGrace.validateGraceAt(problems, problem.At("degraded_grace"), "fail")
	c.validateRemovals(problems)
	if c.OnFailure != "" {
		validateOneOf(problems, problem.At("on_failure"), c.OnFailure, FailureHalt, FailureRollback)
	}
	c.validateGroupBy(problems)
	c.validateOnNewer(problems)
	for i := range c.Waves {
		c.validateWave(problems, i)
	}
}

func (c *RolloutClass) validateWave(problems *problem.List, i int) {
	wave, at, isLast := c.Waves[i], problem.At("waves").Index(i), i == len(c.Waves)-1
	validateName(problems, at.Key("name"), wave.Name)
	wave.validateAt(problems, at)
	wave.MaxUpdate.validateAt(problems, at.Key("max_update"))
	wave.MaxFailures.validateAt(problems, at.Key("max_failures"))
	wave.Soak.validateAt(problems, at.Key("soak"))
	if wave.IsEmpty() && !isLast {
		problems.Errorf(at, "Wave has no selector",
			"Wave %q would take every Application, and only the last wave may take the rest. Give it match_labels or match_expressions.", wave.Name)
	}
	for _, earlier := range c.Waves[:i] {
		if earlier.Name == wave.Name {
			problems.Errorf(at.Key("name"), "Duplicate wave name", "Two waves are named %q. Rename one.", wave.Name)
		} else if !wave.IsEmpty() && earlier.String() == wave.String() {
			problems.Errorf(at, "Duplicate wave selector",
				"Waves %q and %q both select %s, and an Application belongs to one wave. Change a selector.", earlier.Name, wave.Name, wave.Selector)
		}
	}
	for j, name := range wave.Checks {
		validateName(problems, at.Key("checks").Index(j), name)
		if slices.Contains(wave.Checks[:j], name) {
			problems.Errorf(at.Key("checks").Index(j), "Duplicate check", "Wave %q names the check %q twice. Remove one.", wave.Name, name)
		}
	}
	if isLast && wave.Soak != "" && len(wave.Checks) == 0 {
		problems.Warnf(at.Key("soak"), "Soak has no effect",
			"A soak delays the next wave, and %q is the last. Move the soak to the wave before it, or give this wave checks to read during it.", wave.Name)
	}
}

func (c *RolloutClass) validateGroupBy(problems *problem.List) {
	for i, key := range c.GroupBy {
		validateLabelKey(problems, problem.At("group_by").Index(i), key)
		if slices.Contains(c.GroupBy[:i], key) {
			problems.Errorf(problem.At("group_by").Index(i), "Duplicate label", "The label %q is listed twice. Remove one.", key)
		}
	}
	if len(c.GroupBy) > 0 && len(c.Waves) == 0 {
		problems.Errorf(problem.At("group_by"), "Groups need waves", "Each group goes through the waves by itself, and this class has none. Add waves, or remove group_by.")
	}
}

func (c *RolloutClass) validateOnNewer(problems *problem.List) {
	at := problem.At("on_newer")
	if c.OnNewer != "" {
		validateOneOf(problems, at, c.OnNewer, NewerRestart, NewerFinish)
	}
	canBeRevision := func(kind Change) bool {
		return kind == ChangeAny || kind == ChangeChartVersion || kind == ChangeManifests || kind == ChangeValues
	}
	switch {
	case c.OnNewer != NewerFinish:
	case len(c.Waves) == 0:
		problems.Errorf(at, "Finishing needs waves", "A wave takes the revision that the wave before it has passed, and this class has no waves. Add waves, or remove on_newer.")
	case !c.Inspects() && !slices.ContainsFunc(c.Changes, canBeRevision):
		problems.Errorf(at, "No revision to finish",
			"Only a chart version or a commit can be finished, and this class covers neither. Add chart_version, manifests or values to changes, set inspect_commits, or remove on_newer.")
	case !c.IsAutomatic():
		problems.Warnf(at, "Finishing has no effect", "The class is manual, and a release ships only what a person has seen. Remove on_newer, or make the class automatic.")
	}
}

// HasWaves reports whether the class rolls out in waves.
func (c *RolloutClass) HasWaves() bool { return len(c.Waves) > 0 }

// RollsBack reports whether the class answers a failure with a rollback.
func (c *RolloutClass) RollsBack() bool { return c.OnFailure == FailureRollback }

// Finishes reports whether a wave stays with the revision that it has begun when a newer one comes.
func (c *RolloutClass) Finishes() bool { return c.OnNewer == NewerFinish }
