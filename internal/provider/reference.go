package provider

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// reference names a set or an Application. An empty namespace is left to the server.
type reference struct {
	kind, namespace, name string
}

func referenceTo(object document.Document) reference {
	return reference{object.Kind(), object.Namespace(), object.Name()}
}

func (r reference) id() string { return path.Join(r.kind, r.namespace, r.name) }

func (r reference) String() string {
	return fmt.Sprintf("%s %s", r.kind, path.Join(r.namespace, r.name))
}

func (s *server) fetch(ctx context.Context, r reference) (document.Document, error) {
	if r.kind == document.KindApplicationSet {
		return s.client.GetSet(ctx, r.namespace, r.name)
	}
	return s.client.GetApplication(ctx, r.namespace, r.name)
}

// referenceModel is the argument `target`, and the identity of an attachment.
type referenceModel struct {
	Kind      types.String `tfsdk:"kind"`
	Namespace types.String `tfsdk:"namespace"`
	Name      types.String `tfsdk:"name"`
}

// model leaves an empty namespace null.
func (r reference) model() referenceModel {
	m := referenceModel{Kind: types.StringValue(r.kind), Name: types.StringValue(r.name)}
	if r.namespace != "" {
		m.Namespace = types.StringValue(r.namespace)
	}
	return m
}

func (m referenceModel) reference() reference {
	return reference{m.Kind.ValueString(), m.Namespace.ValueString(), m.Name.ValueString()}
}

const (
	kindDescription      = "`ApplicationSet` or `Application`."
	nameDescription      = "Name of the object, such as `web`."
	namespaceDescription = "Its namespace. Needed only outside Argo CD's own."
)

var (
	objectName = regexp.MustCompile(`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`)

	kindValidators = []validator.String{stringvalidator.OneOf(document.KindApplicationSet, document.KindApplication)}
	nameValidators = []validator.String{stringvalidator.RegexMatches(objectName, "must be a Kubernetes name, of lower-case letters, digits, '-' and '.'")}
)

// parseReference reads what id writes.
func parseReference(id string) (_ reference, ok bool) {
	kind, name, _ := strings.Cut(id, "/")
	r := reference{kind: kind, name: name}
	if namespace, name, qualified := strings.Cut(name, "/"); qualified {
		r.namespace, r.name = namespace, name
	}
	return r, (kind == document.KindApplicationSet || kind == document.KindApplication) && rule.IsObjectName(name)
}
