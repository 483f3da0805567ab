package rule

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// ResourceDependency makes one object of an Application wait for others. Each is a Reference.
type ResourceDependency struct {
	Meta
	Resource string   `json:"resource"`
	Requires []string `json:"requires"`
}

// Kind implements Rule.
func (*ResourceDependency) Kind() Kind { return KindResourceDependency }

// Reference is the parsed form of [[[group/]kind/]namespace/]name. An empty group or kind
// matches any, and an empty namespace is the dependent's own.
type Reference manifest.Object

// ParseReference reads a reference from the right. Kind/name also works, since a
// namespace is never capitalised.
func ParseReference(text string) (Reference, error) {
	parts := strings.Split(strings.TrimSpace(text), "/")
	if len(parts) > 4 {
		return Reference{}, fmt.Errorf("it has %d parts, and a reference has at most 4", len(parts))
	}
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
		if strings.ContainsFunc(parts[i], func(r rune) bool { return unicode.IsSpace(r) || r == ',' }) {
			return Reference{}, fmt.Errorf("%q contains a space or a comma", parts[i])
		}
	}
	if !utf8.ValidString(text) || strings.ContainsFunc(strings.Join(parts, ""), func(r rune) bool { return !unicode.IsPrint(r) }) {
		return Reference{}, errors.New("it has a character that does not print")
	}
	if strings.ContainsAny(text, "*{}") {
		return Reference{}, errors.New("a reference is literal, and takes no glob or template")
	}
	if len(parts) == 2 && isCapitalised(parts[0]) {
		parts = []string{parts[0], "", parts[1]}
	}
	parts = append(make([]string, 4-len(parts)), parts...)
	reference := Reference{Group: parts[0], Kind: parts[1], Namespace: parts[2], Name: parts[3]}
	switch {
	case reference.Name == "":
		return Reference{}, errors.New("it has no name")
	case namesCoreGroup(reference.Group) || reference.Group == "" && namesCoreGroup(reference.Kind):
		return Reference{}, errors.New("the core group has no name; leave it out, as in \"Service/db\"")
	case isCapitalised(reference.Namespace) && reference.Group != "":
		return Reference{}, fmt.Errorf("it has an API version; write the group alone, as in \"%s/%s//%s\"", reference.Group, reference.Namespace, reference.Name)
	case isCapitalised(reference.Namespace):
		return Reference{}, fmt.Errorf("%q stands where the namespace goes; leave the namespace empty, as in \"%s/%s//%s\"",
			reference.Namespace, reference.Kind, reference.Namespace, reference.Name)
	case reference.Kind != "" && !isCapitalised(reference.Kind):
		return Reference{}, fmt.Errorf("the kind %q is not capitalised", reference.Kind)
	}
	return reference, nil
}

// String returns the shortest text that parses back to the reference.
func (r Reference) String() string {
	if r.Group == "" && r.Kind != "" && r.Namespace == "" {
		return r.Kind + "/" + r.Name
	}
	return strings.TrimLeft(strings.Join([]string{r.Group, r.Kind, r.Namespace, r.Name}, "/"), "/")
}

// MatchesKind reports whether the object has the reference's group and kind, as far as it gives them.
func (r Reference) MatchesKind(o manifest.Object) bool {
	return (r.Group == "" || r.Group == o.Group) && (r.Kind == "" || r.Kind == o.Kind)
}

func isCapitalised(word string) bool { return word != "" && 'A' <= word[0] && word[0] <= 'Z' }

func (d *ResourceDependency) validate(problems *problem.List) {
	dependent := validateReference(problems, problem.At("resource"), d.Resource)
	if len(d.Requires) == 0 {
		problems.Errorf(problem.At("requires"), "Missing requirement", "List at least one object to wait for, such as \"batch/Job//migrate\".")
	}
	for i, text := range d.Requires {
		at := problem.At("requires").Index(i)
		if required := validateReference(problems, at, text); required == dependent && required.Name != "" {
			problems.Errorf(at, "Object requires itself", "%s is the rule's own resource. Remove it, or add the kind of the other object.", required)
		}
	}
}

func validateReference(problems *problem.List, at problem.Path, text string) Reference {
	reference, err := ParseReference(text)
	if err != nil {
		problems.Errorf(at, "Invalid reference", "%q is not a reference: %v. Write Kind/name, or [[[group/]kind/]namespace/]name.", text, err)
	}
	return reference
}

// MayOverlap reports whether both references can mean one object.
func (r Reference) MayOverlap(other Reference) bool {
	agree := func(x, y string) bool { return x == "" || y == "" || x == y }
	return r.Name == other.Name && agree(r.Group, other.Group) && agree(r.Kind, other.Kind) && agree(r.Namespace, other.Namespace)
}
