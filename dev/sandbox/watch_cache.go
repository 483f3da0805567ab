package sandbox

import (
	"context"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// settingsResources are the kinds in which Argo CD keeps its configuration.
var settingsResources = []schema.GroupVersionResource{
	corev1.SchemeGroupVersion.WithResource("configmaps"),
	corev1.SchemeGroupVersion.WithResource("secrets"),
	AppProjects,
}

// readsCluster reports whether a component fills informers from kube-apiserver when it starts.
func readsCluster(c Component) bool {
	return c == KubeControllers || c == APIServer || c == ApplicationController || c == SetController || c == Notifications
}

// clusterCurrent checks that a component that starts now will find all of Argo CD's kinds and settings.
//
// An informer's first list may come from kube-apiserver's watch cache, which can be behind etcd.
// Argo CD takes that list as complete, and exits if argocd-cm or argocd-secret is not in it.
func (s *Sandbox) clusterCurrent(ctx context.Context) error {
	// These change too often to compare, and no component needs a particular one to start.
	for _, resource := range []schema.GroupVersionResource{Applications, ApplicationSets} {
		if _, err := s.dynamic.Resource(resource).Namespace(Namespace).List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
			return fmt.Errorf("list %s: %w", resource.Resource, err)
		}
	}
	for _, resource := range settingsResources {
		stored, err := s.resourceVersions(ctx, resource, metav1.ListOptions{})
		if err != nil {
			return err
		}
		cached, err := s.resourceVersions(ctx, resource, metav1.ListOptions{ResourceVersion: "0"})
		if err != nil {
			return err
		}
		if !maps.Equal(cached, stored) {
			return fmt.Errorf("kube-apiserver's cache of %s has the versions %v, and etcd has %v", resource.Resource, cached, stored)
		}
	}
	return nil
}

// resourceVersions lists a kind in Argo CD's namespace, and returns the version of each object by name.
func (s *Sandbox) resourceVersions(ctx context.Context, resource schema.GroupVersionResource, options metav1.ListOptions) (map[string]string, error) {
	list, err := s.dynamic.Resource(resource).Namespace(Namespace).List(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("list %s: %w", resource.Resource, err)
	}
	versions := map[string]string{}
	for _, object := range list.Items {
		versions[object.GetName()] = object.GetResourceVersion()
	}
	return versions, nil
}
