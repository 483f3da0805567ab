package simulation_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/argosync/terraform-provider-argosync/internal/agent/cache"
	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
)

// backend lets package operate give its commands to a world. It sees the Applications as they are stored, without the agent's lag.
type backend struct{ *world }

func (backend) UserName(context.Context) (string, error) { return "ann", nil }

func (b backend) Now() time.Time { return b.now }

func (b backend) Meta(ref observed.Ref) *observed.Meta {
	if a := b.byName[ref.Name.Name]; a != nil && !a.gone && !ref.IsSet {
		return &a.Meta
	} else if ref == b.ref() {
		return &b.set.Meta
	}
	return nil
}

func (b backend) View(ref observed.Ref) (cache.View, bool) {
	if ref == store.Everything {
		return cache.View{}, false
	}
	target := b.target(b.set, func(a *application) (observed.Application, bool) { return a.Application, !a.gone })
	return cache.View{Target: target, Meta: b.Meta(target.Ref), Windows: b.projects(), PauseAll: b.commandsToAll.Pause}, true
}

func (b backend) EditCommands(_ context.Context, target observed.Ref, edit func(*record.Commands)) error {
	stored := &b.commands
	if target == store.Everything {
		stored = b.commandsToAll
	}
	commands := decoded[record.Commands](b.t, stored.Encode())
	edit(&commands)
	*stored = decoded[record.Commands](b.t, commands.Encode())
	b.news++
	return nil
}

// wholeTarget is the name that gives a command to the whole set.
const wholeTarget = ""

// command runs one for an Application or for the wholeTarget, and reports whether operate has accepted it.
func (w *world) command(verb, name string, give func(context.Context, *operate.Session, operate.Scope) error) bool {
	view, _ := backend{w}.View(w.ref())
	scope := operate.Scope{View: view, Named: view.Ref, Now: w.now}
	if name != wholeTarget {
		scope.Named = observed.Ref{Name: w.app(name).Name}
	}
	// No agent runs during a command, so it must not wait for one.
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	err := give(ctx, operate.CommandsOn(backend{w}), scope)
	if subject := cmp.Or(name, view.Ref.Name.Name); err != nil {
		w.say(byPerson, subject, "argosync %s is refused: %v", verb, err)
	} else {
		w.say(byPerson, subject, "argosync %s", verb)
		w.reach(strings.Fields(verb)[0])
	}
	return err == nil
}

// approve accepts what waits in the wave prod, and returns the summary for each Application.
func (w *world) approve() map[string]string {
	summaries := map[string]string{}
	if !slices.ContainsFunc(w.apps, func(a *application) bool {
		r := w.records[a.Name.Name]
		return len(r.PendingApprovals) > 0 || r.Removal != nil
	}) {
		return summaries
	}
	w.command("approve --wave prod", wholeTarget, func(ctx context.Context, s *operate.Session, scope operate.Scope) error {
		approved, err := s.Approve(ctx, scope, "prod", "", "")
		for _, c := range approved {
			summaries[c.Application] = strings.TrimPrefix(summaries[c.Application]+", "+c.Summary, ", ")
		}
		return err
	})
	return summaries
}

// tell gives a rollback, a resume, a skip or an unskip.
func (w *world) tell(name string, verb record.Verb) bool {
	if verb == record.RollBack {
		return len(w.rollBack(name)) > 0
	}
	return w.command(string(verb), name, func(ctx context.Context, s *operate.Session, scope operate.Scope) (err error) {
		switch verb {
		case record.Unskip:
			err = s.Unskip(ctx, scope, "")
		case record.Resume:
			_, err = s.Resume(ctx, scope, "")
		default:
			err = s.Skip(ctx, scope, "")
		}
		return err
	})
}

// release ships what is held in the named Applications, or in all. It returns those that operate has listed.
func (w *world) release(terms record.ReleaseOptions, names ...string) (released []string) {
	verb, options := "release", operate.ReleaseOptions{Class: terms.Class, ThroughFreeze: terms.ThroughFreeze}
	if len(names) > 0 {
		named, err := labels.NewRequirement("name", selection.In, names)
		if err != nil {
			w.t.Fatal(err)
		}
		options.Selector = labels.NewSelector().Add(*named)
		verb += fmt.Sprintf(" -l '%s'", named)
	}
	if terms.ThroughFreeze {
		verb += " --through-freeze"
	}
	return w.releaseWith(verb, wholeTarget, options)
}

func (w *world) releaseWith(verb, name string, options operate.ReleaseOptions) (released []string) {
	w.command(verb, name, func(ctx context.Context, s *operate.Session, scope operate.Scope) error {
		plans, err := operate.PlanReleases([]operate.Scope{scope}, options)
		if err != nil {
			return err
		}
		for _, shipment := range plans[0].Parts {
			released = append(released, shipment.Application)
		}
		return s.Release(ctx, plans[0], "")
	})
	return released
}

// pause lasts until a resume if the duration is zero.
func (w *world) pause(name string, duration time.Duration) {
	w.command(pauseFor("pause", duration), name, func(ctx context.Context, s *operate.Session, scope operate.Scope) error {
		_, err := s.Pause(ctx, scope, "", duration)
		return err
	})
}

func (w *world) pauseAll(duration time.Duration) {
	w.command(pauseFor("pause --all", duration), wholeTarget, func(ctx context.Context, s *operate.Session, _ operate.Scope) error {
		_, err := s.PauseAll(ctx, "", duration)
		return err
	})
}

func (w *world) resumeAll() {
	w.command("resume --all", wholeTarget, func(ctx context.Context, s *operate.Session, _ operate.Scope) error {
		_, err := s.ResumeAll(ctx, "")
		return err
	})
}

func pauseFor(verb string, duration time.Duration) string {
	if duration == 0 {
		return verb
	}
	return fmt.Sprintf("%s --for %s", verb, duration)
}

// isPaused reports whether any pause covers the Application.
func (w *world) isPaused(a *application) bool {
	if own, found := w.commands.Pauses[a.Name.Name]; found && own.InForce(w.now) {
		return true
	}
	return w.commands.Pause.InForce(w.now) || w.commandsToAll.Pause.InForce(w.now)
}
