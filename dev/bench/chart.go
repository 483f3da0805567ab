package main

import (
	"crypto/sha256"
	"fmt"
	"sync"

	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
)

const (
	objectsPerApplication = 20
	// The shared values reach only the first objects of the simulated chart.
	objectsWithValues = 2

	// Each object has checksums of its own, so that a snapshot does not compress better than a real one.
	deploymentJSON = `{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"%[1]s","namespace":"default",` +
		`"labels":{"app.kubernetes.io/name":"%[1]s","app.kubernetes.io/managed-by":"Helm","helm.sh/chart":"web-%[3]s"},` +
		`"annotations":{"argocd.argoproj.io/tracking-id":"%[2]s:apps/Deployment:default/%[1]s"%[7]s}%[8]s},` +
		`"spec":{"replicas":%[6]d,"selector":{"matchLabels":{"app.kubernetes.io/name":"%[1]s"}},` +
		`"strategy":{"type":"RollingUpdate","rollingUpdate":{"maxSurge":"25%%","maxUnavailable":0}},` +
		`"template":{"metadata":{"labels":{"app.kubernetes.io/name":"%[1]s"},"annotations":{"checksum/config":"%[4]x"}},` +
		`"spec":{"serviceAccountName":"%[2]s","securityContext":{"runAsNonRoot":true,"seccompProfile":{"type":"RuntimeDefault"}},` +
		`"containers":[{"name":"web","image":"registry.example.com/web:%[3]s@sha256:%[5]x",` +
		`"ports":[{"name":"http","containerPort":8080},{"name":"metrics","containerPort":9090}],` +
		`"env":[{"name":"LOG_LEVEL","value":"info"},{"name":"SERVICE_NAME","value":"%[1]s"},{"name":"DATABASE_HOST","value":"%[2]s.db.example.com"}],` +
		`"resources":{"requests":{"cpu":"100m","memory":"128Mi"},"limits":{"memory":"256Mi"}},` +
		`"readinessProbe":{"httpGet":{"path":"/readyz","port":"http"},"periodSeconds":5},` +
		`"livenessProbe":{"httpGet":{"path":"/healthz","port":"http"},"initialDelaySeconds":10},` +
		`"volumeMounts":[{"name":"config","mountPath":"/etc/web","readOnly":true}]}],` +
		`"volumes":[{"name":"config","configMap":{"name":"%[1]s"}}]}}}}`

	renderedReplicas, editedReplicas = 3, 7
	lastAppliedAnnotation            = "kubectl.kubernetes.io/last-applied-configuration"
)

// revisions are those of a simulated Application's two sources: the chart, and the shared values.
type revisions struct{ chart, values string }

// objectID names one of the Deployments of a simulated Application.
type objectID struct {
	application string
	index       int
}

func (id objectID) name() string { return fmt.Sprint(id.application, "-", id.index) }

// reference is the object as Argo CD lists it.
func (id objectID) reference() map[string]any {
	return map[string]any{"group": "apps", "version": "v1", "kind": "Deployment", "namespace": "default", "name": id.name()}
}

// inputs drops the revision that the object does not depend on, so equal inputs mean equal content.
func (id objectID) inputs(at revisions) revisions {
	if id.index >= objectsWithValues {
		at.values = ""
	}
	return at
}

func (id objectID) render(at revisions) string { return id.format(at, renderedReplicas, "", "") }

// format fills in text, since encoding each answer would take the cores from the agent.
func (id objectID) format(at revisions, replicas int, moreAnnotations, moreMetadata string) string {
	config, image := sha256.Sum256([]byte(id.name()+id.inputs(at).values)), sha256.Sum256([]byte(at.chart+id.name()))
	return fmt.Sprintf(deploymentJSON, id.name(), id.application, at.chart, config, image, replicas, moreAnnotations, moreMetadata)
}

// liveState is the object as a client-side apply leaves it, with any hand edit since.
func (id objectID) liveState(o liveObject) string {
	const entry = `{"manager":%q,"operation":"Update","apiVersion":"apps/v1","time":%q,"fieldsType":"FieldsV1","fieldsV1":%s}`
	whole, withoutReplicas := appliedFields()
	replicas, managers := renderedReplicas, fmt.Sprintf(entry, "argocd-controller", o.appliedAt, whole)
	if o.editedAt != "" {
		replicas = editedReplicas
		managers = fmt.Sprintf(entry+","+entry, "argocd-controller", o.appliedAt, withoutReplicas, "kubectl-edit", o.editedAt, `{"f:spec":{"f:replicas":{}}}`)
	}
	annotations := fmt.Sprintf(",%q:%q", lastAppliedAnnotation, id.render(o.inputs))
	return id.format(o.inputs, replicas, annotations, fmt.Sprintf(`,"resourceVersion":"%d","managedFields":[%s]`, o.version, managers))
}

// appliedFields returns the managed fields that are Argo CD's, before and after a hand edit.
var appliedFields = sync.OnceValues(func() (whole, withoutReplicas []byte) {
	applied, _ := document.FromJSON([]byte(objectID{}.render(revisions{}))) // It is a constant.
	applied.Set("", "metadata", "annotations", lastAppliedAnnotation)
	fields := document.Document(fieldsOf(map[string]any(applied)))
	whole = fields.JSON()
	fields.Delete("f:spec", "f:replicas")
	return whole, fields.JSON()
})

// fieldsOf relies on each item of a list having a name.
func fieldsOf(value any) map[string]any {
	fields := map[string]any{}
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			fields["f:"+key] = fieldsOf(item)
		}
	case []any:
		for _, item := range value {
			inner := fieldsOf(item)
			inner["."] = map[string]any{}
			fields[fmt.Sprintf(`k:{"name":%q}`, item.(map[string]any)["name"])] = inner
		}
	}
	return fields
}
