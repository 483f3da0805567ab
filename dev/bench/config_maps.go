package main

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// configMaps stands in for the API server. It takes any write.
type configMaps struct {
	corev1client.ConfigMapInterface
	byName map[string]*corev1.ConfigMap
	// largest has the most bytes that one has had, by the first word of its name.
	largest map[string]int
}

func newConfigMaps() *configMaps {
	return &configMaps{byName: map[string]*corev1.ConfigMap{}, largest: map[string]int{}}
}

func (c *configMaps) Get(_ context.Context, name string, _ metav1.GetOptions) (*corev1.ConfigMap, error) {
	if c.byName[name] == nil {
		return nil, apierrors.NewNotFound(corev1.Resource("configmaps"), name)
	}
	return c.byName[name], nil
}

// List serves only a selection by name.
func (c *configMaps) List(_ context.Context, options metav1.ListOptions) (*corev1.ConfigMapList, error) {
	list := &corev1.ConfigMapList{}
	if found := c.byName[strings.TrimPrefix(options.FieldSelector, "metadata.name=")]; found != nil {
		list.Items = append(list.Items, *found)
	}
	return list, nil
}

func (c *configMaps) Create(ctx context.Context, configMap *corev1.ConfigMap, _ metav1.CreateOptions) (*corev1.ConfigMap, error) {
	return c.Update(ctx, configMap, metav1.UpdateOptions{})
}

func (c *configMaps) Update(_ context.Context, configMap *corev1.ConfigMap, _ metav1.UpdateOptions) (*corev1.ConfigMap, error) {
	kind, _, _ := strings.Cut(configMap.Name, "-")
	configMap.ResourceVersion = "1"
	c.byName[configMap.Name], c.largest[kind] = configMap, max(c.largest[kind], configMap.Size())
	return configMap, nil
}
