package provider_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argosync/terraform-provider-argosync/internal/provider"
)

func protocolServer(t *testing.T) (tfprotov6.ProviderServerWithListResource, *tfprotov6.GetProviderSchemaResponse) { //nolint:staticcheck // The only interface with both.
	t.Helper()
	server := providerserver.NewProtocol6(provider.New("test")())().(tfprotov6.ProviderServerWithListResource) //nolint:staticcheck // As above.
	schemas, err := server.GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	must(t, err)
	if len(schemas.Diagnostics) > 0 {
		t.Fatal(schemas.Diagnostics[0])
	}
	return server, schemas
}

// configOf encodes some arguments of a block. The rest are null.
func configOf(arguments any) *tfprotov6.DynamicValue {
	text, _ := json.Marshal(arguments)
	return &tfprotov6.DynamicValue{JSON: text}
}

// surface is one kind of block that users write.
type surface struct {
	schema   *tfprotov6.Schema
	validate func(*tfprotov6.DynamicValue) []*tfprotov6.Diagnostic
}

// surfaces returns each by its folder under examples.
func surfaces(t *testing.T) map[string]surface {
	server, schemas := protocolServer(t)
	all := map[string]surface{"provider": {schemas.Provider, func(config *tfprotov6.DynamicValue) []*tfprotov6.Diagnostic {
		resp, _ := server.ValidateProviderConfig(t.Context(), &tfprotov6.ValidateProviderConfigRequest{Config: config})
		return resp.Diagnostics
	}}}
	for name, schema := range schemas.ResourceSchemas {
		equal(t, name+" having a schema version", schema.Version > 0, true)
		all["resources/"+name] = surface{schema, func(config *tfprotov6.DynamicValue) []*tfprotov6.Diagnostic {
			resp, _ := server.ValidateResourceConfig(t.Context(), &tfprotov6.ValidateResourceConfigRequest{TypeName: name, Config: config})
			return resp.Diagnostics
		}}
	}
	for name, schema := range schemas.DataSourceSchemas {
		all["data-sources/"+name] = surface{schema, func(config *tfprotov6.DynamicValue) []*tfprotov6.Diagnostic {
			resp, _ := server.ValidateDataResourceConfig(t.Context(), &tfprotov6.ValidateDataResourceConfigRequest{TypeName: name, Config: config})
			return resp.Diagnostics
		}}
	}
	for name, schema := range schemas.ListResourceSchemas {
		all["list-resources/"+name] = surface{schema, func(config *tfprotov6.DynamicValue) []*tfprotov6.Diagnostic {
			resp, _ := server.ValidateListResourceConfig(t.Context(), &tfprotov6.ValidateListResourceConfigRequest{TypeName: name, Config: config})
			return resp.Diagnostics
		}}
	}
	return all
}

// eachAttribute visits those at any depth. alone puts a value in a configuration that has nothing else.
func eachAttribute(block *tfprotov6.SchemaBlock, wrap func(any) any, visit func(a *tfprotov6.SchemaAttribute, alone func(any) any)) {
	for _, a := range block.Attributes {
		alone := func(value any) any { return wrap(map[string]any{a.Name: value}) }
		if visit(a, alone); a.NestedType != nil {
			eachAttribute(&tfprotov6.SchemaBlock{Attributes: a.NestedType.Attributes}, alone, visit)
		}
	}
	for _, nested := range block.BlockTypes {
		eachAttribute(nested.Block, func(value any) any {
			if nested.Nesting == tfprotov6.SchemaNestedBlockNestingModeList {
				value = []any{value}
			}
			return wrap(map[string]any{nested.TypeName: value})
		}, visit)
	}
}

const junk = "junk\x01 /{!"

// junkOf returns a value that no attribute of a type should accept, or nil if all of the type are valid.
func junkOf(t tftypes.Type) any {
	switch {
	case t == nil, t.Is(tftypes.Bool):
		return nil
	case t.Is(tftypes.String):
		return junk
	case t.Is(tftypes.Number):
		return -1
	case t.Is(tftypes.Map{}):
		return map[string]any{junk: junk, "null": nil}
	case t.Is(tftypes.DynamicPseudoType):
		return map[string]any{"type": "string", "value": junk}
	}
	return []any{junk, nil}
}

var documentedKeys = regexp.MustCompile("(?m)^  - ((?:`\\w+`(?:, )?)+) \\([A-Z]")

func TestEveryAttributeHasADescriptionAValidatorAndAnExample(t *testing.T) {
	t.Parallel()
	for folder, s := range surfaces(t) {
		examples := examplesIn(t, folder)
		eachAttribute(s.schema.Block, func(config any) any { return config }, func(a *tfprotov6.SchemaAttribute, alone func(any) any) {
			if a.Description == "" {
				t.Errorf("%s: %s has no description", folder, a.Name)
			}
			// The keys of a dynamic value are known only from its description.
			names := []string{a.Name}
			for _, match := range documentedKeys.FindAllStringSubmatch(a.Description, -1) {
				names = append(names, strings.Split(strings.ReplaceAll(match[1], "`", ""), ", ")...)
			}
			for _, name := range names {
				if !regexp.MustCompile(fmt.Sprintf(`\b%s +=|\.%[1]s\b`, name)).MatchString(examples) {
					t.Errorf("%s: no example has %s", folder, name)
				}
			}
			if a.Computed || junkOf(a.Type) == nil {
				return
			}
			diagnostics := s.validate(configOf(alone(junkOf(a.Type))))
			if !slices.ContainsFunc(diagnostics, func(d *tfprotov6.Diagnostic) bool {
				return d.Severity == tfprotov6.DiagnosticSeverityError && d.Summary != "Invalid Attribute Combination" &&
					strings.Contains(d.Attribute.String(), `"`+a.Name+`"`)
			}) {
				t.Errorf("%s: %s accepts junk", folder, a.Name)
			}
			for _, d := range diagnostics {
				if a.Sensitive && strings.Contains(d.Detail+d.Attribute.String(), "junk") {
					t.Errorf("%s: the value of %s is in the error %q", folder, a.Name, d.Detail)
				}
			}
		})
	}
}

func examplesIn(t *testing.T, folder string) string {
	t.Helper()
	var text string
	for _, pattern := range []string{"*.tf", "*.tfquery.hcl"} {
		files, err := filepath.Glob(filepath.Join("../../examples", folder, pattern))
		must(t, err)
		for _, file := range files {
			text += example(t, filepath.Join(folder, filepath.Base(file)))
		}
	}
	return text
}
