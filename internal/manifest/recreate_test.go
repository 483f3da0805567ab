package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

func TestRecreates(t *testing.T) {
	object := func(kind, options, fields string) document.Document {
		version := map[string]string{"Deployment": "apps/v1", "RoleBinding": "rbac.authorization.k8s.io/v1"}[kind]
		d, err := document.FromJSON(fmt.Appendf(nil, `{%s}`, fields))
		if err != nil {
			t.Fatal(err)
		}
		d["apiVersion"], d["kind"] = version, kind
		d.Set(options, "metadata", "annotations", "argocd.argoproj.io/sync-options")
		return d
	}
	const (
		claim, both, force = "PersistentVolumeClaim", "Force=true, Replace=true", "Force=true"
		fast, slow         = `"spec": {"storageClassName": "fast"}`, `"spec": {"storageClassName": "slow"}`
	)
	applied := object(claim, force, fast)
	applied.Set(string(applied.JSON()), "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")

	for name, c := range map[string]struct {
		desired, live document.Document
		options       string
		want          bool
	}{
		"no option":                       {object(claim, "", fast), object(claim, "", slow), "", false},
		"both, with no change":            {object(claim, both, fast), object(claim, both, fast), "", true},
		"both, and missing":               {object(claim, both, fast), nil, "", false},
		"both, on the live object":        {object(claim, "", fast), object(claim, both, fast), "", true},
		"one on each":                     {object(claim, force, fast), object(claim, "Replace=true", fast), "", true},
		"Replace on the operation":        {object(claim, force, fast), object(claim, "", fast), "Replace=true", true},
		"Force on the operation":          {object(claim, "", fast), object(claim, "", slow), "Force=true Replace=true", false},
		"Replace alone":                   {object(claim, "Replace=true", fast), object(claim, "", slow), "", false},
		"both, server-side":               {object(claim, both, fast), object(claim, "", fast), "ServerSideApply=true", true},
		"both, on a Namespace":            {object("Namespace", both, ""), object("Namespace", "", ""), "", false},
		"both, on a CRD":                  {object("CustomResourceDefinition", both, fast), object("CustomResourceDefinition", "", slow), "", false},
		"Force, and an immutable field":   {object(claim, force, fast), object(claim, "", slow), "", true},
		"Force, and a dropped field":      {object(claim, force, ""), applied, "", true},
		"Force, and no change":            {object(claim, force, fast), applied, "", false},
		"Force, and a default":            {object(claim, force, ""), object(claim, force, fast), "", false},
		"Force, server-side":              {object(claim, force, fast), object(claim, "", slow), "ServerSideApply=true", false},
		"Force, opted out of server-side": {object(claim, force+",ServerSideApply=false", fast), object(claim, "", slow), "ServerSideApply=true", true},
		"Force, and a label":              {object(claim, force, `"metadata": {"labels": {"v": "1.1"}}`), object(claim, "", ""), "", true},
		"Force, and replicas":             {object("Deployment", force, `"spec": {"replicas": 2}`), object("Deployment", "", `"spec": {"replicas": 1}`), "", true},
		"Force, and data":                 {object("ConfigMap", force, `"data": {"a": "2"}`), object("ConfigMap", "", `"data": {"a": "1"}`), "", true},
		"a binding to another role":       {object("RoleBinding", "", `"roleRef": {"name": "b"}`), object("RoleBinding", "", `"roleRef": {"name": "a"}`), "", true},
		"a binding to the same role":      {object("RoleBinding", "", `"roleRef": {"name": "a"}`), object("RoleBinding", "", `"roleRef": {"name": "a", "apiGroup": "x"}`), "", false},
	} {
		if got := manifest.Recreates(c.desired, c.live, strings.Fields(c.options)); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
