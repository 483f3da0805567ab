package argocd

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
)

// UpdateApplication reads an Application, writes what edit makes of it, and returns it as stored.
// edit must keep the status and the resourceVersion that it is given.
//
// Under core the write is a compare-and-swap, and edit runs again if the Application changed meanwhile.
// The Argo CD API has no precondition: it replaces the spec, labels, annotations and finalizers.
func (c *Client) UpdateApplication(ctx context.Context, namespace, name string, edit func(live Object) (Object, error)) (Object, error) {
	// Validation would render the sources, which takes seconds and so widens the gap between read and write.
	r := request{method: http.MethodPut, path: gatewayApplications + "/" + url.PathEscape(name), query: url.Values{"validate": {"false"}}}
	if c.Core() {
		applications, err := c.collection(ctx, namespace, "applications")
		if err != nil {
			return nil, err
		}
		r = request{method: http.MethodPut, path: applications + "/" + url.PathEscape(name)}
	}
	var stored Object
	err := retry.OnError(conflictBackoff, func(err error) bool { return errors.Is(err, ErrConflict) }, func() error {
		live, err := c.GetApplication(ctx, namespace, name)
		if err != nil {
			return err
		}
		if r.body, err = edit(live); err != nil {
			return err
		}
		stored, err = c.document(ctx, r, "Application")
		return err
	})
	return stored, err
}

// EndOperation ends the operation of an Application that the caller has read.
//
// Under core it withdraws the request, unless the Application has changed since. The Argo CD API can only ask the
// controller to terminate it. That takes the right to sync, and before 3.6 a closed sync window puts it off.
func (c *Client) EndOperation(ctx context.Context, application Object) error {
	namespace, name := identity(application)
	if !c.Core() {
		r := applicationRequest(namespace, name, "operation")
		r.method = http.MethodDelete
		return c.call(ctx, r, nil)
	}
	applications, err := c.collection(ctx, namespace, "applications")
	if err != nil {
		return err
	}
	version := (&unstructured.Unstructured{Object: application}).GetResourceVersion()
	patch := Object{"metadata": Object{"resourceVersion": version}, "operation": nil, "status": Object{"operationState": nil}}
	return c.call(ctx, request{method: http.MethodPatch, path: applications + "/" + url.PathEscape(name), body: patch}, nil)
}
