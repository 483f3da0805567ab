package rule

import (
	"regexp"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Approval lets exact revisions into a wave that needs an approval.
type Approval struct {
	Meta
	Wave string `json:"wave"`
	// Source names the chart or the repository. It may be empty where a revision can mean only one: see Approvals.
	Source    string   `json:"source,omitempty"`
	Revisions []string `json:"revisions"`
	Reason    string   `json:"reason,omitempty"`
}

// Kind implements Rule.
func (*Approval) Kind() Kind { return KindApproval }

// names reports whether the source, if there is one, fits an origin or the repository that has the chart.
func (a *Approval) names(o Origin) bool {
	return a.Source == "" || o.IsCalled(a.Source) || Origin{RepoURL: o.RepoURL}.IsCalled(a.Source)
}

// maxRevisions keeps the policy small, since every Application carries it.
const maxRevisions = 50

var (
	commitOrDigest = regexp.MustCompile(`^([0-9a-f]{40}|sha256:[0-9a-f]{64})$`)
	looseCommit    = regexp.MustCompile(`^[0-9a-fA-F]{7,40}$`)
	sourceName     = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._~:/@+%-]{0,254}$`)
	exactVersion   = regexp.MustCompile(`^v?\d+\.\d+\.\d+([-+][0-9A-Za-z.+-]+)?$`)
)

func (a *Approval) validate(problems *problem.List) {
	validateName(problems, problem.At("wave"), a.Wave)
	if plain, _ := problem.SplitCredentials(a.Source); a.Source != "" && (!sourceName.MatchString(a.Source) || plain != a.Source) {
		problems.Errorf(problem.At("source"), "Invalid source", "Write a chart's name, or the end of a repository's URL without credentials, such as \"acme/deploy\".")
	}
	at := problem.At("revisions")
	if len(a.Revisions) == 0 || len(a.Revisions) > maxRevisions {
		problems.Errorf(at, "Wrong number of revisions", "An approval names 1 to %d chart versions or commits. Remove those that have rolled out.", maxRevisions)
	}
	for i, revision := range a.Revisions {
		switch {
		case commitOrDigest.MatchString(revision), exactVersion.MatchString(revision):
		case looseCommit.MatchString(revision):
			problems.Errorf(at.Index(i), "Commit is not written in full", "%q could stand for more than one commit. Write all 40 digits, as `git rev-parse` prints them.", revision)
		default:
			problems.Errorf(at.Index(i), "Revision is not exact",
				"%q could mean something else tomorrow, as a branch or a range does. Write a chart version such as \"1.1.0\", a whole commit ID, or a sha256 digest.", revision)
		}
	}
	validateReason(problems, a.Reason)
}
