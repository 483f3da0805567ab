package snapshot

import (
	"cmp"
	"maps"
	"strings"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rule"
)

// optOutKeys exempt an object from drift control, as a label or an annotation with the value "disabled".
var optOutKeys = []string{"argosync.io/drift-detection", "helm.toolkit.fluxcd.io/driftDetection"}

// resource adds what a snapshot needs to know of an object.
type resource struct{ manifest.Resource }

func (r resource) isSynced() bool { return r.Live != nil && r.Desired != nil && !r.Modified }

// isSkipped is true of an object that is rendered only for Argo CD to leave out.
func (r resource) isSkipped() bool { return r.Desired.Annotation("argocd.argoproj.io/hook") != "" }

func (r resource) version() string { return r.Live.Text("metadata", "resourceVersion") }

// isAnothers reports whether Argo CD has last applied the object for another Application.
func (r resource) isAnothers() bool {
	for _, mark := range [][]string{{"metadata", "annotations", "argocd.argoproj.io/tracking-id"}, {"metadata", "labels", "app.kubernetes.io/instance"}} {
		if own, live := r.Desired.Text(mark...), r.Live.Text(mark...); own != "" {
			application := func(text string) string { return strings.Split(text, ":")[0] }
			return live != "" && application(live) != application(own)
		}
	}
	return false
}

// isExempt reports whether the policy leaves the object alone. A held change cannot opt an object out.
func (r resource) isExempt(deployed document.Document, drift *rule.DriftPolicy) bool {
	labels := map[string]string{}
	for _, state := range []document.Document{deployed, r.Live} {
		maps.Copy(labels, state.TextMap("metadata", "labels"))
		for _, key := range optOutKeys {
			if state.Annotation(key) == "disabled" || labels[key] == "disabled" {
				return true
			}
		}
	}
	for _, exclusion := range drift.Exclude {
		if exclusion.Matches(r.Object) && (rule.Selector{MatchLabels: exclusion.Labels}).Matches(labels) {
			return true
		}
	}
	return false
}

// ignoredManagers lists the field managers whose fields of the object the policy leaves alone.
func (r resource) ignoredManagers(drift *rule.DriftPolicy) []string {
	var managers []string
	for _, ignored := range drift.Ignore {
		if ignored.Matches(r.Object) {
			managers = append(managers, ignored.ManagedFieldsManagers...)
		}
	}
	return managers
}

// canonical returns a copy of a manifest as a snapshot keeps it: without what applying it adds, and without a Secret's values.
func (r resource) canonical(state document.Document) document.Document {
	if state == nil {
		return nil
	}
	clean := state.Clone()
	if clean.Delete("metadata", "namespace"); r.Namespace != "" {
		clean.Set(r.Namespace, "metadata", "namespace")
	}
	annotations := clean.Object("metadata", "annotations")
	delete(annotations, "kubectl.kubernetes.io/last-applied-configuration")
	if r.IsSecret() {
		// Argo CD can be set to mask annotations too, and a mask means nothing in another answer.
		maps.DeleteFunc(annotations, func(_ string, value any) bool { return isMask(value) })
		for key := range clean.Object("data") {
			clean.Object("data")[key] = ""
		}
		delete(clean, "stringData")
	}
	if len(annotations) == 0 {
		clean.Delete("metadata", "annotations")
	}
	return clean
}

func isMask(value any) bool {
	text, _ := value.(string)
	return text != "" && strings.Trim(text, "+") == ""
}

func expires(object manifest.Object, states ...document.Document) bool {
	var ttl any
	for _, state := range states {
		ttl = cmp.Or(ttl, state.Get("spec", "ttlSecondsAfterFinished"))
	}
	return object.Group == "batch" && object.Kind == "Job" && ttl != nil
}
