package history

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/status"
)

// driftQuiet is how long an object must stay right before its drift is news again. It also bridges a restart.
const driftQuiet = 10 * time.Minute

// announceDrift makes one notice of the objects that have begun to drift. The same object of another Application is no news.
func (a *advance) announceDrift() {
	maps.DeleteFunc(a.DriftTold, func(_ string, ended time.Time) bool { return !ended.IsZero() && a.now.Sub(ended) >= driftQuiet })
	marks := make(map[string]time.Time, len(a.DriftTold))
	for mark, ended := range a.DriftTold {
		marks[mark] = a.endOf(ended, false)
	}
	var news []string
	carrier := ""
	for _, m := range a.facts.Members {
		for _, object := range m.Drift {
			mark := object.Kind + " " + strings.ReplaceAll(object.Name, m.Name, "")
			_, isTold := marks[mark]
			if !isTold && len(marks) >= maxMarks {
				continue
			}
			if marks[mark] = (time.Time{}); isTold {
				continue
			}
			if news = append(news, describeDrift(object)); carrier == "" {
				carrier = m.Name
			}
		}
	}
	a.DriftTold, a.changed = marks, a.changed || !maps.EqualFunc(marks, a.DriftTold, time.Time.Equal)
	if carrier != "" {
		a.notify(status.EventDrifted, carrier, a.subject("")+": "+carrier+" has drifted", problem.Enumerate(news), "status "+a.facts.Target)
	}
}

func describeDrift(d status.DriftedObject) string {
	what, fate := "was edited", "is not repaired"
	if d.Deleted {
		what = "was deleted"
	} else if len(d.Fields) > 0 {
		what += " at " + strings.Join(d.Fields, " ")
	}
	if d.Action != status.DriftReported {
		fate = "is being repaired"
	}
	return fmt.Sprintf("%s %s and %s", d.Object, what, fate)
}
