package commit

import "github.com/argosync/terraform-provider-argosync/internal/rollout/change"

// Edited reports whether the question's commits edit a file that its sources read. It is false only where that is shown.
func Edited(q Question, repositories Repositories) (bool, error) {
	for _, c := range change.Diff(q.Before, q.After, nil) {
		if c.Part != change.Commit {
			continue
		}
		j, err := q.begin(c, repositories)
		if err != nil {
			return false, err
		}
		if edits, err := j.editsUpTo(j.target); err != nil || len(edits) > 0 {
			return err == nil, err
		}
	}
	return false, nil
}
