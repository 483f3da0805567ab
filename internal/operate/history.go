package operate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/history"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// HistoryReport is the output of 'history -o json'. Both lists are newest first.
type HistoryReport struct {
	Version  int             `json:"version"`
	Rollouts []RolloutReport `json:"rollouts"`
	// Commands are those that concerned no rollout.
	Commands []CommandReport `json:"commands,omitempty"`
	// Older counts the rollouts that the limit leaves out.
	Older int `json:"older,omitempty"`
	// Unreadable says which histories are missing from the report, and why.
	Unreadable []string `json:"unreadable,omitempty"`
}

// TargetName identifies a set or a standalone Application.
type TargetName struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// RolloutReport is one rollout.
type RolloutReport struct {
	Target TargetName `json:"target"`
	history.Account
	Applications int `json:"applications"`
	// LeftBehind are those that it has gone on without, and that have not caught up.
	LeftBehind []string `json:"leftBehind,omitempty"`
}

// CommandReport is one command. It has no Target if it was for everything.
type CommandReport struct {
	Target TargetName `json:"target,omitzero"`
	history.Entry
}

// History reports the latest rollouts of a scope or, with none, of every target. A limit of 0 means all.
func (s *Session) History(ctx context.Context, scope *Scope, limit int) (HistoryReport, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	report := HistoryReport{Version: 1, Rollouts: []RolloutReport{}}
	if scope == nil {
		for _, entry := range slices.Backward(history.LogOf(s.fleet.JournalOfAll()).Entries) {
			report.Commands = append(report.Commands, CommandReport{Entry: entry})
		}
		report.keep(limit)
		err := s.histories.EachHistory(ctx, func(stored store.StoredHistory) {
			if watched := s.cluster.Watched; len(watched) > 0 && !slices.Contains(watched, stored.Target.Name.Namespace) {
				return
			}
			if h, err := stored.Decode(); err != nil {
				report.Unreadable = append(report.Unreadable, fmt.Sprintf("%s: %v", stored.Target, err))
			} else {
				report.add(stored.Target, h, "")
				report.keep(limit)
			}
		})
		return report, err
	}

	stored, err := s.histories.LoadHistory(ctx, scope.Ref)
	if err != nil {
		return report, err
	}
	h, err := stored.Decode()
	if err != nil {
		return report, fmt.Errorf("the history of %s: %w", scope.Ref, err)
	}
	application := ""
	if !scope.isWholeTarget() {
		application = scope.Named.Name.Name
	}
	report.add(scope.Ref, h, application)
	report.keep(limit)
	return report, nil
}

// add takes only what concerns the Application, if one is named.
func (r *HistoryReport) add(ref observed.Ref, h *history.History, application string) {
	target, rollouts := TargetName{ref.Kind(), ref.Name.Namespace, ref.Name.Name}, h.Rollouts
	if application != "" {
		rollouts = h.RolloutsOf(application)
	}
	for _, rollout := range rollouts {
		count, behind := h.Members(rollout)
		r.Rollouts = append(r.Rollouts, RolloutReport{target, rollout.Account, count, behind})
	}
	for _, entry := range slices.Backward(h.Commands.Entries) {
		if application == "" || len(entry.Applications) == 0 || entry.More > 0 || slices.Contains(entry.Applications, application) {
			r.Commands = append(r.Commands, CommandReport{target, entry})
		}
	}
}

func (r *HistoryReport) keep(limit int) {
	slices.SortStableFunc(r.Rollouts, func(a, b RolloutReport) int { return cmp.Or(b.StartedAt.Compare(a.StartedAt), cmp.Compare(b.ID, a.ID)) })
	slices.SortStableFunc(r.Commands, func(a, b CommandReport) int { return b.At.Compare(a.At) })
	if limit > 0 {
		r.Older += max(0, len(r.Rollouts)-limit)
		r.Rollouts, r.Commands = r.Rollouts[:min(limit, len(r.Rollouts))], r.Commands[:min(limit, len(r.Commands))]
	}
}
