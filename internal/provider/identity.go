package provider

import (
	"context"
	"path"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

// Identities repeat what `id` holds, for the releases of Terraform that import and query by them.

type setIdentity struct {
	Namespace types.String `tfsdk:"namespace"`
	Name      types.String `tfsdk:"name"`
}

func identityAttributes() map[string]identityschema.Attribute {
	return map[string]identityschema.Attribute{
		"namespace": identityschema.StringAttribute{OptionalForImport: true, Description: namespaceDescription},
		"name":      identityschema.StringAttribute{RequiredForImport: true, Description: nameDescription},
	}
}

func (*applicationSet) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: identityAttributes()}
}

func (*attachment) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	attributes := identityAttributes()
	attributes["kind"] = identityschema.StringAttribute{RequiredForImport: true, Description: kindDescription}
	resp.IdentitySchema = identityschema.Schema{Attributes: attributes}
}

func identityOf(set document.Document) setIdentity {
	return setIdentity{types.StringValue(set.Namespace()), types.StringValue(set.Name())}
}

func (m applicationSetModel) identity() setIdentity { return setIdentity{m.Namespace, m.Name} }

func (m attachmentModel) identity() referenceModel { return modelOf(m.attached()) }

// setImportID returns the ID of an import, or the one that its identity stands for.
func setImportID(ctx context.Context, req resource.ImportStateRequest) (string, diag.Diagnostics) {
	if req.ID != "" || req.Identity == nil {
		return req.ID, nil
	}
	var identity setIdentity
	diags := req.Identity.Get(ctx, &identity)
	return observed.Name{Namespace: identity.Namespace.ValueString(), Name: identity.Name.ValueString()}.String(), diags
}

// attachmentImportID is setImportID for an attachment.
func attachmentImportID(ctx context.Context, req resource.ImportStateRequest) (string, diag.Diagnostics) {
	if req.ID != "" || req.Identity == nil {
		return req.ID, nil
	}
	var identity referenceModel
	diags := req.Identity.Get(ctx, &identity)
	return path.Join(identity.Kind.ValueString(), identity.name().String()), diags
}
