package commit

import (
	"bytes"
	"errors"
	"io"
	"slices"

	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

var (
	chartClaim     = change.Claim{rule.ChangeChartVersion}
	valuesClaim    = change.Claim{rule.ChangeValues}
	manifestsClaim = change.Claim{rule.ChangeManifests}
)

// claimsOfFile says what an edit of a file counts as. It is empty where only a comment or the layout differs.
func claimsOfFile(as role, before, after Entry, imageKeys []string) []change.Claim {
	from, fromIsYAML := parseYAML(before)
	to, toIsYAML := parseYAML(after)
	switch isYAML := fromIsYAML && toIsYAML; {
	case as == asKustomization && isYAML && before.Type == after.Type:
		return claimsOfKustomization(from, to, imageKeys)
	case as == asKustomization:
		return []change.Claim{manifestsClaim}
	case isYAML:
		return claimsOfValues(from, to, imageKeys)
	}
	return []change.Claim{valuesClaim}
}

// parseYAML is false for a link, and for several documents, which releases of Helm read differently.
func parseYAML(file Entry) (map[string]any, bool) {
	text := file.yaml()
	decoder := yamlv3.NewDecoder(bytes.NewReader(text))
	var first, second yamlv3.Node
	if err := decoder.Decode(&first); err == nil && !errors.Is(decoder.Decode(&second), io.EOF) {
		return nil, false
	}
	values, err := change.ParseValues(text)
	return values, err == nil && (file.Type == File || file.Type == Absent)
}

func claimsOfValues(before, after map[string]any, imageKeys []string) []change.Claim {
	claims := change.ClaimsOfValues(before, after, imageKeys)
	if len(claims) == 0 && len(before)+len(after) > 0 && !document.Equal(before, after) { // As from a list to a map.
		return []change.Claim{valuesClaim}
	}
	return claims
}

// claimsOfKustomization takes out the fields that have a kind of their own, and then compares the rest.
func claimsOfKustomization(before, after document.Document, imageKeys []string) []change.Claim {
	var claims []change.Claim
	take := func(from, to document.Document, field string, claim change.Claim) {
		if !document.Equal(from[field], to[field]) {
			claims = append(claims, claim)
		}
		delete(from, field)
		delete(to, field)
	}
	take(before, after, "images", change.Claim{rule.ChangeImage, rule.ChangeManifests})
	if earlier, later := before.Objects("helmCharts"), after.Objects("helmCharts"); len(earlier) == len(later) {
		for i, from := range earlier {
			to := later[i]
			take(from, to, "version", chartClaim)
			for _, field := range []string{"valuesFile", "additionalValuesFiles", "valuesMerge"} {
				take(from, to, field, valuesClaim)
			}
			claims = append(claims, claimsOfValues(from.Object("valuesInline"), to.Object("valuesInline"), imageKeys)...)
			delete(from, "valuesInline")
			delete(to, "valuesInline")
		}
	}
	if !document.Equal(before, after) {
		claims = append(claims, manifestsClaim)
	}
	return claims
}

// claimsOfOverride compares a source's settings with its .argocd-source files merged in, since a list in those replaces the spec's.
func claimsOfOverride(before, after document.Document, imageKeys []string) []change.Claim {
	from, to := change.NewSource(before, ""), change.NewSource(after, "")
	// Image Updater writes the repository to image.name.
	claims := change.ClaimsOfSettings(from, to, append(slices.Clip(imageKeys), "image.name"))
	if from.Other != to.Other {
		claims = append(claims, manifestsClaim)
	}
	return claims
}
