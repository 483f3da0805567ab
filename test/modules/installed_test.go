package modules

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/argosync/terraform-provider-argosync/dev/sandbox"
	"github.com/argosync/terraform-provider-argosync/dev/sandbox/sandboxtest"
)

var installedKinds = []string{
	"namespaces.v1.", "serviceaccounts.v1.", "services.v1.", "deployments.v1.apps",
	"poddisruptionbudgets.v1.policy", "networkpolicies.v1.networking.k8s.io",
	"roles.v1.rbac.authorization.k8s.io", "rolebindings.v1.rbac.authorization.k8s.io",
	"clusterroles.v1.rbac.authorization.k8s.io", "clusterrolebindings.v1.rbac.authorization.k8s.io",
}

// installed returns the agent's objects as the API server holds them, less what differs between two equal installs.
func installed(t *testing.T, s *sandboxtest.Sandbox) map[string]any {
	t.Helper()
	objects := map[string]any{}
	for _, kind := range installedKinds {
		resource, _ := schema.ParseResourceArg(kind)
		list, err := s.Dynamic().Resource(*resource).List(t.Context(), metav1.ListOptions{})
		must(t, err)
		for _, item := range list.Items {
			if name := item.GetNamespace() + "/" + item.GetName(); strings.Contains(name, "argosync") {
				item.Object["metadata"] = item.GetLabels()
				delete(item.Object, "status")
				unstructured.RemoveNestedField(item.Object, "spec", "template", "metadata", "annotations", "argosync.io/credentials")
				normalise(item.Object)
				objects[item.GetKind()+" "+name] = item.Object
			}
		}
	}
	return objects
}

// spelledOut are the defaults of Kubernetes that its Terraform provider writes all the same.
var spelledOut = map[string]any{
	"privileged": false, "shareProcessNamespace": false, "mountPropagation": "None", "automountServiceAccountToken": true,
}

// normalise undoes the provider's habits: it spells defaults out, and holds a role's lists as sets.
func normalise(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			normalise(item)
		}
	case map[string]any:
		for key, item := range value {
			if standard, ok := spelledOut[key]; ok && item == standard {
				delete(value, key)
			}
			if list, ok := item.([]any); ok && (key == "verbs" || key == "resources") {
				slices.SortFunc(list, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
			}
			normalise(item)
		}
	}
}

// argoSettings returns every key of the objects that declare an account, with the Secret's values hashed.
func argoSettings(t *testing.T, s *sandboxtest.Sandbox) map[string]string {
	t.Helper()
	settings, core := map[string]string{}, s.Kube().CoreV1()
	for _, name := range []string{"argocd-cm", "argocd-rbac-cm"} {
		configMap, err := core.ConfigMaps(sandbox.Namespace).Get(t.Context(), name, metav1.GetOptions{})
		must(t, err)
		for key, value := range configMap.Data {
			settings[name+" "+key] = value
		}
	}
	secret, err := core.Secrets(sandbox.Namespace).Get(t.Context(), "argocd-secret", metav1.GetOptions{})
	must(t, err)
	for key, value := range secret.Data {
		settings["argocd-secret "+key] = fmt.Sprintf("%x", sha256.Sum256(value))
	}
	return settings
}
