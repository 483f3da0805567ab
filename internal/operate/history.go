package operate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/agent/store"
	"github.com/argosync/terraform-provider-argosync/internal/list"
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
	// Parts says when each Application got the change, if the query asks for that.
	Parts []history.Part `json:"parts,omitempty"`
}

// CommandReport is one command. It has no Target if it was for everything.
type CommandReport struct {
	Target TargetName `json:"target,omitzero"`
	history.Entry
}

// HistoryQuery narrows a report. Its zero fields leave nothing out.
type HistoryQuery struct {
	Limit int
	// Cluster is the name or the URL of a destination.
	Cluster string
	// Since leaves out the rollouts that had ended by then and have had nothing since, and earlier commands.
	Since time.Time
	// WithParts fills in the Parts of each rollout.
	WithParts bool
}

// History reports the latest rollouts of a scope or, with none, of every target.
func (s *Session) History(ctx context.Context, scope *Scope, query HistoryQuery) (HistoryReport, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	report := HistoryReport{Version: 1, Rollouts: []RolloutReport{}}
	if scope == nil {
		err := s.reportAll(ctx, &report, query)
		return report, err
	}
	stored, err := s.histories.LoadHistory(ctx, scope.Ref)
	if err != nil {
		return report, err
	}
	h, err := joined(stored, scope.StoredLedger)
	if err != nil {
		return report, fmt.Errorf("the history of %s: %w", scope.Ref, err)
	}
	if scope.elsewhere != nil {
		report.Unreadable = append(report.Unreadable, fmt.Sprintf("the present history of %s is not here, because %v", scope.Ref, scope.elsewhere))
	}
	application := ""
	if !scope.isWholeTarget() {
		application = scope.Named.Name.Name
	}
	report.add(scope.Ref, h, application, query)
	return report, nil
}

// joined puts an archive and a ledger together. Either may be missing.
func joined(stored store.StoredHistory, entry *store.Entry) (*history.History, error) {
	archive, err := stored.Decode()
	if err != nil || entry == nil {
		return archive, err
	}
	l, err := entry.Ledger()
	if err != nil {
		return nil, err
	}
	return history.Join(archive, l.History, l.History.Rollouts), nil
}

func (s *Session) reportAll(ctx context.Context, report *HistoryReport, query HistoryQuery) error {
	report.addCommands(TargetName{}, history.LogOf(s.fleet.JournalOfAll()), nil, query)
	report.keep(query.Limit)
	ledgers := map[observed.Ref]*store.Entry{}
	for _, entry := range s.fleet.Ledgers() {
		ledgers[entry.Target] = entry
	}
	add := func(stored store.StoredHistory) {
		entry := ledgers[stored.Target]
		delete(ledgers, stored.Target)
		if watched := s.cluster.Watched; len(watched) > 0 && !slices.Contains(watched, stored.Target.Name.Namespace) {
			return
		}
		if h, err := joined(stored, entry); err != nil {
			report.Unreadable = append(report.Unreadable, fmt.Sprintf("%s: %v", stored.Target, err))
		} else {
			report.add(stored.Target, h, "", query)
		}
	}
	err := s.histories.EachHistory(ctx, add)
	for _, target := range slices.SortedFunc(maps.Keys(ledgers), observed.Ref.Compare) {
		add(store.StoredHistory{Target: target})
	}
	return err
}

// add takes only what concerns the Application, if one is named, and then keeps to the limit.
func (r *HistoryReport) add(ref observed.Ref, h *history.History, application string, query HistoryQuery) {
	target := TargetName{ref.Kind(), ref.Name.Namespace, ref.Name.Name}
	isWanted := func(name, cluster string) bool {
		return (application == "" || name == application) && (query.Cluster == "" || cluster == query.Cluster)
	}
	isNarrow := application != "" || query.Cluster != ""
	names := map[string]bool{}
	for _, rollout := range h.Rollouts {
		if rollout.IsOverBefore(query.Since) {
			continue
		}
		count, behind := h.Members(rollout)
		report := RolloutReport{Target: target, Account: rollout.Account, Applications: count, LeftBehind: behind}
		if isNarrow || query.WithParts {
			report.Parts = list.Where(h.Parts(rollout), func(p history.Part) bool { return isWanted(p.Application, p.Cluster) })
		}
		for _, part := range report.Parts { // It may have moved to another cluster since.
			names[part.Application] = true
		}
		if !isNarrow || len(report.Parts) > 0 {
			r.Rollouts = append(r.Rollouts, report)
		}
	}
	for _, a := range h.Applications {
		if isWanted(a.Name, a.Cluster) {
			names[a.Name] = true
		}
	}
	if application != "" && query.Cluster == "" {
		names[application] = true
	}
	if !isNarrow {
		r.addCommands(target, h.Commands, nil, query)
	} else if len(names) > 0 {
		r.addCommands(target, h.Commands, slices.Collect(maps.Keys(names)), query)
	}
	r.keep(query.Limit)
}

// addCommands takes those that may concern one of the Applications, or all if none is named.
func (r *HistoryReport) addCommands(target TargetName, log history.Log, applications []string, query HistoryQuery) {
	for _, entry := range slices.Backward(log.Entries) {
		concerns := len(applications) == 0 || slices.ContainsFunc(applications, entry.Covers)
		if concerns && !entry.At.Before(query.Since) {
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
