package conceal_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/argosync/terraform-provider-argosync/internal/manifest"
	"github.com/argosync/terraform-provider-argosync/internal/manifest/document"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/change"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/conceal"
	"github.com/argosync/terraform-provider-argosync/internal/rollout/observed"
)

func filterOf(t *testing.T, source string) *conceal.Filter {
	t.Helper()
	written, err := document.Parse("{" + source + "}")
	if err != nil {
		t.Fatal(err)
	}
	return conceal.New([]string{"acme-prod"}, []change.Source{change.NewSource(written, "1.15.0-rc.4711")})
}

func TestEachKindOfInlineValueIsHidden(t *testing.T) {
	const message = "cannot use aHVudGVy for green"
	const hidden = "cannot use (hidden) for (hidden)"
	for source, want := range map[string]string{
		`helm: {values: "a: {b: [green]}"}`:                                                hidden,
		`helm: {values: "a: b\n---\nc: green"}`:                                            hidden,
		`helm: {values: "a: [green"}`:                                                      hidden,
		`helm: {valuesObject: {image: {pullSecret: green}}}`:                               hidden,
		`helm: {valuesObject: {image: "me:green@registry.example.com/web"}}`:               hidden,
		`helm: {valuesObject: {users: {hunter: {}}}}`:                                      "cannot use (hidden) for green",
		`helm: {parameters: [{name: a, value: green}]}`:                                    hidden,
		`kustomize: {patches: [{patch: "[{op: add, path: /data/a, value: green}]"}]}`:      hidden,
		`kustomize: {commonAnnotations: {a: green}}`:                                       hidden,
		`plugin: {env: [{name: A, value: green}]}`:                                         hidden,
		`plugin: {parameters: [{name: a, array: [green]}]}`:                                hidden,
		`plugin: {parameters: [{name: a, map: {b: green}}]}`:                               hidden,
		`plugin: {name: argosync-order, parameters: [{name: values, string: "a: green"}]}`: hidden,
		`directory: {jsonnet: {extVars: [{name: a, value: green}]}}`:                       hidden,
		`directory: {jsonnet: {tlas: [{name: a, value: '"green"', code: true}]}}`:          hidden,

		`helm: {valueFiles: [green.yaml], releaseName: green}`:                                                                                 message,
		`helm: {valuesObject: {api: {image: {repository: acme/api, tag: green}}}}`:                                                             message,
		`kustomize: {images: ["web:green"]}`:                                                                                                   message,
		`plugin: {name: argosync-order, parameters: [{name: dependencies, map: {a: "a requires b"}}]}`:                                         message,
		`kustomize: {patches: [{patch: "kind: Any\nmetadata:\n  name: argosync\n  annotations:\n    argocd.argoproj.io/sync-wave: \"1\"\n"}]}`: message,
	} {
		if got := filterOf(t, source).Text(message); got != want {
			t.Errorf("%s gives %q, want %q", source, got, want)
		}
	}
}

func TestAReviewKeepsWhatCannotHoldAnInlineValue(t *testing.T) {
	f := filterOf(t, `chart: zitadel, helm: {valuesObject: {pin: 48151623, note: "the spec has containers", word: admin, signs: "<<>>", sidecar: {image: "acme/xqz:7f3a9c"}}}`)
	for _, c := range []struct {
		pointer     string
		value, want any
	}{
		{"/spec/replicas", int64(4), int64(4)},
		{"/spec/replicas", int64(481), conceal.Hidden},
		{"/spec/paused", true, true},
		{"/metadata/labels/helm.sh~1chart", "zitadel-1.15.0-rc.4711", "zitadel-1.15.0-rc.4711"},
		{"/metadata/labels/app.kubernetes.io~1version", "v2.71.3", "v2.71.3"},
		{"/spec/containers/0/image", "acme/xqz:7f3a9c", "acme/xqz:7f3a9c"},
		{"/spec/containers/0/image", "ghcr.io/zitadel/zitadel:v2.71.3", "ghcr.io/zitadel/zitadel:v2.71.3"},
		{"/spec/containers/0/image", "ghcr.io/qwfp/zitadel:v2.71.3", "ghcr.io/(hidden)/zitadel:v2.71.3"},
		{"/spec/containers/0/imagePullPolicy", "IfNotPresent", "IfNotPresent"},
		{"/spec/containers/0/resources/limits/memory", "128Mi", "128Mi"},
		{"/spec/containers/0/args", []any{"--leader-elect", "--user=ADMIN", "YWRtaW4="}, []any{"--leader-elect", conceal.Hidden, conceal.Hidden}},
		{"/data/signs", "a<<>>", conceal.Hidden},
		{"/data/password", manifest.Masked, manifest.Masked},
	} {
		got := f.Fields([]manifest.Field{{Pointer: c.pointer, To: c.value}})[0]
		if !reflect.DeepEqual(got, manifest.Field{Pointer: c.pointer, To: c.want}) {
			t.Errorf("%s %v gives %+v, want %v", c.pointer, c.value, got, c.want)
		}
	}
}

func TestUsualErrorsStayWhole(t *testing.T) {
	f := filterOf(t, `repoURL: "https://charts.example.com:8443", helm: {valuesObject: {password: hunter2}}`)
	for _, message := range []string{
		`Deployment "acme-prod" exceeded its progress deadline`,
		"Job has reached the specified backoff limit",
		"Waiting for rollout to finish: 0 of 2 updated replicas are available...",
		"0/3 nodes are available: 3 Insufficient cpu. ImagePullBackOff CrashLoopBackOff",
		"one or more objects failed to apply, reason: StatefulSet.apps \"acme-prod-db\" is invalid: spec: Forbidden: field is immutable",
		"one or more synchronization tasks completed unsuccessfully (retried 5 times).",
		"Failed to load target state: failed to generate manifest for source 1 of 1: `helm template ...` failed exit status 1",
		"Error: template: acme/templates/deployment.yaml:12:20: executing at <.Values.tls.enabled>: nil pointer evaluating interface {}.enabled",
		"YAML parse error: error converting YAML to JSON: yaml: line 7: did not find expected key",
		"values don't meet the specifications of the schema(s) in the following chart(s):",
		`Get "https://charts.example.com:8443/index.yaml": dial tcp: connect: connection refused`,
	} {
		if got := f.Text(message); got != message {
			t.Errorf("got %q, want %q", got, message)
		}
	}
}

func TestEveryFieldOfTheUsualKindsIsNamed(t *testing.T) {
	f, seen := filterOf(t, `helm: {valuesObject: {password: hunter2}}`), map[reflect.Type]bool{}
	var visit func(reflect.Type)
	visit = func(of reflect.Type) {
		for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice || of.Kind() == reflect.Map {
			of = of.Elem()
		}
		if of.Kind() != reflect.Struct || seen[of] {
			return
		}
		seen[of] = true
		for field := range of.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); f.Pointer("/"+name) != "/"+name {
				t.Errorf("%s of %s is hidden", name, of.Name())
			}
			visit(field.Type)
		}
	}
	for _, object := range []any{
		appsv1.Deployment{},
		appsv1.StatefulSet{},
		appsv1.DaemonSet{},
		batchv1.CronJob{},
		corev1.Service{},
		corev1.ServiceAccount{},
		networkingv1.Ingress{},
		networkingv1.NetworkPolicy{},
		rbacv1.ClusterRole{},
		rbacv1.RoleBinding{},
		policyv1.PodDisruptionBudget{},
		autoscalingv2.HorizontalPodAutoscaler{},
		admissionv1.MutatingWebhookConfiguration{},
	} {
		visit(reflect.TypeOf(object))
	}
}

func TestTheCredentialsOfARepositoryAreHiddenInEachSpelling(t *testing.T) {
	for _, repository := range []string{
		"https://reader:Wq4tZ%2Fhk7Vb@git.example.com/web", "https://reader:Wq4tZ/hk7Vb@git.example.com/web", "https://reader:Wq4tZ hk7Vb@git.example.com/web",
		"https://Wq4tZ_hk7Vb@git.example.com/web", "https://ghp_Wq4tZ_hk7Vb_0123:x-oauth-basic@git.example.com/web",
		"https://git.example.com/web?token=Wq4tZ_hk7Vb", "reader:Wq4tZ_hk7Vb@git.example.com/web",
	} {
		f := filterOf(t, fmt.Sprintf("repoURL: %q", repository))
		for _, spelling := range []string{repository, strings.ToLower(repository), strings.NewReplacer("/", "_", ":", "_").Replace(repository), "bad login Wq4tZ/hk7Vb"} {
			got := f.Error(errors.New("xyzzy: " + spelling + " is down"))
			if lower := strings.ToLower(got); strings.Contains(lower, "wq4tz") || strings.Contains(lower, "hk7vb") || !strings.HasPrefix(got, "xyzzy: ") {
				t.Errorf("%s gives %q", spelling, got)
			}
		}
	}
}

func TestAnErrorAboutASetHidesWhatItQuotes(t *testing.T) {
	set, _ := document.Parse(`{kind: ApplicationSet, spec: {template: {spec: {source: {helm: {values: "{a: '{{ .clustr }}', b: 'x{{Zq7xK}}'}"}}}}}}`)
	got := conceal.OfSet(set).Text(`function "Zq7xK" not defined; no entry for key "clustr" in xyzzy`)
	if want := `function "(hidden)" not defined; no entry for key "clustr" in xyzzy`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestValuesStayHiddenAfterTheSpecHasLostThem(t *testing.T) {
	d := application(map[string]any{"values": "password: hunter2"})
	desire(d, nil, "1.0.0")
	if got := observed.ApplicationOf(d).Filter().Text("aHVudGVyMg=="); got != conceal.Hidden {
		t.Errorf("got %q", got)
	}
}
