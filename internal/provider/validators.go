package provider

import (
	"context"
	"encoding/pem"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"golang.org/x/net/http/httpguts"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argosync/terraform-provider-argosync/internal/apply"
	"github.com/argosync/terraform-provider-argosync/internal/compile"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/problem"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// format validates a string. Unlike the framework's validators it never quotes the value, which may be a credential.
type format struct {
	want    string
	accepts func(string) bool
}

// The provider's settings may be empty, which a copied block often has for "unset".
var (
	oneLine = format{"one line of text", func(text string) bool { return !strings.ContainsFunc(strings.TrimSpace(text), unicode.IsControl) }}

	hostAndPort = format{
		"a host and port, such as argocd.example.com:443; for http:// set plain_text, and for a path set grpc_web_root_path",
		regexp.MustCompile(`^[^/\s]*/?$`).MatchString,
	}
	pemData = format{"PEM text, which starts with -----BEGIN; pass a file through file(), and base64 through base64decode()", func(text string) bool {
		block, _ := pem.Decode([]byte(text))
		return text == "" || block != nil
	}}
	httpHeader = format{`an HTTP header, written "Name: value"`, func(text string) bool {
		name, value, found := strings.Cut(text, ":")
		return found && httpguts.ValidHeaderFieldName(strings.TrimSpace(name)) && httpguts.ValidHeaderFieldValue(strings.TrimSpace(value))
	}}
	positiveDuration = format{`a duration above zero, such as "30s"`, func(text string) bool {
		duration, err := time.ParseDuration(text)
		return err == nil && duration > 0
	}}
	labelSelector = format{`a label selector, such as "team=a,tier!=db"`, func(text string) bool {
		_, err := labels.Parse(text)
		return err == nil
	}}
)

func (f format) Description(context.Context) string { return f.want }

func (f format) MarkdownDescription(context.Context) string { return f.want }

func (f format) ValidateString(_ context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	if !isKnown(req.ConfigValue) || f.accepts(req.ConfigValue.ValueString()) {
		return
	}
	at := req.Path
	if last, _ := at.Steps().LastStep(); isSetElement(last) {
		at = at.ParentPath() // The path of a set's element spells out its value.
	}
	resp.Diagnostics.AddAttributeError(at, "Invalid value", "A value of "+at.String()+" must be "+f.want+".")
}

func isSetElement(step path.PathStep) bool {
	_, is := step.(path.PathStepElementKeyValue)
	return is
}

func isKnown(text types.String) bool { return !text.IsNull() && !text.IsUnknown() }

// The validators of the compiler's inputs check each alone, since `terraform validate` seldom knows them all.
var (
	manifestValidators = []validator.String{compilerInput{}}
	labelsValidators   = []validator.Map{compilerInput{}}
	rulesValidators    = []validator.List{listvalidator.NoNullValues(), compilerInput{}}
)

type compilerInput struct{}

func (compilerInput) Description(context.Context) string { return "input that the compiler can read" }

func (c compilerInput) MarkdownDescription(ctx context.Context) string { return c.Description(ctx) }

// ValidateString checks the syntax of a manifest.
func (compilerInput) ValidateString(_ context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	if isKnown(req.ConfigValue) {
		var problems problem.List
		_, syntax := document.Parse(req.ConfigValue.ValueString())
		problems.Nest(apply.InManifest, syntax)
		resp.Diagnostics.Append(diagnose(problems)...)
	}
}

// ValidateMap checks labels.
func (compilerInput) ValidateMap(_ context.Context, req validator.MapRequest, resp *validator.MapResponse) {
	_, options, _ := targetModel{Labels: req.ConfigValue}.options()
	resp.Diagnostics.Append(diagnose(compile.CheckRules(nil, options).Errors())...)
}

// ValidateList checks that each element is a rule.
func (compilerInput) ValidateList(_ context.Context, req validator.ListRequest, resp *validator.ListResponse) {
	var problems problem.List
	for i, element := range req.ConfigValue.Elements() {
		if text, _ := element.(types.String); isKnown(text) {
			_, found := rule.Parse(text.ValueString())
			problems.Nest(problem.At("rules").Index(i), found.Errors())
		}
	}
	resp.Diagnostics.Append(diagnose(problems)...)
}
