package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// A Collection is the objects of one kind. It hands each out as JSON, one at a time, where client-go would
// decode a whole page of them, whatever that takes.
type Collection struct {
	client         rest.Interface
	path, selector string
	timeout        time.Duration
}

// Collection takes an empty namespace for all of them, and a label selector that may be empty.
func (c *Cluster) Collection(resource schema.GroupVersionResource, namespace, selector string) Collection {
	root := path.Join("/apis", resource.Group, resource.Version)
	if resource.Group == "" {
		root = path.Join("/api", resource.Version)
	}
	if namespace != metav1.NamespaceAll {
		root = path.Join(root, "namespaces", namespace)
	}
	return Collection{c.Core.CoreV1().RESTClient(), path.Join(root, resource.Resource), selector, c.Timeout}
}

func (c Collection) open(ctx context.Context, options metav1.ListOptions) (io.ReadCloser, error) {
	options.LabelSelector = c.selector
	return c.client.Get().AbsPath(c.path).SetHeader("Accept", runtime.ContentTypeJSON).VersionedParams(&options, scheme.ParameterCodec).Stream(ctx)
}

// List visits the objects of one page. After an error, those that it has visited are not all that there are.
func (c Collection) List(ctx context.Context, options metav1.ListOptions, visit func(object []byte) error) (metav1.ListMeta, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	body, err := c.open(ctx, options)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	defer body.Close()
	var meta metav1.ListMeta
	decoder := json.NewDecoder(body)
	err = eachWithin(decoder, '{', func() error {
		switch key, err := decoder.Token(); {
		case err != nil:
			return err
		case key == "metadata":
			return decoder.Decode(&meta)
		case key != "items":
			return decoder.Decode(new(json.RawMessage))
		}
		return eachWithin(decoder, '[', func() error {
			var object json.RawMessage
			if err := decoder.Decode(&object); err != nil {
				return err
			}
			return visit(object)
		})
	})
	if err == nil && meta.ResourceVersion == "" {
		err = errors.New("it has no resourceVersion")
	}
	if err != nil {
		return metav1.ListMeta{}, fmt.Errorf("cannot read the list: %w", err)
	}
	return meta, nil
}

// eachWithin reads a map or a list up to its end, with one call of next for each key or item. A null has none.
func eachWithin(decoder *json.Decoder, opening json.Delim, next func() error) error {
	token, err := decoder.Token()
	if err != nil || token == nil {
		return err
	}
	if token != opening {
		return fmt.Errorf("it has no %s where one belongs", opening)
	}
	for decoder.More() {
		if err := next(); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}

// Watch gives each event the object that decode makes of its JSON. That of an error is a Status.
func (c Collection) Watch(ctx context.Context, options metav1.ListOptions, decode func(object []byte) (runtime.Object, error)) (watch.Interface, error) {
	options.Watch = true
	ctx, cancel := context.WithCancel(ctx)
	giveUp := time.AfterFunc(c.timeout, cancel)
	body, err := c.open(ctx, options)
	if giveUp.Stop(); err != nil {
		cancel()
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = body.Close() })
	reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
	return watch.NewStreamWatcher(events{cancel, json.NewDecoder(body), decode}, reporter), nil
}

// events is a watch.Decoder.
type events struct {
	cancel  context.CancelFunc
	decoder *json.Decoder
	decode  func([]byte) (runtime.Object, error)
}

func (e events) Close() { e.cancel() }

func (e events) Decode() (watch.EventType, runtime.Object, error) {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object json.RawMessage `json:"object"`
	}
	if err := e.decoder.Decode(&event); err != nil {
		return "", nil, err
	}
	if event.Type == watch.Error {
		var status metav1.Status
		return event.Type, &status, json.Unmarshal(event.Object, &status)
	}
	object, err := e.decode(event.Object)
	return event.Type, object, err
}

// Get returns the JSON of an Application or a set.
func (c *Cluster) Get(ctx context.Context, ref observed.Ref) ([]byte, error) {
	return c.about(ctx, ref, c.Core.CoreV1().RESTClient().Get())
}

// Patch writes to an Application or a set as the agent, and returns the JSON of what that has become.
func (c *Cluster) Patch(ctx context.Context, ref observed.Ref, kind types.PatchType, patch []byte) ([]byte, error) {
	return c.about(ctx, ref, c.Core.CoreV1().RESTClient().Patch(kind).Param("fieldManager", observed.AgentName).Body(patch))
}

// Delete asks for the deletion of an Application or a set, if that still has the UID and the resourceVersion.
func (c *Cluster) Delete(ctx context.Context, ref observed.Ref, uid, resourceVersion string) error {
	options, _ := json.Marshal(metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: new(types.UID(uid)), ResourceVersion: &resourceVersion}}) // Strings always encode.
	_, err := c.about(ctx, ref, c.Core.CoreV1().RESTClient().Delete().SetHeader("Content-Type", runtime.ContentTypeJSON).Body(options))
	return err
}

func (c *Cluster) about(ctx context.Context, ref observed.Ref, request *rest.Request) ([]byte, error) {
	resource := Applications
	if ref.IsSet {
		resource = ApplicationSets
	}
	result := request.AbsPath(c.Collection(resource, ref.Name.Namespace, "").path, ref.Name.Name).SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
	object, _ := result.Raw() // Its error lacks the server's words.
	return object, result.Error()
}
