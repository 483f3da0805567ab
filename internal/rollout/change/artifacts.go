package change

import "github.com/argosync/terraform-provider-argosync/internal/rule"

// Artifacts lists each source's chart or repository with its revision, as an approval rule sees them.
func (in Inputs) Artifacts() []rule.Artifact {
	artifacts := make([]rule.Artifact, len(in.Sources))
	for i, source := range in.Sources {
		artifacts[i] = source.at(source.Revision)
	}
	return artifacts
}

// Brings returns what a ChartVersion or a Commit moves to. For any other change it is the zero value.
func (c Change) Brings() rule.Artifact {
	if c.revision == "" {
		return rule.Artifact{}
	}
	return c.moves[0].Before.at(c.revision)
}

func (s Source) at(revision string) rule.Artifact {
	return rule.Artifact{Origin: rule.Origin{RepoURL: s.RepoURL, Chart: s.Chart}, Revision: revision}
}
