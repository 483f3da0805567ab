package provider

import (
	"regexp"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// referenceModel is the argument `target`, and the identity of an attachment.
type referenceModel struct {
	Kind      types.String `tfsdk:"kind"`
	Namespace types.String `tfsdk:"namespace"`
	Name      types.String `tfsdk:"name"`
}

// modelOf leaves an empty namespace null.
func modelOf(ref observed.Ref) referenceModel {
	m := referenceModel{Kind: types.StringValue(ref.Kind()), Name: types.StringValue(ref.Name.Name)}
	if ref.Name.Namespace != "" {
		m.Namespace = types.StringValue(ref.Name.Namespace)
	}
	return m
}

func (m referenceModel) name() observed.Name {
	return observed.Name{Namespace: m.Namespace.ValueString(), Name: m.Name.ValueString()}
}

func (m referenceModel) ref() observed.Ref {
	return observed.Ref{Name: m.name(), IsSet: m.Kind.ValueString() == document.KindApplicationSet}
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

// parseID reads what observed.Ref.ID writes.
func parseID(id string) (_ observed.Ref, ok bool) {
	kind, name, _ := strings.Cut(id, "/")
	ref := observed.Ref{Name: observed.ParseName(name, ""), IsSet: kind == document.KindApplicationSet}
	return ref, kind == ref.Kind() && rule.IsObjectName(name)
}
