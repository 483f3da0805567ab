package argocd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
)

const (
	apiVersion  = "argoproj.io/v1alpha1"
	gatewaySets = "/api/v1/applicationsets"
)

// conflictBackoff outlasts the bursts of status writes that a rollout makes.
var conflictBackoff = wait.Backoff{Steps: 10, Duration: 20 * time.Millisecond, Factor: 1.5, Jitter: 0.5}

// GetSet returns an ApplicationSet. An empty namespace is Argo CD's own, here and below.
func (c *Client) GetSet(ctx context.Context, namespace, name string) (Object, error) {
	r, err := c.setRequest(ctx, http.MethodGet, namespace, name)
	if err != nil {
		return nil, err
	}
	return c.document(ctx, r, "ApplicationSet")
}

// CreateSet creates an ApplicationSet and returns it as stored. It never
// changes one that exists: that is ErrExists, except that the Argo CD API
// accepts an identical one.
func (c *Client) CreateSet(ctx context.Context, set Object) (Object, error) {
	return c.postSet(ctx, set, url.Values{})
}

// DryRunSet returns the set as the server would store it, which is without the
// fields that the server does not know. It writes nothing.
func (c *Client) DryRunSet(ctx context.Context, set Object) (Object, error) {
	if !c.Core() {
		return c.postSet(ctx, set, url.Values{"dryRun": {"true"}})
	}
	stored, err := c.postSet(ctx, set, url.Values{"dryRun": {"All"}})
	if !errors.Is(err, ErrExists) {
		return stored, err
	}
	namespace, name := identity(set)
	return c.swapSet(ctx, namespace, name, url.Values{"dryRun": {"All"}}, func(Object) (Object, error) { return set, nil })
}

// UpdateSet reads a set, writes what edit makes of it, and returns it as stored.
//
// Under core the write is a compare-and-swap, and edit runs again if the set
// changed meanwhile. The Argo CD API has no precondition; it also cannot remove
// a top-level label or annotation, nor before 3.1 change finalizers.
func (c *Client) UpdateSet(ctx context.Context, namespace, name string, edit func(live Object) (Object, error)) (Object, error) {
	if c.Core() {
		return c.swapSet(ctx, namespace, name, nil, edit)
	}
	// The read comes last, since the write overwrites whatever lands after it.
	upsertErr := c.checkUpsertTarget(ctx, namespace, name)
	live, err := c.GetSet(ctx, namespace, name)
	if err = cmp.Or(err, upsertErr); err != nil {
		return nil, err
	}
	set, err := edit(live)
	if err != nil {
		return nil, err
	}
	return c.postSet(ctx, set, url.Values{"upsert": {"true"}})
}

// DeleteSet asks for a set's deletion. The set and its Applications go some time later.
func (c *Client) DeleteSet(ctx context.Context, namespace, name string) error {
	r, err := c.setRequest(ctx, http.MethodDelete, namespace, name)
	if err != nil {
		return err
	}
	return c.call(ctx, r, nil)
}

// Generate returns the Applications that a set would have. It writes nothing.
func (c *Client) Generate(ctx context.Context, set Object) ([]Object, error) {
	var answer struct {
		Applications []Object `json:"applications"`
	}
	r := request{method: http.MethodPost, path: gatewaySets + "/generate", body: Object{"applicationSet": writable(set, "")}}
	if err := c.ask(ctx, r, &answer); err != nil {
		return nil, err
	}
	for _, application := range answer.Applications {
		setKind(application, "Application")
	}
	return answer.Applications, nil
}

func (c *Client) postSet(ctx context.Context, set Object, query url.Values) (Object, error) {
	r := request{method: http.MethodPost, path: gatewaySets, query: query, body: writable(set, "")}
	if c.Core() {
		conn, err := c.connection(ctx)
		if err != nil {
			return nil, err
		}
		namespace, _ := identity(set)
		if namespace == "" {
			ctx, cancel := context.WithTimeout(ctx, c.config.timeout())
			defer cancel()
			if err := conn.checkInstalled(ctx); err != nil {
				return nil, err
			}
		}
		if r.path, err = c.collection(ctx, namespace, "applicationsets"); err != nil {
			return nil, err
		}
	}
	return c.document(ctx, r, "ApplicationSet")
}

func (c *Client) swapSet(ctx context.Context, namespace, name string, query url.Values, edit func(Object) (Object, error)) (Object, error) {
	r, err := c.setRequest(ctx, http.MethodPut, namespace, name)
	if err != nil {
		return nil, err
	}
	r.query = query
	var stored Object
	err = retry.OnError(conflictBackoff, func(err error) bool { return errors.Is(err, ErrConflict) }, func() error {
		live, err := c.GetSet(ctx, namespace, name)
		if err != nil {
			return err
		}
		version := (&unstructured.Unstructured{Object: live}).GetResourceVersion()
		set, err := edit(live)
		if err != nil {
			return err
		}
		r.body = writable(set, version)
		stored, err = c.document(ctx, r, "ApplicationSet")
		return err
	})
	return stored, err
}

// checkUpsertTarget guards against Argo CD before 3.2, whose upsert ignores the
// namespace and would overwrite a set of the same name in its own.
func (c *Client) checkUpsertTarget(ctx context.Context, namespace, name string) error {
	if namespace == "" {
		return nil
	}
	release, err := c.Version(ctx)
	if err != nil {
		return err
	}
	if parsed, _ := version.ParseGeneric(release); parsed == nil || parsed.AtLeast(version.MajorMinor(3, 2)) {
		return nil
	}
	own, err := c.GetSet(ctx, "", name)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	if ownNamespace, _ := identity(own); ownNamespace != namespace {
		return &failure{ErrRejected, fmt.Sprintf("the API of Argo CD %s cannot update a set outside its own namespace: "+
			"set core = true in the provider block, or upgrade to Argo CD 3.2", release)}
	}
	return nil
}

func (c *Client) setRequest(ctx context.Context, method, namespace, name string) (request, error) {
	if !c.Core() {
		return request{method: method, path: gatewaySets + "/" + url.PathEscape(name), query: url.Values{"appsetNamespace": {namespace}}}, nil
	}
	sets, err := c.collection(ctx, namespace, "applicationsets")
	return request{method: method, path: sets + "/" + url.PathEscape(name)}, err
}

// collection is the Kubernetes path of one of Argo CD's resources.
func (c *Client) collection(ctx context.Context, namespace, resource string) (string, error) {
	if namespace == "" {
		conn, err := c.connection(ctx)
		if err != nil {
			return "", err
		}
		namespace = conn.namespace
	}
	return "/apis/" + apiVersion + "/namespaces/" + url.PathEscape(namespace) + "/" + resource, nil
}

func (c *Client) document(ctx context.Context, r request, kind string) (Object, error) {
	var object Object
	if err := c.call(ctx, r, &object); err != nil {
		return nil, err
	}
	if _, name := identity(object); name == "" {
		return nil, &failure{ErrUnreachable, "the server's answer is not an " + kind + ": check server_addr and grpc_web_root_path"}
	}
	setKind(object, kind)
	return object, nil
}

// setKind restores the type, which the gateway leaves out.
func setKind(object Object, kind string) {
	object["apiVersion"], object["kind"] = apiVersion, kind
}

func identity(object Object) (namespace, name string) {
	u := unstructured.Unstructured{Object: object}
	return u.GetNamespace(), u.GetName()
}

// writable returns a shallow copy without what the server owns, and with resourceVersion if one is given.
func writable(set Object, resourceVersion string) Object {
	metadata := Object{}
	if given, ok := set["metadata"].(Object); ok {
		maps.Copy(metadata, given)
	}
	for _, key := range []string{"resourceVersion", "uid", "generation", "creationTimestamp", "managedFields"} {
		delete(metadata, key)
	}
	if resourceVersion != "" {
		metadata["resourceVersion"] = resourceVersion
	}
	out := Object{}
	maps.Copy(out, set)
	out["metadata"] = metadata
	delete(out, "status")
	return out
}
