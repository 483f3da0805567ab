package rule

import (
	"cmp"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// namesCoreGroup knows the two names that people give to the group of Services and ConfigMaps.
func namesCoreGroup(group string) bool { return group == "core" || group == "v1" }

// ObjectPattern picks objects. Each field is a glob, and an empty one matches anything.
type ObjectPattern struct {
	Group     Glob `json:"group,omitempty"`
	Kind      Glob `json:"kind,omitempty"`
	Namespace Glob `json:"namespace,omitempty"`
	Name      Glob `json:"name,omitempty"`
}

// Matches reports whether the object fits every field.
func (p ObjectPattern) Matches(o manifest.Object) bool {
	return p.Group.Matches(o.Group) && p.Kind.Matches(o.Kind) && p.Namespace.Matches(o.Namespace) && p.Name.Matches(o.Name)
}

func (p ObjectPattern) String() string {
	name := string(p.Name)
	if p.Namespace != "" {
		name = string(p.Namespace + "/" + cmp.Or(p.Name, "*"))
	}
	return strings.TrimSpace(string(cmp.Or(p.Kind, p.Group, "any object")) + " " + name)
}

func (p ObjectPattern) validateAt(problems *problem.List, at problem.Path) {
	p.Group.validateAt(problems, at.Key("group"))
	p.Kind.validateAt(problems, at.Key("kind"))
	p.Namespace.validateAt(problems, at.Key("namespace"))
	p.Name.validateAt(problems, at.Key("name"))
	if group, _, hasVersion := strings.Cut(string(p.Group), "/"); hasVersion {
		problems.Errorf(at.Key("group"), "Group has a version", "%q is an apiVersion, and would match nothing. Write %q.", p.Group, group)
	}
	if namesCoreGroup(string(p.Group)) {
		problems.Errorf(at.Key("group"), "No such group", "The core group has no name, so %q would match nothing. Leave group out.", p.Group)
	}
	if p.Kind != "" && 'a' <= p.Kind[0] && p.Kind[0] <= 'z' {
		problems.Errorf(at.Key("kind"), "Kind is not capitalised",
			"%q would match nothing. Write the kind as a manifest does, such as \"Deployment\".", p.Kind)
	}
}
