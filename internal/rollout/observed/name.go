// Package observed boils Argo CD's objects down to the facts that the agent decides by.
// They are small enough to cache for a whole fleet, and immutable.
//
// It is pure, and may import change, conceal, record, policy, rule, manifest and problem.
package observed

import (
	"cmp"
	"strings"
	"time"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

// Name identifies an Application or a set.
type Name struct {
	Namespace string
	Name      string
}

// ParseName reads "name" or "namespace/name".
func ParseName(text, defaultNamespace string) Name {
	if namespace, name, qualified := strings.Cut(text, "/"); qualified {
		return Name{namespace, name}
	}
	return Name{defaultNamespace, text}
}

// String leaves out an empty namespace, which stands for the server's default.
func (n Name) String() string { return strings.TrimPrefix(n.Namespace+"/"+n.Name, "/") }

// From writes the name as short as it can be for a reader in the namespace.
func (n Name) From(namespace string) string {
	if n.Namespace == namespace {
		return n.Name
	}
	return n.String()
}

// Instance is what the Argo CD in a namespace calls an Application in the name of its .argocd-source file.
func (n Name) Instance(namespace string) string {
	if n.Namespace == namespace {
		return n.Name
	}
	return n.Namespace + "_" + n.Name
}

// Compare orders names.
func (n Name) Compare(other Name) int {
	return cmp.Or(cmp.Compare(n.Namespace, other.Namespace), cmp.Compare(n.Name, other.Name))
}

// Ref identifies an Application or a set, which may share a name.
type Ref struct {
	Name  Name
	IsSet bool
}

// RefTo identifies a live object or a manifest.
func RefTo(object document.Document) Ref {
	return Ref{Name: Name{object.Namespace(), object.Name()}, IsSet: object.IsSet()}
}

// Kind returns the Kubernetes kind.
func (r Ref) Kind() string {
	if r.IsSet {
		return document.KindApplicationSet
	}
	return document.KindApplication
}

func (r Ref) String() string { return r.Kind() + " " + r.Name.String() }

// ID writes the reference as "kind/namespace/name".
func (r Ref) ID() string { return r.Kind() + "/" + r.Name.String() }

// Compare orders by name, and then by kind.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(r.Name.Compare(other.Name), cmp.Compare(r.Kind(), other.Kind()))
}

func timeAt(d document.Document, keys ...string) time.Time {
	parsed, _ := time.Parse(time.RFC3339, d.Text(keys...))
	return parsed.UTC()
}
