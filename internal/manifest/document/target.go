package document

import "github.com/argosync/terraform-provider-argosync/internal/problem"

// Annotations that ask a controller to look at an object now. It removes them when it has.
const (
	RefreshAnnotation    = "argocd.argoproj.io/refresh"
	SetRefreshAnnotation = "argocd.argoproj.io/application-set-refresh"
)

// IsSet reports whether the document is an ApplicationSet.
func (d Document) IsSet() bool { return d.Kind() == KindApplicationSet }

// Template returns the part that describes Applications, with metadata and spec: a set's
// template, or a whole Application. It shares storage with d.
func (d Document) Template() Document {
	if d.IsSet() {
		return d.Object("spec", "template")
	}
	return d
}

// TemplatePath is where Template lies in the document.
func (d Document) TemplatePath() problem.Path {
	if d.IsSet() {
		return problem.At("spec", "template")
	}
	return nil
}

// Sources returns the template's sources. As in Argo CD, `sources` wins over `source`.
func (d Document) Sources() []Document { return SourcesOf(d.Template().Object("spec")) }

// SourcesOf returns the sources of a spec, an operation, a result or a history entry.
func SourcesOf(holder Document) []Document {
	if sources := holder.Objects("sources"); len(sources) > 0 {
		return sources
	}
	if source := holder.Object("source"); source != nil {
		return []Document{source}
	}
	return nil
}

// AutoSync returns the template's syncPolicy.automated, or nil if it is absent or switched off.
func (d Document) AutoSync() Document {
	automated := d.Template().Object("spec", "syncPolicy", "automated")
	if automated["enabled"] == false {
		return nil
	}
	return automated
}

// Steps returns the set's RollingSync steps, if that is its strategy.
func (d Document) Steps() []Document {
	if d.Text("spec", "strategy", "type") != "RollingSync" {
		return nil
	}
	return d.Objects("spec", "strategy", "rollingSync", "steps")
}
