package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
)

// Argo CD's resources, for use with Dynamic.
var (
	Applications    = schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}
	ApplicationSets = Applications.GroupVersion().WithResource("applicationsets")
	AppProjects     = Applications.GroupVersion().WithResource("appprojects")
)

// Apply writes YAML or JSON documents to the cluster in order, by server-side
// apply, taking over any field that someone else owns. A namespaced object that
// names no namespace goes to Argo CD's. If any document is malformed, none is applied.
func (s *Sandbox) Apply(ctx context.Context, manifests string) error {
	objects, err := decodeObjects(manifests)
	if err != nil {
		return err
	}
	for _, object := range objects {
		client, err := s.clientFor(object)
		if err == nil {
			_, err = client.Apply(ctx, object.GetName(), object, metav1.ApplyOptions{FieldManager: "sandbox", Force: true})
		}
		if err != nil {
			return fmt.Errorf("apply %s %q: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}

func decodeObjects(manifests string) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests))
	for number := 1; ; number++ {
		object := &unstructured.Unstructured{}
		switch err := decoder.Decode(&object.Object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, fmt.Errorf("document %d: %w", number, err)
		case len(object.Object) == 0:
		case object.GetAPIVersion() == "" || object.GetKind() == "" || object.GetName() == "":
			return nil, fmt.Errorf("document %d needs apiVersion, kind and metadata.name", number)
		default:
			objects = append(objects, object)
		}
	}
}

func (s *Sandbox) clientFor(object *unstructured.Unstructured) (dynamic.ResourceInterface, error) {
	served, err := s.kube.Discovery().ServerResourcesForGroupVersion(object.GetAPIVersion())
	if err != nil {
		return nil, fmt.Errorf("look up %s: %w", object.GetAPIVersion(), err)
	}
	for _, resource := range served.APIResources {
		if resource.Kind != object.GetKind() || strings.Contains(resource.Name, "/") {
			continue
		}
		client := s.dynamic.Resource(object.GroupVersionKind().GroupVersion().WithResource(resource.Name))
		if resource.Namespaced {
			return client.Namespace(cmp.Or(object.GetNamespace(), Namespace)), nil
		}
		return client, nil
	}
	return nil, fmt.Errorf("the cluster has no such kind in %s", object.GetAPIVersion())
}
