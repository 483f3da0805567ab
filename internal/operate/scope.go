package operate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/ledger"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// Scope is what a command is about: a whole target, or one Application of a set.
type Scope struct {
	cache.View
	// Named is the Application or the set itself.
	Named observed.Ref
	// Group, unless it is empty, narrows an approval, a release or a rollback of a set to one group.
	Group string
	// Now is when the view was taken, by the cluster's clock.
	Now time.Time
	// Fleet has the other targets, whose Applications those of the scope may wait for. It may be nil.
	Fleet decide.Fleet

	// elsewhere is set if an agent in another namespace governs the target, so that what is stored here is not about it.
	elsewhere error
}

// ScopeOf returns the scope of a whole target, for a caller that has no Session. fleet may be nil.
func ScopeOf(target decide.Target, fleet decide.Fleet, now time.Time) Scope {
	view := cache.View{Target: target, Meta: &observed.Meta{}}
	if target.Set != nil {
		view.Meta = &target.Set.Meta
	}
	return Scope{View: view, Named: target.Ref, Now: now, Fleet: fleet}
}

func (s *Session) scopeOf(view cache.View, named observed.Ref) Scope {
	return Scope{View: view, Named: named, Now: s.Now(), Fleet: s.fleet, elsewhere: s.checkClaim(view.Ref)}
}

// Kind says which is meant where a set and an Application have one name. The empty Kind means either.
type Kind string

// The kinds.
const (
	Set         Kind = "set"
	Application Kind = "application"
)

func (s Scope) isWholeTarget() bool { return s.Named == s.Ref }

// Waves are those of the target's classes.
func (s Scope) Waves() []rule.Wave {
	if s.Policy == nil {
		return nil
	}
	return s.Policy.Waves()
}

// GroupBy has the labels that divide the target into groups.
func (s Scope) GroupBy() []string {
	if s.Policy == nil {
		return nil
	}
	return s.Policy.GroupBy()
}

func (s Scope) members() []decide.Member {
	if s.isWholeTarget() && (s.Group == "" || s.Policy == nil) {
		return s.Members
	}
	return slices.DeleteFunc(slices.Clone(s.Members), func(m decide.Member) bool { return !s.has(m) })
}

// staying leaves out the members that are leaving, which take no part in rollouts.
func (s Scope) staying() []decide.Member {
	return list.Where(s.members(), func(m decide.Member) bool { return !m.IsLeaving() })
}

// removalOf returns that of an Application, or nil.
func removalOf(m decide.Member) *record.Removal {
	if m.IsSubjectOf(m.Record.Removal) {
		return m.Record.Removal
	}
	return nil
}

func (s Scope) has(m decide.Member) bool {
	if !s.isWholeTarget() {
		return m.Name == s.Named.Name
	}
	if s.Group == "" || s.Policy == nil {
		return true
	}
	group, _ := s.Policy.GroupOf(m.Labels)
	return group == s.Group
}

// ComparisonError says why Argo CD cannot render or compare the Application that the scope names. It is empty for a set.
func (s Scope) ComparisonError() string {
	if members := s.members(); !s.Named.IsSet && len(members) > 0 {
		return members[0].Error
	}
	return ""
}

// checkReadable fails if the policy, the commands, the ledger or a record cannot be read, since that would pass for having none.
func (s Scope) checkReadable() error {
	if s.PolicyError != nil {
		return fmt.Errorf("%s: %w", s.Ref, s.PolicyError)
	}
	return s.checkStored()
}

// checkStored is checkReadable for what can do without the policy.
func (s Scope) checkStored() error {
	err := cmp.Or(s.elsewhere, s.CommandsError, s.LedgerError)
	for _, member := range s.members() {
		err = cmp.Or(err, member.RecordError)
	}
	return err
}

// entry describes a command about the whole scope, for the journal.
func (s Scope) entry(verb record.Verb, stamp record.Stamp) record.Command {
	entry := record.Command{Stamp: stamp, Verb: verb}
	if !s.isWholeTarget() {
		entry.Applications = []string{s.Named.Name.Name}
	}
	return entry
}

// All returns every target that has a policy.
func (s *Session) All() []Scope {
	var scopes []Scope
	for _, ref := range s.fleet.Governed() {
		if view, found := s.fleet.View(ref); found {
			scopes = append(scopes, s.scopeOf(view, ref))
		}
	}
	return scopes
}

// Find resolves "name" or "namespace/name".
func (s *Session) Find(text string, kind Kind) (Scope, error) {
	name := observed.ParseName(text, s.cluster.ArgoCDNamespace)
	isSet := kind != Application && s.fleet.Meta(observed.Ref{Name: name, IsSet: true}) != nil
	isApplication := kind != Set && s.fleet.Meta(observed.Ref{Name: name}) != nil
	if isSet && isApplication {
		return Scope{}, fmt.Errorf("both a set and an Application are named %s: add --kind set or --kind application", name)
	}
	named := observed.Ref{Name: name, IsSet: isSet}
	view, found := s.fleet.View(named)
	switch {
	case !found || !isSet && !isApplication:
		return Scope{}, fmt.Errorf("there is no %s %s. %s", cmp.Or(kind, "set or application"), name, s.suggest(text))
	case view.Meta.Policy == "":
		return Scope{}, fmt.Errorf("the agent does not govern %s: none of its rules needs it. Set enforcement = \"agent\" to hand it over", view.Ref)
	}
	return s.scopeOf(view, named), nil
}

func (s *Session) suggest(text string) string {
	home := s.cluster.ArgoCDNamespace
	var names []string
	for _, scope := range s.All() {
		names = append(names, scope.Ref.Name.From(home))
		for _, member := range scope.Members {
			names = append(names, member.Name.From(home))
		}
	}
	if closest, found := problem.Closest(text, slices.DeleteFunc(names, func(name string) bool { return name == text })); found {
		return fmt.Sprintf("Did you mean %q?", closest)
	}
	return "Run 'argosync status' for a list, and write namespace/name for one outside " + home
}

// ledger returns the target's, which is empty if it has none of its own.
func (s Scope) ledger() *ledger.Ledger {
	if l := s.Ledger; l != nil && (l.UID == s.Meta.UID || slices.Contains(s.EarlierUIDs, l.UID)) {
		return l
	}
	return ledger.Empty()
}
