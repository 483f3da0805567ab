package operate

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/decide"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/record"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// ErrOutcomeUnknown means that a command was sent, and the cluster has not said since whether it has it.
var ErrOutcomeUnknown = errors.New("it is not known whether the command was stored")

const (
	// A write with no clear answer is read back up to readBacks times, after pauses that double.
	readBacks          = 4
	firstReadBackPause = 250 * time.Millisecond
	readBackTimeout    = 10 * time.Second
)

// stamp names the user, and the time, as the cluster knows them.
func (s *Session) stamp(ctx context.Context, reason string) (record.Stamp, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	name, err := s.backend.UserName(ctx)
	if err != nil {
		return record.Stamp{}, fmt.Errorf("nothing was changed, because each command is stored with your name, and the lookup of that failed: %w", err)
	}
	return record.Stamp{By: name, At: s.Now().UTC().Truncate(time.Second), Reason: reason}, nil
}

// command stores a command once. Its error is ErrOutcomeUnknown, or else means that nothing was changed.
//
// A write whose answer is lost may have arrived, or may still. So the command is then looked for in the journal, and written
// again if it is not there. Both writes have the same precondition, so at most one of them counts.
func (s *Session) command(ctx context.Context, target observed.Ref, entry record.Command, edit func(*record.Commands)) error {
	if err := s.checkClaim(target); err != nil && entry.Verb != record.HandOver {
		return err
	}
	entry.ID = rand.Text()
	wasSent, err := s.storeUnlessPresent(ctx, requestTimeout, target, entry, edit)
	switch {
	case err == nil:
		return nil
	case apierrors.IsForbidden(err):
		return fmt.Errorf("nothing was changed: %w. Commands need the role argosync-operator in namespace %s", err, s.cluster.Namespace)
	case !wasSent || isRefusal(err) || errors.Is(err, record.ErrTooLarge):
		return fmt.Errorf("nothing was changed: %w", err)
	}
	for try := 0; try < readBacks && sleep(ctx, firstReadBackPause<<try); try++ {
		if _, err = s.storeUnlessPresent(ctx, readBackTimeout, target, entry, edit); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%w: %w. Look at 'argosync status' and 'argosync history' before you give it again", ErrOutcomeUnknown, err)
}

// checkClaim refuses a command that would be stored where the target's agent does not look.
func (s *Session) checkClaim(target observed.Ref) error {
	meta := s.backend.Meta(target)
	if meta == nil || s.cluster == nil {
		return nil
	}
	if claim := status.ClaimOn(meta); claim.IsForeignTo(s.cluster.Namespace) {
		return fmt.Errorf("the agent in namespace %[1]s governs %[2]s: pass -n %[1]s. To hand it to the agent in namespace %[3]s, run: argosync resume %[4]s --take-over -n %[3]s",
			claim.Namespace, target, s.cluster.Namespace, target.Name)
	}
	return nil
}

// isRefusal is true of an answer which proves that a write had no effect.
func isRefusal(err error) bool {
	return apierrors.IsUnauthorized(err) || apierrors.IsNotFound(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err)
}

// storeUnlessPresent makes the edit, and drops the commands for Applications and entries of the ledger that no longer exist.
// The entry goes into the journal, unless the edit changes nothing. wasSent is true if it got as far as a write.
func (s *Session) storeUnlessPresent(ctx context.Context, timeout time.Duration, target observed.Ref, entry record.Command, edit func(*record.Commands)) (wasSent bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	exists := func(name string) bool {
		return s.backend.Meta(observed.Ref{Name: observed.Name{Namespace: target.Name.Namespace, Name: name}}) != nil
	}
	var isPresent bool
	err := s.backend.EditCommands(ctx, target, func(commands *record.Commands) {
		if isPresent = slices.ContainsFunc(commands.Journal, func(c record.Command) bool { return c.ID == entry.ID }); isPresent {
			cancel() // There is nothing to write.
			return
		}
		wasSent = true
		if view, found := s.backend.View(target); found && target != store.Everything {
			*commands = commands.For(view.Meta.UID, view.EarlierUIDs...)
			if view.Ledger != nil {
				standing := view.Ledger.IDs()
				commands.Ended = list.Where(commands.Ended, func(id string) bool {
					entry, _, _ := strings.Cut(id, ":")
					return slices.Contains(standing, entry)
				})
			}
		}
		if target != store.Everything {
			commands.Keep(exists)
		}
		before := commands.Encode()
		if edit(commands); commands.Encode() != before {
			commands.Journal, commands.Count = commands.Journal.With(entry), commands.Count+1
		}
	})
	if isPresent {
		err = nil
	}
	return wasSent, err
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// maxRepeatedBytes keeps a reason that each request repeats from filling the ConfigMap.
const maxRepeatedBytes = 64 << 10

// order is a command that the agent carries out once.
type order struct {
	verb record.Verb
	// members each get a request, and ended has the IDs of what ends in the ledger.
	members []decide.Member
	ended   []string
	wish    record.Wish
	// wave and rejects are for the journal.
	wave    string
	rejects record.Changes
}

// give stores an order behind those that the agent has yet to take up.
func (s *Session) give(ctx context.Context, target observed.Ref, o order, reason string) error {
	if len(o.members)+len(o.ended) == 0 {
		return nil
	}
	view, _ := s.backend.View(target)
	for _, member := range o.members {
		if len(queuedFor(member, view.Commands)) >= record.MaxQueued {
			return fmt.Errorf("nothing was changed, because %d commands for %s wait for the agent already. Check that it runs with 'argosync doctor'", record.MaxQueued, member.Name.Name)
		}
	}
	stamp, err := s.stamp(ctx, reason)
	if err != nil {
		return err
	}
	entry := record.Command{Stamp: stamp, Verb: o.verb, Wave: o.wave, Rejects: o.rejects}
	if len(o.ended) == 0 || len(o.members) > 0 {
		entry.Applications = namesOf(o.members)
	}
	if len(reason)*len(o.members) > maxRepeatedBytes { // The journal has it all the same.
		stamp.Reason = ""
	}
	return s.command(ctx, target, entry, func(commands *record.Commands) {
		for _, id := range o.ended {
			commands.Ended = list.With(commands.Ended, id)
		}
		for _, member := range o.members {
			commands.Requests[member.Name.Name] = record.Request{
				Stamp: stamp, ID: rand.Text(), Verb: o.verb, Attempt: member.Record.Attempt.Key, Wish: o.wish, Earlier: queuedFor(member, *commands),
			}
		}
	})
}

// queuedFor lists the requests to an Application that the agent has yet to take up.
func queuedFor(member decide.Member, commands record.Commands) []record.Request {
	if latest, found := commands.Requests[member.Name.Name]; found {
		return latest.After(member.Record.Request)
	}
	return nil
}

// willStand reports whether what a verb does is in force once the agent has taken those up. stands says whether it is now.
func willStand(stands bool, member decide.Member, commands record.Commands, verb record.Verb, endedBy ...record.Verb) bool {
	for _, request := range queuedFor(member, commands) {
		stands = request.Verb == verb || stands && !slices.Contains(endedBy, request.Verb)
	}
	return stands
}

func namesOf(members []decide.Member) []string {
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = member.Name.Name
	}
	return names
}
