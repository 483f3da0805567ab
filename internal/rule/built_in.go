package rule

import "slices"

// builtInGroups are listed one by one, since custom resources also live under k8s.io, as the Gateway API's do.
var builtInGroups = []string{
	"", "admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "apps",
	"authentication.k8s.io", "authorization.k8s.io", "autoscaling", "batch", "certificates.k8s.io",
	"coordination.k8s.io", "discovery.k8s.io", "events.k8s.io", "extensions", "flowcontrol.apiserver.k8s.io",
	"internal.apiserver.k8s.io", "lifecycle.k8s.io", "networking.k8s.io", "node.k8s.io", "policy",
	"rbac.authorization.k8s.io", "resource.k8s.io", "scheduling.k8s.io", "storage.k8s.io", "storagemigration.k8s.io",
}

var builtInKinds = []string{
	"APIService", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding", "ClusterTrustBundle",
	"ComponentStatus", "ConfigMap", "ControllerRevision", "CronJob", "CSIDriver", "CSINode", "CSIStorageCapacity",
	"CustomResourceDefinition", "DaemonSet", "Deployment", "DeviceClass", "Endpoints", "EndpointSlice", "Event",
	"FlowSchema", "HorizontalPodAutoscaler", "Ingress", "IngressClass", "IPAddress", "Job", "Lease", "LimitRange",
	"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration", "Namespace",
	"NetworkPolicy", "Node", "PersistentVolume", "PersistentVolumeClaim", "Pod", "PodDisruptionBudget", "PodTemplate",
	"PriorityClass", "PriorityLevelConfiguration", "ReplicaSet", "ReplicationController", "ResourceClaim",
	"ResourceClaimTemplate", "ResourceQuota", "ResourceSlice", "Role", "RoleBinding", "RuntimeClass", "Secret", "Service",
	"ServiceAccount", "ServiceCIDR", "StatefulSet", "StorageClass", "ValidatingAdmissionPolicy",
	"ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration", "VolumeAttachment", "VolumeAttributesClass",
}

// IsBuiltIn reports whether Kubernetes itself serves the object's API group, so that it is no custom resource.
func (o Object) IsBuiltIn() bool { return slices.Contains(builtInGroups, o.Group) }

// MayMatchCustom reports whether the pattern can pick a custom resource. A built-in kind in any group
// is taken to mean the built-in one.
func (p ObjectPattern) MayMatchCustom() bool {
	if p.Group == "" || p.Group == "*" {
		return !p.Kind.staysWithin(builtInKinds)
	}
	return !p.Group.staysWithin(builtInGroups)
}
