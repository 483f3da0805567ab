package manifest

import (
	"cmp"
	"slices"
)

// ObjectIn names the object that a manifest becomes in the cluster: in the destination's namespace if it has none of its own, and in
// none if its kind is cluster-scoped. A custom kind counts as that if exists is true of the object without a namespace.
func ObjectIn(namespace string, m Fields, exists func(Object) bool) Object {
	object := ObjectOf(m)
	own := object.Namespace
	if object.Namespace = ""; !slices.Contains(ClusterKinds[object.Group], object.Kind) && !exists(object) {
		object.Namespace = cmp.Or(own, namespace)
	}
	return object
}

// ClusterKinds are the cluster-scoped kinds of Kubernetes itself that manifests hold, by group.
var ClusterKinds = map[string][]string{
	"":                             {"Namespace", "Node", "PersistentVolume"},
	"admissionregistration.k8s.io": {"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration"},
	"apiextensions.k8s.io":         {"CustomResourceDefinition"},
	"apiregistration.k8s.io":       {"APIService"},
	"flowcontrol.apiserver.k8s.io": {"FlowSchema", "PriorityLevelConfiguration"},
	"networking.k8s.io":            {"IngressClass"},
	"node.k8s.io":                  {"RuntimeClass"},
	"rbac.authorization.k8s.io":    {"ClusterRole", "ClusterRoleBinding"},
	"scheduling.k8s.io":            {"PriorityClass"},
	"storage.k8s.io":               {"CSIDriver", "StorageClass", "VolumeAttributesClass"},
}
