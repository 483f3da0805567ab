package rule

import (
	"regexp"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/yamlfile"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// IsMeant reports whether an object was meant as a rule, so that a slip in its apiVersion or kind
// gives an error and does not pass for some other kind of object.
func IsMeant(apiVersion, kind string) bool {
	const own = "argosync.io"
	group, _, isGrouped := strings.Cut(apiVersion, "/")
	if group == own {
		return true
	}
	if !slices.Contains(Kinds, Kind(kind)) {
		return false
	}
	_, isClose := problem.Closest(group, []string{own, "argosync", "argoproj.io"})
	return isClose || !isGrouped
}

// FromYAML builds and validates a rule from its place in a file. The rule is nil if there is an error.
func FromYAML(source yamlfile.Value) (Rule, yamlfile.Problems) {
	plain, located := source.Plain()
	if located.HasError() {
		return nil, located
	}
	object, _ := plain.(map[string]any)
	r, problems := FromObject(object)
	for _, p := range problems {
		located = append(located, source.Locate(p))
	}
	return r, located
}

var (
	attributeName = regexp.MustCompile(`\b(application_set|group_by|image_keys|inspect_commits|jq_path_expressions|json_pointers|managed_fields_managers|match_expressions|match_labels|max_deletions|max_failures|max_removals|max_update|on_failure|on_newer|removal_grace|same_labels)\b`)
	assignment    = regexp.MustCompile(`(\w) = (["{[])`)
)

// InYAMLWords respells a message, which names attributes as Terraform does, for the author of YAML.
func InYAMLWords(p problem.Problem) problem.Problem {
	p.Summary = attributeName.ReplaceAllStringFunc(p.Summary, CamelCase)
	p.Detail = assignment.ReplaceAllString(attributeName.ReplaceAllStringFunc(p.Detail, CamelCase), "$1: $2")
	return p
}

// inYAML respells a problem of Validate, path and all.
func inYAML(p problem.Problem) problem.Problem {
	p.Path = slices.Clone(p.Path)
	for i, step := range p.Path {
		p.Path[i].Key = CamelCase(step.Key)
		if step.Key == "match_labels" || step.Key == "labels" {
			break // What follows is the user's own key.
		}
	}
	return InYAMLWords(p)
}
