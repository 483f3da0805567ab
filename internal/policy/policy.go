// Package policy is the versioned contract between the compiler and the agent. The compiler writes a policy
// to an annotation, and every reader asks here who starts the syncs (StarterOf) and what needs a person (NeedOf).
//
// It is pure, and may import rule, manifest, problem and budget.
package policy

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/budget"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Version is the policy format that this release writes, and the newest that it reads.
const Version = 1

// The annotations that argosync defines.
const (
	// Annotation holds the policy, on a set's template or on a standalone Application.
	Annotation = "argosync.io/policy"
	// StatusAnnotation has the agent's report, for people and the provider. The agent decides nothing by it.
	StatusAnnotation = "argosync.io/status"
	// DependsOnAnnotation lists, with commas, the Applications that an Application requires.
	DependsOnAnnotation = "argosync.io/depends-on"
	// ProbeAnnotation is the agent's question to the set's controller, which wipes it from each Application that it still generates.
	ProbeAnnotation = "argosync.io/probe"
	// DrainAnnotation marks an Application that an enrollment's destroy has dropped. The controller wipes it in the same way.
	DrainAnnotation = "argosync.io/drain"
	// DrainConsents is its value while that destroy runs, and DrainStopped after one that has not finished.
	DrainConsents = "true"
	DrainStopped  = "stopped"
)

// Policy is everything the agent needs to know about one target.
type Policy struct {
	Version int `json:"version"`
	// AgentStarts is false where Argo CD's auto-sync or people start the syncs.
	AgentStarts bool `json:"agentStarts,omitempty"`
	// AgentRemoves is true where Argo CD deletes none of a set's Applications, and the agent does.
	AgentRemoves bool `json:"agentRemoves,omitempty"`
	// HoldsRemovals leaves each of those to a person, whatever the classes cover.
	HoldsRemovals bool `json:"holdsRemovals,omitempty"`
	// Observe makes the agent report what it would do, and do none of it.
	Observe      bool                         `json:"observe,omitempty"`
	Prune        bool                         `json:"prune,omitempty"`
	AllowEmpty   bool                         `json:"allowEmpty,omitempty"`
	Classes      []rule.RolloutClass          `json:"classes,omitempty"`
	Dependencies []rule.ApplicationDependency `json:"dependencies,omitempty"`
	Terminations []rule.TerminationRule       `json:"terminations,omitempty"`
	Drift        *rule.DriftPolicy            `json:"drift,omitempty"`
	Guards       []rule.ChangeGuard           `json:"guards,omitempty"`
	Checks       []rule.Check                 `json:"checks,omitempty"`
	Freezes      []rule.Freeze                `json:"freezes,omitempty"`
	Approvals    []rule.Approval              `json:"approvals,omitempty"`
	// Displaced lets a compiled document be compiled again. The agent ignores it.
	Displaced Displaced `json:"displaced,omitzero"`
}

// Displaced is what the manifest had in the places that the compiler cleared or rewrote.
type Displaced struct {
	Automated any `json:"automated,omitempty"`
	Strategy  any `json:"strategy,omitempty"`
	Terminate any `json:"terminate,omitempty"`
	// ApplicationsSync counts under AgentRemoves, and is empty if the manifest had none.
	ApplicationsSync string `json:"applicationsSync,omitempty"`
}

// Encode returns the annotation's value. It is indented so that a plan shows a line diff, and has
// no "{{" so that neither of Argo CD's template engines reads anything in it.
func (p *Policy) Encode() string {
	text, _ := json.MarshalIndent(p, "", "  ") // Rules and decoded JSON always encode.
	return strings.ReplaceAll(string(text), "{{", `\u007b\u007b`)
}

// TextOf returns the encoded policy of a set or an Application, or "".
func TextOf(target document.Document) string { return target.Template().Annotation(Annotation) }

// maxDecodedBytes is more than any policy takes that Encode can fit into an annotation.
const maxDecodedBytes = 8 << 20

// Decode reads a policy. It refuses what it does not fully understand, since
// obeying part of a policy could ship what the rest would hold.
func Decode(text string) (*Policy, error) {
	if budget.MeasureJSON(text).Bytes > maxDecodedBytes {
		return nil, fmt.Errorf("the policy is %w, with more in it than the compiler can write", budget.ErrTooLarge)
	}
	var header struct{ Version int }
	if err := json.Unmarshal([]byte(text), &header); err != nil {
		return nil, fmt.Errorf("the policy is not valid JSON: %w", err)
	}
	if header.Version != Version {
		return nil, fmt.Errorf("the policy has version %d, and this release reads version %d", header.Version, Version)
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	var p Policy
	if err := decoder.Decode(&p); err != nil {
		return nil, fmt.Errorf("the policy cannot be read: %w", err)
	}
	for _, r := range p.rules() {
		// Each Application's status quotes the error, so it has only the first problem.
		problems := rule.Validate(r)
		if i := slices.IndexFunc(problems, func(p problem.Problem) bool { return p.Severity == problem.Error }); i >= 0 {
			return nil, fmt.Errorf("the policy has an invalid rule: %.1000s", problems[i].String())
		}
	}
	if !p.classesShareWaves() {
		return nil, fmt.Errorf("the policy's %d classes do not share their waves", len(p.Classes))
	}
	for _, class := range p.Classes {
		if len(class.Waves) > 0 && !slices.Equal(class.GroupBy, p.GroupBy()) {
			return nil, fmt.Errorf("the policy's class %q has another group_by than the classes before it", class.Name)
		}
		for _, wave := range class.Waves {
			if i := slices.IndexFunc(wave.Checks, func(name string) bool { return p.Check(name) == nil }); i >= 0 {
				return nil, fmt.Errorf("the policy lacks the check %q, which wave %q names", wave.Checks[i], wave.Name)
			}
		}
	}
	return &p, nil
}

func (p *Policy) rules() []rule.Rule {
	var rules []rule.Rule
	for i := range p.Classes {
		rules = append(rules, &p.Classes[i])
	}
	for i := range p.Dependencies {
		rules = append(rules, &p.Dependencies[i])
	}
	for i := range p.Terminations {
		rules = append(rules, &p.Terminations[i])
	}
	for i := range p.Guards {
		rules = append(rules, &p.Guards[i])
	}
	for i := range p.Checks {
		rules = append(rules, &p.Checks[i])
	}
	for i := range p.Freezes {
		rules = append(rules, &p.Freezes[i])
	}
	for i := range p.Approvals {
		rules = append(rules, &p.Approvals[i])
	}
	if p.Drift != nil {
		rules = append(rules, p.Drift)
	}
	return rules
}

func (p *Policy) classesShareWaves() bool {
	return !slices.ContainsFunc(p.Classes, func(class rule.RolloutClass) bool {
		return len(class.Waves) > 0 && !SameWaves(class.Waves, p.Waves())
	})
}

// SameWaves reports whether two lists of waves have the same names, selectors and order.
func SameWaves(a, b []rule.Wave) bool {
	return slices.EqualFunc(a, b, func(x, y rule.Wave) bool { return x.Name == y.Name && x.String() == y.String() })
}

// Waves returns the waves of the first class that has any. The other classes share their
// names, selectors and order.
func (p *Policy) Waves() []rule.Wave {
	for _, class := range p.Classes {
		if len(class.Waves) > 0 {
			return class.Waves
		}
	}
	return nil
}

// WaveNamed returns the position of a wave, or NoWave.
func (p *Policy) WaveNamed(name string) int {
	return slices.IndexFunc(p.Waves(), func(w rule.Wave) bool { return w.Name == name })
}

// GroupBy returns the labels that divide the target into groups. The classes that have waves share them.
func (p *Policy) GroupBy() []string {
	if class := p.firstClass(func(c *rule.RolloutClass) bool { return len(c.Waves) > 0 }); class != nil {
		return class.GroupBy
	}
	return nil
}

// GroupOf names the group of an Application with these labels, as in "addon=dns". It is not ok if a label is missing.
func (p *Policy) GroupOf(labels map[string]string) (group string, ok bool) {
	var parts []string
	for _, key := range p.GroupBy() {
		if labels[key] == "" {
			return "", false
		}
		parts = append(parts, key+"="+labels[key])
	}
	return strings.Join(parts, ","), true
}

// Check returns the check of that name, or nil.
func (p *Policy) Check(name string) *rule.Check {
	if i := slices.IndexFunc(p.Checks, func(c rule.Check) bool { return c.Name == name }); i >= 0 {
		return &p.Checks[i]
	}
	return nil
}

// ClassFor returns the class that claims the first of the kinds that any class names, or else the
// class for any change, or nil. An image is passed with the kind it is part of, such as values.
// The class for any change never claims a render change. A file of a commit is passed as its rule.FileChange.Claim.
func (p *Policy) ClassFor(kinds ...rule.Change) *rule.RolloutClass {
	if file, isFile := rule.FileChangeOf(kinds); isFile {
		return p.classForFile(file)
	}
	if p.HoldsRemovals && slices.Contains(kinds, rule.ChangeRemove) {
		return nil
	}
	if !slices.Contains(kinds, rule.ChangeRender) {
		kinds = append(slices.Clip(kinds), rule.ChangeAny)
	}
	for _, kind := range kinds {
		for i := range p.Classes {
			if slices.Contains(p.Classes[i].Changes, kind) {
				return &p.Classes[i]
			}
		}
	}
	return nil
}

// GraceFor returns how long an Application may be Degraded after changes with these claims: the shortest grace of their classes.
func (p *Policy) GraceFor(claims [][]rule.Change) time.Duration {
	if len(claims) == 0 {
		return p.ClassFor().Grace()
	}
	graces := make([]time.Duration, len(claims))
	for i, claim := range claims {
		graces[i] = p.ClassFor(claim...).Grace()
	}
	return slices.Min(graces)
}

// ImageKeys returns the Helm keys that count as an image.
func (p *Policy) ImageKeys() []string {
	if class := p.ClassFor(rule.ChangeImage); class != nil && len(class.ImageKeys) > 0 {
		return class.ImageKeys
	}
	return rule.DefaultImageKeys
}

// MayRequire reports, without decoding a policy, whether it may require a set or an Application with one of the names.
func MayRequire(text string, names []string) bool {
	_, rest, hasAny := strings.Cut(text, `"requires"`)
	return hasAny && slices.ContainsFunc(names, func(name string) bool { return strings.Contains(rest, name+`"`) })
}

// Digest identifies an encoded policy.
func Digest(text string) string { return document.Digest(text) }

// AutomaticClasses lists the classes that need no person to release their changes.
func (p *Policy) AutomaticClasses() []*rule.RolloutClass {
	var classes []*rule.RolloutClass
	for i := range p.Classes {
		if class := &p.Classes[i]; class.IsAutomatic() {
			classes = append(classes, class)
		}
	}
	return classes
}

// ShortestTimeout returns the rule that first ends a sync for its length, or nil.
func (p *Policy) ShortestTimeout() *rule.TerminationRule {
	var shortest *rule.TerminationRule
	for i, t := range p.Terminations {
		if t.Timeout != "" && (shortest == nil || t.Timeout.Value() < shortest.Timeout.Value()) {
			shortest = &p.Terminations[i]
		}
	}
	return shortest
}
