package cli

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/list"
	"github.com/argosync/terraform-provider-argosync/internal/operate"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

var historyColumns = []string{
	"target", "rollout", "group", "class", "change", "revision", "outcome", "started", "ended",
	"application", "cluster", "wave", "result", "deployed", "commit", "allowed_by", "allowed_because", "rolled_back_by", "rolled_back_because",
}

// printHistoryCSV writes a row for each Application of each rollout.
func printHistoryCSV(w io.Writer, report operate.HistoryReport) error {
	rows := [][]string{historyColumns}
	for _, r := range report.Rollouts {
		for _, part := range r.Parts {
			var by, because []string
			for _, e := range part.AllowedBy {
				by, because = list.With(by, e.By), list.With(because, e.Reason)
			}
			rollback := r.RollbackOf(part)
			row := []string{
				r.Target.Namespace + "/" + r.Target.Name, strconv.Itoa(r.ID), r.Group, r.Class, strings.Join(r.Changes, "; "), r.Key.Revision,
				string(r.Outcome), timeCell(r.StartedAt), timeCell(r.EndedAt),
				part.Application, part.Cluster, part.Wave, string(part.Result), timeCell(part.DeployedAt), part.Commit,
				status.Join(by...), status.Join(because...), rollback.By, rollback.Reason,
			}
			for i, cell := range row {
				row[i] = asText(cell)
			}
			rows = append(rows, row)
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func timeCell(moment time.Time) string {
	if moment.IsZero() {
		return ""
	}
	return moment.UTC().Format(time.RFC3339)
}

// asText keeps a spreadsheet from taking a cell for a formula, and a terminal from taking any of it for a command.
func asText(cell string) string {
	if cell = printable(cell); strings.IndexAny(strings.TrimSpace(cell), "=+-@") == 0 {
		return "'" + cell
	}
	return cell
}
