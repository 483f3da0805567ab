package manifest

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/problem"
)

// Object identifies a Kubernetes object that an Application manages.
type Object struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (o Object) String() string { return o.Kind + " " + path.Join(o.Namespace, o.Name) }

// Compare orders objects by kind, namespace and name.
func (o Object) Compare(other Object) int {
	return cmp.Or(cmp.Compare(o.Kind, other.Kind), cmp.Compare(o.Namespace, other.Namespace), cmp.Compare(o.Name, other.Name), cmp.Compare(o.Group, other.Group))
}

// Is reports whether a sync's result is about the object. A result gives a cluster-scoped object the destination's namespace.
func (o Object) Is(result Object) bool {
	if o.Namespace == "" {
		result.Namespace = ""
	}
	return o == result
}

// Fields reads the strings of a Kubernetes object, decoded or still in its file.
type Fields interface {
	Text(keys ...string) string
}

// ObjectOf identifies a manifest. A hook without a name goes by its generateName.
func ObjectOf(m Fields) Object {
	name := cmp.Or(m.Text("metadata", "name"), m.Text("metadata", "generateName"))
	object := Object{Kind: m.Text("kind"), Namespace: m.Text("metadata", "namespace"), Name: name}
	if group, _, hasGroup := strings.Cut(m.Text("apiVersion"), "/"); hasGroup {
		object.Group = group
	}
	return object
}

// BuiltInGroups are listed one by one, since custom resources also live under k8s.io, as the Gateway API's do.
var BuiltInGroups = []string{
	"", "admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "apps",
	"authentication.k8s.io", "authorization.k8s.io", "autoscaling", "batch", "certificates.k8s.io",
	"coordination.k8s.io", "discovery.k8s.io", "events.k8s.io", "extensions", "flowcontrol.apiserver.k8s.io",
	"internal.apiserver.k8s.io", "lifecycle.k8s.io", "networking.k8s.io", "node.k8s.io", "policy",
	"rbac.authorization.k8s.io", "resource.k8s.io", "scheduling.k8s.io", "storage.k8s.io", "storagemigration.k8s.io",
}

// IsBuiltIn reports whether Kubernetes itself serves the object's API group, so that it is no custom resource.
func (o Object) IsBuiltIn() bool { return slices.Contains(BuiltInGroups, o.Group) }

// IsCRD reports whether the object defines a custom resource.
func (o Object) IsCRD() bool { return o.Kind == "CustomResourceDefinition" }

// IsNamespace reports whether the object contains others.
func (o Object) IsNamespace() bool { return o.Group == "" && o.Kind == "Namespace" }

// IsSecret reports whether the object's values must never be stored or shown.
func (o Object) IsSecret() bool { return o.Group == "" && o.Kind == "Secret" }

// Enumerate names the first few objects for a message.
func Enumerate(objects []Object) string {
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = object.String()
	}
	return problem.Enumerate(names)
}
