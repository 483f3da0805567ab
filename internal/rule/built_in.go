package rule

import "github.com/argosync/terraform-provider-argosync/internal/manifest"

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

// MayMatchCustom reports whether the pattern can pick a custom resource. A built-in kind in any group
// is taken to mean the built-in one.
func (p ObjectPattern) MayMatchCustom() bool {
	if p.Group == "" || p.Group == "*" {
		return !p.Kind.staysWithin(builtInKinds)
	}
	return !p.Group.staysWithin(manifest.BuiltInGroups)
}
